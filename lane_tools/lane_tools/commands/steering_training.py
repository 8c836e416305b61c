"""`laneway sim expert`, `train steering`, `train road-steering` and `eval steering-study`."""

import math
from pathlib import Path
from typing import Annotated, Literal

import typer

from lane_core.errors import LanewayError
from lane_tools.app import evaluate, sim, train
from lane_tools.commands.steer import USUAL_FULL_LOCK_DEG, USUAL_STEERING_RATIO, FullLock, SteeringRatio
from lane_tools.inputs import InputCamera
from lane_tools.options import Folder, Overwrite, SteeringTopic, Topic, option_groups

Family = Annotated[Literal["gentle", "winding"], typer.Option(help="The kind of track.")]


@sim.command()
def expert(
    out: Folder,
    family: Family = "winding",
    tracks: Annotated[int, typer.Option(min=1, max=10_000, help="Each gives 30 rows.")] = 400,
    overwrite: Overwrite = False,
) -> None:
    """Record a three-camera driving log with recoveries, to train steering on."""
    from lane_tools.experiments.steering.demonstrations import LOG_FILE, record_log

    record_log(out, family, tracks, overwrite)
    print(out / LOG_FILE)


@train.command("steering")
@option_groups
def train_steering(
    drives: Annotated[list[Path], typer.Argument(help="Driving logs, their folders, tubs or bags.")],
    out: Folder,
    camera: InputCamera,
    variant: Annotated[str, typer.Option(help="nvidia, model1, model2, model3 or lecture.")] = "nvidia",
    epochs: int = 10,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the checkpoint in DIR.")] = False,
    changes: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="Any setting of the recipe or the profile. Repeatable."
        ),
    ] = None,
    topic: Topic = None,
    steering_topic: SteeringTopic = None,
    wheelbase: Annotated[
        float | None,
        typer.Option(
            min=0.01,
            max=50,
            metavar="M",
            help="Of the vehicle that was driven. It scales the view and the augmentation, turns Twists into "
            "angles, and lets the model steer other vehicles. Without it, a model that learnt recorded "
            "angles is only for the vehicle that recorded them.",
        ),
    ] = None,
    steering_ratio: SteeringRatio = USUAL_STEERING_RATIO,
    full_lock: FullLock = USUAL_FULL_LOCK_DEG,
    speed: Annotated[
        float | None,
        typer.Option(min=0.01, max=100, metavar="M/S", help="For logs with no speeds, such as most tubs."),
    ] = None,
) -> None:
    """Train a steering network, and write model.onnx and the loss curves."""
    from lane_core.training import check_run
    from steering_control.training import loop as training
    from steering_control.training.resuming import listed_profile
    from steering_control.training.settings import Profile, TrainingSettings
    from steering_control.training.training_set import DriveReader

    values = dict(change.partition("=")[::2] for change in changes or ())
    known = [*TrainingSettings.model_fields, *Profile.model_fields]
    if unknown := values.keys() - known:
        raise LanewayError(f"--set: there is no setting {min(unknown)!r}; there are {', '.join(known)}")
    profile = {name: values.pop(name) for name in Profile.model_fields if name in values}
    settings = TrainingSettings.checked({"variant": variant, "epochs": epochs, **values})
    check_run(training.outputs(out, resume), resume)  # Reading the drives can take minutes.
    if resume:
        profile = listed_profile(out) | profile
    reader = DriveReader(
        camera,
        camera.ground_frame,
        topic,
        steering_topic,
        wheelbase,
        steering_ratio,
        math.radians(full_lock),
        speed or math.nan,
    )
    history = training.train(*reader.gather(drives, profile), settings, out, resume)
    print(f"validation error {history[-1]['validation'] ** 0.5:.4f} rad RMS: {out / training.MODEL_FILE}")


@train.command()
def road_steering(
    data: Annotated[Path, typer.Argument(help="Holds the datasets that docs/steering.md lists.")],
    out: Folder,
    epochs: Annotated[int, typer.Option(min=1, help="Of 8,000 examples each.")] = 50,
) -> None:
    """Make the shipped `road` model again. Finished stages in --out are kept, so this also resumes."""
    from lane_tools.experiments.steering.road_recipe import RoadRecipe

    print(RoadRecipe(data, out).run(epochs))


@evaluate.command()
def steering_study(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The results. A study that was cut short goes on.")
    ],
    tracks: Annotated[int, typer.Option(min=1, max=10_000, help="Winding tracks to train on.")] = 400,
    epochs: int = 15,
    epoch_size: Annotated[int, typer.Option(help="Images drawn in an epoch.")] = 6400,
    runs: Annotated[int, typer.Option(min=2, help="Paired drives on gentle tracks.")] = 20,
) -> None:
    """Repeat the paper's comparison of the NVIDIA network with three placings of dropout."""
    from lane_tools.experiments.steering.study import REPORT_FILE, run_study

    report = run_study(out, tracks, epochs, epoch_size, runs)
    for name, loss in report["validation_loss"].items():
        print(f"{name}: validation loss {loss:.3g} rad²")
    for name, times in report["lane_keeping"].items():
        print(f"{name}: in lane for {times['mean']:.1f} s on average; {times['departures']} departures")
    test = report["paired_t_test"]
    print(f"paired t = {test['t']:.2f}, p = {test['p']:.2g}: {out / REPORT_FILE}")
