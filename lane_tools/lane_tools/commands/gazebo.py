"""`laneway sim gazebo`: a world to use in Gazebo without Laneway's launch."""

from pathlib import Path
from typing import Annotated

import typer

from lane_tools.app import sim
from lane_tools.options import Overwrite


@sim.command()
def gazebo(
    world: Annotated[str, typer.Argument(help="gentle or winding roads, or taxiway.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for world.sdf and its files.")],
    seed: Annotated[int, typer.Option(help="Chooses the layout and the look.")] = 0,
    length: Annotated[float, typer.Option(metavar="M", help="Of the road or the taxi route.")] = 4000.0,
    overwrite: Overwrite = False,
) -> None:
    """Export a road or an airfield, with a vehicle and its camera, as a Gazebo world."""
    from lane_core.outputs import Outputs
    from lane_sim.gazebo.export import MESH_FOLDER, TEXTURE_FILE, WORLD_FILE, export_world
    from lane_sim.scenarios import ScenarioSettings, make_scenario

    scenario = make_scenario(ScenarioSettings.checked({"world": world, "seed": seed, "length": length}))
    with Outputs("sim gazebo", out, [WORLD_FILE, MESH_FOLDER, TEXTURE_FILE], overwrite).writing() as folder:
        export_world(scenario, folder)
    typer.echo(f"wrote {out / WORLD_FILE}")
