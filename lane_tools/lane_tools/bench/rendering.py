"""Rendering a road, and drawing the lane overlay."""

from collections.abc import Iterator
from functools import partial

from lane_core.pipeline import Frame
from lane_perception.pipeline import LanePipeline
from lane_sim.roads.drives import road_drive
from lane_sim.vehicle import CAR_CAMERA
from lane_tools.batch import overlay
from lane_tools.bench.clips import FOUR_LANE_SEED
from lane_tools.bench.timing import Bench, Figure


def run(bench: Bench) -> Iterator[Figure]:
    pipeline = LanePipeline()
    for name, size in bench.sizes.items():
        drive = road_drive(CAR_CAMERA.resized(*size), FOUR_LANE_SEED, seconds=1)
        rendered = next(drive.frames())
        frame = Frame(rendered.image, camera=drive.camera)
        render = partial(drive.renderer.render, drive.world, rendered.pose)
        rendering, drawing = bench.milliseconds(render, partial(overlay, frame, pipeline.process(frame)))
        yield Figure(f"render a road, {name}", rendering, "ms")
        yield Figure(f"draw the lane overlay, {name}", drawing, "ms")
