"""Picks the frames of a drive that are most worth labelling: unlike each other, and hard for the model.

Frames are clustered by their looks as they come, and each cluster keeps only its hardest frame. Hard frames
weigh more, so hard stretches end up with more clusters, while a long wait at a light still gives one.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

import cv2
import numpy as np

from lane_core.arrays import Array, Image
from lane_core.images import compress
from lane_core.pipeline import LONGEST_PAUSE_S, Frame
from lane_perception.datasets.drawn.drafts import Draft
from lane_perception.decoding import Detection
from lane_perception.detector import DetectorSettings, LaneDetector, shrink

MOST_FRAMES_JUDGED = 3000
"""Of a longer drive, evenly spaced frames are judged."""
CLUSTERS_PER_PICK = 3
"""While reading. With spare ones, an early merge does not decide the outcome."""
DOUBT_BAND = 0.25
"""A lane whose confidence is within this of the threshold is in doubt."""
EASY_FRAME_WEIGHT = 0.1
"""Beside a difficulty of up to 2. The model can also be sure and wrong."""
SAME_LANE_GAP = 0.04
"""From one frame to the next, as a fraction of the width."""
COMPARED_ROWS = 48
THUMBNAIL_SIZE, SKY_FRACTION = (24, 12), 1 / 3
SAME_LOOKS = 1.0
"""RMS grey levels between thumbnails, as from noise alone."""
LONGEST_NAME = 60


def pick_frames(
    frames: Iterable[Frame], total: int | None, count: int, model: str = "default"
) -> list[Draft]:
    """At most `count` of about `total` frames, in their order, with the model's lanes."""
    threshold = DetectorSettings().min_confidence
    detector = LaneDetector(DetectorSettings(model=model, min_confidence=threshold - DOUBT_BAND))
    stride = max((total or 0) // MOST_FRAMES_JUDGED, 1)
    clusters = Clusters(CLUSTERS_PER_PICK * count)
    previous: Frame | None = None
    previous_lanes: list[Detection] | None = None
    for index, frame in enumerate(frames):
        found = None
        if index % stride == 0:
            found = detector.detect(frame.image)
            lanes, size = _confident(found, threshold), (frame.image.shape[1], frame.image.shape[0])
            difficulty = doubt(found, threshold)
            if previous and _follows(frame, previous):
                earlier = detector.detect(previous.image) if previous_lanes is None else previous_lanes
                difficulty += flicker(lanes, _confident(earlier, threshold), size)
            draft = Draft(_name(frame, index), compress(frame.image), size, [lane.points for lane in lanes])
            clusters.add(Candidate(index, difficulty, thumbnail(frame.image), draft))
        previous, previous_lanes = frame, found
    return [candidate.draft for candidate in clusters.hardest(count)]


def doubt(found: list[Detection], threshold: float) -> float:
    """From 0, where every lane is clearly one or clearly not, to 1. Finding no lane at all is 1."""
    if not _confident(found, threshold):
        return 1.0
    certainties = [min(abs(lane.confidence - threshold) / DOUBT_BAND, 1.0) for lane in found]
    return 1.0 - float(np.mean(certainties))


def flicker(lanes: list[Detection], earlier: list[Detection], size: tuple[int, int]) -> float:
    """The share of two successive frames' lanes that the other frame lacks."""
    if not lanes or not earlier:
        return float(bool(lanes or earlier))
    now, before = (np.array([_columns(lane, size) for lane in each]) for each in (lanes, earlier))
    close_rows = np.sum(np.abs(now[:, None] - before) < SAME_LANE_GAP, axis=2)
    now_rows, before_rows = (np.isfinite(columns).sum(axis=1) for columns in (now, before))
    same = 2 * close_rows >= np.minimum(now_rows[:, None], before_rows)
    return 1.0 - float(np.concatenate([same.any(axis=1), same.any(axis=0)]).mean())


def thumbnail(image: Image) -> Array:
    """Of the ground, with the mean taken out so that exposure alone makes no frame new."""
    ground = shrink(image[round(SKY_FRACTION * len(image)) :], (8 * THUMBNAIL_SIZE[0], 8 * THUMBNAIL_SIZE[1]))
    small = cv2.resize(ground, THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA).astype(np.float32)
    return (small - small.mean()).ravel()


@dataclass(frozen=True)
class Candidate:
    index: int
    difficulty: float
    looks: Array
    draft: Draft


class Clusters:
    """Ward's clustering of a stream, with no more than `capacity` frames in memory."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._hardest: dict[int, Candidate] = {}
        self._weights = np.zeros(capacity + 1)
        self._squared_distances = np.full((capacity + 1, capacity + 1), np.inf)

    def add(self, candidate: Candidate) -> None:
        slot = next(slot for slot in range(self._capacity + 1) if slot not in self._hardest)
        for other, member in self._hardest.items():
            difference = member.looks - candidate.looks
            distance = difference @ difference / len(difference)
            self._squared_distances[slot, other] = self._squared_distances[other, slot] = distance
        self._hardest[slot], self._weights[slot] = candidate, EASY_FRAME_WEIGHT + candidate.difficulty
        if self._squared_distances[slot].min() < SAME_LOOKS**2:
            self._merge(slot, int(self._squared_distances[slot].argmin()))
        self._reduce_to(self._capacity)

    def hardest(self, count: int) -> list[Candidate]:
        """One frame from each of `count` clusters, in the drive's order."""
        self._reduce_to(count)
        return sorted(self._hardest.values(), key=lambda candidate: candidate.index)

    def _reduce_to(self, count: int) -> None:
        while len(self._hardest) > count:
            weights = np.maximum(self._weights, EASY_FRAME_WEIGHT)
            costs = self._squared_distances / (1 / weights + 1 / weights[:, None])
            self._merge(*divmod(int(costs.argmin()), len(costs)))

    def _merge(self, one: int, other: int) -> None:
        dropped, kept = sorted((one, other), key=lambda slot: self._hardest[slot].difficulty)
        self._weights[kept] += self._weights[dropped]
        self._squared_distances[dropped] = self._squared_distances[:, dropped] = np.inf
        del self._hardest[dropped]


def _confident(found: list[Detection], threshold: float) -> list[Detection]:
    return [lane for lane in found if lane.confidence >= threshold]


def _follows(frame: Frame, previous: Frame) -> bool:
    in_time = 0 <= frame.stamp - previous.stamp <= LONGEST_PAUSE_S
    return in_time and not frame.still and frame.image.shape == previous.image.shape


def _columns(lane: Detection, size: tuple[int, int]) -> Array:
    """Fractions of the width in evenly spaced rows, and NaN beyond the lane's ends."""
    x, y = lane.points[::-1].T
    return np.interp(np.linspace(0, size[1] - 1, COMPARED_ROWS), y, x / size[0], np.nan, np.nan)


def _name(frame: Frame, index: int) -> str:
    """It sorts in the drive's order, and is safe in XML and on any file system."""
    source = re.sub(r"[^\w-]+", "_", PurePosixPath(frame.source).stem).strip("_")
    return f"{index:06d}_{source[:LONGEST_NAME]}.jpg"
