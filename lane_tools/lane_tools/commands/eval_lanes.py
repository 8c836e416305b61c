"""`laneway eval lanes` and `laneway eval study`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from lane_core.outputs import output_file
from lane_tools.app import evaluate
from lane_tools.commands.lane_training import Datasets, ScheduleOptions
from lane_tools.options import FiguresFile, Folder, Overwrite, option_groups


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
    from lane_core.errors import LanewayError
    from lane_perception import evaluation
    from lane_perception.datasets import open_dataset
    from lane_perception.detector import DetectorSettings, LaneDetector
    from lane_perception.reimaging import evaluate_views
    from lane_tools.batch import with_progress
    from lane_tools.results import write_json

    if predictions and cameras:
        raise LanewayError("--cameras needs a model to run: leave out --predictions")
    if predictions:
        find = evaluation.stored_finder(predictions)
    else:
        find = evaluation.finder_of(LaneDetector(DetectorSettings.checked({"model": model})))
    score = evaluate_views if cameras else evaluation.evaluate
    report = []
    inputs = [*datasets, predictions or model]
    with output_file("eval lanes", out, overwrite, inputs) if out else nullcontext() as file:
        for dataset in [open_dataset(path, "test") for path in datasets]:
            figures = score(find, dataset, lambda samples: with_progress(samples, len(samples), "Scoring"))
            typer.echo(f"{dataset.name}, {len(dataset.samples)} frames")
            for name, estimate in figures.items():
                typer.echo(f"  {name:20}{estimate}")
            report.append({"dataset": dataset.name, **{name: e._asdict() for name, e in figures.items()}})
        if file:
            write_json(file, {"scored": str(predictions or model), "datasets": report})


@evaluate.command("study")
@option_groups
def study(datasets: Datasets, out: Folder, options: ScheduleOptions) -> None:
    """Train on each dataset and test on each. Finished runs in --out are kept, so this also resumes."""
    from lane_tools.experiments.lane_study import Study

    typer.echo(Study(datasets, out, options.schedule()).run())
