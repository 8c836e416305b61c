"""Drawing overlays in place. Sizes are pixels on a 720-row image and scale with it; colours are BGR."""

from collections.abc import Sequence
from typing import TypeAlias

import cv2
import numpy as np

from lane_core.arrays import Array, Image, Points
from lane_core.polylines import arc_lengths, points_at, true_runs

Color: TypeAlias = tuple[int, int, int]
WHITE, BLACK = (255, 255, 255), (0, 0, 0)
FONT = cv2.FONT_HERSHEY_SIMPLEX
FRACTION_BITS = 4
FARTHEST_PIXEL = 30_000
DASH_LENGTH, TEXT_STROKE = 14, 1.4


def marker_color(color: Color, alpha: float = 1.0) -> tuple[float, float, float, float]:
    """The same colour for a `Marker`."""
    return color[2] / 255, color[1] / 255, color[0] / 255, alpha


def draw_polyline(image: Image, points: Points, color: Color, width: float = 4, dashed: bool = False) -> None:
    """A smooth line, broken where points are NaN."""
    pieces = [points[run] for run in true_runs(_drawable(points))] if len(points) else []
    if dashed:
        dash = (DASH_LENGTH + width) * _scale(image)
        pieces = [stroke for piece in pieces for stroke in _dashes(piece, dash)]
    strokes = [_fixed_point(piece) for piece in pieces]
    cv2.polylines(image, strokes, False, color, _thickness(image, width), cv2.LINE_AA, FRACTION_BITS)


def draw_ring(image: Image, centre: Array, color: Color, radius: float = 8, width: float = 2) -> None:
    if _drawable(centre):
        size = round(radius * _scale(image) * 2**FRACTION_BITS)
        place = _fixed_point(centre).tolist()
        cv2.circle(image, place, size, color, _thickness(image, width), cv2.LINE_AA, FRACTION_BITS)


def tint_polygon(image: Image, points: Points, color: Color, opacity: float = 0.25) -> None:
    """Colour an area, leaving the picture visible through it."""
    corners = np.round(points[_drawable(points)]).astype(np.int32)
    if len(corners) < 3:
        return
    left, top = np.maximum(corners.min(axis=0), 0).tolist()
    right, bottom = np.maximum(corners.max(axis=0) + 1, 0).tolist()
    window = image[top:bottom, left:right]
    if window.size:
        painted = window.copy()
        cv2.fillPoly(painted, [corners], color, offset=(-left, -top))
        window[:] = cv2.addWeighted(painted, opacity, window, 1 - opacity, 0)


def draw_label(image: Image, text: str, point: Array | Sequence[float], color: Color = WHITE) -> None:
    """ASCII text on a dark plate, centred above `point` and kept inside the image."""
    if _drawable(np.asarray(point)):
        width, height = _plate_size(image, text)
        left = int(np.clip(point[0] - width / 2, 0, max(image.shape[1] - width, 0)))
        top = int(np.clip(point[1] - height, 0, max(image.shape[0] - height, 0)))
        _draw_plate(image, text, left, top, color)


def draw_panel(image: Image, lines: Sequence[str], color: Color = WHITE) -> None:
    """Lines of ASCII text in the top left corner, wrapped where the image is too narrow for them."""
    rows: list[str] = []
    for line in lines:
        first, *words = line.split(" ")
        rows.append(first)
        for word in words:
            if _plate_size(image, f"{rows[-1]} {word}")[0] <= image.shape[1]:
                rows[-1] += f" {word}"
            elif word:
                rows.append(word)
    for index, row in enumerate(rows):
        _draw_plate(image, row, 0, index * _plate_size(image, row)[1], color)


def _draw_plate(image: Image, text: str, left: int, top: int, color: Color) -> None:
    width, height = _plate_size(image, text)
    image[top : top + height, left : left + width] //= 3
    origin, thickness = (left + height // 4, top + height * 3 // 4), _thickness(image, TEXT_STROKE)
    cv2.putText(image, text, origin, FONT, _font_scale(image), color, thickness, cv2.LINE_AA)


def _plate_size(image: Image, text: str) -> tuple[int, int]:
    height = round(44 * _font_scale(image))
    (width, _), _ = cv2.getTextSize(text, FONT, _font_scale(image), _thickness(image, TEXT_STROKE))
    return width + height // 2, height


def _dashes(points: Points, length: float) -> list[Points]:
    starts = np.arange(0.0, arc_lengths(points)[-1], 2 * length)
    distances = starts[:, None] + np.linspace(0.0, length, 3)
    return list(points_at(points, distances.ravel()).reshape(-1, 3, 2))


def _drawable(points: Array) -> Array:
    return np.all(np.abs(points) < FARTHEST_PIXEL, axis=-1)


def _fixed_point(points: Array) -> Array:
    return np.round(np.asarray(points) * 2**FRACTION_BITS).astype(np.int32)


def _scale(image: Image) -> float:
    return image.shape[0] / 720


def _font_scale(image: Image) -> float:
    return max(0.65 * _scale(image), 0.35)


def _thickness(image: Image, width: float) -> int:
    return max(1, round(width * _scale(image)))
