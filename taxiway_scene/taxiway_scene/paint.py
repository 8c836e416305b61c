"""The weight maps of yellow and white paint: line width × Sobel gradient × LAB colour."""

from typing import Literal, TypeAlias

import cv2
import numpy as np

from lane_core.arrays import Array
from taxiway_scene.channels import Channels
from taxiway_scene.ridges import find_ridges
from taxiway_scene.top_view import TopView

PaintColor: TypeAlias = Literal["yellow", "white"]

# Hue angles in LAB's a-b plane: fresh paint is near 90°, sun-aged paint near 70° and grass above 110°.
YELLOW_HUE_DEG, YELLOW_HUE_SPREAD_DEG = 85.0, 27.0
WHITE_CHROMA_SPREAD = 14.0
# The least contrast of paint that fills a pixel, as a share of the pavement's brightness.
YELLOW_SHARE, WHITE_SHARE = 0.14, 0.22
LIGHTEST_WEIGHT = 0.12


def find_paint(channels: Channels, view: TopView, color: PaintColor) -> Array:
    """The marks of one colour, weighted."""
    if color == "yellow":
        marks = find_ridges(channels, channels.yellow, view, max(3.0 * channels.noise, 4.0), YELLOW_SHARE)
    else:
        marks = find_ridges(channels, channels.blue, view, max(2.0 * channels.noise, 8.0), WHITE_SHARE)
    if len(marks):
        marks["weight"] = sobel_weights(marks) * color_weights(marks, color, channels.noise)
    return np.compress(marks["weight"] > LIGHTEST_WEIGHT, marks)


def sobel_weights(marks: Array) -> Array:
    return 1 - np.exp(-0.25 * np.square(marks["sobel"]))


def color_weights(marks: Array, color: PaintColor, noise: float) -> Array:
    """Thin, worn or fogged paint is mostly pavement, so its difference is amplified to full strength first."""
    blue, green, red = marks["blue"], marks["green"], marks["red"]
    mean, yellowness = (blue + green + red) / 3, red + green - 2 * blue
    gain = 200 / np.maximum(yellowness, 1) if color == "yellow" else 100 / np.maximum(mean, 1)
    pure = np.clip(cv2.merge([(channel - mean) * gain + 160 for channel in (blue, green, red)]), 0, 255)
    lab = cv2.cvtColor(pure.astype(np.uint8).reshape(1, -1, 3), cv2.COLOR_BGR2LAB)[0]
    a, b = lab[:, 1] - np.float32(128), lab[:, 2] - np.float32(128)
    if color == "white":
        return np.exp(-(a * a + b * b) / (2 * WHITE_CHROMA_SPREAD**2))
    spread = YELLOW_HUE_SPREAD_DEG + 60 * (noise + 1) / marks["contrast"]
    off_hue = np.square((np.degrees(np.arctan2(b, a)) - YELLOW_HUE_DEG) / spread)
    # Under a warm light, white paint is yellower than the pavement until the light is taken out.
    return np.exp(-off_hue * off_hue) * np.clip(2 * yellowness / marks["contrast"] - 0.4, 0, 1)
