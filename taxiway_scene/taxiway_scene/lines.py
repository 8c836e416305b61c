"""Which of the filter's tracks are paint, and the whole lines that they make."""

import numpy as np

from lane_core.arrays import Array
from taxiway_scene.channels import Channels
from taxiway_scene.joining import join, straighten_forks, without_twins
from taxiway_scene.ridges import BLUR_PX
from taxiway_scene.top_view import LINE_WIDTH_M, TopView
from taxiway_scene.traces import Trace, trace_of, track_means

# Strength is contrast as a share of brightness, had the line filled a pixel. Sound yellow paint has
# 0.6 to 3; colour fringes, cockpit trim and strips of far grass have up to 0.3.
LEAST_STRENGTH = 0.33
LONGEST_GAP_M = {"yellow": 14.0, "white": 30.0}
SHORTEST_LINE_M = {"yellow": 2.0, "white": 8.0}
SHORTEST_LINE_PX = 22.0


def yellow_lines(tracks: list[Array], marks: Array, channels: Channels, view: TopView) -> list[Trace]:
    if not tracks:
        return []
    coverage = np.minimum(LINE_WIDTH_M * marks["scale"] / BLUR_PX + 0.1, 1.0)
    strengths = marks["contrast"] / ((marks["lighter"] + 10) * coverage)
    needed = LEAST_STRENGTH * _clutter(channels, marks["y"])
    # Paint lies between pavement and pavement. A glint on a pillar or a cowl has unlike sides.
    needed *= np.clip(1.4 - marks["darker"] / (marks["lighter"] + 1), 0.7, 1.2) / 0.7
    sound = track_means(tracks, np.minimum(strengths / needed, 2.0)) > 1
    # Paint is about the brightest thing on the ground in red. A yellow livery on white is not.
    sound &= track_means(tracks, (marks["brightness"] > 0.8 * marks["darker"]) * 1.0) > 0.3
    pieces = [trace_of(tracks[index], marks, view) for index in np.flatnonzero(sound)]
    return straighten_forks(_whole(pieces, channels, "yellow"))


def white_lines(tracks: list[Array], marks: Array, channels: Channels, view: TopView) -> list[Trace]:
    """Glints, seams and the aircraft's own edges are white too, so only clean, long lines count."""
    if not tracks:
        return []
    coverage = np.minimum(0.5 * marks["scale"] / BLUR_PX, 1.0)
    clean = (marks["darker"] > 0.8 * marks["lighter"]) & (marks["width"] > 0.1 * marks["scale"])
    clean &= marks["brightness"] > marks["lighter"] * (1.06 + 0.22 * coverage)
    sound = np.flatnonzero(track_means(tracks, clean * 1.0) > 0.7)
    return _whole([trace_of(tracks[index], marks, view) for index in sound], channels, "white")


def _whole(pieces: list[Trace], channels: Channels, color: str) -> list[Trace]:
    lines = join(without_twins(pieces), channels, LONGEST_GAP_M[color])
    return [t for t in lines if t.length > SHORTEST_LINE_M[color] and t.pixel_length > SHORTEST_LINE_PX]


def _clutter(channels: Channels, rows: Array) -> Array:
    """From 0.15 to 1: how much contrast these rows have. Fog takes it from paint and clutter alike."""
    red = channels.smooth[::8, :: max(channels.smooth.shape[1] // 48, 1), 2]
    brightest = red.max(axis=1) + 10.0
    return np.clip((1 - (red.min(axis=1) + 10.0) / brightest) / 0.5, 0.15, 1)[(rows / 8).astype(int)]
