"""One road user's place, motion and size: an extended Kalman filter in log-polar coordinates.

A camera measures well how fast a box grows and drifts, and badly how far off it is. With the distance as a
logarithm and the speeds divided by it, the two stay apart: learning that a car is larger and further than
it seemed does not look like motion.
"""

import math

import cv2
import numpy as np

from lane_core.camera import Mount
from lane_perception.objects.box_model import (
    ACCELERATION,
    BEARING,
    LOG_DISTANCE,
    LOG_HEIGHT,
    LOG_WIDTH,
    RATE,
    SIDE_RATE,
    TILT,
    BoxModel,
    Measurement,
)
from lane_perception.objects.first_guess import TILT_STDDEV, first_guess
from lane_perception.objects.kinds import Build
from lane_perception.objects.own_motion import OwnMotion
from lane_perception.objects.scatter import Scatter
from lane_perception.objects.sighting import Sighting

IDENTITY = np.eye(8)

# What is believed at first sight. Here and below, metres shrink with a scale model.
UNKNOWN_CLOSING_M_S, SLOW_TRAFFIC_M_S, SIDEWAYS_M_S, USUAL_ACCELERATION_M_S2 = 15.0, 6.0, 1.5, 0.7
SIZE_CORRELATION = 0.5
"""A taller vehicle is wider too, but by less. So the shape of its box tells a van from a near saloon."""

# Random walks, each per root second.
SPEED_DRIFT_M_S, MANOEUVRE_DRIFT_M_S, SIDE_SPEED_DRIFT_M_S = 0.2, 2.0, 0.7
CRUISING_JERK_M_S2, MANOEUVRE_JERK_M_S2 = 0.7, 8.0
UNKNOWN_YAW_RATE_DRIFT = 0.03
HEIGHT_DRIFT, WIDTH_DRIFT, WALKING_WIDTH_DRIFT = 0.008, 0.01, 0.2
TURNING_WIDTH_DRIFT = 0.3
"""For each radian of bearing, and each rad/s of turning: either shows a vehicle from a changing side."""
ACCELERATION_MEMORY_S, TILT_MEMORY_S = 3.0, 6.0

INDEPENDENT_AFTER_S = 0.07
"""Frames that are closer together repeat each other's errors."""
OUTLIER_SIGMAS = 2.5
PARALLAX_SPEED_M_S, PARKED_SHARE, PARKED_NOISE = 3.0, 0.3, 0.05
"""The last two are shares of the vehicle's speed: how fast a parked car may seem, and how fast it is."""
PARKED_REPEATS_S = 0.7
"""That it is parked counts as one measurement in this time."""
SMALLEST_GROWTH, NEAREST_SHARE = 0.5, 0.1
"""The distance falls by no more than this in a frame, and to no less than this share of the height."""
NEAREST_ALONGSIDE = 0.5


