"""`laneway train recipe` and `laneway sim stills`: the shipped lane models and their rendered data."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from lane_core.errors import LanewayError
from lane_core.outputs import Outputs
from lane_tools.app import sim, train
from lane_tools.options import Folder, Overwrite


@train.command("recipe")
def train_recipe(
    data: Annotated[Path, typer.Argument(help="Holds the datasets that docs/training.md lists.")],
    out: Folder,
    scale: Annotated[float, typer.Option(min=1e-6, help="Multiplies the length of every stage.")] = 1.0,
    lanes: Annotated[
        str | None,
        typer.Option(metavar="NAME|PATH", help="Go on from these weights, and skip the GPU's stages."),
    ] = None,
    joint_steps: Annotated[int, typer.Option(min=0, help="Then train all tasks together, on a GPU.")] = 0,
) -> None:
    """Make the shipped models again. Finished stages in --out are kept, so this also resumes."""
    from lane_core.model_file import find_model
    from lane_perception.architectures import SHIPPED_MODELS
    from lane_tools.experiments.hard_lanes_recipe import train_hard_lanes
    from lane_tools.experiments.lane_recipe import LaneRecipe
    from lane_tools.experiments.scene_recipe import SceneRecipe

    with_scene = lanes or joint_steps or (data / "bdd100k").exists()
    scene_recipe = SceneRecipe(data, out / "scene", scale) if with_scene else None
    lane_recipe = LaneRecipe(data, out, scale, scene_recipe.held_out if scene_recipe else ())
    models = [] if lanes else ["default.onnx", "erf.onnx"]
    if scene_recipe:
        models += ["scene/default.onnx", "scene/joint.onnx"] if joint_steps else ["scene/default.onnx"]
    outputs = Outputs("train recipe", out, models, overwrite=True, inputs=[lanes])
    outputs.check()
    with outputs.recording():
        if lanes:
            lane_weights = teacher = find_model(lanes, SHIPPED_MODELS, ".safetensors")
        else:
            lane_weights, teacher = out / "default.safetensors", lane_recipe.run()
        if scene_recipe:
            weights = scene_recipe.run(train_hard_lanes(lane_recipe, lane_weights, scene_recipe.frames))
            if joint_steps:
                scene_recipe.train_jointly(weights, lane_recipe, teacher, joint_steps)
    typer.echo(f"Wrote {', '.join(models)} in {out}")


@sim.command("stills")
def stills(
    out: Folder,
    count: Annotated[int, typer.Option(min=1, max=1_000_000)] = 200,
    first_seed: Annotated[int, typer.Option(min=0, help="The shipped models trained on 1000000 and up.")] = 0,
    scene: Annotated[
        Literal["lanes", "fork", "hairpin", "decoys", "tape", "traffic"],
        typer.Option(help="traffic is labelled with boxes and road masks, and the others with lanes."),
    ] = "lanes",
    forks: Annotated[bool, typer.Option("--forks", help="Short for --scene fork.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Render road scenes from random cameras, as a labelled dataset."""
    from lane_perception.datasets.native import LABELS
    from lane_tools.experiments.rendered_lanes import (
        TRAFFIC_FILES,
        image_name,
        render_dataset,
        render_traffic,
    )

    seeds = range(first_seed, first_seed + count)
    if forks and scene not in ("lanes", "fork"):
        raise LanewayError(f"--forks contradicts --scene {scene}")
    if scene == "traffic":
        with Outputs("sim stills", out, TRAFFIC_FILES, overwrite).writing() as folder:
            render_traffic(folder, seeds)
        typer.echo(f"Wrote {count} scenes in {out}")
        return
    with Outputs("sim stills", out, [LABELS, *map(image_name, seeds)], overwrite).writing() as folder:
        render_dataset(folder, seeds, "fork" if forks else scene)
    typer.echo(f"Wrote {count} scenes and {out / LABELS}")
