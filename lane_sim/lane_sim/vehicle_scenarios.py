"""What each vehicle preset drives in the simulator: its camera, and a road or a track of its size."""

import math
from dataclasses import replace
from typing import Literal

from pydantic import Field, model_validator

from lane_core.camera import Camera, Intrinsics, Mount
from lane_core.pose import Pose
from lane_core.vehicle import VehicleName, VehicleSettings
from lane_sim.roads.moving_traffic import Traffic
from lane_sim.roads.tape_tracks import tape_track
from lane_sim.scenarios import Scenario, ScenarioSettings, WorldName, make_scenario
from lane_sim.vehicle import CAR_CAMERA, Chassis

CAMERAS: dict[VehicleName, Camera] = {
    "car": CAR_CAMERA,
    "cart": replace(CAR_CAMERA, mount=Mount(1.1, math.radians(8), x=1.6)),
    "scale_car": Camera(
        Intrinsics.from_fov(640, 360, math.radians(120)), Mount(0.22, math.radians(22), x=0.15)
    ),
}


class VehicleScenarioSettings(ScenarioSettings, VehicleSettings):
    world: Literal[WorldName, "tape"] = Field(  # type: ignore[assignment]
        "gentle", description="A family of roads, an airfield, or a lap of tape in a room"
    )

    @model_validator(mode="after")
    def _vehicle_fits_its_world(self) -> "VehicleScenarioSettings":
        if (self.world == "tape") != (self.vehicle == "scale_car"):
            raise ValueError("the world tape and the vehicle scale_car go only with each other")
        if self.world == "tape" and self.traffic != "none":
            raise ValueError("traffic needs a road: the tape track has none")
        return self

    @property
    def chassis(self) -> Chassis:
        return Chassis(**self.model_dump(include=set(VehicleSettings.model_fields)))


class Lap(Scenario):
    @property
    def start(self) -> Pose:
        return self.route.pose_at(0.0)


def vehicle_scenario(settings: VehicleScenarioSettings) -> Scenario:
    if settings.world == "taxiway":
        return make_scenario(settings)
    camera = CAMERAS[settings.vehicle].resized(settings.image_width, settings.image_width * 9 // 16)
    if settings.world == "tape":
        track = tape_track(settings.seed)
        route, width = track.road.centre, track.road.lane_width
        scenario: Scenario = Lap(track.world, track.look, camera, route, width, 0.0, Traffic(route))
    else:
        scenario = make_scenario(settings)
    wheel_on_line = (scenario.lane_width - settings.vehicle_width) / 2
    return replace(scenario, camera=camera, tolerance=wheel_on_line)
