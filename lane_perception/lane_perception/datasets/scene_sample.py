"""A frame labelled with road users or the road's surface, whatever dataset it came from."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from lane_core.arrays import Array
from lane_core.errors import LanewayError
from lane_core.images import read_image
from lane_perception.architectures import OBJECT_KINDS

# A bicycle or motorcycle is labelled apart from its rider, and without one it is no road user.
CYCLE = len(OBJECT_KINDS)
CLASS_NAMES = {
    "car": ("car", "van", "vehicle", "suv", "taxi"),
    "truck": ("truck", "lorry", "trailer"),
    "bus": ("bus",),
    "person": ("person", "pedestrian"),
    "cyclist": ("cyclist", "rider", "motorcyclist"),
    "cycle": ("bicycle", "bike", "motorcycle", "motorbike", "motor"),
}
KIND_OF_CLASS = {
    name: (*OBJECT_KINDS, "cycle").index(kind) for kind, names in CLASS_NAMES.items() for name in names
}
ROAD, UNKNOWN, NOT_ROAD = 255, 128, 0
CAMVID_ROAD, CAMVID_UNLABELLED = 3, 11


@dataclass(frozen=True, eq=False)
class SceneSample:
    image: Path
    boxes: Array | None = None
    """N × 5: the kind's index, then left, top, right and bottom as fractions. None if nobody looked."""
    road_mask: Path | None = None
    camvid_mask: bool = False
    aspect: float | None = None
    """The camera's width over height, if the file was squeezed to another shape."""


def kinds_of(classes: Mapping[int, object], path: Path) -> dict[int, int | None]:
    """The kind of each numbered class, or None if it is no road user. Empty if none is one."""
    names = {number: str(name).strip().lower() for number, name in classes.items()}
    others = [name for name in names.values() if name not in KIND_OF_CLASS]
    if len(others) == len(names):
        return {}
    if others:
        print(f"note: these classes of {path} count as background: {', '.join(others)}", file=sys.stderr)
    return {number: KIND_OF_CLASS.get(name) for number, name in names.items()}


def box_table(rows: list[list[Any]]) -> Array:
    """SceneSample.boxes from its rows, cut to the frame."""
    table = np.array(rows, float).reshape(-1, 5)
    if not np.isfinite(table).all() or (table[:, 3:] < table[:, 1:3]).any():
        raise ValueError("a box has a negative size, or a coordinate that is not a number")
    table[:, 1:] = table[:, 1:].clip(0, 1)
    return table[(table[:, 3:] > table[:, 1:3]).all(axis=1)]


def read_road_mask(sample: SceneSample) -> Array:
    """ROAD, NOT_ROAD or UNKNOWN at each pixel."""
    assert sample.road_mask is not None
    mask = cv2.cvtColor(read_image(sample.road_mask), cv2.COLOR_BGR2GRAY)
    meanings = np.full(256, NOT_ROAD, np.uint8)
    if sample.camvid_mask:
        meanings[CAMVID_ROAD], meanings[CAMVID_UNLABELLED] = ROAD, UNKNOWN
    elif mask.max() == 1:
        meanings[1] = ROAD
    elif 1 < mask.max() < UNKNOWN:
        raise LanewayError(f"{sample.road_mask} has classes or colours: paint road white and the rest black")
    else:
        meanings[64:192], meanings[192:] = UNKNOWN, ROAD
    return cv2.LUT(mask, meanings)
