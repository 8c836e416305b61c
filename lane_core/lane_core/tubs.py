"""Donkey Car tubs: catalogues with a manifest, or the older layout with a JSON file for each record."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from lane_core.errors import LanewayError
from lane_core.folders import files_in

MANIFEST, OLDER_META, OLDER_EXCLUSIONS = "manifest.json", "meta.json", "exclude.json"
CATALOGUE = re.compile(r"catalog_\d+\.catalog")
OLDER_RECORD = re.compile(r"record_(\d+)\.json")
OLDER_IMAGE_END = "_cam-image_array_.jpg"
RECORD_START = re.compile(r'(?=\{"_index")')
IMAGE_KEY, IMAGE_FOLDER = "cam/image_array", "images"
DRIVE_LOOP_PERIOD_S = 1 / 20
"""Donkey's default, for the oldest records, which have no time."""
MAX_FILE_BYTES = 256 << 20
MALFORMED = (ValueError, TypeError, KeyError, IndexError, AttributeError, OverflowError, RecursionError)


class TubRecord(NamedTuple):
    image: Path
    """Where it is, or should be."""
    stamp: float
    steering: float
    """The driver's, from -1 to 1, right positive. NaN while the autopilot steered."""
    throttle: float
    """From -1 to 1: a motor's power, which is not a speed."""
    speed: float
    """m/s. NaN unless the car has a wheel encoder."""


@dataclass(frozen=True)
class Tub:
    records: list[TubRecord]
    """In the order of recording, less those that the user deleted."""
    faults: list[str]
    """What could not be read."""


def find_tub(path: Path) -> Path | None:
    """The tub's folder, if `path` is that or its manifest."""
    folder = path.parent if path.name in (MANIFEST, OLDER_META) else path
    if not folder.is_dir():
        return None
    names = [file.name for file in folder.iterdir()]
    older = OLDER_META in names or any(name.endswith(OLDER_IMAGE_END) for name in names)
    found = any(CATALOGUE.fullmatch(name) or (older and OLDER_RECORD.fullmatch(name)) for name in names)
    return folder if found else None


def read_tub(folder: Path) -> Tub:
    """Cars are switched off by pulling the plug, so reading goes on past whatever is torn."""
    faults: list[str] = []
    catalogues = [file for file in files_in(folder, (".catalog",)) if CATALOGUE.fullmatch(file.name)]
    records = _catalogued(folder, catalogues, faults) if catalogues else _older_records(folder, faults)
    if not records:
        cause = faults[0] if faults else "it is empty, or all were deleted"
        raise LanewayError(f"the tub {folder} has no records: {cause}")
    return Tub(records, faults)


def _catalogued(folder: Path, catalogues: list[Path], faults: list[str]) -> list[TubRecord]:
    listed, deleted = _manifest(folder / MANIFEST, faults)
    present = {file.name for file in catalogues}
    faults += [f"{folder / name} is missing" for name in listed if name not in present]
    records: dict[int, TubRecord] = {}
    for place, text in _record_texts(catalogues):
        try:
            values = json.loads(text)
            index = int(values["_index"])
            # After a power cut an index is used again, and its image is overwritten: the later record holds.
            records[index] = _record(values, folder / IMAGE_FOLDER, values["_timestamp_ms"] / 1000)
        except MALFORMED as error:
            faults.append(_fault(place, error))
    return [records[index] for index in sorted(records) if index not in deleted]


def _manifest(path: Path, faults: list[str]) -> tuple[list[str], set[int]]:
    """The catalogues' names and the deleted indexes. Their line, the last, is rewritten with every record."""
    try:
        contents = json.loads(_text(path).strip().splitlines()[-1])
        return [str(name) for name in contents["paths"]], set(map(int, contents["deleted_indexes"]))
    except (FileNotFoundError, *MALFORMED):
        faults.append(f"{path} is missing or cut short, so any records that were deleted are read too")
        return [], set()


def _record_texts(catalogues: list[Path]) -> Iterator[tuple[str, str]]:
    """Each after its place. A torn line has no end, so the next session's first record may share it."""
    for catalogue in catalogues:
        for number, line in enumerate(_text(catalogue).split("\n"), 1):
            for text in filter(str.strip, RECORD_START.split(line)):
                yield f"{catalogue}, line {number}", text


def _older_records(folder: Path, faults: list[str]) -> list[TubRecord]:
    excluded = set()
    if (path := folder / OLDER_EXCLUSIONS).exists():
        try:
            excluded = set(map(int, json.loads(_text(path))))
        except MALFORMED:
            faults.append(f"{path} is not a list of indexes, so the records that it excludes are read too")
    records = []
    for file in files_in(folder, (".json",)):
        if not (match := OLDER_RECORD.fullmatch(file.name)) or (index := int(match[1])) in excluded:
            continue
        try:
            values = json.loads(_text(file))
            timed = "milliseconds" in values
            stamp = values["milliseconds"] / 1000 if timed else index * DRIVE_LOOP_PERIOD_S
            records.append(_record(values, folder, stamp))
        except MALFORMED as error:
            faults.append(_fault(str(file), error))
    return records


def _record(values: dict[str, Any], images: Path, stamp: float) -> TubRecord:
    if not math.isfinite(stamp):
        raise ValueError("the time is not a number")
    name = values[IMAGE_KEY].replace("\\", "/").rpartition("/")[2]  # Some hold a path on the car.
    steering, throttle, speed = (
        math.nan if values.get(key) is None else float(values[key])
        for key in ("user/angle", "user/throttle", "enc/speed")
    )
    by_driver = values.get("user/mode") in ("user", None)
    return TubRecord(images / name, stamp, steering if by_driver else math.nan, throttle, speed)


def _fault(place: str, error: Exception) -> str:
    cause = f"has no {error}" if isinstance(error, KeyError) else "is cut short or damaged"
    return f"{place}: the record {cause}"


def _text(path: Path) -> str:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise LanewayError(f"{path} is over {MAX_FILE_BYTES >> 20} MB, the limit for one of a tub's files")
    return path.read_text(encoding="utf-8-sig", errors="replace")
