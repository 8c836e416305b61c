"""A camera's mount to and from /tf_static. The mount is fixed, so no TF buffer is needed."""

import math
from typing import Any

import cv2
import numpy as np

from lane_core.arrays import Array
from lane_core.camera import BODY_FROM_OPTICAL, Mount
from lane_core.errors import LanewayError
from lane_core.pipeline import Fields

TF_MESSAGE_TYPE = "tf2_msgs/msg/TFMessage"
WORLD_FRAME = "odom"
GROUND_FRAME = "base_footprint"
CAMERA_FRAME = "camera_optical_frame"
SKYWARD = math.cos(math.radians(45))
"""The upward part of a z axis that is too steep to be a line of sight."""
LEVEL = math.sin(math.radians(10))
"""Up to this upward part, a z axis may be the line of sight of a level camera."""
QUATERNION_TOLERANCE = 0.1


class StaticFrames:
    """The tree of fixed frames seen so far."""

    def __init__(self) -> None:
        self._parents: dict[str, tuple[str, Array]] = {}

    def add(self, message: Any) -> None:
        """Take in a tf2_msgs/TFMessage. Like tf2, pass over transforms that are not valid."""
        for stamped in message.transforms:
            pose = _matrix(stamped.transform)
            if pose is not None:
                self._parents[stamped.child_frame_id.lstrip("/")] = stamped.header.frame_id.lstrip("/"), pose

    def mount(self, camera_frame: str, ground_frame: str) -> Mount:
        """Raises LanewayError unless the frames are joined and put the camera above the ground."""
        camera_root, camera = self._from_root(camera_frame.lstrip("/"))
        ground_root, ground = self._from_root(ground_frame.lstrip("/"))
        if camera_root != ground_root:
            raise LanewayError(f"/tf_static does not join {camera_frame!r} to {ground_frame!r}")
        pose = np.linalg.solve(ground, camera)
        rotation = pose[:3, :3]
        if _is_body_frame(rotation, camera_frame):
            rotation = rotation @ BODY_FROM_OPTICAL
        return Mount.from_optical_pose(rotation, pose[:3, 3])

    def _from_root(self, frame: str) -> tuple[str, Array]:
        pose, seen = np.eye(4), set()
        while frame in self._parents:
            if frame in seen:
                raise LanewayError(f"/tf_static has a loop through {frame!r}")
            seen.add(frame)
            frame, step = self._parents[frame]
            pose = step @ pose
        return frame, pose


def mount_fields(mount: Mount, camera_frame: str = CAMERA_FRAME, ground_frame: str = GROUND_FRAME) -> Fields:
    """The tf2_msgs/TFMessage that places a camera's optical frame."""
    turn = cv2.Rodrigues(mount.rotation)[0].ravel()
    angle = float(np.linalg.norm(turn))
    x, y, z = (turn * np.sinc(angle / (2 * math.pi)) / 2).tolist()
    transform = {
        "translation": dict(zip("xyz", mount.position.tolist(), strict=True)),
        "rotation": {"x": x, "y": y, "z": z, "w": math.cos(angle / 2)},
    }
    stamped = {"header": {"frame_id": ground_frame}, "child_frame_id": camera_frame, "transform": transform}
    return {"transforms": [stamped]}


def _is_body_frame(rotation: Array, name: str) -> bool:
    """Gazebo and many drivers stamp images with the camera's body frame: x forward and z up."""
    x_up, y_up, z_up = rotation[2]
    if z_up > SKYWARD:
        return True
    if "optical" in name.lower() or -x_up <= abs(y_up):
        return False
    # Its x axis points down: a body frame pitched steeply, or the optical frame of a camera on its side.
    return bool(z_up > (-LEVEL if name.endswith("link") else LEVEL))


def _matrix(transform: Any) -> Array | None:
    shift, turn = transform.translation, transform.rotation
    length = math.hypot(turn.x, turn.y, turn.z, turn.w)
    if not (abs(length - 1) < QUATERNION_TOLERANCE and math.isfinite(shift.x + shift.y + shift.z)):
        return None
    x, y, z, w = turn.x / length, turn.y / length, turn.z / length, turn.w / length
    cross = np.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])
    pose = np.eye(4)
    pose[:3, :3] += 2 * w * cross + 2 * cross @ cross
    pose[:3, 3] = shift.x, shift.y, shift.z
    return pose
