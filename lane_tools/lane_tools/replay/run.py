"""Runs a pipeline over a recording and writes the result bag, the metrics and the report."""

import time
from collections.abc import Callable
from contextlib import closing
from functools import cache, partial
from pkgutil import resolve_name

from lane_core.arrays import Image
from lane_core.bags.frames import BagFrame, bag_source
from lane_core.bags.reader import Bag
from lane_core.bags.writer import BagWriter, header_fields, new_bag
from lane_core.camera_rig import CameraRig
from lane_core.errors import LanewayError
from lane_core.files import atomic_path
from lane_core.image_messages import COMPRESSED_IMAGE_TYPE, compressed_image_fields
from lane_core.markers import MARKER_ARRAY_TYPE, marker_array_fields
from lane_core.outputs import Outputs
from lane_core.pipeline import with_header
from lane_core.sources import FrameSource, bag_files
from lane_core.vehicle import CAR, VehicleSettings
from lane_tools.batch import Job, Step, check_complete, overlay, run_pipeline, started, with_progress
from lane_tools.replay.metrics import METRICS_FILE, NAME_COLUMNS, Run, summarise, timing
from lane_tools.replay.report import render_report
from lane_tools.replay.worst_frames import WorstFrames
from lane_tools.results import write_json
from lane_tools.scorers import Scorer
from lane_tools.scoring.measures import Series, Values, badness
from lane_tools.truth import BagTruth, Truth
from lane_tools.truth_file import FileTruth

BAG_FOLDER, REPORT_FILE = "bag", "report.html"
NOTES = {
    "motion_is_odometry": "The motion scored is the odometry's: --odom-topic none scores the camera's.",
    "objects_unscored": "Road users are not scored, as this model does not look for them.",
}
"""By the measure whose presence calls for them."""


def replay(job: Job, steering_topic: str | None, wheelbase: float) -> None:
    scorer: Scorer = resolve_name(job.entry.scorer)(
        job.settings if isinstance(job.settings, VehicleSettings) else CAR
    )
    rig = job.input.camera.rig()
    source, answers = _open(job, rig, scorer, steering_topic, wheelbase)
    series, worst = Series(), WorstFrames()
    names = [BAG_FOLDER, METRICS_FILE, REPORT_FILE]
    with Outputs("eval bag", job.out, names, job.overwrite, job.input.files()).writing() as folder:
        steps = with_progress(started(run_pipeline(job.pipeline, source, rig)), source.count, job.entry.name)
        began, start_ns, any_truth = time.perf_counter(), None, False
        previous: Values = {}
        with new_bag(folder / BAG_FOLDER) as bag, closing(steps):
            for step in steps:
                frame = BagFrame.of(step.frame)
                start_ns = frame.recorded_ns if start_ns is None else start_ns
                elapsed = (frame.recorded_ns - start_ns) / 1e9
                picture = cache(partial(overlay, frame, step.result))
                _write_step(bag, job, step, picture)
                truth = answers.at(frame) if answers else Truth()
                any_truth |= any(part is not None for part in truth)
                values = scorer.measure(frame, step.result.messages(), truth)
                series.append({**values, "time": elapsed, "latency": 1000 * step.seconds})
                worst.offer(*badness(values, previous), elapsed, picture)
                previous = values
        truth_topics = answers.topics if answers else []
        unscored = "No truth message has the stamp of a frame." if truth_topics and not any_truth else ""
        camera_problem = rig.problem if job.entry.needs_camera else ""
        notes = [
            str(source.faults),
            *source.notes,
            camera_problem,
            unscored,
            *(answers.notes if answers else []),
        ]
        notes += [note for mark, note in NOTES.items() if mark in series]
        run = Run(
            format=1,
            pipeline=job.entry.name,
            source=frame.source,
            frames=series.frames,
            truth=[*truth_topics, "the vehicle's odometry"]
            if "odometry_is_truth" in series
            else truth_topics,
            notes=[note for note in notes if note],
            metrics=summarise(series),
            timing=timing(series, time.perf_counter() - began),
            **job.description(),
        )
        write_json(folder / METRICS_FILE, run.model_dump())
        with atomic_path(folder / REPORT_FILE) as partial_report:
            partial_report.write_bytes(render_report(run, series, worst.frames))
    for name, metric in (run.metrics | run.timing).items():
        print(f"{name:{NAME_COLUMNS}}{metric}")
    check_complete(source, series.frames, job.out)
    print(*(f"note: {note}" for note in run.notes), f"report: {job.out / REPORT_FILE}", sep="\n")


def _open(
    job: Job, rig: CameraRig, scorer: Scorer, steering_topic: str | None, wheelbase: float
) -> tuple[FrameSource, BagTruth | FileTruth | None]:
    path = job.input.path
    if path.exists() and bag_files(path) and job.input.fps is None:
        bag = Bag(path)
        truth = BagTruth(bag, scorer.truth_topics, steering_topic, wheelbase)
        return bag_source(bag, rig, job.input.topic, job.input.odom_topic), truth
    source = job.input.open(rig)
    if source.stills:
        raise LanewayError(f"{path} has no times: give a bag, a video, or a folder with --fps")
    return source, FileTruth(path, in_order=job.input.fps is not None) if path.is_file() else None


def _write_step(bag: BagWriter, job: Job, step: Step, picture: Callable[[], Image]) -> None:
    """What the live node would have published, at the time when the frame was recorded."""
    frame, ground_frame = BagFrame.of(step.frame), job.input.camera.ground_frame
    header, now = header_fields(frame.stamp_ns, ground_frame), frame.recorded_ns
    if frame.camera:
        bag.write_mount(frame.camera.mount, frame.frame_id, ground_frame, now)
    for topic, fields in step.result.messages().items():
        bag.write(f"/{topic}", job.pipeline.topics[topic], with_header(fields, header), now)
    markers = marker_array_fields(step.result.markers(), header)
    bag.write(f"/{job.entry.node}/markers", MARKER_ARRAY_TYPE, markers, now)
    if job.overlay:
        image = {**compressed_image_fields(picture()), "header": {**header, "frame_id": frame.frame_id}}
        bag.write(f"/{job.entry.node}/overlay/compressed", COMPRESSED_IMAGE_TYPE, image, now)
