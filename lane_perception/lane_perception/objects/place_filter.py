"""One road user's place, motion and size: an extended Kalman filter in log-polar coordinates.

A camera measures well how fast a box grows and drifts, and badly how far off it is. With the distance as a
logarithm and the speeds divided by it, the two stay apart: learning that a car is larger and further than
it seemed does not look like motion.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from lane_core.camera import Mount
from lane_perception.objects.first_guess import TILT_STDDEV, first_guess
from lane_perception.objects.kinds import Build
from lane_perception.objects.own_motion import OwnMotion
from lane_perception.objects.sighting import Sighting

# RATE is the relative speed along x and SIDE_RATE the speed along y, each over the distance.
# BEARING is y / x, of its middle.
LOG_DISTANCE, RATE, ACCELERATION, BEARING, SIDE_RATE, LOG_HEIGHT, LOG_WIDTH, TILT = range(8)
IDENTITY = np.eye(8)

# What is believed at first sight. Here and below, metres shrink with a scale model.
UNKNOWN_CLOSING_M_S, SLOW_TRAFFIC_M_S, SIDEWAYS_M_S, USUAL_ACCELERATION_M_S2 = 15.0, 6.0, 1.5, 0.7
SIZE_CORRELATION = 0.5
"""A taller vehicle is wider too, but by less. So the shape of its box tells a van from a near saloon."""

# Random walks, each per root second.
SPEED_DRIFT_M_S, MANOEUVRE_DRIFT_M_S, SIDE_SPEED_DRIFT_M_S = 0.2, 3.0, 0.7
CRUISING_JERK_M_S2, MANOEUVRE_JERK_M_S2 = 0.7, 6.0
UNKNOWN_YAW_RATE_DRIFT = 0.03
HEIGHT_DRIFT, WIDTH_DRIFT, WALKING_WIDTH_DRIFT = 0.008, 0.01, 0.2
TURNING_WIDTH_DRIFT = 0.3
"""For each radian of bearing, and each rad/s of turning: either shows a vehicle from a changing side."""
ACCELERATION_MEMORY_S, TILT_MEMORY_S = 3.0, 6.0

SIZE_NOISE = 0.015
"""Of a box's height or width, as a share of it."""
FLANK_NOISE, MIDDLE_NOISE = 0.2, 0.03
"""As shares of the flank in view, and of the box's width."""
PITCH_NOISE, YAW_NOISE = math.radians(0.3), math.radians(0.1)
PARTLY_HIDDEN_NOISE = 3.0
"""Times the usual noise. Where one side is hidden, its lowest and highest points may be too."""
INDEPENDENT_AFTER_S = 0.07
"""Frames that are closer together repeat each other's errors."""
OUTLIER_SIGMAS = 2.5
LOST_SIGMAS, LOST_AFTER_S = 5.0, 0.35
MANOEUVRE_SIGMAS, MANOEUVRE_MEMORY_S = 2.0, 0.4
SMALLEST_GROWTH, NEAREST_SHARE = 0.5, 0.1
"""The distance falls by no more than this in a frame, and to no less than this share of the height."""
NEAREST_ALONGSIDE = 0.5


class Measurement(NamedTuple):
    residual: float
    stddev: float
    gradient: dict[int, float]


