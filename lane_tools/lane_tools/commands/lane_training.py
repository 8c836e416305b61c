"""`laneway train lanes` and `laneway export`."""

from dataclasses import asdict, dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lane_core.errors import LanewayError
from lane_core.outputs import Outputs, output_file
from lane_tools.app import app, train
from lane_tools.options import Folder, Overwrite, option_groups

if TYPE_CHECKING:
    from lane_perception.training.loop import Schedule, Training

Datasets = Annotated[
    list[Path],
    typer.Argument(metavar="DATASET...", help="TuSimple, CULane, CurveLanes, COCO polygons or lanes.jsonl."),
]
WEIGHTS_FILE, MODEL_FILE = "lanes.safetensors", "lanes.onnx"
FINE_TUNING = {"steps": 300, "learning_rate": 1e-4}
REHEARSED = {"steps": 160, "batch_size": 4, "learning_rate": 3e-4}


@dataclass(frozen=True)
class ScheduleOptions:
    steps: Annotated[
        int | None, typer.Option(help="10000; to fine-tune, 160 for lanes and otherwise 300.")
    ] = None
    batch_size: Annotated[
        int | None, typer.Option(help="Frames a step on each device: 16; 4 to fine-tune lanes.")
    ] = None
    learning_rate: Annotated[
        float | None, typer.Option(help="0.001; to fine-tune, 0.0003 for lanes and otherwise 0.0001.")
    ] = None
    workers: Annotated[int | None, typer.Option(help="Loader processes; all cores but one.")] = None
    devices: Annotated[int, typer.Option(help="GPUs, or CPU processes, on each machine.")] = 1
    machines: Annotated[int, typer.Option(help="Machines that run this command together.")] = 1
    seed: int = 0

    def schedule(self, **defaults: float) -> "Schedule":
        from lane_perception.training.loop import Schedule

        return Schedule.checked(defaults | {k: v for k, v in asdict(self).items() if v is not None})


@train.command("lanes")
@option_groups
def train_lanes(
    datasets: Annotated[
        list[Path],
        typer.Argument(
            metavar="DATASET...", help="Lanes, YOLO or COCO boxes, or road masks: docs/training.md."
        ),
    ],
    out: Folder,
    options: ScheduleOptions,
    architecture: Annotated[
        str | None, typer.Option(help="slim (the default), resnet18, resnet34, resnet101, erf or teacher.")
    ] = None,
    start: Annotated[
        str | None,
        typer.Option("--from", metavar="NAME|PATH", help="Fine-tune default, or your own weights."),
    ] = None,
    rehearse: Annotated[bool, typer.Option(help="Keep other roads while fine-tuning on lanes alone.")] = True,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the checkpoint in --out.")] = False,
) -> None:
    """Train on lanes, boxes or road masks, each dataset equally. Writes lanes.safetensors and lanes.onnx."""
    from lane_core.training import check_run
    from lane_perception.datasets.fingerprint import fingerprint
    from lane_perception.network.condlanenet import CondLaneNet
    from lane_perception.network.weights import describe, load_weights, round_as_stored, save_weights
    from lane_perception.training.export import calibration_images, export
    from lane_perception.training.plan import Plan, starting_model
    from lane_perception.training.rehearsal import RehearsedTraining
    from lane_tools.experiments.fine_tuning import comparison, roads_to_rehearse

    if start and architecture:
        raise LanewayError("--from already fixes the architecture: leave out --architecture")
    outputs = Outputs("train lanes", out, [MODEL_FILE, WEIGHTS_FILE], resume, [start])
    check_run(outputs, resume)
    plan = Plan.for_datasets(datasets, leave_out=bool(start))
    rehearse = rehearse and bool(start) and not plan.scenes
    schedule = options.schedule(**(REHEARSED if rehearse else FINE_TUNING if start else {}))
    trained_on = ", ".join(source.name for source in plan.sources)
    if start:
        network, earlier = load_weights(start)
        trained_on, terms = f"{earlier.training_data}; then {trained_on}", earlier.terms
    elif plan.lanes:
        network = CondLaneNet(architecture or "slim", pretrained=True)
        terms = "Those of the training data and of the pretrained backbone."
    else:
        raise LanewayError("no dataset has lanes: add one, or pass --from default to keep that model's lanes")
    scales = plan.kept_scales(network, starting_model(start), rehearse) if start else {}
    calibration = calibration_images([source.samples for source in plan.sources])
    if rehearse:
        roads = roads_to_rehearse(plan.lanes, schedule.steps)
        training: Training = RehearsedTraining(network, plan.lanes, roads, schedule)
        # With every scale given, the quantiser still wants to see one image.
        calibration = islice(calibration, 1) if scales else chain(calibration, roads)
    else:
        training = plan.training(network, schedule, fine_tuning=bool(start))
    training.hparams.update(
        data=[fingerprint(source.samples) for source in plan.sources],
        settings={
            "architecture": network.name,
            "from": start,
            "rehearse": rehearse,
            "learning_rate": schedule.learning_rate,
        },
    )
    training.run(out, resume)
    if training.global_rank == 0:
        info = describe(network, trained_on, terms)
        round_as_stored(network)
        with outputs.writing() as folder:
            save_weights(network, info, folder / WEIGHTS_FILE)
            export(network, info, folder / MODEL_FILE, calibration, scales)
        typer.echo(f"Wrote {out / MODEL_FILE}")
        if start and plan.left_out:
            typer.echo("\n".join(comparison(plan.left_out, starting_model(start), out / MODEL_FILE)))
        elif start and plan.lanes:
            typer.echo("There were too few frames to leave some out: score it with `laneway eval lanes`")


@app.command("export")
def export_model(
    weights: Annotated[str, typer.Argument(metavar="NAME|PATH", help="default, or a .safetensors file.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The ONNX file to write.")],
    int8: Annotated[
        list[Path] | None,
        typer.Option(metavar="FOLDER", help="Quantise, scaled to the images below this folder. Repeatable."),
    ] = None,
    rim: Annotated[bool, typer.Option(help="Without RIM, a start point gives only one lane.")] = True,
    overwrite: Overwrite = False,
) -> None:
    """Turn a lane model's float weights into a model file."""
    from lane_perception.datasets.native import read_unlabelled
    from lane_perception.network.weights import load_weights
    from lane_perception.training.export import calibration_images, export

    folders = [read_unlabelled(folder) for folder in int8 or ()]
    network, info = load_weights(weights)
    if not rim:
        network.rim.steps = 1
    with output_file("export", out, overwrite, [weights]) as file:
        export(network, info, file, calibration_images(folders) if folders else None)
    typer.echo(f"Wrote {out}")
