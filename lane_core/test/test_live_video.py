"""Video topics over real DDS."""

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

import numpy as np
from rclpy.duration import Duration
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String
from video_samples import number_of, packets

from lane_core.ros.camera_input import ImageInput
from lane_core.ros.messages import to_message, to_stamp

RAW = "/camera/image_raw"


class Viewer:
    def __init__(self, probe, kind, topic):
        self.probe, self.kind, self.seen = probe, kind, []
        self.publisher = probe.publisher(kind, topic, 100)
        self.input = ImageInput(probe.node, self.on_message, False, "auto")
        probe.every(0.05, self.input.follow_publishers)
        probe.until(self.publisher.get_subscription_count)

    def on_message(self, message):
        self.seen.append((message.header.stamp.sec, message.header.frame_id, self.input.decode(message)))

    def send(self, stamped, **fields):
        """All are in the subscription's queue on return, as if the node had been busy."""
        for second, data in stamped:
            if "timestamp" in self.kind.get_fields_and_field_types():
                place = {"timestamp": to_stamp(second), "frame_id": "eye"}
            else:
                place = {"header": {"stamp": to_stamp(second), "frame_id": "eye"}}
            self.publisher.publish(to_message(self.kind, {**place, **fields, "data": data}))
        assert self.publisher.wait_for_all_acked(Duration(seconds=60))

    def numbers(self, last):
        self.probe.until(lambda: self.seen and self.seen[-1][0] == last)
        assert all((second, frame) == (number_of(image), "eye") for second, frame, image in self.seen)
        return [second for second, _, _ in self.seen]


@pytest.mark.parametrize(
    ("package", "name", "transport", "field"),
    [
        ("sensor_msgs", "CompressedImage", "compressed", "format"),
        ("foxglove_msgs", "CompressedVideo", "foxglove", "format"),
        ("ffmpeg_image_transport_msgs", "FFMPEGPacket", "ffmpeg", "encoding"),
    ],
)
@pytest.mark.parametrize("codec", ["h264", "h265"])
def test_a_busy_node_decodes_every_packet_and_works_on_the_newest(
    probe, codec, package, name, transport, field
):
    kind = getattr(pytest.importorskip(f"{package}.msg", reason=f"{package} is not installed"), name)
    viewer, sent = Viewer(probe, kind, f"{RAW}/{transport}"), packets(codec)
    viewer.send(sent[:12], **{field: codec})
    assert viewer.numbers(last=11) == [11]
    viewer.send(sent[12:], **{field: codec})
    assert viewer.numbers(last=23) == [11, 23]


def test_a_late_joiner_says_that_it_waits_for_a_key_frame(probe):
    viewer, sent = Viewer(probe, CompressedImage, f"{RAW}/compressed"), packets("h264", key_interval=10)
    viewer.send(sent[3:10], format="h264")
    probe.until(lambda: "no key frame" in viewer.input.likely_cause_of_silence())
    assert not viewer.seen
    viewer.send(sent[10:], format="h264")
    assert viewer.numbers(last=23) == [23]


def test_10_bit_images_are_scaled_live(probe):
    viewer = Viewer(probe, Image, RAW)
    viewer.send(
        [(1, np.arange(1024, dtype="<u2").tobytes())], encoding="mono16", width=32, height=32, step=64
    )
    ((_, _, image),) = probe.until(lambda: viewer.seen)
    assert image.max() == 255


def test_a_topic_of_another_type_is_named(probe):
    probe.publisher(String, f"{RAW}/ffmpeg")
    images = ImageInput(probe.node, print, False, "auto")
    probe.until(lambda: "carries std_msgs/msg/String" in images.likely_cause_of_silence())
