"""A folder's files, in the order that people mean."""

import re
from decimal import Decimal
from pathlib import Path


def files_in(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """Less hidden files, such as the `._` twins that macOS leaves, and with frame2 before frame10."""
    files = (path for path in folder.iterdir() if path.name.lower().endswith(suffixes))
    return sorted((path for path in files if path.name[0] != "." and path.is_file()), key=_natural_order)


def _natural_order(path: Path) -> tuple[list[str | Decimal], str]:
    # One fraction is read as such, so that names which are stamps put 12.25 before 12.5.
    number = r"(\d+\.\d+)" if re.fullmatch(r"\d+\.\d+", path.stem) else r"(\d+)"
    parts = re.split(number, path.stem.casefold())
    return [Decimal(part) if index % 2 else part for index, part in enumerate(parts)], path.name
