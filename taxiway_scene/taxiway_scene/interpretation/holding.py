"""Holding positions: short, straight bands of heavy paint, squarely across another line."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from lane_core.arrays import Array, Points
from taxiway_scene.interpretation.sections import RESOLVING_SCALE, Sections
from taxiway_scene.maps.channels import Channels
from taxiway_scene.maps.top_view import LINE_WIDTH_M
from taxiway_scene.tracing.traces import Trace, locate

OFFSETS_M = np.arange(-2.6, 2.61, 0.1)
BLURRED_SCALE = 2.0
"""With fewer pixels to a metre, paint is smeared beyond the offsets, so they are stretched."""
PAINT_RATIO = 1.8
"""Four bars hold three times the paint of one centre line."""
SHORTEST_BAR_M, LONGEST_BAR_M, DEPTH_M = 4.0, 90.0, 2.3
CROOKEDEST_M, CROOKEDEST_PX = 0.6 * DEPTH_M, 1.5
SHORTEST_ARM_M = 1.5  # Of the bar, on each side of the centre line.
SHALLOWEST_ANGLE = math.radians(50)
REACH_M = 3.0
"""A centre line may stop this short of the holding position that it leads to."""
SHORTEST_GUIDE_M = 8.0
BESIDE_VEHICLE_M, ALONG_THE_HEADING = 6.0, math.cos(math.radians(25))


class _Axis(NamedTuple):
    middle: complex
    direction: complex

    def local(self, ground: Points) -> Array:
        """Along the axis, and to its left, as complex numbers."""
        return (ground @ (1, 1j) - self.middle) / self.direction

    def points(self, along: Array) -> Points:
        return (self.middle + along * self.direction).view(float).reshape(-1, 2)


def find_holding_positions(
    lines: list[Trace], sections: Sections, channels: Channels
) -> tuple[list[Trace], set[int]]:
    """The middle line of each, and the indices of the lines that are its bars and dashes."""
    paint, plain, middles = _paint_across(sections, channels)
    bars: list[Trace] = []
    used: set[int] = set()
    top = lines[0].view.row_below_horizon()
    for index in np.flatnonzero(paint > PAINT_RATIO * plain.min()).tolist():
        line = lines[index]
        if index in used or line.length < SHORTEST_BAR_M or line.pixels[:, 1].min() < top:
            continue
        fitted = cv2.fitLine(line.ground.astype(np.float32), cv2.DIST_L2, 0, 0.01, 0.01)
        cos, sin, x, y = fitted.ravel().tolist()
        direction = complex(cos, sin) * math.copysign(1, (line.ground[-1] - line.ground[0]) @ (cos, sin))
        axis = _Axis(complex(x, y) + 1j * direction * middles[index], direction)
        local = axis.local(line.ground)
        first, last = local.real.min(), local.real.max()
        crooked = np.abs(local.imag).max() > CROOKEDEST_M + CROOKEDEST_PX / line.scales.mean()
        if crooked or _leads_from_the_vehicle(axis) or not SHORTEST_BAR_M <= last - first < LONGEST_BAR_M:
            continue
        ends = axis.points(np.array([first, last]))
        guides = [lines[other] for other in np.flatnonzero(plain * PAINT_RATIO < paint[index])]
        if any(_crosses(guide, ends) for guide in guides):
            parts, first, last = _parts(lines, axis, first, last)
            ground = axis.points(np.linspace(first, last, len(line)))
            bars.append(Trace(np.column_stack([line.view.pixels(ground), line.samples[:, 2:]]), line.view))
            used |= {index, *parts}
    return bars, used


def _leads_from_the_vehicle(axis: _Axis) -> bool:
    """In headlights or fog, the vehicle's own line seems to hold far more paint than one that crosses it."""
    aside = (axis.middle / axis.direction).imag
    return abs(axis.direction.real) > ALONG_THE_HEADING and abs(aside) < BESIDE_VEHICLE_M


def _paint_across(sections: Sections, channels: Channels) -> tuple[Array, Array, Array]:
    """For each line: its amount of paint, that amount without enhancing dashes, and the paint's offset."""
    stretch = np.maximum(BLURRED_SCALE / sections.scales, 1.0)
    profiles = sections.paint(channels, OFFSETS_M, stretch)
    # Both means are over the sections, less the weakest and strongest: those are gaps and crossing lines.
    typical = np.sort(profiles.sum(axis=2) * stretch, axis=1)[:, 2:-4].mean(axis=1)
    one_stripe = profiles.max(axis=(1, 2)) * LINE_WIDTH_M / (OFFSETS_M[1] - OFFSETS_M[0])
    plain = np.where(sections.scales.max(axis=1) > RESOLVING_SCALE, np.minimum(typical, one_stripe), typical)
    mean = np.sort(profiles, axis=1)[:, 2:-2].mean(axis=1)
    painted = mean > 0.25 * mean.max(axis=1, keepdims=True)
    first, last = painted.argmax(axis=1), painted[:, ::-1].argmax(axis=1)
    return typical, plain, (OFFSETS_M[first] + OFFSETS_M[-1 - last]) / 2 * stretch.mean(axis=1)


def _crosses(guide: Trace, ends: Points) -> bool:
    """Squarely, and with some of the bar on each side: an enhanced branch lies on one side only."""
    distances, stations = locate(guide.ground, ends)
    nearest, span = int(distances.argmin()), math.dist(*ends)
    square = abs(guide.tangents[nearest] @ (ends[1] - ends[0])) < span * math.cos(SHALLOWEST_ANGLE)
    shorter_arm = min(stations[nearest], span - stations[nearest])
    within = distances[nearest] < REACH_M and shorter_arm > max(SHORTEST_ARM_M, span / 5)
    # A branch that merges into an enhanced line runs along it, however its last step points.
    in_band = np.maximum(distances[1:], distances[:-1]) < DEPTH_M / 2
    alongside = np.diff(guide.stations)[in_band].sum() > 2 * DEPTH_M
    return guide.length > SHORTEST_GUIDE_M and square and within and not alongside


def _parts(lines: list[Trace], axis: _Axis, first: float, last: float) -> tuple[list[int], float, float]:
    """The lines that lie within the band or carry it on, and where along its axis it then begins and ends."""
    parts = []
    for index, line in enumerate(lines):
        local = axis.local(line.ground)
        along = local.real[np.abs(local.imag) < DEPTH_M]
        if len(along) > 0.8 * len(line) and along.min() < last + REACH_M and along.max() > first - REACH_M:
            parts.append(index)
            first, last = min(first, along.min()), max(last, along.max())
    return parts, first, last
