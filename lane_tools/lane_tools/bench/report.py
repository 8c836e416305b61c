"""Runs benchmark suites, and prints and saves their figures as they come."""

import importlib
import os
import platform
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from lane_core.errors import LanewayError
from lane_core.files import claim_file
from lane_core.pipeline import Fields
from lane_tools.bench.timing import Bench, Figure
from lane_tools.results import write_json


def run_suites(
    suites: Sequence[str], out: Path | None, overwrite: bool, quick: bool, peer: Path | None
) -> None:
    """A suite whose optional packages are missing is cut short. One that fails does not stop the others."""
    if out:
        claim_file(out, overwrite)
    cv2.setNumThreads(1)
    document: Fields = {"machine": _machine(), "quick": quick, "figures": [], "unfinished": {}}
    print(document["machine"])
    failed = []
    for suite in suites:
        print(f"\n{suite}", flush=True)
        with TemporaryDirectory(prefix="laneway-bench-") as scratch:
            try:
                for figure in importlib.import_module(f"{__package__}.{suite}").run(
                    Bench(Path(scratch), quick, peer)
                ):
                    print(_line(figure, judged=not quick), flush=True)
                    document["figures"].append({"suite": suite, **asdict(figure)})
            except ModuleNotFoundError as error:
                document["unfinished"][suite] = f"the rest needs {error.name}, which is not installed"
            except LanewayError as error:
                document["unfinished"][suite] = str(error)
                failed.append(suite)
        if suite in document["unfinished"]:
            print(f"  {document['unfinished'][suite]}")
        if out:
            write_json(out, document)
    if failed:
        raise LanewayError(f"could not finish {', '.join(failed)}: {document['unfinished'][failed[0]]}")


def _line(figure: Figure, judged: bool) -> str:
    limits = (("at least", figure.at_least), ("at most", figure.at_most))
    target = " and ".join(f"{words} {limit:g}" for words, limit in limits if limit is not None)
    verdict = f"{'met' if figure.met else 'MISSED'}: {target}" if target and judged else ""
    return f"  {figure.name:<64}{figure.value:>9.2f} {figure.unit:<9}{verdict}".rstrip()


def _machine() -> str:
    details = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.+)", details.read_text()) if details.exists() else []
    processor = names[0] if names else platform.machine()
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return f"{processor}, {cores} cores, Python {platform.python_version()}"
