"""`laneway eval lanes`, `laneway eval scene` and `laneway eval study`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from lane_core.errors import LanewayError
from lane_core.outputs import output_file
from lane_tools.app import evaluate
from lane_tools.commands.lane_training import Datasets, ScheduleOptions
from lane_tools.options import FiguresFile, Folder, Overwrite, option_groups

if TYPE_CHECKING:
    from lane_perception.metrics import Estimate

# A dataset's name, how many frames it has, and its figures.
Scored: TypeAlias = tuple[str, int, dict[str, "Estimate"]]


@evaluate.command("lanes")
def eval_lanes(
    datasets: Datasets,
    model: Annotated[str, typer.Option(metavar="NAME|PATH")] = "default",
    predictions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Score these instead: lanes.jsonl or TuSimple's form.")
    ] = None,
    cameras: Annotated[
        bool, typer.Option("--cameras", help="F1 with the frames re-imaged as other cameras.")
    ] = False,
    out: FiguresFile = None,
    overwrite: Overwrite = False,
) -> None:
    """Score lanes on each dataset's test split with its own metric, with 95% intervals."""
    from lane_perception import evaluation
    from lane_perception.datasets import open_dataset
    from lane_perception.detector import DetectorSettings, LaneDetector
    from lane_perception.reimaging import evaluate_views
    from lane_tools.batch import with_progress

    if predictions and cameras:
        raise LanewayError("--cameras needs a model to run: leave out --predictions")
    if predictions:
        find = evaluation.stored_finder(predictions)
    else:
        find = evaluation.finder_of(LaneDetector(DetectorSettings.checked({"model": model})))
    score = evaluate_views if cameras else evaluation.evaluate

    def scored() -> Iterator[Scored]:
        for dataset in [open_dataset(path, "test") for path in datasets]:
            figures = score(find, dataset, lambda samples: with_progress(samples, len(samples), "Scoring"))
            yield dataset.name, len(dataset.samples), figures

    _report("eval lanes", scored(), datasets, str(predictions or model), out, overwrite)


@evaluate.command("scene")
def eval_scene(
    datasets: Annotated[
        list[Path], typer.Argument(metavar="DATASET...", help="YOLO or COCO boxes, CamVid or road masks.")
    ],
    model: Annotated[str, typer.Option(metavar="NAME|PATH")] = "default",
    names: Annotated[
        str | None, typer.Option(metavar="GLOB", help="Score the images so named, from every split.")
    ] = None,
    aspect: Annotated[
        float | None, typer.Option(min=0.2, max=5, help="Restore squeezed images to this width over height.")
    ] = None,
    out: FiguresFile = None,
    overwrite: Overwrite = False,
) -> None:
    """Score road users (average precision) and the road (IoU) on each dataset's test split."""
    from lane_perception.datasets.scenes import open_scenes
    from lane_perception.detector import DetectorSettings, LaneDetector
    from lane_perception.scene_evaluation import SCORING_CONFIDENCE, evaluate_scenes
    from lane_tools.batch import with_progress

    settings = DetectorSettings.checked({"model": model, "min_object_confidence": SCORING_CONFIDENCE})
    detector = LaneDetector(settings)

    def scored() -> Iterator[Scored]:
        for path in datasets:
            found = open_scenes(path, "all" if names else "test")
            samples = [replace(sample, aspect=aspect) for sample in found if sample.image.match(names or "*")]
            if not samples:
                raise LanewayError(f"no labelled image in {path} is named {names}")
            figures = evaluate_scenes(detector.look, with_progress(samples, len(samples), "Scoring"))
            yield path.resolve().name, len(samples), figures

    _report("eval scene", scored(), datasets, model, out, overwrite)


def _report(
    command: str,
    scored: Iterable[Scored],
    datasets: Sequence[Path],
    model: str,
    out: Path | None,
    overwrite: bool,
) -> None:
    from lane_tools.results import write_json

    report = []
    with output_file(command, out, overwrite, [*datasets, model]) if out else nullcontext() as file:
        for dataset, frames, figures in scored:
            typer.echo(f"{dataset}, {frames} frames")
            for name, estimate in figures.items():
                typer.echo(f"  {name:20}{estimate}")
            report.append({"dataset": dataset, **{name: e._asdict() for name, e in figures.items()}})
        if file:
            write_json(file, {"scored": model, "datasets": report})


@evaluate.command("study")
@option_groups
def study(datasets: Datasets, out: Folder, options: ScheduleOptions) -> None:
    """Train on each dataset and test on each. Finished runs in --out are kept, so this also resumes."""
    from lane_tools.experiments.lane_study import Study

    typer.echo(Study(datasets, out, options.schedule()).run())
