"""How the `road` steering model is made. Each stage keeps its result, so a second call resumes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from lane_core.arrays import Image
from lane_core.files import atomic_path
from lane_core.images import read_image
from lane_core.lane_state import LaneState
from lane_core.training import check_run
from lane_perception.datasets import open_dataset
from lane_perception.datasets.native import read_unlabelled
from lane_perception.detector import LaneDetector
from lane_tools.experiments.lane_recipe import TERMS
from lane_tools.experiments.scene_recipe import BDD_ASPECT, HELD_OUT_RIDES, check_inputs
from lane_tools.experiments.steering.demonstrations import FIRST_TRAINING_SEED
from lane_tools.experiments.steering.road_sources import labelled_still, read_photo, rendered_stills
from steering_control.training.loop import MODEL_FILE, outputs
from steering_control.training.road_examples import RoadData, StillSource
from steering_control.training.road_loop import train_on_stills
from steering_control.training.road_stills import RoadStill
from steering_control.training.settings import TrainingSettings

INPUTS = ("bdd100k", "carla", "CamVid", "tusimple", "culane", "curvelanes", "ego-coco", "pool")
POOLS = ("gtsdb", "rural", "comma10k")
"""The pool's other folders share frames with test data, or do not show the horizon."""
WEB_VIDEOS = "yt"
"""How their names begin in ego-coco. The rest of it may share roads with test drives."""
RENDERED_TRACKS = 800
RENDERED_SHARE = 0.38
VALIDATION = 0.06
"""The end of each source is kept back."""
STREET_EVERY, STREET_SIZE = 6, (400, 225)
SETTINGS = TrainingSettings(
    epoch_size=8000,
    learning_rate=1e-3,
    training_data="Stills of BDD100K, GTSDB, CamVid, TuSimple, CULane, CurveLanes, comma10k, two Roboflow "
    "sets and CARLA, model-labelled by the lane model and the follower; roads rendered by lane_sim",
    valid_for="Marked roads, real or simulated, through a known camera on a car.",
    terms=TERMS,
)

Item = TypeVar("Item")


@dataclass
class RoadRecipe:
    data: Path
    """Holds INPUTS."""
    folder: Path

    def __post_init__(self) -> None:
        check_inputs(self.data, INPUTS)

    def run(self, epochs: int) -> Path:
        """Returns the model."""
        check_run(outputs(self.folder, resume=True), resume=True)
        photographed = [stills for name in self.photos if (stills := self.labelled(name))]
        total = sum(map(len, photographed))
        sources = [StillSource(stills, (1 - RENDERED_SHARE) * len(stills) / total) for stills in photographed]
        sources.append(StillSource(self.rendered(), RENDERED_SHARE))
        streets = self.streets()
        training, validation = (
            RoadData([StillSource(part(stills), share) for stills, share in sources], part(streets))
            for part in (_start, _end)
        )
        train_on_stills(training, validation, SETTINGS.model_copy(update={"epochs": epochs}), self.folder)
        return self.folder / MODEL_FILE

    def streets(self) -> list[Image]:
        paths = [path for photos in self.photos.values() for path in photos[::STREET_EVERY]]
        return [cv2.resize(read_image(path), STREET_SIZE, interpolation=cv2.INTER_AREA) for path in paths]

    def labelled(self, name: str) -> list[RoadStill]:
        def label() -> Iterator[RoadStill]:
            detector, aspect = LaneDetector(), BDD_ASPECT if name == "bdd100k" else None
            stills = (labelled_still(read_photo(path, aspect), detector) for path in self.photos[name])
            return filter(None, stills)

        return self._kept(name, label)

    def rendered(self) -> list[RoadStill]:
        seeds = range(FIRST_TRAINING_SEED, FIRST_TRAINING_SEED + RENDERED_TRACKS)
        return self._kept("rendered", partial(rendered_stills, seeds))

    @cached_property
    def photos(self) -> dict[str, list[Path]]:
        """In order of name, so that a ride's frames stay together. Of sequences, every other one is taken."""

        def below(*folders: str) -> list[Path]:
            return [sample.image for folder in folders for sample in read_unlabelled(self.data / folder)]

        def train_split(name: str) -> list[Path]:
            return sorted(sample.image for sample in open_dataset(self.data / name, "train").samples)

        rides = sorted(below("bdd100k"), key=lambda path: path.name)
        return {
            "bdd100k": [path for path in rides if not path.name.startswith(HELD_OUT_RIDES)][::2],
            "carla": below("carla/images/train"),
            "pool": below(*(f"pool/{name}" for name in POOLS)),
            "web": [path for path in train_split("ego-coco") if path.name.startswith(WEB_VIDEOS)][::2],
            "camvid": below("CamVid/train")[::2],
            "tusimple": train_split("tusimple")[::2],
            "culane": train_split("culane")[::2],
            "curvelanes": train_split("curvelanes"),
        }

    def _kept(self, name: str, make: Callable[[], Iterable[RoadStill]]) -> list[RoadStill]:
        path = self.folder / "stills" / f"{name}.npz"
        if not path.exists():
            stills = list(make())
            lanes = [(s.lateral_offset, s.heading_error, s.curvature, s.width) for _, s in stills]
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_path(path) as unfinished:
                np.savez(unfinished, images=[still.image for still in stills], lanes=lanes)
        with np.load(path) as saved:
            pairs = zip(saved["images"], saved["lanes"].tolist(), strict=True)
            return [RoadStill(image, LaneState(True, *lane)) for image, lane in pairs]


def _start(items: Sequence[Item]) -> Sequence[Item]:
    return items[: round((1 - VALIDATION) * len(items))]


def _end(items: Sequence[Item]) -> Sequence[Item]:
    """A source too small to spare anything lends its last."""
    return items[len(_start(items)) :] or items[-1:]
