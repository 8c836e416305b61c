"""The vehicle that carries the camera. Its frame has its origin on the ground, under the rear axle."""

import math

from pydantic import Field

from lane_core.settings import Settings


class VehicleSettings(Settings):
    """Whatever needs the vehicle's size extends these, so that a name means the same to every node."""

    wheelbase: float = Field(2.7, gt=0, le=50, description="From the rear axle to the front one, m.")
    vehicle_width: float = Field(1.8, gt=0, le=10, description="Across the body, m.")
    front_overhang: float | None = Field(
        None,
        ge=0,
        le=20,
        description="From the front axle to the bumper, m. By default a third of the wheelbase.",
    )

    @property
    def vehicle_front(self) -> float:
        """Metres from the origin to the front bumper."""
        return self.wheelbase + (self.wheelbase / 3 if self.front_overhang is None else self.front_overhang)

    def curvature(self, steering_angle: float) -> float:
        """1/m of the rear axle's path with the road wheels at this angle. Both are positive to the left."""
        return math.tan(steering_angle) / self.wheelbase

    def steering_angle(self, curvature: float) -> float:
        return math.atan(self.wheelbase * curvature)


CAR = VehicleSettings()
"""A family car: what is assumed wherever the user says nothing else."""
