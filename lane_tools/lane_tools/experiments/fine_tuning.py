"""What fine-tuning needs beside the user's frames: roads to rehearse, and scores before and after."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from lane_core.arrays import Image
from lane_core.images import read_image
from lane_perception.datasets import Dataset
from lane_perception.detector import DetectorSettings, LaneDetector
from lane_perception.evaluation import evaluate, finder_of
from lane_perception.training.examples import Source
from lane_sim.roads.stills import road_still
from lane_tools.experiments.rendered_lanes import BACKDROP_SHARE, FIRST_TRAINING_SEED

MOST_ROADS, ROAD_WIDTH_PX = 96, 576


def roads_to_rehearse(sources: Sequence[Source], steps: int) -> list[Image]:
    """Half have the user's scenery above them, or the network would keep only what looks rendered."""
    samples = [sample for source in sources for sample in source.samples]
    roads, count = [], min(steps, MOST_ROADS)
    for index in range(count):
        backdrop = None
        if index % 2:
            frame = read_image(samples[index * len(samples) // count].image)
            backdrop = frame[: int(BACKDROP_SHARE * len(frame)) + 1]
        roads.append(road_still(FIRST_TRAINING_SEED + index, ROAD_WIDTH_PX, backdrop=backdrop).image)
    return roads


def comparison(datasets: Sequence[Dataset], before: Path, after: Path) -> Iterator[str]:
    """A line for each dataset's left-out frames."""
    finders = [finder_of(LaneDetector(DetectorSettings(model=str(model)))) for model in (before, after)]
    for dataset in datasets:
        old, new = (evaluate(find, dataset) for find in finders)
        changes = ", ".join(
            f"{name} {old[name.lower()].value:.2f} to {new[name.lower()].value:.2f}"
            for name in ("F1", "precision", "recall")
        )
        yield f"{dataset.name}, before and after, on the {len(dataset.samples)} frames left out: {changes}"
