"""A scorer for each pipeline: from a frame's messages and its truth to a few numbers to follow over time."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from lane_core.pipeline import Fields, Frame
from lane_core.vehicle import CAR, VehicleSettings
from lane_perception.metrics import hit_counts
from lane_tools.scoring.departures import measure_departure
from lane_tools.scoring.free_space import measure_free_space
from lane_tools.scoring.measures import Values, compared
from lane_tools.scoring.motion import measure_motion
from lane_tools.scoring.road_users import RoadUserScorer
from lane_tools.truth import (
    FREE_SPACE_TOPIC,
    LANES_TOPIC,
    OBJECTS_TOPIC,
    ODOMETRY_TOPIC,
    STATE_TOPIC,
    STEERING_TOPIC,
    Truth,
)

STATE_FIELDS = ("lateral_offset", "heading_error", "curvature")
EGO_ROW = 0.8
"""With no camera known, the lane's place is read this far down the image."""
ON_THE_LINE = 0.4
"""This many lane widths from the centre, the lane on either side of the line is a right answer."""


class Scorer(ABC):
    truth_topics: tuple[str, ...]

    def __init__(self, vehicle: VehicleSettings = CAR) -> None:
        self._vehicle = vehicle
        self._road_users = RoadUserScorer(vehicle)

    @abstractmethod
    def measure(self, frame: Frame, messages: Mapping[str, Fields], truth: Truth) -> Values:
        """Always `available`. A quantity comes with `true_NAME` and `NAME_error` where there is truth."""


class LaneScorer(Scorer):
    truth_topics = (STATE_TOPIC, LANES_TOPIC, ODOMETRY_TOPIC, OBJECTS_TOPIC, FREE_SPACE_TOPIC)

    def __init__(self, vehicle: VehicleSettings = CAR) -> None:
        super().__init__(vehicle)
        self._ego_ids: set[int] = set()

    def measure(self, frame: Frame, messages: Mapping[str, Fields], truth: Truth) -> Values:
        lanes = messages["lanes"]["lanes"]
        ego = [lane for lane in lanes if abs(lane["position"]) == 1]
        values = _lane_state(frame, messages["lane_state"], truth)
        values |= {"available": len(ego) == 2, "lines": len(lanes), "id_changes": 0}
        height, width = frame.image.shape[:2]
        if len(ego) == 2:
            ids = {lane["id"] for lane in ego}
            values["id_changes"] = len(self._ego_ids - ids)
            self._ego_ids = ids
            if frame.camera is None:
                values["lane_centre"] = float(np.mean([_column_at(EGO_ROW * height, lane) for lane in ego]))
        if truth.lanes is not None:
            lines = [lane["image_points"] for lane in lanes]
            hits, found, true = hit_counts(lines, truth.lanes, (width, height), "culane").tolist()
            values |= {"hits": hits, "false": found - hits, "missed": true - hits}
        values |= measure_departure(frame, messages["lane_state"], truth, self._vehicle.vehicle_width)
        values |= measure_motion(frame, messages, truth) | measure_free_space(frame, messages, truth)
        return values | self._road_users.measure(frame, messages, truth)


class TaxiwayScorer(Scorer):
    truth_topics = (STATE_TOPIC, ODOMETRY_TOPIC, OBJECTS_TOPIC)

    def measure(self, frame: Frame, messages: Mapping[str, Fields], truth: Truth) -> Values:
        lines = messages["taxiway/scene"]["lines"]
        values = _lane_state(frame, messages["lane_state"], truth)
        values |= measure_motion(frame, messages, truth) | self._road_users.measure(frame, messages, truth)
        return values | {"available": bool(lines), "lines": len(lines)}


class SteeringScorer(Scorer):
    truth_topics = (STEERING_TOPIC,)

    def measure(self, frame: Frame, messages: Mapping[str, Fields], truth: Truth) -> Values:
        command = messages["steering/prediction"]
        estimate = {"steering_angle": math.degrees(command["steering_angle"]), "speed": command["speed"]}
        true = {}
        if truth.steering:
            angle, speed = truth.steering
            true = {"steering_angle": math.degrees(angle), "speed": speed}
        return {"available": math.isfinite(command["steering_angle"]), **compared(estimate, true)}


def _column_at(row: float, lane: Fields) -> float:
    columns, rows = lane["image_points"][::-1].T  # From far to near, so that the rows ascend.
    return float(np.interp(row, rows, columns))


def _lane_state(frame: Frame, state: Fields, truth: Truth) -> dict[str, float]:
    if frame.camera is None:
        return {}
    values: dict[str, float] = {"state_valid": state["valid"]}
    estimate = _in_report_units(state) if state["valid"] else {}
    true = _in_report_units(vars(truth.state)) if truth.state else {}
    values |= compared(estimate, true)
    if estimate and true and 0 < ON_THE_LINE * truth.state.width < abs(truth.state.lateral_offset):
        values["lateral_offset_error"] = math.remainder(values["lateral_offset_error"], truth.state.width)
    if estimate and true:
        stddevs = _in_report_units({name: state[f"{name}_stddev"] for name in STATE_FIELDS})
        for name, stddev in stddevs.items():
            if stddev:
                values[f"{name}_is_covered"] = abs(values[f"{name}_error"]) <= 2 * stddev
    return values


def _in_report_units(state: Mapping[str, Any]) -> dict[str, float]:
    return {
        "lateral_offset": state["lateral_offset"],
        "heading": math.degrees(state["heading_error"]),
        "curvature": 1000 * state["curvature"],
    }
