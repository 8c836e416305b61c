"""Which camera took a frame: the user's settings first, then the camera file, then CameraInfo and TF."""

import math
from dataclasses import replace
from typing import Any

from lane_core.camera import Camera, Intrinsics, Mount
from lane_core.camera_file import load_camera
from lane_core.camera_settings import CameraSettings
from lane_core.errors import LanewayError
from lane_core.image_messages import intrinsics_from_info
from lane_core.static_frames import GROUND_FRAME, StaticFrames

ASPECT_TOLERANCE = 0.02
"""A share. Codecs pad 1080 rows to 1088, and scalers round."""


class CameraRig:
    """Gathers what is known about one camera, for nodes and for files alike."""

    def __init__(self, settings: CameraSettings, ground_frame: str = GROUND_FRAME) -> None:
        self.ground_frame = ground_frame
        self.problem = ""
        """Why the last call to `camera` gave None."""
        self.stored_size: tuple[int, int] | None = None
        """Of a video's frames before their pixels were made square. A calibration may be of those."""
        self._settings = settings
        self._file_lens, self._file_mount = (
            load_camera(settings.file, settings.rectified) if settings.file else (None, None)
        )
        self._reported_lens: Intrinsics | str = "no CameraInfo has arrived"
        self._frames = StaticFrames()
        self._updates = 0
        self._question: object = None
        self._camera: Camera | None = None

    def add_camera_info(self, message: Any) -> None:
        """An unusable CameraInfo raises nothing: it leaves the lens unknown and shows in `problem`."""
        try:
            self._reported_lens = intrinsics_from_info(message, self._settings.rectified)
        except LanewayError as error:
            self._reported_lens = f"CameraInfo was refused: {error}"

    def lack_camera_info(self, cause: str) -> None:
        """Say why no CameraInfo will come."""
        self._reported_lens = cause

    def add_transforms(self, message: Any) -> None:
        self._frames.add(message)
        self._updates += 1

    def camera(self, size: tuple[int, int], frame_id: str = "") -> Camera | None:
        """The camera of an image of `size` (width, height); the same object while nothing changes."""
        question = (size, self.stored_size, frame_id, self._reported_lens, self._updates)
        if question != self._question:
            self._question = question
            problems: list[str] = []
            lens, mount = self._lens(size, problems), self._mount(frame_id, problems)
            camera = Camera(lens, mount) if lens and mount else None
            if camera != self._camera:
                self._camera = camera
            self.problem = "; ".join(problems)
        return self._camera

    def lens(self, size: tuple[int, int]) -> Intrinsics | None:
        """What is known even while the mount is not."""
        return self._lens(size, [])

    def _lens(self, size: tuple[int, int], problems: list[str]) -> Intrinsics | None:
        if self._settings.fov is not None:
            return Intrinsics.from_fov(*size, math.radians(self._settings.fov))
        lens = self._file_lens or self._reported_lens
        if isinstance(lens, str):
            problems.append(f"the lens is unknown ({lens}): give a camera file or fov")
            return None
        same_shape = abs(size[0] * lens.height / (size[1] * lens.width) - 1) <= ASPECT_TOLERANCE
        if not (same_shape or self._settings.stretched or self.stored_size == (lens.width, lens.height)):
            problems.append(
                f"the lens is unknown (the calibration is for {lens.width}×{lens.height}, another shape than "
                f"these {size[0]}×{size[1]} images): calibrate in this mode, or set `stretched` if they are "
                "the whole calibrated view stretched, and not a crop"
            )
            return None
        return lens if size == (lens.width, lens.height) else lens.resized(*size)

    def _mount(self, frame_id: str, problems: list[str]) -> Mount | None:
        changes = self._settings.mount_values()
        try:
            return replace(self._file_mount or self._frames.mount(frame_id, self.ground_frame), **changes)
        except LanewayError as error:
            if "height" in changes:
                return Mount(**changes)
            cause = f" ({error})" if frame_id else ""
            problems.append(f"the mount is unknown{cause}: give the camera's height and pitch")
            return None
