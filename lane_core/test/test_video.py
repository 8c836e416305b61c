import struct
from contextlib import closing
from fractions import Fraction

import av
import numpy as np
import pytest
from video_samples import number_of, numbered

from lane_core.camera import Camera
from lane_core.camera_file import camera_yaml
from lane_core.camera_rig import CameraRig
from lane_core.camera_settings import CameraSettings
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
        codec = container.streams[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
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
    set_display_matrix(path, cos, sin, -sin, cos)  # ISO 14496-12: (0, 1, -1, 0) turns it clockwise.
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


def numbered_video(path, codec="libx264", pixel_aspect=1, in_stored_order=False, **options):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=10, width=64, height=48, options=options)
        stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect)
        frames = [av.VideoFrame.from_ndarray(numbered(index), "bgr24") for index in range(30)]
        packets = [packet for frame in [*frames, None] for packet in stream.encode(frame)]
        for index, packet in enumerate(packets):
            if in_stored_order:
                packet.pts = packet.dts = index
            container.mux(packet)
    return path


def set_display_matrix(path, a, b, c, d):
    data = bytearray(path.read_bytes())
    matrix = data.index(b"tkhd") + 44
    data[matrix : matrix + 20] = struct.pack(">5i", a << 16, b << 16, 0, c << 16, d << 16)
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((-1, 0, 0, 1), np.fliplr),
        ((1, 0, 0, -1), np.flipud),
        ((0, 1, 1, 0), lambda image: image.swapaxes(0, 1)),
        ((0, -1, -1, 0), lambda image: image.swapaxes(0, 1)[::-1, ::-1]),
    ],
)
def test_a_mirrored_video_is_shown_as_a_player_shows_it(tmp_path, matrix, shown):
    stored = flat(0)
    stored[:16, :32] = 255
    set_display_matrix(write(tmp_path / "a.mp4", [stored] * 2, [0, 1]), *matrix)
    for frame in open_source(tmp_path / "a.mp4"):
        assert np.abs(frame.image - shown(stored).astype(int)).mean() < 3


@pytest.mark.parametrize(("aspect", "width"), [("3/2", 96), ("3/4", 48)])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_pixels_are_made_square(tmp_path, name, aspect, width):
    frame, *_ = open_source(numbered_video(tmp_path / name, pixel_aspect=aspect))
    assert frame.image.shape == (48, width, 3)


def test_a_calibration_may_be_of_the_stored_or_of_the_shown_pixels(tmp_path):
    video, shown = numbered_video(tmp_path / "a.mp4", pixel_aspect="3/2"), Camera.from_fov((96, 48), 60, 1)

    def seen_with(camera):
        (tmp_path / "camera.yaml").write_text(camera_yaml(camera))
        frame, *_ = open_source(video, CameraRig(CameraSettings(file=str(tmp_path / "camera.yaml"))))
        return frame.camera

    for calibrated in (shown, shown.resized(64, 48)):
        assert seen_with(calibrated).intrinsics.matrix == pytest.approx(shown.intrinsics.matrix)
    assert seen_with(Camera.from_fov((640, 480), 60, 1)) is None


@pytest.mark.parametrize("b_frames", [3, 8])
@pytest.mark.parametrize(("name", "in_stored_order"), [("a.avi", False), ("a.mp4", True), ("a.mp4", False)])
def test_b_frames_get_rising_stamps(tmp_path, name, in_stored_order, b_frames):
    options = {"x264-params": f"bframes={b_frames}:b-adapt=0:scenecut=0:qp=10"}
    frames = list(open_source(numbered_video(tmp_path / name, in_stored_order=in_stored_order, **options)))
    assert [number_of(frame.image) for frame in frames] == list(range(30))
    assert [frame.stamp for frame in frames] == pytest.approx(np.arange(30) / 10)


def test_joined_clips_each_keep_their_times(tmp_path):
    path = numbered_video(tmp_path / "a.ts")
    path.write_bytes(path.read_bytes() * 2)
    stamps = [frame.stamp for frame in open_source(path)]
    assert stamps[:20] == pytest.approx(np.arange(20) / 10) == stamps[-30:-10]


@pytest.mark.parametrize(("name", "unit"), [("a.ts", 188), ("a.ts", 1), ("a.h264", 1)])
def test_a_cut_stream_gives_its_whole_frames_and_says_so(tmp_path, name, unit):
    path = noise_video(tmp_path / name, "libx264")
    whole = {frame.image.tobytes() for frame in open_source(path)}
    with av.open(str(path)) as container:
        packet = list(container.demux())[25]
    path.write_bytes(path.read_bytes()[: (packet.pos + packet.size // 2) // unit * unit])
    source = open_source(path)
    frames = [frame.image.tobytes() for frame in source]
    assert len(frames) == 25 and set(frames) <= whole
    assert "truncated" in str(source.faults)
