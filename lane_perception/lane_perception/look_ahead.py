"""Runs the network on a recording's next frames, on the other cores, while this one is being tracked."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import Empty, SimpleQueue

from lane_core.arrays import Image
from lane_core.errors import LanewayError
from lane_core.pipeline import Frame
from lane_perception.detector import LaneDetector, Sight

MOST_WORKERS = 3
"""Tracking takes about a third of the network's time, and could not keep up with more."""


def look_ahead(detector: LaneDetector, frames: Iterable[Frame]) -> Iterator[tuple[Frame, Sight]]:
    """Each frame in order, with what `detector.look` gives for it."""
    settings = detector.settings
    workers = min(max((os.cpu_count() or 1) // settings.threads, 1), MOST_WORKERS)
    idle: SimpleQueue[LaneDetector] = SimpleQueue()
    idle.put(detector)

    def look(image: Image) -> Sight:
        try:
            own = idle.get_nowait()
        except Empty:  # A loaded network serves one thread at a time.
            own = LaneDetector(settings)
        sight = own.look(image)
        idle.put(own)
        return sight

    pending: deque[tuple[Frame, Future[Sight]]] = deque()

    def finished(left: int) -> Iterator[tuple[Frame, Sight]]:
        while len(pending) > left:
            frame, sight = pending.popleft()
            yield frame, sight.result()

    with ThreadPoolExecutor(1 if settings.backend == "cuda" else workers) as pool:
        try:
            for frame in frames:
                pending.append((frame, pool.submit(look, frame.image)))
                yield from finished(left=workers)
        except LanewayError:
            yield from finished(left=0)  # What was read before the input failed is not lost.
            raise
        yield from finished(left=0)
