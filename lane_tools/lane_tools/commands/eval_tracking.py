"""`laneway eval tracking`."""

from pathlib import Path
from typing import Annotated, get_args

import typer

from lane_core.errors import LanewayError
from lane_tools.app import evaluate
from lane_tools.experiments.tracking import Kind


@evaluate.command()
def tracking(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Keeps each drive's score, so that a run resumes.")
    ],
    model: Annotated[str, typer.Option(metavar="NAME|PATH", help="The lane model.")] = "default",
    minutes: Annotated[int, typer.Option(min=1, max=6000, help="Of centred driving.")] = 60,
    drives: Annotated[
        int,
        typer.Option(min=1, max=1000, help="Of each other kind; there are twice as many drifts."),
    ] = 21,
    fps: Annotated[float, typer.Option(min=2, max=120, help="The camera's rate.")] = 10,
    seed: Annotated[int, typer.Option(min=0, help="Of the first drive of each kind.")] = 0,
    kind: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help=f"Only these: {', '.join(get_args(Kind))}. Repeatable."),
    ] = None,
    odometry: Annotated[
        bool, typer.Option("--odometry", help="Give the vehicle's speed and yaw rate, as odom would.")
    ] = False,
) -> None:
    """Score metres, ids, paint, motion, self-calibration and departure warnings on rendered drives."""
    from lane_perception.pipeline import LaneSettings
    from lane_tools.experiments.tracking.experiment import run_experiment
    from lane_tools.experiments.tracking.trials import KINDS, plan

    if unknown := set(kind or ()) - set(KINDS):
        raise LanewayError(f"there is no kind of drive called {min(unknown)}: choose from {', '.join(KINDS)}")
    kinds = [each for each in KINDS if not kind or each in kind]
    settings = LaneSettings.checked({"detector": {"model": model}})
    figures = run_experiment(plan(minutes, drives, fps, seed, kinds, odometry), settings, out)
    for name, value in figures.items():
        print(f"{name:<{max(map(len, figures))}}{value:>10.4g}")
