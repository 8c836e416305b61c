"""Corrects the belief by one frame's boundaries: the update of an iterated, extended Kalman filter."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Array
from lane_core.camera import Camera
from lane_perception.lanes.belief import DIRECTION, SIZE, TILT, Belief
from lane_perception.lanes.outliers import inliers
from lane_perception.lanes.sightings import FEWEST_RAYS, Sighting, from_camera, on_ground

# The detector's errors, as fractions of the image's width: of each point, and of a whole line.
POINT_ERROR, LINE_ERROR = 0.002, 0.0015
DOUBLING_TURN_RAD = 0.18
"""It draws tight bends too straight: its errors double where the lane has turned by this much."""
LINE_OFFSET_HEIGHTS = 0.02
"""Where in its paint a line is drawn."""
NEIGHBOUR_ERROR = 2.0
"""Other lanes' lines are seen this many times worse, and less often run parallel."""
NEIGHBOUR_OFFSET_HEIGHTS = 5.0
# The ground is not quite flat: radians of camber or roll, and 1/m of a hill's curvature.
ROLL_RAD, HILL_PER_M = math.radians(0.5), 1 / 2500
REPEATING_S = 0.15
"""Frames closer together than this repeat much of each other's error, and count for less."""
LIKELY_BEND_COST, UNLIKELY_BEND_COST = 2.0, 8.0
"""In squared standard deviations: how much better a sudden bend must explain a frame."""
MOST_ITERATIONS = 5
SETTLED_HEIGHTS = 0.3
"""Once an iteration moves no point further than this, the next would change nothing that matters."""


class Line(NamedTuple):
    sighting: Sighting
    side: int | None
    """LEFT or RIGHT; None for a line of another lane, which only shows the shape."""


class Correction(NamedTuple):
    belief: Belief
    cost: float
    """How badly the frame fits, in squared standard deviations."""
    measured: dict[int, int]
    """For each side that was measured, the index of its detection."""
    reach: float
    """Metres along the lane to the furthest of those sides' points."""


def best_correction(
    prior: Belief,
    lines: Sequence[Line],
    camera: Camera,
    elapsed: float,
    bend_cost: float,
    start: Array | None = None,
) -> Correction:
    """On a smooth road or, where that fits badly, on one that bends suddenly."""
    smooth = correct(prior, lines, camera, elapsed, start)
    if smooth.cost < 2 * bend_cost:
        return smooth
    nearest_rays = np.array([line.sighting.rays[0] for line in lines])
    unseen = np.abs(on_ground(nearest_rays, camera.mount, smooth.belief.mean[TILT])).min()
    sharp = correct(prior.expecting_sharp_bend(unseen), lines, camera, elapsed, start)
    return min(smooth, sharp._replace(cost=sharp.cost + bend_cost), key=lambda found: found.cost)


def correct(
    prior: Belief, lines: Sequence[Line], camera: Camera, elapsed: float, start: Array | None = None
) -> Correction:
    """`start` is a better state to linearise about than the prior's mean."""
    ends = np.cumsum([len(line.sighting.rays) for line in lines]).tolist()
    spans = [slice(end - len(line.sighting.rays), end) for line, end in zip(lines, ends, strict=True)]
    state = prior.mean if start is None else start
    for _ in range(MOST_ITERATIONS):
        residuals, jacobian, noise, stations = _linearise(prior, state, lines, spans, camera)
        innovation = residuals + jacobian @ (state - prior.mean)
        shared = prior.covariance @ jacobian.T
        expected = jacobian @ shared
        kept, cost = inliers(innovation, expected + noise, spans)
        counted = (expected + noise * max(1.0, REPEATING_S / elapsed))[np.ix_(kept, kept)]
        gain = np.linalg.solve(counted, shared[:, kept].T).T
        earlier, state = state, prior.mean + gain @ innovation[kept]
        if np.abs(jacobian[kept] @ (state - earlier)).max(initial=0) < SETTLED_HEIGHTS * camera.mount.height:
            break
    covariance = prior.covariance - gain @ shared[:, kept].T
    own = [(line, span) for line, span in zip(lines, spans, strict=True) if line.side is not None]
    own = [(line, span) for line, span in own if np.count_nonzero(kept[span]) >= FEWEST_RAYS]
    return Correction(
        replace(prior, mean=state, covariance=(covariance + covariance.T) / 2),
        cost,
        measured={line.side: line.sighting.index for line, _ in own if line.side is not None},
        reach=max((float(stations[span][kept[span]].max()) for _, span in own), default=0.0),
    )


def _linearise(
    belief: Belief, state: Array, lines: Sequence[Line], spans: Sequence[slice], camera: Camera
) -> tuple[Array, Array, Array, Array]:
    """Each point's distance left of its line, that distance's Jacobian and covariance, and its station."""
    mount, lens, height = camera.mount, camera.intrinsics, camera.mount.height
    seen = from_camera(np.concatenate([line.sighting.rays for line in lines]), height, state[TILT])
    points = seen + complex(mount.x, mount.y)
    shape = belief.shape if state is belief.mean else belief.shape_of(state)
    samples, residuals = shape.locate(points)

    def leftward(shifts: Array) -> Array:
        return (shifts * shape.tangents[samples].conj()).imag

    # How far left a point moves for each radian that the camera pitches down, or rolls.
    by_pitch = leftward(-height - seen * seen.real / height)
    by_roll = leftward(1j * height + seen * seen.imag / height)
    by_azimuth = np.hypot(np.abs(seen), height)
    jacobian = np.zeros((len(points), SIZE))
    jacobian[:, TILT] = -by_pitch
    jacobian[:, DIRECTION:] = shape.swing(points, samples)

    radians_per_width = lens.width / lens.fx * (1 + shape.turns[samples] / DOUBLING_TURN_RAD)
    variances = (POINT_ERROR * radians_per_width) ** 2 * (by_azimuth**2 + by_pitch**2)
    by_hill = by_pitch * np.abs(seen) / 2
    common = np.array([by_roll * ROLL_RAD, by_hill * HILL_PER_M / belief.scale])
    noise = common.T @ common
    for line, span in zip(lines, spans, strict=True):
        if line.side is None:
            residuals[span] -= residuals[span.start]
            worse, offset = NEIGHBOUR_ERROR, NEIGHBOUR_OFFSET_HEIGHTS
        else:
            residuals[span] -= state[line.side]
            jacobian[span, line.side] = 1
            worse, offset = 1.0, LINE_OFFSET_HEIGHTS
        slants = LINE_ERROR * radians_per_width[span] * np.array([by_azimuth[span], by_pitch[span]])
        noise[span, span] += (
            worse**2 * (np.diag(variances[span]) + slants.T @ slants) + (offset * height) ** 2
        )
    return residuals, jacobian, noise, belief.knots.stations[samples]
