"""What CondLaneNet should answer for a labelled frame, as arrays of fixed size."""

import cv2
import numpy as np
from numpy.random import Generator

from lane_core.arrays import Array, Points
from lane_core.polylines import arc_lengths
from lane_perception.architectures import Architecture
from lane_perception.decoding import FEWEST_ROWS
from lane_perception.metrics import at_rows
from lane_perception.training.viewpoints import Example, in_frame

MOST_LANES = 14
TRAINED_CELLS = 12
TRAINED_LANES = 14
SHORTEST_LANE = 0.06
# In cells of the heat map: starts this close share a proposal, and the spread of each start's peak.
SHARED_START = 1.5
HEAT_SIGMA, NARROWEST_SIGMA = 1.3, 0.6
PEAK_EDGE = 0.05  # The heat at which a peak is taken to end.


def encode(example: Example, architecture: Architecture, rng: Generator) -> dict[str, Array]:
    rows, columns = architecture.shape_grid
    row_centres = (np.arange(rows) + 0.5) / rows
    lanes: list[Points] = []
    doubtful = [lane for lane in map(in_frame, example.doubtful) if lane is not None]
    for lane in map(in_frame, example.lanes):
        if lane is not None:
            clear = np.ptp(lane[:, 1]) * rows >= FEWEST_ROWS and arc_lengths(lane)[-1] >= SHORTEST_LANE
            (lanes if clear and len(lanes) < MOST_LANES else doubtful).append(lane)
    x = np.full((MOST_LANES, rows), np.nan, np.float32)
    for index, lane in enumerate((lanes + doubtful)[:MOST_LANES]):
        x[index] = at_rows(lane, row_centres)

    grid = np.array(architecture.proposal_grid[::-1])
    starts = np.array([lane[0] * grid for lane in lanes]).reshape(-1, 2)
    groups = [_left_to_right(group, lanes)[: architecture.rim_steps] for group in _sharing_a_start(starts)]
    peaks = _peaks([starts[group].mean(axis=0) for group in groups], grid)
    heat = peaks.max(axis=0, initial=0)
    if example.complete:
        known = _peaks([lane[0] * grid for lane in doubtful], grid).max(axis=0, initial=0) < PEAK_EDGE
    else:
        known = heat > PEAK_EDGE
    paint: Array = np.zeros((rows, columns), np.uint8)
    if example.paint is not None:
        paint = cv2.resize(example.paint, (columns, rows), interpolation=cv2.INTER_AREA)
    boundaries = cv2.resize(boundary_mask(lanes, (2 * columns, 2 * rows), 2), (columns, rows))
    return {
        "image": example.image,
        "heat": heat.astype(np.float32),
        "heat_known": known | (heat == 1),
        "x": x,
        "certain": np.arange(MOST_LANES) < len(lanes),
        "complete": np.array(example.complete),
        "masks": np.dstack([boundaries, paint]).reshape(-1, 2),
        "masks_known": np.array([example.complete and not doubtful, example.paint is not None]),
        **_trained_cells(groups, peaks, architecture.rim_steps, rng),
    }


def boundary_mask(lanes: list[Points], size: tuple[int, int], thickness: int) -> Array:
    lines = [((lane * size - 0.5) * 8).round().astype(np.int32) for lane in lanes]
    return cv2.polylines(np.zeros(size[::-1], np.uint8), lines, False, 255, thickness, shift=3)


def _sharing_a_start(starts: Points) -> list[list[int]]:
    groups: list[list[int]] = []
    for index, start in enumerate(starts):
        near = [g for g in groups if np.linalg.norm(starts[g] - start, axis=1).min() < SHARED_START]
        groups = [g for g in groups if g not in near] + [[index, *(i for g in near for i in g)]]
    return groups


def _left_to_right(group: list[int], lanes: list[Points]) -> list[int]:
    shared = np.linspace(max(lanes[i][-1, 1] for i in group), min(lanes[i][0, 1] for i in group), 5)
    return sorted(group, key=lambda i: np.interp(shared, lanes[i][::-1, 1], lanes[i][::-1, 0]).mean())


def _peaks(centres: list[Array], grid: Array) -> Array:
    """One Gaussian a centre, exactly 1 in its cell, and narrowed where starts crowd."""
    cells = np.clip(np.reshape(centres, (-1, 2)).astype(int), 0, grid - 1)
    gaps = np.linalg.norm(cells[:, None] - cells, axis=2) + np.diag(np.full(len(cells), np.inf))
    sigmas = np.clip(gaps.min(axis=1, initial=np.inf) / 3, NARROWEST_SIGMA, HEAT_SIGMA)[:, None]
    across, down = (np.exp(-0.5 * ((np.arange(grid[a]) - cells[:, a, None]) / sigmas) ** 2) for a in (0, 1))
    return down[:, :, None] * across[:, None]


def _trained_cells(groups: list[list[int]], peaks: Array, steps: int, rng: Generator) -> dict[str, Array]:
    """Cells at and near each start, since the predicted peak may miss it, and the lanes they unroll into."""
    cells, counts = np.zeros(TRAINED_CELLS, np.int64), np.zeros(TRAINED_CELLS, np.int64)
    pairs = []
    if groups:
        flat = peaks.reshape(len(groups), -1)
        chances = np.cumsum(flat * (flat == flat.max(axis=0)), axis=1)
        for slot in range(TRAINED_CELLS):
            owner = slot % len(groups)
            nearby = np.searchsorted(chances[owner], rng.random() * chances[owner, -1])
            cells[slot] = flat[owner].argmax() if slot < len(groups) else nearby
            counts[slot] = len(groups[owner])
            pairs += [(slot * steps + step, lane, 1) for step, lane in enumerate(groups[owner])]
    unrolled, lane, used = np.array((pairs + [(0, 0, 0)] * TRAINED_LANES)[:TRAINED_LANES]).T
    return {"cells": cells, "lane_counts": counts, "unrolled": unrolled, "lane": lane, "used": used > 0}
