"""Runs benchmark suites, and prints and saves their figures as they come."""

import importlib
import os
import platform
import re
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from lane_core.errors import LanewayError
from lane_core.outputs import output_file
from lane_core.pipeline import Fields
from lane_tools.bench.timing import Bench, Figure
from lane_tools.results import write_json


def run_suites(
    suites: Sequence[str], out: Path | None, overwrite: bool, quick: bool, peers: Sequence[Path]
) -> None:
    """A suite whose optional packages are missing is cut short. One that fails does not stop the others."""
    cv2.setNumThreads(1)
    document: Fields = {"machine": _machine(), "quick": quick, "figures": [], "unfinished": {}}
    failed = []
    with output_file("bench", out, overwrite) if out else nullcontext() as file:
        print(document["machine"])
        for suite in suites:
            print(f"\n{suite}", flush=True)
            try:
                for figure in _figures(suite, quick, peers):
                    print(f"  {figure.name:<64}{figure.value:>9.2f} {figure.unit}", flush=True)
                    entry = {"suite": suite, "name": figure.name, "value": figure.value, "unit": figure.unit}
                    document["figures"].append(entry)
            except ModuleNotFoundError as error:
                document["unfinished"][suite] = f"the rest needs {error.name}, which is not installed"
            except LanewayError as error:
                document["unfinished"][suite] = str(error)
                failed.append(suite)
            if suite in document["unfinished"]:
                print(f"  {document['unfinished'][suite]}")
            if file:
                write_json(file, document)
    if failed:
        raise LanewayError(f"could not finish {', '.join(failed)}: {document['unfinished'][failed[0]]}")


def _figures(suite: str, quick: bool, peers: Sequence[Path]) -> Iterator[Figure]:
    with TemporaryDirectory(prefix="laneway-bench-") as scratch:
        yield from importlib.import_module(f"{__package__}.{suite}").run(Bench(Path(scratch), quick, peers))


def _machine() -> str:
    details = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.+)", details.read_text()) if details.exists() else []
    processor = names[0] if names else platform.machine()
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return f"{processor}, {cores} cores, Python {platform.python_version()}"
