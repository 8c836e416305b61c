"""A world's paint, pavement, boxes and lamps as meshes of one colour each."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lane_core.arrays import Array
from lane_sim.rendering.world import Color, World

LAYER_M = 0.001
"""Each surface lies this far above the last, so that it wins the depth test."""
COLOR_STEP = 24
"""Boxes this alike share a mesh: a software renderer pays for every mesh."""
# The faces of a box with corners at ±1, anticlockwise from outside. Nobody sees its bottom.
BOX_FACES = np.array(
    [
        [(-1, 1, -1), (-1, -1, -1), (-1, -1, 1), (-1, 1, 1)],
        [(1, -1, -1), (1, 1, -1), (1, 1, 1), (1, -1, 1)],
        [(-1, -1, -1), (1, -1, -1), (1, -1, 1), (-1, -1, 1)],
        [(1, 1, -1), (-1, 1, -1), (-1, 1, 1), (1, 1, 1)],
        [(-1, -1, 1), (1, -1, 1), (1, 1, 1), (-1, 1, 1)],
    ]
)


def coloured_quads(world: World) -> Iterator[tuple[Color, Array]]:
    """Colours with their N × 4 × 3 quads. Wear and faint stains have no counterpart here."""
    for layer, surface in enumerate(world.surfaces, start=1):
        if len(surface.quads) and surface.material.opacity >= 0.5:
            quads = np.dstack([surface.quads, np.full(surface.quads.shape[:2], layer * LAYER_M)])
            downward = _areas(quads)[:, 2] < 0
            yield surface.material.color, np.where(downward[:, None, None], quads[:, ::-1], quads)
    x, y, z, radius = world.lamp_table[:, :4].T
    lamps = [x, y, 0 * x, 2 * radius, 2 * radius, z - radius, z + radius, *world.lamp_table[:, 4:].T]
    boxes = np.vstack([world.box_table, np.column_stack(lamps)])
    shades = np.round(boxes[:, 7:] / COLOR_STEP)
    for shade in np.unique(shades, axis=0):
        alike = boxes[(shades == shade).all(axis=1)]
        yield tuple(alike[:, 7:].mean(axis=0).tolist()), _box_quads(alike)


def write_mesh(path: Path, quads: Array, tile: float | None = None) -> None:
    """As a Wavefront OBJ file, with a normal for each face. A texture would repeat every `tile` metres."""
    areas = _areas(quads)
    sizes = np.linalg.norm(areas, axis=1)
    visible = sizes > 1e-9
    corners = np.arange(1, 4 * visible.sum() + 1).reshape(-1, 4)
    normals = (corners + 3) // 4
    with path.open("w") as file:
        np.savetxt(file, quads[visible].reshape(-1, 3), "v %.3f %.3f %.4f")
        np.savetxt(file, areas[visible] / sizes[visible, None], "vn %.3f %.3f %.3f")
        if tile:
            np.savetxt(file, quads[visible].reshape(-1, 3)[:, :2] / tile, "vt %.5f %.5f")
            np.savetxt(file, np.dstack([corners, corners, normals]).reshape(-1, 12), "f" + " %d/%d/%d" * 4)
        else:
            np.savetxt(file, np.dstack([corners, normals]).reshape(-1, 8), "f" + " %d//%d" * 4)


def _areas(quads: Array) -> Array:
    """Each quad's normal, as long as the quad is large."""
    return np.cross(quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1]) / 2


def _box_quads(boxes: Array) -> Array:
    x, y, yaw, length, width, bottom, top = boxes[:, :7].T[..., None, None]
    along, aside = BOX_FACES[..., 0] * length / 2, BOX_FACES[..., 1] * width / 2
    heights = np.where(BOX_FACES[..., 2] > 0, top, bottom)
    cos, sin = np.cos(yaw), np.sin(yaw)
    corners = [x + cos * along - sin * aside, y + sin * along + cos * aside, heights]
    return np.stack(corners, axis=-1).reshape(-1, 4, 3)
