"""Any input as takes, with the truth that a dataset holds."""

from collections.abc import Iterator
from dataclasses import replace

from lane_core.camera_rig import CameraRig
from lane_core.pipeline import Fields
from lane_core.sources import FrameSource, image_sequence
from lane_perception.datasets import Split, open_dataset
from lane_perception.datasets.sample import Sample
from lane_tools.options import SourceOptions
from lane_tools.recording.takes import Take
from lane_tools.replay.truth import LANES_TOPIC, STEERING_TOPIC
from steering_control.logs.reader import find_log, read_log

STILLS_APART_S = 3.0
"""Long enough for a tracker to forget one unrelated image before the next."""


def open_takes(
    options: SourceOptions, rig: CameraRig, split: Split | None
) -> tuple[FrameSource, Iterator[Take]]:
    if split:
        return _labelled_lanes(open_dataset(options.path, split).samples, rig)
    if find_log(options.path):
        return _driving_log(options)
    source = options.open(rig)
    if source.stills:
        return source, (Take(replace(f, stamp=i * STILLS_APART_S), {}) for i, f in enumerate(source))
    return source, (Take(frame, {}) for frame in source)


def _labelled_lanes(samples: list[Sample], rig: CameraRig) -> tuple[FrameSource, Iterator[Take]]:
    by_stamp = {index * STILLS_APART_S: sample for index, sample in enumerate(samples)}
    source = image_sequence([sample.image for sample in samples], list(by_stamp), rig)

    def truth(sample: Sample) -> dict[str, Fields]:
        """A frame with only some of its lanes labelled would turn right answers into false ones."""
        lanes = [{"confidence": 1.0, "image_points": line} for line in sample.lanes]
        return {LANES_TOPIC: {"lanes": lanes}} if sample.complete else {}

    return source, (Take(frame, truth(by_stamp[frame.stamp])) for frame in source)


def _driving_log(options: SourceOptions) -> tuple[FrameSource, Iterator[Take]]:
    log = read_log(options.path)
    commands = {
        path.name: {"steering_angle": angle, "speed": speed}
        for path, angle, speed in zip(log.centre, log.angles, log.speeds, strict=True)
    }
    source = log.frames(options.camera.settings())
    return source, (Take(frame, {STEERING_TOPIC: commands[frame.source]}) for frame in source)
