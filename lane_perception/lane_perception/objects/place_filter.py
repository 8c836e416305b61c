"""One road user's place, motion and size: an extended Kalman filter in log-polar coordinates.

A camera measures well how fast a box grows and drifts, and badly how far off it is. With the distance as a
logarithm and the speeds divided by it, the two stay apart: learning that a car is larger and further than
it seemed does not look like motion.
"""

import math

import numpy as np

from lane_core.camera import Mount
from lane_perception.objects import kalman
from lane_perception.objects.box_model import (
    ACCELERATION,
    BEARING,
    HEIGHT_ERROR,
    LOG_DISTANCE,
    LOG_HEIGHT,
    LOG_PATCH,
    LOG_WIDTH,
    RATE,
    SIDE_RATE,
    TILT,
    WIDTH_ERROR,
    BoxModel,
    Measurement,
    lasting_errors,
)
from lane_perception.objects.first_guess import TILT_STDDEV, first_guess
from lane_perception.objects.kinds import Build
from lane_perception.objects.looming import Growth
from lane_perception.objects.own_motion import OwnMotion
from lane_perception.objects.scatter import Scatter
from lane_perception.objects.sighting import Sighting

IDENTITY = np.eye(WIDTH_ERROR + 1)

# What is believed at first sight. Here and below, metres shrink with a scale model.
UNKNOWN_CLOSING_M_S, SLOW_TRAFFIC_M_S, SIDEWAYS_M_S, USUAL_ACCELERATION_M_S2 = 15.0, 6.0, 1.5, 0.7
SIZE_CORRELATION = 0.5
"""A taller vehicle is wider too, but by less. So the shape of its box tells a van from a near saloon."""

# Random walks, each per root second.
SPEED_DRIFT_M_S, MANOEUVRE_DRIFT_M_S, SIDE_SPEED_DRIFT_M_S = 0.2, 2.0, 0.7
CRUISING_JERK_M_S2, MANOEUVRE_JERK_M_S2 = 0.7, 8.0
WATCHED_JERK_M_S2 = 2.0
"""While its growth is measured from its pixels, there is little noise to smooth away."""
UNKNOWN_YAW_RATE_DRIFT = 0.03
SIZE_DRIFT, PATCH_DRIFT, TURNING_DRIFT = 0.004, 0.004, 0.3
PATCH_GROWTH_DRIFT = 0.05
"""For each 1/s of growth, of which the background in the patch has none."""
MEMORIES_S = {ACCELERATION: 3.0, TILT: 6.0, HEIGHT_ERROR: 1.5, WIDTH_ERROR: 1.5}
"""These return to zero."""

INDEPENDENT_AFTER_S = 0.07
"""Frames that are closer together repeat each other's errors."""
PARALLAX_SPEED_M_S, PARKED_SHARE, PARKED_NOISE = 3.0, 0.3, 0.05
"""The last two are shares of the vehicle's speed: how fast a parked car may seem, and how fast it is."""
PARKED_REPEATS_S, USUAL_SPEED_REPEATS_S = 0.7, 0.15
"""That it is parked, or as slow as its kind, counts as one measurement in this time."""
SMALLEST_GROWTH, NEAREST_SHARE = 0.5, 0.1
"""The distance falls by no more than this in a frame, and to no less than this share of the height."""
FASTEST_RATE, TALLEST_M = 30.0, 20.0
"""The first is in 1/s."""
NEAREST_ALONGSIDE, ALONGSIDE_SPREAD = 0.5, 0.2
"""The same share for what is alongside, and the relative error of its distance."""


