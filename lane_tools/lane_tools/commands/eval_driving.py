"""`laneway eval driving`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from lane_tools.app import evaluate
from lane_tools.options import Overwrite

Family = Annotated[Literal["gentle", "winding"], typer.Option(help="The kind of track.")]


@evaluate.command()
def driving(
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="JSON results. A run that was cut short goes on.")
    ],
    driver: Annotated[
        str, typer.Option(help="A steering model's name or file, follower, or straight.")
    ] = "sim",
    family: Family = "gentle",
    tracks: int = 20,
    seconds: Annotated[float, typer.Option(help="Simulated time on each track.")] = 1300.0,
    jobs: Annotated[int, typer.Option(min=1, max=64, help="Tracks driven at once.")] = 1,
    overwrite: Overwrite = False,
) -> None:
    """Drive unseen rendered tracks in closed loop, and time how long the lane is kept."""
    from lane_tools.experiments.steering.lane_keeping import KeepingTrial, run_trials

    trial, held = KeepingTrial.checked({"driver": driver, "family": family, "seconds": seconds}), 0
    for seed, run in enumerate(run_trials(trial, tracks, out, jobs, overwrite)):
        held += run.ending == "held"
        print(
            f"{family} {seed}: {run.ending} at {run.seconds:g} s, {run.distance / 1000:.2f} km; "
            f"off centre {run.rms_offset:.2f} m RMS, {run.largest_offset:.2f} m at most",
            flush=True,
        )
    print(f"{driver} held {held} of {tracks} tracks: {out}")
