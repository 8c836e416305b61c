"""What each yellow line means: a guidance line, an edge marking or a holding position."""

import math

import numpy as np

from lane_core.arrays import Array, Points
from taxiway_scene.interpretation.holding import find_holding_positions
from taxiway_scene.interpretation.sections import RESOLVING_SCALE, Sections
from taxiway_scene.maps.channels import Channels
from taxiway_scene.tracing.traces import Trace, locate

STRIPE_OFFSETS_M = np.arange(-0.75, 0.76, 0.05)
VERGE_OFFSETS_M = np.arange(-12.0, 12.1, 1.0)
BROADEST_LINE_M = 1.0
WIDEST_SHOULDER_M, NO_GRASS_M = 5.0, 99
BEACON_SETBACK_M, WIDEST_BEACON_SPACING_M = 3.6, 90.0
STRIPE_SHARE = 0.6  # Of a section's strongest yellow.
FEWEST_RESOLVED, DOUBLE_SHARE = 3, 0.8  # Of a line's sections.
SHORTEST_EDGE_M = 4.0
"""An edge marking's dashes are 4.5 m long. Anything shorter is a dash beside an enhanced centre line."""
UNRESOLVED, SINGLE, DOUBLE = 0, 1, 2


def classify(lines: list[Trace], beacons: Points, channels: Channels) -> tuple[list[Trace], ...]:
    """The guidance lines, the edge markings and the holding positions."""
    if not lines:
        return [], [], []
    sections = Sections(lines)
    bars, in_bars = find_holding_positions(lines, sections, channels)
    stripes = _count_stripes(sections.paint(channels, STRIPE_OFFSETS_M), sections.scales)
    on_verge = _beside_grass(sections.sample(channels.grass, VERGE_OFFSETS_M))
    guides, edges = list[Trace](), list[Trace]()
    for index, line in enumerate(lines):
        if index not in in_bars and not _is_grass_strip(line):
            lit = stripes[index] == UNRESOLVED and _beside_beacons(line, beacons)
            is_edge = stripes[index] == DOUBLE or lit or on_verge[index]
            if not is_edge:
                guides.append(line)
            elif math.dist(line.ground[0], line.ground[-1]) > SHORTEST_EDGE_M:
                edges.append(line)
    return guides, edges, bars


def _count_stripes(profiles: Array, scales: Array) -> Array:
    """Each line is DOUBLE, UNRESOLVED if it is too far away to tell, or else SINGLE."""
    painted = profiles > STRIPE_SHARE * profiles.max(axis=2, keepdims=True)
    stripes = np.count_nonzero(painted[..., 1:] > painted[..., :-1], axis=2) + painted[..., 0]
    resolved = scales > RESOLVING_SCALE
    seen, double = resolved.sum(axis=1), (resolved & (stripes == 2)).sum(axis=1)
    triple = (resolved & (stripes > 2)).sum(axis=1)
    is_double = (double > DOUBLE_SHARE * seen) & (triple == 0)
    return np.select([seen < FEWEST_RESOLVED, is_double], [UNRESOLVED, DOUBLE], SINGLE)


def _beside_grass(grass: Array) -> Array:
    """Whether grass lies close on one side and not on the other. A narrow taxiway has it on both."""
    middle = len(VERGE_OFFSETS_M) // 2
    distances = []
    for side in (grass[..., middle + 1 :], grass[..., middle - 1 :: -1]):
        broad = (side[..., :-2] & side[..., 1:-1] & side[..., 2:]) > 0  # Another yellow line is not grass.
        distances.append(np.where(broad.any(axis=2), broad.argmax(axis=2) + 1, NO_GRASS_M))
    near, far = np.minimum(*distances), np.maximum(*distances)
    return np.mean((near <= WIDEST_SHOULDER_M) & (far > 2 * near + 1), axis=1) > 0.5


def _is_grass_strip(line: Trace) -> bool:
    """Too broad for paint, even with the blur taken off."""
    return int(np.count_nonzero(line.widths > BROADEST_LINE_M * line.scales + 3)) > 0.5 * len(line)


def _beside_beacons(line: Trace, beacons: Points) -> bool:
    distances, _ = locate(beacons, line.ground_corners)
    needed = max(1, line.length / WIDEST_BEACON_SPACING_M)
    return int(np.count_nonzero(distances < BEACON_SETBACK_M)) >= needed
