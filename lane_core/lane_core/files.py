"""Writing files so that nothing is overwritten unasked and nothing is left half written."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lane_core.errors import LanewayError


def claim_file(path: Path, overwrite: bool) -> None:
    """Make the file's folder, and refuse if the file is there already."""
    if path.exists() and not overwrite:
        raise LanewayError(f"{path} already exists: choose another --out, or pass --overwrite")
    path.parent.mkdir(parents=True, exist_ok=True)


def claim_folder(folder: Path, names: Iterable[str], overwrite: bool) -> None:
    """Make the folder, and refuse if it holds any of the files about to be written."""
    if folder.exists() and not folder.is_dir():
        raise LanewayError(f"{folder} is a file: --out takes a folder")
    for name in names:
        claim_file(folder / name, overwrite)
    folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A temporary name to write to. It replaces `path` only once the writing has succeeded."""
    partial = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
