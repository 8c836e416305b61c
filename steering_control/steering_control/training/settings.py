"""What a training run is told: how to train, and how the drives were recorded."""

import math
from typing import Literal, TypeAlias

import numpy as np
from pydantic import Field, model_validator

from lane_core.camera import Camera
from lane_core.errors import LanewayError
from lane_core.settings import Settings
from lane_core.vehicle import CAR
from steering_control.view import FAR_AWAY_M

Variant: TypeAlias = Literal["nvidia", "model1", "model2", "model3", "lecture"]

# A driver is taken to steer a family car on an arc to a point this far down the lane.
# These lengths scale with the size of any other vehicle.
LOOK_AHEAD_M = 12.0
SIDE_CAMERA_M = 0.5
NEAREST_ROAD_M, FARTHEST_ROAD_M = 3.7, 90.0
CAR_CAMERA_HEIGHT_M, LOWEST_CAR_CAMERA_M = 1.4, 0.5


class Profile(Settings):
    """How drives were recorded. Rows are fractions of a frame's height. The defaults suit a dash camera."""

    top: float = Field(0.45, ge=0, le=1, description="The first row that the network sees.")
    bottom: float = Field(0.9, ge=0, le=1, description="Its last row: keep the bonnet out.")
    horizon: float = Field(0.5, ge=-1, le=1, description="The row of the horizon.")
    aim_row: float = Field(0.6, ge=0, le=1, description="The row of the point that the driver steers for.")
    gain: float = Field(0.1, gt=0, le=5, description="Radians of steering as that point crosses the frame.")
    side_correction: float = Field(0.01, ge=0, le=0.5, description="Radians added for a side camera.")
    smoothing: float = Field(0.0, ge=0, le=5, description="Seconds over which key presses are averaged.")

    @model_validator(mode="after")
    def _has_rows(self) -> "Profile":
        if self.top >= self.bottom:
            raise ValueError("top must be less than bottom")
        return self

    @classmethod
    def of_camera(cls, camera: Camera, wheelbase: float = CAR.wheelbase) -> "Profile":
        """From the geometry, where it is known."""
        x, (width, height) = camera.mount.x, camera.size
        # A short vehicle with a tall mast cannot see as near as its wheelbase alone would ask.
        scale = max(wheelbase / CAR.wheelbase, min(camera.mount.height / CAR_CAMERA_HEIGHT_M, 1.0))
        look_ahead = scale * LOOK_AHEAD_M
        ahead = [x + scale * FARTHEST_ROAD_M, x + scale * NEAREST_ROAD_M, FAR_AWAY_M, look_ahead]
        pixels = camera.to_image(np.array([*((distance, 0) for distance in ahead), (look_ahead, scale)]))
        aim, aside = pixels[3:]
        if not camera.sees(aim[None]).all() or np.isnan(pixels).any():
            raise LanewayError(f"the camera does not see the road {look_ahead:.3g} m ahead: check its mount")
        top, bottom, horizon, aim_row = np.clip((pixels[:4, 1] + 0.5) / height, [0, 0, -1, 0], 1).tolist()
        per_metre = 2 * wheelbase / look_ahead**2  # Radians of steering, by pure pursuit.
        gain = per_metre * scale * width / math.dist(aim, aside)
        rows = {"top": top, "bottom": bottom, "horizon": horizon, "aim_row": aim_row}
        return cls.checked({**rows, "gain": gain, "side_correction": per_metre * scale * SIDE_CAMERA_M})


def likely_wheelbase(camera: Camera | None) -> float:
    """Where nobody said: a car's, or a scale model's if the camera is too low to be on a car."""
    if camera is None or camera.mount.height >= LOWEST_CAR_CAMERA_M:
        return CAR.wheelbase
    return CAR.wheelbase * camera.mount.height / CAR_CAMERA_HEIGHT_M


UDACITY_PROFILE = Profile(
    top=54 / 160,
    bottom=136 / 160,
    horizon=60 / 160,
    aim_row=88 / 160,
    gain=0.42,
    side_correction=0.018,
    smoothing=0.35,
)


# A wide lens on a small car, pitched down. Donkey's own customary crop leaves out the top third.
TUB_PROFILE = Profile(top=1 / 3, bottom=1.0, horizon=0.3, aim_row=0.5, gain=0.8, smoothing=0.1)


class TrainingSettings(Settings):
    variant: Variant = Field("nvidia", description="The network.")
    batch_norm: bool = Field(True, description="Learn faster; export folds it into the convolutions.")
    epochs: int = Field(10, ge=1, le=10_000, description="Each ends with a validation.")
    epoch_size: int = Field(20_000, ge=1, le=10**8, description="Images drawn in an epoch.")
    batch_size: int = Field(32, ge=2, le=4096)
    learning_rate: float = Field(1.5e-3, gt=0, le=1, description="The peak of a cosine schedule.")
    validation: float = Field(0.2, gt=0, lt=1, description="The fraction kept back at the end of each drive.")
    balance: float = Field(0.3, ge=0, le=1, description="0 draws angles as driven; 1 draws them all alike.")
    negatives: bool = Field(False, description="Invert half the images, for scenery unlike the drives'.")
    seed: int = Field(0, ge=0, lt=2**32)
    training_data: str = Field("", description="For the model's metadata. The default names the drives.")
    valid_for: str = Field("The camera and scenes of its training data.", description="For the metadata.")
    terms: str = Field("Those of its training data.", description="For the metadata.")
