"""What one drive scored, and the figures over many."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from lane_core.lane_state import LaneState
from lane_core.pose import Pose
from lane_core.vehicle import CAR
from lane_perception.result import LaneResult
from lane_sim.roads.drives import DriveFrame
from lane_tools.experiments.tracking.trials import SECONDS, Kind

SAME_BOUNDARY_M = 0.6
# This near to a line, either side of it is a fair answer.
ON_THE_LINE_M = 0.25
EARLIEST_WARNING_S = 3.0
OFF_THE_ROAD_M = 1e3
"""Where a point above the horizon is put, so that it matches no boundary."""


@dataclass
class Score:
    """One drive's errors and counts."""

    kind: Kind
    seconds: float
    frames: int = 0
    offset_errors: list[float] = field(default_factory=list)
    heading_errors_deg: list[float] = field(default_factory=list)
    ego_boundaries: int = 0
    right_positions: int = 0
    right_markings: int = 0
    right_colors: int = 0
    id_changes: int = 0
    warnings: int = 0
    warning_lead: float = 0.0
    """Seconds between the first warning to the right side and the crossing; zero if none came in time."""
    pitch_error_deg: float = 0.0
    yaw_error_deg: float = 0.0


def score_drive(kind: Kind, steps: Iterator[tuple[DriveFrame, LaneResult]]) -> Score:
    score, ids = Score(kind, SECONDS[kind]), dict[int, int]()
    warned: list[tuple[float, int]] = []
    crossed, last_warning = False, 0
    for rendered, result in steps:
        truth, state = rendered.state, result.state
        score.frames += 1
        if state.valid:
            error = state.lateral_offset - truth.lateral_offset
            if _is_on_the_line(truth):
                error = math.remainder(error, truth.width)
            score.offset_errors.append(error)
            score.heading_errors_deg.append(math.degrees(state.heading_error - truth.heading_error))
        _score_boundaries(score, rendered, result, ids)
        if not crossed and abs(truth.lateral_offset) >= (truth.width - CAR.vehicle_width) / 2:
            crossed, side = True, math.copysign(1, truth.lateral_offset)
            leads = (rendered.stamp - stamp for stamp, towards in warned if towards == side)
            score.warning_lead = next((lead for lead in leads if lead <= EARLIEST_WARNING_S), 0.0)
        if state.departure_warning:
            warned.append((rendered.stamp, state.departure_warning))
            score.warnings += state.departure_warning != last_warning
        last_warning = state.departure_warning
        score.pitch_error_deg = math.degrees(result.calibration.pitch - rendered.drive.camera.mount.pitch)
        score.yaw_error_deg = math.degrees(result.calibration.yaw - rendered.drive.camera.mount.yaw)
    return score


def _is_on_the_line(state: LaneState) -> bool:
    return abs(state.lateral_offset) > state.width / 2 - ON_THE_LINE_M


def _score_boundaries(score: Score, rendered: DriveFrame, result: LaneResult, ids: dict[int, int]) -> None:
    """Count what was right about the two boundaries of the vehicle's lane."""
    drive = rendered.drive
    if not result.lanes:
        score.ego_boundaries += 2
        return
    if _is_on_the_line(rendered.state):
        return
    nearest = drive.camera.to_ground(np.array([lane.image_points[0] for lane in result.lanes]))
    nearest = rendered.pose.to_world(np.nan_to_num(nearest, nan=OFF_THE_ROAD_M))
    offsets = np.array([drive.road.centre.locate(Pose(x, y))[1] for x, y in nearest.tolist()])
    for index, boundary in enumerate(drive.road.boundaries):
        if abs(position := rendered.position(boundary)) != 1:
            continue
        score.ego_boundaries += 1
        misses = np.abs(offsets - boundary.offsets[0])
        if misses.min() < SAME_BOUNDARY_M:
            lane = result.lanes[misses.argmin()]
            score.right_positions += lane.position == position
            score.right_markings += lane.marking == boundary.marking
            score.right_colors += lane.color == boundary.color
            score.id_changes += ids.get(index, lane.id) != lane.id
            ids[index] = lane.id


def summarise(scores: Sequence[Score]) -> dict[str, float]:
    """Metres and degrees come from the drives with the right camera, and calibration from the others."""
    of = {kind: [score for score in scores if score.kind == kind] for kind in SECONDS}
    known = [score for score in scores if score.kind != "calibration"]
    offsets = [abs(error) for score in known for error in score.offset_errors]
    headings = [abs(error) for score in known for error in score.heading_errors_deg]
    boundaries = sum(score.ego_boundaries for score in known)
    leads = [score.warning_lead for score in of["drift"]]
    yaw_errors = [abs(score.yaw_error_deg) for score in of["calibration"]]
    return {
        "frames with a valid state, %": 100 * len(offsets) / sum(score.frames for score in known),
        "offset error, 95th percentile, m": _percentile(offsets, 95),
        "heading error, 95th percentile, deg": _percentile(headings, 95),
        "ego boundaries with the right position, %": 100 * sum(s.right_positions for s in known) / boundaries,
        "ego boundaries with the right marking, %": 100 * sum(s.right_markings for s in known) / boundaries,
        "ego boundaries with the right colour, %": 100 * sum(s.right_colors for s in known) / boundaries,
        "ego id changes": sum(score.id_changes for score in known),
        "pitch error after 10 s, worst, deg": max(abs(score.pitch_error_deg) for score in of["calibration"]),
        "yaw error after 10 s, median, deg": _percentile(yaw_errors, 50),
        "drifts warned before the crossing, %": 100 * sum(lead > 0 for lead in leads) / len(leads),
        "warning lead, median, s": _percentile(leads, 50),
        "centred driving, minutes": sum(score.seconds for score in of["centred"]) / 60,
        "warnings in centred driving": sum(score.warnings for score in of["centred"]),
    }


def _percentile(values: Sequence[float], percent: float) -> float:
    return float(np.percentile(values, percent)) if values else math.nan
