"""The worlds that the simulator node and Gazebo offer for driving, each with its vehicle and its truth."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
from pydantic import Field, model_validator

from lane_core.camera import Camera
from lane_core.lane_state import LaneState
from lane_core.pose import Pose
from lane_core.settings import Settings
from lane_core.vehicle import CAR
from lane_sim.airfields.layout import random_airfield
from lane_sim.airfields.scenery import airfield_world
from lane_sim.rendering.looks import random_look
from lane_sim.rendering.world import Look, World
from lane_sim.roads.layout import CentreLine, Road
from lane_sim.roads.moving_traffic import RoadUser, Traffic
from lane_sim.roads.ordinary_traffic import ordinary_traffic
from lane_sim.roads.tracks import START_STATION_M, make_track
from lane_sim.vehicle import CAR_CAMERA

WorldName: TypeAlias = Literal["gentle", "winding", "taxiway"]
TrafficName: TypeAlias = Literal["none", "ordinary", "stop_and_go"]

TAXI_CAMERA = replace(CAR_CAMERA, mount=replace(CAR_CAMERA.mount, height=2.5, pitch=np.radians(14).item()))
"""On the cab of a tug: low enough to see the line just ahead of the wheels."""
TAXI_TOLERANCE_M = 1.0
ORDINARY_SPEED = 8.0
"""m/s: less than the drivers' usual speed, so that they have to keep a gap."""
QUEUE_AHEAD_M, QUEUE_SPEED, QUEUE_BRAKING_M_S2 = 20.0, 5.0, 2.0
QUEUE_STOPS_AT_S, QUEUE_LEAVES_AT_S, QUEUE_PERIOD_S = 6.0, 22.0, 40.0
QUEUE_COLOR = (40.0, 40.0, 170.0)
GETTING_GOING_S = 6.0


class ScenarioSettings(Settings):
    world: WorldName = Field("gentle", description="A family of roads, or an airfield")
    seed: int = Field(0, ge=0, description="Chooses the layout and the look")
    length: float = Field(4000.0, ge=100, le=50_000, description="Of the road or the taxi route, m")
    image_width: int = Field(640, ge=160, le=3840, description="Pixels; the image is 16:9")
    traffic: TrafficName = Field(
        "none", description="stop_and_go is one car ahead that stops and moves off again"
    )

    @model_validator(mode="after")
    def _traffic_has_a_road(self) -> "ScenarioSettings":
        if self.world == "taxiway" and self.traffic != "none":
            raise ValueError("traffic needs a road: the taxiway has none")
        return self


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
    traffic: Traffic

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
        route = airfield.routes[0]
        return Scenario(world, random_look(rng), camera, route, 0.0, TAXI_TOLERANCE_M, Traffic(route))
    track = make_track(settings.world, settings.seed, settings.length)
    width = track.road.lane_width
    wheel_on_line = (width - CAR.vehicle_width) / 2
    camera = CAR_CAMERA.resized(*size)
    traffic = Traffic(track.road.centre, _road_users(settings, track.road))
    return Scenario(track.world, track.look, camera, track.road.centre, width, wheel_on_line, traffic)


def traffic_time(seconds_driven: float) -> float:
    """The time of the road users' scripts. They wait for the vehicle, and then gather speed as it does."""
    if seconds_driven < GETTING_GOING_S:
        return max(seconds_driven, 0.0) ** 2 / (2 * GETTING_GOING_S)
    return seconds_driven - GETTING_GOING_S / 2


def _road_users(settings: ScenarioSettings, road: Road) -> list[RoadUser]:
    if settings.traffic == "ordinary":
        rng, seconds = np.random.default_rng(settings.seed), settings.length / ORDINARY_SPEED
        users = ordinary_traffic(road, rng, START_STATION_M, ORDINARY_SPEED, seconds).users
        return [replace(user, scale=1.0) for user in users]  # In Gazebo one model plays many of them.
    if settings.traffic == "stop_and_go":
        car, start = (
            RoadUser("car", START_STATION_M + QUEUE_AHEAD_M, speed=QUEUE_SPEED, color=QUEUE_COLOR),
            0.0,
        )
        while car.station_at(start) < settings.length:
            car = car.braking(start + QUEUE_STOPS_AT_S, QUEUE_BRAKING_M_S2)
            car = car.moving_off(start + QUEUE_LEAVES_AT_S, QUEUE_SPEED)
            start += QUEUE_PERIOD_S
        return [car]
    return []
