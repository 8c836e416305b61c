"""Measurements on live nodes. Fast DDS reads its profile once, so each runs in a process of its own."""

import multiprocessing
import os
import statistics
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from typing import Any

import cv2
import numpy as np

from lane_bringup.dds import large_image_environment, private_domain_environment
from lane_bringup.programs import Program
from lane_bringup.stack import PipelineName, Stack
from lane_core.arrays import Image
from lane_core.camera import Camera
from lane_core.image_messages import IMAGE_TYPE
from lane_core.markers import MARKER_ARRAY_TYPE
from lane_sim.airfields.layout import random_airfield
from lane_sim.airfields.scenery import airfield_world
from lane_sim.rendering.renderer import Renderer
from lane_sim.roads.drives import road_drive
from lane_sim.vehicle import CAR_CAMERA
from lane_tools.bench.timing import SIZES, Figure
from lane_tools.ros.live_rig import Answers, LiveRig, cpu_seconds, live_rig, resident_megabytes

RATE_HZ = 30
CLIP_FRAMES = 8
RESULTS: dict[PipelineName, tuple[str, str]] = {
    "road": ("/road/lanes", "lane_msgs/msg/LaneArray"),
    "taxi": ("/taxi/taxiway/scene", "lane_msgs/msg/TaxiwayScene"),
    "drive": ("/drive/steering/prediction", "lane_msgs/msg/SteeringCommand"),
}


def in_own_process(trial: Callable[..., Iterator[Figure]], *arguments: Any) -> list[Figure]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_isolated, trial, *arguments).result()


def with_default_dds(duration: float) -> Iterator[Figure]:
    """The lane node behind a reliable 720p camera, with no DDS profile on either side."""
    node = _node("road")
    profile = large_image_environment()
    node = replace(node, environment={k: v for k, v in node.environment.items() if k not in profile})
    topic = RESULTS["road"][0]
    with live_rig([node], dict([RESULTS["road"]])) as rig:
        answers = _measure(rig, "road", SIZES["720p"], duration, reliable=True)
        name = "road, 720p raw, reliable, default DDS"
        yield Figure(f"{name}: answered", 100 * answers.share(topic), "%")
        yield Figure(f"{name}: publish to result", 1e3 * answers.median(topic), "ms")
        yield Figure("lane node: memory", resident_megabytes(rig.processes[0]), "MB")
        before = cpu_seconds(rig.processes[0])
        rig.spin(duration)
        yield Figure(
            "lane node: CPU when idle", 100 * (cpu_seconds(rig.processes[0]) - before) / duration, "%"
        )


def one_pipeline(
    pipeline: PipelineName, sizes: Mapping[str, tuple[int, int]], duration: float
) -> Iterator[Figure]:
    """Best effort, with the large-image profile."""
    os.environ.update(large_image_environment())
    topic = RESULTS[pipeline][0]
    with live_rig([_node(pipeline)], dict([RESULTS[pipeline]])) as rig:
        for compressed in (False, True):
            for label, size in sizes.items():
                headline = label == "720p" and not compressed
                answers = _measure(rig, pipeline, size, duration * (3 if headline else 1), compressed)
                name = f"{pipeline}, {label} {'JPEG' if compressed else 'raw'}"
                yield Figure(f"{name}: publish to result", 1e3 * answers.median(topic), "ms")
                if headline:
                    overhead = answers.median(topic) - statistics.median(answers.pipeline_times)
                    yield Figure(f"{name}: above the pipeline's own time", 1e3 * overhead, "ms")


def all_pipelines(duration: float) -> Iterator[Figure]:
    os.environ.update(large_image_environment())
    with live_rig(list(map(_node, RESULTS)), dict(RESULTS.values())) as rig:
        answers = _measure(rig, "road", SIZES["720p"], duration)
    for pipeline, (topic, _) in RESULTS.items():
        name = f"all three on one 720p camera, {pipeline}: answered"
        yield Figure(name, 100 * answers.share(topic), "%")


def soak(duration: float, rate: float, size: tuple[int, int]) -> Iterator[Figure]:
    """Every node, drawing as it does for rviz. Growth is from the end of the first tenth of the run."""
    os.environ.update(large_image_environment())
    programs = [_node("road"), _node("taxi"), *_stack("drive").driving("cnn", detector=False)]
    with live_rig(programs, dict(RESULTS.values())) as rig:
        for pipeline, program in zip(RESULTS, programs, strict=False):
            pictures = f"/{pipeline}/{program.name.removesuffix('_network')}"
            rig.watch(f"{pictures}/overlay", IMAGE_TYPE)
            rig.watch(f"{pictures}/markers", MARKER_ARRAY_TYPE)
        with rig.camera(*_clip("road", size), rate, compressed=False, reliable=False):
            rig.spin(duration / 10)
            before = list(map(resident_megabytes, rig.processes))
            answers = rig.measure(duration * 9 / 10)
            after = list(map(resident_megabytes, rig.processes))
    for program, first, last in zip(programs, before, after, strict=True):
        yield Figure(f"{program.name}: memory", last, "MB")
        yield Figure(f"{program.name}: memory growth", 100 * (last / first - 1), "%")
    for pipeline, (topic, _) in RESULTS.items():
        yield Figure(f"{pipeline}: answered of {answers.sent} frames", 100 * answers.share(topic), "%")


def _isolated(trial: Callable[..., Iterator[Figure]], *arguments: Any) -> list[Figure]:
    os.environ.update(private_domain_environment())
    return list(trial(*arguments))


def _stack(pipeline: PipelineName) -> Stack:
    return Stack(namespace=pipeline, camera_topic="/camera/image_raw")


def _node(pipeline: PipelineName) -> Program:
    return _stack(pipeline).camera_node(pipeline)


def _measure(
    rig: LiveRig,
    pipeline: PipelineName,
    size: tuple[int, int],
    duration: float,
    compressed: bool = False,
    reliable: bool = False,
) -> Answers:
    with rig.camera(*_clip(pipeline, size), RATE_HZ, compressed, reliable):
        return rig.measure(duration)


def _clip(pipeline: PipelineName, size: tuple[int, int]) -> tuple[Camera, list[Image]]:
    return CAR_CAMERA.resized(*size), [cv2.resize(image, size) for image in _rendered(pipeline == "taxi")]


@cache
def _rendered(airfield: bool) -> list[Image]:
    camera = CAR_CAMERA.resized(*SIZES["720p"])
    if not airfield:
        return [frame.image for frame in road_drive(camera, 1, CLIP_FRAMES / RATE_HZ, RATE_HZ).frames()]
    rng = np.random.default_rng(1)
    layout = random_airfield(rng)
    world, renderer = airfield_world(layout, rng), Renderer(camera)
    return [renderer.render(world, layout.routes[0].pose_at(20 + i / 4), i) for i in range(CLIP_FRAMES)]
