"""The weight maps of yellow and white paint: line width × Sobel gradient × LAB colour."""

from typing import Literal, TypeAlias

import cv2
import numpy as np

from lane_core.arrays import Array
from taxiway_scene.maps.channels import Channels
from taxiway_scene.maps.ridges import find_ridges
from taxiway_scene.maps.top_view import TopView

PaintColor: TypeAlias = Literal["yellow", "white"]

# Hue angles in LAB's a-b plane: fresh paint is near 90°, sun-aged paint near 70° and grass above 110°.
YELLOW_HUE_DEG, YELLOW_HUE_SPREAD_DEG = 85.0, 27.0
BRIGHT_HUE_SPREAD_DEG = 12.0
WHITE_CHROMA_SPREAD = 14.0
# The least contrast of paint that fills a pixel, as a share of the pavement's brightness.
YELLOW_SHARE, WHITE_SHARE = 0.14, 0.22
# Strength is contrast as a share of brightness, had the line filled a pixel. Sound yellow paint has
# 0.6 to 3; colour fringes, cockpit trim and strips of far grass have up to 0.3.
LEAST_STRENGTH, LEAST_CONTRAST = 0.33, 13.0
ECHO_BLOCK_PX, ECHO_SHARE = 8, 0.12
DARK_MARK_PENALTY = 1.7
LIGHTEST_WEIGHT = 0.12


def find_paint(channels: Channels, view: TopView, color: PaintColor) -> Array:
    """The marks of one colour that have any weight."""
    return weigh(paint_ridges(channels, view, color), channels, color)


def paint_ridges(channels: Channels, view: TopView, color: PaintColor) -> Array:
    if color == "yellow":
        return find_ridges(channels, channels.paint, view, max(3.2 * channels.noise, 4.0), YELLOW_SHARE)
    return find_ridges(channels, channels.blue, view, max(2.5 * channels.noise, 12.0), WHITE_SHARE)


def weigh(ridges: Array, channels: Channels, color: PaintColor) -> Array:
    """The product of the maps."""
    weights = ridges["weight"] * sobel_weights(ridges) * color_weights(ridges, color, channels.noise)
    if color == "yellow" and len(ridges):
        weights *= _contrast_weights(ridges, channels)
    marks = np.compress(weights > LIGHTEST_WEIGHT, ridges)
    marks["weight"] = weights[weights > LIGHTEST_WEIGHT]
    return marks


def sobel_weights(marks: Array) -> Array:
    return 1 - np.exp(-0.25 * np.square(marks["sobel"]))


def _contrast_weights(marks: Array, channels: Channels) -> Array:
    """Low where a mark is fainter than paint would be, or is an echo of stronger paint nearby."""
    contrast, lighter = marks["contrast"], marks["lighter"]
    rows, columns = (marks["y"] / ECHO_BLOCK_PX).astype(int), (marks["x"] / ECHO_BLOCK_PX).astype(int)
    coverage = np.minimum(0.25 * marks["scale"] / marks["width"] + 0.1, 1.0)
    needed = np.maximum(LEAST_STRENGTH * (lighter + 10) * coverage, LEAST_CONTRAST)
    needed *= channels.row_levels.contrast[marks["y"].astype(int)]
    # Paint lies between pavement and pavement. A glint on a pillar or a cowl has unlike sides.
    needed *= np.clip(2.2 - 2 * marks["darker"] / (lighter + 1), 1.0, 1.8)
    # A strip of far grass is yellower than pavement too, but darker.
    needed *= np.where(marks["brightness"] < np.minimum(lighter + 2, 250), DARK_MARK_PENALTY, 1.0)
    strongest = np.zeros((rows.max() + 1, columns.max() + 1), np.float32)
    np.maximum.at(strongest.ravel(), rows * strongest.shape[1] + columns, contrast)
    echo = ECHO_SHARE * cv2.dilate(strongest, np.ones((3, 3), np.uint8))[rows, columns]
    return np.clip(contrast / np.maximum(needed, echo) - 0.5, 0, 1)


def color_weights(marks: Array, color: PaintColor, noise: float) -> Array:
    """Thin, worn or fogged paint is mostly pavement, so its difference is first amplified."""
    if not len(marks):
        return np.empty(0)
    blue, green, red = marks["blue"], marks["green"], marks["red"]
    mean, yellowness = (blue + green + red) / 3, red + green - 2 * blue
    gain = 200 / np.maximum(yellowness, 1) if color == "yellow" else 100 / np.maximum(mean, 1)
    pure = np.clip(cv2.merge([(channel - mean) * gain + 160 for channel in (blue, green, red)]), 0, 255)
    lab = cv2.cvtColor(pure.astype(np.uint8).reshape(1, -1, 3), cv2.COLOR_BGR2LAB)[0]
    a, b = lab[:, 1] - np.float32(128), lab[:, 2] - np.float32(128)
    if color == "white":
        return np.exp(-(a * a + b * b) / (2 * WHITE_CHROMA_SPREAD**2))
    spread = YELLOW_HUE_SPREAD_DEG + 60 * (noise + 1) / np.maximum(yellowness, 4)
    spread += BRIGHT_HUE_SPREAD_DEG * (red > 25)  # Too bright for green grass; red may have clipped.
    off_hue = np.square((np.degrees(np.arctan2(b, a)) - YELLOW_HUE_DEG) / spread)
    # Under a warm light, white paint is yellower than the pavement until the light is taken out.
    return np.exp(-off_hue * off_hue) * np.clip(4 * yellowness / np.maximum(mean, 1) - 0.6, 0, 1)
