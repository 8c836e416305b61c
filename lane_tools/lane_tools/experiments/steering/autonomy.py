"""Closed loop over a recording, as Bojarski et al. (2016) scored PilotNet.

A simulated car keeps abreast of the recorded one. Each frame is redrawn from where it is, and steers it.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from lane_core.camera import Camera
from lane_core.errors import LanewayError
from lane_core.motion.estimate import Motion, Odometry
from lane_core.pipeline import LONGEST_PAUSE_S, Frame
from lane_core.pose import Pose
from lane_core.vehicle import VehicleSettings
from lane_sim.vehicle import Chassis, SimulatedVehicle
from steering_control.view import same_ground

Steer: TypeAlias = Callable[[Frame], float | None]
"""The road-wheel angle for a frame, which carries odometry; None for a refusal."""

LARGEST_OFFSET_M, INTERVENTION_S = 1.0, 6.0
"""As in the paper: a person takes over this far from the path, and needs this long to hand back."""
LONGEST_REFUSAL_S = 0.5
SLOWEST_M_S = 1.0
GRID = (160, 120)
"""The points at which the redrawing is exact."""


class Intervention(NamedTuple):
    time: float
    """Seconds since the first frame."""
    cause: str


@dataclass
class Autonomy:
    seconds: float = 0.0
    unscored_seconds: float = 0.0
    """The recorded vehicle stood or reversed, or its motion was unknown."""
    interventions: list[Intervention] = field(default_factory=list)
    offsets: list[float] = field(default_factory=list)
    """Metres to the left of the recorded path, at each frame."""

    def figures(self) -> dict[str, object]:
        return {
            "autonomy": max(1 - len(self.interventions) * INTERVENTION_S / self.seconds, 0.0),
            "seconds": self.seconds,
            "unscored_seconds": self.unscored_seconds,
            "rms_offset": float(np.sqrt(np.mean(np.square(self.offsets)))),
            "largest_offset": float(np.max(np.abs(self.offsets))),
            "interventions": [entry._asdict() for entry in self.interventions],
        }


def score_autonomy(
    recording: Iterable[Frame], new_driver: Callable[[], Steer], vehicle: VehicleSettings, offset: float = 0.0
) -> Autonomy:
    """Frames need a camera, and odometry to be scored. The car starts `offset` metres to the left."""
    largest_offset = LARGEST_OFFSET_M * vehicle.length_scale
    if not abs(offset) < largest_offset:
        raise LanewayError(f"--offset must be less than {largest_offset:.3g} m, where a person takes over")
    score, car, first, latest = Autonomy(), None, None, 0.0
    for frame in recording:
        if first is None:
            first = latest = frame.stamp
        elapsed, latest = frame.stamp - latest, frame.stamp
        is_moving = frame.odometry is not None and frame.odometry.speed >= SLOWEST_M_S * vehicle.speed_scale
        if not is_moving or not 0 <= elapsed <= LONGEST_PAUSE_S:
            score.unscored_seconds += max(elapsed, 0.0)
            continue
        assert frame.odometry is not None
        if car is None:
            car = _Car(new_driver(), vehicle, frame.odometry, offset)
        else:
            car.keep_abreast(frame.odometry, elapsed)
        score.seconds += elapsed
        score.offsets.append(car.body.pose.y)
        is_astray = abs(car.body.pose.y) > largest_offset
        if is_astray or car.unanswered > LONGEST_REFUSAL_S:
            cause = "left the path" if is_astray else "the driver refused"
            score.interventions.append(Intervention(frame.stamp - first, cause))
            car = _Car(new_driver(), vehicle, frame.odometry)
            car.unanswered = 0.0 if is_astray else LONGEST_REFUSAL_S - INTERVENTION_S
        car.look(frame, elapsed)
    if not score.seconds:
        raise LanewayError("nothing can be scored: the vehicle is never known to drive forward")
    return score


class _Car:
    """Its pose is in the recorded vehicle's frame. A person drives it until the driver first answers."""

    def __init__(
        self, steer: Steer, vehicle: VehicleSettings, odometry: Odometry, offset: float = 0.0
    ) -> None:
        angle = vehicle.steering_angle(odometry.yaw_rate / odometry.speed)
        chassis = Chassis(wheelbase=vehicle.wheelbase)
        self.body = SimulatedVehicle(Pose(y=offset), odometry.speed, angle, chassis)
        self.unanswered = 0.0
        """Seconds."""
        self._steer = steer
        self._command: float | None = None

    def look(self, frame: Frame, elapsed: float) -> None:
        seen = replace(
            seen_from(frame, self.body.pose), odometry=Odometry(self.body.speed, self.body.yaw_rate)
        )
        if (angle := self._steer(seen)) is None:
            self.unanswered += elapsed
        else:
            self._command, self.unanswered = angle, 0.0

    def keep_abreast(self, odometry: Odometry, elapsed: float) -> None:
        body = self.body
        body.speed = odometry.speed
        if self._command is None:
            body.steering_angle = body.chassis.steering_angle(odometry.yaw_rate / odometry.speed)
        elif elapsed:
            body.step(self._command, odometry.speed, elapsed)
            recorded = Motion(True, *odometry).travel(elapsed)
            aside = float(recorded.to_vehicle(np.array(body.pose[:2]))[1])
            body.pose = Pose(0.0, aside, body.pose.yaw - recorded.yaw)


def seen_from(frame: Frame, pose: Pose) -> Frame:
    """As from a vehicle at `pose`, with no lens distortion. All below the horizon is taken for ground."""
    assert frame.camera is not None
    lens, mount = (
        replace(frame.camera.intrinsics, distortion=(), distortion_model="plumb_bob"),
        frame.camera.mount,
    )
    x, y = pose.to_world(mount.position[:2]).tolist()
    moved = Camera(lens, replace(mount, x=x, y=y, yaw=mount.yaw + pose.yaw))
    pixels = cv2.resize(same_ground(moved.resized(*GRID), frame.camera).astype(np.float32), moved.size)
    image = cv2.remap(frame.image, pixels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
    return replace(frame, image=image, camera=Camera(lens, mount))
