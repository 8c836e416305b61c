"""An endless, seeded stream of augmented frames, mixed from several sources."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from numpy.random import Generator

from lane_core.arrays import Array
from lane_core.images import read_image
from lane_perception.datasets.sample import Sample
from lane_perception.training.appearance import random_appearance
from lane_perception.training.viewpoints import Example, continued, random_view, without_road

WIDEST_KEPT_PX = 960
MOST_PRELOADED_FRAMES = 4000
ROADLESS_SHARE = 0.025


@dataclass(frozen=True)
class Source:
    name: str
    samples: Sequence[Sample]
    share: float
    """How often it is drawn from, relative to the others."""
    view_change: float = 1.0
    """Rendered frames already come from every camera, and need little."""


def load_example(sample: Sample) -> Example:
    image = read_image(sample.image)
    size = np.array(image.shape[1::-1])
    if size[0] > WIDEST_KEPT_PX:
        scale = WIDEST_KEPT_PX / size[0]
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    lanes, doubtful = (
        [continued((lane + 0.5) / size, always=not sample.complete) for lane in group]
        for group in (sample.lanes, sample.doubtful)
    )
    paint = None
    if sample.paint_mask:
        paint = np.where(read_image(sample.paint_mask)[..., 0] > 0, np.uint8(255), np.uint8(0))
    return Example(image, lanes, doubtful, sample.complete, paint)


class Examples(torch.utils.data.Dataset):
    """An index always gives the same example, so a resumed run goes on where it stopped."""

    def __init__(
        self,
        sources: Sequence[Source],
        size: tuple[int, int],
        encode: Callable[[Example, Generator], dict[str, Array]],
        seed: int,
    ) -> None:
        self.sources, self.size, self.encode, self.seed = sources, size, encode, seed
        self._chances = np.array([source.share for source in sources]) / sum(s.share for s in sources)
        # Decoding would be most of the loader's work, so the small sources are decoded once.
        self._preloaded: dict[int, list[Example]] = {}
        room = MOST_PRELOADED_FRAMES
        for index, source in sorted(enumerate(sources), key=lambda pair: len(pair[1].samples)):
            room -= len(source.samples)
            if room >= 0:
                with ThreadPoolExecutor() as pool:
                    self._preloaded[index] = list(pool.map(load_example, source.samples))

    def __getitem__(self, index: int) -> dict[str, Array]:
        rng = np.random.default_rng([self.seed, index])
        source = rng.choice(len(self.sources), p=self._chances)
        example = self._draw(source, rng)
        donor = self._draw(rng.choice(list(self._preloaded)), rng) if self._preloaded else example
        if rng.random() < ROADLESS_SHARE and donor.lanes:
            example = without_road(donor, self.size, rng)
        else:
            strength = self.sources[source].view_change * (1.0 if rng.random() < 0.7 else 0.25)
            example = random_view(example, self.size, rng, strength)
        image = random_appearance(example.image, example.horizon, donor.image, rng)
        return self.encode(replace(example, image=image), rng)

    def _draw(self, source: int, rng: Generator) -> Example:
        samples = self.sources[source].samples
        index = int(rng.integers(len(samples)))
        return self._preloaded[source][index] if source in self._preloaded else load_example(samples[index])
