"""Finds and reads driving logs: Udacity's `driving_log.csv` and challenge 2 lists, `data.txt`, and tubs."""

import math
import re
from collections.abc import Iterator
from datetime import datetime, timezone
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lane_core.errors import LanewayError
from lane_core.images import IMAGE_SUFFIXES
from lane_core.tubs import MANIFEST, find_tub
from steering_control.logs.driving_log import DrivingLog
from steering_control.logs.table import NUMBER, TOP_SPEED_MPH, Row, number, read_rows, rejoin_controls
from steering_control.logs.tub import tub_log

FULL_LOCK = math.radians(25)
"""The road wheels' angle at a steering of 1: the Udacity simulator's, and a guess for a Donkey Car."""
MPH = 0.44704
UDACITY_FRAME_SIZE = (320, 160)
STEERING_RATIO, CHALLENGE_WHEELBASE_M = 14.8, 2.85
"""Of the car that drove Udacity's challenge 2."""
LOG_SUFFIXES = (".csv", ".tsv", ".txt")
LOG_NAMES = ("driving_log.csv", "data.txt", "interpolated.csv", "ch2_final_evaluation.csv")
IMAGE_FOLDERS = ("img", "center", "data")
UDACITY_COLUMNS = ("center", "left", "right", "steering", "throttle", "brake", "speed")
COLUMN_ALIASES = {"centre": "center", "angle": "steering", "steer": "steering", "reverse": "brake"}
UDACITY_PERIOD_S, DATA_TXT_PERIOD_S = 1 / 15, 1 / 30
TIME = re.compile(r"(\d{4})" + r"[-_ :](\d\d)" * 5 + r"[_:.](\d{3})")
DATA_TXT_ROW = re.compile(r"(.+?\.[a-zA-Z]+)\s+(\S+?)(?:\s+(\d+))?(?:\s+(\d{4}-.*))?")


class LogEntry(NamedTuple):
    images: list[str]
    """The centre camera's, then the left and right if there are any."""
    stamp: float
    angle: float
    speed: float = math.nan
    wheelbase: float | None = None


def find_log(path: Path) -> Path | None:
    """The log that `path` is or holds."""
    if tub := find_tub(path):
        return tub / MANIFEST
    if not path.is_dir():
        return path if path.suffix.lower() in LOG_SUFFIXES else None
    files = {file.name.lower(): file for file in path.iterdir()}
    return next((files[name] for name in LOG_NAMES if name in files), None)


def read_log(path: Path, steering_ratio: float = STEERING_RATIO, full_lock: float = FULL_LOCK) -> DrivingLog:
    """`steering_ratio` is for forms with the steering wheel's angle; `full_lock` is for -1 to 1."""
    if not path.exists():
        raise LanewayError(f"{path} does not exist")
    if not 0 < steering_ratio < math.inf:
        raise LanewayError(f"the steering ratio is {steering_ratio:g}: it must be above zero")
    if not 0 < full_lock < math.pi / 2:
        raise LanewayError(f"the full lock is {math.degrees(full_lock):g}°: it must be between 0° and 90°")
    if tub := find_tub(path):
        return tub_log(tub, full_lock)
    log = find_log(path)
    if log is None:
        raise LanewayError(f"{path} is not a driving log, nor a folder with {' or '.join(LOG_NAMES[:3])}")
    try:
        entries = list(_entries(log, steering_ratio, full_lock))
    except OSError as error:
        raise LanewayError(f"{log}: {error.strerror}") from None
    except LanewayError as error:
        raise LanewayError(f"{log}: {error}") from None
    if not entries:
        raise LanewayError(f"{log}: no row names an image and a steering angle")
    found = _find_images(log.parent, entries)
    if not any(images[0] for images in found):
        raise LanewayError(
            f"{log}: none of its images is beside it or in IMG/, such as {entries[0].images[0]}"
        )
    centre = [
        images[0] or log.parent / _parts(entry.images[0])[1]
        for images, entry in zip(found, entries, strict=True)
    ]
    sides = [(images[1], images[2]) if len(images) == 3 else (None, None) for images in found]
    named = sum(bool(name) for entry in entries for name in entry.images[1:])
    missing = named - sum(image is not None for pair in sides for image in pair)
    stamps, angles, speeds = np.array([(entry.stamp, entry.angle, entry.speed) for entry in entries]).T
    return DrivingLog(log, centre, sides, missing, stamps, angles, speeds, entries[0].wheelbase)


