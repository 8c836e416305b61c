"""Commands that run a steering model: `laneway steer`, `udacity`, `eval steering` and `eval autonomy`."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from lane_core.errors import LanewayError
from lane_tools.app import app, evaluate
from lane_tools.inputs import InputCamera
from lane_tools.options import Batch, InputOptions, changed_settings, option_groups

Model = Annotated[
    str,
    typer.Option(metavar="NAME|PATH", help="road, sim, udacity, your file, or auto to go by the frames."),
]
USUAL_STEERING_RATIO = 14.8
SteeringRatio = Annotated[float, typer.Option(help="For logs that hold the steering wheel's angle.")]
USUAL_FULL_LOCK_DEG = 25.0
FullLock = Annotated[
    float,
    typer.Option(metavar="DEG", help="The road wheels' angle at a steering of 1, in a tub or Udacity log."),
]


@app.command()
@option_groups
def steer(
    batch: Batch,
    model: Model = "auto",
    saliency: Annotated[bool, typer.Option("--saliency", help="Show what the network responds to.")] = False,
) -> None:
    """Predict steering for a driving log, a tub, images, a video or a bag."""
    from lane_tools.batch import run_batch
    from steering_control.logs.reader import find_log, read_log

    source = None
    if find_log(batch.source.path):
        if batch.source.fps or batch.source.topic:
            raise LanewayError(f"{batch.source.path} is a driving log: leave out --fps and --topic")
        source = read_log(batch.source.path).frames(batch.source.camera)
    run_batch(batch.job("steering", model, saliency=saliency), source)


@app.command()
def udacity(
    model: Annotated[str, typer.Option(metavar="NAME|PATH", help="The steering model.")] = "udacity",
    host: Annotated[
        str, typer.Option(help="Where to listen. The default is this machine alone.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 4567,
    max_speed: Annotated[float, typer.Option(min=0, help="In m/s; 9 is 20 mph.")] = 9.0,
) -> None:
    """Drive the Udacity simulator. Start this, then choose Autonomous Mode there."""
    from steering_control.pipeline import SteeringModel
    from steering_control.udacity import open_server

    with open_server(SteeringModel(model), host, port, max_speed) as server, suppress(KeyboardInterrupt):
        print(
            f"waiting for the simulator on {host}:{server.socket.getsockname()[1]}; Ctrl-C stops", flush=True
        )
        server.serve_forever()


@evaluate.command("steering")
@option_groups
def evaluate_steering(
    log: Annotated[
        Path, typer.Argument(help="A driving log, its folder or a tub. For a bag, use `eval bag`.")
    ],
    camera: InputCamera,
    model: Model = "auto",
    last: Annotated[float, typer.Option(min=0, max=1, help="Score only this fraction, at the end.")] = 1.0,
    steering_ratio: SteeringRatio = USUAL_STEERING_RATIO,
    full_lock: FullLock = USUAL_FULL_LOCK_DEG,
) -> None:
    """Compare a model with the driver of a log, and print the scores as JSON."""
    import json

    from lane_tools.results import plain
    from steering_control.logs.reader import read_log
    from steering_control.pipeline import SteeringPipeline, SteeringSettings
    from steering_control.scores import score_log

    pipeline = SteeringPipeline(SteeringSettings(model=model))
    scores = score_log(pipeline, read_log(log, steering_ratio, math.radians(full_lock)), camera, last)
    print(json.dumps(plain({"model": pipeline.diagnostics()["model"], **scores._asdict()}), indent=2))


@evaluate.command()
@option_groups
def autonomy(
    source: InputOptions,
    driver: Annotated[
        str, typer.Option(help="A steering model's name or file, follower, or straight.")
    ] = "auto",
    offset: Annotated[
        float, typer.Option(metavar="M", help="Start this far left of the recorded path.")
    ] = 0.0,
    changes: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="Of the vehicle, the lane detector or the follower."
        ),
    ] = None,
) -> None:
    """Drive a recording again in closed loop, and print the interventions and the autonomy as JSON."""
    import json

    from lane_tools.batch import print_notes, with_progress
    from lane_tools.experiments.steering.autonomy import score_autonomy
    from lane_tools.experiments.steering.recorded_drive import AutonomySettings, Drivers, RecordedDrive
    from lane_tools.results import plain

    settings = changed_settings(AutonomySettings, changes or [])
    drive = RecordedDrive(source, settings)
    frames = with_progress(drive, drive.source.count, "autonomy")
    figures = score_autonomy(frames, Drivers(driver, settings), settings, offset).figures()
    print(json.dumps(plain({"driver": driver, "motion": sorted(drive.motion_sources), **figures}), indent=2))
    print_notes(source, drive.rig, drive.source)
    if drive.source.faults:
        raise LanewayError(f"{drive.source.faults}; the scores are of what could be read")
