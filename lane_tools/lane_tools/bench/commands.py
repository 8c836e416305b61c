"""The commands with --no-overlay on a folder, a video and a bag, and their start-up."""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import TypeVar

import cv2

from lane_core.arrays import Image
from lane_core.errors import LanewayError
from lane_core.images import compress
from lane_core.pipeline import Frame
from lane_core.runtimes import import_onnxruntime
from lane_core.sources import open_source
from lane_tools.bench.clips import FPS, render_clip, to_and_fro
from lane_tools.bench.timing import SIZES, Bench, Figure, run_laneway
from lane_tools.pipelines import PIPELINES, PipelineEntry
from lane_tools.recording.writers import CAMERA_FILE, VIDEO_FILE, LabelledFrame, write_bag, write_video

T = TypeVar("T")
PIXELS_A_RUN = 240 * 1280 * 720
FEWEST_FRAMES = 60


class Inputs:
    """One clip as JPEG files, as H.264 and as a bag of JPEG images."""

    def __init__(self, folder: Path, clip: list[Frame], count: int) -> None:
        self.folder, self.frames = folder, list(islice(to_and_fro(clip), count))
        self.paths = {"folder": folder / "images", "video": folder / VIDEO_FILE, "bag": folder / "bag"}
        self.paths["folder"].mkdir()
        for index, frame in enumerate(self.frames):
            (self.paths["folder"] / f"{index}.jpg").write_bytes(compress(frame.image))
        labelled = [LabelledFrame(frame, {}) for frame in self.frames]
        write_video(labelled, "bench", folder)
        write_bag(labelled, "bench", self.paths["bag"])

    def run(self, command: str, path: Path) -> str:
        """What the command prints."""
        arguments: list[str | Path] = [command, path, "--no-overlay", "--camera", self.folder / CAMERA_FILE]
        arguments += ["--out", self.folder / "out", "--overwrite"]
        arguments += ["--fps", str(FPS)] if path == self.paths["folder"] else []
        return run_laneway(self.folder, *arguments)

    def milliseconds(self, command: str, kind: str) -> float:
        """A frame's share of the run, from the first result to the last."""
        (rate,) = re.findall(r"^\d+ frames at ([\d.]+) a second", self.run(command, self.paths[kind]))
        return 1000 / max(float(rate), 0.5)


def run(bench: Bench) -> Iterator[Figure]:
    for name, size in bench.sizes.items():
        count = 4 if bench.quick else max(PIXELS_A_RUN // (size[0] * size[1]), FEWEST_FRAMES)
        for entry in [PIPELINES["lanes"]] if bench.quick else PIPELINES.values():
            with TemporaryDirectory(dir=bench.scratch) as folder:
                inputs = Inputs(Path(folder), render_clip(entry.world, size), count)
                yield from _against_parts(inputs, entry, name)
                if size == SIZES["720p"]:
                    yield _start_up(inputs, entry.command)
                    if bench.peers and entry.name == "lanes":
                        yield from _against_peers(inputs, bench.peers)


def _against_parts(inputs: Inputs, entry: PipelineEntry, size: str) -> Iterator[Figure]:
    pipeline = resolve_name(entry.pipeline)()
    for kind, path in inputs.paths.items():
        decoding = _pace(open_source(path).frames, lambda frame: frame)
        detection = _pace(inputs.frames, pipeline.process)
        whole = inputs.milliseconds(entry.command, kind)
        name = f"{entry.command}, {kind}, {size}"
        yield Figure(name, whole, "ms")
        slower, part = max((decoding, "decoding"), (detection, "detection"))
        yield Figure(f"{name}, against {part} alone", whole / slower, "×")


def _start_up(inputs: Inputs, command: str) -> Figure:
    """The whole process on one image. The quicker of two runs, since the first may have to compile."""
    times = []
    for _ in range(2):
        began = time.perf_counter()
        inputs.run(command, inputs.paths["folder"] / "0.jpg")
        times.append(time.perf_counter() - began)
    return Figure(f"{command}, start to first result", min(times), "s")


def _against_peers(inputs: Inputs, models: Sequence[Path]) -> Iterator[Figure]:
    """The peers only get each decoded frame through their networks: they track and write nothing."""
    with _on_two_cores():
        networks = [_peer(model) for model in models]
        frames = islice(open_source(inputs.paths["video"]), FEWEST_FRAMES)
        peers = _pace(frames, lambda frame: [network(frame.image) for network in networks])
        own = inputs.milliseconds("lanes", "video")
    names = " and ".join(model.stem for model in models)
    yield Figure(f"{names} in ONNX Runtime, 720p video, two cores", peers, "ms")
    yield Figure("lanes against that", peers / own, "×")


def _peer(model: Path) -> Callable[[Image], object]:
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 2
    # One network's idle threads would otherwise spin while the other runs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        (port,) = session.get_inputs()
        height, width = map(int, port.shape[2:])
    except Exception:  # ONNX Runtime's errors share no narrower base class.
        raise LanewayError(f"{model} is not an ONNX model that takes one image of a fixed size") from None
    return lambda image: session.run(
        None, {port.name: cv2.dnn.blobFromImage(image, 1 / 255, (width, height))}
    )


def _pace(items: Iterable[T], work: Callable[[T], object]) -> float:
    """Milliseconds an item, after the first."""
    ends = []
    for item in items:
        work(item)
        ends.append(time.perf_counter())
    return 1000 * (ends[-1] - ends[0]) / (len(ends) - 1)


@contextmanager
def _on_two_cores() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:2])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
