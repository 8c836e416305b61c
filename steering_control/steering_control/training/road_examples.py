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
from lane_core.lane_state import LaneState
from steering_control.training.augmentation import relight
from steering_control.training.other_pictures import SKYLINE, other_picture
from steering_control.training.road_stills import (
    PITCH_ROWS,
    STILL_ROWS_ABOVE_VIEW,
    RoadStill,
    demand,
    lane_coordinates,
    random_place,
    redraw,
)
from steering_control.view import HEIGHT, INPUT_SIZE, WIDTH

OTHER_PICTURE_CHANCE = 0.11
WRONG_PITCH_CHANCE, USUAL_PITCH_ROWS = 0.3, 5
HATCHING_CHANCE, HATCHING_REACH_M, PAINT_LEVELS = 0.1, 30.0, (170, 255)
HATCHING_BREADTHS_M, HATCHING_SPACINGS_M, HATCHING_COVER = (1.0, 5.0), (1.2, 5.0), (0.15, 0.45)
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
            image = other_picture(self._street(rng), rng)
            angle, speed = math.nan, math.nan
        else:
            still = stills[int(rng.integers(len(stills)))]
            lane = random_place(still.lane, rng)
            image = self._road(still, lane, rng)
            wanted = demand(lane)
            angle, speed = wanted.steering_angle, wanted.speed
        if rng.random() < 0.5:
            image, angle = cv2.flip(image, 1), -angle
        return _through_another_camera(image, rng), angle, speed

    def _road(self, still: RoadStill, lane: LaneState, rng: Generator) -> Image:
        reach = PITCH_ROWS if rng.random() < WRONG_PITCH_CHANCE else USUAL_PITCH_ROWS
        pitch_rows = round(rng.uniform(-reach, reach))
        image = redraw(still, lane, pitch_rows)
        if rng.random() < HATCHING_CHANCE:
            _hatch(image, lane, pitch_rows, rng)
        if (beyond_still := -pitch_rows - STILL_ROWS_ABOVE_VIEW) > 0:
            street = self._street(rng)
            skyline = street[: round(SKYLINE * len(street))]
            image[:beyond_still] = cv2.resize(skyline, INPUT_SIZE)[-beyond_still:]
        return image

    def _street(self, rng: Generator) -> Image:
        return self.data.streets[int(rng.integers(len(self.data.streets)))]


def _hatch(image: Image, lane: LaneState, pitch_rows: int, rng: Generator) -> None:
    """Paints stripes beside the lane. The lane model is unsure of such places, so few stills show them."""
    along, aside = (cv2.resize(metres, INPUT_SIZE) for metres in lane_coordinates(lane, pitch_rows))
    outside = rng.choice([-1, 1]) * aside - lane.width / 2
    breadth, spacing = rng.uniform(*HATCHING_BREADTHS_M), rng.uniform(*HATCHING_SPACINGS_M)
    slant = np.abs(outside - breadth * rng.random()) * rng.choice([-1, 1])
    is_stripe = (along + slant) / spacing % 1 < rng.uniform(*HATCHING_COVER)
    is_hatched = (outside > 0) & (outside < breadth) & (along < HATCHING_REACH_M)
    image[is_hatched & is_stripe] = rng.uniform(*PAINT_LEVELS)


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
