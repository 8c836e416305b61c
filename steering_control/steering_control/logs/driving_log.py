"""A recorded drive, in road-wheel radians (left positive) and m/s, whatever form it was saved in."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lane_core.arrays import Array
from lane_core.camera_rig import CameraRig
from lane_core.camera_settings import CameraSettings
from lane_core.errors import LanewayError
from lane_core.sources import FrameSource, image_sequence

CAMERA_FILE = "camera.yaml"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class DrivingLog:
    path: Path
    centre: list[Path]
    """Where each row's image is, or should be."""
    sides: list[tuple[Path | None, Path | None]]
    """Left and right; None where there is no such file."""
    missing_sides: int
    """How many side images the log names that are not there."""
    stamps: Array
    angles: Array
    """NaN where the driver was not steering forward."""
    speeds: Array
    """NaN where the log has none."""
    wheelbase: float | None = None
    """Metres, if only one vehicle writes this kind of log."""
    faults: tuple[str, ...] = ()
    """Rows that could not be read, in a form that a power cut tears."""

    def rig(self, camera: CameraSettings) -> CameraRig:
        """A camera file beside the log counts unless `camera` names another."""
        beside = self.path.with_name(CAMERA_FILE)
        use_it = not camera.file and beside.is_file()
        return CameraRig(camera.model_copy(update={"file": str(beside)}) if use_it else camera)

    def frames(self, camera: CameraSettings) -> FrameSource:
        """The centre camera's."""
        source = image_sequence(self.centre, self.stamps.tolist(), self.rig(camera))
        for fault in self.faults:
            source.faults.add(fault)
        return source

    def driven_rows(self) -> Array:
        """The rows to learn from or score on. What is left out is reported."""
        rows = np.flatnonzero(np.isfinite(self.angles))
        if not len(rows):
            raise LanewayError(f"{self.path.parent}: no record has a driver's steering, going forward")
        if self.faults:
            logger.warning("%s (%d such faults in all)", self.faults[0], len(self.faults))
        if others := len(self.angles) - len(rows):
            message = "%s: %d records on autopilot or in reverse, or with no steering, were skipped"
            logger.warning(message, self.path.parent, others)
        return rows
