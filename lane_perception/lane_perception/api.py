"""The names that `lane_perception` offers at its top level."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lane_core.camera import Camera
from lane_core.camera_rig import CameraRig
from lane_core.camera_settings import CameraSettings
from lane_core.errors import LanewayError
from lane_core.motion.estimate import Odometry
from lane_core.pipeline import Frame
from lane_core.sources import open_source
from lane_perception.pipeline import LanePipeline, LaneSettings
from lane_perception.result import LaneResult

__all__ = ["Camera", "Frame", "LanePipeline", "LaneSettings", "Odometry", "find_lanes"]


def find_lanes(
    path: Path | str,
    settings: LaneSettings | None = None,
    *,
    topic: str | None = None,
    fps: float | None = None,
    **camera: Any,
) -> Iterator[tuple[Frame, LaneResult]]:
    """Each frame of an image, a folder, a video or a bag, with its lanes.

    For metres, describe the camera with `file`, or with `fov`, `height`, `pitch`, `roll` and `yaw` in degrees
    and metres. A damaged input raises LanewayError after the frames that could be read.
    """
    if "file" in camera:
        camera["file"] = str(camera["file"])
    source = open_source(path, CameraRig(CameraSettings.checked(camera)), topic, fps)
    pipeline = LanePipeline(settings)
    for frame in pipeline.prefetch(source):
        yield frame, pipeline.process(frame)
    if source.faults:
        raise LanewayError(str(source.faults))
