"""The rendered drives that the lane pipeline is scored on."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
from numpy.random import Generator

from lane_core.camera import Camera, Intrinsics, Mount
from lane_core.motion.estimate import Odometry
from lane_core.pipeline import Frame
from lane_perception.pipeline import LaneSettings
from lane_sim.rendering.looks import Weather
from lane_sim.roads.conditions import PLAIN, Conditions, Knock
from lane_sim.roads.drives import Drive, DriveFrame, Manoeuvre, road_drive
from lane_tools.experiments.tracking import Kind

SECONDS: dict[Kind, float] = {
    "centred": 60,
    "drift": 8,
    "lane_change": 14,
    "calibration": 10,
    "hairpin": 16,
    "scale": 12,
    "exit": 16,
    "bounce": 10,
    "knock": 14,
    "parked": 8,
    "seams": 12,
    "hills": 14,
    "traffic": 14,
}
KINDS = tuple(SECONDS)
PLAIN_KINDS = KINDS[:4]
MANOEUVRES: dict[Kind, Manoeuvre] = {"drift": "drift", "lane_change": "lane_change"}
SEEDS_PER_KIND = 10**9
IMAGE_SIZE = (640, 360)
WRONG_PITCH_DEG, WRONG_YAW_DEG = 3.0, 2.0
HAIRPIN_RADIUS_M, HILL_RADIUS_M = (10.0, 15.0), (1000.0, 3000.0)
EXIT_ANGLE_DEG, PARKED_ANGLE_DEG = (1.0, 8.0), (3.0, 6.0)
BOUNCE_DEG, KNOCK_DEG, KNOCK_TIME_S = 1.0, 4.0, 7.0
SMALL_SCALE, SMALL_SPEED, STREET_SPEED = 0.1, (0.5, 0.9), (7.0, 14.0)
SCALED_SETTINGS = ("wheelbase", "vehicle_width", "min_lane_width", "max_lane_width")
# Standard deviations: of the wheels' share of error in speed, and of the gyro's bias and noise in rad/s.
WHEEL_SIZE_ERROR, GYRO_BIAS, GYRO_NOISE = 0.01, 0.001, 0.002


@dataclass(frozen=True)
class TrackingTrial:
    """To run one: `pipeline = LanePipeline(trial.settings(LaneSettings()))`, and then `trial.frames()`."""

    kind: Kind
    seed: int
    fps: float
    odometry: bool = False
    """Whether the frames bring the vehicle's speed and yaw rate."""

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.seed}-{self.fps:g}fps" + ("-odometry" if self.odometry else "")

    @property
    def scale(self) -> float:
        return SMALL_SCALE if self.kind == "scale" else 1.0

    def drive(self) -> Drive:
        """Each seed has a camera and a road of its own, and the weathers take turns."""
        index = KINDS.index(self.kind)
        is_plain = self.kind in PLAIN_KINDS
        seed = self.seed * len(PLAIN_KINDS) + index if is_plain else index * SEEDS_PER_KIND + self.seed
        rng = np.random.default_rng([seed, 0xCA])
        fov, pitch, yaw = np.radians(rng.uniform((55, 0, -2), (100, 7, 2))).tolist()
        height, x, y = (self.scale * rng.uniform((1.2, 0, -0.3), (2.2, 2, 0.3))).tolist()
        camera = Camera(Intrinsics.from_fov(*IMAGE_SIZE, fov), Mount(height, pitch, yaw=yaw, x=x, y=y))
        weather = get_args(Weather)[self.seed % len(get_args(Weather))]
        conditions = PLAIN if is_plain else replace(self._conditions(rng), textured=bool(rng.random() < 0.5))
        manoeuvre = MANOEUVRES.get(self.kind, "centred")
        return road_drive(camera, seed, SECONDS[self.kind], self.fps, manoeuvre, weather, conditions)

    def told(self, camera: Camera) -> Camera:
        """The camera as the pipeline is given it."""
        if self.kind != "calibration":
            return camera
        pitch = camera.mount.pitch + math.radians(WRONG_PITCH_DEG) * (-1) ** self.seed
        yaw = camera.mount.yaw + math.radians(WRONG_YAW_DEG) * (-1) ** (self.seed // 2)
        return replace(camera, mount=replace(camera.mount, pitch=pitch, yaw=yaw))

    def settings(self, usual: LaneSettings) -> LaneSettings:
        """For a vehicle and lanes of this trial's size."""
        return usual.model_copy(update={name: getattr(usual, name) * self.scale for name in SCALED_SETTINGS})

    def frames(self) -> Iterator[tuple[DriveFrame, Frame]]:
        """The truth, and what the pipeline gets."""
        drive, rng = self.drive(), np.random.default_rng([self.seed, 0x0D])
        camera, gain, bias = (
            self.told(drive.camera),
            rng.normal(1, WHEEL_SIZE_ERROR),
            rng.normal(0, GYRO_BIAS),
        )
        for truth in drive.frames():
            speed, yaw_rate = truth.odometry
            sensed = (
                Odometry(speed * gain, yaw_rate + rng.normal(bias, GYRO_NOISE)) if self.odometry else None
            )
            yield truth, Frame(truth.image, truth.stamp, camera=camera, odometry=sensed)

    def _conditions(self, rng: Generator) -> Conditions:
        side = (-1) ** self.seed
        match self.kind:
            case "hairpin":
                return Conditions(hairpin_radius=side * rng.uniform(*HAIRPIN_RADIUS_M))
            case "scale":
                radius = side * rng.uniform(*HAIRPIN_RADIUS_M)
                return Conditions(hairpin_radius=radius, speed=rng.uniform(*SMALL_SPEED), scale=self.scale)
            case "exit":
                return Conditions(exit_angle=side * math.radians(rng.uniform(*EXIT_ANGLE_DEG)))
            case "bounce":
                return Conditions(bounce=math.radians(BOUNCE_DEG))
            case "knock":
                axis = ("pitch", "yaw")[self.seed // 2 % 2]
                return Conditions(knock=Knock(KNOCK_TIME_S, **{axis: side * math.radians(KNOCK_DEG)}))
            case "parked":
                return Conditions(parked_at=side * math.radians(rng.uniform(*PARKED_ANGLE_DEG)), traffic=True)
            case "seams":
                return Conditions(speed=rng.uniform(*STREET_SPEED), painted=False, seams=True)
            case "hills":
                return Conditions(hill_radius=rng.uniform(*HILL_RADIUS_M))
            case _:
                return Conditions(traffic=True)


def plan(
    minutes: int,
    drives: int,
    fps: float,
    first_seed: int,
    kinds: Sequence[Kind] = KINDS,
    odometry: bool = False,
) -> list[TrackingTrial]:
    """The long centred drives come last."""
    counts: dict[Kind, int] = {"drift": 2 * drives, "centred": minutes}
    return [
        TrackingTrial(kind, first_seed + index, fps, odometry)
        for kind in sorted(kinds, key=lambda kind: kind == "centred")
        for index in range(counts.get(kind, drives))
    ]
