"""The cells and numbers of a driving log, however it was saved."""

import csv
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lane_core.errors import LanewayError

MAX_LOG_BYTES = 128 << 20
MAX_LINE_LENGTH = 10_000
TOP_SPEED_MPH, SPEED_STEP_MPH = 200.0, 1.0
STEERING, THROTTLE, BRAKE, SPEED = range(4)  # The controls, as the simulator writes them.
CONTROL_RANGES = [(-1.0, 1.0), (-1.0, 1.0), (0.0, 1.0), (0.0, TOP_SPEED_MPH)]
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
# The simulator never pads with zeros, and puts one digit before an exponent.
SIMULATOR_NUMBER = re.compile(r"-?((0|[1-9]\d*)(\.\d*[1-9])?|\d(\.\d+)?[eE][-+]?\d+)", re.ASCII)


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_rows(path: Path) -> list[Row]:
    """The rows that are not empty, split at tabs, semicolons, bars or commas: whichever most lines have."""
    if path.stat().st_size > MAX_LOG_BYTES:
        raise LanewayError(f"over {MAX_LOG_BYTES >> 20} MB, the limit for a driving log")
    lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    if any("\0" in line or len(line) > MAX_LINE_LENGTH for line in lines):
        raise LanewayError("not a driving log in UTF-8 text: save it as CSV (UTF-8)")
    sample = [line for line in lines if line.strip()][:200]
    common = [mark for mark in "\t;|" if sum(mark in line for line in sample) > len(sample) / 2]
    separator = common[0] if common else ","
    rows = (Row(number, _split(line, separator)) for number, line in enumerate(lines, 1))
    return [row for row in rows if any(row.cells) and not row.cells[0].startswith("#")]


def _split(line: str, separator: str) -> list[str]:
    if separator == "," and re.search(r"\d, +[-\d]", line):  # Spaces tell separators from decimal commas.
        line = re.sub(r"(?<=\d),(?=\d)", ".", line)
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def number(cell: str, name: str, line: int) -> float:
    """A finite number, with a decimal point or comma."""
    text = cell.replace("−", "-")
    if not NUMBER.fullmatch(text) or not math.isfinite(value := float(text.replace(",", "."))):
        raise LanewayError(f"line {line}: the {name} is '{cell[:40]}', which is not a number")
    return value


def rejoin_controls(cells: list[str], line: int, last_speed: float = math.nan) -> list[str]:
    """The four controls of a row whose decimal commas were taken for separators.

    Of several readings, those count that the simulator can write: one pedal at a time, and no leap in speed.
    """
    readings = list(_readings(cells, CONTROL_RANGES))
    one_pedal = [each for each in readings if not (float(each[THROTTLE]) and float(each[BRAKE]))]
    readings = one_pedal or readings
    steady = [each for each in readings if abs(float(each[SPEED]) - last_speed) < SPEED_STEP_MPH]
    readings = steady or readings
    if len({(reading[STEERING], reading[SPEED]) for reading in readings}) != 1:
        fault = "can be read in several ways" if readings else "is not steering, throttle, brake and speed"
        raise LanewayError(
            f"line {line}: with decimal commas, '{','.join(cells)[:60]}' {fault}: "
            "save the log with decimal points or with semicolons"
        )
    return readings[0]


def _readings(cells: list[str], ranges: list[tuple[float, float]]) -> Iterator[list[str]]:
    if not cells or not ranges:
        if not cells and not ranges:
            yield []
        return
    low, high = ranges[0]
    for taken in range(1, min(len(cells), 2) + 1):
        text = ".".join(cells[:taken])
        if SIMULATOR_NUMBER.fullmatch(text) and low <= float(text) <= high:
            yield from ([text, *rest] for rest in _readings(cells[taken:], ranges[1:]))
