"""What each yellow line means: a guidance line, an edge marking or a holding position."""

from typing import NamedTuple

import numpy as np

from lane_core.arrays import Array, Points
from taxiway_scene.interpretation.holding import find_holding_positions
from taxiway_scene.interpretation.sections import RESOLVING_SCALE, Sections
from taxiway_scene.maps.channels import Channels
from taxiway_scene.tracing.traces import Trace, locate

STRIPE_OFFSETS_M = np.arange(-0.75, 0.76, 0.05)
VERGE_OFFSETS_M = np.arange(-12.0, 12.1, 1.0)
BROADEST_LINE_M = 1.0
WIDEST_SHOULDER_M = 5.0
BEACON_SETBACK_M = 3.6


class Markings(NamedTuple):
    guides: list[Trace]
    edges: list[Trace]
    holding_positions: list[Trace]


def classify(lines: list[Trace], beacons: Points, channels: Channels) -> Markings:
    if not lines:
        return Markings([], [], [])
    sections = Sections(lines)
    bars, in_bars = find_holding_positions(lines, sections, channels)
    stripes = _count_stripes(sections.yellowness(channels, STRIPE_OFFSETS_M), sections.scales)
    on_verge = _beside_grass(sections.sample(channels.grass, VERGE_OFFSETS_M))
    markings = Markings([], [], bars)
    for index, line in enumerate(lines):
        if index not in in_bars and not _is_grass_strip(line):
            double = stripes[index] == 2 or (stripes[index] == 0 and _beside_beacons(line, beacons))
            (markings.edges if double or on_verge[index] else markings.guides).append(line)
    return markings


def _count_stripes(profiles: Array, scales: Array) -> Array:
    """2 for a double line, 1 for any other, and 0 where it is too far away to tell."""
    painted = profiles > 0.6 * profiles.max(axis=2, keepdims=True)
    stripes = np.count_nonzero(painted[..., 1:] > painted[..., :-1], axis=2) + painted[..., 0]
    resolved = scales > RESOLVING_SCALE
    seen, double = resolved.sum(axis=1), (resolved & (stripes == 2)).sum(axis=1)
    triple = (resolved & (stripes > 2)).sum(axis=1)
    return np.where(seen < 3, 0, np.where((double > 0.8 * seen) & (triple == 0), 2, 1))


def _beside_grass(grass: Array) -> Array:
    """Whether grass lies close on one side and not on the other. A narrow taxiway has it on both."""
    middle = len(VERGE_OFFSETS_M) // 2
    distances = []
    for side in (grass[..., middle + 1 :], grass[..., middle - 1 :: -1]):
        broad = (side[..., :-2] & side[..., 1:-1] & side[..., 2:]) > 0  # Another yellow line is not grass.
        distances.append(np.where(broad.any(axis=2), broad.argmax(axis=2) + 1, 99))
    near, far = np.minimum(*distances), np.maximum(*distances)
    return np.mean((near <= WIDEST_SHOULDER_M) & (far > 2 * near + 1), axis=1) > 0.5


def _is_grass_strip(line: Trace) -> bool:
    """Too broad for paint, even with the blur taken off."""
    return int(np.count_nonzero(line.widths > BROADEST_LINE_M * line.scales + 3)) > 0.5 * len(line)


def _beside_beacons(line: Trace, beacons: Points) -> bool:
    distances, _ = locate(beacons, line.ground_corners)
    return int(np.count_nonzero(distances < BEACON_SETBACK_M)) >= max(1, line.length / 90)
