"""Far beacons: the spots that stay in their place on the ground, the more readily if they carry on a row."""

import numpy as np

from lane_core.arrays import Array, Points
from lane_core.camera import Camera
from lane_core.matching import cheapest_pairs
from taxiway_scene.interpretation.spots import LEAST_LOG_ODDS
from taxiway_scene.local_map.travel import Travel

MOST_LOG_ODDS = 2.0
"""A sighting's evidence is its log odds above the least, but no one frame counts for more than this."""
MEMORY_S, LARGEST_SHARE = 0.5, 0.5
"""A place's evidence is a running mean, in which a frame without a spot counts as none."""
FIRST_SHARE = 0.16
"""Of a new place's evidence. One sighting is never enough: shadows, dry grass and noise have blue specks."""
BELIEVED, BELIEVED_IN_A_ROW, FORGOTTEN = 1.7, 1.0, 0.15
SAME_SPOT_PX, SAME_LIGHT_PX, PLACE_GAIN = 4.5, 7.0, 0.7
CLOSEST_LIGHTS_M, FURTHEST_LIGHTS_M = 8.0, 65.0
EVEN_SHARE, NEXT_SHARE = 0.15, 0.1
"""Of the spacing: how nearly three lights must be in step to make a row, and a fourth to carry it on."""


class FarBeacons:
    def __init__(self) -> None:
        self._feet, self._evidence = np.empty((0, 2)), np.empty(0)

    def update(self, spots: Points, log_odds: Array, clear: Points, travel: Travel, camera: Camera) -> Points:
        """The feet of those that are believed, less the beacons that are `clear` in this frame."""
        likely = log_odds > LEAST_LOG_ODDS
        self._add(spots[likely], np.minimum(log_odds[likely], MOST_LOG_ODDS) - LEAST_LOG_ODDS, travel, camera)
        best = np.argsort(-self._evidence)[: np.count_nonzero(self._evidence > BELIEVED_IN_A_ROW)]
        feet, places = self._feet[best], np.vstack([clear, self._feet[best]])
        repeats = np.triu(pixels_apart(places, places, camera) < SAME_LIGHT_PX, 1)
        is_own = ~repeats[:, len(clear) :].any(axis=0)
        believed = is_own & (self._evidence[best] > BELIEVED)
        if np.any(is_own & ~believed):
            believed |= is_own & _carries_on_a_row(
                feet @ (1, 1j), np.vstack([clear, feet[believed]]) @ (1, 1j)
            )
        return feet[believed & camera.sees(camera.to_image(feet))]

    def _add(self, spots: Points, evidence: Array, travel: Travel, camera: Camera) -> None:
        gain = min(travel.seconds / MEMORY_S, LARGEST_SHARE)
        feet, means = travel.pose.to_vehicle(self._feet), self._evidence * (1 - gain)
        pairs = cheapest_pairs(pixels_apart(spots, feet, camera), SAME_SPOT_PX)
        seen, known = list(pairs), list(pairs.values())
        feet[known] += PLACE_GAIN * (spots[seen] - feet[known])
        means[known] += gain * evidence[seen]
        feet = np.vstack([feet, np.delete(spots, seen, axis=0)])
        means = np.append(means, FIRST_SHARE * np.delete(evidence, seen))
        self._feet, self._evidence = feet[means > FORGOTTEN], means[means > FORGOTTEN]


def pixels_apart(some: Points, others: Points, camera: Camera) -> Array:
    """Between each of some ground points and each of the others."""
    pixels = camera.to_image(np.vstack([some, others])) @ (1, 1j)
    return np.abs(pixels[: len(some), None] - pixels[len(some) :])


def _carries_on_a_row(places: Array, lights: Array) -> Array:
    """Both are complex numbers."""
    steps = lights[:, None] - lights
    last, middle = np.nonzero((np.abs(steps) > CLOSEST_LIGHTS_M) & (np.abs(steps) < FURTHEST_LIGHTS_M))
    spacings = steps[last, middle]
    is_row = np.any(np.abs(steps[middle] / spacings[:, None] - 1) < EVEN_SHARE, axis=1)
    return np.any(
        np.abs((places[:, None] - lights[last[is_row]]) / spacings[is_row] - 1) < NEXT_SHARE, axis=1
    )
