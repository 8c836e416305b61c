"""H.264 and H.265 that come as messages, a frame in each."""

import re
from functools import partial
from typing import Any

import av
from av.video.reformatter import VideoReformatter

from lane_core.arrays import Image
from lane_core.errors import LanewayError
from lane_core.images import MAX_PIXELS
from lane_core.pictures import Picture, Received

NAL_HEADER = re.compile(b"\0\0\1(.)", re.DOTALL)
H264_TYPE_MASK, H264_SLICES = 0x1F, range(1, 6)
HEVC_TYPE_SHIFT, HEVC_SLICES = 1, range(32)
MOST_HEADER_BYTES = 1 << 16
MOST_HELD_PACKETS = 32
"""Twice what either standard lets a decoder hold back."""
LONGEST_REORDERING_NS = 10**9


class PacketDecoder:
    def __init__(self, codec: str) -> None:
        self.codec = codec
        self.has_started = False
        """Whether a key frame has come. What comes before it is no fault: the stream was joined late."""
        self._context: Any = av.CodecContext.create(codec, "r")
        self._context.options = {"max_pixels": str(MAX_PIXELS)}
        self._context.thread_count = 1  # More would add latency, and hide damage.
        self._reformatter = VideoReformatter()
        self._headers = b""
        self._count = 0
        self._held: dict[int, Received] = {}
        """By number, the packets whose picture has yet to come out."""

    def add(self, received: Received) -> list[Picture]:
        data = bytes(received.message.data)
        units = [header[0] for header in NAL_HEADER.findall(data)]
        if not units:
            self.restart()
            raise LanewayError(f"the {self.codec} packet is damaged, or is not in Annex B form")
        if not any(map(self._is_slice, units)):  # Some drivers send the parameter sets on their own.
            self._headers = (self._headers + data)[-MOST_HEADER_BYTES:]
            return []
        packet = av.Packet(self._headers + data)
        self._headers = b""
        self._count += 1
        packet.pts = self._count
        self._held[self._count] = received
        self._held.pop(self._count - MOST_HELD_PACKETS, None)
        try:
            frames = self._context.decode(packet)
            is_damaged = any(frame.is_corrupt for frame in frames)
        except av.FFmpegError:
            frames, is_damaged = [], True
        if is_damaged and self.has_started:
            self.restart()
            raise LanewayError(f"the {self.codec} stream is damaged: waiting for its next key frame")
        return self._pictures(frames)

    def finish(self) -> list[Picture]:
        try:
            return self._pictures(self._context.decode(None))
        except av.FFmpegError:
            return []

    def restart(self) -> None:
        """Frames that build on a lost one would be smeared, so none is given until a key frame."""
        self._context.flush_buffers()
        self._held.clear()
        self.has_started = False

    def _is_slice(self, header: int) -> bool:
        if self.codec == "h264":
            return header & H264_TYPE_MASK in H264_SLICES
        return header >> HEVC_TYPE_SHIFT in HEVC_SLICES

    def _pictures(self, frames: list[av.VideoFrame]) -> list[Picture]:
        pictures = []
        for frame in frames:
            if frame.is_corrupt or frame.pts not in self._held:
                continue
            # FFmpeg itself holds H.264 back until it is whole, even with intra refresh and no key frames.
            self.has_started |= frame.key_frame or self.codec == "h264"
            received = self._take_message(frame)
            if self.has_started:
                pictures.append(Picture(received, partial(self._to_bgr, frame)))
        return pictures

    def _take_message(self, frame: Any) -> Received:
        """B-frames are sent out of order. Stamps must rise, be they of taking or of sending."""
        if frame.key_frame or not self._context.has_b_frames:  # Older packets will give no picture now.
            self._held = {number: held for number, held in self._held.items() if number >= frame.pts}
        earliest = self._held.pop(frame.pts)
        for number, held in self._held.items():
            if 0 < earliest.stamp_ns - held.stamp_ns < LONGEST_REORDERING_NS:
                earliest, self._held[number] = held, earliest
        return earliest

    def _to_bgr(self, frame: av.VideoFrame) -> Image:
        return self._reformatter.reformat(frame, format="bgr24").to_ndarray()
