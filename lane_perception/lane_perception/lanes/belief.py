"""What the lane filter believes, and how the vehicle's motion carries that forward.

Lengths are those of a full-size road. `scale` shrinks them for a model's track.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lane_core.arrays import Array
from lane_core.motion.estimate import Motion
from lane_perception.lanes.first_guess import Circles
from lane_perception.lanes.shape import KNOT_SPACING_M, KNOTS, Knots, LaneShape, knots_at

# The state: the camera's pitch beyond its mount's, the boundaries' distances to the left, and the shape.
TILT, LEFT, RIGHT, DIRECTION = range(4)
SIDES, CURVATURES = slice(LEFT, RIGHT + 1), slice(4, 4 + KNOTS)
SIZE = 4 + KNOTS

# Standard deviations before anything is seen.
FIRST_SIDE_M, FIRST_DIRECTION_RAD, FIRST_CURVATURE_PER_M = 3.0, 0.5, 0.04
UNSEEN_KNOTS = 3
# From one knot to the next, curvature changes by this much, and by this share of itself.
CURVATURE_STEP_PER_M, CURVATURE_STEP_SHARE = 5e-4, 0.1
SHARP_STEP_PER_M = 0.012
"""The same, where a tight bend begins or ends."""
FORGOTTEN_STEPS = 0.5
"""Knots drift by this many steps for each one passed, since the detector's errors repeat."""
# Standard deviations that grow with the root of the metres driven.
WIDTH_DRIFT_M, SIDEWAYS_DRIFT_M = 0.02, 0.004
LEAST_SURE_WIDTH_M = 0.12
"""A lane that has shown only one boundary for long is taken to have kept its width to within this."""
UNKNOWN_OVERHANG_M = 0.5
"""A camera that is further ahead of the rear axle than its mount says moves sideways in a bend."""
ERROR_TIME_S = 0.3
"""How long an error in the motion estimate lasts."""
LEAST_YAW_RATE_STDDEV = 0.005
# What a vehicle may be doing while its motion is unknown. The turn is against the lane.
BLIND_SPEED_M_S, BLIND_CORNERING_M_S2, BLIND_SIDEWAYS_M_S, BLIND_TURN_RAD_S = 15.0, 2.0, 0.6, 0.1
# How quickly the camera pitches against the road, in rad/s: in all, and beyond what the pictures measure.
PITCHING_RAD_S, UNMEASURED_PITCHING_RAD_S = math.radians(5), math.radians(1.5)
PULLED_DIRECTION_RAD, PULLED_STEP_PER_M = math.radians(1), 1e-3
JOLT_RAD = math.radians(5)
NEXT_LANE_WIDTH_M = 0.2
"""The standard deviation of a neighbouring lane's width about this one's."""


