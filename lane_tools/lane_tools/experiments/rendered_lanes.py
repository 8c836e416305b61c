"""Writes rendered road scenes as labelled datasets."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Literal, TypeVar

import cv2
import numpy as np

from lane_core.arrays import Image
from lane_core.images import compress, read_image
from lane_perception.architectures import OBJECT_KINDS
from lane_perception.datasets.native import LABELS, write_native
from lane_perception.datasets.sample import Sample
from lane_perception.datasets.scenes import CLASS_LIST, MASKS
from lane_sim.roads.stills import road_still
from lane_sim.roads.tape_stills import tape_still

# Scenes for training are numbered from here, and scenes for testing from zero.
FIRST_TRAINING_SEED = 1_000_000
BACKDROP_SHARE = 0.38
TRAFFIC_FILES = (CLASS_LIST, "images", "labels", MASKS)
TRAFFIC_WIDTH_PX = 640
SCENES_A_WORKER = 200

LaneScene = Literal["lanes", "fork", "hairpin", "decoys", "tape"]
TrafficScene = Literal["traffic", "people", "tape"]
Result = TypeVar("Result")


def render_dataset(
    folder: Path, seeds: range, scene: LaneScene = "lanes", backdrops: Sequence[Path] = ()
) -> None:
    """Scenes labelled with their lanes."""
    folder.mkdir(parents=True, exist_ok=True)
    write_native(_for_each(partial(_render_lanes, folder, scene, backdrops), seeds), folder / LABELS)


def render_traffic(
    folder: Path, seeds: range, scene: TrafficScene = "traffic", backdrops: Sequence[Path] = ()
) -> None:
    """Scenes that are labelled with YOLO boxes and road masks. The class list is written last."""
    for name in ("images", "labels", MASKS):
        (folder / name).mkdir(parents=True, exist_ok=True)
    _for_each(partial(_render_traffic, folder, scene, backdrops), seeds)
    (folder / CLASS_LIST).write_text("\n".join(OBJECT_KINDS) + "\n")


def image_name(seed: int) -> str:
    return f"{seed:07d}.jpg"


def _for_each(render: Callable[[int], Result], seeds: range) -> list[Result]:
    workers = min(os.cpu_count() or 1, len(seeds) // SCENES_A_WORKER)
    if workers < 2:
        return list(map(render, seeds))
    with ProcessPoolExecutor(workers, get_context("spawn"), cv2.setNumThreads, (1,)) as pool:
        return list(pool.map(render, seeds, chunksize=32))


def _render_lanes(folder: Path, scene: LaneScene, backdrops: Sequence[Path], seed: int) -> Sample:
    if scene == "tape":
        still = tape_still(seed)
    else:
        still = road_still(seed, scene=scene, backdrop=_backdrop(backdrops, seed))
    path = folder / image_name(seed)
    _write_jpeg(still.image, path, seed)
    return Sample(path, still.lanes)


def _render_traffic(folder: Path, scene: TrafficScene, backdrops: Sequence[Path], seed: int) -> None:
    if scene == "tape":
        still = tape_still(seed)
    else:
        still = road_still(seed, TRAFFIC_WIDTH_PX, scene, _backdrop(backdrops, seed))
    path = folder / "images" / image_name(seed)
    _write_jpeg(still.image, path, seed)
    (folder / MASKS / f"{path.stem}.png").write_bytes(compress(still.road * np.uint8(255), ".png"))
    lines = []
    for kind, box in still.boxes:
        corner, opposite = box.reshape(2, 2) / still.camera.size
        numbers = " ".join(f"{value:.5f}" for value in (*(corner + opposite) / 2, *(opposite - corner)))
        lines.append(f"{OBJECT_KINDS.index(kind)} {numbers}\n")
    (folder / "labels" / f"{path.stem}.txt").write_text("".join(lines))


def _backdrop(backdrops: Sequence[Path], seed: int) -> Image | None:
    """Three scenes in four get the top of one of the `backdrops` above their horizon."""
    if not backdrops or seed % 4 == 0:
        return None
    image = read_image(backdrops[seed // 4 % len(backdrops)])
    return image[: int(BACKDROP_SHARE * len(image)) + 1]


def _write_jpeg(image: Image, path: Path, seed: int) -> None:
    path.write_bytes(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 60 + seed % 35])[1].tobytes())
