"""Reading any video that FFmpeg reads, and writing H.264 that browsers play."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
from av.video.reformatter import VideoReformatter

from lane_core.arrays import Array, Image
from lane_core.errors import LanewayError
from lane_core.images import check_size

DEFAULT_FPS = 30
SHORTFALL_S = 0.5
"""A video that ends this much before its declared length is truncated."""
LONGEST_STEP_S = 5.0
TIME_BASE = Fraction(1, 90_000)
BT601 = 6
TURNS = {90: cv2.ROTATE_90_COUNTERCLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_CLOCKWISE}
TEXT_CODECS = ("ansi", "bintext", "xbin", "idf")  # FFmpeg would play a text file as a terminal.
PYAV_MAJOR = int(av.__version__.partition(".")[0])
# Cameras write tags that are not UTF-8. PyAV 19 accepts them, and has dropped the option.
LENIENT_METADATA: dict[str, Any] = {"metadata_errors": "replace"} if PYAV_MAJOR < 19 else {}


class VideoReader:
    def __init__(self, path: Path, fps: float | None = None) -> None:
        """Frames keep their own times, however uneven, unless `fps` is given."""
        self._path, self._fps = path, fps
        if path.suffix.lower() in (".heic", ".heif", ".avif"):  # FFmpeg would give one tile of the photo.
            raise LanewayError(f"{path}: {path.suffix} photos cannot be read: convert them to JPEG")
        try:
            # A playlist can name other files and addresses; only local ones are followed.
            options = {"protocol_whitelist": "file"}
            self._container = av.open(str(path.absolute()), options=options, **LENIENT_METADATA)
        except av.InvalidDataError:
            raise LanewayError(f"{path} is not an image, a video or a bag, or it is truncated") from None
        except av.FFmpegError as error:
            raise LanewayError(f"{path} cannot be read as a video: {error.strerror}") from None
        stream: Any = self._container.streams.best("video")
        if stream is None or stream.codec_context is None or stream.codec_context.name in TEXT_CODECS:
            raise LanewayError(f"{path} is not an image, a video or a bag")
        if stream.codec_context.width:
            check_size(stream.codec_context.width, stream.codec_context.height)
        stream.thread_type = "AUTO"
        self._stream: Any = stream
        self.count: int | None = stream.frames or None

    def frames(self, on_fault: Callable[[str], None]) -> Iterator[tuple[Image, float]]:
        """Upright images, with seconds since the first."""
        rate = self._fps or float(self._stream.guessed_rate or DEFAULT_FPS)
        reformatter, start = VideoReformatter(), None
        for index, frame in enumerate(self._decoded(on_fault)):
            time = index / rate if self._fps or frame.pts is None else frame.time
            start = time if start is None else start
            image = reformatter.reformat(frame, format="bgr24").to_ndarray()
            turn = TURNS.get(round(frame.rotation) % 360)
            yield (image if turn is None else cv2.rotate(image, turn)), time - start

    def _decoded(self, on_fault: Callable[[str], None]) -> Iterator[av.VideoFrame]:
        damaged, end, decode = False, None, self._stream.decode
        with self._container as container:
            declared = (container.duration or 0) / av.time_base
            try:
                for packet in container.demux():  # Every stream: the declared length is the longest one's.
                    if packet.pts is not None:
                        end = max(end or 0, float((packet.pts + (packet.duration or 0)) * packet.time_base))
                    if packet.stream is self._stream:
                        damaged |= packet.is_corrupt
                        try:
                            yield from [] if packet.is_corrupt else decode(packet)
                        except av.FFmpegError:
                            damaged = True
            except av.FFmpegError:
                damaged = True
        if damaged or (end is not None and end < declared - SHORTFALL_S):
            on_fault(f"{self._path} is truncated or damaged")


class VideoWriter:
    """An MP4 that keeps the frames' pace. It takes its size from the first frame."""

    def __init__(self, path: Path) -> None:
        self._container = av.open(str(path.absolute()), "w", "mp4", options={"movflags": "faststart"})
        self._stream: Any = None
        self._stamp, self._time, self._step = 0.0, 0.0, 1 / DEFAULT_FPS

    def write(self, image: Image, stamp: float) -> None:
        if self._stream is None:
            self._stream = self._add_stream(image)
        else:
            if 0.001 <= stamp - self._stamp <= LONGEST_STEP_S:  # Otherwise the clock stood still or jumped.
                self._step = stamp - self._stamp
            self._time += self._step
        self._stamp = stamp
        size = self._stream.width, self._stream.height
        if (image.shape[1], image.shape[0]) != size:
            image = cv2.resize(image, size)
        planes: Array = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
        frame = av.VideoFrame.from_numpy_buffer(planes, "yuv420p")
        frame.pts, frame.time_base = round(self._time / TIME_BASE), TIME_BASE
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        with self._container:
            if self._stream is not None:
                self._container.mux(self._stream.encode(None))

    def _add_stream(self, image: Image) -> Any:
        options = {"preset": "superfast", "crf": "23", "bf": "0"}
        stream: Any = self._container.add_stream("libx264", rate=DEFAULT_FPS, options=options)
        stream.height, stream.width = (side + side % 2 for side in image.shape[:2])  # 4:2:0 needs even sides.
        stream.pix_fmt = "yuv420p"
        stream.time_base = stream.codec_context.time_base = TIME_BASE
        stream.codec_context.colorspace = BT601  # What OpenCV converts to; players assume BT.709 for HD.
        stream.thread_type = "FRAME"
        return stream
