"""Monocular visual odometry: motion from the camera alone, scaled by its height over the road."""

import math

import cv2
import numpy as np

from lane_core.arrays import Array, Image
from lane_core.camera import Camera, Mount
from lane_core.motion.bearing import Bearing
from lane_core.motion.estimate import Motion, MountSample, Movement
from lane_core.motion.fit import GROUND
from lane_core.motion.geometry import DISTANCE, PARAMETERS, PITCH, SIDEWAYS, YAW
from lane_core.motion.grid import Grid
from lane_core.motion.pair import PicturePair
from lane_core.motion.patches import RIDING, SHIFT, STATUS
from lane_core.motion.rates import Measurement, Rates
from lane_core.motion.step import AMPLE_CORNERS, FEWEST_CORNERS, FEWEST_MATCHES, Step
from lane_core.motion.view import Pyramid, View

FASTEST_M_S, FASTEST_HEIGHTS_S = 50.0, 60.0
CHECK_PERIOD_S, FARTHEST_START_HEIGHTS = 0.3, 0.7
KEY_PX, KEY_RAD, KEY_S = 2.0, 0.03, 0.19
"""Pictures are compared with a key picture, until the ground or the camera has moved this far from it."""
JUMPING_SHARE, LOST_SHARE = 0.5, 0.25
"""Of the usual number of matches. With fewer the camera may have been knocked, or it is lost."""
JUMPING_RAD = math.radians(1.5)
STEADY_PX, STEADY_SHARE, SHAKING_SHARE = 0.15, 0.45, 0.95
"""The share of the picture that must stand still to show a standstill, if the camera is steady and if not."""
PASSING_HEIGHTS = 0.15
"""The longest step that is put down to passing traffic, if much of the picture stands still."""
CORNER_STDDEV = 0.3
"""Of a distance that rests on one corner, which may not lie on the ground."""
YAW_STDDEV_FACTOR = 2.0
"""Neighbouring patches err alike, which the fit does not know."""

NO_TEXTURE = "too little of the scene can be followed"
NO_GROUND = "too little of the ground can be followed"
JUMPED = "the picture jumped"
FROZEN = "the picture is frozen"


