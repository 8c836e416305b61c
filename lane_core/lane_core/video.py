"""Reading any video that FFmpeg reads, and writing H.264 that browsers play."""

import heapq
import struct
from collections import deque
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
import cv2
from av.video.reformatter import VideoReformatter

from lane_core.arrays import Array, Image
from lane_core.errors import LanewayError
from lane_core.images import PHOTO_SUFFIXES, check_size

DEFAULT_FPS = 30
SHORTFALL_S = 0.5
"""A video that ends this much before its declared length is truncated."""
SHORTEST_STEP_S, LONGEST_STEP_S = 0.001, 5.0
"""Between frames that are written. Outside these, the clock stood still or jumped."""
MOST_B_FRAMES = 8
"""In a row, as x264's and x265's slow presets make them."""
STREAM_FORMATS = ("mpegts", "mpeg", "h264", "hevc", "m4v", "mpegvideo")
"""Only the decoder can tell that these were cut, and on several threads it reports that by chance."""
TS_PACKET_BYTES = (188, 192, 204)
TIME_BASE = Fraction(1, 90_000)
BT601 = 6
TEXT_CODECS = ("ansi", "bintext", "xbin", "idf")  # FFmpeg would play a text file as a terminal.
PYAV_MAJOR = int(av.__version__.partition(".")[0])
# Cameras write tags that are not UTF-8. PyAV 19 accepts them, and has dropped the option.
LENIENT_METADATA: dict[str, Any] = {"metadata_errors": "replace"} if PYAV_MAJOR < 19 else {}


class _Orientation(NamedTuple):
    """What a display matrix asks for: any quarter turn, with or without mirroring."""

    transposed: bool
    mirrored: bool
    upside_down: bool

    @classmethod
    def of(cls, frame: av.VideoFrame) -> "_Orientation":
        matrix: Any = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls(False, False, False)
        x_from_x, y_from_x, _, x_from_y, y_from_y = struct.unpack_from("5i", bytes(matrix))
        if abs(y_from_x) > abs(x_from_x):
            return cls(True, x_from_y < 0, y_from_x < 0)
        return cls(False, x_from_x < 0, y_from_y < 0)

    def apply(self, image: Image) -> Image:
        if self.transposed:
            image = cv2.transpose(image)
        if self.mirrored:
            image = cv2.flip(image, 1)
        return cv2.flip(image, 0) if self.upside_down else image


class VideoReader:
    def __init__(self, path: Path, fps: float | None = None) -> None:
        """Frames keep their own times, however uneven, unless `fps` is given."""
        self._path, self._fps = path, fps
        self._damaged = False
        if path.suffix.lower() in PHOTO_SUFFIXES:  # FFmpeg would give one tile, or the thumbnail.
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
        if self._container.format.name in STREAM_FORMATS:
            stream.codec_context.thread_count = 1
        else:
            stream.codec_context.thread_type = "AUTO"
        self._stream: Any = stream
        self.count: int | None = stream.frames or None

    def frames(self, on_fault: Callable[[str], None]) -> Iterator[tuple[Image, float, tuple[int, int]]]:
        """Images as a player shows them, their seconds since the first, and their size as stored."""
        pixel_aspect = float(self._stream.sample_aspect_ratio or 1)
        reformatter, orientation, start = VideoReformatter(), None, 0.0
        for frame, time in self._timed(self._decoded(on_fault)):
            if orientation is None:
                orientation, start = _Orientation.of(frame), time
            width = round(frame.width * pixel_aspect)
            check_size(width, frame.height)
            image = reformatter.reformat(frame, width, frame.height, "bgr24").to_ndarray()
            stored = (frame.height, frame.width) if orientation.transposed else (frame.width, frame.height)
            yield orientation.apply(image), time - start, stored

    def _timed(self, frames: Iterator[av.VideoFrame]) -> Iterator[tuple[av.VideoFrame, float]]:
        """AVI, and a raw stream copied into MP4, number B-frames as they are stored and not as shown.

        The decoder gives frames in the order shown, so the times of neighbours are sorted to match.
        """
        rate = self._fps or float(self._stream.guessed_rate or DEFAULT_FPS)
        window = MOST_B_FRAMES if self._stream.codec_context.has_b_frames else 0
        waiting: deque[av.VideoFrame] = deque()
        times: list[float] = []

        def release(keep: int) -> Iterator[tuple[av.VideoFrame, float]]:
            while len(waiting) > keep:
                yield waiting.popleft(), heapq.heappop(times)

        for index, frame in enumerate(frames):
            time = index / rate if self._fps or frame.pts is None else frame.time
            if frame.key_frame and times and time < times[0]:  # Joined clips: the clock starts again.
                yield from release(keep=0)
            waiting.append(frame)
            heapq.heappush(times, time)
            yield from release(keep=window)
        yield from release(keep=0)

    def _decoded(self, on_fault: Callable[[str], None]) -> Iterator[av.VideoFrame]:
        with self._container as container:
            for packet in self._packets(container):
                try:
                    frames = self._stream.decode(packet)
                except av.FFmpegError:
                    self._damaged = True
                    continue
                for frame in frames:
                    if frame.is_corrupt:  # The decoder has made up the missing part.
                        self._damaged = True
                    else:
                        yield frame
        if self._damaged:
            on_fault(f"{self._path} is truncated or damaged")

    def _packets(self, container: Any) -> Iterator[av.Packet]:
        declared, end = (container.duration or 0) / av.time_base, None
        if container.format.name == "mpegts":  # It declares no length, but is made of whole packets.
            self._damaged = all(container.size % size for size in TS_PACKET_BYTES)
        try:
            for packet in container.demux():  # Every stream: the declared length is the longest one's.
                if packet.pts is not None:
                    end = max(end or 0, float((packet.pts + (packet.duration or 0)) * packet.time_base))
                if packet.stream is not self._stream:
                    continue
                if packet.is_corrupt:
                    self._damaged = True
                else:
                    yield packet
        except av.FFmpegError:
            self._damaged = True
        if end is not None and end < declared - SHORTFALL_S:
            self._damaged = True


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
            if SHORTEST_STEP_S <= stamp - self._stamp <= LONGEST_STEP_S:
                self._step = stamp - self._stamp
            self._time += self._step
        self._stamp = stamp
        size = self._stream.codec_context.width, self._stream.codec_context.height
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
        codec = stream.codec_context
        codec.height, codec.width = (side + side % 2 for side in image.shape[:2])  # 4:2:0 needs even sides.
        codec.pix_fmt = "yuv420p"
        stream.time_base = codec.time_base = TIME_BASE
        codec.colorspace = BT601  # What OpenCV converts to; players assume BT.709 for HD.
        codec.thread_type = "FRAME"
        return stream
