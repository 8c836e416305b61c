"""Batches for a network that steers on any marked road, and says whether it sees one."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import Dataset

from lane_core.arrays import Image
from steering_control.training.augmentation import relight
from steering_control.training.other_pictures import other_picture
from steering_control.training.road_stills import PITCH_ROWS, RoadStill, demand, random_place, redraw
from steering_control.view import HEIGHT, WIDTH

OTHER_PICTURE_CHANCE = 0.11
NARROW_CHANCE, BONNET_CHANCE, GREY_CHANCE = 0.3, 0.12, 0.15
MOST_UNSEEN_COLUMNS, MOST_UNSEEN_ROWS = 58, 26
"""On each side and at the bottom, as with a lens of 35°."""


class StillSource(NamedTuple):
    stills: Sequence[RoadStill]
    share: float
    """Of the examples, relative to the other sources."""


class RoadData(NamedTuple):
    sources: list[StillSource]
    streets: Sequence[Image]
    """Whole photographs, to make other pictures of."""


class RoadBatches(Dataset[tuple[Tensor, ...]]):
    """Images, angles and speeds; the last two are NaN for what is no road. Each batch has its own seed."""

    def __init__(self, data: RoadData, count: int, size: int, seed: tuple[int, ...]) -> None:
        self.data, self.count, self.size, self.seed = data, count, size, seed
        shares = np.array([source.share for source in data.sources])
        self.chances = shares / shares.sum()

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> tuple[Tensor, ...]:
        rng = np.random.default_rng((*self.seed, index))
        sources = rng.choice(len(self.chances), self.size, p=self.chances)
        examples = [self._example(self.data.sources[source].stills, rng) for source in sources]
        images, angles, speeds = zip(*examples, strict=True)
        return torch.from_numpy(np.stack(images)), torch.tensor(angles), torch.tensor(speeds)

    def _example(self, stills: Sequence[RoadStill], rng: Generator) -> tuple[Image, float, float]:
        if rng.random() < OTHER_PICTURE_CHANCE:
            image = other_picture(self.data.streets[int(rng.integers(len(self.data.streets)))], rng)
            angle, speed = math.nan, math.nan
        else:
            still = stills[int(rng.integers(len(stills)))]
            lane = random_place(still.lane, rng)
            image = redraw(still, lane, round(rng.triangular(-PITCH_ROWS, 0, PITCH_ROWS)))
            wanted = demand(lane)
            angle, speed = wanted.steering_angle, wanted.speed
        if rng.random() < 0.5:
            image, angle = cv2.flip(image, 1), -angle
        return _through_another_camera(image, rng), angle, speed


def _through_another_camera(image: Image, rng: Generator) -> Image:
    """What a camera does not see is smeared in from the edge of what it does."""
    if rng.random() < NARROW_CHANCE:
        left, right = (MOST_UNSEEN_COLUMNS * rng.random() * rng.uniform(0.8, 1, 2)).astype(int).tolist()
        rows = int(rng.integers(MOST_UNSEEN_ROWS))
        seen = image[: HEIGHT - rows, left : WIDTH - right]
        image = cv2.copyMakeBorder(seen, 0, rows, left, right, cv2.BORDER_REPLICATE)
    if rng.random() < BONNET_CHANCE:
        middle = (round(rng.uniform(0.3, 0.7) * WIDTH), HEIGHT)
        axes = (round(rng.uniform(0.4, 1.2) * WIDTH), int(rng.integers(MOST_UNSEEN_ROWS)))
        color = (rng.uniform(0.6, 1, 3) * 255 * rng.random() ** 2).tolist()
        cv2.ellipse(image, middle, axes, 0, 0, 360, color, cv2.FILLED)
    image = relight(image, rng)
    if rng.random() < GREY_CHANCE:
        return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    return image
