"""How the shipped lane models are made. Each stage keeps its result, so a second call resumes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch
from rich.progress import track

from lane_perception.datasets import open_dataset
from lane_perception.datasets.duplicates import without_copies
from lane_perception.datasets.native import LABELS, read_native, read_unlabelled, write_native
from lane_perception.datasets.sample import Sample
from lane_perception.detector import DetectorSettings, LaneDetector
from lane_perception.network.condlanenet import CondLaneNet
from lane_perception.network.weights import describe, load_weights, save_weights
from lane_perception.training.examples import Source
from lane_perception.training.export import calibration_images, export
from lane_perception.training.loop import Schedule, lane_training
from lane_perception.training.self_labels import DOUBTFUL, self_label
from lane_tools.experiments.rendered_lanes import FIRST_TRAINING_SEED, LaneScene, render_dataset

TRAINING_DATA = (
    "Samples of TuSimple, CULane and CurveLanes; Tobias Price's Roboflow ego-lane set; frames of BDD100K, "
    "GTSDB, KITTI, comma10k, Udacity and other road sets, model-labelled; roads rendered by lane_sim"
)
TERMS = (
    "Non-commercial research only: the training data carries that limit, and some of it states no licence."
)
RENDERED_SCENES, FEWEST_SCENES = 14_000, 8
SCHEDULES = {
    "first_teacher": Schedule(steps=2060, batch_size=32, learning_rate=8e-4),
    "second_teacher": Schedule(steps=2010, batch_size=32, learning_rate=5e-4, seed=1),
    "first_default": Schedule(steps=4840, batch_size=64, learning_rate=2e-3, seed=2),
    "default": Schedule(steps=7060, batch_size=64, learning_rate=1.5e-3, seed=3),
    "first_erf": Schedule(steps=3080, batch_size=24, learning_rate=2e-3, seed=4),
    "erf": Schedule(steps=1290, batch_size=24, learning_rate=1e-3, seed=5),
}
BENCHMARK_SHARES = {"tusimple": 0.12, "culane": 0.15, "curvelanes": 0.08}
# Rendered frames already come from every camera.
RENDERED_VIEW_CHANGE = 0.3
# The pool's most varied frames, with night, rain and city traffic, are drawn more often.
VARIED_POOLS = ("bdd100k", "curvelanes")


@dataclass
class LaneRecipe:
    data: Path
    """Holds tusimple, culane, curvelanes, ego-coco and pool."""
    folder: Path
    scale: float = 1.0
    """Shortens every stage, for a trial."""
    held_out: Sequence[Path] = ()
    """Test frames of other tasks. The pool's copies of them are left out."""

    def run(self) -> Path:
        """Returns the teacher's weights."""
        teacher = self.train("first_teacher", "teacher", self.first_sources())
        first_round = self.sources(self.self_labels(teacher))
        teacher = self.train("second_teacher", teacher, first_round)
        second_round = self.sources(self.self_labels(teacher))
        for name, architecture in (("default", "slim"), ("erf", "erf")):
            student = self.train(f"first_{name}", architecture, first_round)
            network, info = load_weights(str(self.train(name, student, second_round)))
            calibration = calibration_images([source.samples for source in second_round])
            export(network, info, self.folder / f"{name}.onnx", calibration)
        return teacher

    def train(self, stage: str, start: str | Path, sources: list[Source]) -> Path:
        """`start` is an architecture, or weights to go on from."""
        weights = self.folder / f"{stage}.safetensors"
        if not weights.exists():
            network = load_weights(str(start))[0] if isinstance(start, Path) else CondLaneNet(start, True)
            schedule = SCHEDULES[stage].scaled(self.scale)
            lane_training(network, sources, schedule).run(self.folder / stage, resume=True)
            save_weights(network, describe(network, TRAINING_DATA, TERMS), weights)
        return weights

    def first_sources(self) -> list[Source]:
        """Before any teacher, the pool teaches only the paint mask."""
        return [*self.labelled, Source("ego", self.ego, 0.15), Source("pool", self.pool, 0.1)]

    def sources(self, self_labelled: list[Sample]) -> list[Source]:
        ego, pool = self_labelled[: len(self.ego)], self_labelled[len(self.ego) :]
        mix = [
            *self.labelled,
            Source("ego", ego, 0.13),
            Source("varied pool", [s for s in pool if s.image.parent.name in VARIED_POOLS], 0.19),
            Source("pool", [s for s in pool if s.image.parent.name not in VARIED_POOLS], 0.2),
        ]
        return [source for source in mix if source.samples]

    def sources_with_traffic(self, teacher: Path, frames: list[Sample]) -> list[Source]:
        """Also these unlabelled frames, which bring nights, glare and dense traffic."""
        traffic = Source("traffic", self.labelled_by(teacher, frames, f"{teacher.stem}_traffic"), 0.5)
        return [*self.sources(self.self_labels(teacher)), traffic]

    def self_labels(self, teacher: Path) -> list[Sample]:
        return self.labelled_by(teacher, self.ego + self.pool, teacher.stem)

    def labelled_by(self, teacher: Path, frames: list[Sample], name: str) -> list[Sample]:
        labels = self.folder / f"{name}.jsonl"
        if not labels.exists():
            backend = "cuda" if torch.cuda.is_available() else "auto"
            settings = {"model": str(teacher), "backend": backend, "min_confidence": DOUBTFUL}
            detector = LaneDetector(DetectorSettings.checked(settings))
            samples = track(frames, "Labelling")
            write_native((self_label(detector, sample) for sample in samples), labels)
        return read_native(labels)

    @cached_property
    def labelled(self) -> list[Source]:
        real = [self.benchmark(name, share) for name, share in BENCHMARK_SHARES.items()]
        return [*real, self.rendered("lanes", RENDERED_SCENES, 0.4)]

    def benchmark(self, name: str, share: float) -> Source:
        return Source(name, open_dataset(self.data / name, "train").samples, share)

    @cached_property
    def ego(self) -> list[Sample]:
        return open_dataset(self.data / "ego-coco", "train").samples

    @cached_property
    def pool(self) -> list[Sample]:
        return without_copies(read_unlabelled(self.data / "pool"), self.held_out)

    def rendered(self, scene: LaneScene, count: int, share: float) -> Source:
        folder, count = self.folder / f"{scene}_{count}", max(FEWEST_SCENES, round(count * self.scale))
        if not (folder / LABELS).exists():
            # These two pools show the road right up to the top of the frame.
            scenery = [s.image for s in self.pool if s.image.parent.name not in ("brazil", "rural")]
            render_dataset(folder, range(FIRST_TRAINING_SEED, FIRST_TRAINING_SEED + count), scene, scenery)
        return Source(scene, read_native(folder / LABELS), share, RENDERED_VIEW_CHANGE)
