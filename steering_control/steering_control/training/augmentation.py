"""Varies a training image, and corrects its steering angle to match."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from lane_core.arrays import Array, Image
from steering_control.training.settings import Profile
from steering_control.view import HEIGHT, INPUT_SIZE, WIDTH

MIDDLE = (WIDTH - 1) / 2
LEVELS = np.linspace(0.0, 1.0, 256)
NEGATIVE_CHANCE, CHANNEL_SWAP_CHANCE, SHADOW_CHANCE, BLUR_CHANCE = 0.5, 0.3, 0.35, 0.15


class Warp(NamedTuple):
    """A change of viewpoint, in pixels of the network's input."""

    right: float = 0.0
    """The whole image moves, as when the vehicle turns left."""
    down: float = 0.0
    shear: float = 0.0
    """The bottom row moves right and the horizon stays, as when the vehicle steps left."""
    zoom: float = 1.0
    """Above 1 it crops."""
    rotation: float = 0.0
    """Radians, clockwise."""
    flip: bool = False

    @classmethod
    def random(cls, rng: Generator) -> "Warp":
        right, down, shear, zoom, rotation, flip = rng.triangular(-1, 0, 1, 6).tolist()
        return cls(16 * right, 6 * down, 24 * shear, 1.1**zoom, math.radians(3) * rotation, flip > 0)


def augment(
    image: Image, angle: float, rng: Generator, profile: Profile, negatives: bool
) -> tuple[Image, float]:
    """With `negatives`, a network cannot rely on the road being darker or lighter than its verge."""
    image, angle = move(image, angle, Warp.random(rng), profile)
    image = relight(_narrow(image, rng), rng)
    if negatives and rng.random() < NEGATIVE_CHANCE:
        image = 255 - image
    return image, angle


def move(image: Image, angle: float, warp: Warp, profile: Profile) -> tuple[Image, float]:
    """The point that the driver steers for moves with the image, and gives the new angle."""
    horizon, aim_row = (
        (row - profile.top) / (profile.bottom - profile.top) * HEIGHT - 0.5
        for row in (profile.horizon, profile.aim_row)
    )
    cos, sin = warp.zoom * math.cos(warp.rotation), warp.zoom * math.sin(warp.rotation)
    lean = warp.shear / (HEIGHT - 1 - horizon)
    linear = np.array([[cos, cos * lean - sin], [sin, sin * lean + cos]])
    shift = np.array([warp.right, warp.down])
    if warp.flip:
        linear[0], shift[0] = -linear[0], -shift[0]
    pivot = np.array([MIDDLE, horizon])
    matrix = np.column_stack([linear, pivot + shift - linear @ pivot])
    aim = matrix[0] @ (MIDDLE - angle / profile.gain * WIDTH, aim_row, 1.0)
    moved = cv2.warpAffine(image, matrix, INPUT_SIZE, borderMode=cv2.BORDER_REPLICATE)
    return moved, float(MIDDLE - aim) / WIDTH * profile.gain


def relight(image: Image, rng: Generator) -> Image:
    """Other colours, exposure and focus, and sometimes a shadow."""
    saturation, gamma, shadow, focus = rng.random(4).tolist()
    colors = np.eye(3) * 1.4 * saturation + (1 - 1.4 * saturation) / 3 + rng.normal(0, 0.06, (3, 3))
    if rng.random() < CHANNEL_SWAP_CHANCE:
        colors = colors[rng.permutation(3)]
    image = cv2.LUT(cv2.transform(image, colors), (255 * LEVELS ** (0.55 * 3**gamma)).astype(np.uint8))
    if shadow < SHADOW_CHANCE:
        shaded = cv2.convertScaleAbs(image, alpha=0.4 + shadow)
        cv2.copyTo(shaded, _random_patch(rng), image)
    return cv2.GaussianBlur(image, (3, 3), 0) if focus < BLUR_CHANCE else image


def _random_patch(rng: Generator) -> Array:
    corners = (rng.uniform(-0.5, 1.5, (4, 2)) * INPUT_SIZE).astype(np.int32)
    return cv2.fillPoly(np.zeros((HEIGHT, WIDTH), np.uint8), [corners], (1,))


def _narrow(image: Image, rng: Generator) -> Image:
    """Smears the sides as a shift or a narrower lens does, so that a smear does not give the label away."""
    left, right = np.maximum(rng.integers(-20, 25, 2), 0).tolist()
    return cv2.copyMakeBorder(image[:, left : WIDTH - right], 0, 0, left, right, cv2.BORDER_REPLICATE)
