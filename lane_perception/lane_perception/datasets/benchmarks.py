"""Readers for TuSimple, CULane and CurveLanes, in the layouts in which they are published."""

import json
from pathlib import Path

import numpy as np

from lane_perception.datasets.sample import (
    Sample,
    numbered_lines,
    polylines,
    read_text,
    reading,
    relative_path,
)


def read_tusimple(labels: Path) -> list[Sample]:
    samples = []
    for place, line in numbered_lines(labels):
        with reading(place):
            entry = json.loads(line)
            rows = np.array(entry["h_samples"], dtype=float)
            if any(len(lane) != len(rows) for lane in entry["lanes"]):
                raise ValueError("a lane and h_samples differ in length")
            lanes = (
                [(x, y) for x, y in zip(lane, rows, strict=True) if not x < 0] for lane in entry["lanes"]
            )
            name = relative_path(entry["raw_file"])
            # The published test labels lie beside the test_set folder, not in it.
            folder = labels.parent if (labels.parent / name).exists() else labels.parent / "test_set"
            image = (folder if folder.is_dir() else labels.parent) / name
            samples.append(Sample(image, polylines(lanes), rows=rows))
    return samples


def read_culane(listing: Path) -> list[Sample]:
    """`listing` is a file in the dataset's `list` folder, or in a folder below it."""
    lists = next((folder for folder in listing.absolute().parents if folder.name == "list"), listing)
    samples = []
    for _, line in numbered_lines(listing):
        # train_gt.txt has more columns after the image.
        image = lists.parent / relative_path(line.split(" /laneseg")[0])
        lanes = []
        for place, numbers in numbered_lines(image.with_suffix(".lines.txt")):
            with reading(place):
                values = [float(value) for value in numbers.split()]
                if len(values) % 2:
                    raise ValueError("an x has no y")
                lanes += polylines([np.reshape(values, (-1, 2))])
        samples.append(Sample(image, lanes))
    return samples


def read_curvelanes(split: Path) -> list[Sample]:
    """`split` holds `images` and `labels`."""
    samples = []
    for image in sorted((split / "images").glob("[!.]*.[jJpP][pPnN]*[gG]")):
        labels = split / "labels" / f"{image.stem}.lines.json"
        with reading(labels):
            lines = json.loads(read_text(labels))["Lines"]
            samples.append(Sample(image, polylines([(p["x"], p["y"]) for p in line] for line in lines)))
    return samples