def udacity_line(names: list[str], angle: float, speed: float) -> str:
    """A row as the simulator writes it, with idle pedals."""
    return f"{','.join(names)},{-angle / FULL_LOCK:.6f},0,0,{speed / MPH:.4f}\n"


def _entries(log: Path, steering_ratio: float, full_lock: float) -> Iterator[LogEntry]:
    rows = read_rows(log)
    preamble = map(_column_names, takewhile(lambda row: not _is_data(row), rows))
    headers = [names for names in preamble if "steering" in names and len(set(names) - {""}) > 1]
    header = headers[-1] if headers else []
    rows = [row for row in rows if _is_data(row)]
    if "center" not in header and ("frame" in header or "filename" in header):
        return _challenge_entries(rows, header, steering_ratio)
    if rows and log.suffix.lower() == ".txt" and DATA_TXT_ROW.fullmatch(_spaced(rows[0])):
        return _data_txt_entries(rows, steering_ratio)
    return _udacity_entries(rows, header, full_lock)


def _is_data(row: Row) -> bool:
    """Titles, notes and headers name no image and do not start with a frame's number."""
    text = " ".join(row.cells).lower() + " "
    numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in row.cells)
    return any(f"{suffix} " in text for suffix in IMAGE_SUFFIXES) or numbers >= 2 or text[:12].isdigit()


def _column_names(row: Row) -> list[str]:
    """One word for each: `Steering Angle` is steering, and `img_centre` is center."""
    cells = [[COLUMN_ALIASES.get(w, w) for w in re.findall("[a-z]+", cell.lower())] for cell in row.cells]
    return [min(words, key=lambda word: word not in UDACITY_COLUMNS, default="") for words in cells]


def _udacity_entries(rows: list[Row], header: list[str], full_lock: float) -> Iterator[LogEntry]:
    if header and tuple(name for name in header if name)[:7] != UDACITY_COLUMNS:
        named = [(row.line, _by_name(row, header)) for row in rows]
        rows = [Row(line, [cells.get(name, "") for name in UDACITY_COLUMNS]) for line, cells in named]
    parts = [_images_and_controls(row) for row in rows]
    figures = [list(takewhile(NUMBER.fullmatch, controls)) for _, controls in parts]
    whole = not any(mark in cell for cells in figures for cell in cells for mark in ".,")
    split_at_commas = whole and any(len(cells) > 4 for cells in figures)
    speed = math.nan
    for index, ((line, _), (images, controls)) in enumerate(zip(rows, parts, strict=True)):
        if split_at_commas:
            controls = rejoin_controls(figures[index], line, speed)
        steering = number(controls[0], "steering", line)
        speed = number(controls[3], "speed", line) if controls[3] else math.nan
        if abs(steering) > 1 or abs(speed) > TOP_SPEED_MPH:
            raise LanewayError(
                f"line {line}: the steering is {steering:g} and the speed {speed:g}, "
                f"but the simulator's are -1 to 1 and at most {TOP_SPEED_MPH:g} mph"
            )
        stamp = _time(_parts(images[0])[1], index * UDACITY_PERIOD_S)
        yield LogEntry(images, stamp, -steering * full_lock, speed * MPH)


