"""The camera options. Node parameters, launch arguments and command-line flags are all made from these."""

import math

from pydantic import Field

from lane_core.settings import Settings

FOV_LIMITS_DEG = (1.0, 175.0)


class CameraSettings(Settings):
    """What the user knows about the camera. Whatever is left unset comes from the next source."""

    file: str = Field("", description="A calibration by ROS, OpenCV or Kalibr, or the preset a380.")
    fov: float | None = Field(
        None, ge=FOV_LIMITS_DEG[0], le=FOV_LIMITS_DEG[1], description="Horizontal field of view in degrees."
    )
    height: float | None = Field(None, gt=0, le=1000, description="Metres above the ground.")
    pitch: float | None = Field(None, ge=-90, le=90, description="Degrees, positive downward.")
    roll: float | None = Field(None, ge=-180, le=180, description="Degrees, positive right side down.")
    yaw: float | None = Field(None, ge=-180, le=180, description="Degrees, positive leftward.")
    x: float | None = Field(None, ge=-100, le=100, description="Metres ahead of the rear axle.")
    y: float | None = Field(None, ge=-100, le=100, description="Metres left of the vehicle's middle.")
    rectified: bool = Field(False, description="The images are already rectified, as on image_rect.")
    stretched: bool = Field(
        False, description="The images are the calibrated view stretched to another shape, not a crop of it."
    )

    def mount_values(self) -> dict[str, float]:
        """Those of a `Mount`'s fields that are given, in its units."""
        lengths = self.model_dump(include={"height", "x", "y"}, exclude_none=True)
        angles = self.model_dump(include={"pitch", "roll", "yaw"}, exclude_none=True)
        return lengths | {name: math.radians(degrees) for name, degrees in angles.items()}
