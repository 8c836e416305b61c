"""A lane from one frame alone, between the nearest boundary on each side."""

import math
from collections.abc import Sequence
from dataclasses import replace

from lane_core.arrays import Points
from lane_core.camera import Camera
from lane_perception.lanes.belief import LEFT, RIGHT, TILT, Belief
from lane_perception.lanes.correction import LIKELY_BEND_COST, Correction, Line, best_correction
from lane_perception.lanes.first_guess import NEAR_RAYS, near_circles
from lane_perception.lanes.sightings import RAYS, Sighting, sightings_of

WORST_COST = 24.0
"""In squared standard deviations. Beyond it, two lines are not taken to be parallel."""


def nearest_pair(boundaries: Sequence[Points], camera: Camera, scale: float) -> list[Sighting]:
    """The left boundary and the right one; nothing unless there are both."""
    lefts: dict[Sighting, float] = {}
    rights: dict[Sighting, float] = {}
    for sighting in sightings_of(boundaries, camera, 0.0, scale):
        (distance,) = near_circles([sighting], camera.mount, 0.0).distances
        (lefts if distance > 0 else rights)[sighting] = abs(distance)
    return [min(side, key=side.__getitem__) for side in (lefts, rights)] if lefts and rights else []


def lane_between(
    pair: Sequence[Sighting],
    boundaries: Sequence[Points],
    camera: Camera,
    tilt_stddev: float,
    sharpest: float,
    scale: float,
) -> Correction | None:
    """None unless the pair is parallel. `sharpest` is the most curvature met of late."""
    tilt = near_circles(pair, camera.mount, 0.0).tilt
    # Which points are in range depends on the pitch.
    resighted = {sighting.index: sighting for sighting in sightings_of(boundaries, camera, tilt, scale)}
    left, right = (resighted.get(sighting.index) for sighting in pair)
    if left is None or right is None:
        return None
    prior = Belief.vague(near_circles([left, right], camera.mount, tilt), tilt_stddev, sharpest, scale)
    start = prior.mean.copy()
    start[TILT] = tilt
    for count in (RAYS, NEAR_RAYS):  # A hairpin far ahead is beyond the first guess. Then near ends must do.
        lines = [Line(replace(s, rays=s.rays[:count]), side) for s, side in ((left, LEFT), (right, RIGHT))]
        found = best_correction(prior, lines, camera, math.inf, LIKELY_BEND_COST, start)
        if len(found.measured) == 2 and found.cost < WORST_COST:
            return found
    return None
