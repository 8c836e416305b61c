"""An endless, seeded stream of frames with boxes and road masks, as other cameras would have seen them."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.random import Generator

from lane_core.arrays import Array, Image
from lane_core.images import read_image
from lane_perception.architectures import FIRST_PERSON_KIND, OBJECT_KINDS
from lane_perception.boxes import box_areas, intersections
from lane_perception.datasets.scene_sample import CYCLE, NOT_ROAD, ROAD, UNKNOWN, SceneSample, read_road_mask
from lane_perception.training.appearance import random_light, random_shadows
from lane_perception.training.scene_targets import box_targets, road_targets

CYCLIST = OBJECT_KINDS.index("cyclist")
CAMERA_ASPECTS = (4 / 3, 16 / 9, 16 / 9, 16 / 9, 16 / 9, 2.4, 3.3, 3.3)
CLOSE_UP_SHARE = 0.12
# People are rare, so a crop is this many times likelier to be around one than around a vehicle as tall.
PERSON_INTEREST = 4.0
LARGEST_ZOOM = 4.0
OBSTACLE_SHARE = 0.2
PADDING = (114, 114, 114)


@dataclass(frozen=True)
class SceneSource:
    name: str
    samples: Sequence[SceneSample]
    share: float
    """How often it is drawn from, relative to the others."""


class SceneExamples(torch.utils.data.Dataset):
    """An index always gives the same example.

    A `crop` smaller than the network's input is cut out at the same scale, mostly around a road user. It
    spends no time on sky, and so teaches more in a second.
    """

    def __init__(
        self,
        sources: Sequence[SceneSource],
        input_size: tuple[int, int],
        seed: int,
        crop: tuple[int, int] | None = None,
    ) -> None:
        self.sources, self.input_size, self.seed, self.size = sources, input_size, seed, crop or input_size
        self._chances = np.array([source.share for source in sources]) / sum(s.share for s in sources)

    def __getitem__(self, index: int) -> dict[str, Array]:
        rng = np.random.default_rng([self.seed, index, 1])
        samples = self.sources[rng.choice(len(self.sources), p=self._chances)].samples
        sample = samples[int(rng.integers(len(samples)))]
        frame = read_image(sample.image)
        labels = np.zeros((0, 5)) if sample.boxes is None else with_mounted_riders(sample.boxes)
        scale, shift = self._random_view(labels, sample.aspect or frame.shape[1] / frame.shape[0], rng)
        image = _warped(frame, scale, shift, self.size, cv2.INTER_LINEAR, PADDING)
        corners = labels[:, 1:].reshape(-1, 2, 2) * scale + shift
        boxes = np.sort(corners, axis=1).reshape(-1, 4)
        mask = np.full(image.shape[:2], UNKNOWN, np.uint8)
        if sample.road_mask:
            mask = _warped(read_road_mask(sample), scale, shift, self.size, cv2.INTER_NEAREST, (UNKNOWN,))
            if rng.random() < OBSTACLE_SHARE:
                _add_obstacle(image, mask, boxes, frame, rng)
        if rng.random() < 0.15:
            image = random_shadows(image, rng)
        if rng.random() < 0.7:
            image = random_light(image, 0.4, rng)
        targets = box_targets(labels[:, 0].astype(int), boxes, self.size, labelled=sample.boxes is not None)
        return {"scene_image": image, **targets, **road_targets(mask)}

    def _random_view(self, labels: Array, aspect: float, rng: Generator) -> tuple[Array, Array]:
        """The scale and shift from fractions of the frame to pixels of the example."""
        size = np.array(self.size)
        stretch = rng.choice(CAMERA_ASPECTS) * np.exp(rng.normal(0, 0.08)) / aspect
        scale = self.input_size * stretch ** np.array([-0.4, 0.6]) * np.exp(rng.normal(0.08, 0.22))
        focus, place = rng.uniform((0, 0.35), (1, 0.9)), rng.uniform((0.1, 0.25), (0.9, 0.75))
        if len(labels) and rng.random() < CLOSE_UP_SHARE:
            # The largest road user, so near that the bottom of the frame may cut it.
            left, top, right, bottom = labels[box_areas(labels[:, 1:]).argmax(), 1:]
            height = rng.uniform(0.4, 1.0) * size[1]
            scale *= np.clip(height / max((bottom - top) * scale[1], 1), 1, LARGEST_ZOOM)
            focus = np.array([(left + right) / 2, bottom])
            place = rng.uniform((0.25, 0.8), (0.75, 1.3))
        elif len(labels) and rng.random() < 0.75:
            interest = np.where(labels[:, 0] >= FIRST_PERSON_KIND, PERSON_INTEREST, 1.0) * (
                labels[:, 4] - labels[:, 2] + 1e-3
            )
            chosen = labels[rng.choice(len(labels), p=interest / interest.sum())]
            focus = (chosen[1:3] + chosen[3:5]) / 2
        spare = size - scale
        shift = np.clip(place * size - focus * scale, np.minimum(spare, 0), np.maximum(spare, 0))
        if rng.random() < 0.5:
            scale[0], shift[0] = -scale[0], size[0] - shift[0]
        return scale, shift


def with_mounted_riders(labels: Array) -> Array:
    """Each rider's box reaches down to where the wheels meet the ground. The cycles themselves go."""
    cycles, users = labels[labels[:, 0] == CYCLE, 1:], labels[labels[:, 0] != CYCLE]
    for index in np.flatnonzero(users[:, 0] == CYCLIST):
        shared = intersections(users[index, None, 1:], cycles)[0]
        if shared.any():
            users[index, 4] = max(users[index, 4], cycles[shared.argmax(), 3])
    return users


def _warped(
    image: Image, scale: Array, shift: Array, size: tuple[int, int], method: int, padding: tuple[int, ...]
) -> Image:
    step = scale / image.shape[1::-1]
    # OpenCV counts from the middle of the first pixel, and boxes from its corner.
    matrix = np.column_stack([np.diag(step), shift + (step - 1) / 2])
    return cv2.warpAffine(image, matrix, size, flags=method, borderValue=padding)


def _add_obstacle(image: Image, mask: Array, boxes: Array, frame: Image, rng: Generator) -> None:
    """Stand a tinted piece of the scenery on the road, since free space also ends at things with no class."""
    rows, columns = np.nonzero(mask[::4, ::4] == ROAD)
    if not len(rows):
        return
    foot = rng.integers(len(rows))
    bottom, left = 4 * rows[foot], 4 * columns[foot]
    width, height = (8 + 4 * (rows[foot] - rows[0]) * rng.uniform(0.15, 0.8, 2)).astype(int)
    top = max(bottom - height, 0)
    area = np.s_[top:bottom, left : left + width]
    if not image[area].size or intersections(np.array([[left, top, left + width, bottom]]), boxes).any():
        return
    y, x = (rng.random(2) * (0.25, 0.85) * frame.shape[:2]).astype(int)
    scenery = frame[y : y + len(frame) // 8 + 1, x : x + len(frame) // 8 + 1]
    piece = cv2.resize(scenery, image[area].shape[1::-1])
    image[area] = cv2.convertScaleAbs(0.6 * piece + rng.uniform(0, 110, 3) * rng.random())
    mask[area] = NOT_ROAD
