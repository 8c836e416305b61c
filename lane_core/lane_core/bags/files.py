"""Which files make up a bag. Nothing slow is imported, since every input is asked whether it is one."""

import re
from pathlib import Path

from lane_core.errors import LanewayError
from lane_core.folders import files_in
from lane_core.images import IMAGE_SUFFIXES

BAG_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd", ".bag", ".bag.active")


def bag_files(path: Path) -> list[Path]:
    """The storage files of a bag, in order; none if `path` is something else."""
    if path.name == "metadata.yaml":
        path = path.parent
    if not path.is_dir():
        return [path] if path.name.lower().endswith(BAG_SUFFIXES) else []
    files = files_in(path, BAG_SUFFIXES)
    # A file that was unpacked by hand lies beside its original.
    files = [file for file in files if not file.with_name(f"{file.name}.zstd").exists()]
    if not (path / "metadata.yaml").exists() and files_in(path, IMAGE_SUFFIXES):
        return []
    names_without_part_number = {re.sub(r"(_\d+)?\.(mcap|db3|bag).*", r"\2", file.name) for file in files}
    if len(names_without_part_number) > 1:
        raise LanewayError(f"{path} holds several bags; give one of {', '.join(file.name for file in files)}")
    return files
