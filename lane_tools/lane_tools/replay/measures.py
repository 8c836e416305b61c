"""Turns each frame's messages, and its truth, into a few numbers to follow over time."""

import math
from array import array
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from lane_core.arrays import Array
from lane_core.pipeline import Fields, Frame
from lane_perception.metrics import hit_counts
from lane_tools.replay.truth import Truth

EGO_ROW = 0.8
"""With no camera known, the lane's place is read this far down the image."""
ON_THE_LINE = 0.4
"""This many lane widths from the centre, the lane on either side of the line is a right answer."""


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


class Measurer:
    """Each of QUANTITIES comes with `true_NAME` and `NAME_error` where there is truth."""

    def __init__(self) -> None:
        self.scored = 0
        """How many frames had truth."""
        self._ego_ids: set[int] = set()
        self._last: dict[str, float] = {}

    def measure(self, frame: Frame, messages: Mapping[str, Fields], truth: Truth) -> dict[str, float]:
        self.scored += truth != Truth()
        if "steering/prediction" in messages:
            return _steering(messages["steering/prediction"], truth)
        values = _lane_state(messages["lane_state"], truth) if frame.camera else {}
        if "lanes" in messages:
            return values | self._lanes(frame, messages["lanes"]["lanes"], truth)
        scene = messages["taxiway/scene"]
        return values | {"available": bool(scene["lines"]), "lines": len(scene["lines"])}

    def badness(self, values: dict[str, float]) -> tuple[float, str]:
        """How bad a frame is, on a scale that holds within one run, and why."""
        last, self._last = self._last, values
        mistakes = values.get("missed", 0) + values.get("false", 0)
        if not values["available"] and "missed" not in values:
            return math.inf, "nothing to follow"
        if values.get("state_valid") == 0 and "true_lateral_offset" in values:
            return math.inf, "no lane state"
        for name, (label, unit, _) in QUANTITIES.items():
            if (error := values.get(f"{name}_error")) is not None:
                return abs(error), with_unit(f"{label} off by {abs(error):.2f}", unit)
        if "missed" in values:
            return mistakes, f"{values['missed']:.0f} boundaries missed, {values['false']:.0f} false"
        for name, (label, unit, _) in QUANTITIES.items():
            if name in values and name in last and not values.get("id_changes"):
                jump = abs(values[name] - last[name])
                return jump, with_unit(f"{label} jumped by {jump:.2f}", unit)
        return 0.0, ""

    def _lanes(self, frame: Frame, lanes: list[Fields], truth: Truth) -> dict[str, float]:
        ego = [lane for lane in lanes if abs(lane["position"]) == 1]
        values: dict[str, float] = {"available": len(ego) == 2, "lines": len(lanes), "id_changes": 0}
        height, width = frame.image.shape[:2]
        if len(ego) == 2:
            ids = {lane["id"] for lane in ego}
            values["id_changes"], self._ego_ids = len(self._ego_ids - ids), ids
            if frame.camera is None:
                columns = [np.interp(EGO_ROW * height, *lane["image_points"][::-1, ::-1].T) for lane in ego]
                values["lane_centre"] = float(np.mean(columns))
        if truth.lanes is not None:
            lines = [lane["image_points"] for lane in lanes]
            hits, found, true = hit_counts(lines, truth.lanes, (width, height), "culane").tolist()
            values |= {"hits": hits, "false": found - hits, "missed": true - hits}
        return values


def _lane_state(state: Fields, truth: Truth) -> dict[str, float]:
    values: dict[str, float] = {"state_valid": state["valid"]}
    estimate = _in_report_units(state) if state["valid"] else {}
    true = _in_report_units(vars(truth.state)) if truth.state else {}
    values |= _compared(estimate, true)
    if estimate and true and 0 < ON_THE_LINE * truth.state.width < abs(truth.state.lateral_offset):
        values["lateral_offset_error"] = math.remainder(values["lateral_offset_error"], truth.state.width)
    return values


def _steering(command: Fields, truth: Truth) -> dict[str, float]:
    estimate = {"steering_angle": math.degrees(command["steering_angle"]), "speed": command["speed"]}
    true = {}
    if truth.steering:
        true = {"steering_angle": math.degrees(truth.steering[0]), "speed": truth.steering[1]}
    return {"available": math.isfinite(command["steering_angle"]), **_compared(estimate, true)}


def _in_report_units(state: Mapping[str, Any]) -> dict[str, float]:
    return {
        "lateral_offset": state["lateral_offset"],
        "heading": math.degrees(state["heading_error"]),
        "curvature": 1000 * state["curvature"],
    }


def _compared(estimate: dict[str, float], true: dict[str, float]) -> dict[str, float]:
    errors = {f"{name}_error": estimate[name] - true[name] for name in estimate.keys() & true.keys()}
    return estimate | errors | {f"true_{name}": value for name, value in true.items()}
