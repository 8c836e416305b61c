"""What a run is made of: a seeded road, camera and vehicle, and what happens to them."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from lane_core.camera import Camera, Intrinsics, Mount
from lane_sim.roads.moving_traffic import RoadUser
from lane_sim.roads.tracks import START_STATION_M, DrivingTrack, Family, make_track
from lane_sim.vehicle import CAR_CAMERA, Chassis

Fault: TypeAlias = Literal[
    "",
    "repeated buffers",
    "frozen under a clock",
    "frozen with noise",
    "knocked",
    "mirrored",
    "no paint",
    "dropped frames",
    "text",
    "wild command",
    "stuck steering",
]

ENGAGING_S = 3.0
"""A person drives until then, which is long enough for the mount to be confirmed on a straight."""
EVENT_S = 6.0
SPEEDS: dict[Family, tuple[float, float]] = {"gentle": (9.0, 15.0), "winding": (6.0, 8.3)}
"""m/s, up to what the family's tightest bend allows."""
GENTLE_CHANCE, FAST_CAMERA_CHANCE = 0.7, 0.15
FOV_DEG, HEIGHT_M, PITCH_DEG = (60.0, 100.0), (1.2, 1.8), (1.0, 7.0)
STEERING_LAG_S, SPEED_LAG_S, SPEED_GAIN = (0.1, 0.25), (0.0, 0.5), (0.95, 1.05)
RUN_OUT_M = 400.0


@dataclass(frozen=True, eq=False)
class Stage:
    seed: int
    track: DrivingTrack
    camera: Camera
    """As the detector is told it is."""
    frame_period: float
    chassis: Chassis
    speed: float
    """m/s that the driver is set to."""
    seconds: float
    has_odometry: bool = True
    driver: str = "follower"
    """Or a steering model."""
    start_speed: float | None = None
    """At which a person drives until the engagement; by default `speed`."""
    users: tuple[RoadUser, ...] = ()
    fault: Fault = ""
    fault_begins: float = EVENT_S
    mount_yaw_error: float = 0.0

    @property
    def side(self) -> int:
        """+1 or -1, for whatever can happen to the left or to the right."""
        return 1 if self.seed % 2 else -1

    def fault_at(self, time: float) -> Fault:
        return self.fault if time >= self.fault_begins else ""

    def bumper_at(self, time: float) -> float:
        """The station that the vehicle's front reaches if nothing slows it."""
        return START_STATION_M + self.chassis.vehicle_front + self.speed * time


def empty_stage(seed: int, seconds: float, speed: float | None = None, family: Family | None = None) -> Stage:
    rng = np.random.default_rng(seed)
    is_gentle = rng.random() < GENTLE_CHANCE
    family = family or ("gentle" if is_gentle else "winding")
    speed = speed or rng.uniform(*SPEEDS[family])
    lens = Intrinsics.from_fov(*CAR_CAMERA.size, math.radians(rng.uniform(*FOV_DEG)))
    mount = Mount(rng.uniform(*HEIGHT_M), math.radians(rng.uniform(*PITCH_DEG)), x=CAR_CAMERA.mount.x)
    chassis = Chassis(
        steering_lag=rng.uniform(*STEERING_LAG_S),
        speed_lag=rng.uniform(*SPEED_LAG_S),
        speed_gain=rng.uniform(*SPEED_GAIN),
    )
    period = 0.05 if rng.random() < FAST_CAMERA_CHANCE else 0.1
    track = make_track(family, seed, seconds * speed * SPEED_GAIN[1] + RUN_OUT_M)
    return Stage(seed, track, Camera(lens, mount), period, chassis, speed, seconds)
