"""How the default model gets road users and free space. Each stage keeps its result, so a call resumes."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from lane_core.errors import LanewayError
from lane_perception.architectures import FIRST_PERSON_KIND
from lane_perception.datasets.sample import Sample
from lane_perception.datasets.scene_sample import CYCLE, SceneSample
from lane_perception.datasets.scenes import CLASS_LIST, open_scenes
from lane_perception.network.weights import describe, load_weights, save_weights
from lane_perception.training.export import LANE_TENSORS, calibration_images, export, scales_of
from lane_perception.training.loop import Schedule
from lane_perception.training.road_labels import label_roads, with_road_masks
from lane_perception.training.scene_examples import SceneSource
from lane_perception.training.scene_loop import add_scene_branch, joint_training, scene_training
from lane_tools.experiments.lane_recipe import FEWEST_SCENES, TERMS, TRAINING_DATA, LaneRecipe
from lane_tools.experiments.rendered_lanes import (
    BACKDROP_SHARE,
    FIRST_TRAINING_SEED,
    TrafficScene,
    render_traffic,
)

SCENE_DATA = (
    f"{TRAINING_DATA}. For road users and free space: BDD100K's boxes, CamVid, model-labelled road masks "
    "on BDD100K, CARLA frames, and traffic and rooms rendered by lane_sim"
)
INPUTS = ("bdd100k", "CamVid", "carla", "twinlitenet.onnx")
# How the names of BDD100K's rides begin: two for the test, one for validation and two in reserve.
HELD_OUT_RIDES = ("b1", "b2", "b3", "c9", "ca")
BDD_ASPECT = 16 / 9
RENDERED_TRAFFIC, RENDERED_PEOPLE, RENDERED_ROOMS = 1600, 600, 600
# Every so many frames get a model-labelled mask, teach the model that makes those, or are a backdrop.
MASKED_EVERY, TEACHING_EVERY, BACKDROP_EVERY = 12, 3, 20
# Small crops teach most in a second, but only tall ones and whole frames hold a near truck.
SMALL_CROP, CROP, TALL_CROP = (256, 160), (384, 192), (384, 256)
# The rate falls in two cycles, each of which ends on whole frames. A longer run lengthens the fifth.
STAGES = {
    "first_scene": (Schedule(steps=923, learning_rate=2e-3, warm_up_steps=60, decay=False, seed=6), CROP),
    "second_scene": (Schedule(steps=1521, learning_rate=2e-3, warm_up_steps=20, decay=False, seed=7), CROP),
    "third_scene": (
        Schedule(steps=1750, batch_size=12, learning_rate=1.8e-3, warm_up_steps=20, seed=8),
        TALL_CROP,
    ),
    "fourth_scene": (Schedule(steps=560, batch_size=8, learning_rate=5e-4, warm_up_steps=20, seed=9), None),
    "fifth_scene": (
        Schedule(steps=7500, batch_size=28, learning_rate=1.6e-3, warm_up_steps=60, decay=False, seed=11),
        SMALL_CROP,
    ),
    "sixth_scene": (
        Schedule(steps=6000, batch_size=12, learning_rate=1.2e-3, warm_up_steps=20, seed=12),
        TALL_CROP,
    ),
    "scene": (Schedule(steps=1500, batch_size=8, learning_rate=2e-4, warm_up_steps=20, seed=14), None),
}
# How often each stage draws from each of SceneRecipe's sets of frames. The first has only people's labels.
SHARES = {
    "bdd": (0.58, 0.36, 0.36, 0.36, 0.39, 0.35, 0.35),
    "with_people": (0.32, 0.28, 0.28, 0.28, 0.3, 0.28, 0.28),
    "with_roads": (0, 0.14, 0.14, 0.14, 0.1, 0.12, 0.12),
    "camvid": (0.1, 0.11, 0.11, 0.11, 0.07, 0.09, 0.09),
    "rendered_traffic": (0, 0.11, 0.11, 0.11, 0.07, 0.08, 0.08),
    "carla": (0, 0, 0, 0, 0.03, 0.03, 0.03),
    "rendered_people": (0, 0, 0, 0, 0.04, 0.05, 0.05),
    "rendered_rooms": (0, 0, 0, 0, 0, 0.04, 0.04),
}
JOINT = Schedule(batch_size=32, learning_rate=1e-3, seed=10)


@dataclass
class SceneRecipe:
    data: Path
    """Holds INPUTS."""
    folder: Path
    scale: float = 1.0
    """Multiplies the length of every stage."""

    def __post_init__(self) -> None:
        check_inputs(self.data, INPUTS)

    def run(self, lane_weights: Path) -> Path:
        """Add the branch to these weights, whose int8 model lies beside them. The lanes stay as they are."""
        lane_scales = scales_of(str(lane_weights.with_suffix(".onnx")), LANE_TENSORS)
        weights = lane_weights
        for stage in STAGES:
            weights = self.train(stage, weights)
        network, info = load_weights(str(weights))
        save_weights(network, info, self.folder / "default.safetensors")
        calibration = calibration_images([source.samples for source in self.sources])
        export(network, info, self.folder / "default.onnx", calibration, lane_scales)
        return weights

    def train(self, stage: str, start: Path) -> Path:
        weights = self.folder / f"{stage}.safetensors"
        if not weights.exists():
            network, _ = load_weights(str(start))
            schedule, crop = STAGES[stage]
            sources = self.sources_of(stage)
            if stage == "first_scene":
                torch.manual_seed(schedule.seed)
                add_scene_branch(network, sources)
            training = scene_training(network, sources, schedule.scaled(self.scale), crop)
            training.run(self.folder / stage, resume=True)
            save_weights(network, describe(network, SCENE_DATA, TERMS), weights)
        return weights

    def train_jointly(self, start: Path, lanes: LaneRecipe, teacher: Path, steps: int) -> None:
        """Train the whole network on all tasks, with the `teacher`'s lanes on BDD100K. Meant for a GPU."""
        lane_sources = lanes.sources_with_traffic(teacher, self.frames)
        network, info = load_weights(str(start))
        schedule = JOINT.model_copy(update={"steps": steps})
        joint_training(network, lane_sources, self.sources, schedule).run(self.folder / "joint", resume=True)
        save_weights(network, info, self.folder / "joint.safetensors")
        datasets = [source.samples for source in lane_sources + self.sources]
        export(network, info, self.folder / "joint.onnx", calibration_images(datasets))

    def sources_of(self, stage: str) -> list[SceneSource]:
        column = list(STAGES).index(stage)
        shares = {name: row[column] for name, row in SHARES.items()}
        return [SceneSource(name, getattr(self, name), share) for name, share in shares.items() if share]

    @property
    def sources(self) -> list[SceneSource]:
        return self.sources_of("scene")

    @cached_property
    def bdd(self) -> list[SceneSample]:
        training = (s for s in self._all_of_bdd if not s.image.name.startswith(HELD_OUT_RIDES))
        return [replace(sample, aspect=BDD_ASPECT) for sample in training]

    @property
    def frames(self) -> list[Sample]:
        """BDD100K's, for the lanes to learn from once a model has labelled them."""
        return [Sample(sample.image, [], complete=False) for sample in self.bdd]

    @property
    def held_out(self) -> list[Path]:
        return [s.image for s in self._all_of_bdd if s.image.name.startswith(HELD_OUT_RIDES)]

    @cached_property
    def _all_of_bdd(self) -> list[SceneSample]:
        """The folders' own split shares rides, so it is ignored."""
        return open_scenes(self.data / "bdd100k", "all")

    @cached_property
    def with_people(self) -> list[SceneSample]:
        people = range(FIRST_PERSON_KIND, CYCLE)
        return [s for s in self.bdd if s.boxes is not None and np.isin(s.boxes[:, 0], people).any()]

    @cached_property
    def camvid(self) -> list[SceneSample]:
        return open_scenes(self.data / "CamVid", "train")

    @cached_property
    def carla(self) -> list[SceneSample]:
        return open_scenes(self.data / "carla", "train")

    @cached_property
    def with_roads(self) -> list[SceneSample]:
        chosen, folder = self.bdd[::MASKED_EVERY], self.folder / "road_masks"
        masked = with_road_masks(chosen, folder)
        if not all(sample.road_mask and sample.road_mask.exists() for sample in masked):
            label_roads(chosen, self.camvid[::TEACHING_EVERY], self.data / "twinlitenet.onnx", folder)
        return masked

    @cached_property
    def rendered_traffic(self) -> list[SceneSample]:
        return self._rendered("traffic", RENDERED_TRAFFIC)

    @cached_property
    def rendered_people(self) -> list[SceneSample]:
        return self._rendered("people", RENDERED_PEOPLE)

    @cached_property
    def rendered_rooms(self) -> list[SceneSample]:
        """An indoor floor is a small car's road."""
        return self._rendered("tape", RENDERED_ROOMS)

    def _rendered(self, scene: TrafficScene, count: int) -> list[SceneSample]:
        folder, count = self.folder / scene, max(FEWEST_SCENES, round(count * self.scale))
        if not (folder / CLASS_LIST).exists():
            # A backdrop must bring no road user of its own.
            clear = [
                s.image for s in self.bdd if s.boxes is not None and np.all(s.boxes[:, 2] > BACKDROP_SHARE)
            ]
            seeds = range(FIRST_TRAINING_SEED, FIRST_TRAINING_SEED + count)
            render_traffic(folder, seeds, scene, clear[::BACKDROP_EVERY])
        return open_scenes(folder, "train")


def check_inputs(data: Path, names: tuple[str, ...]) -> None:
    for name in names:
        if not (data / name).exists():
            raise LanewayError(f"{data / name} is missing: the recipe needs {', '.join(names)}")
