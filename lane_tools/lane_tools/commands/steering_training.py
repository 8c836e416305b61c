"""`laneway sim expert`, `train steering`, `eval driving` and `eval steering-study`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from lane_core.errors import LanewayError
from lane_tools.app import evaluate, sim, train
from lane_tools.commands.steer import SteeringRatio
from lane_tools.options import CameraOptions, Overwrite, option_groups

Folder = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")]
Family = Annotated[Literal["gentle", "winding"], typer.Option(help="The kind of track.")]


@sim.command()
def expert(
    out: Folder,
    family: Family = "winding",
    tracks: Annotated[int, typer.Option(min=1, max=10_000, help="Each gives 30 rows.")] = 400,
    overwrite: Overwrite = False,
) -> None:
    """Record a three-camera driving log with recoveries, to train steering on."""
    from lane_tools.experiments.steering.demonstrations import LOG_FILE, WRITTEN_NAMES, record_log
    from lane_tools.results import staged

    with staged(out, WRITTEN_NAMES, overwrite) as folder:
        record_log(folder, family, tracks)
    print(out / LOG_FILE)


@train.command("steering")
@option_groups
def train_steering(
    drives: Annotated[list[Path], typer.Argument(help="Driving logs, their folders, or bags.")],
    out: Folder,
    camera: CameraOptions,
    variant: Annotated[str, typer.Option(help="nvidia, model1, model2, model3 or lecture.")] = "nvidia",
    epochs: int = 10,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the checkpoint in DIR.")] = False,
    changes: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="Any setting of the recipe or the profile. Repeatable."
        ),
    ] = None,
    topic: Annotated[str | None, typer.Option(help="The camera topic, if a bag has several.")] = None,
    steering_topic: Annotated[
        str | None, typer.Option(help="The command topic, if a bag has several.")
    ] = None,
    wheelbase: Annotated[float, typer.Option(min=0.01, help="Metres, to turn a Twist into an angle.")] = 2.7,
    steering_ratio: SteeringRatio = 14.8,
) -> None:
    """Train a steering network, and write model.onnx and the loss curves."""
    from lane_core.training import CHECKPOINT
    from steering_control.training import loop as training
    from steering_control.training.settings import Profile, TrainingSettings
    from steering_control.training.training_set import DriveReader

    values = dict(change.partition("=")[::2] for change in changes or ())
    if unknown := values.keys() - (known := [*TrainingSettings.model_fields, *Profile.model_fields]):
        raise LanewayError(f"--set: there is no setting {min(unknown)!r}; there are {', '.join(known)}")
    profile = {name: values.pop(name) for name in Profile.model_fields if name in values}
    recipe = TrainingSettings.checked({"variant": variant, "epochs": epochs, **values})
    if not (resume and (out / CHECKPOINT).exists()):
        for name in (CHECKPOINT, *training.RESULT_FILES):
            if (out / name).exists():
                raise LanewayError(
                    f"{out / name} already exists: pass --resume to go on, or choose another --out"
                )
    reader = DriveReader(
        camera.settings(), camera.ground_frame, topic, steering_topic, wheelbase, steering_ratio
    )
    history = training.train(*reader.gather(drives, profile), recipe, out, resume)
    print(f"validation error {history[-1]['validation'] ** 0.5:.4f} rad RMS: {out / training.MODEL_FILE}")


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
) -> None:
    """Drive unseen rendered tracks in closed loop, and time how long the lane is kept."""
    from lane_tools.experiments.steering.lane_keeping import KeepingTrial, run_trials

    trial, held = KeepingTrial.checked({"driver": driver, "family": family, "seconds": seconds}), 0
    for seed, run in enumerate(run_trials(trial, tracks, out, jobs)):
        held += run.ending == "held"
        print(
            f"{family} {seed}: {run.ending} at {run.seconds:g} s, {run.distance / 1000:.2f} km; "
            f"off centre {run.rms_offset:.2f} m RMS, {run.largest_offset:.2f} m at most",
            flush=True,
        )
    print(f"{driver} held {held} of {tracks} tracks: {out}")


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
