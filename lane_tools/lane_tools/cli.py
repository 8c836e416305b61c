"""The `laneway` entry point."""

import importlib
import os
import pkgutil
import signal
import sys
import warnings

import typer

from lane_core.errors import LanewayError
from lane_tools import commands
from lane_tools.app import app


def command_tree() -> typer.Typer:
    for module in pkgutil.iter_modules(commands.__path__, f"{commands.__name__}."):
        importlib.import_module(module.name)
    return app


def main() -> None:
    # Left alone, OpenCV prints its own lines about a damaged file, and BLAS starts threads that spin.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    warnings.filterwarnings("ignore", module=r"PIL\.")  # About large photos and odd EXIF, which both read.
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # As on Ctrl-C, files are closed readable.
    try:
        command_tree()(prog_name="laneway")
    except LanewayError as error:
        sys.exit(f"laneway: {' '.join(str(error).splitlines())}")
    except ModuleNotFoundError as error:
        sys.exit(f"laneway: this command needs {error.name}, which `make setup` or the train extra installs")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"laneway: {place}{error.strerror or error}")
