"""How well the free space's scan fits the true outline, and whether it ends at the true cars."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from lane_core.arrays import Array, Points
from lane_core.pipeline import Fields, Frame
from lane_tools.scoring.measures import SHARE_RESOLUTION, Figure, Series, Values, mean
from lane_tools.scoring.road_users import clear_cars
from lane_tools.truth import Truth, scan_angles

SCAN_TOPIC = "free_space"
INTO_A_CAR_SHARE = 0.15
"""Free space that reaches further than this share of a car's distance past its face has missed it."""
AT_THE_ORIGIN_M = 1e-6


def measure_free_space(frame: Frame, messages: Mapping[str, Fields], truth: Truth) -> Values:
    if SCAN_TOPIC not in messages:
        return {}
    scan, values = messages[SCAN_TOPIC], Values()
    angles, ranges = scan_angles(scan), np.minimum(scan["ranges"], scan["range_max"])
    if truth.free_space is not None:
        true = np.minimum(_ranges_within(truth.free_space, angles), scan["range_max"])
        # A beam's area goes with the square of its range. One that either does not see counts for neither.
        values["free_in_both"] = float(np.nansum(np.minimum(ranges, true) ** 2))
        values["free_in_either"] = float(np.nansum(np.maximum(ranges, true) ** 2))
    if truth.objects is not None:
        stops = []
        for x, y in clear_cars(frame, truth.objects).values():
            reach = ranges[np.abs(angles - math.atan2(y, x)).argmin()]
            furthest = (1 + INTO_A_CAR_SHARE) * math.hypot(x, y)
            if furthest < scan["range_max"] and not math.isnan(reach):
                stops.append(reach <= furthest)
        values["free_space_stops"] = stops
    return values


def free_space_figures(series: Series) -> Iterator[Figure]:
    if "free_in_either" in series and (union := float(np.nansum(series["free_in_either"]))):
        yield (
            "free_space_iou",
            float(np.nansum(series["free_in_both"])) / union,
            "",
            "higher",
            SHARE_RESOLUTION,
        )
    yield "free_space_ends_at_cars", mean(series.pooled("free_space_stops")), "", "higher", SHARE_RESOLUTION


def _ranges_within(outline: Points, angles: Array) -> Array:
    """How far each beam from the origin goes until it first leaves the outline; NaN if it never enters."""
    cos, sin = np.cos(angles)[:, None], np.sin(angles)[:, None]
    x, y = outline.T
    along, aside = x * cos + y * sin, y * cos - x * sin
    next_along, next_aside = np.roll(along, -1, axis=1), np.roll(aside, -1, axis=1)
    crosses = (aside > 0) != (next_aside > 0)
    share = np.divide(aside, aside - next_aside, out=np.zeros_like(aside), where=crosses)
    distances = along + share * (next_along - along)
    crosses &= distances > AT_THE_ORIGIN_M
    distances = np.sort(np.where(crosses, distances, np.nan), axis=1)
    starts_inside = crosses.sum(axis=1) % 2 == 1
    return np.where(starts_inside, distances[:, 0], distances[:, min(1, len(outline) - 1)])
