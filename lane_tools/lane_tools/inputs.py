"""What a command reads its frames from."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from lane_core.camera_settings import CameraSettings
from lane_core.errors import LanewayError

if TYPE_CHECKING:
    from lane_core.camera_rig import CameraRig
    from lane_core.sources import FrameSource

SLOWEST_FPS, FASTEST_FPS = 0.01, 1000


class InputCamera(CameraSettings):
    ground_frame: str = Field("base_footprint", description="The TF frame on the ground in a bag.")

    def rig(self) -> "CameraRig":
        from lane_core.camera_rig import CameraRig

        return CameraRig(self, self.ground_frame)


@dataclass(frozen=True)
class Input:
    path: Path
    camera: InputCamera
    topic: str | None = None
    fps: float | None = None
    odom_topic: str | None = None

    def files(self) -> list[Path]:
        return [self.path, Path(self.camera.file)] if self.camera.file else [self.path]

    def open(self, rig: "CameraRig") -> "FrameSource":
        from lane_core.sources import open_source

        if self.fps is not None and not SLOWEST_FPS <= self.fps <= FASTEST_FPS:
            raise LanewayError(f"--fps {self.fps:g} is outside {SLOWEST_FPS} to {FASTEST_FPS}")
        return open_source(self.path, rig, self.topic, self.fps, self.odom_topic)
