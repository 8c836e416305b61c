from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lane_core.camera import Intrinsics
from lane_core.errors import LanewayError
from lane_core.image_messages import (
    LAYOUTS,
    camera_info_fields,
    compressed_image_fields,
    decode_image,
    image_fields,
    intrinsics_from_info,
)

BGR = (40, 120, 220)
YUV = (137, 78, 178)  # The same colour in BT.601's limited range.
WIDTH, HEIGHT = 8, 6


def rows_of(encoding):
    """One colour in this encoding, built from the encoding's definition."""
    channel = dict(zip("bgra", (*BGR, 255), strict=True))
    y, u, v = YUV
    name = encoding.rstrip("0123456789")
    if encoding in ("nv12", "nv21"):
        chroma = (u, v) if encoding == "nv12" else (v, u)
        return np.vstack([np.full((HEIGHT, WIDTH), y), np.tile(chroma, (HEIGHT // 2, WIDTH // 2))])
    if encoding in ("yuyv", "yuv422_yuy2"):
        return np.tile((y, u, y, v), (HEIGHT, WIDTH // 2))
    if encoding in ("uyvy", "yuv422"):
        return np.tile((u, y, v, y), (HEIGHT, WIDTH // 2))
    if name.startswith("bayer"):
        return np.tile(np.reshape([channel[c] for c in name[-4:]], (2, 2)), (HEIGHT // 2, WIDTH // 2))
    order = {"mono": "g", "uc1": "g", "uc3": "bgr", "uc4": "bgra"}.get(
        encoding[-3:] if "uc" in name else name, name
    )
    return np.tile([channel[c] for c in order], (HEIGHT, WIDTH))


def raw_message(encoding, padding=0, big_endian=False):
    rows = rows_of(encoding)
    if "16" in encoding:
        rows = (rows * 257 + 100).astype(">u2" if big_endian else "<u2")
    else:
        rows = rows.astype(np.uint8)
    rows = np.pad(rows.view(np.uint8), ((0, 0), (0, padding)), constant_values=7)
    size = {"width": WIDTH, "height": HEIGHT, "step": rows.shape[1]}
    return SimpleNamespace(**size, encoding=encoding, is_bigendian=big_endian, data=rows.tobytes())


@pytest.mark.parametrize("encoding", LAYOUTS)
def test_every_encoding_gives_the_colour_with_any_padding_and_byte_order(encoding):
    expected = (BGR[1],) * 3 if encoding.startswith(("mono", "8uc1", "16uc1")) else BGR
    for padding, big_endian in ((0, False), (3, False), (0, True), (5, True)):
        image = decode_image(raw_message(encoding, padding, big_endian))
        assert (image.shape, image.dtype, image.flags.c_contiguous) == ((HEIGHT, WIDTH, 3), np.uint8, True)
        assert np.abs(image - np.array(expected)).max() <= 2


@pytest.mark.parametrize("step", [0, WIDTH])
def test_a_step_smaller_than_a_row_is_corrected(step):
    message = raw_message("rgb8")
    message.step = step
    assert (decode_image(message) == BGR).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"encoding": "32FC1"}, "32FC1"),
        ({"width": 100_000, "height": 100_000}, "megapixels"),
        ({"width": 0}, "empty"),
        ({"data": bytes(100)}, "holds 100"),
        ({"encoding": "mono8", "step": WIDTH}, "holds 144"),
    ],
)
def test_a_wrong_image_is_refused_by_cause(change, cause):
    with pytest.raises(LanewayError, match=cause):
        decode_image(SimpleNamespace(**vars(raw_message("bgr8")) | change))


@given(
    st.sampled_from(sorted(LAYOUTS)), st.integers(0, 7), st.integers(0, 7), st.integers(0, 60), st.booleans()
)
def test_any_declared_shape_gives_that_shape_or_an_error(encoding, width, height, step, fitting):
    rows = height * 3 // 2 if encoding.startswith("nv") else height
    data = bytes(step * rows if fitting else 24)
    fields = {"width": width, "height": height, "step": step, "is_bigendian": False, "data": data}
    try:
        assert decode_image(SimpleNamespace(encoding=encoding, **fields)).shape == (height, width, 3)
    except LanewayError as error:
        assert "\n" not in str(error)


def test_what_we_encode_decodes():
    image = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)[:, ::-1]
    assert (decode_image(SimpleNamespace(is_bigendian=False, **image_fields(image))) == image).all()
    flat = np.full((16, 16, 3), BGR, np.uint8)
    assert np.abs(decode_image(SimpleNamespace(**compressed_image_fields(flat))) - np.array(BGR)).max() <= 2


@pytest.mark.parametrize("text", ["png", "", "rgb8; png compressed bgr8", "bayer_rggb8; png compressed bgr8"])
def test_the_format_text_does_not_swap_colours(text):
    data = cv2.imencode(".png", np.full((4, 4, 3), BGR, np.uint8))[1]
    assert (decode_image(SimpleNamespace(format=text, data=data)) == BGR).all()


def test_a_compressed_bayer_image_gets_its_colours():
    data = cv2.imencode(".png", rows_of("bayer_grbg8").astype(np.uint8))[1]
    assert (decode_image(SimpleNamespace(format="bayer_grbg8; png compressed ", data=data)) == BGR).all()


def test_a_video_stream_is_refused_by_its_format():
    with pytest.raises(LanewayError, match="h264"):
        decode_image(SimpleNamespace(format="h264", data=b"\0\0\0\1abcdef"))


LENS = Intrinsics(640, 480, 500.0, 510.0, 320.0, 230.0, (-0.2, 0.05, 0.001, 0.0, 0.0))


def info(**changes):
    roi = SimpleNamespace(width=0, height=0, x_offset=0, y_offset=0)
    return SimpleNamespace(**camera_info_fields(LENS) | {"roi": roi} | changes)


def test_camera_info_round_trips_in_ros_2_and_ros_1_spelling():
    assert intrinsics_from_info(info()) == LENS
    old = {name.upper() if len(name) == 1 else name: value for name, value in vars(info()).items()}
    assert intrinsics_from_info(SimpleNamespace(**old)) == LENS


def test_a_region_of_interest_moves_the_principal_point():
    lens = intrinsics_from_info(info(roi=SimpleNamespace(width=600, height=300, x_offset=20, y_offset=100)))
    assert (lens.width, lens.height, lens.fx, lens.cx, lens.cy) == (600, 300, 500, 300, 130)


def test_a_rectified_image_takes_the_projection_matrix():
    lens = intrinsics_from_info(info(p=[450, 0, 310, 0, 0, 450, 240, 0, 0, 0, 1, 0]), rectified=True)
    assert lens == Intrinsics(640, 480, 450, 450, 310, 240)


@pytest.mark.parametrize(
    ("model", "d", "expected"),
    [
        ("", [], "plumb_bob"),
        ("pinhole", [0] * 12, "plumb_bob"),
        ("fisheye", [0.1, 0, 0, 0, 0], "equidistant"),
    ],
)
def test_the_names_that_drivers_give_to_distortion(model, d, expected):
    assert intrinsics_from_info(info(distortion_model=model, d=d)).distortion_model == expected
