"""Which of the filter's tracks are paint, and the whole lines that they make."""

import cmath

import numpy as np

from lane_core.arrays import Array
from taxiway_scene.interpretation.beacons import TALLEST_M
from taxiway_scene.maps.channels import Channels
from taxiway_scene.maps.ridges import BLUR_PX
from taxiway_scene.maps.top_view import TopView
from taxiway_scene.tracing.joining import join, straighten_forks, without_twins
from taxiway_scene.tracing.traces import Trace, traces_of, track_means

LEAST_MEAN_WEIGHT, LEAST_CONFIDENCE, LEAST_FILL = 0.5, 0.5, 0.3
LEAST_CONTRAST_AT_HORIZON = 36.0
"""There, a strip of grass is as thin as a line."""
AIRCRAFT_WHITE = 205.0
POST_CLEARANCE_M = 2.5
TRUE_COLOR_SCALE = 25.0
LONGEST_GAP_M = {"yellow": 14.0, "white": 30.0}
SHORTEST_LINE_M = {"yellow": 1.5, "white": 8.0}
SHORTEST_LINE_SHARE = 0.019
"""Of the image's width."""
FAINTEST_WHITE_SCALE = 3.0
"""Pixels to a metre. With fewer, a far strip of concrete looks just like a white line."""


def yellow_lines(tracks: list[Array], marks: Array, channels: Channels, view: TopView) -> list[Trace]:
    if not tracks:
        return []
    trusted = (marks["y"] > view.row_below_horizon(3)) | (marks["contrast"] > LEAST_CONTRAST_AT_HORIZON)
    sound = (track_means(tracks, marks["weight"]) > LEAST_MEAN_WEIGHT) & (track_means(tracks, trusted) > 0.3)
    sound &= track_means(tracks, _is_glint(marks)) < 0.5
    pieces = traces_of(tracks, sound & ~_is_trim(tracks, marks, sound), marks, view)
    lines = straighten_forks(
        [line for line in join(pieces, channels, LONGEST_GAP_M["yellow"]) if len(line) > 4]
    )
    lines = without_twins([line for line in lines if _is_substantial(line, "yellow") and not _is_post(line)])
    brightest = max(AIRCRAFT_WHITE, _brightest_pavement(lines))
    return [line for line in lines if line.darker_side < brightest]


def white_lines(
    tracks: list[Array], marks: Array, yellow: list[Trace], channels: Channels, view: TopView
) -> list[Trace]:
    """Glints, seams and the aircraft's own edges are white too, so only clean, long lines count."""
    if not tracks:
        return []
    lighter, scale = marks["lighter"], marks["scale"]
    sunlit = channels.row_levels.lit[marks["y"].astype(int)]  # A gap between two shadows is no brighter.
    coverage = np.minimum(0.5 * scale / BLUR_PX, 1.0)
    clean = (marks["darker"] > (0.85 - 0.2 * coverage) * lighter) & (marks["width"] > 0.1 * scale)
    clean &= marks["brightness"] > np.maximum(lighter, sunlit) * (1.06 + 0.16 * coverage)
    clean &= (marks["y"] > view.row_below_horizon(2)) & (scale > FAINTEST_WHITE_SCALE)
    pieces = [
        piece
        for piece in traces_of(tracks, track_means(tracks, clean) > 0.6, marks, view)
        if piece.length > 2
    ]
    # Compression takes the colour out of thin yellow lines, and their brightness is then found here.
    lines = join(without_twins(pieces, yellow), channels, LONGEST_GAP_M["white"])
    brightest = _brightest_pavement(yellow)
    return [line for line in lines if _is_substantial(line, "white") and line.darker_side < brightest]


def _is_trim(tracks: list[Array], marks: Array, sound: Array) -> Array:
    """Near enough to show its true colour, which is far duller than the best paint in view."""
    near = track_means(tracks, marks["scale"]) > TRUE_COLOR_SCALE
    purity = track_means(tracks, marks["contrast"] / (marks["brightness"] + 10))
    return near & (purity < 0.5 * min(purity[near & sound].max(initial=0), 1.0))


def _is_post(line: Trace) -> bool:
    """A light's yellow stem, seen from above, is a short line that points away from the camera."""
    mount = line.view.camera.mount
    near, far = sorted((complex(*line.ground[end]) - complex(mount.x, mount.y) for end in (0, -1)), key=abs)
    aside = abs(near.imag) > POST_CLEARANCE_M and abs(cmath.phase(far / near)) < 0.01
    return aside and mount.height * (1 - abs(near / far)) < TALLEST_M


def _is_glint(marks: Array) -> Array:
    """Along a pillar or a coaming: one side is near black, and the other is almost as bright as the mark."""
    darker, lighter, brightness = marks["darker"], marks["lighter"], marks["brightness"]
    weak = (darker + 5 < 0.3 * brightness) & (marks["contrast"] < 0.85 * brightness)
    return (darker < 0.5 * lighter) & (weak | (brightness < 1.15 * lighter))


def _brightest_pavement(lines: list[Trace]) -> float:
    """A stripe on something much brighter than the longest line's pavement is on the aircraft."""
    return 1.45 * max(lines, key=lambda line: line.length).brightness if lines else AIRCRAFT_WHITE


def _is_substantial(line: Trace, color: str) -> bool:
    at_horizon = line.pixels[:, 1].max() < line.view.row_below_horizon(3)
    shortest = line.view.shape[1] * SHORTEST_LINE_SHARE * (2.5 if at_horizon else 1)
    long = line.length > SHORTEST_LINE_M[color] and line.pixel_length > shortest
    return long and line.confidence > LEAST_CONFIDENCE and (color == "white" or line.fill > LEAST_FILL)
