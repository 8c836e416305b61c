import struct
from contextlib import closing

import av
import numpy as np
import pytest

from lane_core.errors import LanewayError
from lane_core.sources import open_source
from lane_core.video import VideoWriter


def write(path, images, stamps):
    with closing(VideoWriter(path)) as video:
        for image, stamp in zip(images, stamps, strict=True):
            video.write(image, stamp)
    return path


def flat(color, width=64, height=48):
    return np.full((height, width, 3), color, np.uint8)


def noise_video(path, codec, **options):
    rng = np.random.default_rng(0)
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=10, width=64, height=48)
        for _ in range(40):
            image = rng.integers(0, 256, (48, 64, 3), np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode(None))
    return path


def test_uneven_times_and_colours_survive_h264(tmp_path):
    stamps, colors = [100.0, 100.02, 100.5, 100.6], [(200, 40, 40), (40, 200, 40), (40, 40, 200), (9, 9, 9)]
    path = write(tmp_path / "é: 道.MP4", map(flat, colors), stamps)
    source = open_source(path)
    frames = list(source)
    assert [frame.stamp for frame in frames] == pytest.approx([0, 0.02, 0.5, 0.6], abs=1e-4)
    assert np.abs(np.array([frame.image[9, 9] for frame in frames]) - colors).max() <= 6
    assert not source.faults
    with av.open(str(path)) as container:
        assert (container.streams[0].codec_context.name, container.streams[0].pix_fmt) == ("h264", "yuv420p")
    assert [frame.stamp for frame in open_source(path, fps=2)] == [0, 0.5, 1, 1.5]


def test_odd_and_changing_sizes_and_a_broken_clock_still_make_a_video(tmp_path):
    images = [flat(0, 33, 21), flat(0, 640, 480), flat(0, 2, 2), flat(0, 33, 21)]
    frames = list(open_source(write(tmp_path / "a.mp4", images, [5.0, 5.0, 1.0, 1e9])))
    assert [frame.image.shape for frame in frames] == [(22, 34, 3)] * 4
    assert np.diff([frame.stamp for frame in frames]) == pytest.approx([1 / 30] * 3, abs=1e-4)


@pytest.mark.parametrize(("cos", "sin", "quarter_turns"), [(0, 1, -1), (-1, 0, 2), (0, -1, 1)])
def test_a_phone_video_is_turned_upright(tmp_path, cos, sin, quarter_turns):
    stored = flat(0)
    stored[:16, :16] = 255
    path = write(tmp_path / "a.mp4", [stored], [0])
    data = bytearray(path.read_bytes())
    matrix = data.index(b"tkhd") + 44  # ISO 14496-12: (0, 1, -1, 0) turns the picture clockwise.
    data[matrix : matrix + 20] = struct.pack(">5i", cos << 16, sin << 16, 0, -sin << 16, cos << 16)
    path.write_bytes(data)
    (frame,) = open_source(path)
    assert np.abs(frame.image - np.rot90(stored, quarter_turns).astype(int)).mean() < 3


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [("a.mp4", "libx264", {"movflags": "faststart"}), ("a.mkv", "libx264", {}), ("a.avi", "mpeg4", {})],
)
def test_a_truncated_video_gives_what_is_there_and_says_so(tmp_path, name, codec, options):
    path = noise_video(tmp_path / name, codec, **options)
    whole = open_source(path)
    assert len(list(whole)) == 40 and not whole.faults
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    cut = open_source(path)
    assert 10 < len(list(cut)) < 40
    assert "truncated" in str(cut.faults)


def test_an_mp4_that_lost_its_index_is_refused(tmp_path):
    path = noise_video(tmp_path / "a.mp4", "libx264")
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(LanewayError, match="truncated"):
        open_source(path)


@pytest.mark.parametrize("name", ["a.ts", "a.h264"])
def test_streams_that_start_late_or_have_no_times_count_from_zero(tmp_path, name):
    source = open_source(noise_video(tmp_path / name, "libx264"))
    assert [frame.stamp for frame in source] == pytest.approx(np.arange(40) / 10)
    assert not source.faults


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
def test_tags_that_are_not_utf_8_do_no_harm(tmp_path, name):
    path = noise_video(tmp_path / name, "libx264")
    assert b"Lavf" in path.read_bytes()  # The muxer's name, in a tag.
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"\xe9\xff\xfe\xe9"))
    assert len(list(open_source(path))) == 40
