"""Turns an airfield layout into a world: pavement, paint, grass and upright lights."""

from collections import defaultdict

import numpy as np
from numpy.random import Generator

from lane_core.arrays import Array
from lane_core.polylines import left_normals
from lane_core.pose import Pose
from lane_sim.airfields.layout import Airfield, Marking, MarkingKind
from lane_sim.rendering.world import Box, Color, Lamp, Material, Surface, World, dashes, stripe
from lane_sim.roads.scenery import tinted

GREEN_GRASS: list[Color] = [(60, 120, 75), (45, 95, 60), (55, 115, 105), (70, 135, 110)]
DRY_GRASS: list[Color] = [(85, 155, 175), (70, 150, 165), (95, 145, 165)]
STEMS: list[Color] = [(40, 190, 220), (150, 150, 150), (50, 50, 50), (200, 90, 40)]
WHITE_KINDS = ("white", "broken_white", "runway")
BORDER_M = 0.15
SOLID = (0.0, 0.0)
# Each stripe of a marking: offset to the left, width, dash and gap, in metres. A centre line is added apart.
PATTERNS: dict[MarkingKind, list[tuple[float, float, float, float]]] = {
    "enhancement": [(0.375, 0.15, 2.74, 0.91), (-0.375, 0.15, 2.74, 0.91)],
    "broken": [(0.0, 0.3, 0.9, 0.9)],
    "edge": [(0.15, 0.15, *SOLID), (-0.15, 0.15, *SOLID)],
    "broken_edge": [(0.15, 0.15, 4.5, 7.5), (-0.15, 0.15, 4.5, 7.5)],
    "holding": [(0.9, 0.3, *SOLID), (0.3, 0.3, *SOLID), (-0.3, 0.3, 0.9, 0.9), (-0.9, 0.3, 0.9, 0.9)],
    "white": [(0.0, 0.3, *SOLID)],
    "broken_white": [(0.0, 0.15, 3.0, 3.0)],
    "runway": [(0.0, 0.9, 30.0, 20.0)],
}


def airfield_world(
    airfield: Airfield, rng: Generator, wear: float = 0.0, dry_grass: bool = False, line_width: float = 0.3
) -> World:
    """Colours, textures and the lights' build are drawn anew. `wear` is the share of paint that is gone."""
    asphalt, concrete = (
        Material(tinted(rng, (grey, grey, grey), spread=0.02), *rng.uniform(0.01, 0.06, 2))
        for grey in (rng.uniform(55, 125), rng.uniform(135, 180))
    )
    surfaces = [Surface(p.quads, concrete if p.concrete else asphalt) for p in airfield.pavements]
    red = rng.uniform(195, 250)
    yellow = (red * rng.uniform(0.05, 0.42), red * rng.uniform(0.72, 0.92), red)
    paints = {
        "black": Material((35, 35, 35), wear=wear),
        "white": Material(tinted(rng, (230, 230, 230), spread=0.01), 0.03, 0.04, wear, 1 - wear, 2.0),
        "yellow": Material(yellow, 0.03, 0.04, wear, 1 - wear, 2.0),
    }
    quads: dict[str, list[Array]] = defaultdict(list)
    for marking in airfield.markings:
        quads["white" if marking.kind in WHITE_KINDS else "yellow"] += _stripes(marking, line_width, 0.0)
        if marking.bordered:
            quads["black"] += _stripes(marking, line_width, BORDER_M)
    surfaces += [Surface(np.vstack(quads[name]), paint) for name, paint in paints.items() if quads[name]]
    grasses = DRY_GRASS if dry_grass else GREEN_GRASS
    grass = tinted(rng, grasses[rng.integers(len(grasses))], rng.uniform(0.8, 1.15), 0.05)
    return World(Material(grass, *rng.uniform(0.04, 0.16, 2)), surfaces, *_lights(airfield, rng))


def own_aircraft(pose: Pose, camera_height: float) -> list[Box]:
    """A white nose and grey wings with yellow engine cowls, scaled to lie in view below the camera."""
    parts: list[tuple[float, float, float, float, float, Color]] = [
        (0.8, 0.0, 1.1, 0.26, 0.42, (238, 238, 236)),
        (0.95, 0.55, 0.22, 0.84, 0.3, (200, 198, 195)),
        (0.95, -0.55, 0.22, 0.84, 0.3, (200, 198, 195)),
        (1.2, 0.5, 0.2, 0.12, 0.24, (40, 190, 225)),
        (1.2, -0.5, 0.2, 0.12, 0.24, (40, 190, 225)),
    ]
    boxes = []
    for *measures, color in parts:
        ahead, aside, length, width, top = (camera_height * measure for measure in measures)
        x, y = pose.to_world(np.array([ahead, aside])).tolist()
        boxes.append(Box(x, y, pose.yaw, length, width, 0.8 * top, top, color))
    return boxes


def _stripes(marking: Marking, line_width: float, border: float) -> list[Array]:
    quads = []
    for offset, width, dash, gap in PATTERNS.get(marking.kind, [(0.0, line_width, *SOLID)]):
        line, width = marking.points + left_normals(marking.points) * offset, width + 2 * border
        quads.append(dashes(line, width, dash, gap) if dash else stripe(line, width))
    return quads


def _lights(airfield: Airfield, rng: Generator) -> tuple[list[Box], list[Lamp]]:
    height, radius = rng.uniform(0.3, 0.76), rng.uniform(0.1, 0.16)
    stem, thickness = STEMS[rng.integers(len(STEMS))], rng.uniform(0.05, 0.12)
    blue = (rng.uniform(215, 255), rng.uniform(50, 130), rng.uniform(10, 70))
    feet = airfield.beacons.tolist()
    stems = [Box(x, y, 0.0, thickness, thickness, 0.0, height - radius, stem) for x, y in feet]
    lamps = [Lamp(x, y, height - radius, radius, blue) for x, y in feet]
    return stems, lamps + [Lamp(x, y, 0.0, 0.07, (110, 240, 40)) for x, y in airfield.green_lights.tolist()]