class VisualOdometer:
    """For one unbroken stream of frames through one lens."""

    def __init__(self, camera: Camera, image: Image) -> None:
        self.view = View(camera)
        self._grid = Grid(*self.view.size)
        self._bearing = Bearing(camera.mount)
        self._last = self.view.pyramid(image)
        self._key, self._key_age = self._last, 0.0
        self._since_key: Step | None = None
        """The step from the key picture to the last one, unless they are the same."""
        self._rates: Rates | None = None
        self._usual_support = self._since_check = 0.0
        self._problem = NO_GROUND

    def update(self, image: Image, mount: Mount, elapsed: float, road_users: Array) -> Movement:
        picture = self.view.pyramid(image)
        last, self._last = self._last, picture
        self._key_age += elapsed
        self._bearing.predict(mount, elapsed)
        to_pixels = self.view.matrix @ self._bearing.mount.rotation.T
        ignored = self.view.boxes(road_users) if len(road_users) else road_users
        pair = PicturePair(picture, self._key, to_pixels, self._grid, ignored)
        step = self._follow(self._rates, pair, elapsed) if self._rates else self._start(pair, elapsed)
        if self._rates and self._rates.speed.age and _is_repeated(picture, last):
            movement = Movement(Motion(problem=FROZEN))
        else:
            movement = self._movement(step)
        if self._rates and self._rates.are_stale:
            self._rates, movement = None, Movement(Motion(problem=self._problem))
            self._set_key(picture)
        elif self._is_key_spent(step):
            self._set_key(picture)
        else:
            self._since_key = step
        return movement

    def _set_key(self, picture: Pyramid) -> None:
        self._key, self._key_age = picture, 0.0
        self._since_key = None

    def _is_key_spent(self, step: Step | None) -> bool:
        if self._key_age >= KEY_S:
            return True
        if step is None:  # A fresh start needs the long baseline; a failed frame has spoilt it.
            return self._rates is not None
        ground = step.verdicts[:, GROUND]
        has_gone_far = ground @ step.matches[:, SHIFT] > KEY_PX * ground.sum()
        return bool(has_gone_far or np.abs(step.values[: YAW + 1]).max() > KEY_RAD)

    def _follow(self, rates: Rates, pair: PicturePair, elapsed: float) -> Step | None:
        """Measures near the predicted motion, and corrects the rates by what they admit."""
        rates.predict(elapsed)
        expected = self._expected(rates, elapsed)
        step = pair.follow(expected, self._bearing.stddevs(expected))
        has_pitched = abs(step.values[PITCH] - expected[PITCH]) > JUMPING_RAD
        if has_pitched or step.support < JUMPING_SHARE * self._usual_support:
            self._bearing.doubt()
            jump = pair.follow_jump(expected, self._bearing.stddevs(expected))
            step = jump if jump.support > step.support else step
        fewest = max(FEWEST_MATCHES, LOST_SHARE * self._usual_support)
        self._usual_support = (self._usual_support + step.support) / 2
        self._since_check += elapsed
        if self._since_check >= CHECK_PERIOD_S and self._is_key_spent(step) and step.is_doubtful:
            self._since_check = 0.0
            farthest = 2 * abs(step.distance) + FARTHEST_START_HEIGHTS
            _, travel, has_travelled = pair.search(self._bearing.stddevs(expected), farthest)
            if has_travelled and travel.moving_ground > 2 * step.moving_ground:
                return self._restart(travel)
        if step.support < fewest:
            self._problem = NO_TEXTURE
            return None
        if not rates.yaw_rate.correct(self._yaw_rate(step, elapsed)):
            self._problem = JUMPED
            self._bearing.doubt()
            return None
        self._problem = NO_GROUND
        if pair.are_equal:
            rates.correct_speed(Measurement(0.0, 0.0), lag=0.0)
        elif step.shows_distance:
            rates.correct_speed(self._speed(step), lag=(self._key_age - elapsed) / 2)
        return step

    def _start(self, pair: PicturePair, elapsed: float) -> Step | None:
        """Measures with nothing known: over one frame for high speeds, and over KEY_S for low ones."""
        is_long = self._key_age >= KEY_S
        if self._key_age > elapsed and not is_long:
            return None
        self._bearing.doubt()
        fastest = min(FASTEST_M_S / self._bearing.mount.height, FASTEST_HEIGHTS_S)
        on_the_spot, travel, has_travelled = pair.search(
            self._bearing.stddevs(np.zeros(PARAMETERS)), fastest * self._key_age
        )
        if has_travelled:
            return self._restart(travel)
        may_have_travelled = travel.moving_ground >= AMPLE_CORNERS and abs(travel.distance) > PASSING_HEIGHTS
        if is_long and not may_have_travelled and self._shows_standstill(on_the_spot, pair):
            return self._restart(on_the_spot)
        self._problem = NO_TEXTURE if max(on_the_spot.support, travel.support) < FEWEST_MATCHES else NO_GROUND
        return None

    def _restart(self, step: Step) -> Step:
        turn = Measurement(
            step.values[YAW] / self._key_age, YAW_STDDEV_FACTOR * step.stddev(YAW) / self._key_age
        )
        self._rates = Rates(self._speed(step), turn, self._bearing.mount.height)
        self._usual_support = step.support
        return step

    def _shows_standstill(self, step: Step, pair: PicturePair) -> bool:
        """It must not be a shaking cockpit that fills the picture, but for a strip of moving ground."""
        is_steady = np.abs(step.values[: YAW + 1]).max() * self.view.matrix[0, 0] < STEADY_PX
        needed = (STEADY_SHARE if is_steady else SHAKING_SHARE) * step.witnesses
        return (step.shows_distance or pair.are_equal) and step.support >= max(needed, FEWEST_MATCHES)

    def _expected(self, rates: Rates, elapsed: float) -> Array:
        expected = np.zeros(PARAMETERS)
        if self._since_key:
            expected[: DISTANCE + 1] = self._since_key.values[: DISTANCE + 1]
        expected[DISTANCE] += rates.speed.value * elapsed / self._bearing.mount.height
        expected[YAW] += rates.yaw_rate.value * elapsed
        expected[SIDEWAYS] = self._bearing.slip(expected)
        return expected

    def _speed(self, step: Step) -> Measurement:
        """The mean since the key picture."""
        mount, values = self._bearing.mount, step.values
        # In a bend, a camera off the rear axle's middle goes at another speed than the vehicle.
        forward = (
            step.distance * mount.height * math.cos(values[SIDEWAYS] + values[YAW] / 2)
            + values[YAW] * mount.y
        )
        stddev = math.hypot(step.stddev(DISTANCE), CORNER_STDDEV * step.distance / max(step.moving_ground, 1))
        return Measurement(forward / self._key_age, stddev * mount.height / self._key_age)

    def _yaw_rate(self, step: Step, elapsed: float) -> Measurement:
        """The mean since the last picture."""
        turn, stddev = float(step.values[YAW]), step.stddev(YAW)
        if self._since_key:
            turn, stddev = turn - self._since_key.values[YAW], math.hypot(stddev, self._since_key.stddev(YAW))
        return Measurement(turn / elapsed, YAW_STDDEV_FACTOR * stddev / elapsed)

    def _movement(self, step: Step | None) -> Movement:
        """Also learns from the step, if its length was believed."""
        if self._rates is None:
            return Movement(Motion(problem=self._problem))
        if step is None:
            return Movement(self._rates.motion)
        direction = MountSample()
        if not self._rates.speed.age:
            direction = self._bearing.correct(step)
            if step.moving_ground >= 2 * FEWEST_CORNERS:
                self._grid.remember(step.matches, step.matches[:, STATUS] == RIDING)
        pitch_change = step.values[PITCH] - (self._since_key.values[PITCH] if self._since_key else 0)
        return Movement(self._rates.motion, float(pitch_change), direction)


def _is_repeated(picture: Pyramid, last: Pyramid) -> bool:
    """But for what a video codec changes."""
    return cv2.norm(picture[2], last[2], cv2.NORM_INF) <= 1
