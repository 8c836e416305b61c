"""A kinematic bicycle whose steering and speed lag behind their commands."""

import math
from dataclasses import dataclass, field

from lane_core.camera import Camera, Intrinsics, Mount
from lane_core.pose import Pose
from lane_core.vehicle import VehicleSettings

LONGEST_STEP_S = 0.025
SUSPENSION_LAG_S = 0.3
CAR_CAMERA = Camera(Intrinsics.from_fov(640, 360, math.radians(80)), Mount(1.4, math.radians(5), x=1.5))
"""Behind the simulated car's windscreen. The shipped `sim` model learnt from this camera."""


class Chassis(VehicleSettings):
    """A vehicle's size, and how it answers commands, in metres, seconds and radians."""

    max_steering_angle: float = 0.5
    steering_lag: float = 0.15
    """The time constant with which the road wheels follow their command."""
    max_acceleration: float = 2.5
    max_braking: float = 8.0
    speed_lag: float = 0.0
    """The time constant with which the speed follows its command."""
    speed_gain: float = 1.0
    """The speed that it settles at, as a share of its command."""


@dataclass
class SimulatedVehicle:
    pose: Pose = field(default_factory=Pose)
    """The middle of the rear axle."""
    speed: float = 0.0
    steering_angle: float = 0.0
    """Of the road wheels, left positive."""
    chassis: Chassis = field(default_factory=Chassis)
    acceleration: float = 0.0
    """Smoothed as the suspension smooths it."""

    @property
    def yaw_rate(self) -> float:
        return self.speed * self.chassis.curvature(self.steering_angle)

    def step(self, steering_angle: float, speed: float, duration: float, braking: float = math.inf) -> None:
        """Hold this command for `duration` seconds. It slows down no harder than `braking`."""
        lock, braking = self.chassis.max_steering_angle, min(braking, self.chassis.max_braking)
        steps = math.ceil(duration / LONGEST_STEP_S)
        for _ in range(steps):
            self._advance(min(max(steering_angle, -lock), lock), speed, braking, duration / steps)

    def _advance(self, steering_angle: float, speed: float, braking: float, dt: float) -> None:
        chassis = self.chassis
        lagging = math.exp(-dt / chassis.steering_lag) if chassis.steering_lag else 0.0
        self.steering_angle = steering_angle + (self.steering_angle - steering_angle) * lagging
        change = speed * chassis.speed_gain - self.speed
        if chassis.speed_lag and speed:  # A stop is the brakes' work, which do not ease off.
            change *= -math.expm1(-dt / chassis.speed_lag)
        change = min(max(change, -braking * dt), chassis.max_acceleration * dt)
        self.speed += change
        self.acceleration += (change - self.acceleration * dt) / SUSPENSION_LAG_S
        x, y, yaw = self.pose
        turn, distance = self.yaw_rate * dt, self.speed * dt
        chord = yaw + turn / 2
        self.pose = Pose(x + distance * math.cos(chord), y + distance * math.sin(chord), yaw + turn)
