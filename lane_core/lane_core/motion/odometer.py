"""Monocular visual odometry: motion from the camera alone, scaled by its height over the road."""

import math
from dataclasses import replace

import cv2
import numpy as np

from lane_core.arrays import Array, Image
from lane_core.camera import Camera, Mount
from lane_core.motion.estimate import Motion, MountSample, Movement
from lane_core.motion.geometry import BANK, CLIMB, DISTANCE, PARAMETERS, PITCH, ROLL, SIDEWAYS, TILT, YAW
from lane_core.motion.rate_filter import RateFilter
from lane_core.motion.step import CREEP_HEIGHTS, FEWEST_MATCHES, FEWEST_ON_GROUND, PicturePair, Step
from lane_core.motion.view import Pyramid, View

FASTEST_M_S, FASTEST_HEIGHTS_S = 50.0, 60.0
USUAL_ACCELERATION_M_S2, GREATEST_ACCELERATION_M_S2 = 1.5, 10.0
USUAL_YAW_ACCELERATION, GREATEST_YAW_ACCELERATION = 0.5, 1.5
"""rad/s², for a camera as high as a car's. Smaller vehicles turn more sharply."""
CAR_CAMERA_HEIGHT_M = 1.5
LONGEST_BRIDGE_S = 0.35
SEARCH_PERIOD_S = 0.19
KEY_HEIGHTS, KEY_S, KEY_RAD = 0.06, 0.3, 0.01
"""Pictures are compared with a key picture, until the vehicle has gone or turned this far from it."""
STANDING_HEIGHTS_S, STANDING_RAD_S, STANDING_DEVIATIONS = 0.03, 0.01, 2.5
GIVEN_MOUNT_STDDEV_RAD = math.radians(3)
MOUNT_DRIFT_RAD = math.radians(1.5)
"""In a second, as the body pitches and the slope changes."""
CLIMB_STDDEV_RAD, BANK_STDDEV_RAD = math.radians(0.2), math.radians(1.5)
SUREST_DIRECTION_RAD = math.radians(0.5)
SCALE_STDDEV = 0.015
"""Of the speed: what no filtering removes, as the road's crown and the suspension change the height."""

NO_FIRST = "the camera needs a second frame"
NO_TEXTURE = "too little of the scene can be followed"
NO_GROUND = "too little of the ground can be followed"
JUMPED = "the picture jumped"
FROZEN = "the picture is frozen"


