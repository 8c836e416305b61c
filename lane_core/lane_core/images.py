"""Image files and their bytes, as 8-bit BGR."""

import io
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from lane_core.arrays import Array, Image
from lane_core.errors import LanewayError
from lane_core.sample_depth import SampleDepth

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
PHOTO_SUFFIXES = (".heic", ".heif", ".avif", ".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2")
UNREAD_SUFFIXES = (*PHOTO_SUFFIXES, ".jxl", ".jp2", ".jfif", ".gif", ".exr", ".hdr", ".tga", ".pnm", ".raw")
"""Images all the same, so a folder's result must not leave them out in silence."""
MAX_PIXELS = 128_000_000
MAX_FILE_BYTES = 1 << 30
JPEG_QUALITY = 92
END_MARKS = {"JPEG": b"\xff\xd9", "MPO": b"\xff\xd9", "PNG": b"IEND"}


def check_size(width: int, height: int) -> None:
    """Refuse a declared size before memory is taken for it."""
    if min(width, height) <= 0:
        raise LanewayError(f"the image is empty ({width}×{height})")
    if width * height > MAX_PIXELS:
        raise LanewayError(f"a {width}×{height} image is over the limit of {MAX_PIXELS // 10**6} megapixels")


def read_image(path: Path | str, depth: SampleDepth | None = None) -> Image:
    """Read any grey, colour, alpha or 16-bit image, turned upright as its EXIF tag says.

    The frames of one sequence share a `depth`, so that their 16-bit samples are scaled alike.
    """
    path = Path(path)
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise LanewayError(f"the file is over the limit of {MAX_FILE_BYTES >> 30} GiB for an image")
        return decompress(path.read_bytes(), depth=depth)
    except OSError as error:
        raise LanewayError(f"{path}: {error.strerror}") from None
    except LanewayError as error:
        raise LanewayError(f"{path}: {error}") from None


def decompress(data: bytes, flags: int = cv2.IMREAD_COLOR, depth: SampleDepth | None = None) -> Image:
    """Decode a JPEG, PNG or the like, with OpenCV's `imread` flags."""
    _check_header(data)
    encoded = np.frombuffer(data, np.uint8)
    try:
        image: Array | None = cv2.imdecode(encoded, flags | cv2.IMREAD_ANYDEPTH)
        if image is not None and image.dtype not in (np.uint8, np.uint16):
            image = cv2.imdecode(encoded, flags)
    except cv2.error:
        image = None
    if image is None:
        raise LanewayError("the image is damaged, or of a kind that cannot be read")
    return (depth or SampleDepth()).to_8_bits(image)


def compress(image: Image, suffix: str = ".jpg") -> bytes:
    """The bytes of an image file with this suffix."""
    options = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY] if suffix.lower() in (".jpg", ".jpeg") else []
    written, data = cv2.imencode(suffix, image, options)
    if not written:
        raise LanewayError(f"a {image.shape[1]}×{image.shape[0]} image cannot be stored as {suffix}")
    return data.tobytes()


def _check_header(data: bytes) -> None:
    """OpenCV cannot tell a size without decoding, and some versions fill a cut-off JPEG with grey."""
    if not data:
        raise LanewayError("the image is empty")
    stream = io.BytesIO(data)
    try:
        header = PIL.Image.open(stream)
    except PIL.Image.DecompressionBombError:
        raise LanewayError(f"the image is over the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except (OSError, ValueError):
        raise LanewayError("not an image, or its header is damaged") from None
    check_size(*header.size)
    if header.format in END_MARKS and data.rfind(END_MARKS[header.format], stream.tell()) < 0:
        raise LanewayError("the image is truncated")
