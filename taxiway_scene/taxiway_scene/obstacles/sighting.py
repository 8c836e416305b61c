"""An obstacle as one pair of views shows it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Array
from taxiway_scene.compiled import compiled


class Sighting(NamedTuple):
    points: Array
    """N × 3 on its surface, in the vehicle frame."""
    patches: Array
    """Of the present view, one at each point."""
    distance: float
    """x of its nearest face."""
    top: float
    velocity: Array = np.zeros(2)
    """m/s over the ground."""

    @property
    def sides(self) -> Array:
        """y of its right and of its left side."""
        return np.array([self.points[:, 1].min(), self.points[:, 1].max()])


def joined(parts: Sequence[Sighting]) -> Sighting:
    """Of one obstacle, such as the two edges of a plain face."""
    points, patches, distances, tops, velocities = zip(*parts, strict=True)
    velocity = np.mean(velocities, axis=0)
    return Sighting(np.vstack(points), np.vstack(patches), min(distances), max(tops), velocity)


def linked_groups(is_linked: Array, fewest: int) -> list[Array]:
    """A graph's connected components that have enough members. On small graphs SciPy is far slower."""
    labels = np.arange(len(is_linked))
    _spread_labels(is_linked, labels)
    return [np.flatnonzero(labels == label) for label in np.flatnonzero(np.bincount(labels) >= fewest)]


@compiled
def _spread_labels(is_linked: Array, labels: Array) -> None:
    has_changed = True
    while has_changed:
        has_changed = False
        for one in range(len(labels)):
            for other in range(len(labels)):
                if is_linked[one, other] and labels[other] < labels[one]:
                    labels[one], has_changed = labels[other], True
