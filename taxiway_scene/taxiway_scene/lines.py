"""Which of the filter's tracks are paint, and the whole lines that they make."""

import numpy as np

from lane_core.arrays import Array
from taxiway_scene.channels import Channels
from taxiway_scene.joining import join, straighten_forks, without_twins
from taxiway_scene.ridges import BLUR_PX
from taxiway_scene.top_view import TopView
from taxiway_scene.traces import Trace, traces_of, track_means

LEAST_MEAN_WEIGHT, LEAST_CONFIDENCE = 0.5, 0.5
LEAST_CONTRAST_AT_HORIZON = 36.0
LONGEST_GAP_M = {"yellow": 14.0, "white": 30.0}
SHORTEST_LINE_M = {"yellow": 2.0, "white": 8.0}
SHORTEST_LINE_SHARE = 0.019
"""Of the image's width."""
FAINTEST_WHITE_SCALE = 3.0
"""Pixels to a metre. With fewer, a far strip of concrete looks just like a white line."""


def yellow_lines(tracks: list[Array], marks: Array, channels: Channels, view: TopView) -> list[Trace]:
    if not tracks:
        return []
    sound = track_means(tracks, marks["weight"]) > LEAST_MEAN_WEIGHT
    trusted = (marks["y"] > view.row_below_horizon(3)) | (marks["contrast"] > LEAST_CONTRAST_AT_HORIZON)
    sound &= track_means(tracks, trusted * 1.0) > 0.3
    # A glint along a pillar or a coaming is weak, and has something near black on one side.
    glints = (marks["darker"] + 5 < 0.3 * marks["brightness"]) & (marks["darker"] < 0.5 * marks["lighter"])
    glints &= marks["contrast"] < 0.75 * marks["brightness"]
    sound &= track_means(tracks, glints * 1.0) < 0.5
    # Paint is about the brightest thing on the ground in red. A yellow livery on white is not.
    sound &= track_means(tracks, (marks["brightness"] > 0.8 * marks["darker"]) * 1.0) > 0.3
    pieces = traces_of(tracks, sound, marks, view)
    return straighten_forks(without_twins(_whole(pieces, channels, "yellow")))


def white_lines(
    tracks: list[Array], marks: Array, yellow: list[Trace], channels: Channels, view: TopView
) -> list[Trace]:
    """Glints, seams and the aircraft's own edges are white too, so only clean, long lines count."""
    if not tracks:
        return []
    coverage = np.minimum(0.5 * marks["scale"] / BLUR_PX, 1.0)
    clean = (marks["darker"] > (0.85 - 0.2 * coverage) * marks["lighter"]) & (
        marks["width"] > 0.1 * marks["scale"]
    )
    clean &= marks["brightness"] > marks["lighter"] * (1.06 + 0.22 * coverage)
    clean &= (marks["y"] > view.row_below_horizon(2)) & (marks["scale"] > FAINTEST_WHITE_SCALE)
    sound = track_means(tracks, clean * 1.0) > 0.6
    # Compression takes the colour out of thin yellow lines, and their brightness is then found here.
    pieces = without_twins([t for t in traces_of(tracks, sound, marks, view) if t.length > 2], yellow)
    return _whole(pieces, channels, "white")


def _whole(pieces: list[Trace], channels: Channels, color: str) -> list[Trace]:
    lines = join(pieces, channels, LONGEST_GAP_M[color])
    return [line for line in lines if _is_substantial(line, color, channels.grass.shape[1])]


def _is_substantial(line: Trace, color: str, strip_width: int) -> bool:
    at_horizon = line.pixels[:, 1].max() < line.view.row_below_horizon(3)
    shortest = strip_width * SHORTEST_LINE_SHARE * (2.5 if at_horizon else 1)
    return (
        line.length > SHORTEST_LINE_M[color]
        and line.pixel_length > shortest
        and line.confidence > LEAST_CONFIDENCE
    )
