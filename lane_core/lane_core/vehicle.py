"""The vehicle that carries the camera. Its frame has its origin on the ground, under the rear axle."""

import math

from pydantic import Field

from lane_core.settings import Settings

CAR_WHEELBASE_M = 2.7


class VehicleSettings(Settings):
    """Whatever needs the vehicle's size extends these, so that a name means the same to every node."""

    wheelbase: float = Field(CAR_WHEELBASE_M, gt=0, le=50, description="From rear axle to front axle, m.")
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

    @property
    def length_scale(self) -> float:
        """What a distance that suits a car is multiplied by: less than 1 for a smaller vehicle."""
        return min(self.wheelbase / CAR_WHEELBASE_M, 1.0)

    @property
    def speed_scale(self) -> float:
        """The same for a speed, so that braking distances shrink with the vehicle."""
        return math.sqrt(self.length_scale)

    def curvature(self, steering_angle: float) -> float:
        """1/m of the rear axle's path with the road wheels at this angle. Both are positive to the left."""
        return math.tan(steering_angle) / self.wheelbase

    def steering_angle(self, curvature: float) -> float:
        return math.atan(self.wheelbase * curvature)


CAR = VehicleSettings()
"""A family car: what is assumed wherever the user says nothing else."""
