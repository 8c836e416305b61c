"""Labelled lane datasets, told apart by their layout."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from lane_core.errors import LanewayError
from lane_perception.datasets.benchmarks import read_culane, read_curvelanes, read_tusimple
from lane_perception.datasets.coco import read_coco
from lane_perception.datasets.drawn.corrections import read_corrections
from lane_perception.datasets.native import LABELS, read_native
from lane_perception.datasets.sample import Sample, numbered_lines

Split = Literal["train", "test"]


@dataclass(frozen=True)
class Dataset:
    name: str
    layout: str
    samples: list[Sample]


def open_dataset(path: Path, split: Split) -> Dataset:
    """A dataset's folder, from which `split` is taken, or one of its label or list files."""
    if not path.exists():
        raise LanewayError(f"{path} does not exist")
    files = _parts(path, split) if path.is_dir() else [path]
    drawn = read_corrections(path, files)
    parts = [("drawn", drawn)] if drawn else [read_labels(part) for part in files]
    samples = [sample for _, found in parts for sample in found]
    if not samples:
        raise LanewayError(
            f"{path} holds no {split} labels: "
            f"expected TuSimple, CULane, CurveLanes, COCO, CVAT, LabelMe or {LABELS}"
        )
    missing = [sample.image for sample in samples if not sample.image.is_file()]
    if missing:
        raise LanewayError(
            f"{len(missing)} of {len(samples)} labelled images are missing, such as {missing[0]}"
        )
    return Dataset(path.resolve().name, parts[0][0], samples)


def _parts(folder: Path, split: Split) -> list[Path]:
    """CurveLanes and COCO exports are scored on `valid`."""
    training = split == "train"
    part = "train" if training else "valid"
    patterns = [
        LABELS,
        f"list/{split}.txt",
        *(["label_data*.json", "train_set/label_data*.json"] if training else ["test_label.json"]),
        f"{part}/labels",
        "labels",
        f"{part}/*coco*.json",
        "*coco*.json",
    ]
    return next((found for pattern in patterns if (found := sorted(folder.glob(pattern)))), [])


def read_labels(part: Path) -> tuple[str, list[Sample]]:
    if part.is_dir():
        return "curvelanes", read_curvelanes(part.parent)
    if part.suffix.lower() == ".txt":
        return "culane", read_culane(part)
    _, first_line = next(numbered_lines(part), ("", ""))
    if '"h_samples"' in first_line:
        return "tusimple", read_tusimple(part)
    if part.suffix.lower() == ".jsonl":
        return "laneway", read_native(part)
    return "coco", read_coco(part)
