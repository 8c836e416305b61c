"""Where two ways part, and which of them was asked for."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from lane_core.arrays import Points
from taxiway_scene.interpretation.sighting import SPACING_M
from taxiway_scene.tracing.traces import locate

Branch: TypeAlias = Literal["left", "straight", "right"]

TOGETHER_M, PARTED_M, CLEAR_M = 0.3, 1.5, 4.0
"""Two ways fork if they get PARTED_M apart. They are compared where they are CLEAR_M apart, or end."""
STEM_BACK_M, STEM_M = 4.0, 12.0
"""The stem's direction is taken this far before the two are last together, over this length."""
STRAIGHTER_SHARE = 0.3
"""Of their distance apart. Between two that turn about equally, the choice must not waver."""


class Fork(NamedTuple):
    """How far the followed way and the other have turned off, in metres left of the stem's line."""

    own: float
    other: float

    def favours_other(self, branch: Branch) -> bool:
        """With no branch on the side that is asked for, the outermost on that side goes straight on."""
        if branch == "straight":
            return abs(self.other) < abs(self.own) - STRAIGHTER_SHARE * abs(self.other - self.own)
        return (self.other > self.own) == (branch == "left")


def find_fork(own: Points, other: Points) -> Fork | None:
    """Both lead away from the vehicle, and the points of `own` are SPACING_M apart."""
    apart, stations = locate(own, other)
    apart[(stations <= 0) | (stations >= stations.max())] = 0.0  # Beyond the ends of the other.
    if apart.max() < PARTED_M:
        return None
    compared = int(np.minimum(apart, CLEAR_M).argmax())
    together = int(np.flatnonzero(apart[:compared] < TOGETHER_M).max(initial=0))
    first = max(together - round((STEM_BACK_M + STEM_M) / SPACING_M), 0)
    last = min(first + round(STEM_M / SPACING_M), len(own) - 1)
    start, stem = complex(*own[first]), complex(*(own[last] - own[first]))
    beside = other[np.hypot(*(other - own[compared]).T).argmin()]
    return Fork(*(((complex(*place) - start) * abs(stem) / stem).imag for place in (own[compared], beside)))
