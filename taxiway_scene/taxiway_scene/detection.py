"""The paper's method on one frame: weight maps, particle filter, lines, beacons and edges."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Array, Image, Points
from taxiway_scene.interpretation.beacons import find_beacons
from taxiway_scene.interpretation.markings import classify, lie_on_paint
from taxiway_scene.interpretation.spots import find_spots
from taxiway_scene.maps.channels import Channels, split_channels
from taxiway_scene.maps.paint import find_paint
from taxiway_scene.maps.top_view import TopView
from taxiway_scene.settings import TaxiwaySettings
from taxiway_scene.tracing.edges import find_edges, pavement_edges
from taxiway_scene.tracing.lines import colorless_lines, white_lines, yellow_lines
from taxiway_scene.tracing.particle_filter import walk
from taxiway_scene.tracing.seeding import seed
from taxiway_scene.tracing.traces import Trace

EDGE_STRIDE_PX = 9.0
ON_PAINT_LOG_ODDS = 3.0
"""Less than a veto: some airports stand their lights on the edge marking."""
UNMISTAKABLE_BEACON = 0.8
SURE_BEACON = 0.68
"""The confidence above which a beacon is believed at once, and shows that the line beside it is an edge."""


class Detections(NamedTuple):
    lines: dict[str, list[Trace]]
    edges: dict[str, list[Trace]]
    """Both by colour, which is empty for an unpainted edge."""
    holding_positions: list[Trace]
    beacons: Points
    """On the ground."""
    beacon_confidences: Array
    spots: tuple[Points, Array] = np.empty((0, 2)), np.empty(0)
    """What may be far beacons: their feet on the ground, and their log odds."""


def detect(
    strip: Image, view: TopView, settings: TaxiwaySettings, expected: Sequence[Points] = ()
) -> Detections:
    """`expected` are the lines that the map predicts, on the ground, the followed one first."""
    channels = split_channels(strip, view)
    if channels.is_monochrome:
        return _detect_without_color(channels, view, settings, expected)
    feet, confidences = find_beacons(channels, view)

    marks = find_paint(channels, view, "yellow")
    tracks = walk(marks, view, settings.particles, seeded=seed(marks, expected, view)).tracks
    yellow = yellow_lines(tracks, marks, channels, view, expected[0] if expected else None)
    guides, edge_markings, bars = classify(yellow, feet[confidences > SURE_BEACON], channels)

    white = []
    if settings.white_lines:
        marks = find_paint(channels, view, "white")
        white = white_lines(walk(marks, view, settings.particles).tracks, marks, yellow, channels, view)

    marks = find_edges(channels, view)
    tracks = walk(marks, view, settings.particles // 2, EDGE_STRIDE_PX).tracks
    edges = pavement_edges(tracks, marks, yellow + white, channels, view)
    lines, outlines = {"yellow": guides, "white": white}, {"yellow": edge_markings, "": edges}
    spots, log_odds = find_spots(channels, view)
    log_odds -= ON_PAINT_LOG_ODDS * lie_on_paint(spots, yellow)
    clear = (confidences > UNMISTAKABLE_BEACON) | ~lie_on_paint(feet, guides)
    return Detections(lines, outlines, bars, feet[clear], confidences[clear], (spots, log_odds))


def _detect_without_color(
    channels: Channels, view: TopView, settings: TaxiwaySettings, expected: Sequence[Points]
) -> Detections:
    """Paint is only bright then, and neither grass nor blue lights can be told."""
    marks, no_beacons = find_paint(channels, view, "white"), np.empty((0, 2))
    tracks = walk(marks, view, settings.particles, seeded=seed(marks, expected, view)).tracks
    lines = colorless_lines(tracks, marks, channels, view)
    guides, edge_markings, bars = classify(lines, no_beacons, channels)
    return Detections({"unknown": guides}, {"unknown": edge_markings}, bars, no_beacons, np.empty(0))
