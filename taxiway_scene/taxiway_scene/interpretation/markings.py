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
BRIGHT_PAINT_LEVELS = 20
SHARP_SCALE = 30.0
"""Pixels to a metre at which compression no longer matters."""
BROADEST_PAIR_M, BLURRED_PAIR_M = 0.57, 0.78
"""Broader paint is an enhanced centre line, or two lines that converge."""
FEWEST_RESOLVED, DOUBLE_SHARE = 3, 0.8  # Of a line's sections.
SHORTEST_EDGE_M = 4.0
"""An edge marking's dashes are 4.5 m long. Anything shorter is a dash beside an enhanced centre line."""
ON_PAINT_M, ALONG_THE_VIEW = 0.7, math.cos(math.radians(40))
UNRESOLVED, SINGLE, DOUBLE = 0, 1, 2


def classify(lines: list[Trace], beacons: Points, channels: Channels) -> tuple[list[Trace], ...]:
    """The guidance lines, the edge markings and the holding positions."""
    if not lines:
        return [], [], []
    sections = Sections(lines)
    bars, in_bars = find_holding_positions(lines, sections, channels)
    stripes = _count_stripes(_sharp_profiles(sections, channels), sections.scales)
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


def lie_on_paint(feet: Points, lines: list[Trace]) -> Array:
    """The pavement in a fork or inside a bend is a blue spot too. Only sideways is a foot's place exact."""
    on_paint = np.zeros(len(feet), bool)
    for line in lines:
        distances, _ = locate(feet, line.ground_corners)
        for index in np.flatnonzero(distances < ON_PAINT_M):
            foot = feet[index]
            tangent = line.tangents[np.hypot(*(line.ground - foot).T).argmin()]
            on_paint[index] |= abs(tangent @ foot) > ALONG_THE_VIEW * math.hypot(*foot)
    return on_paint


def _sharp_profiles(sections: Sections, channels: Channels) -> Array:
    """Compression runs the colour of two stripes together. Where paint is the brightest, that parts them."""
    paint = sections.paint(channels, STRIPE_OFFSETS_M)
    red = sections.sample(channels.image, STRIPE_OFFSETS_M)[..., 2].astype(np.float32)
    red -= np.median(red, axis=2, keepdims=True)
    brightest = np.take_along_axis(paint, red.argmax(axis=2)[..., None], axis=2)
    is_bright = brightest > STRIPE_SHARE * paint.max(axis=2, keepdims=True)
    is_bright &= red.max(axis=2, keepdims=True) > BRIGHT_PAINT_LEVELS
    painted = paint > STRIPE_SHARE / 2 * paint.max(axis=2, keepdims=True)
    is_narrow = _spans(painted) < BLURRED_PAIR_M
    is_blurred = is_narrow & (sections.scales < SHARP_SCALE) & (not channels.is_monochrome)
    return np.where(is_bright & is_blurred[..., None], paint * np.maximum(red, 0), paint)


def _count_stripes(profiles: Array, scales: Array) -> Array:
    """Each line is DOUBLE, UNRESOLVED if it is too far away to tell, or else SINGLE."""
    painted = profiles > STRIPE_SHARE * profiles.max(axis=2, keepdims=True)
    stripes = np.count_nonzero(painted[..., 1:] > painted[..., :-1], axis=2) + painted[..., 0]
    is_pair = (stripes == 2) & (_spans(painted) < BROADEST_PAIR_M)
    resolved = scales > RESOLVING_SCALE
    seen, double = resolved.sum(axis=1), (resolved & is_pair).sum(axis=1)
    triple = (resolved & (stripes > 2)).sum(axis=1)
    is_double = (double > DOUBLE_SHARE * seen) & (triple == 0)
    return np.select([seen < FEWEST_RESOLVED, is_double], [UNRESOLVED, DOUBLE], SINGLE)


def _spans(painted: Array) -> Array:
    """Metres from the first painted offset of each section to the last."""
    return STRIPE_OFFSETS_M[-1 - painted[..., ::-1].argmax(axis=2)] - STRIPE_OFFSETS_M[painted.argmax(axis=2)]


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
