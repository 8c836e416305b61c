"""Any input as takes, with the truth that a dataset holds."""

from collections.abc import Iterator
from dataclasses import replace

from lane_core.camera_rig import CameraRig
from lane_core.sources import FrameSource, image_sequence
from lane_tools.options import SourceOptions
from lane_tools.recording.takes import Take
from lane_tools.replay.truth import STEERING_TOPIC
from steering_control.logs import find_log, read_log

STILLS_APART_S = 3.0
"""Long enough for a tracker to forget one unrelated image before the next."""


def open_takes(options: SourceOptions, rig: CameraRig) -> tuple[FrameSource, Iterator[Take]]:
    if find_log(options.path):
        return _driving_log(options, rig)
    source = options.open(rig)
    if source.stills:
        return source, (Take(replace(f, stamp=i * STILLS_APART_S), {}) for i, f in enumerate(source))
    return source, (Take(frame, {}) for frame in source)


def _driving_log(options: SourceOptions, rig: CameraRig) -> tuple[FrameSource, Iterator[Take]]:
    log = read_log(options.path)
    commands = {
        path.name: {"steering_angle": angle, "speed": speed}
        for path, angle, speed in zip(log.centre, log.angles, log.speeds, strict=True)
    }
    source = image_sequence(log.centre, log.stamps.tolist(), rig)
    return source, (Take(frame, {STEERING_TOPIC: commands[frame.source]}) for frame in source)
