"""What a benchmark suite is given, and what it reports."""

import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from lane_core.errors import LanewayError
from lane_tools import LANEWAY

SIZES = {"480p": (854, 480), "720p": (1280, 720), "1080p": (1920, 1080), "4K": (3840, 2160)}
TURN_S = 0.1


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str


@dataclass(frozen=True)
class Bench:
    scratch: Path
    """A folder that is deleted after the run."""
    quick: bool = False
    """Only show that everything runs: one size, and too few repeats to trust."""
    peers: Sequence[Path] = ()
    """ONNX files of other networks, which together do what the lane model does."""

    @property
    def sizes(self) -> dict[str, tuple[int, int]]:
        return {"720p": SIZES["720p"]} if self.quick else SIZES

    def milliseconds(self, *jobs: Callable[[], object]) -> list[float]:
        """Each job's median wall time, after a warm-up. Jobs take turns, so that load hits them alike."""
        times: list[list[float]] = [[] for _ in jobs]
        for job in jobs:
            job()
        for _ in range(1 if self.quick else 9):
            for job, own in zip(jobs, times, strict=True):
                end = time.perf_counter() + TURN_S
                while (start := time.perf_counter()) < end:
                    job()
                    own.append(time.perf_counter() - start)
        return [1000 * statistics.median(own) for own in times]


def run_laneway(folder: Path, *arguments: str | Path) -> str:
    """Run the command in `folder`, as a process of its own, and return what it prints."""
    command = [*LANEWAY, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=folder)
    if done.returncode:
        raise LanewayError(f"laneway {arguments[0]} failed: {done.stderr.strip()}")
    return done.stdout
