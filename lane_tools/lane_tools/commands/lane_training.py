"""`laneway train lanes`, `laneway train recipe`, `laneway export` and `laneway sim stills`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lane_core.errors import LanewayError
from lane_core.outputs import Outputs, output_file
from lane_tools.app import app, sim, train
from lane_tools.options import Folder, Overwrite, option_groups

if TYPE_CHECKING:
    from lane_perception.training.loop import Schedule

Datasets = Annotated[
    list[Path],
    typer.Argument(metavar="DATASET...", help="TuSimple, CULane, CurveLanes, COCO polygons or lanes.jsonl."),
]
WEIGHTS_FILE, MODEL_FILE = "lanes.safetensors", "lanes.onnx"
FINE_TUNING = {"steps": 300, "learning_rate": 1e-4}


@dataclass(frozen=True)
class ScheduleOptions:
    steps: Annotated[int | None, typer.Option(help="10000, or 300 when fine-tuning.")] = None
    batch_size: Annotated[int, typer.Option(help="Frames a step on each device.")] = 16
    learning_rate: Annotated[float | None, typer.Option(help="0.001, or 0.0001 when fine-tuning.")] = None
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
    datasets: Datasets,
    out: Folder,
    options: ScheduleOptions,
    architecture: Annotated[
        str | None, typer.Option(help="slim (the default), resnet18, resnet34, resnet101, erf or teacher.")
    ] = None,
    start: Annotated[
        str | None,
        typer.Option("--from", metavar="NAME|PATH", help="Fine-tune default, or your own weights."),
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the checkpoint in --out.")] = False,
) -> None:
    """Train a lane model, drawing on each dataset equally. Writes lanes.safetensors and lanes.onnx (int8)."""
    from lane_core.training import check_run
    from lane_perception.datasets import open_dataset
    from lane_perception.datasets.fingerprint import fingerprint
    from lane_perception.network.condlanenet import CondLaneNet
    from lane_perception.network.weights import describe, load_weights, save_weights
    from lane_perception.training.examples import Source
    from lane_perception.training.export import calibration_images, export
    from lane_perception.training.loop import lane_training

    if start and architecture:
        raise LanewayError("--from already fixes the architecture: leave out --architecture")
    outputs = Outputs("train lanes", out, [MODEL_FILE, WEIGHTS_FILE], resume, [start])
    check_run(outputs, resume)
    schedule = options.schedule(**FINE_TUNING) if start else options.schedule()
    sources = [Source(d.name, d.samples, 1.0) for d in (open_dataset(path, "train") for path in datasets)]
    trained_on = ", ".join(source.name for source in sources)
    if start:
        network, earlier = load_weights(start)
        info = describe(network, f"{earlier.training_data}; then {trained_on}", earlier.terms)
    else:
        network = CondLaneNet(architecture or "slim", pretrained=True)
        info = describe(network, trained_on, "Those of the training data and of the pretrained backbone.")
    training = lane_training(network, sources, schedule, fine_tuning=bool(start))
    training.hparams.update(
        data=[fingerprint(source.samples) for source in sources],
        settings={"architecture": network.name, "from": start, "learning_rate": schedule.learning_rate},
    )
    training.run(out, resume)
    if training.global_rank == 0:
        with outputs.writing() as folder:
            save_weights(network, info, folder / WEIGHTS_FILE)
            export(network, info, folder / MODEL_FILE, calibration_images([s.samples for s in sources]))
        typer.echo(f"Wrote {out / MODEL_FILE}")


@train.command("recipe")
def train_recipe(
    data: Annotated[Path, typer.Argument(help="Holds tusimple, culane, curvelanes, ego-coco and pool.")],
    out: Folder,
    scale: Annotated[float, typer.Option(min=1e-6, help="Multiplies the length of every stage.")] = 1.0,
) -> None:
    """Make the shipped lane models again. Finished stages in --out are kept, so this also resumes."""
    from lane_tools.experiments.lane_recipe import LaneRecipe

    outputs = Outputs("train recipe", out, ["default.onnx", "erf.onnx"], overwrite=True)
    outputs.check()
    with outputs.recording():
        LaneRecipe(data, out, scale).run()
    typer.echo(f"Wrote default.onnx and erf.onnx in {out}")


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


@sim.command("stills")
def stills(
    out: Folder,
    count: Annotated[int, typer.Option(min=1, max=1_000_000)] = 200,
    first_seed: Annotated[int, typer.Option(min=0, help="The shipped models trained on 1000000 and up.")] = 0,
    forks: Annotated[bool, typer.Option("--forks", help="Every scene has a boundary that splits.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Render road scenes from random cameras, as a labelled dataset."""
    from lane_perception.datasets.native import LABELS
    from lane_tools.experiments.rendered_lanes import image_name, render_dataset

    seeds = range(first_seed, first_seed + count)
    with Outputs("sim stills", out, [LABELS, *map(image_name, seeds)], overwrite).writing() as folder:
        render_dataset(folder, seeds, forks)
    typer.echo(f"Wrote {count} scenes and {out / LABELS}")
