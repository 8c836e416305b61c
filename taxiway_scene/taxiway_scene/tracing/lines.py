"""Which of the filter's tracks are paint, and the whole lines that they make."""

import cmath

import numpy as np

from lane_core.arrays import Array, Points
from taxiway_scene.interpretation.beacons import TALLEST_M
from taxiway_scene.maps.channels import Channels
from taxiway_scene.maps.ridges import BLUR_PX
from taxiway_scene.maps.top_view import TopView
from taxiway_scene.tracing.joining import join, straighten_forks, without_twins
from taxiway_scene.tracing.traces import Trace, traces_of, track_means

LEAST_MEAN_WEIGHT, LEAST_CONFIDENCE, LEAST_FILL = 0.5, 0.5, 0.3
# Of a track's marks, the shares that must be clear of the horizon, may be glints, and must be clean white.
LEAST_TRUSTED, MOST_GLINTS, LEAST_CLEAN = 0.3, 0.5, 0.6
# This near the horizon a strip of grass is as thin as a line, so a line must be stronger and longer.
HORIZON_DEG, LEAST_CONTRAST_AT_HORIZON, LONGER_AT_HORIZON = 3.0, 36.0, 2.5
AIRCRAFT_WHITE, AIRCRAFT_OVER_PAVEMENT = 205.0, 1.45
POST_CLEARANCE_M, POST_ANGLE_RAD = 2.5, 0.01
GLINT_DARK_SIDE, GLINT_BRIGHTNESS = 0.5, 1.15  # Against its lighter side.
CABIN_BRIGHTNESS, CABIN_PURITY = 0.4, 0.65  # Against sunlit pavement, and yellowness against brightness.
TRUE_COLOR_SCALE, TRIM_PURITY = 25.0, 0.5  # Pixels to a metre, and a share of the best paint's purity.
SHORTEST_WHITE_PIECE_M, NARROWEST_WHITE_M = 2.0, 0.1
WHITE_ABOVE_PAVEMENT, YELLOW_ABOVE_PAVEMENT = 0.16, 0.04  # Shares of its brightness, if a pixel is filled.
LONGEST_GAP_M = {"yellow": 14.0, "white": 30.0}
SHORTEST_LINE_M = {"yellow": 1.5, "white": 8.0}
SHORTEST_LINE_SHARE = 0.019
"""Of the image's width."""
FAINTEST_WHITE_SCALE = 3.0
"""Pixels to a metre. With fewer, a far strip of concrete looks just like a white line."""


def yellow_lines(
    tracks: list[Array], marks: Array, channels: Channels, view: TopView, followed: Points | None
) -> list[Trace]:
    """`followed` is where the map expects that line, on the ground."""
    if not tracks:
        return []
    horizon = view.row_below_horizon(HORIZON_DEG)
    trusted = (marks["y"] > horizon) | (marks["contrast"] > LEAST_CONTRAST_AT_HORIZON)
    sound = track_means(tracks, marks["weight"]) > LEAST_MEAN_WEIGHT
    sound &= track_means(tracks, trusted) > LEAST_TRUSTED
    sound &= track_means(tracks, _is_glint(marks) | _is_in_the_cabin(marks, channels)) < MOST_GLINTS
    pieces = traces_of(tracks, sound & ~_is_trim(tracks, marks, sound), marks, view)
    lines = join(pieces, channels, LONGEST_GAP_M["yellow"])
    lines = straighten_forks([line for line in lines if len(line) > 4])
    lines = [line for line in lines if _is_substantial(line, "yellow") and not _is_post(line)]
    lines = without_twins(lines, followed=followed)
    brightest = max(AIRCRAFT_WHITE, _brightest_pavement(lines))
    return [line for line in lines if line.darker_side < brightest]


def white_lines(
    tracks: list[Array], marks: Array, yellow: list[Trace], channels: Channels, view: TopView
) -> list[Trace]:
    """Glints, seams and the aircraft's own edges are white too, so only clean, long lines count."""
    if not tracks:
        return []
    pieces = _bright_pieces(tracks, marks, channels, view, WHITE_ABOVE_PAVEMENT)
    # Compression takes the colour out of thin yellow lines, and their brightness is then found here.
    lines = join(without_twins(pieces, yellow), channels, LONGEST_GAP_M["white"])
    brightest = _brightest_pavement(yellow)
    return [line for line in lines if _is_substantial(line, "white") and line.darker_side < brightest]


