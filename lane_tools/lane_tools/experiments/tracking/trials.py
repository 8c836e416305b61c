"""The rendered drives that the lane pipeline is scored on."""

import math
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from lane_core.camera import Camera, Intrinsics, Mount
from lane_sim.rendering.looks import Weather
from lane_sim.roads.drives import Drive, road_drive

Kind = Literal["centred", "drift", "lane_change", "calibration"]
SECONDS: dict[Kind, float] = {"centred": 60, "drift": 8, "lane_change": 14, "calibration": 10}
IMAGE_SIZE = (640, 360)
WRONG_PITCH_DEG, WRONG_YAW_DEG = 3.0, 2.0


@dataclass(frozen=True)
class TrackingTrial:
    kind: Kind
    seed: int
    fps: float

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.seed}-{self.fps:g}fps"

    def drive(self) -> Drive:
        """Each seed has a camera and a road of its own, and the weathers take turns."""
        seed = self.seed * len(SECONDS) + list(SECONDS).index(self.kind)
        rng = np.random.default_rng([seed, 0xCA])
        fov, pitch, yaw = np.radians(rng.uniform((55, 0, -2), (100, 7, 2))).tolist()
        mount = Mount(rng.uniform(1.2, 2.2), pitch, yaw=yaw, x=rng.uniform(0, 2), y=rng.uniform(-0.3, 0.3))
        camera = Camera(Intrinsics.from_fov(*IMAGE_SIZE, fov), mount)
        weather = get_args(Weather)[self.seed % len(get_args(Weather))]
        manoeuvre = "centred" if self.kind == "calibration" else self.kind
        return road_drive(camera, seed, SECONDS[self.kind], self.fps, manoeuvre, weather)

    def told(self, camera: Camera) -> Camera:
        """The camera as the pipeline is given it."""
        if self.kind != "calibration":
            return camera
        pitch = camera.mount.pitch + math.radians(WRONG_PITCH_DEG) * (-1) ** self.seed
        yaw = camera.mount.yaw + math.radians(WRONG_YAW_DEG) * (-1) ** (self.seed // 2)
        return replace(camera, mount=replace(camera.mount, pitch=pitch, yaw=yaw))


def plan(minutes: int, drives: int, fps: float, first_seed: int) -> list[TrackingTrial]:
    counts: dict[Kind, int] = {
        "calibration": drives,
        "drift": 2 * drives,
        "lane_change": drives,
        "centred": minutes,
    }
    return [
        TrackingTrial(kind, first_seed + index, fps)
        for kind, count in counts.items()
        for index in range(count)
    ]
