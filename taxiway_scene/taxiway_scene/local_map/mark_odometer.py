"""Motion from lines and beacons, for ground on which the camera finds no texture to follow."""

import cmath
import math
from collections import deque
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Array
from lane_core.camera import Camera
from lane_core.motion.estimate import Motion
from lane_core.motion.rates import Measurement, Rates
from taxiway_scene.detection import Detections

BASELINE_S = 0.65
"""The speed is measured over this long, since a beacon's foot is only known to a pixel."""
CHECK_PERIOD_S = 0.25
"""Between looks at the marks, while they agree with the texture."""
FASTEST_M_S, FASTEST_RAD_S = 20.0, 0.3
SPEED_CHANGE_M_S, YAW_RATE_CHANGE_RAD_S = 1.5, 0.1
"""Standard deviations about the motion that is expected."""
VAGUEST_SPEED_M_S, VAGUEST_YAW_RATE_RAD_S = 1.2, 0.03
PROBES = 8
"""On each line."""
LINE_PX, BEACON_PX, LEAST_STDDEV_M = 0.7, 1.0, 0.03
LEAST_SLANT = 0.15
"""A line that crosses the ground's flow by less tells no distance: its slant may be noise."""
SAME_DIRECTION, FURTHEST_SAMPLE_M = math.cos(math.radians(15)), 2.5
OUTLIER_STDDEVS, ITERATIONS = 3.0, 5
FEWEST_DISTANCE_WITNESSES = 2
DISCORD_MEMORY_S, GREATEST_DISCORD, OVERRULING_DISCORD, SETTLED_DISCORD = 0.7, 4.0, 2.5, 1.0
"""Discord is the two speeds' difference, in standard deviations. No single frame can overrule the texture."""
LAMP_HEIGHT_STDDEV_M = 0.3
"""A beacon whose stem is not seen is placed too near or too far, by this share of the camera's height."""


class _Marks:
    """What one frame shows. Places and directions on the ground are complex numbers."""

    def __init__(self, found: Detections, stamp: float) -> None:
        self._lines = [line for group in found.lines.values() for line in group] + found.holding_positions
        self._lines += [edge for color, group in found.edges.items() if color for edge in group]
        self.beacons, self.stamp = found.beacons @ (1, 1j), stamp

    @cached_property
    def samples(self) -> Array:
        """Three rows: place, direction and pixels to a metre across the line."""
        rows = [[line.ground @ (1, 1j), line.tangents @ (1, 1j), line.scales] for line in self._lines]
        return np.hstack([np.empty((3, 0), complex), *rows])

    @cached_property
    def probes(self) -> Array:
        lengths = np.array([len(line) for line in self._lines])[:, None]
        starts, shares = lengths.cumsum(axis=0) - lengths, (np.arange(PROBES) + 0.5) / PROBES
        return self.samples[:, (starts + lengths * shares).astype(int).ravel()]


class _Matches(NamedTuple):
    """Each says that a place, once moved, must lie as far along a direction as a target does."""

    places: Array
    targets: Array
    directions: Array
    stddevs: Array


class MarkOdometer:
    def __init__(self) -> None:
        self._history: deque[_Marks] = deque()
        self._rates: Rates | None = None
        self._last = Motion()
        self._discord = 0.0
        self._overrules = False
        self._waited = 0.0

    def update(self, found: Detections, camera: Camera, elapsed: float, from_texture: Motion) -> Motion:
        """`from_texture` stands unless it is not valid, or the marks keep showing a higher forward speed.

        With nothing else to follow, the aircraft's nose or a codec's blocks pass for ground at rest. Marks
        err the other way: a holding position that is leaving the view seems to lag, or even to recede.
        """
        self._waited += elapsed
        if from_texture.valid and abs(self._discord) < SETTLED_DISCORD and self._waited < CHECK_PERIOD_S:
            self._last = from_texture
            return from_texture
        history, elapsed, self._waited = self._history, self._waited, 0.0
        history.append(now := _Marks(found, history[-1].stamp + elapsed if history else 0.0))
        while len(history) > 2 and now.stamp - history[0].stamp > BASELINE_S:
            history.popleft()
        if len(history) > 1:
            self._measure(camera, elapsed)
        from_marks = self._rates.motion if self._rates else Motion()
        if from_marks.valid and from_texture.valid:
            stddev = (
                from_marks.speed_stddev + abs(from_marks.speed) * LAMP_HEIGHT_STDDEV_M / camera.mount.height
            )
            discord = (from_marks.speed - from_texture.speed) / (stddev + LEAST_STDDEV_M)
            discord = min(max(discord, -GREATEST_DISCORD), GREATEST_DISCORD)
            self._discord += (discord - self._discord) * min(elapsed / DISCORD_MEMORY_S, 1.0)
            needed = SETTLED_DISCORD if self._overrules else OVERRULING_DISCORD
            self._overrules = self._discord > needed and from_marks.speed > 0
        is_better = from_marks.valid and (self._overrules or not from_texture.valid)
        self._last = from_marks if is_better else from_texture
        return self._last

    def _measure(self, camera: Camera, elapsed: float) -> None:
        oldest, previous, now = self._history[0], self._history[-2], self._history[-1]
        last = self._rates.motion if self._rates else self._last
        expected = np.array([last.speed, last.yaw_rate])
        doubts = (SPEED_CHANGE_M_S, YAW_RATE_CHANGE_RAD_S) if self._rates else (FASTEST_M_S, FASTEST_RAD_S)
        rough, turning = _rates_between(previous, now, expected, np.array(doubts), camera)
        expected = np.array([expected[0] if self._rates else rough.value, turning.value])
        speed, _ = _rates_between(oldest, now, expected, np.array(doubts), camera)
        knows_speed, knows_turn = speed.stddev < VAGUEST_SPEED_M_S, turning.stddev < VAGUEST_YAW_RATE_RAD_S
        if self._rates:
            self._rates.predict(elapsed)
            if knows_speed:
                self._rates.correct_speed(speed, lag=(previous.stamp - oldest.stamp) / 2)
            if knows_turn:
                self._rates.yaw_rate.correct(turning)
            if self._rates.are_stale:
                self._rates = None
        elif knows_speed and knows_turn:
            # Over a step or two, a pixel of jitter would pass for a walking pace.
            surely_moves = abs(speed.value) > OUTLIER_STDDEVS * speed.stddev
            if surely_moves or now.stamp - oldest.stamp > BASELINE_S / 2:
                self._rates = Rates(speed, turning, camera.mount.height)


