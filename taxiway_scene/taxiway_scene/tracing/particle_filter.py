"""The SIR particle filter that walks along lines on the ground.

The paper's clusters climb the top view row by row, and then again across it. Here each particle also
has a heading and a curvature, so one cluster follows a line whichever way it turns.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Array
from taxiway_scene.compiled import compiled
from taxiway_scene.maps.marks import nearest_marks
from taxiway_scene.maps.top_view import TopView
from taxiway_scene.tracing.particles import PARTICLE, correct, estimate, predict, resample, scatter

STEP = np.dtype([("x", np.float32), ("y", np.float32), ("mark", np.int32)])
"""Where a cluster found support in the strip, and the mark that gave it."""

BIRTH_WEIGHT = 0.5
LONGEST_EXTRA_STRIDE_PX = 8.0
"""Broad paint is walked in longer steps."""
SPLIT_PX, SPLIT_WIDTHS = 2.0, 0.3  # Added together. A mark that lies further aside is on another line.
LEAST_SURVIVAL = 0.06
GAP_M, GAP_STEPS = 1.6, 4
"""A cluster dies once it has gone both this far and this long without support, or sooner while young."""
STEPS_TO_MERGE, OWN_TRAIL = 3, 7
FEWEST_STEPS = 4
MOST_STEPS = 12_000
"""For all clusters together: it bounds the time that any frame can take."""
# Drawn once, so that the same input gives the same output.
_NOISE = np.random.default_rng(0).standard_normal(1 << 14)
_FREE, _TRIED, _TAKEN = 0, 1, 2
"""What the clusters so far have made of each pixel."""


class Walk(NamedTuple):
    tracks: list[Array]
    """Each cluster's steps, from one end of its line to the other."""
    particles: Array
    """If asked for: x and y on the ground, and the survival likelihood, of every particle at every step."""


def walk(
    marks: Array,
    view: TopView,
    particles: int,
    stride: float = 4.0,
    record: bool = False,
    seeded: Array | None = None,
) -> Walk:
    """`stride` is the length of a step in the strip, in pixels. Clusters are born on `seeded` marks first."""
    seeds = np.flatnonzero(marks["weight"] > BIRTH_WEIGHT)
    if not len(seeds):
        return Walk([], np.empty((0, 3)))
    urgency = marks["y"] if seeded is None else marks["y"] + view.shape[0] * seeded
    births = seeds[np.argsort(urgency[seeds], kind="stable")]
    steps, trail = np.empty(MOST_STEPS, STEP), np.zeros((MOST_STEPS * record, particles, 3), np.float32)
    nearest, claims = nearest_marks(marks, view), view.scratch("claims", np.uint8)
    claims.fill(_FREE)
    cloud, homographies = np.empty((2, particles), PARTICLE), np.array([view.to_strip, view.to_ground])
    ends, spent = _walk_all(births, marks, nearest, claims, homographies, cloud, stride, steps, trail, _NOISE)
    return Walk([steps[start:end] for start, end in pairwise(ends.tolist())], trail[:spent].reshape(-1, 3))


