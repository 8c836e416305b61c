"""The numbers that a replay follows over time, and how bad a frame is by them."""

import math
from array import array
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from lane_core.arrays import Array

SHARE_RESOLUTION, PERCENT_RESOLUTION, COUNT_RESOLUTION = 0.005, 0.2, 0.5

Values = dict[str, Any]
"""What was measured in one frame: numbers, and lists of numbers that are pooled over the run."""
Figure = tuple[str, float, str, Literal["higher", "lower", "neither"], float]
"""A metric's name, value, unit, which way is better, and its resolution."""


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
    "yaw_rate": Quantity("yaw rate", "rad/s", 0.0005),
    "lane_centre": Quantity("lane centre", "px", 0.2),
}


def with_unit(number: str, unit: str) -> str:
    return f"{number}{unit}" if unit in ("", "°") else f"{number} {unit}"


class Series:
    """Named columns with one number a frame, and NaN where a frame has none."""

    def __init__(self) -> None:
        self._columns: dict[str, array[float]] = {}
        self._pools: dict[str, array[float]] = {}
        self.frames = 0

    def append(self, values: Values) -> None:
        lists = {name: value for name, value in values.items() if isinstance(value, list)}
        for name, numbers in lists.items():
            self._pools.setdefault(name, array("f")).extend(map(float, numbers))
        for name in values.keys() - self._columns.keys() - lists.keys():
            self._columns[name] = array("f", [math.nan]) * self.frames
        for name, column in self._columns.items():
            column.append(values.get(name, math.nan))
        self.frames += 1

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def __getitem__(self, name: str) -> Array:
        return np.array(self._columns[name], dtype=float)

    def pooled(self, name: str) -> Array:
        """All the numbers that the frames gave as lists."""
        return np.array(self._pools.get(name, []), dtype=float)


def compared(estimate: Mapping[str, float], true: Mapping[str, float]) -> dict[str, float]:
    errors = {f"{name}_error": estimate[name] - true[name] for name in estimate.keys() & true.keys()}
    return {**estimate, **errors, **{f"true_{name}": value for name, value in true.items()}}


def known(values: Array) -> Array:
    return values[np.isfinite(values)]


def mean(values: Array) -> float:
    return float(finite.mean()) if len(finite := known(values)) else math.nan


def percentile(values: Array, percent: float) -> float:
    return float(np.percentile(values, percent)) if len(values) else math.nan


def episodes(signal: Array) -> list[tuple[int, int]]:
    """The first and last frame of each stretch in which the signal keeps one value other than zero."""
    signal = np.nan_to_num(signal)
    changes = np.flatnonzero(np.diff(signal, prepend=0, append=0)).tolist()
    return [(first, after - 1) for first, after in pairwise(changes) if signal[first]]


def badness(values: Mapping[str, float], previous: Mapping[str, float]) -> tuple[float, str]:
    """How bad a frame is, on a scale that holds within one run, and why."""
    has_other_truth = bool(values.keys() & {"missed", "cars", "true_yaw_rate"})
    if not values["available"] and not has_other_truth:
        return math.inf, "nothing to follow"
    if values.get("state_valid") == 0 and "true_lateral_offset" in values:
        return math.inf, "no lane state"
    if "true_lateral_offset" not in values and values.get("cars_found", 0) < values.get("cars", 0):
        return math.inf, "a car was missed"
    for name, (label, unit, _) in QUANTITIES.items():
        if (error := values.get(f"{name}_error")) is not None:
            return abs(error), with_unit(f"{label} off by {abs(error):.2f}", unit)
    if "missed" in values:
        missed, false = values["missed"], values["false"]
        return missed + false, f"{missed:.0f} boundaries missed, {false:.0f} false"
    if "nearest_car" in values and "true_speed" not in values:
        error = abs(values["nearest_car"] - values["true_nearest_car"])
        return error, f"the nearest car off by {error:.2f} m"
    if has_other_truth:  # A jump is not on the scale of the other frames' errors.
        return 0.0, ""
    for name, (label, unit, _) in QUANTITIES.items():
        if name in values and name in previous and not values.get("id_changes"):
            jump = abs(values[name] - previous[name])
            return jump, with_unit(f"{label} jumped by {jump:.2f}", unit)
    return 0.0, ""
