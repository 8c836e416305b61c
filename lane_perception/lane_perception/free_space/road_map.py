"""The network's map of the road surface, looked up by the frame's pixels."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Array, Points

ROAD = 0.5
"""The probability from which a cell is road."""
ROAD_UNDER = 0.3
"""The share of a box's middle columns that must show road under it."""
ON_ROAD, CONTACT_CELLS = 0.5, 3
"""A box stands on the road if this share of so many rows under it is road."""


class Face(NamedTuple):
    """The side that a road user turns to the vehicle."""

    box: tuple[float, float, float, float]
    ground_point: tuple[float, float] | None = None
    width: float = math.nan


class RoadMap:
    def __init__(self, probability: Array, size: tuple[int, int]) -> None:
        self.probability, self.size = probability, size
        self.cell = size[0] / probability.shape[1], size[1] / probability.shape[0]
        """Its width and height in pixels."""

    def without(self, faces: Iterable[Face]) -> "RoadMap":
        probability = self.probability.copy()
        for face in faces:
            probability[self._cells(face.box)] = 0.0
        return RoadMap(probability, self.size)

    def share_within(self, box: Sequence[float] | Array) -> float:
        cells = self.probability[self._cells(box)]
        return np.count_nonzero(cells > ROAD) / max(cells.size, 1)

    def shows_under(self, box: Sequence[float]) -> bool:
        """Whether there is road between a box and the bottom of the frame, and not a bonnet alone."""
        left, _, right, bottom = box
        margin = (right - left) / 4
        under = self.probability[self._cells((left + margin, bottom, right - margin, self.size[1]))]
        return bool(under.size) and np.count_nonzero(under.max(axis=0) > ROAD) > ROAD_UNDER * under.shape[1]

    def touches(self, box: Sequence[float] | Array) -> bool:
        """Whether a box stands on the road."""
        left, _, right, bottom = box
        return self.share_within((left, bottom, right, bottom + CONTACT_CELLS * self.cell[1])) > ON_ROAD

    def at(self, pixels: Points) -> Array:
        """The probability at pixels inside the frame."""
        columns, rows = ((pixels + 0.5) / self.cell).astype(int).T
        height, width = self.probability.shape
        return self.probability[np.minimum(rows, height - 1), np.minimum(columns, width - 1)]

    def _cells(self, box: Sequence[float] | Array) -> tuple[slice, slice]:
        """Those whose middles are in the box."""
        across, down = self.cell
        left, top, right, bottom = (max(edge, 0.0) for edge in box)
        return slice(round(top / down), round(bottom / down)), slice(
            round(left / across), round(right / across)
        )
