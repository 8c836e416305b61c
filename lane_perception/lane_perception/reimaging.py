"""Scores a detector on labelled frames re-imaged as other cameras would have taken them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from lane_core.arrays import Array, Image, Points
from lane_core.images import read_image
from lane_core.polylines import arc_lengths, resample
from lane_perception import metrics
from lane_perception.datasets import Dataset
from lane_perception.datasets.sample import Sample
from lane_perception.evaluation import Finder, canvas_of, f1_figures

# The datasets come without calibration.
ASSUMED_FOV_DEG = 80.0
BONNET_SHARE = 0.15
SHORTEST_SCORED = 0.05


@dataclass(frozen=True)
class OtherCamera:
    fov_deg: float = ASSUMED_FOV_DEG
    horizon: float | None = None
    """As a fraction of the height."""
    aspect: float | None = None
    height: int | None = None
    grey: bool = False
    bonnet: bool = False

    def take(self, image: Image, horizon_row: float) -> tuple[Image, float, Array]:
        """The new frame, black where the old one shows nothing, with the scale and shift that make it."""
        old_height, old_width = image.shape[:2]
        height = self.height or old_height
        width = round(height * (self.aspect or old_width / old_height))
        zoom = math.tan(math.radians(ASSUMED_FOV_DEG / 2)) / math.tan(math.radians(self.fov_deg / 2))
        scale = zoom * width / old_width
        horizon = horizon_row / old_height if self.horizon is None else self.horizon
        shift = np.array([width / 2 - scale * old_width / 2, horizon * height - scale * horizon_row]).round()
        scaled = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        frame = cv2.warpAffine(scaled, np.column_stack([np.eye(2), shift]), (width, height))
        if self.grey:
            frame = cv2.cvtColor(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
        if self.bonnet:
            axes = (round(0.6 * width), round(BONNET_SHARE * height))
            cv2.ellipse(frame, (width // 2, height), axes, 0, 0, 360, (60, 45, 40), cv2.FILLED)
        return frame, scale, shift


VIEWS = {
    "unchanged": OtherCamera(),
    "50° field of view": OtherCamera(fov_deg=50),
    "110° field of view": OtherCamera(fov_deg=110),
    "horizon at 30%": OtherCamera(horizon=0.3),
    "horizon at 65%": OtherCamera(horizon=0.65),
    "4:3": OtherCamera(aspect=4 / 3),
    "21:9": OtherCamera(aspect=21 / 9),
    "480p": OtherCamera(height=480),
    "4K": OtherCamera(height=2160),
    "greyscale": OtherCamera(grey=True),
    "bonnet": OtherCamera(bonnet=True),
}


def evaluate_views(
    find: Finder, dataset: Dataset, progress: Callable[[list[Sample]], Iterable[Sample]] = iter
) -> dict[str, metrics.Estimate]:
    """F1 in each view. Lanes are compared in the original frame, within the part that both frames show."""
    counts: dict[str, list[Array]] = {name: [] for name in VIEWS}
    for sample in progress(dataset.samples):
        image = read_image(sample.image)
        size = (image.shape[1], image.shape[0])
        horizon_row = min((lane[:, 1].min() for lane in sample.lanes), default=size[1] / 2)
        for name, view in VIEWS.items():
            frame, scale, shift = view.take(image, horizon_row)
            low, high = np.maximum(-shift / scale, 0), np.minimum((frame.shape[1::-1] - shift) / scale, size)
            found = _within([(lane - shift) / scale for lane in find(sample, frame)], low, high)
            truth = _within(sample.lanes, low, high)
            counts[name].append(metrics.hit_counts(found, truth, size, canvas_of(dataset)))
    return {name: f1_figures(frames)["f1"] for name, frames in counts.items()}


def _within(lanes: list[Points], low: Array, high: Array) -> list[Points]:
    dense = (resample(lane, 8.0) for lane in lanes)
    parts = (lane[np.all((lane >= low) & (lane <= high), axis=1)] for lane in dense)
    shortest = SHORTEST_SCORED * (high - low)[0]
    return [part for part in parts if len(part) > 1 and arc_lengths(part)[-1] > shortest]
