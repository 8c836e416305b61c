"""How far and how quickly any source may steer and accelerate."""

import math

from pydantic import Field

from lane_core.settings import Settings
from steering_control.control.demand import Demand


class Limits(Settings):
    speed: float = Field(15.0, gt=0, le=60, description="Top speed, m/s")
    steering_angle: float = Field(0.5, gt=0, le=1.4, description="Largest road wheel angle, rad")
    steering_rate: float = Field(0.7, gt=0, le=10, description="Fastest turn of the road wheels, rad/s")
    lateral_acceleration: float = Field(3.5, gt=0, le=10, description="Hardest cornering, m/s²")
    acceleration: float = Field(2.0, gt=0, le=10, description="Hardest speeding up, m/s²")
    braking: float = Field(4.0, gt=0, le=10, description="Hardest slowing down, m/s²")


def limited(demand: Demand, present: Demand, duration: float, limits: Limits, wheelbase: float) -> Demand:
    """The nearest to `demand` that `duration` seconds allow. If `present` is within the limits, so is this.

    A bend too tight for the speed slows the vehicle, and the wheels turn further as it slows.
    """
    wanted_angle = _clamp(demand.steering_angle, -limits.steering_angle, limits.steering_angle)
    # The wheels may still be unwinding, so their present angle bounds the speed too.
    sharpest = math.tan(max(abs(wanted_angle), abs(present.steering_angle), 1e-9)) / wheelbase
    wanted_speed = _clamp(
        demand.speed, 0.0, min(limits.speed, math.sqrt(limits.lateral_acceleration / sharpest))
    )
    speed = present.speed + _clamp(
        wanted_speed - present.speed, -limits.braking * duration, limits.acceleration * duration
    )
    grip = math.atan2(limits.lateral_acceleration * wheelbase, speed * speed)
    turn = limits.steering_rate * duration
    angle = present.steering_angle + _clamp(
        _clamp(wanted_angle, -grip, grip) - present.steering_angle, -turn, turn
    )
    return Demand(angle, speed)


def _clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
