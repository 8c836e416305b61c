"""The ERF-CondLaneNet paper's cross-dataset analysis. Each run keeps its result, so a second call resumes."""

import tempfile
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import permutations
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch

from lane_core.outputs import Outputs, output_file
from lane_perception.datasets import Dataset, open_dataset
from lane_perception.datasets.fingerprint import fingerprint
from lane_perception.detector import DetectorSettings, LaneDetector
from lane_perception.evaluation import evaluate, finder_of
from lane_perception.metrics import Estimate
from lane_perception.network.condlanenet import CondLaneNet
from lane_perception.network.erfnet import ErfSegmenter
from lane_perception.network.runner import EagerRunner
from lane_perception.network.weights import describe, load_weights, save_weights
from lane_perception.training.examples import Source
from lane_perception.training.export import export
from lane_perception.training.loop import Schedule, lane_training
from lane_perception.training.segmentation import evaluate_segmentation, segmentation_training
from lane_tools.experiments.resume import Experiment

Scores: TypeAlias = dict[str, dict[str, Estimate]]
"""Figures by test set."""

COMMAND, REPORT_FILE = "eval study", "study.md"
BACKBONES = ("resnet18", "erf")
FINE_TUNING_SHARE = 0.25
# Briefly trained models are less sure than the shipped one. One threshold serves every run.
MIN_CONFIDENCE = 0.35


@dataclass
class Study:
    datasets: list[Path]
    folder: Path
    schedule: Schedule
    device: str = "cuda" if torch.cuda.is_available() else "cpu"

    def run(self) -> str:
        """Train whatever has no result yet, and write and give the tables in Markdown."""
        outputs = Outputs(COMMAND, self.folder, [REPORT_FILE], overwrite=True)
        outputs.check()
        # Before any training, so that the checkpoints in the folder are all of this study.
        self._experiment.once(self.folder / "schedule.json", self.schedule.model_dump)
        tables = self._tables()
        with outputs.writing() as folder:
            (folder / REPORT_FILE).write_text(tables, encoding="utf-8")
        return tables

    def _tables(self) -> str:
        sizes = (f"{n} {len(d.samples)} and {len(self.tests[n].samples)}" for n, d in self.trains.items())
        lines = [f"Training and test frames: {', '.join(sizes)}."]
        lines += [f"Each run takes {self.schedule.steps} steps of {self.schedule.batch_size} frames.", ""]
        lines += _table(
            ["Backbone", "Trained on", "Tested on", "Precision", "Recall", "F1"],
            [
                [backbone, trained, tested, figures["precision"], figures["recall"], figures["f1"]]
                for backbone in BACKBONES
                for trained in self.trains
                for tested, figures in self.trained(backbone, trained).items()
            ],
        )
        lines += _table(
            ["Backbone", "Trained on", "Fine-tuned and tested on", "F1 before", "F1 after"],
            [
                [backbone, a, b, self.trained(backbone, a)[b]["f1"], self.fine_tuned(backbone, a, b)[b]["f1"]]
                for backbone in BACKBONES
                for a, b in permutations(self.trains, 2)
            ],
        )
        lines += _table(
            ["Plain ERFNet trained on", "Tested on", "Lane IoU", "Background IoU"],
            [
                [trained, tested, figures["lane_iou"], figures["background_iou"]]
                for trained in self.trains
                for tested, figures in self.segmented(trained).items()
            ],
        )
        lines += _table(
            ["Backbone", "Parameters", "Float file", "Float, one thread"], list(map(_costs, BACKBONES))
        )
        return "\n".join(lines)

    def trained(self, backbone: str, name: str) -> Scores:
        return self._lane_run(f"{backbone}-{name}", partial(CondLaneNet, backbone, True), name, self.schedule)

    def fine_tuned(self, backbone: str, first: str, second: str) -> Scores:
        steps = max(1, round(FINE_TUNING_SHARE * self.schedule.steps))
        start = str(self.folder / f"{backbone}-{first}.safetensors")
        schedule = self.schedule.model_copy(update={"steps": steps})
        return self._lane_run(
            f"{backbone}-{first}-{second}", lambda: load_weights(start)[0], second, schedule
        )

    def segmented(self, name: str) -> Scores:
        def run(folder: Path) -> Scores:
            network = ErfSegmenter()
            segmentation_training(network, self._sources(name), self.schedule).run(folder, resume=True)
            return {n: evaluate_segmentation(network, self.tests[n], self.device) for n in self.trains}

        return self._once(f"segmentation-{name}", run)

    def _lane_run(
        self, label: str, start: Callable[[], CondLaneNet], name: str, schedule: Schedule
    ) -> Scores:
        def run(folder: Path) -> Scores:
            network = start()
            lane_training(network, self._sources(name), schedule).run(folder, resume=True)
            info = describe(network, name, "those of the training data")
            with output_file(COMMAND, self.folder / f"{label}.safetensors", overwrite=True) as weights:
                save_weights(network, info, weights)
            settings = DetectorSettings.checked({"min_confidence": MIN_CONFIDENCE})
            find = finder_of(LaneDetector(settings, EagerRunner(network, info, self.device)))
            return {tested: evaluate(find, dataset) for tested, dataset in self.tests.items()}

        return self._once(label, run)

    def _once(self, label: str, run: Callable[[Path], Scores]) -> Scores:
        saved = self._experiment.once(self.folder / f"{label}.json", partial(run, self.folder / label))
        # A figure that is not a number was saved as null.
        return {
            tested: {name: Estimate(*np.array(entry, float)) for name, entry in figures.items()}
            for tested, figures in saved.items()
        }

    @cached_property
    def _experiment(self) -> Experiment:
        datasets = [*self.trains.items(), *self.tests.items()]
        settings = {
            "schedule": self.schedule.model_dump(exclude={"workers"}),
            "dataset": [[name, fingerprint(dataset.samples)] for name, dataset in datasets],
        }
        return Experiment(COMMAND, settings)

    def _sources(self, name: str) -> list[Source]:
        return [Source(name, self.trains[name].samples, 1.0)]

    @cached_property
    def trains(self) -> dict[str, Dataset]:
        return {path.resolve().name: open_dataset(path, "train") for path in self.datasets}

    @cached_property
    def tests(self) -> dict[str, Dataset]:
        """Each dataset's test split, and CULane's nine categories where their lists are present."""
        tests = {}
        for name, path in zip(self.trains, self.datasets, strict=True):
            tests[name] = open_dataset(path, "test")
            for listing in sorted(path.glob("list/test_split/*.txt")):
                tests[f"{name} {listing.stem}"] = open_dataset(listing, "test")
        return tests


def _costs(backbone: str) -> list[object]:
    network = CondLaneNet(backbone).eval()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        export(network, describe(network, "", ""), path, None)
        detector, size = LaneDetector(DetectorSettings.checked({"model": str(path)})), path.stat().st_size
    frame = np.zeros((720, 1280, 3), np.uint8)
    seconds = np.median(timeit.repeat(lambda: detector.detect(frame), number=1, repeat=9))
    parameters = sum(parameter.numel() for parameter in network.parameters())
    return [backbone, f"{parameters / 1e6:.2f} million", f"{size / 1e6:.1f} MB", f"{seconds * 1e3:.0f} ms"]


def _table(header: list[str], rows: list[list[object]]) -> list[str]:
    cells = [header, ["---"] * len(header), *(list(map(str, row)) for row in rows)]
    return [*(f"| {' | '.join(row)} |" for row in cells), ""]
