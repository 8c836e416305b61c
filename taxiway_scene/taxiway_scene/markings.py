"""What each yellow line means: a guidance line, an edge marking or a holding position."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from lane_core.arrays import Array, Points
from taxiway_scene.channels import Channels
from taxiway_scene.top_view import TopView
from taxiway_scene.traces import Trace, locate

SECTIONS = 14
"""Cross-sections measured along each line."""
STRIPE_OFFSETS_M = np.arange(-0.75, 0.76, 0.05)
BAR_OFFSETS_M = np.arange(-2.6, 2.61, 0.1)
VERGE_OFFSETS_M = np.arange(-12.0, 12.1, 1.0)
RESOLVING_SCALE = 10.0
"""Pixels to a metre at which the two stripes of an edge marking can be told apart."""
BLURRED_SCALE = 2.0
WIDEST_SHOULDER_M = 5.0
BEACON_SETBACK_M = 3.6
HOLDING_LENGTHS_M = (5.0, 90.0)
HOLDING_ANGLE = math.radians(50)
HOLDING_DEPTH_M = 2.3
SHORTEST_GUIDE_M = 5.0
HOLDING_PAINT_RATIO = 1.7
"""Four bars hold three times the paint of one centre line."""


class Markings(NamedTuple):
    guides: list[Trace]
    edges: list[Trace]
    holding_positions: list[Trace]


def classify(lines: list[Trace], beacons: Points, channels: Channels, view: TopView) -> Markings:
    if not lines:
        return Markings([], [], [])
    sections = _Sections(lines, view)
    paint, middles = _paint_across(
        sections.yellowness(channels, BAR_OFFSETS_M, sections.spread), sections.spread
    )
    bars: list[Trace] = []
    for index, line in enumerate(lines):
        if _is_holding_position(index, lines, paint) and not _lies_on(line, bars):
            bars.append(_moved(line, middles[index]))
    stripes = _count_stripes(sections.yellowness(channels, STRIPE_OFFSETS_M), sections.scales)
    on_verge = _beside_grass(sections.sample(channels.grass, VERGE_OFFSETS_M))
    markings = Markings([], [], bars)
    for line, count, verge in zip(lines, stripes, on_verge, strict=True):
        if not _lies_on(line, bars):
            is_edge = count == 2 or verge or (count == 0 and _beside_beacons(line, beacons))
            (markings.edges if is_edge else markings.guides).append(line)
    return markings


class _Sections:
    """Evenly spread cuts across each line."""

    def __init__(self, lines: list[Trace], view: TopView) -> None:
        places = (np.arange(SECTIONS) + 0.5) / SECTIONS
        chosen = [(line, (places * len(line)).astype(int)) for line in lines]
        ground = np.vstack([line.ground[at] for line, at in chosen])
        normals = np.vstack([line.tangents[at] for line, at in chosen])[:, ::-1] * (-1, 1)
        self.scales = np.array([line.scales[at] for line, at in chosen])
        self.spread = np.maximum(BLURRED_SCALE / self.scales, 1.0)
        """Far paint is smeared over metres, so its sections are stretched."""
        self._centres = (
            (ground @ view.to_strip[:, :2].T + view.to_strip[:, 2]).T[..., None].astype(np.float32)
        )
        self._normals = (normals @ view.to_strip[:, :2].T).T[..., None].astype(np.float32)

    def sample(self, image: Array, offsets: Array, spread: Array | float = 1.0) -> Array:
        """Lines × sections × offsets to the left."""
        u, v, w = self._centres + self._normals * np.outer(spread, offsets).astype(np.float32)
        w = np.maximum(w, 1e-3)
        values = cv2.remap(image, u / w, v / w, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return values.reshape(-1, SECTIONS, *values.shape[1:])

    def yellowness(self, channels: Channels, offsets: Array, spread: Array | float = 1.0) -> Array:
        """Above the pavement's, and from the unsmoothed image."""
        colors = self.sample(channels.image, offsets, spread).astype(np.float32)
        yellow = colors[..., 2] + colors[..., 1] - 2 * colors[..., 0]
        return yellow - np.sort(yellow, axis=2)[..., len(offsets) // 4, None]


def _paint_across(profiles: Array, spread: Array) -> tuple[Array, Array]:
    """For each line, its typical amount of paint, and how far to its left the middle of that paint is."""
    typical = np.sort(profiles.sum(axis=2) * spread, axis=1)[:, SECTIONS // 3]
    mean = np.sort(profiles, axis=1)[:, 2:-2].mean(axis=1)
    painted = mean > 0.25 * mean.max(axis=1, keepdims=True)
    first, last = painted.argmax(axis=1), painted[:, ::-1].argmax(axis=1)
    return typical, (BAR_OFFSETS_M[first] + BAR_OFFSETS_M[-1 - last]) / 2 * spread.mean(axis=1)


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


def _beside_beacons(line: Trace, beacons: Points) -> bool:
    distances, _ = locate(beacons, line.ground_corners)
    return np.count_nonzero(distances < BEACON_SETBACK_M) >= max(1, line.length / 90)


def _is_holding_position(index: int, lines: list[Trace], paint: Array) -> bool:
    """A short, straight band of heavy paint, squarely across another line."""
    bar = lines[index]
    chord = bar.ground[-1] - bar.ground[0]
    span = math.hypot(*chord)
    if not HOLDING_LENGTHS_M[0] < span < HOLDING_LENGTHS_M[1] or not _is_straight(bar):
        return False
    for other in np.flatnonzero(paint * HOLDING_PAINT_RATIO < paint[index]):
        guide = lines[other]
        if guide.length < SHORTEST_GUIDE_M:
            continue
        distances, stations = locate(guide.ground, bar.ground[[0, -1]])
        nearest = int(distances.argmin())
        square = abs(guide.tangents[nearest] @ chord) < span * math.cos(HOLDING_ANGLE)
        if distances[nearest] < 4.0 and square and 1.5 < stations[nearest] < span - 1.5:
            return True
    return False


def _is_straight(bar: Trace) -> bool:
    return locate(bar.pixels, bar.pixels[[0, -1]])[0].max() < 2 + HOLDING_DEPTH_M * bar.scales.mean()


def _lies_on(line: Trace, bars: list[Trace]) -> bool:
    return any(np.mean(locate(line.ground, bar.ground_corners)[0] < HOLDING_DEPTH_M) > 0.7 for bar in bars)


def _moved(bar: Trace, offset: float) -> Trace:
    """The straight line that fits a bar, `offset` metres to its left."""
    cos, sin, x, y = cv2.fitLine(bar.ground.astype(np.float32), cv2.DIST_L1, 0, 0.01, 0.01).ravel().tolist()
    along = (bar.ground - (x, y)) @ (cos, sin)
    left = math.copysign(1, along[-1] - along[0]) * offset
    ground = np.outer(np.sort(along), (cos, sin)) + (x - left * sin, y + left * cos)
    return Trace(np.column_stack([bar.view.pixels(ground), bar.samples[:, 2:]]), bar.view)
