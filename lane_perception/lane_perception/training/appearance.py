"""Changes of light, lens and sensor, and things in the way. None of them moves a lane."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from lane_core.arrays import Array, Image


def random_appearance(image: Image, horizon: float, donor: Image, rng: Generator) -> Image:
    """May change `image` in place. `donor` is another frame, from which occluders and reflections are cut."""
    if rng.random() < 0.3:
        _occlude(image, horizon, donor, rng)
    if rng.random() < 0.25:
        image = random_shadows(image, rng)
    if rng.random() < 0.3:
        _add_bonnet(image, horizon, donor, rng)
    if rng.random() < 0.15:
        share = rng.uniform(0.05, 0.25)
        image = cv2.addWeighted(image, 1 - share, _reflection(donor, image.shape[1::-1], rng), share, 0)
    return random_light(image, horizon, rng)


def random_light(image: Image, horizon: float, rng: Generator) -> Image:
    """Glare, colour, exposure, focus and noise: the changes that hide nothing."""
    if rng.random() < 0.3:
        image = cv2.add(image, cv2.multiply(~image, _glare(image, horizon, rng), scale=1 / 255))
    if rng.random() < 0.85:
        saturation = 0.0 if rng.random() < 0.12 else rng.uniform(0.4, 1.5)
        mix = saturation * np.eye(3) + (1 - saturation) * np.array([0.114, 0.587, 0.299])
        image = cv2.LUT(cv2.transform(image, mix), _tone_curves(rng, tint=0.06 * (saturation > 0)))
    if rng.random() < 0.25:
        image = cv2.GaussianBlur(image, (5, 5), rng.uniform(0.4, 1.5), sigmaY=rng.uniform(0.4, 1.2))
    elif rng.random() < 0.15:
        image = cv2.addWeighted(image, 1.8, cv2.blur(image, (3, 3)), -0.8, 0)
    if rng.random() < 0.3:
        start, level = rng.integers(1 << 20), rng.uniform(1, 9) / 32
        image = cv2.addWeighted(
            image, 1, _noise()[start : start + image.size].reshape(image.shape), level, -128 * level
        )
    return image


def _tone_curves(rng: Generator, tint: float) -> Array:
    gamma, gain = np.exp(rng.normal(0, 0.28)), np.exp(rng.normal(-0.05, 0.25) + rng.normal(0, tint, 3))
    veil = rng.uniform(0, 0.45) if rng.random() < 0.25 else rng.normal(0, 0.03)
    curves = np.linspace(0, 1, 256)[:, None] ** gamma * gain * (1 - veil) + veil * rng.uniform(0.4, 0.9)
    return (255 * curves.clip(0, 1)).astype(np.uint8)[None]


def _occlude(image: Image, horizon: float, donor: Image, rng: Generator) -> None:
    """Blocks that stand on the road as vehicles do: the nearer, the larger."""
    height, width = image.shape[:2]
    for _ in range(rng.integers(1, 4)):
        depth = rng.uniform(0.04, 0.3) * height
        bottom = int(min(horizon * height + depth, height))
        left = int(rng.uniform(0, 0.95) * width)
        block = image[max(0, bottom - int(depth * rng.uniform(0.9, 1.5))) : max(bottom, 0), left:]
        block = block[:, : int(depth * rng.uniform(0.8, 1.6)) + 1]
        if block.size:
            block[:] = cv2.resize(_random_crop(donor, rng), block.shape[1::-1])


def _random_crop(donor: Image, rng: Generator) -> Image:
    """From the upper half, where there are no lanes."""
    height, width = donor.shape[:2]
    top, left = rng.integers(height // 4 + 1), rng.integers(width * 3 // 4 + 1)
    return donor[top : top + height // 4 + 1, left : left + width // 4 + 1]


def _reflection(donor: Image, size: tuple[int, int], rng: Generator) -> Image:
    return cv2.resize(cv2.flip(_random_crop(donor, rng), 0), size)


def _add_bonnet(image: Image, horizon: float, donor: Image, rng: Generator) -> None:
    height, width = image.shape[:2]
    rows = int(rng.uniform(0.08, 0.48) * (1 - max(horizon, 0.3)) * height) + 1
    across = np.linspace(-1, 1, width) + rng.normal(0, 0.15)
    edge = rows * rng.uniform(0, 0.8) * across**2
    gloss, paint = rng.uniform(0, 0.6), rng.uniform(5, 190) * rng.random() * rng.normal(1, 0.15, 3)
    shading = np.linspace(1, rng.uniform(0.3, 1.3), rows)[:, None, None] * paint * (1 - gloss)
    bonnet = cv2.convertScaleAbs(
        _reflection(donor, (width, rows), rng) * np.float32(gloss) + shading.astype(np.float32)
    )
    cv2.copyTo(bonnet, (np.arange(rows)[:, None] >= edge).astype(np.uint8), image[-rows:])


def random_shadows(image: Image, rng: Generator) -> Image:
    coarse = rng.standard_normal((rng.integers(3, 30), rng.integers(2, 14)), dtype=np.float32)
    field = cv2.resize(coarse, (144, 72), interpolation=cv2.INTER_CUBIC) * rng.uniform(1, 8)
    light = 255 * (1 - rng.uniform(0.25, 0.7) * field.clip(0, 1))
    shade = cv2.resize(cv2.cvtColor(light.astype(np.uint8), cv2.COLOR_GRAY2BGR), image.shape[1::-1])
    return cv2.multiply(image, shade, scale=1 / 255)


def _glare(image: Image, horizon: float, rng: Generator) -> Image:
    """A low sun or lamps: a bloom, and an upright streak on the road beneath it."""
    x, y = np.linspace(0, 1, 96), np.linspace(0, 1, 48)[:, None]
    glare = np.zeros((48, 96))
    for _ in range(rng.integers(1, 4)):
        across, down = x - rng.uniform(0.1, 0.9), y - horizon
        bloom = np.exp(
            -(across**2 + (down / 2 + rng.uniform(-0.05, 0.15)) ** 2) / rng.uniform(0.03, 0.3) ** 2
        )
        streak = np.exp(
            -((across / rng.uniform(0.008, 0.12)) ** 2) - ((down - 0.15) / rng.uniform(0.1, 0.4)) ** 2
        )
        glare = np.maximum(glare, np.maximum(bloom * rng.uniform(0.1, 0.9), streak * rng.uniform(0, 0.8)))
    color = 255 * np.array([rng.uniform(0.5, 1), rng.uniform(0.8, 1), 1.0])
    return cv2.resize((glare[..., None] * color).astype(np.uint8), image.shape[1::-1])


@cache
def _noise() -> Array:
    return np.random.default_rng(0).normal(128, 32, 1 << 21).clip(0, 255).astype(np.uint8)
