"""How well the vehicle's motion was known, and the path that it adds up to."""

from collections.abc import Iterator, Mapping

import numpy as np

from lane_core.arrays import Array, Points
from lane_core.motion.estimate import MOTION_TOPIC, VISUAL_ODOMETRY_TOPIC, Odometry
from lane_core.pipeline import Fields, Frame
from lane_tools.scoring.measures import (
    PERCENT_RESOLUTION,
    SHARE_RESOLUTION,
    Figure,
    Series,
    compared,
    known,
    mean,
    percentile,
)
from lane_tools.truth import Truth, odometry_of

SLOWEST_COUNTED_M_S = 3.0
"""A speed's error is a share of at least this, so that a standstill has one too."""


def measure_motion(frame: Frame, messages: Mapping[str, Fields], truth: Truth) -> dict[str, float]:
    """Without truth, the odometry judges the camera's own estimate: `motion` only repeats the odometry."""
    if frame.camera is None or MOTION_TOPIC not in messages:
        return {}
    motion, true = messages[MOTION_TOPIC], truth.motion
    estimate = Odometry(motion["speed"], motion["yaw_rate"]) if motion["valid"] else None
    values: dict[str, float] = {}
    if frame.odometry and true:
        values["motion_is_odometry"] = 1
    elif frame.odometry:
        values["odometry_is_truth"], true = 1, frame.odometry
        visual = messages.get(VISUAL_ODOMETRY_TOPIC)
        estimate = odometry_of(visual) if visual else None
    values["motion_valid"] = estimate is not None
    return values | compared(estimate._asdict() if estimate else {}, true._asdict() if true else {})


def motion_figures(series: Series) -> Iterator[Figure]:
    if "motion_valid" not in series:
        return
    yield "motion_availability", mean(series["motion_valid"]), "", "higher", SHARE_RESOLUTION
    if "speed_error" in series:
        counted = np.maximum(np.abs(series["true_speed"]), SLOWEST_COUNTED_M_S)
        errors = known(100 * np.abs(series["speed_error"]) / counted)
        yield "speed_relative_error_median", percentile(errors, 50), "%", "lower", PERCENT_RESOLUTION
        yield "speed_relative_error_p90", percentile(errors, 90), "%", "lower", PERCENT_RESOLUTION


def driven_path(times: Array, speeds: Array, yaw_rates: Array) -> Points:
    """Metres from the start, which faces along x. Frames without a motion are bridged."""
    is_known = np.isfinite(speeds) & np.isfinite(yaw_rates)
    if not is_known.any():
        return np.empty((0, 2))
    speeds, yaw_rates = (np.interp(times, times[is_known], v[is_known]) for v in (speeds, yaw_rates))
    periods = np.diff(times, prepend=times[0])
    turns, distances = yaw_rates * periods, speeds * periods
    headings = np.cumsum(turns) - turns / 2
    return np.column_stack([distances * np.cos(headings), distances * np.sin(headings)]).cumsum(axis=0)