def _images_and_controls(row: Row) -> tuple[list[str], list[str]]:
    """Found by suffix, since an unquoted comma in a folder's name shifts the columns."""
    columns = [i for i, cell in enumerate(row.cells) if cell.lower().endswith(IMAGE_SUFFIXES)]
    if 0 < len(columns) < 3 and row.cells[0]:
        columns = [columns[0] + side for side in range(3)]
    if len(columns) < 3 or len(row.cells) < columns[2] + 5:
        raise LanewayError(f"line {row.line} is cut short or lacks one of {', '.join(UDACITY_COLUMNS)}")
    return [row.cells[i] for i in columns[:3]], row.cells[columns[2] + 1 :]


def _data_txt_entries(rows: list[Row], steering_ratio: float) -> Iterator[LogEntry]:
    """`0.jpg 12.5`: the steering wheel in degrees, right positive. A time may follow."""
    for index, row in enumerate(rows):
        match = DATA_TXT_ROW.fullmatch(_spaced(row))
        if not match:
            raise LanewayError(f"line {row.line} is not an image's name and an angle")
        name, whole, decimals, time = match.groups()
        degrees = number(f"{whole}.{decimals}" if decimals else whole, "angle", row.line)
        stamp = _time(time or "", index * DATA_TXT_PERIOD_S)
        yield LogEntry([name], stamp, -math.radians(degrees) / steering_ratio)


def _challenge_entries(rows: list[Row], header: list[str], steering_ratio: float) -> Iterator[LogEntry]:
    """The steering wheel in radians, left positive, for frames named by their time in nanoseconds."""
    wheelbase = CHALLENGE_WHEELBASE_M if steering_ratio == STEERING_RATIO else None
    for row in rows:
        cells = _by_name(row, header)
        if cells.get("frame") in ("left_camera", "right_camera"):
            continue
        name = cells.get("filename") or f"{cells.get('frame')}.jpg"
        nanoseconds = _parts(name)[1].rpartition(".")[0]
        if not re.fullmatch("[0-9]{19}", nanoseconds):
            raise LanewayError(
                f"line {row.line}: '{nanoseconds[:40]}' is not a frame's time in whole nanoseconds"
            )
        angle = number(cells["steering"], "steering angle", row.line) / steering_ratio
        speed = number(cells["speed"], "speed", row.line) if cells.get("speed") else math.nan
        yield LogEntry([name], int(nanoseconds) / 1e9, angle, speed, wheelbase)


def _by_name(row: Row, header: list[str]) -> dict[str, str]:
    if any(row.cells[len(header) :]) or any(header[len(row.cells) :]):
        raise LanewayError(
            f"line {row.line} has {len(row.cells)} columns and the header {len(header)}: "
            "it is cut short, or has decimal commas and needs semicolons"
        )
    return dict(reversed(list(zip(header, row.cells, strict=False))))  # A repeated name means its first.


def _spaced(row: Row) -> str:
    return " ".join(row.cells).strip()


def _time(text: str, otherwise: float) -> float:
    if not (match := TIME.search(text)):
        return otherwise
    year, month, day, hour, minute, second, millisecond = map(int, match.groups())
    try:
        return datetime(year, month, day, hour, minute, second, 1000 * millisecond, timezone.utc).timestamp()
    except ValueError:
        return otherwise


def _parts(name: str) -> tuple[str, str]:
    folder, _, file = name.replace("\\", "/").rpartition("/")
    return folder, file


def _find_images(home: Path, entries: list[LogEntry]) -> list[list[Path | None]]:
    """By the path as written, or else by name near the log: paths are often those of another machine."""

    @cache
    def listing(folder: Path) -> dict[str, Path]:
        try:
            return {file.name.lower(): file for file in folder.iterdir()}
        except OSError:
            return {}

    @cache
    def places(written: str) -> list[dict[str, Path]]:
        nearby = [listing(home)[name] for name in IMAGE_FOLDERS if name in listing(home)]
        return [listing(folder) for folder in (home / written, *nearby, home)]

    def find(name: str) -> Path | None:
        folder, file = _parts(name)
        return next((files[file.lower()] for files in places(folder) if file.lower() in files), None)

    return [[find(name) for name in entry.images] for entry in entries]
