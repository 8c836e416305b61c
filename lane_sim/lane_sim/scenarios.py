"""The worlds that the simulator node and Gazebo offer for driving, each with its vehicle and its truth."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
from pydantic import Field

from lane_core.camera import Camera
from lane_core.lane_state import LaneState
from lane_core.pose import Pose
from lane_core.settings import Settings
from lane_core.vehicle import CAR
from lane_sim.airfields.layout import random_airfield
from lane_sim.airfields.scenery import airfield_world
from lane_sim.rendering.looks import random_look
from lane_sim.rendering.world import Look, World
from lane_sim.roads.layout import CentreLine
from lane_sim.roads.tracks import START_STATION_M, make_track
from lane_sim.vehicle import CAR_CAMERA

WorldName: TypeAlias = Literal["gentle", "winding", "taxiway"]

TAXI_CAMERA = replace(CAR_CAMERA, mount=replace(CAR_CAMERA.mount, height=2.5, pitch=np.radians(14).item()))
"""On the cab of a tug: low enough to see the line just ahead of the wheels."""
TAXI_TOLERANCE_M = 1.0


class ScenarioSettings(Settings):
    world: WorldName = Field("gentle", description="A family of roads, or an airfield")
    seed: int = Field(0, ge=0, description="Chooses the layout and the look")
    length: float = Field(4000.0, ge=100, le=50_000, description="Of the road or the taxi route, m")
    image_width: int = Field(640, ge=160, le=3840, description="Pixels; the image is 16:9")


@dataclass(frozen=True, eq=False)
class Scenario:
    world: World
    look: Look
    camera: Camera
    route: CentreLine
    lane_width: float
    """Zero on a taxiway."""
    tolerance: float
    """Further than this many metres from the route is a departure."""

    @property
    def start(self) -> Pose:
        return self.route.pose_at(START_STATION_M)

    def state_at(self, pose: Pose) -> LaneState:
        return self.route.state_at(pose, self.lane_width)


def make_scenario(settings: ScenarioSettings) -> Scenario:
    size = settings.image_width, settings.image_width * 9 // 16
    if settings.world == "taxiway":
        rng = np.random.default_rng(settings.seed)
        airfield = random_airfield(rng, settings.length)
        world, camera = airfield_world(airfield, rng), TAXI_CAMERA.resized(*size)
        return Scenario(world, random_look(rng), camera, airfield.routes[0], 0.0, TAXI_TOLERANCE_M)
    track = make_track(settings.world, settings.seed, settings.length)
    width = track.road.lane_width
    wheel_on_line = (width - CAR.vehicle_width) / 2
    camera = CAR_CAMERA.resized(*size)
    return Scenario(track.world, track.look, camera, track.road.centre, width, wheel_on_line)
