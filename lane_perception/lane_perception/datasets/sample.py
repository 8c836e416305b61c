"""A labelled frame, whatever dataset it came from."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from lane_core.arrays import Array, Points
from lane_core.errors import LanewayError

LARGEST_LABEL_FILE_BYTES = 1 << 30
LARGEST_COORDINATE = 1e6


@dataclass(frozen=True)
class Sample:
    image: Path
    lanes: list[Points]
    """Pixels, near to far."""
    complete: bool = True
    """False when there may be other lanes, and the labelled ones may go on beyond their ends."""
    doubtful: list[Points] = field(default_factory=list)
    """Lanes that count as neither right nor wrong."""
    paint_mask: Path | None = None
    rows: Array | None = None
    """The rows at which TuSimple scores this frame."""


def polyline(points: Any) -> Points:
    """Label points as an array from near to far."""
    line = np.array(points, dtype=float)
    if line.size and (line.ndim != 2 or line.shape[1] != 2):
        raise ValueError("a lane must be a list of x, y pairs")
    if not np.all(np.abs(line) < LARGEST_COORDINATE):
        raise ValueError("a coordinate is not a pixel position")
    return line[::-1] if len(line) and line[0, 1] < line[-1, 1] else line.reshape(-1, 2)


def polylines(lanes: Any) -> list[Points]:
    return [line for line in map(polyline, lanes) if len(line) >= 2]


def read_text(path: Path) -> str:
    if not path.is_file():
        raise LanewayError(f"{path} is missing")
    if path.stat().st_size > LARGEST_LABEL_FILE_BYTES:
        raise LanewayError(f"{path} is larger than 1 GiB, the limit for a label file")
    with reading(path):
        return path.read_text("utf-8-sig")


def numbered_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, after its place for error messages."""
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if line.strip():
            yield f"{path}, line {number}", line.strip()


@contextmanager
def reading(place: object) -> Iterator[None]:
    """Turn whatever malformed labels raise into one line that says where."""
    try:
        yield
    except json.JSONDecodeError as error:
        raise LanewayError(f"{place} is not valid JSON: {error}") from None
    except KeyError as error:
        raise LanewayError(f"{place}: {error} is missing") from None
    except (ValueError, TypeError, IndexError, AttributeError, OverflowError, RecursionError) as error:
        raise LanewayError(f"{place}: {error}") from None


def relative_path(name: str) -> str:
    return name.replace("\\", "/").lstrip("/")
