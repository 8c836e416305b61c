"""The numbers that a replay follows over time, and how bad a frame is by them."""

import math
from array import array
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Array


class Quantity(NamedTuple):
    label: str
    unit: str
    resolution: float
    """A difference smaller than this does not count as a regression."""


# The first of these that a run has decides which of its frames are the worst.
QUANTITIES = {
    "steering_angle": Quantity("steering angle", "°", 0.02),
    "lateral_offset": Quantity("lateral offset", "m", 0.005),
    "heading": Quantity("heading error", "°", 0.02),
    "curvature": Quantity("curvature", "1/km", 0.05),
    "speed": Quantity("speed", "m/s", 0.05),
    "lane_centre": Quantity("lane centre", "px", 0.2),
}


def with_unit(number: str, unit: str) -> str:
    return f"{number}{unit}" if unit in ("", "°") else f"{number} {unit}"


class Series:
    """Named columns with one number a frame, and NaN where a frame has none."""

    def __init__(self) -> None:
        self._columns: dict[str, array[float]] = {}
        self.frames = 0

    def append(self, values: Mapping[str, float]) -> None:
        for name in values.keys() - self._columns.keys():
            self._columns[name] = array("f", [math.nan]) * self.frames
        for name, column in self._columns.items():
            column.append(values.get(name, math.nan))
        self.frames += 1

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def __getitem__(self, name: str) -> Array:
        return np.array(self._columns[name], dtype=float)


def badness(values: Mapping[str, float], previous: Mapping[str, float]) -> tuple[float, str]:
    """How bad a frame is, on a scale that holds within one run, and why."""
    if not values["available"] and "missed" not in values:
        return math.inf, "nothing to follow"
    if values.get("state_valid") == 0 and "true_lateral_offset" in values:
        return math.inf, "no lane state"
    for name, (label, unit, _) in QUANTITIES.items():
        if (error := values.get(f"{name}_error")) is not None:
            return abs(error), with_unit(f"{label} off by {abs(error):.2f}", unit)
    if "missed" in values:
        missed, false = values["missed"], values["false"]
        return missed + false, f"{missed:.0f} boundaries missed, {false:.0f} false"
    for name, (label, unit, _) in QUANTITIES.items():
        if name in values and name in previous and not values.get("id_changes"):
            jump = abs(values[name] - previous[name])
            return jump, with_unit(f"{label} jumped by {jump:.2f}", unit)
    return 0.0, ""
