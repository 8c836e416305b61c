"""Writes frames and the model's lanes for a labelling tool."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import cv2
import numpy as np

from lane_core.arrays import Points
from lane_perception.datasets.drawn.corrections import DRAFTS
from lane_perception.datasets.drawn.cvat import DRAFTS_FILE, LABELS_FILE, write_cvat_drafts
from lane_perception.datasets.drawn.drawing import FRAMES_FOLDER
from lane_perception.datasets.drawn.labelme import write_labelme_draft
from lane_perception.datasets.native import write_native
from lane_perception.datasets.sample import Sample, polyline

Tool: TypeAlias = Literal["labelme", "cvat"]

WRITTEN_NAMES = (DRAFTS, FRAMES_FOLDER, DRAFTS_FILE, LABELS_FILE)
SIMPLIFYING_TOLERANCE = 0.003
"""A fraction of the width. A line with a point in every row would be slower to correct than to draw."""


class Draft(NamedTuple):
    name: str
    jpeg: bytes
    size: tuple[int, int]
    lanes: list[Points]


def write_drafts(drafts: Sequence[Draft], folder: Path, tool: Tool) -> None:
    (folder / FRAMES_FOLDER).mkdir()
    sized = []
    for draft in drafts:
        image = folder / FRAMES_FOLDER / draft.name
        image.write_bytes(draft.jpeg)
        sized.append((Sample(image, [_simplified(lane, draft.size[0]) for lane in draft.lanes]), draft.size))
    write_native([sample for sample, _ in sized], folder / DRAFTS)
    if tool == "cvat":
        write_cvat_drafts(sized, folder)
    else:
        for sample, size in sized:
            write_labelme_draft(sample, size)


def _simplified(lane: Points, width: int) -> Points:
    corners = cv2.approxPolyDP(lane.astype(np.float32), SIMPLIFYING_TOLERANCE * width, closed=False)
    return polyline(corners[:, 0]).round(1)
