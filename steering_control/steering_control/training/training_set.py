"""Gathers logs and bags into one training set."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lane_core.bags.frames import bag_source
from lane_core.bags.reader import Bag, choose_topic
from lane_core.bags.steering import SLOWEST_M_S, STEERING_TYPES, recorded_steering
from lane_core.camera_rig import CameraRig
from lane_core.camera_settings import CameraSettings
from lane_core.errors import LanewayError
from lane_core.pipeline import Frame
from lane_core.sources import FrameSource, bag_files
from lane_core.static_frames import GROUND_FRAME
from lane_core.tubs import find_tub
from steering_control.logs.reader import FULL_LOCK, STEERING_RATIO, UDACITY_FRAME_SIZE, read_log
from steering_control.training.recordings import Recording, empty_images, load_log, smooth
from steering_control.training.settings import TUB_PROFILE, UDACITY_PROFILE, Profile, likely_wheelbase
from steering_control.view import View

OLDEST_COMMAND_S = 0.25
TWIST_TYPES = ("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped")

logger = logging.getLogger(__name__)


class TrainingSet(NamedTuple):
    recordings: list[Recording]
    view: View
    profile: Profile


@dataclass(frozen=True)
class DriveReader:
    """What the drives cannot say about themselves."""

    camera: CameraSettings = field(default_factory=CameraSettings)
    ground_frame: str = GROUND_FRAME
    topic: str | None = None
    steering_topic: str | None = None
    wheelbase: float | None = None
    steering_ratio: float = STEERING_RATIO
    full_lock: float = FULL_LOCK
    speed: float = math.nan
    """m/s, for rows that have none."""

    def gather(self, paths: Sequence[Path], changes: Mapping[str, object] | None = None) -> TrainingSet:
        """The first drive's camera sets the view and the profile, to which `changes` apply."""
        first, *others = (next(iter(self._frames(path))) for path in paths)
        wheelbase = self.wheelbase or likely_wheelbase(first.camera)
        implied = _implied_profile(paths[0], first, wheelbase)
        for path, frame in zip(paths[1:], others, strict=True):
            if not (first.camera and frame.camera) and _implied_profile(path, frame, wheelbase) != implied:
                raise LanewayError(
                    f"{path} is from another kind of camera than {paths[0]}: train on them apart"
                )
        profile = Profile.checked({**implied.model_dump(), **(changes or {})})
        view = View(profile.top, profile.bottom, first.camera)
        twists = [path for path in paths if self._holds_twists(path)]
        if not self.wheelbase and 0 < len(twists) < len(paths):
            raise LanewayError(f"{twists[0]} holds Twists and other drives hold angles: give --wheelbase")
        recordings = []
        for path in paths:
            if bag_files(path):
                recording = self._load_bag(path, view, profile, wheelbase)
            else:
                recording = self._load_log(path, view, profile)
            # Angles that were made from Twists are for the wheelbase that made them, even if it was a guess.
            known = self.wheelbase or twists
            recordings.append(replace(recording, wheelbase=wheelbase) if known else recording)
        return TrainingSet(recordings, view, profile)

    def _holds_twists(self, path: Path) -> bool:
        if not bag_files(path):
            return False
        bag = Bag(path)
        topic = choose_topic(
            bag, bag.topics_of(*STEERING_TYPES), self.steering_topic, "steering", "--steering-topic"
        )
        return topic in bag.topics_of(*TWIST_TYPES)

    def _frames(self, path: Path) -> FrameSource:
        if bag_files(path):
            return bag_source(Bag(path), CameraRig(self.camera, self.ground_frame), self.topic)
        return read_log(path, self.steering_ratio).frames(self.camera)

    def _load_log(self, path: Path, view: View, profile: Profile) -> Recording:
        log = read_log(path, self.steering_ratio, self.full_lock)
        log = replace(log, speeds=np.where(np.isnan(log.speeds), self.speed, log.speeds))
        return load_log(log, view, profile, log.rig(self.camera))

    def _load_bag(self, path: Path, view: View, profile: Profile, wheelbase: float) -> Recording:
        """Each frame gets the command of its moment. Those with none, or at a standstill, teach nothing."""
        commands = recorded_steering(Bag(path), self.steering_topic, wheelbase)
        source, kept = self._frames(path), list[float]()
        images = empty_images(source.count or 0, path)
        moving = commands.stamps[commands.speeds >= SLOWEST_M_S]
        for frame in source:
            after = np.searchsorted(moving, frame.stamp - OLDEST_COMMAND_S)
            commanded = after < len(moving) and moving[after] <= frame.stamp + OLDEST_COMMAND_S
            if commanded and len(kept) < len(images):
                images[len(kept)] = view.cut(frame.image, frame.camera)
                kept.append(frame.stamp)
        if not kept:
            raise LanewayError(f"{path}: no frame has a forward command on {commands.topic} near its stamp")
        if source.faults:
            logger.warning("%s: %s", path, source.faults)
        if unused := len(images) - len(kept):
            logger.warning("%s: %d frames without a forward command were skipped", path, unused)
        angles = smooth(commands.stamps, commands.angles, profile.smoothing)
        angles, speeds = (np.interp(kept, commands.stamps, values) for values in (angles, commands.speeds))
        progress = np.arange(len(kept)) / len(kept)
        return Recording(path.name, images[: len(kept)], angles, speeds, progress, np.ones(len(kept), bool))


def _implied_profile(drive: Path, frame: Frame, wheelbase: float) -> Profile:
    if frame.camera:
        return Profile.of_camera(frame.camera, wheelbase)
    if find_tub(drive):
        return TUB_PROFILE
    return UDACITY_PROFILE if frame.image.shape[1::-1] == UDACITY_FRAME_SIZE else Profile()
