"""`laneway eval tracking`."""

from pathlib import Path
from typing import Annotated

import typer

from lane_tools.app import evaluate


@evaluate.command()
def tracking(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Keeps each drive's score, so that a run resumes.")
    ],
    model: Annotated[str, typer.Option(metavar="NAME|PATH", help="The lane model.")] = "default",
    minutes: Annotated[int, typer.Option(min=1, max=6000, help="Of centred driving.")] = 60,
    drives: Annotated[
        int,
        typer.Option(min=1, max=1000, help="Lane changes and calibrations; there are twice as many drifts."),
    ] = 21,
    fps: Annotated[float, typer.Option(min=2, max=120, help="The camera's rate.")] = 10,
    seed: Annotated[int, typer.Option(min=0, help="Of the first drive of each kind.")] = 0,
) -> None:
    """Score metres, ids, paint, self-calibration and departure warnings on rendered drives."""
    from lane_perception.pipeline import LaneSettings
    from lane_tools.experiments.tracking.experiment import run_experiment
    from lane_tools.experiments.tracking.trials import plan

    settings = LaneSettings.checked({"detector": {"model": model}})
    for name, value in run_experiment(plan(minutes, drives, fps, seed), settings, out).items():
        print(f"{name:<46}{value:>8.4g}")
