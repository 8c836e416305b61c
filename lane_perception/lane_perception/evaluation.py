"""Scores a detector on a labelled dataset with that dataset's own metric."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from lane_core.arrays import Array, Image, Points
from lane_core.errors import LanewayError
from lane_core.images import read_image
from lane_perception import metrics
from lane_perception.datasets import Dataset, read_labels
from lane_perception.datasets.sample import Sample
from lane_perception.detector import LaneDetector

Finder = Callable[[Sample, Image], list[Points]]


def finder_of(detector: LaneDetector) -> Finder:
    return lambda _, image: [lane.points for lane in detector.detect(image)]


def stored_finder(path: Path) -> Finder:
    """Lanes from a results file, matched to frames by the end of their paths."""
    stored = {sample.image.relative_to(path.parent).parts: sample.lanes for sample in read_labels(path)[1]}

    def find(sample: Sample, _: Image) -> list[Points]:
        parts = sample.image.parts
        lanes = next((stored[parts[i:]] for i in range(len(parts)) if parts[i:] in stored), None)
        if lanes is None:
            raise LanewayError(f"{path} has no entry for {sample.image}")
        return lanes

    return find


def canvas_of(dataset: Dataset) -> str:
    """F1 is CULane's for every layout but CurveLanes."""
    return "curvelanes" if dataset.layout == "curvelanes" else "culane"


def evaluate(
    find: Finder, dataset: Dataset, progress: Callable[[list[Sample]], Iterable[Sample]] = iter
) -> dict[str, metrics.Estimate]:
    counts, row_scores = [], []
    for sample in progress(dataset.samples):
        image = read_image(sample.image)
        found = find(sample, image)
        counts.append(metrics.hit_counts(found, sample.lanes, image.shape[1::-1], canvas_of(dataset)))
        if sample.rows is not None:
            row_scores.append(metrics.tusimple_scores(found, sample.lanes, sample.rows))
    figures = f1_figures(counts)
    if row_scores:
        averages = metrics.bootstrap(np.array(row_scores), lambda scores: scores.mean(axis=0))
        figures |= dict(zip(("accuracy", "fp", "fn"), averages, strict=True))
    return figures


def f1_figures(counts: list[Array]) -> dict[str, metrics.Estimate]:
    estimates = metrics.bootstrap(np.array(counts), metrics.precision_recall_f1)
    return dict(zip(("precision", "recall", "f1"), estimates, strict=True))
