"""The lane pipeline from Python, and against CondLaneNet-small in eager torch. One thread each."""

import time
from collections.abc import Callable, Iterator
from itertools import islice
from statistics import fmean

from lane_core.arrays import Image
from lane_core.pipeline import Frame
from lane_perception.detector import DetectorSettings, LaneDetector, Sight
from lane_perception.pipeline import LanePipeline, LaneSettings
from lane_tools.bench.clips import render_clip, to_and_fro
from lane_tools.bench.timing import SIZES, Bench, Figure


def run(bench: Bench) -> Iterator[Figure]:
    for name, size in bench.sizes.items():
        (own,) = bench.milliseconds(_tracked(render_clip("road", size), LaneSettings()))
        yield Figure(f"frame to tracked lanes, {name}", own, "ms")
    clip = render_clip("road", SIZES["720p"])
    yield Figure("of which after detection, 720p", _after_detection(clip, 8 if bench.quick else 300), "ms")
    if not bench.quick:
        for name, detector in ("--model erf", {"model": "erf"}), ("ONNX Runtime", {"backend": "onnxruntime"}):
            (other,) = bench.milliseconds(_tracked(clip, LaneSettings.checked({"detector": detector})))
            yield Figure(f"frame to tracked lanes, 720p, {name}", other, "ms")
        yield from _against_torch(bench, clip)


def _tracked(clip: list[Frame], settings: LaneSettings) -> Callable[[], object]:
    pipeline, frames = LanePipeline(settings), to_and_fro(clip)
    return lambda: pipeline.process(next(frames))


class _TimedDetector(LaneDetector):
    def look(self, image: Image) -> Sight:
        sight = super().look(image)
        self.finished_at = time.thread_time()
        return sight


def _after_detection(clip: list[Frame], count: int) -> float:
    """Mean milliseconds from tracking to the warning, with the caches as the network left them."""
    detector, times = _TimedDetector(), []
    pipeline = LanePipeline(detector=detector)
    for frame in islice(to_and_fro(clip), count):
        pipeline.process(frame)
        times.append(time.thread_time() - detector.finished_at)
    return 1000 * fmean(times[1:])


def _against_torch(bench: Bench, clip: list[Frame]) -> Iterator[Figure]:
    """CondLaneNet-small has random weights here, which take as long as trained ones."""
    import torch

    from lane_perception.network.condlanenet import CondLaneNet
    from lane_perception.network.runner import EagerRunner
    from lane_perception.network.weights import describe
    from lane_perception.training.export import export

    torch.set_num_threads(1)
    torch.manual_seed(0)
    network, path, image = CondLaneNet("resnet18").eval(), bench.scratch / "small.onnx", clip[0].image
    info = describe(network, training_data="none", terms="none")
    export(network, info, path, [image])
    eager, exported = (
        LaneDetector(runner=EagerRunner(network, info)),
        LaneDetector(DetectorSettings(model=str(path))),
    )
    in_torch, in_runtime, default = bench.milliseconds(
        lambda: eager.detect(image), lambda: exported.detect(image), _tracked(clip, LaneSettings())
    )
    yield Figure("CondLaneNet-small, eager float32 torch", in_torch, "ms")
    yield Figure("CondLaneNet-small, int8 in our runtime, against that", in_torch / in_runtime, "×")
    yield Figure("default model, frame to tracked lanes, against that", in_torch / default, "×")
