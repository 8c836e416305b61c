"""A kinematic bicycle whose steering and speed lag behind their commands."""

import math
from dataclasses import dataclass, field

from lane_core.camera import Camera, Intrinsics, Mount
from lane_core.pose import Pose
from lane_core.vehicle import VehicleSettings

LONGEST_STEP_S = 0.025
CAR_CAMERA = Camera(Intrinsics.from_fov(640, 360, math.radians(80)), Mount(1.4, math.radians(5), x=1.5))
"""Behind the simulated car's windscreen. The shipped `sim` model learnt from this camera."""


class Chassis(VehicleSettings):
    """A vehicle's size, and how it answers commands, in metres, seconds and radians."""

    max_steering_angle: float = 0.5
    steering_lag: float = 0.15
    """The time constant with which the road wheels follow their command."""
    max_acceleration: float = 2.5
    max_braking: float = 6.0


@dataclass
class SimulatedVehicle:
    pose: Pose = field(default_factory=Pose)
    """The middle of the rear axle."""
    speed: float = 0.0
    steering_angle: float = 0.0
    """Of the road wheels, left positive."""
    chassis: Chassis = field(default_factory=Chassis)

    @property
    def yaw_rate(self) -> float:
        return self.speed * self.chassis.curvature(self.steering_angle)

    def step(self, steering_angle: float, speed: float, duration: float) -> None:
        """Hold this command for `duration` seconds."""
        lock = self.chassis.max_steering_angle
        steps = math.ceil(duration / LONGEST_STEP_S)
        for _ in range(steps):
            self._advance(min(max(steering_angle, -lock), lock), speed, duration / steps)

    def _advance(self, steering_angle: float, speed: float, dt: float) -> None:
        chassis = self.chassis
        lagging = math.exp(-dt / chassis.steering_lag) if chassis.steering_lag else 0.0
        self.steering_angle = steering_angle + (self.steering_angle - steering_angle) * lagging
        self.speed += min(max(speed - self.speed, -chassis.max_braking * dt), chassis.max_acceleration * dt)
        x, y, yaw = self.pose
        turn, distance = self.yaw_rate * dt, self.speed * dt
        chord = yaw + turn / 2
        self.pose = Pose(x + distance * math.cos(chord), y + distance * math.sin(chord), yaw + turn)
