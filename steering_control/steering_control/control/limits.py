"""How far and how quickly any source may steer and accelerate."""

import math
from typing import NamedTuple

from pydantic import Field

from lane_core.settings import Settings
from steering_control.control.demand import Demand

GENTLE_BRAKING_M_S2 = 1.6
"""For slowing down when nothing is in the way."""


class CommandLimits(Settings):
    """Those that one command shows by itself, so that the gate can check them too."""

    speed: float = Field(15.0, gt=0, le=60, description="Top speed, m/s")
    steering_angle: float = Field(0.5, gt=0, le=1.4, description="Largest road wheel angle, rad")
    lateral_acceleration: float = Field(3.5, gt=0, le=10, description="Hardest cornering, m/s²")


class Limits(CommandLimits):
    steering_rate: float = Field(0.7, gt=0, le=10, description="Fastest turn of the road wheels, rad/s")
    acceleration: float = Field(2.0, gt=0, le=10, description="Hardest speeding up, m/s²")
    braking: float = Field(4.0, gt=0, le=10, description="Hardest slowing down in ordinary driving, m/s²")
    emergency_braking: float = Field(8.0, gt=0, le=10, description="Hardest braking to avoid contact, m/s²")

    @property
    def hardest_braking(self) -> float:
        return max(self.braking, self.emergency_braking)


class Restraint(NamedTuple):
    """What the situation allows, whatever the source asks for."""

    speed: float = math.inf
    """m/s to slow down to, gently."""
    acceleration: float = math.inf
    """m/s². A negative one brakes, up to the emergency limit."""
    measured_speed: float = 0.0
    """A vehicle that is faster than it was told may corner no harder for that."""


UNRESTRAINED = Restraint()


def limited(
    demand: Demand,
    present: Demand,
    duration: float,
    limits: Limits,
    wheelbase: float,
    restraint: Restraint = UNRESTRAINED,
) -> Demand:
    """The nearest to `demand` that `duration` seconds allow. If `present` is within the limits, so is this.

    A bend too tight for the speed slows the vehicle, and the wheels turn further as it slows.
    """
    wanted_angle = clamp(demand.steering_angle, -limits.steering_angle, limits.steering_angle)
    # The wheels may still be unwinding, so their present angle bounds the speed too.
    sharpest = math.tan(max(abs(wanted_angle), abs(present.steering_angle), 1e-9)) / wheelbase
    fastest = min(limits.speed, math.sqrt(limits.lateral_acceleration / sharpest))
    # It slows gently for a wish, firmly for a limit, and as hard as it must for what is in the way.
    gentle_braking = min(GENTLE_BRAKING_M_S2, limits.braking)
    for_wish = max(min(demand.speed, restraint.speed), present.speed - gentle_braking * duration)
    for_limit = max(fastest, present.speed - limits.braking * duration)
    acceleration = clamp(restraint.acceleration, -limits.hardest_braking, limits.acceleration)
    speed = max(min(for_wish, for_limit, present.speed + acceleration * duration), 0.0)

    grip = grip_angle(max(speed, restraint.measured_speed), limits, wheelbase)
    turn = limits.steering_rate * duration
    angle = present.steering_angle + clamp(
        clamp(wanted_angle, -grip, grip) - present.steering_angle, -turn, turn
    )
    return Demand(angle, speed)


def grip_angle(speed: float, limits: CommandLimits, wheelbase: float) -> float:
    """The largest road wheel angle at this speed."""
    return min(math.atan2(limits.lateral_acceleration * wheelbase, speed * speed), limits.steering_angle)


def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
