"""Result files that stay readable when a run is interrupted or the disk fills."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from lane_core import __version__
from lane_core.arrays import Image
from lane_core.files import atomic_path
from lane_core.images import compress
from lane_core.pipeline import Fields, Frame

POINT_DECIMALS = 3


def plain(value: Any) -> Any:
    """`Fields` as JSON can hold them: arrays become lists, and what is not finite becomes null."""
    if isinstance(value, dict):
        return {name: plain(entry) for name, entry in value.items()}
    if isinstance(value, np.ndarray):
        if value.dtype.kind != "f":
            return value.tolist()
        entries = value.astype(float).round(POINT_DECIMALS).tolist()
        return entries if np.isfinite(value).all() else plain(entries)
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_json(path: Path, document: Fields) -> None:
    with atomic_path(path) as partial:
        partial.write_text(json.dumps(plain({"laneway": __version__, **document}), indent=2) + "\n")


class JsonLines:
    """One object a frame. The file only ever holds whole lines."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("wb", buffering=0)
        self._size = 0

    def write(self, frame: Frame, record: Fields) -> None:
        entry = plain({"source": frame.source, "stamp": frame.stamp, **record})
        line = rest = json.dumps(entry, separators=(",", ":")).encode() + b"\n"
        while rest:  # On a filling disk a write falls short, and only the next one fails.
            rest = rest[self._file.write(rest) :]
        self._size += len(line)

    def close(self) -> None:
        with self._file:
            self._file.truncate(self._size)


def write_still(folder: Path, source: str, image: Image) -> None:
    path = folder / (source if source.lower().endswith((".jpg", ".jpeg", ".png")) else f"{source}.jpg")
    folder.mkdir(exist_ok=True)
    with atomic_path(path) as partial:
        partial.write_bytes(compress(image, path.suffix))