class PlaceFilter:
    def __init__(self, seen: Sighting, build: Build, mount: Mount, own: OwnMotion, heading: float) -> None:
        guess = first_guess(seen, build, mount.height, heading)
        self.build, self._mount = build, mount
        self._is_usual_size, self._model_scale = guess.scale == 1, min(guess.scale, 1.0)
        self._scatter = Scatter()
        self._has_height = seen.has_height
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
            TILT: (0.0, TILT_STDDEV),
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
    def is_lost(self) -> bool:
        """Whether the boxes have for some time been of something else than what it follows."""
        return self._scatter.is_lost

    def predict(self, own: OwnMotion, elapsed: float) -> None:
        _, rate, acceleration, bearing, side_rate, log_height, log_width, tilt = self._state
        distance, turn = self.distance, own.yaw_rate * elapsed
        has_stopped = own.valid and acceleration < 0 and own.speed + rate * distance <= 0
        if has_stopped:  # Brakes do not drive it backward.
            acceleration = 0.0
        rate_change = (acceleration * elapsed - own.speed_change) / distance
        growth = 1 + (rate + rate_change / 2) * elapsed + bearing * turn
        growth = max(growth, SMALLEST_GROWTH, NEAREST_SHARE * math.exp(log_height) / distance)
        aside = bearing + side_rate * elapsed - turn * (1 + self._mount.x / distance)
        kept, tilt_kept = math.exp(-elapsed / ACCELERATION_MEMORY_S), math.exp(-elapsed / TILT_MEMORY_S)
        self._state = [
            math.log(distance * growth),
            (rate + rate_change) / growth,
            acceleration * kept,
            aside / growth,
            side_rate / growth,
            log_height,
            log_width,
            tilt * tilt_kept - own.unmodelled_pitching,
        ]
        step = IDENTITY.copy()
        step[LOG_DISTANCE, RATE] = step[BEARING, SIDE_RATE] = elapsed / growth
        step[LOG_DISTANCE, ACCELERATION] = elapsed**2 / 2 / distance
        step[RATE, RATE] = 1 / growth**2
        step[RATE, ACCELERATION] = elapsed / distance
        step[BEARING, RATE] = -aside * elapsed / growth**2
        step[BEARING, BEARING] = step[SIDE_RATE, SIDE_RATE] = 1 / growth
        step[ACCELERATION, ACCELERATION], step[TILT, TILT] = kept, tilt_kept
        self._covariance = step @ self._covariance @ step.T
        self._covariance.flat[:: len(IDENTITY) + 1] += [drift**2 * elapsed for drift in self._drifts(own)]

    def correct(self, seen: Sighting, mount: Mount, heading: float, elapsed: float) -> None:
        """`heading` is that of the road where it stands, which decides how much of its flank shows."""
        self._mount, self._has_height = mount, seen.has_height
        if seen.is_alongside:
            self._place_alongside(seen)
            return
        model = BoxModel(self._state, self.build, self.scale, mount.height, self._scatter.roughness)
        size, others = model.measurements(seen, heading)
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

    def _update(self, measurements: list[Measurement], repetition: float) -> float:
        """Returns by how many of its expected standard deviations the rate has changed."""
        gradients = np.zeros((len(measurements), len(IDENTITY)))
        for row, measurement in enumerate(measurements):
            for column, slope in measurement.gradient.items():
                gradients[row, column] = slope
        shared = gradients @ self._covariance
        expected = shared @ gradients.T
        for row, (residual, stddev, _) in enumerate(measurements):
            variance = float(expected[row, row]) + stddev**2 * repetition
            # An outlier pulls no harder than a measurement at the limit would.
            expected[row, row] = variance * max(abs(residual) / math.sqrt(variance) / OUTLIER_SIGMAS, 1.0)
        gain = cv2.solve(expected, shared, flags=cv2.DECOMP_CHOLESKY)[1].T
        change, learnt = gain @ [measurement.residual for measurement in measurements], gain @ shared
        self._state = (change + self._state).tolist()
        covariance = self._covariance - learnt
        self._covariance = (covariance + covariance.T) / 2
        return float(change[RATE]) / math.sqrt(max(learnt[RATE, RATE], 1e-18))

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
        variances[[LOG_DISTANCE, BEARING]] = 1.0
        self._covariance = np.diag(variances)

    def _drifts(self, own: OwnMotion) -> list[float]:
        scale, distance = self._model_scale, self.distance
        manoeuvre = self._scatter.manoeuvre
        aside = abs(self._state[BEARING]) if self._has_height else 0.0
        width_drift = WIDTH_DRIFT + TURNING_WIDTH_DRIFT * (aside + abs(own.yaw_rate))
        return [
            0.0,
            math.hypot(scale * (SPEED_DRIFT_M_S + manoeuvre * MANOEUVRE_DRIFT_M_S), own.speed_stddev)
            / distance,
            scale * (CRUISING_JERK_M_S2 + manoeuvre * MANOEUVRE_JERK_M_S2),
            0.0,
            SIDE_SPEED_DRIFT_M_S * scale / distance + (0.0 if own.valid else UNKNOWN_YAW_RATE_DRIFT),
            HEIGHT_DRIFT,
            width_drift if self.build.is_vehicle else WALKING_WIDTH_DRIFT,
            TILT_STDDEV * math.sqrt(2 / TILT_MEMORY_S),
        ]


def _usual_relative_speed(build: Build, own: OwnMotion, scale: float) -> tuple[float, float]:
    """Its mean and standard deviation. A vehicle is as likely to stand as to go along with the traffic."""
    if not own.valid:
        return 0.0, UNKNOWN_CLOSING_M_S * scale
    if build.usual_speed is None:
        return -own.speed / 2, abs(own.speed) + SLOW_TRAFFIC_M_S * scale
    return -own.speed, math.hypot(build.usual_speed * scale, own.speed_stddev)
