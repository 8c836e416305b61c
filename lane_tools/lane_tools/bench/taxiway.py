"""Taxiways, from a frame to a scene, against the OpenCV calls that only begin the paper's method."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from lane_core.arrays import Array
from lane_core.camera import A380_FIN_CAMERA, Camera
from lane_core.pipeline import Frame
from lane_sim.airfields.scenes import airfield_scene
from lane_tools.bench.timing import Bench, Figure
from lane_tools.experiments.taxiway.drives import taxi_drive
from taxiway_scene.maps.top_view import TopView
from taxiway_scene.pipeline import TaxiwayPipeline

SCENES, DRIVE_M = 8, 24.0


def run(bench: Bench) -> Iterator[Figure]:
    count = 1 if bench.quick else SCENES
    stills, drive = _frames(A380_FIN_CAMERA, count), _drive(DRIVE_M / SCENES * count)
    for name, frames in {"A380 camera": stills, "A380 camera on a drive in JPEG": drive}.items():
        jobs = partial(_process, TaxiwayPipeline(), frames), partial(_top_view_maps, _top_view_map(), frames)
        ours, theirs = bench.milliseconds(*jobs)
        yield Figure(f"frame to scene, {name}", ours / len(frames), "ms")
        yield Figure(
            f"{name}, against remap, LAB, HSV and a distance transform at 1400×1400", theirs / ours, "×"
        )
    for name, size in bench.sizes.items():
        frames = _frames(Camera.from_fov(size, fov_deg=90, height=1.7, pitch_deg=3), min(count, 2))
        (taken,) = bench.milliseconds(partial(_process, TaxiwayPipeline(), frames))
        yield Figure(f"frame to scene, cockpit camera, {name}", taken / len(frames), "ms")


def _frames(camera: Camera, count: int) -> list[Frame]:
    """Stills, since they are of unrelated places."""
    return [Frame(airfield_scene(camera, seed).image, camera=camera, still=True) for seed in range(count)]


def _drive(length: float) -> list[Frame]:
    rendered = taxi_drive(A380_FIN_CAMERA, 0, "clear", length)
    return [Frame(frame.image, frame.stamp, camera=A380_FIN_CAMERA) for frame in rendered]


def _process(pipeline: TaxiwayPipeline, frames: list[Frame]) -> None:
    pipeline.reset()
    for frame in frames:
        pipeline.process(frame)


def _top_view_map() -> Array:
    """The camera pixel of each cell."""
    view = TopView(A380_FIN_CAMERA)
    columns, rows = np.meshgrid(*map(np.arange, view.camera.size))
    return view.render(view.strip(np.dstack([columns, rows]).astype(np.float32)))


def _top_view_maps(pixels: Array, frames: list[Frame]) -> None:
    for frame in frames:
        top = cv2.remap(frame.image, pixels, None, cv2.INTER_LINEAR)  # type: ignore[call-overload]
        cv2.cvtColor(top, cv2.COLOR_BGR2LAB)
        saturation = cv2.extractChannel(cv2.cvtColor(top, cv2.COLOR_BGR2HSV), 1)
        cv2.distanceTransform(cv2.threshold(saturation, 100, 255, cv2.THRESH_BINARY_INV)[1], cv2.DIST_L2, 3)
