"""The planes in which paint, lights and grass stand out, and what this frame's pavement is like."""

from typing import NamedTuple

import cv2
import numpy as np

from lane_core.arrays import Array, Image
from taxiway_scene.compiled import compiled
from taxiway_scene.maps.top_view import TopView

# Greenness is green less blue, as a share of brightness. Pavement has about none, and dry grass 0.3.
LEAST_GRASS_GREENNESS = 0.17
GRASS_ABOVE_PAVEMENT = 0.11
WARMEST_LIGHT = 0.27
"""The most greenness that a low sun or a filament lamp gives to grey pavement."""
SAMPLES_ACROSS = 64
DETAIL_PX = 9
ROW_BLOCK = 8
MONOCHROME_NOISE, MONOCHROME_YELLOW = 0.5, 8
"""Levels. A video codec leaves a little colour in a grey picture."""


class RowLevels(NamedTuple):
    """One value for each row."""

    dim: Array
    lit: Array
    """The red of the dimmer and of the brighter pavement around the row."""
    contrast: Array
    """From 0.15 to 1. Fog takes it from paint, lights and clutter alike."""


class Channels(NamedTuple):
    """Each image has the size of the strip."""

    image: Image
    smooth: Image
    yellow: Array
    """Red + green − 2 × blue: linear, so a line thinner than a pixel still adds its share."""
    paint: Array
    """`yellow`, sharpened by the detail in red. Video keeps far less detail in colour than in brightness."""
    blue: Array
    """Bright for white paint and dark for yellow."""
    grass: Array
    """1 where the colour is too green or yellow for pavement, which includes yellow paint."""
    row_levels: RowLevels
    noise: float
    """The standard deviation of `yellow` on pavement."""

    @property
    def is_monochrome(self) -> bool:
        return self.noise < MONOCHROME_NOISE and cv2.norm(self.yellow, cv2.NORM_INF) <= MONOCHROME_YELLOW


def split_channels(strip: Image, view: TopView) -> Channels:
    """They hold until the view's next frame."""
    smooth = cv2.GaussianBlur(strip, (3, 3), 0, view.scratch("smooth", np.uint8, 3))
    limit, noise = _pavement_statistics(smooth)
    yellow, paint, blue = (view.scratch(name, np.int16) for name in ("yellow", "paint", "blue"))
    red, mean_red, grass = (view.scratch(name, np.uint8) for name in ("red", "mean red", "grass"))
    slope, margin = round(limit / 3 * 256), round((2 + 0.8 * noise) * 256)
    _fill(smooth.ravel(), slope, margin, yellow.ravel(), blue.ravel(), red.ravel(), grass.ravel())
    cv2.blur(red, (DETAIL_PX, DETAIL_PX), mean_red)
    _sharpen(yellow.ravel(), red.ravel(), mean_red.ravel(), slope, paint.ravel())
    return Channels(strip, smooth, yellow, paint, blue, grass, _row_levels(red, grass), noise)


def _row_levels(red: Array, grass: Array) -> RowLevels:
    grid = np.s_[::ROW_BLOCK, :: max(red.shape[1] // 128, 1)]
    red, paved = red[grid].astype(np.float32), grass[grid] == 0
    ranked, rows, counts = np.sort(red * paved, axis=1), np.arange(len(red)), paved.sum(axis=1)
    dim, lit = (ranked[rows, -1 - counts * quarters // 4] for quarters in (3, 1))
    contrast = np.clip(2 - 2 * (red.min(axis=1) + 10) / (red.max(axis=1) + 10), 0.15, 1)
    # A white line across the view brightens its own block of rows, but not the next.
    levels = dim, np.minimum(lit, np.roll(lit, -1)), contrast
    return RowLevels(*(np.repeat(level, ROW_BLOCK)[: len(grass)] for level in levels))


def _pavement_statistics(smooth: Image) -> tuple[float, float]:
    """The greenness at which grass begins, and the noise, from the greyest part of the view's middle."""
    height, width = smooth.shape[:2]
    rows, stride = slice(0, height, max(height // 48, 1)), max(width // 2 // SAMPLES_ACROSS, 1)
    columns = np.arange(width // 4, width * 3 // 4 - 3, stride)
    here, beside = (smooth[rows, columns + shift].reshape(-1, 3).astype(np.float32) for shift in (0, 3))
    both = here + beside
    brightness = both @ np.full(3, 1 / 3, np.float32)
    greenness = (both[:, 1] - both[:, 0]) / (brightness + 8)
    grey = float(np.partition(greenness, len(greenness) // 4)[len(greenness) // 4])
    limit = max(LEAST_GRASS_GREENNESS, grey + GRASS_ABOVE_PAVEMENT if grey < WARMEST_LIGHT else 0)
    paved = greenness <= max(limit, np.sort(greenness)[len(greenness) // 30])
    change = np.abs((here - beside) @ np.array([-2, 1, 1], np.float32))[paved]
    # Clipping keeps lines and edges out of the mean. The mean of |a − b| is 1.13 standard deviations.
    return limit, float(np.minimum(change, 3 * change.mean() + 1).mean() / 1.13)


@compiled
def _fill(
    pixels: Array, slope: int, margin: int, yellow: Array, blue: Array, red: Array, grass: Array
) -> None:
    """`slope` and `margin` are in 256ths. Narrow integers let the compiler take many pixels at once."""
    slope32, margin32 = np.int32(slope), np.int32(margin)
    for i in range(len(yellow)):
        b, g, r = np.int32(pixels[3 * i]), np.int32(pixels[3 * i + 1]), np.int32(pixels[3 * i + 2])
        yellow[i], blue[i], red[i] = r + g - 2 * b, b, r
        grass[i] = np.int32(256 * (g - b)) > np.int32(slope32 * (b + g + r) + margin32)


@compiled
def _sharpen(yellow: Array, red: Array, mean_red: Array, slope: int, paint: Array) -> None:
    """Only where the colour is yellower than pavement can be, so that cracks and shadows stay out."""
    tint = np.int16(slope * 5 // 4)
    for i in range(len(yellow)):
        beyond = np.int16(yellow[i] - (np.int16(tint * np.int16(red[i])) >> 6))
        gate = min(max(beyond, np.int16(0)), np.int16(32))
        paint[i] = yellow[i] + (np.int16(gate * np.int16(np.int16(red[i]) - np.int16(mean_red[i]))) >> 4)


@compiled
def color_at(image: Image, x: int, y: int) -> tuple[float, float, float]:
    """Of the nearest pixel inside the image."""
    x, y = min(max(x, 0), image.shape[1] - 1), min(max(y, 0), image.shape[0] - 1)
    return float(image[y, x, 0]), float(image[y, x, 1]), float(image[y, x, 2])


@compiled
def brightness(image: Image, x: int, y: int) -> float:
    """In red, which yellow and white paint both reflect."""
    return color_at(image, x, y)[2]
