"""One camera topic's messages as pictures, whether each holds an image or a packet of video."""

import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from lane_core.arrays import Image
from lane_core.errors import LanewayError
from lane_core.image_messages import decode_image
from lane_core.pictures import Picture, Received
from lane_core.sample_depth import SampleDepth

if TYPE_CHECKING:
    from lane_core.video_packets import PacketDecoder

# Formats name the codec or the encoder: "h264", "libx264", "hevc_nvenc", "h264;yuv420p;bgr8".
VIDEO_CODECS = {"h264": re.compile(r"[hx]\.?264|avc"), "hevc": re.compile(r"[hx]\.?265|hevc")}


class CameraStream:
    """Give it every message in order, even those whose picture is not wanted: video builds on them."""

    def __init__(self) -> None:
        self._depth = SampleDepth()
        self._video: PacketDecoder | None = None

    def add(self, message: Any, time_ns: int = 0) -> list[Picture]:
        """The pictures that this message completes. A bad message gives one whose `decode` raises."""
        received = Received(message, time_ns)
        try:
            codec = _video_codec(message)
            if codec is None:
                return [Picture(received, partial(decode_image, message, self._depth))]
            if self._video is None or self._video.codec != codec:
                from lane_core.video_packets import PacketDecoder  # PyAV is slow to import.

                self._video = PacketDecoder(codec)
            return self._video.add(received)
        except LanewayError as error:
            return [Picture(received, _raising(error))]

    def finish(self) -> list[Picture]:
        """The pictures that a video decoder still holds at the end."""
        return self._video.finish() if self._video else []

    def note_loss(self) -> None:
        """Messages were lost, so video must wait for its next key frame."""
        if self._video:
            self._video.restart()

    @property
    def awaits_key_frame(self) -> bool:
        return self._video is not None and not self._video.has_started


def _video_codec(message: Any) -> str | None:
    if hasattr(message, "step"):
        return None
    name = message.format if hasattr(message, "format") else message.encoding
    for codec, pattern in VIDEO_CODECS.items():
        if pattern.search(name.lower()):
            return codec
    if hasattr(message, "header") and hasattr(message, "format"):  # A CompressedImage.
        return None
    raise LanewayError(f"video in format {name!r} is not supported: use H.264 or H.265")


def _raising(error: LanewayError) -> Callable[[], Image]:
    def decode() -> Image:
        raise error

    return decode
