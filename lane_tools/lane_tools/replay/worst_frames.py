"""Keeps pictures of a run's few worst frames."""

from collections.abc import Callable
from typing import NamedTuple

import cv2

from lane_core.arrays import Image
from lane_core.images import compress

COUNT = 6
APART_S = 1.0
"""Neighbouring frames go wrong together, and one of them tells the story."""
WIDEST_PX = 640


class BadFrame(NamedTuple):
    badness: float
    time: float
    reason: str
    jpeg: bytes


class WorstFrames:
    def __init__(self) -> None:
        self.frames: list[BadFrame] = []
        """The worst first."""

    def offer(self, badness: float, reason: str, time: float, picture: Callable[[], Image]) -> None:
        """`picture` is called only if the frame is kept."""
        near = [frame for frame in self.frames if abs(frame.time - time) < APART_S]
        rivals = near or self.frames[COUNT - 1 :]
        if badness <= max((rival.badness for rival in rivals), default=0.0):
            return
        image = picture()
        scale = min(1.0, WIDEST_PX / image.shape[1])
        size = round(image.shape[1] * scale), max(1, round(image.shape[0] * scale))
        entry = BadFrame(
            badness, time, reason, compress(cv2.resize(image, size, interpolation=cv2.INTER_AREA))
        )
        others = [frame for frame in self.frames if frame not in rivals]
        self.frames = sorted([*others, entry], key=lambda frame: -frame.badness)
