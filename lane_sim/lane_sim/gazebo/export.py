"""Writes a scenario as a Gazebo world that needs no downloads."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import jinja2
import numpy as np

from lane_core.arrays import Image
from lane_core.images import compress
from lane_core.static_frames import CAMERA_FRAME, GROUND_FRAME
from lane_core.vehicle import CAR
from lane_sim.actors import with_actors
from lane_sim.gazebo.meshes import coloured_quads, write_mesh
from lane_sim.gazebo.stand_ins import UNDER_THE_GROUND_M, StandIns
from lane_sim.rendering.renderer import pavement_texture
from lane_sim.rendering.world import Color, Surface, World
from lane_sim.scenarios import Scenario

WORLD_FILE, MESH_FOLDER, TEXTURE_FILE = "world.sdf", "meshes", "ground.png"
PHYSICS_RATE_HZ = 100
GAMMA = 2.2
GROUND_BEYOND_ROUTE_M = 2000.0
TEXTURE_TILE_M, TEXTURE_MEAN, TEXTURE_GRAIN = 20.0, 0.85, 0.06


class Part(NamedTuple):
    mesh: str
    color: str
    texture: str


def export_world(
    scenario: Scenario,
    folder: Path,
    frame_rate: int = 10,
    real_time_factor: float = 1.0,
    camera_frame: str = CAMERA_FRAME,
) -> Path:
    """Returns the world file. Its topics are /image, /camera_info, /odometry and /cmd_vel."""
    (folder / MESH_FOLDER).mkdir(parents=True, exist_ok=True)
    (folder / TEXTURE_FILE).write_bytes(compress(_ground_texture(), ".png"))
    reach, ground = np.abs(scenario.route.points).max() + GROUND_BEYOND_ROUTE_M, scenario.world.ground
    verge = Surface(reach * np.array([[(-1, -1), (1, -1), (1, 1), (-1, 1)]]), ground)
    scenery = replace(scenario.world, surfaces=[verge, *scenario.world.surfaces])
    road_users = {
        name: _write_parts(folder, name, with_actors(World(ground, []), [actor], actor.pose))
        for name, actor in StandIns(scenario.traffic.users).models.items()
    }
    source = Path(__file__).with_name("world.sdf.jinja").read_text(encoding="utf-8")
    template = jinja2.Template(
        source, trim_blocks=True, lstrip_blocks=True, autoescape=True, undefined=jinja2.StrictUndefined
    )
    text = template.render(
        step=1 / PHYSICS_RATE_HZ,
        real_time_factor=real_time_factor,
        sky=_linear_rgba(tuple(np.mean([scenario.look.sky, scenario.look.haze], axis=0))),
        extent=2 * reach,
        scenery=_write_parts(folder, "scenery", scenery),
        road_users=road_users,
        out_of_sight=UNDER_THE_GROUND_M,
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


def _write_parts(folder: Path, name: str, world: World) -> list[Part]:
    """What lies flat gets the texture, which visual odometry needs."""
    parts = []
    for index, (color, quads) in enumerate(coloured_quads(world)):
        mesh, is_flat = f"{MESH_FOLDER}/{name}_{index}.obj", not np.ptp(quads[..., 2])
        write_mesh(folder / mesh, quads, TEXTURE_TILE_M if is_flat else None)
        if is_flat:  # The texture can only darken.
            color = tuple(np.minimum(np.divide(color, TEXTURE_MEAN), 255).tolist())
        parts.append(Part(mesh, _linear_rgba(color), TEXTURE_FILE if is_flat else ""))
    return parts


def _ground_texture() -> Image:
    """The renderer's noise, once as grain and once four times as large."""
    noise = pavement_texture()
    fine, size = np.tile(noise, (4, 4)), 4 * len(noise)
    patches = cv2.warpAffine(noise, 4 * np.eye(2, 3), (size, size), borderMode=cv2.BORDER_WRAP)
    grey = 255 * TEXTURE_MEAN * (1 + TEXTURE_GRAIN * (fine + patches))
    return cv2.cvtColor(grey.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR)


def _linear_rgba(color: Color) -> str:
    """Gazebo's materials are in linear light, and its cameras apply a gamma."""
    return " ".join(f"{(level / 255) ** GAMMA:.4f}" for level in (*color[::-1], 255))
