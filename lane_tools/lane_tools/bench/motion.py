"""Visual odometry on a drive, against the lane network on the same frames."""

from collections.abc import Callable, Iterator
from itertools import cycle

from lane_core.motion.estimator import MotionEstimator
from lane_core.pipeline import Frame
from lane_perception.detector import LaneDetector
from lane_tools.bench.clips import FPS, render_clip
from lane_tools.bench.timing import Bench, Figure


def run(bench: Bench) -> Iterator[Figure]:
    detector = LaneDetector()
    for name, size in bench.sizes.items():
        clip = render_clip("road", size)
        motion, network = bench.milliseconds(_measuring(clip), _looking(detector, clip))
        yield Figure(f"frame to motion, {name}", motion, "ms")
        yield Figure(f"as a share of the lane network's time, {name}", motion / network, "×")


def _measuring(clip: list[Frame]) -> Callable[[], object]:
    """No vehicle can reverse at once, so the clip is played only forward, each time from a fresh start."""

    def movements() -> Iterator[object]:
        while True:
            estimator = MotionEstimator()
            for frame in clip:
                yield estimator.update(frame, frame.camera, 1 / FPS)

    return movements().__next__


def _looking(detector: LaneDetector, clip: list[Frame]) -> Callable[[], object]:
    frames = cycle(clip)
    return lambda: detector.look(next(frames).image)