class VisualOdometer:
    """For one unbroken stream of frames through one lens."""

    def __init__(self, camera: Camera) -> None:
        self.view = View(camera)
        self._mount = camera.mount
        """With the pitch and yaw under which the ground last seemed level and the travel straight."""
        self._mount_stddev = GIVEN_MOUNT_STDDEV_RAD
        self._last: Pyramid | None = None
        self._key: Pyramid = ()
        self._key_age = 0.0
        self._since_key: Step | None = None
        """The step from the key picture to the last one, unless they are the same."""
        self._filters: tuple[RateFilter, RateFilter] | None = None
        """Of speed and yaw rate, once they are known."""
        self._since_search = math.inf
        self._problem = NO_FIRST

    def update(self, image: Image, mount: Mount, elapsed: float, road_users: Array) -> Movement:
        picture = self.view.pyramid(image)
        last, self._last = self._last, picture
        if last is None:
            self._set_key(picture)
            return Movement(Motion(problem=NO_FIRST))
        self._mount = replace(mount, pitch=self._mount.pitch, yaw=self._mount.yaw)
        self._mount_stddev = min(
            math.hypot(self._mount_stddev, MOUNT_DRIFT_RAD * math.sqrt(elapsed)), GIVEN_MOUNT_STDDEV_RAD
        )
        self._key_age += elapsed
        self._since_search += elapsed
        to_pixels = self.view.matrix @ self._mount.rotation.T
        pair = PicturePair(picture, self._key, to_pixels, self.view.boxes(road_users))
        step = self._follow(pair, elapsed) if self._filters else self._search(pair, elapsed)
        if step is None:
            if self._filters and cv2.norm(picture[2], last[2], cv2.NORM_INF) <= 1:
                self._set_key(picture)
                return Movement(Motion(problem=FROZEN))
            self._set_key(picture)
            return Movement(self._motion())
        pitch_change = float(self._increment(step, PITCH)[0])
        direction = self._direction(step)
        self._level(step)
        has_gone_far = abs(step.distance) > KEY_HEIGHTS or np.abs(step.values[: YAW + 1]).max() > KEY_RAD
        if has_gone_far or self._key_age >= KEY_S:
            self._set_key(picture)
        else:
            self._since_key = step
        return Movement(self._motion(), pitch_change, direction)

    def _set_key(self, picture: Pyramid) -> None:
        self._key, self._key_age, self._since_key = picture, 0.0, None

    def _follow(self, pair: PicturePair, elapsed: float) -> Step | None:
        """Measures near the predicted motion, and corrects the filters by what they admit."""
        assert self._filters is not None
        speed, yaw_rate = self._filters
        speed.predict(elapsed)
        yaw_rate.predict(elapsed)
        expected = np.zeros(PARAMETERS)
        if self._since_key is not None:
            expected[: DISTANCE + 1] = self._since_key.values[: DISTANCE + 1]
        expected[DISTANCE] += speed.value * elapsed / self._mount.height
        expected[YAW] += yaw_rate.value * elapsed
        expected[SIDEWAYS] = self._slip(expected)
        stddevs = self._stddevs(expected)
        step = pair.follow(expected, stddevs)
        measured_speed, measured_yaw_rate = self._rates(step, elapsed)
        if step.support < FEWEST_MATCHES:
            self._problem = NO_TEXTURE
        elif not yaw_rate.admits(*measured_yaw_rate):
            self._problem, self._mount_stddev = JUMPED, GIVEN_MOUNT_STDDEV_RAD
        else:
            yaw_rate.correct(*measured_yaw_rate)
            self._problem = NO_GROUND
            if self._shows_distance(step) and speed.admits(*measured_speed):
                speed.correct(*measured_speed)
        if max(speed.age, yaw_rate.age) > LONGEST_BRIDGE_S:
            self._filters = None
        return step if speed.age == 0 or (yaw_rate.age == 0 and step.support > 3 * FEWEST_MATCHES) else None

    def _search(self, pair: PicturePair, elapsed: float) -> Step | None:
        """Measures with nothing known. That costs many times more, so it is not tried on every frame."""
        if self._since_search < SEARCH_PERIOD_S:
            return None
        self._since_search = 0.0
        height = self._mount.height
        self._mount_stddev = GIVEN_MOUNT_STDDEV_RAD
        stddevs = self._stddevs(np.zeros(PARAMETERS))
        stddevs[DISTANCE] = 0.5
        step = pair.search(stddevs, min(FASTEST_M_S / height, FASTEST_HEIGHTS_S) * elapsed)
        is_slow = abs(step.distance) < CREEP_HEIGHTS / 3
        if not (step.shows_travel or (is_slow and self._shows_distance(step))):
            self._problem = NO_TEXTURE if step.support < FEWEST_MATCHES else NO_GROUND
            return None
        speed, yaw_rate = self._rates(step, elapsed)
        agility = max(CAR_CAMERA_HEIGHT_M / height, 1.0)
        self._filters = (
            RateFilter(*speed, USUAL_ACCELERATION_M_S2, GREATEST_ACCELERATION_M_S2),
            RateFilter(*yaw_rate, USUAL_YAW_ACCELERATION * agility, GREATEST_YAW_ACCELERATION * agility),
        )
        return step

    def _shows_distance(self, step: Step) -> bool:
        if abs(step.distance) > CREEP_HEIGHTS:
            return step.moving_ground >= FEWEST_ON_GROUND / 2 and step.stddev(DISTANCE) < 0.15 * abs(
                step.distance
            )
        return step.support >= FEWEST_MATCHES and step.stddev(DISTANCE) < CREEP_HEIGHTS / 4

    def _stddevs(self, expected: Array) -> Array:
        """How far a step may stray. The filters judge speed and yaw, so those are free."""
        stddevs = np.empty(PARAMETERS)
        stddevs[ROLL], stddevs[PITCH], stddevs[YAW] = 0.02, 0.03, 0.1
        stddevs[DISTANCE] = 0.3 * abs(expected[DISTANCE]) + 0.05
        stddevs[SIDEWAYS] = math.hypot(self._mount_stddev, self._slip_stddev(expected))
        stddevs[CLIMB], stddevs[TILT], stddevs[BANK] = CLIMB_STDDEV_RAD, self._mount_stddev, BANK_STDDEV_RAD
        return stddevs

    def _slip(self, step: Array) -> float:
        """From the heading to the direction of the step: half the turn back, and the camera's swing."""
        return math.atan(self._curvature(step) * self._mount.x) - float(step[YAW]) / 2

    def _slip_stddev(self, step: Array) -> float:
        """The camera's place along the vehicle is often not given, and tyres slip."""
        return abs(self._curvature(step)) * self._mount.height * (0.2 if self._mount.x else 0.8)

    def _curvature(self, step: Array) -> float:
        distance = float(step[DISTANCE])
        return float(step[YAW]) * distance / (distance**2 + 1e-6) / self._mount.height

    def _increment(self, step: Step, parameter: int) -> tuple[float, float]:
        """Since the last picture, with its standard deviation."""
        value, stddev = float(step.values[parameter]), step.stddev(parameter)
        if self._since_key is None:
            return value, stddev
        return value - self._since_key.values[parameter], math.hypot(
            stddev, self._since_key.stddev(parameter)
        )

    def _rates(self, step: Step, elapsed: float) -> tuple[tuple[float, float], tuple[float, float]]:
        """The speed and the yaw rate, each with its standard deviation."""
        distance, distance_stddev = self._increment(step, DISTANCE)
        turn, turn_stddev = self._increment(step, YAW)
        height = self._mount.height
        # In a bend, a camera off the rear axle's middle goes at another speed than the vehicle.
        forward = distance * height * math.cos(step.values[SIDEWAYS]) + turn * self._mount.y
        return (forward / elapsed, distance_stddev * height / elapsed), (
            turn / elapsed,
            2 * turn_stddev / elapsed,
        )

    def _direction(self, step: Step) -> MountSample:
        if not step.shows_travel:
            return MountSample()
        values, covariance = step.values, step.covariance
        pitch_variance = covariance[TILT, TILT] + 2 * covariance[TILT, CLIMB] + covariance[CLIMB, CLIMB]
        # Each must be far surer than it was beforehand, or it would only repeat what was assumed.
        limit = min(SUREST_DIRECTION_RAD, self._mount_stddev / 2)
        pitch = self._mount.pitch + float(values[TILT] + values[CLIMB])
        yaw = self._mount.yaw - float(values[SIDEWAYS]) + self._slip(values)
        is_yaw_sure = step.stddev(SIDEWAYS) < limit and self._slip_stddev(values) < 2 * SUREST_DIRECTION_RAD
        return MountSample(pitch if pitch_variance < limit**2 else None, yaw if is_yaw_sure else None)

    def _level(self, step: Step) -> None:
        """Takes the ground's tilt and the direction of travel as the next step's starting point."""
        if step.moving_ground < FEWEST_ON_GROUND:
            return
        slip_share = self._slip_stddev(step.values) ** 2 / self._mount_stddev**2
        yaw_error = (float(step.values[SIDEWAYS]) - self._slip(step.values)) / (1 + slip_share)
        pitch, yaw = self._mount.pitch + float(step.values[TILT]), self._mount.yaw - yaw_error
        self._mount = replace(self._mount, pitch=pitch, yaw=yaw)
        self._mount_stddev = max(step.stddev(TILT), min(step.stddev(SIDEWAYS), self._mount_stddev))

    def _motion(self) -> Motion:
        if self._filters is None:
            return Motion(problem=self._problem)
        speed, yaw_rate = self._filters
        slowest = max(STANDING_HEIGHTS_S * self._mount.height, STANDING_DEVIATIONS * speed.stddev)
        stands = abs(speed.value) < slowest and speed.age == 0
        turns = abs(yaw_rate.value) > max(STANDING_RAD_S, STANDING_DEVIATIONS * yaw_rate.stddev)
        return Motion(
            valid=True,
            speed=0.0 if stands else float(speed.value),
            yaw_rate=0.0 if stands and not turns else float(yaw_rate.value),
            speed_stddev=math.hypot(speed.stddev, SCALE_STDDEV * speed.value, speed.value if stands else 0),
            yaw_rate_stddev=yaw_rate.stddev,
        )
