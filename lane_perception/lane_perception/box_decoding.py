"""From the scene branch's cells to one box for each road user."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from lane_core.arrays import Array
from lane_perception.architectures import FIRST_PERSON_KIND, OBJECT_KINDS
from lane_perception.boxes import box_ious

MOST_CELLS = 600
# Two boxes of vehicles, or two of people, with a larger IoU than this are of the same road user.
SAME_OBJECT_IOU = 0.45
# Cells down to this share of the threshold vote on the edges of a box that they overlap this much.
VOTER_SHARE = 0.5
VOTER_IOU = 0.7


@dataclass(frozen=True)
class ObjectBox:
    kind: str
    """car, truck, bus, person or cyclist. A cyclist's box holds the rider, down to the ground."""
    confidence: float
    box: tuple[float, float, float, float]
    """Left, top, right and bottom in pixels of the original image, within 0 to its width and height."""


def decode_boxes(
    outputs: Mapping[str, Array], size: tuple[int, int], min_confidence: float
) -> list[ObjectBox]:
    """The road users in an image of `size` (width, height), most confident first."""
    cells = np.flatnonzero(outputs["object_scores"] >= VOTER_SHARE * min_confidence)
    cells = cells[np.argsort(-outputs["object_scores"][cells], kind="stable")[:MOST_CELLS]]
    corners = outputs["object_boxes"][cells].clip(0, 1)
    cells = cells[(corners[:, 2:] > corners[:, :2]).all(axis=1)]
    scores, kinds = outputs["object_scores"][cells], outputs["object_kinds"][cells]
    boxes = outputs["object_boxes"][cells].clip(0, 1).astype(float) * (*size, *size)
    is_person = kinds.argmax(axis=1) >= FIRST_PERSON_KIND
    rectangles = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]).tolist()
    groups = is_person.astype(int).tolist()
    kept = cv2.dnn.NMSBoxesBatched(rectangles, scores.tolist(), groups, min_confidence, SAME_OBJECT_IOU)
    if not len(kept):
        return []
    # The mean of the cells that agree is steadier than the best one, from frame to frame too.
    agreeing = (box_ious(boxes[kept], boxes) >= VOTER_IOU) & (is_person[kept, None] == is_person)
    votes = agreeing * scores.astype(float) ** 2
    votes /= votes.sum(axis=1, keepdims=True)
    voted = np.minimum(votes @ boxes, (*size, *size))
    return [
        ObjectBox(OBJECT_KINDS[kind], score, tuple(box))
        for kind, score, box in zip(
            (votes @ kinds).argmax(axis=1), scores[kept].tolist(), voted.tolist(), strict=True
        )
    ]
