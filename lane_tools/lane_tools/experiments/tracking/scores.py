"""What one drive scored. On a scale model, lengths are those of the full size."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from lane_core.arrays import Points
from lane_core.lane_state import LaneState
from lane_core.pose import Pose
from lane_core.vehicle import CAR
from lane_perception.result import LaneResult
from lane_sim.roads.drives import DriveFrame
from lane_tools.experiments.tracking import Kind
from lane_tools.experiments.tracking.trials import SECONDS
from lane_tools.scoring.departures import side_over_the_line, warning_lead
from lane_tools.scoring.measures import episodes
from lane_tools.scoring.motion import SLOWEST_COUNTED_M_S

SAME_BOUNDARY_M = 0.6
# This near to a line, either side of it is a fair answer.
ON_THE_LINE_M = 0.25
OFF_THE_ROAD_M = 1e3
"""Where a point above the horizon is put, so that it matches no boundary."""
FAR_POINT_M = 30.0
KNOCK_ALLOWANCE_S = 0.5
"""Ground points count from this long after a knock."""
FULL_BEND = 0.99
"""Of a hairpin's curvature. The radius is scored only there, and not where it tightens or opens."""


@dataclass
class Score:
    """One drive's errors and counts."""

    kind: Kind
    seconds: float
    frames: int = 0
    offset_errors: list[float] = field(default_factory=list)
    """One for each valid state, as are the headings."""
    heading_errors_deg: list[float] = field(default_factory=list)
    within_two_stddevs: list[int] = field(default_factory=lambda: [0, 0, 0])
    """How many offsets, headings and curvatures."""
    bend_frames: int = 0
    radius_errors: list[float] = field(default_factory=list)
    """As a share of the radius, for each valid state among the `bend_frames`."""
    far_frames: int = 0
    far_errors: list[float] = field(default_factory=list)
    """Sideways, of the ego boundaries' ground points at FAR_POINT_M: up to two for each of `far_frames`."""
    ego_boundaries: int = 0
    right_positions: int = 0
    right_markings: int = 0
    right_colors: int = 0
    id_changes: int = 0
    marked_frames: int = 0
    """Those in which some boundary is called solid or dashed."""
    warnings: int = 0
    warning_lead: float = 0.0
    """Seconds between the first warning to the right side and the crossing; zero if none came in time."""
    pitch_error_deg: float = 0.0
    """Of the calibration in the last frame, as is the yaw's."""
    yaw_error_deg: float = 0.0
    calibration_lost_at: list[float] = field(default_factory=list)
    """The times at which the status left `calibrated`."""
    speed_errors: list[float] = field(default_factory=list)
    """As a share of the speed, for each valid motion."""
    yaw_rate_errors: list[float] = field(default_factory=list)


def score_drive(kind: Kind, steps: Iterable[tuple[DriveFrame, LaneResult]]) -> Score:
    score, ids = Score(kind, SECONDS[kind]), dict[int, int]()
    times, warned, over = [], [], []
    was_calibrated = False
    for rendered, result in steps:
        state = result.state
        score.frames += 1
        _score_state(score, rendered, state)
        _score_boundaries(score, rendered, result, ids)
        _score_far_points(score, rendered, result)
        _score_motion(score, rendered, result)
        times.append(rendered.stamp)
        warned.append(state.departure_warning)
        over.append(side_over_the_line(rendered.state, CAR.vehicle_width * rendered.drive.conditions.scale))
        if was_calibrated and result.calibration.status != "calibrated":
            score.calibration_lost_at.append(rendered.stamp)
        was_calibrated = result.calibration.status == "calibrated"
        # Bounce is no part of the mount, but a knock is.
        mount = (rendered if rendered.drive.conditions.knock else rendered.drive).camera.mount
        score.pitch_error_deg = math.degrees(result.calibration.pitch - mount.pitch)
        score.yaw_error_deg = math.degrees(result.calibration.yaw - mount.yaw)
    score.warnings = len(episodes(np.array(warned)))
    if any(over):
        crossing = int(np.flatnonzero(over)[0])
        score.warning_lead = warning_lead(np.array(times), np.array(warned), crossing, over[crossing])
    return score


def _is_on_the_line(rendered: DriveFrame) -> bool:
    margin = ON_THE_LINE_M * rendered.drive.conditions.scale
    return abs(rendered.state.lateral_offset) > rendered.state.width / 2 - margin


