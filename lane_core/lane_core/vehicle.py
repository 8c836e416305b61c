"""The vehicle that carries the camera. Its frame has its origin on the ground, under the rear axle."""

import math
from typing import Any, Literal, TypeAlias

from pydantic import Field, model_validator

from lane_core.settings import Settings

VehicleName: TypeAlias = Literal["car", "cart", "scale_car"]

CAR_WHEELBASE_M = 2.7
VEHICLE_HELP = "A preset for the size, lane widths, speeds and limits. Values that you give win over it."
PRESETS: dict[VehicleName, dict[str, Any]] = {
    "car": {},
    "cart": {
        "wheelbase": 1.65,
        "vehicle_width": 1.2,
        "min_lane_width": 1.5,
        "max_lane_width": 4.5,
        "limits.speed": 6.0,
        "limits.lateral_acceleration": 2.5,
        "follower.speed": 4.0,
        "follower.cornering": 1.2,
        "follower.response_distance": 2.5,
        "world": "winding",
    },
    "scale_car": {
        "wheelbase": 0.26,
        "vehicle_width": 0.19,
        "min_lane_width": 0.2,
        "max_lane_width": 1.15,
        "limits.speed": 2.0,
        "limits.steering_angle": 0.45,
        "limits.steering_rate": 3.0,
        "follower.speed": 1.0,
        "follower.cornering": 0.6,
        "follower.response_time": 0.5,
        "follower.response_distance": 0.45,
        "world": "tape",
        "image_width": 320,
    },
}
"""How a vehicle's defaults differ from a car's, by parameter name. Gaps and ranges follow the wheelbase."""


class VehicleSettings(Settings):
    """Whatever needs the vehicle's size extends these, so that a name means the same to every node."""

    vehicle: VehicleName = Field("car", description=VEHICLE_HELP)
    wheelbase: float = Field(CAR_WHEELBASE_M, gt=0, le=50, description="From rear axle to front axle, m.")
    vehicle_width: float = Field(1.8, gt=0, le=10, description="Across the body, m.")
    front_overhang: float | None = Field(
        None,
        ge=0,
        le=20,
        description="From the front axle to the bumper, m. By default a third of the wheelbase.",
    )

    @model_validator(mode="after")
    def _follow_preset(self) -> "VehicleSettings":
        for name, value in PRESETS[self.vehicle].items():
            _change_default(self, name, value)
        return self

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


def _change_default(settings: Settings, dotted_name: str, value: Any) -> None:
    """If these settings have that name. The value still counts as not given, so another preset can follow."""
    name, _, rest = dotted_name.partition(".")
    values = vars(settings)
    if name in values and rest:
        values[name] = values[name].model_copy()  # Other settings may share the group.
        _change_default(values[name], rest, value)
    elif name in values and name not in settings.model_fields_set:
        values[name] = value


CAR = VehicleSettings()
"""A family car: what is assumed wherever the user says nothing else."""
