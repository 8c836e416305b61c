"""Following boxes from frame to frame, in the image: it needs no camera."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from lane_core.arrays import Array
from lane_core.matching import cheapest_pairs
from lane_perception.box_decoding import ObjectBox
from lane_perception.boxes import box_areas, box_ious
from lane_perception.objects.kinds import BUILDS

# A box belongs to a track within these shares of its size, and these logarithms of a change in size.
GATE_ACROSS, GATE_DOWN, GATE_WIDTH, GATE_HEIGHT = 0.7, 0.6, 0.9, 0.55
NARROWEST = 0.7
"""People move further than they are wide, so a box counts as at least this share of its height across."""
WIDER_GATE = 1.6
"""For a track whose motion is not known yet, or that has been missed."""
RATE_SMOOTHING_S, RATE_MEMORY_S, CONFIDENCE_SMOOTHING_S = 0.15, 0.7, 0.2
CONFIRMING_EVIDENCE = 0.6
"""The sum of confidences from which a track is reported: one sure box, or two weak ones."""
SURE_CONFIDENCE, STEADY_S = 0.5, 0.35
"""A weaker track is steady once it has been seen for this long without a miss."""
COAST_S, IN_PATH_COAST_S = 0.35, 1.5
COAST_PER_SECOND_SEEN = 2.0
SAME_OBJECT_IOU = 0.45
LEAST_IN_VIEW = 0.5
SMALLEST_PX = 1.0


class BoxTrack:
    def __init__(self, number: int, found: ObjectBox, detection: int) -> None:
        self.id, self.kind, self.confidence = number, found.kind, found.confidence
        self.box = np.array(found.box)
        self.detection: int | None = detection
        """Its index among this frame's boxes; None if it was missed."""
        self.evidence = found.confidence
        self.seen_for = self.unseen_for = self._unbroken_for = 0.0
        self._was_sure = False
        self.in_path = False
        self._rate = np.zeros(4)
        self._votes = Counter({found.kind: found.confidence})

    @property
    def is_confirmed(self) -> bool:
        return self.evidence >= CONFIRMING_EVIDENCE

    @property
    def is_sure(self) -> bool:
        return self.confidence >= SURE_CONFIDENCE

    @property
    def is_steady(self) -> bool:
        return self._unbroken_for >= STEADY_S

    @property
    def is_overdue(self) -> bool:
        """What was seen only briefly may never have been there, and is soon given up."""
        longest = IN_PATH_COAST_S if self.in_path and self._was_sure else COAST_S
        return self.unseen_for > min(longest, COAST_PER_SECOND_SEEN * self.seen_for)

    def predict(self, shift: Array, elapsed: float) -> None:
        if self.unseen_for:
            # Its size is held, because a noisy rate of growth would soon turn the box inside out.
            self._rate = np.tile(self._rate[:2] + self._rate[2:], 2) / 2 * math.exp(-elapsed / RATE_MEMORY_S)
            self._unbroken_for = 0.0
        self.box = self.box + self._rate * elapsed + shift
        self.unseen_for += elapsed
        self.detection = None

    def correct(self, found: ObjectBox, detection: int, elapsed: float) -> None:
        box = np.array(found.box)
        gain = -math.expm1(-self.unseen_for / RATE_SMOOTHING_S)
        self._rate += (box - self.box) * (gain / self.unseen_for)
        self.confidence += -math.expm1(-elapsed / CONFIDENCE_SMOOTHING_S) * (
            found.confidence - self.confidence
        )
        self.box, self.detection, self.unseen_for = box, detection, 0.0
        self.seen_for += elapsed
        self._unbroken_for += elapsed
        self._was_sure |= self.is_sure
        self.evidence += found.confidence
        self._votes[found.kind] += found.confidence  # type: ignore[assignment]
        if self._votes[found.kind] > self._votes[self.kind]:
            self.kind = found.kind


class BoxTracker:
    def __init__(self) -> None:
        self._tracks: list[BoxTrack] = []
        self._numbers = itertools.count(1)

    def update(
        self, found: Sequence[ObjectBox], size: tuple[int, int], shift: tuple[float, float], elapsed: float
    ) -> list[BoxTrack]:
        """`shift` is how many pixels the camera's own turning has moved the picture."""
        both_corners = np.array([*shift, *shift])
        for track in self._tracks:
            track.predict(both_corners, elapsed)
        pairs = cheapest_pairs(self._costs(found, elapsed), WIDER_GATE) if found and self._tracks else {}
        for row, column in pairs.items():
            self._tracks[row].correct(found[column], column, elapsed)
        taken = set(pairs.values())
        for index, one in enumerate(found):
            if index not in taken:
                self._tracks.append(BoxTrack(next(self._numbers), one, index))
        self._tracks = [track for track in self._tracks if self._goes_on(track, size)]
        return self._tracks

    def drop(self, track: BoxTrack) -> None:
        self._tracks = [other for other in self._tracks if other is not track]

    def _costs(self, found: Sequence[ObjectBox], elapsed: float) -> Array:
        known, new = np.array([track.box for track in self._tracks]), np.array([one.box for one in found])
        known_sizes = np.maximum(known[:, 2:] - known[:, :2], SMALLEST_PX)[:, None]
        new_sizes = np.maximum(new[:, 2:] - new[:, :2], SMALLEST_PX)
        moves = ((known[:, :2] + known[:, 2:])[:, None] - (new[:, :2] + new[:, 2:])) / 2
        sizes = np.maximum(known_sizes, new_sizes)
        sizes[..., 0] = np.maximum(sizes[..., 0], NARROWEST * sizes[..., 1])
        moved = (moves / (sizes * (GATE_ACROSS, GATE_DOWN))) ** 2
        resized = (np.log(new_sizes / known_sizes) / (GATE_WIDTH, GATE_HEIGHT)) ** 2
        costs = np.sqrt((moved + resized).sum(axis=2))
        is_steady = np.array([track.seen_for > 0 and track.unseen_for <= elapsed for track in self._tracks])
        was_vehicle = np.array([BUILDS[track.kind].is_vehicle for track in self._tracks])
        is_vehicle = np.array([BUILDS[one.kind].is_vehicle for one in found])
        costs[(was_vehicle[:, None] != is_vehicle) | (is_steady[:, None] & (costs > 1))] = np.inf
        return costs

    def _goes_on(self, track: BoxTrack, size: tuple[int, int]) -> bool:
        if not track.unseen_for:
            return True
        left, top, right, bottom = track.box.tolist()
        if track.is_overdue or min(right - left, bottom - top) < SMALLEST_PX:
            return False
        box = track.box[None]
        in_view = box_areas(box.clip(0, (*size, *size))) / box_areas(box)
        if in_view[0] < (0.0 if track.in_path else LEAST_IN_VIEW) or not in_view[0]:
            return False
        is_vehicle = BUILDS[track.kind].is_vehicle
        alike = [t.box for t in self._tracks if not t.unseen_for and BUILDS[t.kind].is_vehicle == is_vehicle]
        return not alike or bool(box_ious(box, np.array(alike)).max() < SAME_OBJECT_IOU)