def colorless_lines(tracks: list[Array], marks: Array, channels: Channels, view: TopView) -> list[Trace]:
    """As white lines, but yellow paint is less bright than white, and forks."""
    if not tracks:
        return []
    pieces = _bright_pieces(tracks, marks, channels, view, YELLOW_ABOVE_PAVEMENT)
    lines = join(pieces, channels, LONGEST_GAP_M["yellow"])
    lines = straighten_forks([line for line in lines if len(line) > 4])
    lines = without_twins(
        [line for line in lines if _is_substantial(line, "white") and line.fill > LEAST_FILL]
    )
    return [line for line in lines if line.darker_side < AIRCRAFT_WHITE]


def _bright_pieces(
    tracks: list[Array], marks: Array, channels: Channels, view: TopView, least_excess: float
) -> list[Trace]:
    lighter, scale = marks["lighter"], marks["scale"]
    sunlit = channels.row_levels.lit[marks["y"].astype(int)]  # A gap between two shadows is no brighter.
    coverage = np.minimum(0.5 * scale / BLUR_PX, 1.0)
    sides_alike = marks["darker"] > (0.85 - 0.2 * coverage) * lighter
    bright = marks["brightness"] > np.maximum(lighter, sunlit) * (1.06 + least_excess * coverage)
    clean = sides_alike & bright & (marks["width"] > NARROWEST_WHITE_M * scale)
    clean &= (marks["y"] > view.row_below_horizon()) & (scale > FAINTEST_WHITE_SCALE)
    pieces = traces_of(tracks, track_means(tracks, clean) > LEAST_CLEAN, marks, view)
    return [piece for piece in pieces if piece.length > SHORTEST_WHITE_PIECE_M]


def _is_trim(tracks: list[Array], marks: Array, sound: Array) -> Array:
    """Near enough to show its true colour, which is far duller than the best paint in view."""
    near = track_means(tracks, marks["scale"]) > TRUE_COLOR_SCALE
    purity = track_means(tracks, marks["contrast"] / (marks["brightness"] + 10))
    return near & (purity < TRIM_PURITY * min(purity[near & sound].max(initial=0), 1.0))


def _is_post(line: Trace) -> bool:
    """A light's yellow stem, seen from above, is a short line that points away from the camera."""
    mount = line.view.camera.mount
    near, far = sorted((complex(*line.ground[end]) - complex(mount.x, mount.y) for end in (0, -1)), key=abs)
    aside = abs(near.imag) > POST_CLEARANCE_M and abs(cmath.phase(far / near)) < POST_ANGLE_RAD
    return aside and mount.height * (1 - abs(near / far)) < TALLEST_M


def _is_glint(marks: Array) -> Array:
    """Along a pillar or a coaming: one side is near black, and the other is almost as bright as the mark."""
    darker, lighter, brightness = marks["darker"], marks["lighter"], marks["brightness"]
    weak = (darker + 5 < 0.3 * brightness) & (marks["contrast"] < 0.85 * brightness)
    return (darker < GLINT_DARK_SIDE * lighter) & (weak | (brightness < GLINT_BRIGHTNESS * lighter))


def _is_in_the_cabin(marks: Array, channels: Channels) -> Array:
    """Broad enough to show its colour, which is dull, and beside something far darker than the pavement."""
    beside_black = marks["darker"] < CABIN_BRIGHTNESS * channels.row_levels.lit[marks["y"].astype(int)]
    dull = marks["contrast"] < CABIN_PURITY * marks["brightness"]
    return beside_black & dull & (marks["width"] > 2 * BLUR_PX)


def _brightest_pavement(lines: list[Trace]) -> float:
    """A stripe on something much brighter than the longest line's pavement is on the aircraft."""
    longest = max(lines, key=lambda line: line.length, default=None)
    return AIRCRAFT_OVER_PAVEMENT * longest.brightness if longest else AIRCRAFT_WHITE


def _is_substantial(line: Trace, color: str) -> bool:
    at_horizon = line.pixels[:, 1].max() < line.view.row_below_horizon(HORIZON_DEG)
    shortest = line.view.shape[1] * SHORTEST_LINE_SHARE * (LONGER_AT_HORIZON if at_horizon else 1)
    long = line.length > SHORTEST_LINE_M[color] and line.pixel_length > shortest
    return long and line.confidence > LEAST_CONFIDENCE and (color == "white" or line.fill > LEAST_FILL)
