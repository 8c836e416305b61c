"""Steering, from a frame to an angle and a speed, against the same network in eager torch."""

from collections.abc import Iterator
from functools import partial

from lane_core.pipeline import Frame
from lane_tools.bench.clips import render_clip
from lane_tools.bench.timing import Bench, Figure
from steering_control.logs.reader import UDACITY_FRAME_SIZE
from steering_control.pipeline import SteeringModel, SteeringPipeline, SteeringSettings, choose_model


def run(bench: Bench) -> Iterator[Figure]:
    jobs = {}
    for name, size in {"320×160": UDACITY_FRAME_SIZE, **bench.sizes}.items():
        frame = render_clip("road", size)[0]
        jobs[name] = partial(SteeringPipeline(SteeringSettings(model=choose_model(frame))).process, frame)
        (taken,) = bench.milliseconds(jobs[name])
        yield Figure(f"frame to command, {name}", taken, "ms")

    import torch

    from steering_control.network import SteeringNetwork

    torch.set_num_threads(1)
    network = SteeringNetwork("nvidia").eval()

    @torch.inference_mode()
    def in_torch(model: SteeringModel, frame: Frame) -> list[float]:
        view = torch.from_numpy(model.view.cut(frame.image, frame.camera))
        return [output.item() for output in network(view[None])]

    for name in ("320×160", "720p"):
        result = jobs[name]()
        ours, theirs = bench.milliseconds(jobs[name], partial(in_torch, result.model, result.frame))
        yield Figure(f"frame to command against eager torch, {name}", theirs / ours, "×")
