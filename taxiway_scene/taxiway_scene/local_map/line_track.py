"""The followed line on the ground, kept after it has passed out of view and under the vehicle.

It is a chain of points, each with its own variances. The vehicle's motion moves the chain, the part in view
corrects that move, and then each point is drawn towards the frame's line as far as that is the surer there.
A point that was once seen is never moved by a guess.
"""

import cmath
import math
from copy import deepcopy

import numpy as np

from lane_core.arrays import Array, Points
from lane_core.lane_state import LaneState
from taxiway_scene.interpretation.sighting import BEHIND_M, SPACING_M, Sighting
from taxiway_scene.local_map.forks import PARTED_M
from taxiway_scene.local_map.travel import Travel
from taxiway_scene.tracing.traces import locate

SMOOTHING_S = 0.25
"""The time constant with which a point follows sightings that are as sure as it is."""
FASTEST_CORRECTION_M_S = 1.2
"""Beside the vehicle. A better guess at the hidden stretch must not jerk the steering."""
DRIFT_PER_METRE = np.array([0.003, 0.0002, 0.00003])
"""What the standard deviations of place, direction and curvature gain as the vehicle goes on."""
GATE_M, GATE_PER_RANGE, GATE_STDDEVS = 0.25, 0.015, 3.0
OUTLIER_GATES = 0.5
"""A point that was seen resists a larger move, such as where the paint of a fork runs together."""
# Neighbouring points err alike, so the stretch in view counts as a few points with this much error.
INDEPENDENT_POINTS, ALIGNMENT_M, ALIGNMENT_PER_RANGE = 4, 0.01, 0.002
FEWEST_SHARED = 3
NEAR_STRETCH_M = 10.0
"""A line is known by its first stretch in view: this long, or as long as the hidden one."""
VAGUEST_TURN_RAD = math.radians(2)
FOLD_POINTS = 3
"""No line turns by a right angle from so many points to the next as many."""
STATE_REACH = 5
"""The state is fitted to this many points on each side of the vehicle."""


