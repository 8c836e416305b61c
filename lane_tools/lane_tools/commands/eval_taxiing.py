"""`laneway eval taxiing`."""

from pathlib import Path
from typing import Annotated

import typer

from lane_core.errors import LanewayError
from lane_tools.app import evaluate
from lane_tools.options import Overwrite


@evaluate.command()
def taxiing(
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="JSON results. A run that was cut short goes on.")
    ],
    task: Annotated[
        list[str] | None, typer.Option(help="holding, fork, obstacle or clear. Repeatable; all by default.")
    ] = None,
    runs: Annotated[
        int,
        typer.Option(min=1, max=100_000, help="Seeds of each task: by day, at night and in fog by turns."),
    ] = 50,
    first_seed: Annotated[int, typer.Option(min=0)] = 0,
    apt_dat: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An X-Plane layout, for every second seed.")
    ] = None,
    airport: Annotated[str | None, typer.Option(metavar="ID", help="If that file holds several.")] = None,
    jobs: Annotated[int, typer.Option(min=1, max=64, help="Runs at once.")] = 1,
    overwrite: Overwrite = False,
) -> None:
    """Taxi over rendered airfields by the camera alone, and meet holding positions, forks and obstacles."""
    from lane_tools.experiments.taxiing.suite import TASKS, Layout, Run, run_all, table

    if unknown := set(task or ()) - set(TASKS):
        raise LanewayError(f"there is no task {min(unknown)!r}; there are {', '.join(TASKS)}")
    if airport and not apt_dat:
        raise LanewayError("--airport names one in the file of --apt-dat: give that too")
    seeds, tasks = range(first_seed, first_seed + runs), [name for name in TASKS if name in (task or TASKS)]
    planned, outcomes = [Run(name, seed) for seed in seeds for name in tasks], []
    for run in run_all(planned, Layout(apt_dat, airport), out, jobs, overwrite):
        outcomes.append(run)
        name = f"{run['task']} {run['seed']}, {run['subject']}, {run['weather']}"
        typer.echo(f"{name}: {run['failure'] or 'held'}", err=True)
    print(table(outcomes))
    print(f"{sum(not run['failure'] for run in outcomes)} of {len(outcomes)} runs held: {out}")
