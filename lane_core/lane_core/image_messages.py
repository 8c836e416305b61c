"""sensor_msgs Image, CompressedImage and CameraInfo to and from plain data.

Messages are read by their attributes, so those of rclpy and of a bag serve alike.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import cv2
import numpy as np

from lane_core.arrays import Array, Image
from lane_core.camera import DISTORTION_SIZES, Intrinsics
from lane_core.errors import LanewayError
from lane_core.images import check_size, compress, decompress
from lane_core.pipeline import Fields
from lane_core.sample_depth import SampleDepth

IMAGE_TYPE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE_TYPE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO_TYPE = "sensor_msgs/msg/CameraInfo"
FOXGLOVE_VIDEO_TYPE = "foxglove_msgs/msg/CompressedVideo"
FFMPEG_PACKET_TYPE = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
CAMERA_TYPES = (IMAGE_TYPE, COMPRESSED_IMAGE_TYPE, FOXGLOVE_VIDEO_TYPE, FFMPEG_PACKET_TYPE)
POLYNOMIAL_MODELS = ("plumb_bob", "rational_polynomial")


class Layout(NamedTuple):
    channels: int
    sample_bytes: int
    to_bgr: int | None
    """OpenCV's conversion code."""
    chroma_plane: bool = False
    """Whether half as many rows of colour follow the rows of brightness."""


_PLAIN = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    # ROS names a Bayer pattern by its first cell, and OpenCV by the cell diagonally after it.
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
LAYOUTS = {
    **{f"{name}{8 * size}": Layout(n, size, code) for name, (n, code) in _PLAIN.items() for size in (1, 2)},
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), Layout(2, 1, cv2.COLOR_YUV2BGR_YUY2)),
    **dict.fromkeys(("uyvy", "yuv422"), Layout(2, 1, cv2.COLOR_YUV2BGR_UYVY)),
    "nv12": Layout(1, 1, cv2.COLOR_YUV2BGR_NV12, chroma_plane=True),
    "nv21": Layout(1, 1, cv2.COLOR_YUV2BGR_NV21, chroma_plane=True),
    **{f"{8 * size}uc1": Layout(1, size, cv2.COLOR_GRAY2BGR) for size in (1, 2)},
    **{f"{8 * size}uc3": Layout(3, size, None) for size in (1, 2)},
    **{f"{8 * size}uc4": Layout(4, size, cv2.COLOR_BGRA2BGR) for size in (1, 2)},
}


def decode_image(message: Any, depth: SampleDepth | None = None) -> Image:
    """The picture in an Image or CompressedImage. It may share the message's memory: copy it to draw."""
    decode = _decode_compressed if hasattr(message, "format") else _decode_raw
    return decode(message, depth or SampleDepth())


def image_fields(image: Image) -> Fields:
    """A sensor_msgs/Image, less the header. `data` is a flat array of bytes."""
    height, width = image.shape[:2]
    data = np.ascontiguousarray(image).reshape(-1)
    return {"height": height, "width": width, "encoding": "bgr8", "step": 3 * width, "data": data}


def compressed_image_fields(image: Image) -> Fields:
    """A sensor_msgs/CompressedImage, less the header, with the format that image_transport writes."""
    return {"format": "bgr8; jpeg compressed bgr8", "data": np.frombuffer(compress(image), np.uint8)}


def intrinsics_from_info(message: Any, rectified: bool = False) -> Intrinsics:
    """The lens that a CameraInfo describes, for the raw image or the rectified one."""
    k, d, p = (getattr(message, name if hasattr(message, name) else name.upper()) for name in "kdp")  # ROS 1
    lens = intrinsics_from_matrices(
        (message.width, message.height),
        p if rectified else k,
        () if rectified else d,
        message.distortion_model,
    )
    return windowed(lens, message.roi)  # Binning needs no step: the lens is rescaled to each image.


def windowed(lens: Intrinsics, window: Any) -> Intrinsics:
    """The lens of a CameraInfo's region of interest. An empty region is the whole image."""
    if window.width and window.height:
        cx, cy = lens.cx - window.x_offset, lens.cy - window.y_offset
        return replace(lens, width=int(window.width), height=int(window.height), cx=cx, cy=cy)
    return lens


