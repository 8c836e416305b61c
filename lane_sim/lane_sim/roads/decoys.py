"""Lines that run along a road and are no boundary: tar seams, tram rails and long shadows."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from lane_sim.rendering.world import Material, Surface, World, stripe
from lane_sim.roads.layout import Road
from lane_sim.roads.scenery import tinted, with_seams

SEAM_CHANCE, RAIL_CHANCE, SHADOW_CHANCE = 0.55, 0.35, 0.45
RAIL_GAUGES_M, RAIL_WIDTH_M, GROOVE_WIDTH_M = (1.0, 1.435), 0.06, 0.05
# From a cable's shadow to a wall's.
SHADOW_WIDTH_M, SHADOW_OPACITY = (0.05, 3.0), (0.25, 0.7)


def without_a_divider(road: Road) -> Road:
    """The first line between two lanes goes unpainted, so that only a seam may mark its place."""
    left, divider, *others = road.boundaries
    return replace(road, boundaries=[left, replace(divider, start=math.inf), *others]) if others else road


def with_decoys(world: World, road: Road, rng: Generator) -> World:
    if rng.random() < SEAM_CHANCE:
        world = with_seams(world, road, rng)
    surfaces = list(world.surfaces)
    if rng.random() < RAIL_CHANCE:
        surfaces += _rails(road, surfaces[0].material, rng)
    if rng.random() < SHADOW_CHANCE:
        surfaces += [_long_shadow(road, rng) for _ in range(rng.integers(1, 4))]
    return replace(world, surfaces=surfaces)


def _rails(road: Road, asphalt: Material, rng: Generator) -> list[Surface]:
    """A track in the middle of a lane, or beside the road. Each rail is a polished head and a dark groove."""
    middle = road.boundaries[0].offsets - road.lane_width * (rng.integers(len(road.boundaries) + 1) - 0.5)
    gauge = rng.choice(RAIL_GAUGES_M)
    head = Material(tinted(rng, asphalt.color, rng.uniform(0.6, 1.7), 0.02))
    groove = Material(tinted(rng, asphalt.color, rng.uniform(0.2, 0.5), 0.02))
    surfaces = []
    for side in (-1, 1):
        rail = middle + side * gauge / 2
        surfaces.append(Surface(stripe(road.centre.shifted(rail), RAIL_WIDTH_M), head))
        surfaces.append(
            Surface(stripe(road.centre.shifted(rail - side * RAIL_WIDTH_M), GROOVE_WIDTH_M), groove)
        )
    return surfaces


def _long_shadow(road: Road, rng: Generator) -> Surface:
    offset = rng.uniform(road.boundaries[-1].offsets.max(), road.boundaries[0].offsets.min())
    width = math.exp(rng.uniform(*np.log(SHADOW_WIDTH_M)))
    shade = Material((12.0, 6.0, 2.0), opacity=rng.uniform(*SHADOW_OPACITY))
    return Surface(stripe(road.centre.shifted(offset), width), shade)
