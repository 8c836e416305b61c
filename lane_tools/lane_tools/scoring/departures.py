"""Whether departure warnings came before the lines were crossed, and only then."""

from collections.abc import Iterator

import numpy as np

from lane_core.arrays import Array
from lane_core.lane_state import LaneState
from lane_core.pipeline import Fields, Frame
from lane_tools.scoring.measures import (
    COUNT_RESOLUTION,
    SHARE_RESOLUTION,
    Figure,
    Series,
    episodes,
    mean,
    percentile,
)
from lane_tools.truth import Truth

EARLIEST_WARNING_S = 3.0
"""A warning longer before a crossing is not about that crossing."""
LEAD_RESOLUTION_S = 0.05


def measure_departure(frame: Frame, state: Fields, truth: Truth, vehicle_width: float) -> dict[str, float]:
    """Each is a side: +1 left, -1 right, or 0."""
    if frame.camera is None:
        return {}
    values = {"departure_warning": state["departure_warning"], "indicator": frame.indicator}
    if truth.state and truth.state.width > vehicle_width:
        values["over_the_line"] = side_over_the_line(truth.state, vehicle_width)
    return values


def side_over_the_line(state: LaneState, vehicle_width: float) -> int:
    room = (state.width - vehicle_width) / 2
    return int(np.sign(state.lateral_offset)) if abs(state.lateral_offset) >= room else 0


def warning_lead(times: Array, warned: Array, crossing: int, side: float) -> float:
    """Seconds from the first warning to that side until the frame `crossing`; zero if none came in time."""
    before = slice(np.searchsorted(times, times[crossing] - EARLIEST_WARNING_S), crossing)
    in_time = times[before][warned[before] == side]
    return float(times[crossing] - in_time[0]) if len(in_time) else 0.0


def departure_figures(series: Series) -> Iterator[Figure]:
    if "departure_warning" not in series:
        return
    times, warned = series["time"], series["departure_warning"]
    warnings = episodes(warned)
    yield "departure_warnings", len(warnings), "", "neither", 0
    if "over_the_line" not in series:
        return
    over, indicator = series["over_the_line"], series["indicator"]
    # In a lane change the same line goes on under the vehicle from its other side, which is no new crossing.
    crossings = [i for i, _ in episodes(over) if i and over[i - 1] == 0 and indicator[i] != over[i]]
    leads = np.array([warning_lead(times, warned, crossing, over[crossing]) for crossing in crossings])
    yield "line_crossings", len(crossings), "", "neither", 0
    yield "line_crossings_warned", mean(leads > 0), "", "higher", SHARE_RESOLUTION
    yield "departure_warning_lead_median", percentile(leads, 50), "s", "higher", LEAD_RESOLUTION_S
    false = 0
    for first, last in warnings:
        outcome = over[first : np.searchsorted(times, times[last] + EARLIEST_WARNING_S)]
        has_ended = last < len(times) - 1
        if has_ended and np.isfinite(outcome).any() and warned[first] not in outcome:
            false += 1
    yield "false_departure_warnings", false, "", "lower", COUNT_RESOLUTION