def _score_state(score: Score, rendered: DriveFrame, state: LaneState) -> None:
    truth, conditions = rendered.state, rendered.drive.conditions
    in_bend = abs(truth.curvature * conditions.hairpin_radius * conditions.scale) > FULL_BEND
    score.bend_frames += in_bend
    if not state.valid:
        return
    offset = state.lateral_offset - truth.lateral_offset
    if _is_on_the_line(rendered):
        offset = math.remainder(offset, truth.width)
    heading, curvature = state.heading_error - truth.heading_error, state.curvature - truth.curvature
    score.offset_errors.append(offset / conditions.scale)
    score.heading_errors_deg.append(math.degrees(heading))
    stddevs = state.lateral_offset_stddev, state.heading_error_stddev, state.curvature_stddev
    for index, (error, stddev) in enumerate(zip((offset, heading, curvature), stddevs, strict=True)):
        score.within_two_stddevs[index] += bool(abs(error) <= 2 * stddev)
    if in_bend:
        # A radius ten times too large stands for anything worse, such as a straight.
        score.radius_errors.append(1 / max(state.curvature / truth.curvature, 0.1) - 1)


def _score_boundaries(score: Score, rendered: DriveFrame, result: LaneResult, ids: dict[int, int]) -> None:
    """Count what was right about the two boundaries of the vehicle's lane."""
    road, scale = rendered.drive.road, rendered.drive.conditions.scale
    score.marked_frames += any(lane.marking != "unknown" for lane in result.lanes)
    own = [(index, each) for index, each in enumerate(road.boundaries) if abs(rendered.position(each)) == 1]
    if not result.lanes:
        score.ego_boundaries += len(own)
        return
    if _is_on_the_line(rendered):
        return
    nearest = rendered.camera.to_ground(np.array([lane.image_points[0] for lane in result.lanes]))
    nearest = rendered.pose.to_world(np.nan_to_num(nearest, nan=OFF_THE_ROAD_M))
    stations, offsets = np.array([road.centre.locate(Pose(x, y)) for x, y in nearest.tolist()]).T
    for index, boundary in own:
        score.ego_boundaries += 1
        misses = np.abs(offsets - np.interp(stations, road.centre.stations, boundary.offsets))
        if misses.min() < SAME_BOUNDARY_M * scale:
            lane = result.lanes[misses.argmin()]
            score.right_positions += lane.position == rendered.position(boundary)
            score.right_markings += lane.marking == boundary.marking
            score.right_colors += lane.color == boundary.color
            score.id_changes += ids.get(index, lane.id) != lane.id
            ids[index] = lane.id


def _score_far_points(score: Score, rendered: DriveFrame, result: LaneResult) -> None:
    road, conditions = rendered.drive.road, rendered.drive.conditions
    if not (conditions.bounce or conditions.knock or conditions.hill_radius):
        return
    if conditions.knock and rendered.stamp < conditions.knock.time + KNOCK_ALLOWANCE_S:
        return
    score.far_frames += 1
    ahead = slice(*np.searchsorted(road.centre.stations, rendered.station + np.array([0, 2 * FAR_POINT_M])))
    for boundary in road.boundaries:
        position = rendered.position(boundary)
        if abs(position) == 1 and (lane := result.at(position)):
            line = rendered.pose.to_vehicle(road.centre.shifted(boundary.offsets)[ahead])
            error = _far_point(lane.ground_points) - _far_point(line)
            if math.isfinite(error):
                score.far_errors.append(error)


def _far_point(line: Points) -> float:
    """The line's y at FAR_POINT_M, or NaN if it ends before."""
    if not len(line):
        return math.nan
    return float(np.interp(FAR_POINT_M, line[:, 0], line[:, 1], left=math.nan, right=math.nan))


def _score_motion(score: Score, rendered: DriveFrame, result: LaneResult) -> None:
    motion, (speed, yaw_rate) = result.motion, rendered.odometry
    if motion.valid:
        slowest = SLOWEST_COUNTED_M_S * rendered.drive.conditions.scale
        score.speed_errors.append((motion.speed - speed) / max(speed, slowest))
        score.yaw_rate_errors.append(motion.yaw_rate - yaw_rate)
