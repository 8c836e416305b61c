"""One frame's account of a line, from behind the vehicle to well into view, and how sure each part is.

The camera cannot see the ground at the vehicle. The nearest arc may go on through that hidden stretch, or its
curvature may change anywhere in it. Each such course is weighed by how likely a vehicle is to stand so.
"""

import math
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Array
from taxiway_scene.interpretation.arcs import STRAIGHT_CURVATURE, Arc

SPACING_M, BEHIND_M = 0.5, 3.0
REACH_IN_VIEW_M = 40.0
"""Far enough to choose at a fork, and to slow for the turn."""
USUAL_STRAIGHT_M, USUAL_BEND_M = 120.0, 40.0
OTHER_CURVATURES = 1 / np.array([-20, -35, -60, -120, math.inf, 120, 60, 35, 20])
BEFORE_STRAIGHT = np.array([1, 2, 3, 2, 0, 2, 3, 2, 1]) / 16
BEFORE_BEND = np.array([1, 2, 3, 2, 64, 2, 3, 2, 1]) / 80
"""The chance of each of the other curvatures, given that there is a change."""
CHANGE_PLACES = (np.arange(12) + 0.5) / 12
# How a taxiing vehicle stands on its line: the scales of two distributions with long tails.
USUAL_HEADING_RAD, USUAL_OFFSET_M = math.radians(4), 2.5
LEAST_STDDEVS = np.array([0.01, math.radians(0.15), 0.0007])
STDDEV_PER_RANGE = 0.0007


class Sighting(NamedTuple):
    points: Array
    """On the ground as complex numbers, SPACING_M apart."""
    variances: Array
    """For each point: of the line's place, direction and curvature there."""
    first_seen: int
    """The points before this one are inferred."""


def sight(arc: Arc) -> Sighting:
    hidden = max(arc.station_of(0), 0.0)
    rest = arc.line.stations[arc.fitted - 1 :] - arc.line.stations[arc.fitted - 1]
    fitted_to = max(arc.station_of(arc.fitted - 1), hidden)
    stations = np.arange(-BEHIND_M, min(hidden + REACH_IN_VIEW_M, fitted_to + rest[-1]), SPACING_M)
    first_seen = int(stations.searchsorted(hidden))
    leftward, variances = (
        np.zeros(len(stations)),
        _fit_variances(arc, np.minimum(stations, fitted_to) - hidden),
    )
    leftward[:first_seen], spread = _hidden_course(arc, hidden, hidden - stations[:first_seen])
    variances[:first_seen] += spread
    points, beyond = arc.at(stations, leftward), stations > fitted_to
    samples = arc.line.ground[arc.fitted - 1 :] @ (1, 1j)
    points[beyond] = np.interp(stations[beyond] - fitted_to, rest, samples)
    variances[:, 0] += (STDDEV_PER_RANGE * np.maximum(stations, hidden)) ** 2
    return Sighting(points, variances + LEAST_STDDEVS**2, first_seen)


def _fit_variances(arc: Arc, along: Array) -> Array:
    """Of the parabola's value and its two derivatives."""
    terms = np.zeros((len(along), 3, 3))
    terms[:, 0, 0], terms[:, 0, 1], terms[:, 0, 2] = 1, along, along**2
    terms[:, 1, 1], terms[:, 1, 2], terms[:, 2, 2] = 1, 2 * along, 2
    return np.sum(terms @ arc.covariance * terms, axis=2)


def _hidden_course(arc: Arc, hidden: float, back: Array) -> tuple[Array, Array]:
    """At these distances back from the view: how far left of the arc the line runs, and its variances."""
    is_bend = abs(arc.curvature) > STRAIGHT_CURVATURE
    unchanged = math.exp(-hidden / (USUAL_BEND_M if is_bend else USUAL_STRAIGHT_M))
    changes = OTHER_CURVATURES[:, None] - arc.curvature
    places = CHANGE_PLACES * hidden
    # Other curvatures × places of the change.
    weights = (1 - unchanged) / len(places) * (BEFORE_BEND if is_bend else BEFORE_STRAIGHT)[:, None]
    lengths = hidden - places
    weights = weights * _likelihood(arc.offset - changes * lengths**2 / 2, arc.heading + changes * lengths)
    unchanged *= float(_likelihood(arc.offset, arc.heading))
    changed = weights.sum()

    # What a unit change of curvature at each place does to the line's place, direction and curvature.
    past = np.maximum(back[:, None] - places, 0.0)
    effects = np.stack([past**2 / 2, past, past > 0], axis=1)
    sums, squares = effects @ (weights * changes).sum(axis=0), effects**2 @ (weights * changes**2).sum(axis=0)
    # Averaging in changes that are unlikely would spoil the usual case, in which the arc is exact.
    chosen = sums / changed if changed > unchanged else np.zeros_like(sums)
    return chosen[:, 0], (squares - 2 * chosen * sums) / (changed + unchanged) + chosen**2


def _likelihood(offset: Array | float, heading: Array | float) -> Array | float:
    return ((1 + (heading / USUAL_HEADING_RAD) ** 2) * (1 + (offset / USUAL_OFFSET_M) ** 2)) ** -1.5
