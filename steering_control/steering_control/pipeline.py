"""From a frame to the network's steering angle and speed."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError

from lane_core.arrays import Array, Image
from lane_core.camera import Camera
from lane_core.drawing import draw_panel, marker_color
from lane_core.errors import LanewayError
from lane_core.inference import InferenceSettings, Network
from lane_core.model_file import open_model
from lane_core.pipeline import Fields, Frame, Marker, Pipeline
from lane_core.vehicle import VehicleSettings
from steering_control.control.command import PREDICTION_TOPIC
from steering_control.logs.reader import UDACITY_FRAME_SIZE
from steering_control.overlay import PATH_COLOR, SteeringWheel, draw_saliency, draw_steering, predicted_path
from steering_control.road_check import RoadCheck
from steering_control.saliency import Saliency
from steering_control.view import INPUT_SIZE, View

MODELS = Path(__file__).parent / "models"
SURE_OF_ROAD = 2.0
"""Log-odds. Above even, since the world has more kinds of picture that are no road than training had."""

logger = logging.getLogger(__name__)


class SteeringSettings(VehicleSettings):
    model: str = Field(
        "auto",
        description="road, sim, udacity or a file. auto chooses by the frames: road for a known camera.",
    )
    saliency: bool = Field(False, description="Show in the overlay what the network responds to.")
    check_road: bool = Field(True, description="Refuse to steer where the network does not recognise a road.")
    inference: InferenceSettings = InferenceSettings()


class Answer(NamedTuple):
    angle: float
    speed: float
    sees_road: bool | None
    """None from a network that was not taught to tell."""


class SteeringModel:
    """A network and the view that it was trained on."""

    def __init__(self, name: str, settings: InferenceSettings | None = None) -> None:
        self.file = open_model(name, "steering", MODELS)
        self.name, self._settings = self.file.path.stem, settings
        try:
            self.view = TypeAdapter(View).validate_python(self.file.info.details.get("view"))
        except ValidationError:
            raise LanewayError(f"{self.file.path} does not say which part of a frame it takes") from None
        if self.file.info.input_size != INPUT_SIZE:
            raise LanewayError(f"{self.file.path} does not take a {INPUT_SIZE[0]}×{INPUT_SIZE[1]} image")
        self.valid_for = str(self.file.info.details.get("valid_for", ""))
        self.wheelbase: float | None = self.file.info.details.get("wheelbase")
        """Metres, of the vehicle that its angles are for. Without it, they are for the one it drives."""
        self._network = Network(self.file, settings)

    def predict(self, image: Image, camera: Camera | None = None) -> tuple[float, float]:
        """The road-wheel angle in radians, left positive, and the speed in m/s."""
        return self.answer(self.cut(image, camera))[:2]

    def cut(self, image: Image, camera: Camera | None) -> Image:
        """The network's input."""
        if image.shape[2:] != (3,) or image.dtype != np.uint8 or not image.size:
            raise LanewayError(f"expected an 8-bit BGR image, not {image.dtype} of shape {image.shape}")
        return self.view.cut(image, camera)

    def answer(self, view: Image) -> Answer:
        outputs = self._network.run(view)
        sees_road = outputs["road"].item() > SURE_OF_ROAD if "road" in outputs else None
        return Answer(outputs["steering_angle"].item(), max(outputs["speed"].item(), 0.0), sees_road)

    def saliency(self, frame: Frame) -> Array:
        """From 0 to 1 for each pixel of the frame."""
        values = self._saliency.of(self.view.cut(frame.image, frame.camera))
        return self.view.paste(values, (frame.image.shape[1], frame.image.shape[0]), frame.camera)

    @cached_property
    def _saliency(self) -> Saliency:
        return Saliency(self.file, self._settings)


@dataclass(frozen=True)
class SteeringResult:
    """The network's own answer, before the safety envelope."""

    steering_angle: float
    """Road wheel, radians, left positive."""
    speed: float
    """m/s."""
    curvature: float
    """1/m of the path that the angle leads along, which holds for a vehicle of any wheelbase."""
    frame: Frame
    model: SteeringModel
    wheel: SteeringWheel
    show_saliency: bool = False
    reason: str = ""
    """Why the answer must not be steered by; empty if it may."""

    @property
    def valid(self) -> bool:
        return not self.reason

    def record(self) -> Fields:
        return {**self.messages()[PREDICTION_TOPIC], "valid": self.valid, "model": self.model.name}

    def messages(self) -> Mapping[str, Fields]:
        return {
            PREDICTION_TOPIC: {
                "steering_angle": self.steering_angle,
                "speed": self.speed,
                "curvature": self.curvature,
                "reason": self.reason,
            }
        }

    def markers(self) -> list[Marker]:
        if not self.valid:
            return []
        return [Marker("path", "line", predicted_path(self.curvature), marker_color(PATH_COLOR), 0.2)]

    def draw(self, image: Image) -> None:
        if self.show_saliency:
            draw_saliency(image, self.model.saliency(self.frame))
        if self.valid:
            camera = self.frame.camera or self.model.view.camera
            draw_steering(image, self.steering_angle, self.curvature, self.speed, camera, self.wheel)
        else:
            draw_panel(image, ["no road"])


class SteeringPipeline(Pipeline[SteeringResult]):
    topics: ClassVar[Mapping[str, str]] = {PREDICTION_TOPIC: "lane_msgs/msg/SteeringCommand"}

    def __init__(self, settings: SteeringSettings | None = None) -> None:
        self.settings = settings or SteeringSettings()
        self._models: dict[str, SteeringModel] = {}
        self._model: SteeringModel | None = None
        self._wheel, self._road_check = SteeringWheel(), RoadCheck()
        self.forget_tracks()

    def step(self, frame: Frame, elapsed: float) -> SteeringResult:
        model = self._model = self._model or self._load(choose_model(frame))
        view = model.cut(frame.image, frame.camera)
        angle, speed, sees_road = model.answer(view)
        curvature = math.tan(angle) / (model.wheelbase or self.settings.wheelbase)
        reason = ""
        if self.settings.check_road and sees_road is not None:
            reason = self._road_check.own_refusal(sees_road, elapsed)
        elif self.settings.check_road:
            # Without a known camera it has learnt from people, who are not steady enough for the probe.
            steer = (lambda probe: model.answer(probe).angle) if model.view.camera else None
            reason = self._road_check.refusal(view, angle, steer, elapsed)
        return SteeringResult(
            angle, speed, curvature, frame, model, self._wheel, self.settings.saliency, reason
        )

    def forget_tracks(self) -> None:
        """`auto` chooses anew only here: a break in the stream has stopped the vehicle."""
        self._model = None if self.settings.model == "auto" else self._load(self.settings.model)
        self._wheel, self._road_check = SteeringWheel(), RoadCheck()

    def diagnostics(self) -> dict[str, str]:
        return {"model": self._model.name, "valid for": self._model.valid_for} if self._model else {}

    def _load(self, name: str) -> SteeringModel:
        if name not in self._models:
            model = self._models[name] = SteeringModel(name, self.settings.inference)
            if self.settings.model == "auto":
                logger.warning("chose the steering model '%s'. It is valid for: %s", name, model.valid_for)
        return self._models[name]


def choose_model(frame: Frame) -> str:
    """The Udacity simulator's frames are 320×160, or a scaled copy from a camera that nobody calibrated."""
    height, width = frame.image.shape[:2]
    is_udacity = (width, height) == UDACITY_FRAME_SIZE or (width == 2 * height and frame.camera is None)
    if is_udacity:
        return "udacity"
    return "road" if frame.camera else "sim"
