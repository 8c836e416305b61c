"""Reads COCO polygons drawn around paint, as labelling tools export them."""

import json
import re
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from lane_core.arrays import Points
from lane_perception.datasets.sample import Sample, polyline, read_text, reading, relative_path

SIDE = re.compile(r"(?<![a-z])(left|right)(?![a-z])")
TALLEST_POLYGON_PX = 20_000
FEWEST_ROWS = 6


def read_coco(annotations: Path) -> list[Sample]:
    """Each annotation is one boundary, unless every class names a side.

    Classes such as "left dashed" mean that only the vehicle's own lane is labelled, perhaps dash by dash.
    Then all polygons of a side are one boundary, and unlabelled neighbours do not count as background.
    """
    with reading(annotations):
        data = json.loads(read_text(annotations))
        sides = {c["id"]: SIDE.search(c["name"].lower()) for c in data["categories"]}
        used_sides = [sides[annotation["category_id"]] for annotation in data["annotations"]]
        own_lane_only = bool(used_sides) and all(used_sides)
        polygons: dict[int, dict[object, list[Points]]] = defaultdict(lambda: defaultdict(list))
        for index, annotation in enumerate(data["annotations"]):
            if not isinstance(annotation["segmentation"], list):
                raise ValueError("run-length masks are not supported: export polygons")
            side = sides[annotation["category_id"]]
            outlines = [polyline(np.reshape(outline, (-1, 2))) for outline in annotation["segmentation"]]
            polygons[annotation["image_id"]][side[0] if side and own_lane_only else index] += outlines
        samples = []
        for image in data["images"]:
            path = annotations.parent / relative_path(image["file_name"])
            lanes = [_centre_line(outlines) for outlines in polygons[image["id"]].values() if outlines]
            mask = annotations.parent.parent / "masks" / f"{path.stem}.png"
            found = [lane for lane in lanes if lane is not None]
            samples.append(Sample(path, found, not own_lane_only, paint_mask=mask if mask.exists() else None))
        return samples


def _centre_line(outlines: list[Points]) -> Points | None:
    """A smooth line through the middles of the polygons' rows."""
    middles = np.vstack([_row_middles(outline) for outline in outlines])
    if len(np.unique(middles[:, 1])) < FEWEST_ROWS:
        return None
    x, y = middles.T
    rows = np.linspace(y.max(), y.min(), 24)
    # A straight fit around each row, wide enough to reach the nearest paint, bridges the gaps.
    distances = np.abs(y - rows[:, None])
    widths = 0.08 * np.ptp(y) + 1.5 * distances.min(axis=1, keepdims=True) + 1
    weights = np.exp(-0.5 * np.square(distances / widths))
    return np.array([(np.polyfit(y - row, x, 1, w=w)[1], row) for row, w in zip(rows, weights, strict=True)])


def _row_middles(outline: Points) -> Points:
    if len(outline) < 3:
        return outline
    corner = np.floor(outline.min(axis=0))
    width, height = (outline.max(axis=0) - corner + 2).astype(int)
    if max(width, height) > TALLEST_POLYGON_PX:
        raise ValueError(f"a polygon is more than {TALLEST_POLYGON_PX} pixels across")
    mask = np.zeros((height, width), np.uint8)
    cv2.fillPoly(mask, [np.round((outline - corner) * 16).astype(np.int32)], 1, shift=4)
    counts = mask.sum(axis=1)
    rows = np.flatnonzero(counts)
    return np.column_stack([(mask[rows] @ np.arange(width)) / counts[rows], rows]) + corner