class LineTrack:
    def __init__(self, sighting: Sighting) -> None:
        self._points, self._variances = sighting.points.copy(), sighting.variances.copy()
        self._seen = np.arange(len(self._points)) >= sighting.first_seen
        self._slack = np.zeros(3)
        """The standard deviations of the vehicle's move since the last sighting."""
        self.age = self.lifetime = 0.0
        """Seconds since it was last seen, and since it was first seen."""
        self._cut_at_fold()

    def branched(self) -> "LineTrack":
        """A new line that shares this one's past."""
        branch = deepcopy(self)
        branch.lifetime = 0.0
        return branch

    @property
    def is_passed(self) -> bool:
        """Whether the vehicle has run off either end of the chain."""
        return not 0 < self._beside < len(self._points) - 2

    @property
    def was_seen_here(self) -> bool:
        """Whether the stretch beside the vehicle was once in view, and the way since is well known."""
        return bool(self._seen[self._beside] and self._slack[2] < VAGUEST_TURN_RAD)

    @property
    def points(self) -> Points:
        return _as_points(self._points)

    @property
    def _beside(self) -> int:
        return int(np.abs(self._points).argmin())

    def move(self, travel: Travel) -> None:
        x, y, turn = travel.pose
        self._points = (self._points - complex(x, y)) * cmath.exp(-1j * turn)
        self._variances = (np.sqrt(self._variances) + DRIFT_PER_METRE * abs(x)) ** 2
        self._slack += travel.stddevs
        self._seen &= travel.is_known
        self.age += travel.seconds
        self.lifetime += travel.seconds
        self._keep(slice(max(self._beside - round(BEHIND_M / SPACING_M), 0), None))

    def mismatch(self, line: Points) -> float:
        """Its distance from a line in view, in gates, and one more if they part further on.

        It is infinite unless their nearest parts agree.
        """
        distances, stations = locate(self.points, line)
        shared = (stations > 0) & (stations < stations.max())
        if np.count_nonzero(shared) < FEWEST_SHARED:
            return math.inf
        shares = distances[shared] / self._gates()[shared]
        near = shares[: _near_count(math.hypot(*line[0]))]
        if near[: len(near) // 2].mean() >= 1:
            return math.inf
        return float(near.mean() + (distances[shared].max() > PARTED_M))

    def correct(self, sighting: Sighting, travel: Travel) -> None:
        shift = self._align(sighting)
        misses, places = _misses(self._points, sighting.points)
        nearest = np.rint(places).astype(int)
        in_view, theirs = nearest >= sighting.first_seen, sighting.variances[nearest]
        if not travel.is_known:  # What was seen cannot be placed, so it is no better than this frame's guess.
            self._variances = np.maximum(self._variances, theirs)
        # Frames share most of their error, so this is a weighted mean and repetition makes nothing surer.
        odds = travel.seconds / SMOOTHING_S * (self._variances[:, 0] / theirs[:, 0]) ** 2
        odds /= 1 + self._seen * (np.abs(misses) / (OUTLIER_GATES * self._gates())) ** 4
        gains = odds / (1 + odds) * (places < len(sighting.points) - 1)
        gains[self._seen & ~in_view] = 0.0
        allowed = max(FASTEST_CORRECTION_M_S * travel.seconds - abs(shift), 0.0)
        if (correction := abs(gains[self._beside] * misses[self._beside])) > allowed:
            gains[~in_view] *= allowed / correction
        self._points += gains * misses
        self._variances += gains[:, None] * (theirs - self._variances)
        self._variances[:, 0] += gains * (1 - gains) * np.abs(misses) ** 2
        self._seen |= in_view

        # Where the two part for good, as at a fork, the chain is laid anew.
        shared = np.flatnonzero(in_view & (places < len(sighting.points) - 1))
        is_off = np.abs(misses[shared]) > self._gates()[shared]
        parted = shared[np.logical_and.accumulate(is_off[::-1])[::-1]]
        kept = max(int(parted[0]), self._beside + STATE_REACH) if len(parted) else len(places)
        self._keep(slice(kept))
        self._extend(sighting, int(nearest[:kept][-1]) + 1)
        self._cut_at_fold()
        self._slack[:], self.age = 0.0, 0.0

    def state(self) -> LaneState:
        """From a parabola through the points beside the vehicle."""
        beside = self._beside
        near = self._points[max(beside - STATE_REACH, 0) : beside + STATE_REACH + 1]
        direction = (near[-1] - near[0]) / abs(near[-1] - near[0])
        local = near / direction
        terms = np.vander(local.real, 3)
        bend, slope, height = np.linalg.solve(terms.T @ terms, terms.T @ local.imag).tolist()
        stretch = math.hypot(1, slope)
        heading = -cmath.phase(direction) - math.atan(slope)
        variances = self._variances[beside] + (self._slack[1] ** 2, self._slack[2] ** 2, 0.0)
        offset_stddev, heading_stddev, curvature_stddev = np.sqrt(variances).tolist()
        return LaneState(
            True,
            -height / stretch,
            heading,
            2 * bend / stretch**3,
            age=self.age,
            lateral_offset_stddev=offset_stddev,
            heading_error_stddev=heading_stddev,
            curvature_stddev=curvature_stddev,
        )

    def path(self) -> Points:
        """From beside the vehicle to the end of the chain."""
        (miss,), (place,) = _misses(np.zeros(1, complex), self._points)
        return _as_points(np.append(miss, self._points[round(place) + 1 :]))

    def _gates(self) -> Array:
        ranges = np.abs(self._points)
        return GATE_M + GATE_PER_RANGE * ranges + GATE_STDDEVS * (self._slack[1] + self._slack[2] * ranges)

    def _align(self, sighting: Sighting) -> float:
        """Shifts and turns the chain onto the line in view, as far as the doubt about the move allows.

        Returns the sideways shift.
        """
        misses, places = _misses(self._points, sighting.points)
        first, count = sighting.first_seen, _near_count(SPACING_M * sighting.first_seen - BEHIND_M)
        shared = (places >= first) & (places < min(first + count, len(sighting.points) - 1))
        shared &= np.abs(misses) < self._gates()
        if np.count_nonzero(shared) < FEWEST_SHARED:
            return 0.0
        points, normals = self._points[shared], 1j * np.diff(sighting.points)[places[shared].astype(int)]
        normals /= np.abs(normals)
        stddevs = (ALIGNMENT_M + ALIGNMENT_PER_RANGE * np.abs(points)) * math.sqrt(
            len(points) / INDEPENDENT_POINTS
        )
        effects = np.column_stack([normals.real, normals.imag, (points.conj() * normals).imag])
        effects *= self._slack / stddevs[:, None]
        errors = (misses[shared] * normals.conj()).real / stddevs
        x, y, turn = self._slack * np.linalg.solve(effects.T @ effects + np.eye(3), effects.T @ errors)
        self._points = self._points * cmath.exp(1j * turn) + complex(x, y)
        return float(y)

    def _cut_at_fold(self) -> None:
        """A trace may run back along a line beside its own. Later frames would agree with both ways."""
        chords = self._points[FOLD_POINTS:] - self._points[:-FOLD_POINTS]
        folds = np.flatnonzero((chords[FOLD_POINTS:] * chords[:-FOLD_POINTS].conj()).real < 0)
        if len(folds):
            self._keep(slice(max(int(folds[0]), 2 * STATE_REACH) + 1))

    def _keep(self, part: slice) -> None:
        self._points, self._variances, self._seen = (
            self._points[part],
            self._variances[part],
            self._seen[part],
        )

    def _extend(self, sighting: Sighting, start: int) -> None:
        self._points = np.append(self._points, sighting.points[start:])
        self._variances = np.vstack([self._variances, sighting.variances[start:]])
        self._seen = np.append(self._seen, np.arange(start, len(sighting.points)) >= sighting.first_seen)


def _near_count(lead: float) -> int:
    return round(max(lead, NEAR_STRETCH_M) / SPACING_M)


def _misses(points: Array, line: Array) -> tuple[Array, Array]:
    """The way from each point to the nearest place on a line, and that place as a fractional index."""
    _, stations = locate(_as_points(points), _as_points(line))
    indices = np.arange(len(line))
    places = np.interp(stations, np.append(0.0, np.abs(np.diff(line)).cumsum()), indices)
    return np.interp(places, indices, line) - points, places


def _as_points(points: Array) -> Points:
    return np.ascontiguousarray(points).view(float).reshape(-1, 2)
