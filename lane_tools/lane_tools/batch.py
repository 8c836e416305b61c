"""Runs a pipeline over every frame of an input, for `laneway lanes`, `taxiway` and `steer`."""

import sys
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from lane_core.arrays import Image
from lane_core.camera_rig import CameraRig
from lane_core.errors import LanewayError
from lane_core.files import atomic_path
from lane_core.pipeline import Frame, Pipeline, Result
from lane_core.settings import Settings
from lane_core.sources import FrameSource, bag_files
from lane_tools.options import Batch, CameraOptions, SourceOptions
from lane_tools.results import JsonLines, staged, write_json, write_still

S = TypeVar("S", bound=Settings)
T = TypeVar("T")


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
    batch: Batch,
    name: str,
    create: Callable[[S], Pipeline],
    settings: S,
    source: FrameSource | None = None,
    draw: Callable[[Frame, Any], Image] | None = None,
    summaries: Mapping[str, Callable[[Any], str | None]] | None = None,
) -> None:
    """Write NAME.jsonl, the overlay and the settings. `source` and `draw` replace the usual ones.

    `summaries` are further files by name, each with the way from the last result to its text, if it has one.
    """
    rig = batch.source.camera.rig()
    source = source or batch.source.open(rig)
    records, saved_settings = f"{name}.jsonl", f"{name}_settings.json"
    stills, video = f"{name}_overlay", f"{name}_overlay.mp4"
    summaries = summaries or {}
    names = [records, stills, video, *summaries, saved_settings]
    with staged(batch.out, names, batch.overwrite, batch.source.files()) as folder, ExitStack() as files:
        steps = started(run_pipeline(create(settings), source, rig))
        began = time.perf_counter()
        write_json(folder / saved_settings, describe_run(batch, settings))
        lines = files.enter_context(closing(JsonLines(folder / records)))
        if batch.overlay and not source.stills:
            from lane_core.video import VideoWriter

            film = files.enter_context(closing(VideoWriter(folder / video)))
        count = 0
        for frame, result, _ in files.enter_context(closing(with_progress(steps, source.count, name))):
            lines.write(frame, result.record())
            count += 1
            if batch.overlay and source.stills:
                write_still(folder / stills, frame.source, (draw or overlay)(frame, result))
            elif batch.overlay:
                film.write((draw or overlay)(frame, result), frame.stamp)
        for file, summarise in summaries.items():
            if text := summarise(result):
                with atomic_path(folder / file) as partial:
                    partial.write_text(text)
    check_complete(source, count, batch.out)
    written = ", ".join(str(path) for file in names if (path := batch.out / file).exists())
    pace = f" at {count / (time.perf_counter() - began):.0f} a second" if count > 1 else ""
    print(f"{frames_text(count)}{pace}: {written}")
    note_camera(batch.source, rig)


def run_pipeline(pipeline: Pipeline, source: FrameSource, rig: CameraRig) -> Iterator[Step]:
    for frame in source:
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


def describe_run(batch: Batch, settings: Settings) -> dict[str, Any]:
    camera = batch.source.camera.settings().model_dump(exclude_defaults=True)
    return {"input": str(batch.source.path), "camera": camera, "settings": settings.model_dump(mode="json")}


def frames_text(count: int) -> str:
    return "1 frame" if count == 1 else f"{count} frames"


def check_complete(source: FrameSource, count: int, out: Path) -> None:
    if source.faults:
        raise LanewayError(f"{source.faults}; what could be read ({frames_text(count)}) is in {out}")


def note_camera(options: SourceOptions, rig: CameraRig) -> None:
    """Say why metres are missing or doubtful, to those who had reason to expect them."""
    if rig.problem and (options.camera != CameraOptions() or bag_files(options.path)):
        print(f"note: {rig.problem}", file=sys.stderr)
