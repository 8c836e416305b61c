"""Laneway's own labels: a lanes.jsonl file, so that corrected results can be trained on."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from lane_core.errors import LanewayError
from lane_core.files import atomic_path
from lane_core.images import IMAGE_SUFFIXES
from lane_perception.datasets.sample import Sample, numbered_lines, polylines, reading

LABELS = "lanes.jsonl"


def read_native(labels: Path) -> list[Sample]:
    """`source` is an image's path from the file's folder."""
    samples = []
    for place, line in numbered_lines(labels):
        with reading(place):
            entry = json.loads(line)
            sure, doubtful = (
                polylines(
                    lane["image_points"] for lane in entry["lanes"] if lane.get("doubtful", False) == flag
                )
                for flag in (False, True)
            )
            mask = labels.parent / entry["paint_mask"] if "paint_mask" in entry else None
            samples.append(Sample(labels.parent / entry["source"], sure, True, doubtful, mask))
    return samples


def write_native(samples: Iterable[Sample], labels: Path) -> None:
    with atomic_path(labels) as partial, partial.open("w", encoding="utf-8") as file:
        for sample in samples:
            lanes: list[dict[str, object]] = [
                {"image_points": lane.round(1).tolist()} for lane in sample.lanes
            ]
            lanes += [{"image_points": lane.round(1).tolist(), "doubtful": True} for lane in sample.doubtful]
            entry = {"source": os.path.relpath(sample.image, labels.parent), "lanes": lanes}
            if sample.paint_mask:
                entry["paint_mask"] = os.path.relpath(sample.paint_mask, labels.parent)
            file.write(json.dumps(entry) + "\n")


def read_unlabelled(folder: Path) -> list[Sample]:
    """Every image below a folder. A PNG named like another image is that image's paint mask."""
    images = sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() in IMAGE_SUFFIXES)
    if not images:
        raise LanewayError(f"there are no images below {folder}")
    masks = {path.with_suffix(".png") for path in images if path.suffix != ".png"} & set(images)
    frames = {path: path.with_suffix(".png") for path in images if path not in masks}
    return [
        Sample(frame, [], complete=False, paint_mask=mask if mask in masks else None)
        for frame, mask in frames.items()
    ]
