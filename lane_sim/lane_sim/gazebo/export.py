"""Writes a scenario as a Gazebo world that needs no downloads."""

from pathlib import Path

import jinja2
import numpy as np

from lane_core.static_frames import CAMERA_FRAME, GROUND_FRAME
from lane_core.vehicle import CAR
from lane_sim.gazebo.meshes import coloured_quads, write_mesh
from lane_sim.rendering.world import Color
from lane_sim.scenarios import Scenario

WORLD_FILE, MESH_FOLDER = "world.sdf", "meshes"
PHYSICS_RATE_HZ = 100
GAMMA = 2.2


def export_world(
    scenario: Scenario,
    folder: Path,
    frame_rate: int = 10,
    real_time_factor: float = 1.0,
    camera_frame: str = CAMERA_FRAME,
) -> Path:
    """Returns the world file. Its topics are /image, /camera_info, /odometry and /cmd_vel."""
    (folder / MESH_FOLDER).mkdir(parents=True, exist_ok=True)
    meshes = []
    for index, (color, quads) in enumerate(coloured_quads(scenario.world)):
        meshes.append((f"{MESH_FOLDER}/{index}.obj", _linear_rgba(color)))
        write_mesh(folder / meshes[-1][0], quads)
    source = Path(__file__).with_name("world.sdf.jinja").read_text(encoding="utf-8")
    template = jinja2.Template(
        source, trim_blocks=True, lstrip_blocks=True, autoescape=True, undefined=jinja2.StrictUndefined
    )
    text = template.render(
        step=1 / PHYSICS_RATE_HZ,
        real_time_factor=real_time_factor,
        sky=_linear_rgba(tuple(np.mean([scenario.look.sky, scenario.look.haze], axis=0))),
        ground=_linear_rgba(scenario.world.ground.color),
        extent=2 * (np.abs(scenario.route.points).max() + 2000),
        meshes=meshes,
        start=scenario.start,
        wheelbase=CAR.wheelbase,
        mount=scenario.camera.mount,
        lens=scenario.camera.intrinsics,
        frame_rate=frame_rate,
        camera_frame=camera_frame,
        ground_frame=GROUND_FRAME,
    )
    (folder / WORLD_FILE).write_text(text, encoding="utf-8")
    return folder / WORLD_FILE


def _linear_rgba(color: Color) -> str:
    """Gazebo's materials are in linear light, and its cameras apply a gamma."""
    return " ".join(f"{(level / 255) ** GAMMA:.4f}" for level in (*color[::-1], 255))
