"""Objects in an overlay and in rviz."""

from collections.abc import Sequence

import numpy as np

from lane_core.arrays import Image
from lane_core.drawing import Color, draw_label, draw_polyline, marker_color
from lane_core.objects import TrackedObject
from lane_core.pipeline import Marker

BESIDE, IN_PATH = (235, 235, 235), (0, 165, 255)
LABELLED_HEIGHT = 0.08
"""The share of the frame's height from which a box beside the path is labelled."""
SHOWN_TIME_S = 6.0
"""A longer time to collision is left out of the labels."""


def object_markers(objects: Sequence[TrackedObject], in_path: Color = IN_PATH) -> list[Marker]:
    markers = []
    for found in objects:
        if found.ground_point:
            (x, y), color = found.ground_point, marker_color(in_path if found.in_path else BESIDE)
            left, top, right, bottom = found.box
            half = found.width / 2
            height = found.width * min((bottom - top) / max(right - left, 1.0), 4.0)
            face = [(x, y - half, 0), (x, y + half, 0), (x, y + half, height), (x, y - half, height)]
            markers.append(Marker("objects", "line", np.array([*face, face[0]]), color, 0.1))
            markers.append(Marker("labels", "text", np.array([(x, y, height)]), color, 0.5, _label(found)))
    return markers


def draw_objects(image: Image, objects: Sequence[TrackedObject], in_path: Color = IN_PATH) -> None:
    """`objects` are nearest first."""
    for found in reversed(objects):
        left, top, right, bottom = found.box
        corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)])
        color = in_path if found.in_path else BESIDE
        draw_polyline(image, corners - 0.5, color, width=4 if found.in_path else 2, dashed=found.predicted)
        if found.in_path or bottom - top > LABELLED_HEIGHT * len(image):
            draw_label(image, _label(found), ((left + right) / 2, top), color)


def _label(found: TrackedObject) -> str:
    if found.ground_point is None:
        return f"{found.kind} #{found.id}"
    soon = f" {found.time_to_collision:.1f} s" if found.time_to_collision < SHOWN_TIME_S else ""
    return f"{found.kind} {found.ground_point[0]:.1f} m{soon}"