def _rates_between(
    earlier: _Marks, now: _Marks, expected: Array, doubts: Array, camera: Camera
) -> tuple[Measurement, Measurement]:
    """The mean speed and yaw rate, by least squares in which misfits lose their weight."""
    seconds = now.stamp - earlier.stamp
    step, prior = expected * seconds, np.diag((doubts * seconds) ** -2.0)
    parts = _line_matches(earlier, now, step), _beacon_matches(earlier, now, step, camera)
    places, targets, directions, stddevs = map(np.concatenate, zip(*parts, strict=True))
    # What a metre along the expected arc, and a radian more of turn, do to each match.
    swing = (1j * _moved(places, step) * directions.conj()).real
    curvature = step[1] / step[0] if abs(step[0]) > LEAST_STDDEV_M else 0.0
    slant = directions.real + curvature * swing
    effects = np.column_stack([slant * (np.abs(slant) > LEAST_SLANT), swing])
    misses = ((targets - _moved(places, step)) * directions.conj()).real
    change, covariance = np.zeros(2), np.linalg.inv(prior)
    for _ in range(ITERATIONS):
        allowed = OUTLIER_STDDEVS**2 * (stddevs**2 + np.sum(effects @ covariance * effects, axis=1))
        trust = 1 / (1 + (misses - effects @ change) ** 2 / allowed) ** 2
        weighted = effects.T * trust / stddevs**2
        covariance = np.linalg.inv(weighted @ effects + prior)
        change = covariance @ weighted @ misses
    to_step = np.array([[1, 0], [curvature, 1]])
    distance_stddev, turn_stddev = np.sqrt(np.diag(to_step @ covariance @ to_step.T)).tolist()
    if trust @ (np.abs(effects[:, 0]) > 2 * LEAST_SLANT) < FEWEST_DISTANCE_WITNESSES:
        distance_stddev = math.inf
    distance, turn = (step + to_step @ change).tolist()
    return (
        Measurement(distance / seconds, distance_stddev / seconds),
        Measurement(turn / seconds, turn_stddev / seconds),
    )


def _moved(places: Array, step: Array) -> Array:
    """Into the frame from which the vehicle went this distance, with this turn."""
    distance, turn = step
    return places * cmath.exp(1j * turn) + distance * cmath.exp(0.5j * turn)


def _line_matches(earlier: _Marks, now: _Marks, step: Array) -> _Matches:
    places, directions, scales = now.probes
    if not earlier.samples.size:
        return _Matches(places[:0], places[:0], places[:0], np.empty(0))
    moved = _moved(places, step)
    targets, tangents, _ = earlier.samples[:, np.abs(moved[:, None] - earlier.samples[0]).argmin(axis=1)]
    alike = np.abs((directions * cmath.exp(1j * step[1]) * tangents.conj()).real) > SAME_DIRECTION
    kept = alike & (np.abs(targets - moved) < FURTHEST_SAMPLE_M)
    stddevs = LINE_PX / scales.real + LEAST_STDDEV_M
    return _Matches(places[kept], targets[kept], 1j * tangents[kept], stddevs[kept])


def _beacon_matches(earlier: _Marks, now: _Marks, step: Array, camera: Camera) -> _Matches:
    """Two for each: along the line of sight, where a pixel covers much ground, and across it."""
    places, mount = now.beacons, camera.mount
    if not len(earlier.beacons):
        return _Matches(places[:0], places[:0], places[:0], np.empty(0))
    targets = earlier.beacons[np.abs(_moved(places, step)[:, None] - earlier.beacons).argmin(axis=1)]
    sights = targets - complex(mount.x, mount.y)
    ranges = np.hypot(np.abs(sights), mount.height)
    across, outward = BEACON_PX * ranges / camera.intrinsics.fx + LEAST_STDDEV_M, sights / np.abs(sights)
    stddevs = np.append(across * ranges / mount.height, across)
    return _Matches(np.tile(places, 2), np.tile(targets, 2), np.append(outward, 1j * outward), stddevs)