class PlaceFilter:
    def __init__(self, seen: Sighting, build: Build, mount: Mount, own: OwnMotion, heading: float) -> None:
        guess = first_guess(seen, build, mount.height, heading)
        self.build, self._mount = build, mount
        self._is_usual_size, self._model_scale = guess.scale == 1, min(guess.scale, 1.0)
        self._scatter, self._is_watched = Scatter(), False
        self._lasting_errors, self._is_turning = lasting_errors(seen, build, heading), False
        speed, speed_stddev = _usual_relative_speed(build, own, self._model_scale)
        sideways = min(SIDEWAYS_M_S * self._model_scale, speed_stddev)
        beliefs = {
            LOG_DISTANCE: (math.log(guess.distance), 1.0),
            RATE: (speed / guess.distance, speed_stddev / guess.distance),
            ACCELERATION: (0.0, USUAL_ACCELERATION_M_S2 * self._model_scale),
            BEARING: ((seen.left + seen.right) / 2, 1.0),
            SIDE_RATE: (0.0, sideways / guess.distance),
            LOG_HEIGHT: (math.log(guess.scale * build.height), guess.height_spread),
            LOG_WIDTH: (math.log(guess.width), guess.width_spread),
            LOG_PATCH: (0.0, 1.0),
            TILT: (0.0, TILT_STDDEV),
            HEIGHT_ERROR: (0.0, self._lasting_errors[0]),
            WIDTH_ERROR: (0.0, self._lasting_errors[1]),
        }
        self._state = [mean for mean, _ in beliefs.values()]
        self._covariance = np.diag([stddev**2 for _, stddev in beliefs.values()])
        together = SIZE_CORRELATION * guess.height_spread * guess.width_spread
        self._covariance[LOG_HEIGHT, LOG_WIDTH] = self._covariance[LOG_WIDTH, LOG_HEIGHT] = together
        self.correct(seen, mount, heading, INDEPENDENT_AFTER_S)

    @property
    def distance(self) -> float:
        """Along x, from the camera to the nearest face."""
        return math.exp(self._state[LOG_DISTANCE])

    @property
    def ground_point(self) -> tuple[float, float]:
        return self._mount.x + self.distance, self._mount.y + self._state[BEARING] * self.distance

    @property
    def middle(self) -> tuple[float, float]:
        """Of its footprint."""
        x, y = self.ground_point
        return x + self.length / 2, y

    @property
    def distance_spread(self) -> float:
        """The standard deviation of the distance, as a share of it."""
        return math.sqrt(self._covariance[LOG_DISTANCE, LOG_DISTANCE])

    @property
    def scale(self) -> float:
        """Of its kind's lengths. Among real vehicles, a taller one is hardly longer."""
        return 1.0 if self._is_usual_size else math.exp(self._state[LOG_HEIGHT]) / self.build.height

    @property
    def width(self) -> float:
        return math.exp(self._state[LOG_WIDTH])

    @property
    def length(self) -> float:
        return self.build.length * self.scale

    @property
    def relative_velocity(self) -> tuple[float, float]:
        return self._state[RATE] * self.distance, self._state[SIDE_RATE] * self.distance

    @property
    def velocity_stddev(self) -> tuple[float, float]:
        along, across = self._covariance[RATE, RATE], self._covariance[SIDE_RATE, SIDE_RATE]
        return math.sqrt(along) * self.distance, math.sqrt(across) * self.distance

    @property
    def acceleration(self) -> float:
        """Along x. It is relative while the vehicle's own motion is unknown."""
        return self._state[ACCELERATION]

    @property
    def rate(self) -> float:
        """1/s by which the distance grows."""
        return self._state[RATE]

    @property
    def tilt(self) -> float:
        return self._state[TILT]

    @tilt.setter
    def tilt(self, tilt: float) -> None:
        self._state[TILT] = tilt

    @property
    def is_lost(self) -> bool:
        """Whether the boxes are of something else than what it follows, or have led it into nonsense."""
        is_possible = abs(self.rate) < FASTEST_RATE and self._state[LOG_HEIGHT] < math.log(TALLEST_M)
        return self._scatter.is_lost or not is_possible

    def predict(self, own: OwnMotion, elapsed: float) -> None:
        _, rate, acceleration, bearing, side_rate, log_height, *_ = self._state
        distance, turn = self.distance, own.yaw_rate * elapsed
        has_stopped = own.valid and acceleration < 0 and own.speed + rate * distance <= 0
        if has_stopped:  # Brakes do not drive it backward.
            acceleration = 0.0
        rate_change = (acceleration * elapsed - own.speed_change) / distance
        growth = 1 + (rate + rate_change / 2) * elapsed + bearing * turn
        growth = max(growth, SMALLEST_GROWTH, NEAREST_SHARE * math.exp(log_height) / distance)
        aside = bearing + side_rate * elapsed - turn * (1 + self._mount.x / distance)
        moved = [math.log(distance * growth), (rate + rate_change) / growth, acceleration, aside / growth]
        self._state[: SIDE_RATE + 1] = [*moved, side_rate / growth]
        step = IDENTITY.copy()
        step[LOG_DISTANCE, RATE] = step[BEARING, SIDE_RATE] = elapsed / growth
        step[LOG_DISTANCE, ACCELERATION] = elapsed**2 / 2 / distance
        step[RATE, RATE] = 1 / growth**2
        step[RATE, ACCELERATION] = elapsed / distance
        step[BEARING, RATE] = -aside * elapsed / growth**2
        step[BEARING, BEARING] = step[SIDE_RATE, SIDE_RATE] = 1 / growth
        for index, memory in MEMORIES_S.items():
            step[index, index] = kept = math.exp(-elapsed / memory)
            self._state[index] *= kept
        kalman.propagate(self._covariance, step, np.array(self._drifts(own)), elapsed)

    def correct(
        self, seen: Sighting, mount: Mount, heading: float, elapsed: float, growth: Growth | None = None
    ) -> None:
        """`heading` is that of the road where it stands, which decides how much of its flank shows."""
        self._mount, self._lasting_errors = mount, lasting_errors(seen, self.build, heading)
        if seen.is_alongside:
            self._place_alongside(seen)
            return
        model = BoxModel(self._state, self.build, self.scale, mount.height, self._scatter.roughness)
        size, others = model.measurements(seen, heading)
        self._is_turning, self._is_watched = model.has_turned, growth is not None
        if growth and growth.is_first:
            self._state[LOG_PATCH] += model.growth(0.0, 0.0).residual
            self._covariance[LOG_PATCH] = self._covariance[:, LOG_PATCH] = IDENTITY[LOG_PATCH]
        if growth:
            others.append(model.growth(growth.log_size, growth.stddev))
        if size:
            self._scatter.see_size(size.residual, size.stddev, seen.has_height, elapsed)
        change = self._update([size, *others] if size else others, max(INDEPENDENT_AFTER_S / elapsed, 1.0))
        self._scatter.see_rate_change(change, elapsed)

    def assume_parked(self, own: OwnMotion, elapsed: float) -> None:
        """What nears about as fast as the vehicle drives is standing, so its growth gives its distance."""
        (forward, _), (stddev, _) = self.relative_velocity, self.velocity_stddev
        fast_enough = own.speed > max(PARALLAX_SPEED_M_S * self._model_scale, stddev / PARKED_SHARE)
        if fast_enough and abs(forward + own.speed) < PARKED_SHARE * own.speed:
            gradient = {RATE: self.distance, LOG_DISTANCE: forward}
            stddev = math.hypot(own.speed_stddev, PARKED_NOISE * own.speed)
            self._update([Measurement(-own.speed - forward, stddev, gradient)], PARKED_REPEATS_S / elapsed)

    def assume_usual_speed(self, own: OwnMotion, elapsed: float) -> None:
        """A person's small, rough box may fail to grow for a while. That is no sign of keeping our pace."""
        if own.valid and self.build.usual_speed is not None:
            stddev = math.hypot(own.speed_stddev, self.build.usual_speed * self._model_scale)
            standing = Measurement(-own.speed - self.relative_velocity[0], stddev, {RATE: self.distance})
            self._update([standing], USUAL_SPEED_REPEATS_S / elapsed)

    def _update(self, measurements: list[Measurement], repetition: float) -> float:
        """Returns by how many of its expected standard deviations the rate has changed."""
        rows = np.zeros((len(measurements), len(IDENTITY) + 2))
        for row, (residual, stddev, gradient) in zip(rows, measurements, strict=True):
            for column, slope in gradient.items():
                row[column] = slope
            row[-2], row[-1] = residual, stddev**2 * repetition
        before = self._covariance.item(RATE, RATE)
        change = kalman.correct(self._covariance, rows)
        self._state = (change + self._state).tolist()
        return change.item(RATE) / math.sqrt(max(before - self._covariance.item(RATE, RATE), 1e-18))

    def _place_alongside(self, seen: Sighting) -> None:
        """Its box says where its flank leaves the frame, and not how it moves. So its speed is held."""
        outer, inner = (seen.left, seen.right) if seen.right > 0 else (seen.right, seen.left)
        height, earlier = math.exp(self._state[LOG_HEIGHT]), self.distance
        depth = height / (seen.bottom - seen.top)
        if seen.bottom_hidden and seen.bottom > 0:
            depth = min(depth, self._mount.height / seen.bottom)
        far_end = min(depth * outer / inner, depth + self.scale * self.build.flank_length)
        distance = max(far_end - self.length + self.scale * self.build.overhang, NEAREST_ALONGSIDE * height)
        self._state[LOG_DISTANCE] = math.log(distance)
        self._state[BEARING] = (far_end * inner + math.copysign(self.width / 2, inner)) / distance
        self._state[RATE] *= earlier / distance
        self._state[ACCELERATION] = self._state[SIDE_RATE] = 0.0
        variances = self._covariance.diagonal().copy()
        variances[[RATE, SIDE_RATE]] *= (earlier / distance) ** 2
        variances[[LOG_DISTANCE, BEARING]] = ALONGSIDE_SPREAD**2, 1.0
        self._covariance = np.diag(variances)

    def _drifts(self, own: OwnMotion) -> list[float]:
        scale, distance = self._model_scale, self.distance
        manoeuvre = self._scatter.manoeuvre
        jerk = WATCHED_JERK_M_S2 if self._is_watched else CRUISING_JERK_M_S2
        lasting = zip((TILT, HEIGHT_ERROR, WIDTH_ERROR), (TILT_STDDEV, *self._lasting_errors), strict=True)
        return [
            0.0,
            math.hypot(scale * (SPEED_DRIFT_M_S + manoeuvre * MANOEUVRE_DRIFT_M_S), own.speed_stddev)
            / distance,
            scale * (jerk + manoeuvre * MANOEUVRE_JERK_M_S2),
            0.0,
            SIDE_SPEED_DRIFT_M_S * scale / distance + (0.0 if own.valid else UNKNOWN_YAW_RATE_DRIFT),
            SIZE_DRIFT,
            TURNING_DRIFT if self._is_turning or not self.build.is_vehicle else SIZE_DRIFT,
            PATCH_DRIFT + PATCH_GROWTH_DRIFT * abs(self.rate),
            *(stddev * math.sqrt(2 / MEMORIES_S[index]) for index, stddev in lasting),
        ]


def _usual_relative_speed(build: Build, own: OwnMotion, scale: float) -> tuple[float, float]:
    """Its mean and standard deviation. A vehicle is as likely to stand as to go along with the traffic."""
    if not own.valid:
        return 0.0, UNKNOWN_CLOSING_M_S * scale
    if build.usual_speed is None:
        return -own.speed / 2, abs(own.speed) + SLOW_TRAFFIC_M_S * scale
    return -own.speed, math.hypot(build.usual_speed * scale, own.speed_stddev)
