"""Any input as labelled frames, with the truth that a dataset holds."""

from collections.abc import Iterator
from dataclasses import replace

from lane_core.bags.frames import camera_topics, stamp_ns
from lane_core.bags.message_types import message_fields
from lane_core.bags.reader import Bag
from lane_core.bags.vehicle_topics import vehicle_topics
from lane_core.camera_rig import CameraRig
from lane_core.motion.vehicle_signals import INDICATOR_TOPIC, INDICATOR_TYPE, ODOMETRY_TOPIC, ODOMETRY_TYPE
from lane_core.pipeline import Fields
from lane_core.sources import FrameSource, image_sequence
from lane_perception.datasets import Split, open_dataset
from lane_perception.datasets.sample import Sample
from lane_tools.inputs import Input
from lane_tools.recording.writers import LabelledFrame, Signal
from lane_tools.truth import LANES_TOPIC, STEERING_TOPIC
from steering_control.logs.reader import find_log, read_log

STILLS_APART_S = 3.0
"""Long enough for a tracker to forget one unrelated image before the next."""


def open_labelled(
    given: Input, rig: CameraRig, split: Split | None
) -> tuple[FrameSource, Iterator[LabelledFrame]]:
    if split:
        return _labelled_lanes(open_dataset(given.path, split).samples, rig)
    if find_log(given.path):
        return _driving_log(given)
    source = given.open(rig)
    if source.stills:
        spaced = (replace(frame, stamp=index * STILLS_APART_S) for index, frame in enumerate(source))
        return source, (LabelledFrame(frame, {}) for frame in spaced)
    return source, (LabelledFrame(frame, {}) for frame in source)


def recorded_signals(bag: Bag, given: Input) -> Iterator[Signal]:
    """The odometry and the indicator that go with the bag's camera, under their usual names."""
    camera, _ = camera_topics(bag, given.topic, "--topic")
    topics = vehicle_topics(bag, camera, given.odom_topic, "--odom-topic")
    for record, message in bag.messages(topics.names()):
        fields = message_fields(message)
        if record.topic.name == topics.odometry:
            yield Signal(f"/{ODOMETRY_TOPIC}", ODOMETRY_TYPE, fields, record.time, stamp_ns(record, message))
        else:
            yield Signal(f"/{INDICATOR_TOPIC}", INDICATOR_TYPE, fields, record.time)


def _labelled_lanes(samples: list[Sample], rig: CameraRig) -> tuple[FrameSource, Iterator[LabelledFrame]]:
    by_stamp = {index * STILLS_APART_S: sample for index, sample in enumerate(samples)}
    source = image_sequence([sample.image for sample in samples], list(by_stamp), rig)

    def truth(sample: Sample) -> dict[str, Fields]:
        """A frame with only some of its lanes labelled would turn right answers into false ones."""
        lanes = [{"confidence": 1.0, "image_points": line} for line in sample.lanes]
        return {LANES_TOPIC: {"lanes": lanes}} if sample.complete else {}

    return source, (LabelledFrame(frame, truth(by_stamp[frame.stamp])) for frame in source)


def _driving_log(given: Input) -> tuple[FrameSource, Iterator[LabelledFrame]]:
    log = read_log(given.path)
    commands = {
        path.name: {"steering_angle": angle, "speed": speed}
        for path, angle, speed in zip(log.centre, log.angles, log.speeds, strict=True)
    }
    source = log.frames(given.camera)
    return source, (LabelledFrame(frame, {STEERING_TOPIC: commands[frame.source]}) for frame in source)
