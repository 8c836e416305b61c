"""`laneway eval bag` and `laneway eval compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from lane_core.errors import LanewayError
from lane_tools.app import evaluate
from lane_tools.options import Batch, option_groups

if TYPE_CHECKING:
    from lane_tools.replay.run import Subject


@evaluate.command()
@option_groups
def bag(
    batch: Batch,
    pipeline: Annotated[Literal["lanes", "taxiway", "steering"], typer.Option(help="What to run.")] = "lanes",
    model: Annotated[str | None, typer.Option(metavar="NAME|PATH", help="For lanes or steering.")] = None,
    steering_topic: Annotated[
        str | None, typer.Option(help="The driver's steering, if the bag has several candidates.")
    ] = None,
    wheelbase: Annotated[
        float, typer.Option(min=0.01, metavar="M", help="Turns a recorded Twist into a steering angle.")
    ] = 2.7,
) -> None:
    """Replay every frame of a bag or video, and write a bag of results, metrics and a report."""
    from lane_tools.replay.run import replay

    replay(batch, _subject(batch, pipeline, model), steering_topic, wheelbase)


@evaluate.command()
def compare(
    baseline: Annotated[Path, typer.Argument(help="The folder or metrics.json of an earlier `eval bag`.")],
    candidate: Annotated[Path, typer.Argument(help="The same for the run to judge.")],
    tolerance: Annotated[
        float, typer.Option(min=0, help="By what fraction an error may grow before it is a regression.")
    ] = 0.1,
    timing: Annotated[bool, typer.Option("--timing", help="Judge latency too.")] = False,
) -> None:
    """Compare two runs over one input, and fail if the second is worse."""
    from lane_tools.replay import metrics

    changes = metrics.compare(metrics.load_run(baseline), metrics.load_run(candidate), tolerance, timing)
    print(f"{'':28}{'baseline':22}candidate")
    for name, before, after, regressed in changes:
        print(f"{name:28}{before!s:22}{after or 'none'!s:22}{'WORSE' if regressed else ''}".rstrip())
    if worse := [change.name for change in changes if change.regressed]:
        raise LanewayError(f"regression in {', '.join(worse)}")
    print("no regression")


def _subject(batch: Batch, name: str, model: str | None) -> "Subject":
    from lane_tools.replay.run import Subject

    if name == "lanes":
        from lane_perception.pipeline import LanePipeline, LaneSettings

        lanes = batch.settings(LaneSettings, detector={"model": model} if model else None)
        return Subject(name, "lane_detector", LanePipeline(lanes), lanes)
    if name == "steering":
        from steering_control.pipeline import SteeringPipeline, SteeringSettings

        steering = batch.settings(SteeringSettings, model=model)
        return Subject(name, "steering", SteeringPipeline(steering), steering)
    if model:
        raise LanewayError("the taxiway pipeline has no model: leave out --model")

    from taxiway_scene.pipeline import TaxiwayPipeline, TaxiwaySettings

    taxiway = batch.settings(TaxiwaySettings)
    return Subject(name, "taxiway_detector", TaxiwayPipeline(taxiway), taxiway)
