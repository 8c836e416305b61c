"""The map's part in the particle filter: faint paint counts for more where a line is expected."""

from collections.abc import Sequence

import numpy as np

from lane_core.arrays import Array, Points
from taxiway_scene.maps.top_view import TopView
from taxiway_scene.tracing.traces import locate

GATE_M, GATE_PX = 0.2, 1.5
"""Added together. The dashes beside an enhanced centre line stay outside."""
ODDS_RATIO = 3.0
"""By which the odds of a mark rise. Where there is no mark, nothing is imagined."""


def seed(marks: Array, expected: Sequence[Points], view: TopView) -> Array:
    """Raises the weights of the marks along these lines on the ground, and returns which marks they are."""
    seeded = np.zeros(len(marks), bool)
    if expected:
        ground = view.ground(np.column_stack([marks["x"], marks["y"]]))
        for line in expected:
            seeded |= locate(ground, line)[0] < GATE_M + GATE_PX / marks["scale"]
        weights = marks["weight"][seeded]
        marks["weight"][seeded] = ODDS_RATIO * weights / (1 + (ODDS_RATIO - 1) * weights)
    return seeded
