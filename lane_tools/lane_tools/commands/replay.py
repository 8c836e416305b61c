"""`laneway eval bag` and `laneway eval compare`."""

from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import typer

from lane_core.errors import LanewayError
from lane_core.vehicle import CAR
from lane_tools.app import evaluate
from lane_tools.options import Batch, SteeringTopic, Wheelbase, option_groups
from lane_tools.pipelines import PIPELINES

PipelineName: TypeAlias = Literal[tuple(PIPELINES)]  # type: ignore[valid-type]


@evaluate.command()
@option_groups
def bag(
    batch: Batch,
    pipeline: Annotated[PipelineName, typer.Option(help="What to run.")] = "lanes",
    model: Annotated[
        str | None, typer.Option(metavar="NAME|PATH", help="If the pipeline has a model.")
    ] = None,
    steering_topic: SteeringTopic = None,
    wheelbase: Wheelbase = CAR.wheelbase,
) -> None:
    """Replay every frame of a bag or video, and write a bag of results, metrics and a report."""
    from lane_tools.replay.run import replay

    replay(batch.job(pipeline, model), steering_topic, wheelbase)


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
    print(f"{'':{metrics.NAME_COLUMNS}}{'baseline':22}candidate")
    for name, before, after, regressed in changes:
        verdict = "WORSE" if regressed else ""
        print(f"{name:{metrics.NAME_COLUMNS}}{before!s:22}{after or 'none'!s:22}{verdict}".rstrip())
    if worse := [change.name for change in changes if change.regressed]:
        raise LanewayError(f"regression in {', '.join(worse)}")
    print("no regression")
