"""What every kind of input gives: its frames, and what had to be left out."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from lane_core.errors import LanewayError
from lane_core.pipeline import Frame

READ_AHEAD_FRAMES = 4


class Faults:
    """What had to be left out of an input. Reading goes on past a fault."""

    def __init__(self) -> None:
        self._faults: dict[str, None] = {}

    def add(self, fault: str) -> None:
        self._faults[fault] = None

    def __bool__(self) -> bool:
        return bool(self._faults)

    def __str__(self) -> str:
        others = len(self._faults) - 1
        return next(iter(self._faults), "") + (f" (and {others} more)" if others > 0 else "")


@dataclass
class FrameSource:
    """Iterate over it once. Frames are decoded ahead, on another thread."""

    frames: Iterator[Frame]
    count: int | None
    """How many frames to expect, where that is known."""
    faults: Faults = field(default_factory=Faults)
    stills: bool = False
    """The frames are unrelated to each other."""
    notes: list[str] = field(default_factory=list)
    """What the user should know, though nothing was left out. Complete once the frames have been read."""

    def __iter__(self) -> Iterator[Frame]:
        frame = None
        for frame in _read_ahead(self.frames):
            yield frame
        if frame is None:
            raise LanewayError(str(self.faults) or "the input holds no frames")


def _read_ahead(frames: Iterator[Frame]) -> Iterator[Frame]:
    """The same frames, made on another thread. Decoders release the GIL, so the two overlap."""
    worker = ThreadPoolExecutor(1)
    try:
        coming = deque(worker.submit(next, frames, None) for _ in range(READ_AHEAD_FRAMES))
        while (frame := coming.popleft().result()) is not None:
            coming.append(worker.submit(next, frames, None))
            yield frame
    finally:
        worker.shutdown(cancel_futures=True)