class PlaceFilter:
    def __init__(self, seen: Sighting, build: Build, mount: Mount, own: OwnMotion, heading: float) -> None:
        guess = first_guess(seen, build, mount.height, heading)
        self.build, self._mount = build, mount
        self._model_scale = min(guess.scale, 1.0)
        self._trend = self._surprised_for = 0.0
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
        """Its size over that of its kind."""
        return math.exp(self._state[LOG_HEIGHT]) / self.build.height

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
    def acceleration(self) -> tuple[float, float]:
        """Along x, and its standard deviation. It is relative while the vehicle's own motion is unknown."""
        return self._state[ACCELERATION], math.sqrt(self._covariance[ACCELERATION, ACCELERATION])

    @property
    def is_lost(self) -> bool:
        """Whether the boxes have for some time been of something else than what it follows."""
        return self._surprised_for > LOST_AFTER_S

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
            tilt * tilt_kept,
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
        size, others = self._measurements(seen, heading)
        measurements = [size, *others] if size else others
        gradients = np.zeros((len(measurements), len(IDENTITY)))
        for row, measurement in enumerate(measurements):
            for column, slope in measurement.gradient.items():
                gradients[row, column] = slope
        shared = gradients @ self._covariance
        expected = shared @ gradients.T
        repetition = max(INDEPENDENT_AFTER_S / elapsed, 1.0)
        for row, (residual, stddev, _) in enumerate(measurements):
            variance = float(expected[row, row]) + stddev**2 * repetition
            if size and row == 0:
                is_surprise = abs(residual) > LOST_SIGMAS * math.sqrt(variance)
                self._surprised_for = self._surprised_for + elapsed if is_surprise else 0.0
            # An outlier pulls no harder than a measurement at the limit would.
            expected[row, row] = variance * max(abs(residual) / math.sqrt(variance) / OUTLIER_SIGMAS, 1.0)
        gain = cv2.solve(expected, shared, flags=cv2.DECOMP_CHOLESKY)[1].T
        change, learnt = gain @ [measurement.residual for measurement in measurements], gain @ shared
        self._watch(change[RATE] / math.sqrt(max(learnt[RATE, RATE], 1e-18)), elapsed)
        self._state = (change + self._state).tolist()
        covariance = self._covariance - learnt
        self._covariance = (covariance + covariance.T) / 2

    def _place_alongside(self, seen: Sighting) -> None:
        """Its box says where its flank leaves the frame, and not how it moves. So its speed is held."""
        outer, inner = (seen.left, seen.right) if seen.right > 0 else (seen.right, seen.left)
        height, earlier = math.exp(self._state[LOG_HEIGHT]), self.distance
        depth = height / (seen.bottom - seen.top)
        if seen.bottom_hidden and seen.bottom > 0:
            depth = min(depth, self._mount.height / seen.bottom)
        far_end = min(depth * outer / inner, depth + self.length)
        distance = max(far_end - self.length, NEAREST_ALONGSIDE * height)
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
        manoeuvre = min(max(abs(self._trend) - MANOEUVRE_SIGMAS, 0.0), 1.0)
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

    def _watch(self, surprise: float, elapsed: float) -> None:
        """A box that keeps growing faster than foreseen is braking, and the filter must then be quick."""
        kept = math.exp(-elapsed / MANOEUVRE_MEMORY_S)
        limited = min(max(surprise, -OUTLIER_SIGMAS), OUTLIER_SIGMAS)
        self._trend = kept * self._trend + math.sqrt(1 - kept**2) * limited

    def _measurements(self, seen: Sighting, heading: float) -> tuple[Measurement | None, list[Measurement]]:
        """The best measure of its apparent size, if there is one, and the rest."""
        height, width = self._height(seen), self._width(seen, heading)
        contact = self._contact(seen)
        others = [self._middle(seen, heading)]
        # A hidden edge says only that the road user reaches at least that far.
        if not seen.bottom_hidden or contact.residual > contact.stddev:
            others.append(contact)
        if seen.has_height:
            return height, [*others, width] if seen.has_width else others
        if not seen.top_hidden:
            others.append(self._top(seen))
        return width if seen.has_width or width.residual > width.stddev else None, others

    def _depths(self) -> tuple[float, float]:
        """Of the points that make the bottom and the top of its box."""
        distance, scale = self.distance, self.scale
        from_above = self._mount.height > scale * self.build.height
        top = self.build.roof_end if from_above else self.build.overhang
        return distance + scale * self.build.overhang, distance + scale * top

    def _height(self, seen: Sighting) -> Measurement:
        (bottom_depth, top_depth), camera = self._depths(), self._mount.height
        expected = camera / bottom_depth - (camera - math.exp(self._state[LOG_HEIGHT])) / top_depth
        span = seen.bottom - seen.top
        stddev = math.hypot(SIZE_NOISE, math.sqrt(2) * seen.noise_down / span)
        stddev *= 1.0 if seen.is_clear else PARTLY_HIDDEN_NOISE
        slope = self.distance / bottom_depth
        return Measurement(math.log(span / expected), stddev, {LOG_HEIGHT: slope, LOG_DISTANCE: -slope})

    def _width(self, seen: Sighting, heading: float) -> Measurement:
        flank, span = self.length * abs(seen.flank(heading)), seen.left - seen.right
        extent = self.width + flank
        stddev = math.hypot(SIZE_NOISE, math.sqrt(2) * seen.noise_across / span, FLANK_NOISE * flank / extent)
        stddev *= 1.0 if seen.is_clear else PARTLY_HIDDEN_NOISE
        gradient = {LOG_WIDTH: self.width / extent, LOG_HEIGHT: flank / extent, LOG_DISTANCE: -1.0}
        return Measurement(math.log(span * self.distance / extent), stddev, gradient)

    def _contact(self, seen: Sighting) -> Measurement:
        depth, _ = self._depths()
        drop = self._mount.height / depth
        stddev = math.hypot(PITCH_NOISE, seen.noise_down, SIZE_NOISE * (seen.bottom - seen.top))
        stddev *= 1.0 if seen.is_clear else PARTLY_HIDDEN_NOISE
        gradient = {LOG_DISTANCE: -drop * self.distance / depth, TILT: 1.0}
        return Measurement(seen.bottom - drop - self._state[TILT], stddev, gradient)

    def _top(self, seen: Sighting) -> Measurement:
        (_, depth), height = self._depths(), math.exp(self._state[LOG_HEIGHT])
        drop = (self._mount.height - height) / depth
        stddev = math.hypot(PITCH_NOISE, seen.noise_down, 2 * SIZE_NOISE * height / depth)
        gradient = {LOG_DISTANCE: -drop, LOG_HEIGHT: -height / depth, TILT: 1.0}
        return Measurement(seen.top - drop - self._state[TILT], stddev, gradient)

    def _middle(self, seen: Sighting, heading: float) -> Measurement:
        """A side that is seen is that of the nearest face, or else the far end of the flank."""
        length, width = self.length / self.distance, self.width / self.distance
        left = seen.left + length * (heading / 2 + min(seen.left - heading, 0.0))
        right = seen.right + length * (heading / 2 + max(seen.right - heading, 0.0))
        if seen.left_hidden and not seen.right_hidden:
            left = max(left, right + width)
        elif seen.right_hidden and not seen.left_hidden:
            right = min(right, left - width)
        by_size = (left + right - seen.left - seen.right) / 2
        stddev = math.hypot(YAW_NOISE, seen.noise_across, MIDDLE_NOISE * (seen.left - seen.right))
        stddev *= 1.0 if seen.is_clear else PARTLY_HIDDEN_NOISE
        gradient = {BEARING: 1.0, LOG_DISTANCE: by_size, LOG_HEIGHT: -by_size}
        return Measurement((left + right) / 2 - self._state[BEARING], stddev, gradient)


def _usual_relative_speed(build: Build, own: OwnMotion, scale: float) -> tuple[float, float]:
    """Its mean and standard deviation. A vehicle is as likely to stand as to go along with the traffic."""
    if not own.valid:
        return 0.0, UNKNOWN_CLOSING_M_S * scale
    if build.usual_speed is None:
        return -own.speed / 2, abs(own.speed) + SLOW_TRAFFIC_M_S * scale
    return -own.speed, math.hypot(build.usual_speed * scale, own.speed_stddev)
