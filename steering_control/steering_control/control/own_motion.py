"""How the vehicle moves, as far as it is measured, beside what it was told."""

import math
from collections import deque
from statistics import median

from lane_core.motion.estimate import Motion
from steering_control.control.command import Command

FRESH_S = 0.5
STEERING_LAG_S = 0.2
"""About how long a vehicle takes to follow its steering."""
MOVING_OFF_S = 3.0
"""How long a vehicle may take to follow a change of speed, a start above all."""
CAMERA_SAMPLES = 3
"""The camera's speed is the median of so many, since a single one can be far out."""


class OwnMotion:
    """Odometry is believed before the camera, and with neither the vehicle is taken to obey."""

    def __init__(self) -> None:
        self.told_speed = 0.0
        self.told_curvature = 0.0
        """As the wheels should have it by now."""
        self.has_moved_off = False
        """Since it was last told to stand. Until then, pictures that stay the same are not frozen."""
        self._told: deque[tuple[float, float]] = deque()
        """Times, and the speeds commanded over the last MOVING_OFF_S."""
        self._heard: dict[str, tuple[float, Motion]] = {}
        """By source: when the last measurement came, and what it was."""
        self._stamps: dict[str, float] = {}
        self._camera_speeds: deque[float] = deque(maxlen=CAMERA_SAMPLES)

    def hear(self, motion: Motion, stamp: float, now: float) -> bool:
        """Whether it is a new measurement: one frame's can come on two topics."""
        is_usable = motion.valid and math.isfinite(motion.speed + motion.yaw_rate)
        if not is_usable or self._stamps.get(motion.source) == stamp:
            return False
        self._stamps[motion.source] = stamp
        if motion.source == "camera":
            if self.measured(now, "camera") is None:
                self._camera_speeds.clear()
            self._camera_speeds.append(motion.speed)
            motion = Motion(True, median(self._camera_speeds), motion.yaw_rate)
        self._heard[motion.source] = now, motion
        self.has_moved_off |= motion.speed > self.told_speed / 2 > 0
        return True

    def tell(self, command: Command, now: float) -> None:
        elapsed = now - self._told[-1][0] if self._told else math.inf
        lagging = math.exp(-max(elapsed, 0.0) / STEERING_LAG_S)
        self.told_curvature = command.curvature + lagging * (self.told_curvature - command.curvature)
        self.told_speed = command.speed
        if elapsed:  # A halted clock must not fill the memory.
            self._told.append((now, command.speed))
        while not 0 <= now - self._told[0][0] <= MOVING_OFF_S:
            self._told.popleft()
        has_had_time = self.told_speeds[0] > 0
        self.has_moved_off = command.speed > 0 and (self.has_moved_off or has_had_time)

    def take_over(self, speed: float, curvature: float, now: float) -> None:
        """What it was told while a person drove says nothing about it."""
        self.told_speed, self.told_curvature = speed, curvature
        self._told = deque([(now, speed)])

    def see_new_picture(self, now: float) -> None:
        """With nothing measured, that is the only sign that it has moved off."""
        self.has_moved_off |= self.told_speed > 0 and not self.measured(now)

    @property
    def told_speeds(self) -> tuple[float, float]:
        """The lowest and the highest that the vehicle may still be following."""
        speeds = [speed for _, speed in self._told] or [0.0]
        return min(speeds), max(speeds)

    def measured(self, now: float, source: str = "") -> Motion | None:
        """From one source, or from the best there is; None unless it is fresh."""
        if not source:
            return self.measured(now, "odometry") or self.measured(now, "camera")
        heard_at, motion = self._heard.get(source, (-math.inf, None))
        return motion if 0 <= now - heard_at <= FRESH_S else None

    def measured_speed(self, now: float) -> float:
        """Zero if there is none."""
        motion = self.measured(now)
        return max(motion.speed, 0.0) if motion else 0.0

    def speed(self, now: float) -> float:
        """As measured, or else as told. Negative in reverse."""
        motion = self.measured(now)
        return motion.speed if motion else self.told_speed

    def cautious_speed(self, now: float) -> float:
        """The speed that it has or is about to reach, whichever is higher."""
        return max(self.measured_speed(now), self.told_speed)

    def without_camera(self, now: float) -> Motion:
        """An estimate that a frozen, knocked or mirrored camera cannot have spoilt."""
        if odometry := self.measured(now, "odometry"):
            return odometry
        speed = self.cautious_speed(now)
        return Motion(True, speed, speed * self.told_curvature)
