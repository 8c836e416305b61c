"""CARLA takes pedals and a fraction of full lock, right positive, where other vehicles take a speed."""

import math

from pydantic import Field

from lane_core.pipeline import Fields
from lane_core.settings import Settings
from steering_control.control.command import Command

SPEED_TIMEOUT_S = 1.0
THROTTLE_PER_SPEED = 0.04
"""About the throttle that holds each m/s on level ground."""
PEDAL_PER_ERROR = 0.3
PEDAL_PER_METRE_BEHIND = 0.05
LARGEST_TRIM = 0.3
SLOWING_SMOOTHING_S = 0.1
COASTING_M_S2 = 0.5
"""About how quickly a car slows with neither pedal pressed."""
FULL_BRAKING = 8.0
"""About the deceleration, in m/s², of a fully pressed brake."""


class CarlaSettings(Settings):
    full_lock: float = Field(
        math.radians(70),
        gt=0,
        le=1.6,
        description="Wheel angle at steer = 1 until vehicle_info gives it, rad",
    )
    speedometer: bool = Field(
        True, description="Hold the speed by the speedometer topic; without one, by the camera's motion"
    )


class CarlaControl:
    """Times are seconds on a steady clock."""

    def __init__(self, settings: CarlaSettings | None = None) -> None:
        self.settings = settings or CarlaSettings()
        self._full_lock = self.settings.full_lock
        self._speed = self._trim = self._smooth_speed = 0.0
        self._measured_at = self._controlled_at = -math.inf

    def measure_speed(self, speed: float, now: float) -> None:
        if math.isfinite(speed):
            self._speed, self._measured_at = speed, now

    def measure_lock(self, wheel_angles: list[float]) -> None:
        """The largest angle of each wheel, as vehicle_info has them."""
        self._full_lock = max((a for a in wheel_angles if 0 < a < math.pi / 2), default=self._full_lock)

    def is_blind(self, now: float) -> bool:
        return self.settings.speedometer and now - self._measured_at > SPEED_TIMEOUT_S

    def control(self, command: Command, now: float) -> Fields:
        """A carla_msgs/CarlaEgoVehicleControl, less the header."""
        duration, self._controlled_at = min(now - self._controlled_at, 0.1), now
        lead = (command.speed - self._smooth_speed) * math.exp(-duration / SLOWING_SMOOTHING_S)
        self._smooth_speed = command.speed - lead
        if not command.engaged or command.speed == 0:
            self._trim, pedal = 0.0, -command.acceleration / FULL_BRAKING
        else:
            error = command.speed - self._speed if now - self._measured_at <= SPEED_TIMEOUT_S else 0.0
            trim = self._trim + PEDAL_PER_METRE_BEHIND * error * duration
            self._trim = min(max(trim, -LARGEST_TRIM), LARGEST_TRIM)
            pedal = THROTTLE_PER_SPEED * command.speed + PEDAL_PER_ERROR * error + self._trim
            # Without this it would brake only once it is too fast, and with no measured speed never.
            slowing = min(max(-lead / SLOWING_SMOOTHING_S, 0.0), command.acceleration)
            if slowing > COASTING_M_S2:
                pedal = min(pedal, 0.0) - (slowing - COASTING_M_S2) / FULL_BRAKING
        return {
            "steer": min(max(-command.steering_angle / self._full_lock, -1.0), 1.0),
            "throttle": min(max(pedal, 0.0), 1.0),
            "brake": min(max(-pedal, 0.0), 1.0),
        }