@dataclass(frozen=True, eq=False)
class Belief:
    mean: Array
    covariance: Array
    scale: float
    behind: float = 0.0
    """Metres by which the first knot lies behind the vehicle."""

    @classmethod
    def vague(cls, guess: Circles, tilt_stddev: float, sharpest: float, scale: float) -> "Belief":
        """Centred on a first guess, but too unsure of it to bias what follows."""
        mean = np.array([0.0, *guess.distances, guess.direction, *[guess.curvature] * KNOTS])
        covariance = np.zeros((SIZE, SIZE))
        first = np.array([tilt_stddev, FIRST_SIDE_M * scale, FIRST_SIDE_M * scale, FIRST_DIRECTION_RAD])
        covariance[:4, :4] = np.diag(first**2)
        wander = _curvature_step(max(abs(guess.curvature), sharpest), scale) ** 2 * _random_walk(0)
        covariance[CURVATURES, CURVATURES] = (FIRST_CURVATURE_PER_M / scale) ** 2 + wander
        # The vehicle may be at the end of a bend, and see only the straight beyond it.
        unseen = max(sharpest - abs(guess.curvature), 0.0) * np.maximum(
            1 - np.arange(KNOTS) / UNSEEN_KNOTS, 0
        )
        covariance[CURVATURES, CURVATURES] += np.outer(unseen, unseen)
        return cls(mean, covariance, scale)

    @cached_property
    def knots(self) -> Knots:
        return knots_at(KNOT_SPACING_M * self.scale, self.behind)

    @cached_property
    def shape(self) -> LaneShape:
        return self.shape_of(self.mean)

    def shape_of(self, state: Array) -> LaneShape:
        return LaneShape(self.knots, state[DIRECTION], state[CURVATURES])

    @property
    def width(self) -> float:
        return float(self.mean[LEFT] - self.mean[RIGHT])

    @property
    def centre(self) -> float:
        """Metres to the left."""
        return float(self.mean[LEFT] + self.mean[RIGHT]) / 2

    @property
    def curvature(self) -> float:
        """Of the curve through the vehicle, at the vehicle."""
        return float(self.knots.weights[0] @ self.mean[CURVATURES])

    def stddev(self, indices: int | slice, weights: Array | float = 1.0) -> float:
        """Of a weighted sum of these entries."""
        combination = np.zeros(SIZE)
        combination[indices] = weights
        return math.sqrt(combination @ self.covariance @ combination)

    def moved(self, motion: Motion, elapsed: float, yaw_stddev: float) -> "Belief":
        """After driving for `elapsed` seconds. `yaw_stddev` is that of the camera's mount."""
        spacing = self.knots.spacing
        distance = motion.speed * elapsed
        belief, steps = self, min(math.ceil(abs(distance) / spacing), KNOTS)
        for _ in range(steps):
            belief = belief._advanced(distance / steps, motion.yaw_rate * elapsed / steps)
        noise = np.zeros((SIZE, SIZE))
        lasting = ERROR_TIME_S * elapsed
        sideways = math.hypot(motion.speed * yaw_stddev, motion.yaw_rate * UNKNOWN_OVERHANG_M * self.scale)
        noise[SIDES, SIDES] = sideways**2 * lasting + SIDEWAYS_DRIFT_M**2 * self.scale * abs(distance)
        noise[SIDES, SIDES] += self._width_drift(distance)
        curvature = self.curvature
        turning = math.hypot(motion.yaw_rate_stddev, LEAST_YAW_RATE_STDDEV, curvature * motion.speed_stddev)
        noise[DIRECTION, DIRECTION] = turning**2 * lasting
        drift = FORGOTTEN_STEPS * _curvature_step(curvature, self.scale)
        noise[CURVATURES, CURVATURES] = np.eye(KNOTS) * drift**2 * abs(distance) / spacing
        return belief._with_noise(noise)

    @property
    def likely_motion(self) -> Motion:
        """For when it is unknown: along the lane at an ordinary speed, or at what this bend allows."""
        curvature = self.curvature
        slowness = math.sqrt(abs(curvature) * self.scale / BLIND_CORNERING_M_S2 + 1 / BLIND_SPEED_M_S**2)
        return Motion(speed=self.scale / slowness, yaw_rate=curvature * self.scale / slowness)

    def moved_blindly(self, elapsed: float, sharpest: float) -> "Belief":
        """The vehicle is taken to follow its lane, on a road whose curvature reaches `sharpest`."""
        noise = np.zeros((SIZE, SIZE))
        lasting, distance = ERROR_TIME_S * elapsed, self.likely_motion.speed * elapsed
        noise[SIDES, SIDES] = (BLIND_SIDEWAYS_M_S * self.scale) ** 2 * lasting + self._width_drift(distance)
        noise[DIRECTION, DIRECTION] = BLIND_TURN_RAD_S**2 * lasting
        # Nobody knows which stretch of what was seen has been reached, so only the nearest curvature is kept.
        flatten = np.eye(SIZE)
        flatten[CURVATURES, CURVATURES] = self.knots.weights[0]
        step = _curvature_step(sharpest, self.scale)
        noise[CURVATURES, CURVATURES] = step**2 * (distance / self.knots.spacing + _random_walk(0))
        return self._transformed(flatten)._with_noise(noise)

    def pitched(self, change: float | None, elapsed: float, usual_stddev: float) -> "Belief":
        """`change` is what the pictures show. In the long run the tilt is 0, give or take `usual_stddev`."""
        mean, covariance = self.mean.copy(), self.covariance.copy()
        mean[TILT] += change or 0.0
        rate = PITCHING_RAD_S if change is None else UNMEASURED_PITCHING_RAD_S
        covariance[TILT, TILT] += (rate * elapsed) ** 2
        gain = covariance[TILT] / (covariance[TILT, TILT] + usual_stddev**2 * ERROR_TIME_S / elapsed)
        return replace(
            self, mean=mean - gain * mean[TILT], covariance=covariance - np.outer(gain, covariance[TILT])
        )

    def remounted(self, pitch_change: float, yaw_change: float, camera_x: float) -> "Belief":
        """The same belief, under a mount that calibration has changed by these angles."""
        mean = self.mean.copy()
        mean[TILT] -= pitch_change
        mean[DIRECTION] += yaw_change
        mean[SIDES] -= yaw_change * camera_x
        return replace(self, mean=mean)

    def in_next_lane(self, crossed: int) -> "Belief":
        """After the vehicle's middle has crossed the boundary LEFT or RIGHT."""
        other = LEFT + RIGHT - crossed
        step = np.eye(SIZE)
        step[other] = step[crossed]
        step[crossed, crossed], step[crossed, other] = 2, -1
        return self._transformed(step)._unsure_of(crossed, NEXT_LANE_WIDTH_M * self.scale)

    def with_width(self, side: int, width: float) -> "Belief":
        """With the boundary on this side put `width` from the other one."""
        step = np.eye(SIZE)
        step[side] = step[LEFT + RIGHT - side]
        belief = self._transformed(step)._unsure_of(side, LEAST_SURE_WIDTH_M * self.scale)
        return belief._with_value(side, belief.mean[side] + (width if side == LEFT else -width))

    def without_pull_of(self, side: int, width: float) -> "Belief":
        """The boundary on this side has been pulling the shape and the tilt along with it."""
        belief = self.with_width(side, width)._unsure_of(DIRECTION, PULLED_DIRECTION_RAD)
        return belief._with_value(TILT, 0.0).expecting_sharp_bend(0.0, PULLED_STEP_PER_M)

    def _with_value(self, index: int, value: float) -> "Belief":
        mean = self.mean.copy()
        mean[index] = value
        return replace(self, mean=mean)

    def _unsure_of(self, index: int, stddev: float) -> "Belief":
        noise = np.zeros((SIZE, SIZE))
        noise[index, index] = stddev**2
        return self._with_noise(noise)

    def expecting_jolt(self, camera_x: float) -> "Belief":
        """Open to the camera having turned by itself."""
        by_yaw = np.zeros(SIZE)
        by_yaw[DIRECTION], by_yaw[SIDES] = 1, -camera_x
        return self._unsure_of(TILT, JOLT_RAD)._with_noise(np.outer(by_yaw, by_yaw) * JOLT_RAD**2)

    def expecting_sharp_bend(self, beyond: float, step: float = SHARP_STEP_PER_M) -> "Belief":
        """Open to a quick change of curvature from `beyond` metres on."""
        noise = np.zeros((SIZE, SIZE))
        first = int((beyond + self.behind) / self.knots.spacing)
        noise[CURVATURES, CURVATURES] = (step / self.scale) ** 2 * _random_walk(first)
        return self._with_noise(noise)

    def _width_drift(self, distance: float) -> Array:
        is_sure = self.stddev(SIDES, np.array([1, -1])) < LEAST_SURE_WIDTH_M * self.scale
        return np.eye(2) * (WIDTH_DRIFT_M**2 * self.scale * abs(distance) if is_sure else 0.0)

    def _advanced(self, distance: float, turn: float) -> "Belief":
        """One short step along an arc."""
        spacing = self.knots.spacing
        middle = (self.behind + distance / 2) / spacing
        weights = np.maximum(1 - np.abs(max(middle, 0) - np.arange(KNOTS)), 0)
        bend = distance * float(weights @ self.mean[CURVATURES])
        leftward = -distance * math.sin(self.mean[DIRECTION] + (bend - turn) / 2)
        mean = self.mean.copy()
        mean[SIDES] -= leftward
        mean[DIRECTION] += bend - turn
        mean[CURVATURES] /= np.maximum(1 - mean[CURVATURES] * leftward, 0.5)
        step = np.eye(SIZE)
        step[DIRECTION, CURVATURES] = distance * weights
        step[SIDES, DIRECTION] = distance
        step[SIDES, CURVATURES] = distance**2 / 2 * weights
        behind = max(self.behind + distance, 0.0)  # In reverse, the knots go along.
        belief = replace(self, mean=mean, covariance=step @ self.covariance @ step.T, behind=behind)
        return belief._past_a_knot() if behind >= spacing else belief

    def _past_a_knot(self) -> "Belief":
        step = np.eye(SIZE)
        step[CURVATURES, CURVATURES] = np.eye(KNOTS, k=1)
        step[-1, -1] = 1
        noise = np.zeros((SIZE, SIZE))
        noise[-1, -1] = _curvature_step(self.mean[-1], self.scale) ** 2
        return replace(self._transformed(step)._with_noise(noise), behind=self.behind - self.knots.spacing)

    def _transformed(self, step: Array) -> "Belief":
        return replace(self, mean=step @ self.mean, covariance=step @ self.covariance @ step.T)

    def _with_noise(self, noise: Array) -> "Belief":
        return replace(self, covariance=self.covariance + noise)


def _curvature_step(curvature: float, scale: float) -> float:
    return math.hypot(CURVATURE_STEP_PER_M / scale, CURVATURE_STEP_SHARE * curvature)


def _random_walk(first: int) -> Array:
    """The covariance of knots that each differ from the last by a unit step, from knot `first` on."""
    steps = np.maximum(np.arange(KNOTS) - first, 0)
    return np.minimum.outer(steps, steps)