def intrinsics_from_matrices(size: tuple[int, int], matrix: Any, distortion: Any, model: str) -> Intrinsics:
    """From a flat 3×3 camera matrix or 3×4 projection matrix."""
    (fx, _, cx, *_), (_, fy, cy, *_), _ = np.reshape(matrix, (3, -1)).tolist()
    coefficients = tuple(map(float, distortion))
    model = {"fisheye": "equidistant", "": "plumb_bob"}.get(model.lower(), model.lower())
    if model != "equidistant":
        if not any(coefficients):  # Simulators give all sorts of names to no distortion.
            model, coefficients = "plumb_bob", ()
        elif len(coefficients) >= 8 and not any(coefficients[8:]) and model in POLYNOMIAL_MODELS:
            model, coefficients = "rational_polynomial", coefficients[:8]
    elif not any(coefficients[4:]):
        coefficients = coefficients[:4]
    lens = Intrinsics(int(size[0]), int(size[1]), fx, fy, cx, cy, coefficients, model)
    if not (0 < cx < lens.width - 1 and 0 < cy < lens.height - 1):
        raise LanewayError(
            f"the principal point {cx:g}, {cy:g} is not inside the {lens.width}×{lens.height} image: the "
            "matrix is transposed (it must read fx 0 cx, 0 fy cy, 0 0 1), or is for another image size"
        )
    return lens


def camera_info_fields(lens: Intrinsics) -> Fields:
    """A sensor_msgs/CameraInfo, less the header."""
    missing = max(DISTORTION_SIZES[lens.distortion_model]) - len(lens.distortion)
    return {
        "width": lens.width,
        "height": lens.height,
        "distortion_model": lens.distortion_model,
        "d": list(map(float, lens.distortion)) + [0.0] * missing,
        "k": lens.matrix.ravel().tolist(),
        "r": np.eye(3).ravel().tolist(),
        "p": np.column_stack([lens.matrix, np.zeros(3)]).ravel().tolist(),
    }


def _decode_raw(message: Any, depth: SampleDepth) -> Image:
    layout = LAYOUTS.get(message.encoding.lower())
    if layout is None:
        raise LanewayError(
            f"image encoding {message.encoding!r} is not supported: use bgr, rgb, bgra, rgba, mono or "
            "Bayer at 8 or 16 bits, yuyv, uyvy, nv12 or nv21"
        )
    width, height = int(message.width), int(message.height)
    check_size(width, height)
    rows = height * 3 // 2 if layout.chroma_plane else height
    row_bytes = width * layout.channels * layout.sample_bytes
    data = np.frombuffer(message.data, np.uint8)
    # Some drivers give the step in pixels, or leave it zero.
    step = int(message.step) if message.step >= row_bytes else row_bytes
    if not step * (rows - 1) + row_bytes <= len(data) < step * (rows + 1):
        raise LanewayError(
            f"a {width}×{height} {message.encoding} image with step {message.step} takes {step * rows} "
            f"bytes, but the message holds {len(data)}"
        )
    sample = np.dtype(f"{'>' if message.is_bigendian else '<'}u{layout.sample_bytes}")
    strides = (step, layout.channels * sample.itemsize, sample.itemsize)
    pixels = np.ndarray((rows, width, layout.channels), sample, data, strides=strides)
    return _to_bgr(depth.to_8_bits(pixels), message.encoding, layout)


def _decode_compressed(message: Any, depth: SampleDepth) -> Image:
    original = message.format.partition(";")[0].strip().lower()
    try:
        if original.startswith("bayer") and original in LAYOUTS:
            pixels = decompress(bytes(message.data), cv2.IMREAD_UNCHANGED, depth)
            if pixels.ndim == 2:
                return _to_bgr(pixels, original, LAYOUTS[original])
        # The calibration describes the sensor, so a rotation tag must not turn the picture.
        return decompress(bytes(message.data), cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION, depth)
    except LanewayError as error:
        raise LanewayError(f"compressed image in format {message.format!r}: {error}") from None


def _to_bgr(pixels: Array, encoding: str, layout: Layout) -> Image:
    if layout.to_bgr is None:
        return np.ascontiguousarray(pixels)
    try:
        return cv2.cvtColor(pixels, layout.to_bgr)
    except cv2.error:
        raise LanewayError(f"a {encoding} image cannot have an odd or tiny width or height") from None
