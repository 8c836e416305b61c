"""Runs a pipeline over every frame of an input, for `laneway lanes`, `taxiway` and `steer`."""

import sys
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from lane_core.arrays import Image
from lane_core.camera_rig import CameraRig
from lane_core.errors import LanewayError
from lane_core.files import atomic_path
from lane_core.outputs import Outputs
from lane_core.pipeline import Frame, Pipeline, Result
from lane_core.settings import Settings
from lane_core.sources import FrameSource, bag_files
from lane_tools.inputs import Input, InputCamera
from lane_tools.pipelines import PipelineEntry
from lane_tools.results import JsonLines, write_json, write_still
from lane_tools.run_summary import RunSummary

T = TypeVar("T")


@dataclass(frozen=True)
class Job:
    """One pipeline over one input."""

    entry: PipelineEntry
    pipeline: Pipeline
    settings: Settings
    input: Input
    out: Path
    overlay: bool = True
    overwrite: bool = False

    def description(self) -> dict[str, Any]:
        return {
            "input": str(self.input.path),
            "camera": self.input.camera.model_dump(exclude_defaults=True),
            "settings": self.settings.model_dump(mode="json"),
        }


class Step(NamedTuple):
    frame: Frame
    result: Result
    seconds: float
    """How long the pipeline took."""


def overlay(frame: Frame, result: Result) -> Image:
    image = frame.image.copy()
    result.draw(image)
    return image


def run_batch(
    job: Job, source: FrameSource | None = None, draw: Callable[[Frame, Any], Image] = overlay
) -> None:
    """Write NAME.jsonl, the overlay and the settings. `source` replaces the input's usual frames."""
    entry, rig = job.entry, job.input.camera.rig()
    source = source or job.input.open(rig)
    records, settings = f"{entry.name}.jsonl", f"{entry.name}_settings.json"
    stills, video = f"{entry.name}_overlay", f"{entry.name}_overlay.mp4"
    names = [records, stills, video, *entry.closing_files, settings]
    outputs = Outputs(
        entry.command, job.out, names, job.overwrite, job.input.files(), optional=list(entry.closing_files)
    )
    with outputs.writing() as folder, ExitStack() as files:
        steps = started(run_pipeline(job.pipeline, job.pipeline.prefetch(source), rig))
        began = time.perf_counter()
        write_json(folder / settings, job.description())
        lines = files.enter_context(closing(JsonLines(folder / records)))
        if job.overlay and not source.stills:
            from lane_core.video import VideoWriter

            video_writer = files.enter_context(closing(VideoWriter(folder / video)))
        count, summary = 0, RunSummary()
        for frame, result, _ in files.enter_context(closing(with_progress(steps, source.count, entry.name))):
            record = result.record()
            lines.write(frame, record)
            summary.add(frame, record)
            count += 1
            if job.overlay and source.stills:
                write_still(folder / stills, frame.source, draw(frame, result))
            elif job.overlay:
                video_writer.write(draw(frame, result), frame.stamp)
        texts = {name: text_of(result) for name, text_of in entry.closing_files.items()}
        for name, text in texts.items():
            if text:
                with atomic_path(folder / name) as partial:
                    partial.write_text(text)
    check_complete(source, count, job.out)
    unwritten = [name for name, text in texts.items() if not text]
    written = ", ".join(str(path) for path in outputs.existing() if path.name not in unwritten)
    pace = f" at {count / (time.perf_counter() - began):.0f} a second" if count > 1 else ""
    print(f"{frames_text(count)}{pace}: {written}", *summary.lines(), sep="\n")
    print_notes(job.input, rig, source)


def run_pipeline(pipeline: Pipeline, frames: Iterable[Frame], rig: CameraRig) -> Iterator[Step]:
    for frame in frames:
        began = time.perf_counter()
        try:
            result = pipeline.process(frame)
        except LanewayError as error:
            if frame.camera or not rig.problem:
                raise
            raise LanewayError(f"{error}. Here {rig.problem}") from None
        yield Step(frame, result, time.perf_counter() - began)


def started(items: Iterable[T]) -> Iterator[T]:
    """Take the first item now, so that a run which cannot start leaves no empty files in the way."""
    items = iter(items)
    return chain([next(items)], items)


def with_progress(items: Iterable[T], total: int | None, label: str) -> Generator[T, None, None]:
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import track

    yield from track(items, label, total, console=Console(stderr=True), transient=True, refresh_per_second=4)


def frames_text(count: int) -> str:
    return "1 frame" if count == 1 else f"{count} frames"


def check_complete(source: FrameSource, count: int, out: Path) -> None:
    if source.faults:
        raise LanewayError(f"{source.faults}; what could be read ({frames_text(count)}) is in {out}")


def print_notes(given: Input, rig: CameraRig, source: FrameSource) -> None:
    """The source's, and why metres are missing or doubtful, to those who had reason to expect them."""
    expects_metres = given.camera != InputCamera() or bag_files(given.path)
    for note in filter(None, [rig.problem if expects_metres else "", *source.notes]):
        print(f"note: {note}", file=sys.stderr)