@compiled
def _walk_all(
    births: Array,
    marks: Array,
    nearest: Array,
    claims: Array,
    homographies: Array,
    cloud: Array,
    stride: float,
    steps: Array,
    trail: Array,
    noise: Array,
) -> tuple[Array, int]:
    """Start a cluster at each mark that no other has passed, the last first, and walk it both ways."""
    # A stack of marks with its height in front. Splits push onto it, so a branch is walked next.
    waiting = np.empty(1 + len(births) + MOST_STEPS, np.int64)
    waiting[0] = len(births)
    for i in range(len(births)):  # Assigning a slice would take seconds longer to compile.
        waiting[1 + i] = births[i]
    ends, count, spent = np.zeros(MOST_STEPS // FEWEST_STEPS + 1, np.int64), 0, 0
    while waiting[0] > 0 and spent < MOST_STEPS - 1:
        seed = waiting[waiting[0]]
        waiting[0] -= 1
        if claims[int(marks[seed].y + 0.5), int(marks[seed].x + 0.5)] != _FREE:
            continue
        start = ends[count]
        steps[start].x, steps[start].y, steps[start].mark = marks[seed].x, marks[seed].y, seed
        end, spent = start + 1, spent + 1
        for way in (1.0, -1.0):
            _reverse(steps[start:end])
            scatter(cloud[0], marks, seed, way, homographies[1], noise)
            end, spent = _follow(
                cloud, marks, nearest, claims, homographies, stride, steps, end, spent, waiting, trail, noise
            )
        _claim(claims, steps[start:end], marks, _TAKEN if end - start > 2 * FEWEST_STEPS else _TRIED)
        if end - start >= FEWEST_STEPS:
            count += 1
            ends[count] = end
    return ends[: count + 1], spent


@compiled
def _follow(
    cloud: Array,
    marks: Array,
    nearest: Array,
    claims: Array,
    homographies: Array,
    stride: float,
    steps: Array,
    end: int,
    spent: int,
    waiting: Array,
    trail: Array,
    noise: Array,
) -> tuple[int, int]:
    """Predict, correct and resample until the cluster dies, merges or leaves the view."""
    particles, to_strip, to_ground = cloud[0], homographies[0], homographies[1]
    count = len(particles)
    likelihoods, found, pixels = np.empty(count), np.empty(count, np.int64), np.empty((count, 2))
    first, gap, gap_steps, shared = end - 1, 0.0, 0, 0
    while spent < MOST_STEPS - 1:
        pace = stride + min(0.25 * marks[steps[end - 1].mark].width, LONGEST_EXTRA_STRIDE_PX)
        draws = noise[(spent * 131) % (len(noise) - 3 * count) :]
        length, u, v = predict(particles, to_strip, to_ground, pace, draws)
        if not (-2 < u < nearest.shape[1] + 1 and -2 < v < nearest.shape[0] + 1):
            break
        correct(particles, marks, nearest, to_strip, likelihoods, found, pixels)
        if len(trail):
            for i in range(count):
                trail[spent, i, 0], trail[spent, i, 1] = particles[i].x, particles[i].y
                trail[spent, i, 2] = likelihoods[i]
        spent += 1
        best = _split(marks, likelihoods, found, pixels, u, v, waiting)
        survival = likelihoods.sum() / count
        if survival < LEAST_SURVIVAL:
            gap, gap_steps = gap + length, gap_steps + 1
            if (gap > GAP_M and gap_steps > GAP_STEPS) or gap_steps > end - first + 1:
                break
            continue
        gap, gap_steps = 0.0, 0
        u, v = estimate(marks, best, likelihoods, pixels)
        steps[end].x, steps[end].y, steps[end].mark = u, v, best
        end += 1
        taken = claims[int(marks[best].y + 0.5), int(marks[best].x + 0.5)] == _TAKEN
        shared = shared + 1 if taken else max(shared - 1, 0)
        if shared == STEPS_TO_MERGE:
            break
        if end - first > OWN_TRAIL + 3:  # So that a cluster that circles or turns back meets its own trail.
            _claim(claims, steps[end - OWN_TRAIL - 1 : end - OWN_TRAIL + 1], marks, _TAKEN)
        resample(particles, cloud[1], likelihoods)
    return end, spent


@compiled
def _split(
    marks: Array, likelihoods: Array, found: Array, pixels: Array, u: float, v: float, waiting: Array
) -> int:
    """Stay on the line nearest to the expected pixel, and return its best mark.

    Particles that found another line leave the cluster, and a new one will be born there.
    """
    best, highest = -1, 0.0
    for i in range(len(found)):
        prominence = likelihoods[i] / (2.0 + (pixels[i, 0] - u) ** 2 + (pixels[i, 1] - v) ** 2)
        if prominence > highest:
            best, highest = found[i], prominence
    branch, highest = -1, BIRTH_WEIGHT
    for i in range(len(found)):
        if likelihoods[i] > 0:
            mark, other = marks[best], marks[found[i]]
            aside = (other.x - mark.x) * mark.nx + (other.y - mark.y) * mark.ny
            if abs(aside) > SPLIT_PX + SPLIT_WIDTHS * mark.width:
                if likelihoods[i] > highest:
                    branch, highest = found[i], likelihoods[i]
                likelihoods[i] = 0.0
    if branch >= 0:
        waiting[0] += 1
        waiting[waiting[0]] = branch
    return best


@compiled
def _reverse(steps: Array) -> None:
    copy = steps.copy()
    for i in range(len(steps)):
        steps[i] = copy[len(steps) - 1 - i]


@compiled
def _claim(claims: Array, steps: Array, marks: Array, state: int) -> None:
    """Cover the track, so that no cluster is born on it and, if it is taken, others merge into it."""
    for i in range(len(steps)):
        here, last = steps[i], steps[max(i - 1, 0)]
        reach = min(int(1.3 + 0.4 * marks[here.mark].width), 12)
        stamps = int(math.hypot(here.x - last.x, here.y - last.y) / reach) + 1
        for stamp in range(stamps):
            column = int(here.x + (last.x - here.x) * stamp / stamps + 0.5)
            row = int(here.y + (last.y - here.y) * stamp / stamps + 0.5)
            for v in range(max(row - reach, 0), min(row + reach + 1, claims.shape[0])):
                for u in range(max(column - reach, 0), min(column + reach + 1, claims.shape[1])):
                    claims[v, u] = max(claims[v, u], state)
