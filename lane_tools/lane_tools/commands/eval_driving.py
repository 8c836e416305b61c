"""`laneway eval driving`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from lane_core.errors import LanewayError
from lane_tools.app import evaluate
from lane_tools.options import Overwrite

KEEPING, HAZARDS = "Lane keeping", "Scenarios"
FAMILY, TRACKS, SECONDS = "gentle", 20, 1300.0


@evaluate.command()
def driving(
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="JSON results. A run that was cut short goes on.")
    ],
    driver: Annotated[
        str | None,
        typer.Option(
            help="A steering model's name or file, follower, or straight.",
            show_default="sim; follower in scenarios",
        ),
    ] = None,
    family: Annotated[
        Literal["gentle", "winding"], typer.Option(help="The kind of track.", rich_help_panel=KEEPING)
    ] = "gentle",
    tracks: Annotated[int, typer.Option(rich_help_panel=KEEPING)] = TRACKS,
    seconds: Annotated[
        float, typer.Option(help="Simulated time on each track.", rich_help_panel=KEEPING)
    ] = SECONDS,
    scenario: Annotated[
        list[str] | None,
        typer.Option(
            help="Drive this scenario, or all, in place of tracks. Repeatable.", rich_help_panel=HAZARDS
        ),
    ] = None,
    runs: Annotated[
        int, typer.Option(min=1, help="Seeds, each with and without odometry.", rich_help_panel=HAZARDS)
    ] = 10,
    first_seed: Annotated[int, typer.Option(min=0, rich_help_panel=HAZARDS)] = 0,
    model: Annotated[str, typer.Option(help="The lane detector's.", rich_help_panel=HAZARDS)] = "default",
    jobs: Annotated[int, typer.Option(min=1, max=64, help="Drives at once.")] = 1,
    overwrite: Overwrite = False,
) -> None:
    """Drive unseen rendered roads in closed loop: time how long the lane is kept, or meet hazards."""
    if not scenario:
        _keep_lanes(
            {"driver": driver or "sim", "family": family, "seconds": seconds}, tracks, out, jobs, overwrite
        )
        return
    if (family, tracks, seconds) != (FAMILY, TRACKS, SECONDS) or driver == "straight":
        raise LanewayError("--family, --tracks, --seconds and the straight driver do not go with --scenario")
    from lane_tools.experiments.driving.suite import plan, run_all, table

    planned, outcomes = plan(scenario, range(first_seed, first_seed + runs)), []
    for run in run_all(planned, driver or "follower", model, out, jobs, overwrite):
        outcomes.append(run)
        name = f"{run['scenario']} {run['seed']} {'with' if run['has_odometry'] else 'without'} odometry"
        typer.echo(f"{name}, {run['speed']:.1f} m/s: {run['failure'] or 'held'}", err=True)
    print(table(outcomes))
    print(f"{sum(not run['failure'] for run in outcomes)} of {len(outcomes)} runs held: {out}")


def _keep_lanes(settings: dict[str, object], tracks: int, out: Path, jobs: int, overwrite: bool) -> None:
    from lane_tools.experiments.steering.lane_keeping import KeepingTrial, run_trials

    trial, held = KeepingTrial.checked(settings), 0
    for seed, run in enumerate(run_trials(trial, tracks, out, jobs, overwrite)):
        held += run.ending == "held"
        print(
            f"{trial.family} {seed}: {run.ending} at {run.seconds:g} s, {run.distance / 1000:.2f} km; "
            f"off centre {run.rms_offset:.2f} m RMS, {run.largest_offset:.2f} m at most",
            flush=True,
        )
    print(f"{trial.driver} held {held} of {tracks} tracks: {out}")
