import struct
import zlib

import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lane_core.errors import LanewayError
from lane_core.images import IMAGE_SUFFIXES, compress, decompress, read_image
from lane_core.sources import open_source

pytestmark = pytest.mark.filterwarnings("ignore:::PIL")
NOISE = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)


def write_grey(path, level):
    path.write_bytes(compress(np.full((8, 8, 3), level, np.uint8), ".png"))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize(("tag", "turn"), [(3, 180), (6, 90), (8, 270)])
def test_a_phone_photo_is_turned_upright(tmp_path, suffix, tag, turn):
    upright = np.zeros((32, 48, 3), np.uint8)
    upright[:16, :16] = 255
    exif = PIL.Image.Exif()
    exif[0x0112] = tag
    PIL.Image.fromarray(upright).rotate(turn, expand=True).save(tmp_path / f"a{suffix}", exif=exif)
    assert np.abs(read_image(tmp_path / f"a{suffix}") - upright.astype(int)).max() < 8


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
@pytest.mark.parametrize(
    ("pixel", "dtype", "expected"),
    [
        ((90,), np.uint8, (90, 90, 90)),
        ((90 * 257,), np.uint16, (90, 90, 90)),
        ((10 * 257, 20 * 257, 30 * 257), np.uint16, (10, 20, 30)),
        ((10, 20, 30, 255), np.uint8, (10, 20, 30)),
    ],
)
def test_grey_deep_and_alpha_images_become_bgr(tmp_path, suffix, pixel, dtype, expected):
    path = tmp_path / f"straße 道{suffix.upper()}"
    path.write_bytes(cv2.imencode(suffix, np.full((4, 4, len(pixel)), pixel, dtype))[1].tobytes())
    (frame,) = open_source(path)
    assert frame.image.dtype == np.uint8 and (frame.image == expected).all()
    assert frame.source == path.name


@pytest.mark.parametrize("side", [12_000, 60_000])
def test_an_absurd_size_is_refused_from_the_header(side):
    data = compress(NOISE, ".png")
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    with pytest.raises(LanewayError, match="128 megapixels"):
        decompress(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


FILES = {suffix: compress(NOISE, suffix) for suffix in IMAGE_SUFFIXES if suffix != ".pgm"}


@given(st.sampled_from(sorted(FILES)), st.floats(0, 0.99))
def test_a_cut_off_file_is_refused_unless_every_pixel_is_there(suffix, share):
    data = FILES[suffix]
    try:
        assert (decompress(data[: int(len(data) * share)]) == decompress(data)).all()
    except LanewayError as error:
        assert "\n" not in str(error)


@given(st.sampled_from(sorted(FILES)), st.integers(0, 200), st.binary(min_size=1, max_size=4))
def test_a_damaged_header_gives_an_image_or_an_error(suffix, place, junk):
    data = FILES[suffix]
    try:
        assert decompress(data[:place] + junk + data[place + len(junk) :]).shape[2] == 3
    except LanewayError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize(
    "names",
    [
        ["frame2.png", "Frame3.PNG", "frame10.png"],
        ["12.png", "12.25.png", "12.5.png", "100.0.png"],
        ["a_9_9.png", "a_9_10.png", "a_10_1.png"],
    ],
)
def test_a_folder_is_read_in_the_order_people_mean_and_strays_are_passed_over(tmp_path, names):
    for name in reversed(names):
        write_grey(tmp_path / name, 0)
    for stray in ("notes.txt", ".DS_Store", "._frame2.png", "Thumbs.db", "old.bag"):
        (tmp_path / stray).write_text("x")
    (tmp_path / "folder.png").mkdir()
    source = open_source(tmp_path)
    assert [frame.source for frame in source] == names
    assert source.stills and not source.faults


def test_a_damaged_image_is_reported_and_the_rest_keep_their_times(tmp_path):
    for index in range(3):
        write_grey(tmp_path / f"{index}.png", index)
    (tmp_path / "1.png").write_bytes(b"")
    source = open_source(tmp_path, fps=10)
    assert [(frame.stamp, frame.image[0, 0, 0]) for frame in source] == [(0, 0), (0.2, 2)]
    assert "1.png: the image is empty" in str(source.faults) and not source.stills


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("gone.mp4", None, "does not exist"),
        ("a.mp4", b"", "is empty"),
        ("a.jpg", b"hello", "not an image"),
        ("a.jpg", FILES[".jpg"][:900], "truncated"),
        ("a.txt", b"a line of text\n" * 500, "not an image, a video or a bag"),
        ("a.heic", b"photo", "convert them to JPEG"),
        ("a.mcap", b"hello", "truncated or damaged"),
        ("a.db3", b"hello", "truncated or damaged"),
        ("a.bag", b"hello", "truncated or damaged"),
        (".", None, "holds no images"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_wrong_input_is_refused_by_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(LanewayError, match=cause):
        list(open_source(tmp_path / name))


def test_images_of_a_kind_that_cannot_be_read_are_counted_and_the_rest_keep_their_times(tmp_path):
    for name in ("1.HEIC", "2.dng", "3.dng"):
        (tmp_path / name).write_bytes(b"photo")
    with pytest.raises(LanewayError, match="3 of 3 images cannot be read"):
        open_source(tmp_path)
    for name in ("0.png", "3.png"):
        write_grey(tmp_path / name, 0)
    source = open_source(tmp_path, fps=1)
    assert [frame.stamp for frame in source] == [0, 3]
    assert "2 of 4 images cannot be read (.dng .heic)" in str(source.faults)
