"""Datasets of boxes (YOLO, COCO) and road masks (CamVid, or a folder of them), told apart by their layout."""

import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml

from lane_core.arrays import Array
from lane_core.errors import LanewayError
from lane_core.images import IMAGE_SUFFIXES
from lane_perception.datasets.sample import numbered_lines, read_text, reading, relative_path
from lane_perception.datasets.scene_sample import KIND_OF_CLASS, SceneSample, box_table, kinds_of

MASKS = "road_masks"
CLASS_LIST = "classes.txt"
# What a split's folder may be called, the preferred name first.
SPLIT_NAMES = {
    "train": ("train",),
    "test": ("test", "valid", "val"),
    "all": ("train", "valid", "val", "test"),
}
# Tools round, and let boxes overhang. Beyond this, a YOLO label is in pixels.
LARGEST_FRACTION = 1.5


def open_scenes(path: Path, split: str) -> list[SceneSample]:
    """The frames of a folder's `split` (train, test or all), or of one COCO file."""
    samples = find_scenes(path, split)
    if not samples:
        raise LanewayError(
            f"{path} holds no boxes or road masks to {'train' if split == 'train' else 'score'} on: "
            f"expected YOLO, COCO, CamVid or {MASKS}/ beside images/"
        )
    return samples


def find_scenes(path: Path, split: str) -> list[SceneSample]:
    """Like `open_scenes`, but empty for another kind of dataset."""
    if not path.exists():
        raise LanewayError(f"{path} does not exist")
    if path.is_file():
        return _read_coco(path) if "coco" in path.name or path.parent.name == "annotations" else []
    samples: list[SceneSample] = []
    for name in SPLIT_NAMES[split]:
        if split == "all" or not samples:
            samples += _read_split(path, name)
    samples = samples or _read_split(path, "")
    return sorted(samples, key=lambda sample: sample.image.name)


def _read_split(root: Path, split: str) -> list[SceneSample]:
    """An empty `split` reads a dataset that has none."""
    if split and (root / f"{split}annot").is_dir():
        return [
            SceneSample(image, road_mask=_existing(root / f"{split}annot" / image.name), camvid_mask=True)
            for image in _images(root / split)
        ]
    coco_files = sorted((root / split).glob("*coco*.json"))
    for name in (f"{split}.json", f"instances_{split or 'default'}*.json"):
        coco_files += sorted((root / "annotations").glob(name))
    if coco_files:
        return _read_coco(coco_files[0], split)
    for before, after in ((root / split, ""), (root, split)):
        if images := _images(before / "images" / after):
            return _read_folders(root, images, before / "labels" / after, before / MASKS / after)
    return []


def _read_folders(root: Path, images: list[Path], labels: Path, masks: Path) -> list[SceneSample]:
    """As in YOLO, a frame without a label file is empty. One without a mask says nothing about the road."""
    kinds = _yolo_kinds(root) if any(labels.glob("*.txt")) else None
    samples = []
    for image in images:
        boxes = None if kinds is None else _read_yolo(labels / f"{image.stem}.txt", kinds)
        mask = masks / f"{image.stem}.png"
        if boxes is not None or mask.exists():
            samples.append(SceneSample(image, boxes, mask if mask.exists() else None))
    return samples


def _yolo_kinds(root: Path) -> dict[int, int | None]:
    """The kind of each class number."""
    described = [root / name for name in ("data.yaml", "dataset.yaml", CLASS_LIST) if (root / name).exists()]
    if not described:
        raise LanewayError(f"{root} has YOLO labels, but no data.yaml or {CLASS_LIST} that names the classes")
    path = described[0]
    with reading(path):
        try:
            text = read_text(path)
            names = text.splitlines() if path.name == CLASS_LIST else (yaml.safe_load(text) or {})["names"]
        except yaml.YAMLError:
            raise ValueError("this is not valid YAML") from None
        numbered = names.items() if isinstance(names, dict) else enumerate(names)
        kinds = kinds_of({int(number): name for number, name in numbered}, path)
    if not kinds:
        raise LanewayError(f"{path} names no road user: call the classes {', '.join(KIND_OF_CLASS)}")
    return kinds


def _read_yolo(path: Path, kinds: dict[int, int | None]) -> Array:
    """A line is a class, then a box's middle and size, or the corners of a polygon."""
    rows = []
    for place, line in numbered_lines(path) if path.exists() else ():
        with reading(place):
            number, *values = map(float, line.split())
            if number not in kinds:
                raise ValueError(f"class {number:g} has no name")
            if len(values) < 4 or len(values) % 2:
                raise ValueError("expected a class, then x, y, width and height, or a polygon")
            if not all(abs(value) <= LARGEST_FRACTION for value in values):
                raise ValueError("coordinates must be fractions of the image's width and height")
            points = np.reshape(values, (-1, 2))
            if len(points) == 2:
                corners = [*(points[0] - points[1] / 2), *(points[0] + points[1] / 2)]
            else:
                corners = [*points.min(axis=0), *points.max(axis=0)]
            if (kind := kinds[int(number)]) is not None:
                rows.append([kind, *corners])
    with reading(path):
        return box_table(rows)


def _read_coco(path: Path, split: str = "") -> list[SceneSample]:
    """Empty if no class is a road user. A frame with a crowd region is left out, as it is not fully boxed."""
    with reading(path):
        data = json.loads(read_text(path))
        kinds = kinds_of({category["id"]: category["name"] for category in data["categories"]}, path)
        if not kinds:
            return []
        annotations = defaultdict(list)
        for annotation in data["annotations"]:
            if kinds[annotation["category_id"]] is not None:
                annotations[annotation["image_id"]].append(annotation)
        samples = []
        for image in data["images"]:
            size, rows = np.array([image["width"], image["height"]] * 2, float), []
            if not size.min() > 0:
                raise ValueError(f"{image['file_name']} has no size")
            for annotation in annotations[image["id"]]:
                left, top, width, height = map(float, annotation["bbox"])
                corners = (left, top, left + width, top + height) / size
                rows.append([kinds[annotation["category_id"]], *corners])
            if not any(annotation.get("iscrowd") for annotation in annotations[image["id"]]):
                file = _coco_image(path, split, relative_path(image["file_name"]))
                samples.append(_with_mask_beside(SceneSample(file, box_table(rows)), path.parent))
        return samples


def _coco_image(labels: Path, split: str, name: str) -> Path:
    root, part = labels.parent.parent, labels.stem.removeprefix("instances_")
    folders = [labels.parent, root / part, root / "images" / part, root / "images" / split, root / "images"]
    return _existing(
        next((folder / name for folder in folders if (folder / name).exists()), labels.parent / name)
    )


def _with_mask_beside(sample: SceneSample, folder: Path) -> SceneSample:
    mask = folder / MASKS / f"{sample.image.stem}.png"
    return replace(sample, road_mask=mask) if mask.exists() else sample


def _images(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() in IMAGE_SUFFIXES)


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise LanewayError(f"{path} is missing")
    return path
