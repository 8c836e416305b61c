"""Pictures that are no road, from which a network learns when to refuse."""

import math
import string

import cv2
import numpy as np
from numpy.random import Generator

from lane_core.arrays import Image
from steering_control.view import HEIGHT, INPUT_SIZE, WIDTH

SKYLINE = 0.33
"""A dash camera's frame shows no road above this fraction of its height."""
LEAST_TURN_DEG = 55.0
LETTERS = list(string.ascii_letters + string.digits + " " * 12)


def other_picture(street: Image, rng: Generator) -> Image:
    """A network's input. Most are parts of the `street` photograph, so that they look as real as roads do."""
    kind = rng.random()
    if kind < 0.5:
        return _part(street, rng.uniform(LEAST_TURN_DEG, 360 - LEAST_TURN_DEG), rng)
    if kind < 0.75:
        return _part(street[: round(SKYLINE * len(street))], rng.normal(0, 10), rng)
    background = _blotches(rng)
    if kind < 0.85:
        return background
    return _with_shapes(background, rng) if kind < 0.93 else _with_text(background, rng)


def _part(image: Image, turn_deg: float, rng: Generator) -> Image:
    size = np.array(image.shape[1::-1])
    middle = rng.uniform(0.25, 0.75, 2) * size
    zoom = WIDTH / size[0] * math.exp(rng.uniform(0.2, 1.6))
    matrix = cv2.getRotationMatrix2D(middle.tolist(), turn_deg, zoom)
    matrix[:, 2] += np.divide(INPUT_SIZE, 2) - middle
    matrix[1] *= rng.uniform(1, 1.6)  # The view is stretched upward too.
    return cv2.warpAffine(image, matrix, INPUT_SIZE, borderMode=cv2.BORDER_REFLECT)


def _blotches(rng: Generator) -> Image:
    """Anything from a blank wall to a sensor's noise."""
    across = round(WIDTH ** rng.random())
    noise = rng.normal(0, 80 * rng.random() ** 2, (math.ceil(across * HEIGHT / WIDTH), across, 3))
    return cv2.resize(np.clip(noise + rng.uniform(0, 255), 0, 255).astype(np.uint8), INPUT_SIZE)


def _with_shapes(image: Image, rng: Generator) -> Image:
    for _ in range(rng.integers(1, 12)):
        corner, other = (rng.uniform(-0.1, 1.1, (2, 2)) * INPUT_SIZE).astype(int).tolist()
        color = rng.uniform(0, 255, 3).tolist()
        if rng.random() < 0.5:
            cv2.rectangle(image, corner, other, color, int(rng.choice([cv2.FILLED, 1, 3])))
        else:
            cv2.circle(image, corner, int(rng.integers(3, HEIGHT)), color, cv2.FILLED)
    return image


def _with_text(image: Image, rng: Generator) -> Image:
    scale, ink = 0.2 * 6 ** rng.random(), (0 if image.mean() > 128 else 255,) * 3
    for row in range(int(rng.integers(HEIGHT // 3)), HEIGHT, round(scale * rng.uniform(28, 60))):
        cv2.putText(image, "".join(rng.choice(LETTERS, 50)), (0, row), 0, scale, ink, 1, cv2.LINE_AA)
    return image
