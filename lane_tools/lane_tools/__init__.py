"""The laneway command, evaluation reports and benchmarks."""

import sys

LANEWAY = [sys.executable, "-c", "from lane_tools.cli import main; main()"]
"""Starts the command as a process, whether or not its script is on the path."""
