"""Ids that last from frame to frame."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from lane_core.arrays import Array, Points
from lane_core.matching import cheapest_pairs
from lane_core.pose import Pose
from taxiway_scene.tracing.traces import locate

MEMORY_S, MOST_MISSED = 1.0, 40
"""How long something that is no longer seen keeps its id, and how many such things are remembered."""
GATE_M, GATE_PER_METRE = 1.5, 0.03
FASTEST_M_S, DRIFT_M_S = 20.0, 3.0
"""How fast things may stray from where they are expected, while the motion is unknown and known."""
PROBES = 7
# Added to a match's cost, which is in gates: for age, the probes' mean distance, and unlike lengths.
STALE_COST, MEAN_DISTANCE_COST, SIZE_COST = 0.3, 0.2, 0.1


@dataclass
class _Known:
    id: int
    shape: Points
    size: int
    """How many points it had before thinning."""
    stamp: float
    carried: float = 0.0
    """Seconds since `stamp` for which `shape` has been moved by the vehicle's known motion."""


class Identities:
    """Matches polylines, or single points, to those of earlier frames by their distance on the ground."""

    def __init__(self, numbers: Iterator[int]) -> None:
        self._numbers = numbers
        self._known: list[_Known] = []

    def move(self, travel: Pose, seconds: float) -> None:
        """The vehicle has gone to this pose since the last frame."""
        if not self._known:
            return
        points, start = travel.to_vehicle(np.concatenate([known.shape for known in self._known])), 0
        for known in self._known:
            known.shape = points[start : (start := start + len(known.shape))]
            known.carried += seconds

    def assign(self, shapes: list[Points], stamp: float, held: Mapping[int, int]) -> list[int]:
        """`held` gives the ids, by index, of shapes that are already recognised."""
        known = [k for k in self._known if 0 <= stamp - k.stamp <= MEMORY_S]
        matches, rows = dict(held), [row for row in range(len(shapes)) if row not in held]
        free = [k for k in known if k.id not in held.values()]
        if free and rows:
            pairs = cheapest_pairs(_costs([shapes[row] for row in rows], free, stamp))
            matches |= {rows[row]: free[column].id for row, column in pairs.items()}
        ids = [matches.get(row) or next(self._numbers) for row in range(len(shapes))]
        missed = [k for k in known if k.id not in ids][:MOST_MISSED]
        seen = [_Known(i, _thinned(shape), len(shape), stamp) for i, shape in zip(ids, shapes, strict=True)]
        self._known = seen + missed
        return ids


def _thinned(shape: Points) -> Points:
    return np.ascontiguousarray(shape[:: len(shape) // 16 + 1])


def _costs(shapes: list[Points], known: list[_Known], stamp: float) -> Array:
    """Shapes × known, as a share of how far each could have moved."""
    ages, carried = np.array([(stamp - k.stamp, k.carried) for k in known]).T
    travel = FASTEST_M_S * np.maximum(ages - carried, 0) + DRIFT_M_S * carried
    # The gate widens with age, which would let the long lost outbid what was just seen.
    stale = STALE_COST * (ages > ages.min())
    if len(shapes[0]) == 1:
        points = np.concatenate(shapes) @ (1, 1j)
        distances = np.abs(points[:, None] - np.concatenate([k.shape for k in known]) @ (1, 1j))
        return distances / (GATE_M + GATE_PER_METRE * np.abs(points)[:, None] + travel) + stale
    places = (np.arange(PROBES) + 0.5) / PROBES
    probes = np.concatenate([shape[(places * len(shape)).astype(int)] for shape in shapes])
    distances = np.array([locate(probes, k.shape)[0] for k in known]).T
    shares = distances / (GATE_M + GATE_PER_METRE * np.hypot(*probes.T)[:, None] + travel)
    # Half of a line may be new, or may have been hidden; the rest tells a trunk from its branch.
    shares = np.sort(np.minimum(shares, 2).reshape(len(shapes), PROBES, -1), axis=1)
    unlike = np.abs(np.log([len(shape) for shape in shapes])[:, None] - np.log([k.size for k in known]))
    return shares[:, PROBES // 3] + MEAN_DISTANCE_COST * shares.mean(axis=1) + SIZE_COST * unlike + stale
