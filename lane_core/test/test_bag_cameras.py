"""The camera topics of bags: video, deep samples, and whose CameraInfo is whose."""

import numpy as np
import pytest
from video_samples import number_of, numbered, packets

from lane_core.bags.writer import header_fields, new_bag
from lane_core.camera import Intrinsics
from lane_core.camera_rig import CameraRig
from lane_core.camera_settings import CameraSettings
from lane_core.errors import LanewayError
from lane_core.image_messages import COMPRESSED_IMAGE_TYPE, IMAGE_TYPE, image_fields
from lane_core.sources import open_source

FOXGLOVE = "foxglove_msgs/msg/CompressedVideo"
FFMPEG = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"


def read_video(folder, stamped, name="h264", kind=COMPRESSED_IMAGE_TYPE):
    """Records packets under these seconds. Returns each frame's number, and the faults."""
    with new_bag(folder / "bag") as bag:
        for time, (second, data) in enumerate(stamped):
            header = header_fields((second + 1) * 10**8, "eye")
            fields = {
                COMPRESSED_IMAGE_TYPE: {"header": header, "format": name},
                FOXGLOVE: {"timestamp": header["stamp"], "frame_id": "eye", "format": name},
                FFMPEG: {"header": header, "encoding": name, "width": 64, "height": 48},
            }[kind]
            bag.write("/video", kind, fields | {"data": np.frombuffer(data, np.uint8)}, time)
    source = open_source(folder / "bag")
    frames = list(source)
    numbers = [number_of(frame.image) for frame in frames]
    assert [(frame.stamp_ns, frame.frame_id) for frame in frames] == [
        ((n + 1) * 10**8, "eye") for n in numbers
    ]
    return numbers, str(source.faults)


@pytest.mark.parametrize(
    ("kind", "codec", "name"),
    [
        (COMPRESSED_IMAGE_TYPE, "h264", "H264"),
        (COMPRESSED_IMAGE_TYPE, "h265", "hevc"),
        (FOXGLOVE, "h264", "h264"),
        (FOXGLOVE, "h265", "h265"),
        (FFMPEG, "h264", "libx264"),
        (FFMPEG, "h265", "hevc;yuv420p;bgr8;bgr8"),
    ],
)
def test_every_form_of_video_topic_gives_every_frame(tmp_path, kind, codec, name):
    assert read_video(tmp_path, packets(codec), name, kind) == (list(range(24)), "")


@pytest.mark.parametrize("codec", ["h264", "h265"])
@pytest.mark.parametrize("stamped_as", ["taken", "sent"])
def test_b_frames_get_their_own_times(tmp_path, codec, stamped_as):
    sent = packets(codec, b_frames=3, key_interval=10)
    stamped = sent if stamped_as == "taken" else enumerate(data for _, data in sent)
    assert read_video(tmp_path, stamped, codec) == (list(range(24)), "")


@pytest.mark.parametrize("codec", ["h264", "h265"])
def test_a_recording_that_starts_late_begins_at_the_first_key_frame(tmp_path, codec):
    assert read_video(tmp_path, packets(codec, key_interval=10)[3:], codec) == (list(range(10, 24)), "")


def test_a_video_without_a_key_frame_says_so(tmp_path):
    with pytest.raises(LanewayError, match="no key frame"):
        read_video(tmp_path, packets("h264")[1:])


def test_parameter_sets_may_come_on_their_own(tmp_path):
    (_, first), *rest = packets("h264")
    picture = first.index(b"\0\0\1\x65")
    assert read_video(tmp_path, [(0, first[:picture]), (0, first[picture:]), *rest]) == (list(range(24)), "")


@pytest.mark.parametrize(("codec", "kept"), [("h264", 0.5), ("h264", 0), ("h265", 0)])
def test_frames_that_build_on_a_damaged_one_are_left_out(tmp_path, codec, kept):
    sent = packets(codec, key_interval=10)
    sent[10] = 10, sent[10][1][: int(len(sent[10][1]) * kept)]
    numbers, faults = read_video(tmp_path, sent, codec)
    assert numbers == [*range(10), *range(20, 24)] and "damaged" in faults


def test_another_codec_is_named(tmp_path):
    with pytest.raises(LanewayError, match="'vp9' is not supported"):
        read_video(tmp_path, [(0, b"abc")], "vp9", FOXGLOVE)


def test_video_beside_its_own_images_is_no_second_camera(tmp_path):
    with new_bag(tmp_path / "bag") as bag:
        bag.write("/image_raw", IMAGE_TYPE, image_fields(numbered(0)), 1)
        bag.write("/image_raw/ffmpeg", FFMPEG, {"encoding": "h264"}, 1)
    assert [frame.source for frame in open_source(tmp_path / "bag")] == ["/image_raw"]


@pytest.mark.parametrize(
    ("info_topic", "info_frame", "is_used"),
    [
        ("/front/camera_info", "front_link", True),
        ("/calibration", "front_optical", True),
        ("/camera_info", "", True),
        ("/depth/camera_info", "depth_optical", False),
        ("/depth/camera_info", "", False),
        ("/front/depth/camera_info", "depth_optical", False),
    ],
)
def test_only_the_cameras_own_camera_info_is_used(tmp_path, info_topic, info_frame, is_used):
    with new_bag(tmp_path / "bag") as bag:
        header = header_fields(1, "front_optical")
        bag.write("/front/image_raw", IMAGE_TYPE, {"header": header, **image_fields(numbered(0))}, 1)
        bag.write_lens(info_topic, Intrinsics.from_fov(64, 48, 1.0), header_fields(1, info_frame), 1)
    rig = CameraRig(CameraSettings(height=1))
    (frame,) = open_source(tmp_path / "bag", rig)
    assert (frame.camera is not None) == is_used
    assert (f"{info_topic} seems to be another camera's" in rig.problem) != is_used
