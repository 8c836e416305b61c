"""Scores road users by average precision, and the road's surface by IoU."""

from collections.abc import Callable, Iterable, Sequence

import cv2
import numpy as np

from lane_core.arrays import Array, Image
from lane_core.errors import LanewayError
from lane_core.images import read_image
from lane_perception.architectures import OBJECT_KINDS
from lane_perception.boxes import box_ious
from lane_perception.datasets.scene_sample import ROAD, UNKNOWN, SceneSample, read_road_mask
from lane_perception.detector import Sight
from lane_perception.metrics import IOU_FOR_A_HIT, Estimate, bootstrap

# Each group's kinds, and the least height that is scored as a share of the frame: 25 and 40 px at 720p.
GROUPS = {
    "vehicles": (("car", "truck", "bus"), 25 / 720),
    "people": (("person", "cyclist"), 40 / 720),
}
# Average precision needs the weak detections too.
SCORING_CONFIDENCE = 0.03


def evaluate_scenes(look: Callable[[Image], Sight], samples: Iterable[SceneSample]) -> dict[str, Estimate]:
    """A figure for each task that is both labelled and looked for."""
    matches: dict[str, list[tuple[Array, int]]] = {group: [] for group in GROUPS}
    road_counts = []
    for sample in samples:
        image = read_image(sample.image)
        if sample.aspect:
            image = cv2.resize(image, (round(len(image) * sample.aspect), len(image)))
        sight = look(image)
        if sample.boxes is not None and sight.boxes is not None:
            size = image.shape[1::-1] * 2
            for group, (kinds, least_height) in GROUPS.items():
                found = [(*np.divide(b.box, size), b.confidence) for b in sight.boxes if b.kind in kinds]
                in_group = np.isin(sample.boxes[:, 0], [OBJECT_KINDS.index(kind) for kind in kinds])
                truth = sample.boxes[in_group, 1:]
                matches[group].append(match_boxes(np.reshape(found, (-1, 5)), truth, least_height))
        if sample.road_mask and sight.road is not None:
            road_counts.append(road_overlap(sight.road, read_road_mask(sample)))
    figures = {
        f"{group}_ap": _with_interval(frames)
        for group, frames in matches.items()
        if any(count for _, count in frames)
    }
    if road_counts:
        (figures["road_iou"],) = bootstrap(np.array(road_counts), _pooled_iou)
    if not figures:
        raise LanewayError(
            "nothing to score: the model does not look for what these frames are labelled with"
        )
    return figures


def match_boxes(found: Array, truth: Array, least_height: float) -> tuple[Array, int]:
    """Each counted detection's confidence and whether it is a hit, and how many true boxes count.

    `found` has a confidence after each box. Lower boxes, and detections of them, count neither way.
    """
    found = found[np.argsort(-found[:, 4], kind="stable")]
    counted = truth[:, 3] - truth[:, 1] >= least_height
    unmatched, results = counted.copy(), []
    for (_, top, _, bottom, confidence), ious in zip(found, box_ious(found[:, :4], truth), strict=True):
        close = ious >= IOU_FOR_A_HIT
        if np.any(close & unmatched):
            unmatched[np.argmax(ious * unmatched)] = False
            results.append((confidence, True))
        elif bottom - top >= least_height and not np.any(close & ~counted):
            results.append((confidence, False))
    return np.reshape(results, (-1, 2)), int(counted.sum())


def average_precision(frames: Sequence[tuple[Array, int]]) -> float:
    """The area under the envelope of precision over recall, from the `match_boxes` of many frames."""
    results = np.vstack([results for results, _ in frames])
    hits = results[np.argsort(-results[:, 0], kind="stable"), 1]
    precision = np.cumsum(hits) / np.arange(1, len(hits) + 1)
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    return float(envelope @ hits) / max(sum(count for _, count in frames), 1)


def road_overlap(road: Array, mask: Array) -> tuple[int, int]:
    """The labelled pixels that are road in both, and in either."""
    found = (cv2.resize(road, mask.shape[::-1]) > 0.5) & (mask != UNKNOWN)
    return int(np.sum(found & (mask == ROAD))), int(np.sum(found | (mask == ROAD)))


def _pooled_iou(counts: Array) -> Array:
    shared, either = counts.sum(axis=0)
    return np.array([shared / max(either, 1)])


def _with_interval(frames: list[tuple[Array, int]]) -> Estimate:
    def of_draw(indices: Array) -> Array:
        return np.array([average_precision([frames[index] for index in indices])])

    return bootstrap(np.arange(len(frames)), of_draw)[0]
