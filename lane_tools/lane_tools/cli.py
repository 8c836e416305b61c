"""The `laneway` entry point."""

import importlib
import pkgutil
import sys

from lane_core.errors import LanewayError
from lane_tools import commands
from lane_tools.app import app


def main() -> None:
    for module in pkgutil.iter_modules(commands.__path__, f"{commands.__name__}."):
        importlib.import_module(module.name)
    try:
        app(prog_name="laneway")
    except (LanewayError, OSError) as error:
        sys.exit(f"laneway: {error}")
