"""Runs a pipeline over a recording and writes the result bag, the metrics and the report."""

import time
from collections.abc import Callable
from contextlib import closing
from functools import cache, partial
from typing import NamedTuple

from lane_core.arrays import Image
from lane_core.bags.frames import BagFrame, bag_source
from lane_core.bags.reader import Bag
from lane_core.bags.writer import BagWriter, header_fields, new_bag
from lane_core.camera_rig import CameraRig
from lane_core.errors import LanewayError
from lane_core.files import atomic_path
from lane_core.image_messages import COMPRESSED_IMAGE_TYPE, compressed_image_fields
from lane_core.markers import MARKER_ARRAY_TYPE, marker_array_fields
from lane_core.pipeline import Pipeline
from lane_core.settings import Settings
from lane_core.sources import FrameSource, bag_files
from lane_tools.batch import Step, check_complete, describe_run, overlay, run_pipeline, started, with_progress
from lane_tools.options import Batch
from lane_tools.replay.measures import Measurer, Series
from lane_tools.replay.metrics import METRICS_FILE, Run, summarise, timing
from lane_tools.replay.report import render_report
from lane_tools.replay.truth import BagTruth, Truth
from lane_tools.replay.worst_frames import WorstFrames
from lane_tools.results import staged, write_json

BAG_FOLDER, REPORT_FILE = "bag", "report.html"


class Subject(NamedTuple):
    name: str
    node: str
    """The live node's name, under which rviz looks for markers."""
    pipeline: Pipeline
    settings: Settings


def replay(batch: Batch, subject: Subject, steering_topic: str | None, wheelbase: float) -> None:
    rig = batch.source.camera.rig()
    source, truth = _open(batch, rig, steering_topic, wheelbase, subject.name == "steering")
    series, measurer, worst = Series(), Measurer(), WorstFrames()
    names = [BAG_FOLDER, METRICS_FILE, REPORT_FILE]
    with staged(batch.out, names, batch.overwrite, batch.source.files()) as folder:
        steps = with_progress(
            started(run_pipeline(subject.pipeline, source, rig)), source.count, subject.name
        )
        began, start_ns = time.perf_counter(), None
        with new_bag(folder / BAG_FOLDER) as bag, closing(steps):
            for step in steps:
                frame = BagFrame.of(step.frame)
                start_ns = frame.recorded_ns if start_ns is None else start_ns
                elapsed = (frame.recorded_ns - start_ns) / 1e9
                picture = cache(partial(overlay, frame, step.result))
                _write_step(bag, subject, step, rig.ground_frame, picture if batch.overlay else None)
                values = measurer.measure(
                    frame, step.result.messages(), truth.at(frame) if truth else Truth()
                )
                series.append({**values, "time": elapsed, "latency": 1000 * step.seconds})
                worst.offer(*measurer.badness(values), elapsed, picture)
        truth_topics = truth.topics if truth else []
        unscored = (
            "No truth message has the stamp of a frame." if truth_topics and not measurer.scored else ""
        )
        camera_problem = "" if subject.name == "steering" else rig.problem
        run = Run(
            format=1,
            pipeline=subject.name,
            source=frame.source,
            frames=series.frames,
            truth=truth_topics,
            notes=[note for note in (str(source.faults), camera_problem, unscored) if note],
            metrics=summarise(series),
            timing=timing(series, time.perf_counter() - began),
            **describe_run(batch, subject.settings),
        )
        write_json(folder / METRICS_FILE, run.model_dump())
        with atomic_path(folder / REPORT_FILE) as partial_report:
            partial_report.write_bytes(render_report(run, series, worst.frames))
    for name, metric in (run.metrics | run.timing).items():
        print(f"{name:28}{metric}")
    check_complete(source, series.frames, batch.out)
    print(*(f"note: {note}" for note in run.notes), f"report: {batch.out / REPORT_FILE}", sep="\n")


def _open(
    batch: Batch, rig: CameraRig, steering_topic: str | None, wheelbase: float, for_steering: bool
) -> tuple[FrameSource, BagTruth | None]:
    path = batch.source.path
    if path.exists() and bag_files(path) and batch.source.fps is None:
        bag = Bag(path)
        return bag_source(bag, rig, batch.source.topic), BagTruth(
            bag, steering_topic, wheelbase, for_steering
        )
    source = batch.source.open(rig)
    if source.stills:
        raise LanewayError(f"{path} has no times: give a bag, a video, or a folder with --fps")
    return source, None


def _write_step(
    bag: BagWriter, subject: Subject, step: Step, ground_frame: str, picture: Callable[[], Image] | None
) -> None:
    """What the live node would have published, at the time when the frame was recorded."""
    frame = BagFrame.of(step.frame)
    header, now = header_fields(frame.stamp_ns, ground_frame), frame.recorded_ns
    if frame.camera:
        bag.write_mount(frame.camera.mount, frame.frame_id, ground_frame, now)
    for topic, fields in step.result.messages().items():
        bag.write(f"/{topic}", subject.pipeline.topics[topic], {**fields, "header": header}, now)
    markers = marker_array_fields(step.result.markers(), header)
    bag.write(f"/{subject.node}/markers", MARKER_ARRAY_TYPE, markers, now)
    if picture:
        image = {**compressed_image_fields(picture()), "header": {**header, "frame_id": frame.frame_id}}
        bag.write(f"/{subject.node}/overlay/compressed", COMPRESSED_IMAGE_TYPE, image, now)
