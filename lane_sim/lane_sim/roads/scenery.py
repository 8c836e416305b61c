"""Turns a road layout into a world: asphalt, paint and what stands beside it."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from lane_core.arrays import Array
from lane_core.pose import Pose
from lane_sim.rendering.world import Box, Color, Material, Surface, World, band, dashes, stripe
from lane_sim.roads.layout import Boundary, Road

VERGES: list[Color] = [
    (60, 120, 75),
    (50, 90, 60),
    (90, 140, 155),
    (110, 130, 145),
    (125, 125, 125),
    (70, 85, 95),
]
SNOW: Color = (225, 220, 215)
# Dash and gap in metres, as painted in several countries.
DASH_PATTERNS = [(3, 9), (3, 9), (6, 12), (6, 9), (4, 6), (2, 4), (3, 3), (3, 6), (2, 7), (1, 3), (6, 3)]
LONGEST_DASH_PIECE_M = 1.5
COARSE_GRAIN, COARSE_BLOTCHES = 0.08, 0.05
SEAM_WIDTH_M, SEAM_LENGTH_M, SEAM_GAP_M = (0.04, 0.14), (8.0, 50.0), (0.5, 6.0)
SEAM_SWAY_M, SEAM_SWAY_WAVELENGTH_M = (0.2, 0.9), (80.0, 250.0)
SEAM_BRIGHTNESS = (0.3, 0.7)


def tinted(rng: Generator, color: Color, gain: float = 1.0, spread: float = 0.04) -> Color:
    blue, green, red = np.clip(np.multiply(color, gain * rng.normal(1, spread, 3)), 0, 255).tolist()
    return blue, green, red


def road_world(road: Road, rng: Generator, roughness: float = 0.3) -> World:
    """`roughness`, from 0 to 1, is how worn, patched and oddly painted the road may be."""
    grey = rng.uniform(55, 120 + 50 * roughness)
    color = tinted(rng, (grey, grey, grey), spread=0.025)
    asphalt = Material(color, *rng.uniform(0.01, 0.05 + 0.05 * roughness, 2))
    left = road.boundaries[0].offsets + rng.choice([0.25, 0.6, 1.2, 3.0]) * rng.uniform(0.8, 1.3)
    right = road.boundaries[-1].offsets - rng.choice([0.25, 0.6, 1.2, 3.0]) * rng.uniform(0.8, 1.3)
    surfaces = [Surface(band(road.centre.shifted(left), road.centre.shifted(right)), asphalt)]
    surfaces += _stains(road, rng, asphalt, roughness)
    surfaces += _paint(road, rng, grey, roughness)
    verge = SNOW if rng.random() < 0.04 * roughness else VERGES[rng.integers(len(VERGES))]
    ground = Material(tinted(rng, verge, rng.uniform(0.7, 1.2), 0.07), *rng.uniform(0.04, 0.2, 2))
    return World(ground, surfaces, _roadside(road, rng, left, 1) + _roadside(road, rng, right, -1))


def with_coarse_asphalt(world: World) -> World:
    pavement, *rest = world.surfaces
    coarse = replace(pavement.material, grain=COARSE_GRAIN, blotches=COARSE_BLOTCHES)
    return replace(world, surfaces=[Surface(pavement.quads, coarse), *rest])


def with_seams(world: World, road: Road, rng: Generator) -> World:
    """One where the lanes meet, and one that sways along the vehicle's own."""
    pavement, *rest = world.surfaces
    stations, seams = road.centre.stations, []
    sway = rng.uniform(*SEAM_SWAY_M) * np.sin(math.tau * stations / rng.uniform(*SEAM_SWAY_WAVELENGTH_M))
    for offsets in road.boundaries[1].offsets, rng.uniform(-0.25, 0.25) * road.lane_width + sway:
        line = road.centre.shifted(offsets + rng.normal(0, 0.015, len(stations)))
        measures = (rng.uniform(*limits) for limits in (SEAM_WIDTH_M, SEAM_LENGTH_M, SEAM_GAP_M))
        tar = tinted(rng, pavement.material.color, rng.uniform(*SEAM_BRIGHTNESS), 0.01)
        seams.append(Surface(dashes(line, *measures), Material(tar, wear=0.1)))
    return replace(world, surfaces=[pavement, *seams, *rest])


def with_clear_lanes(world: World, road: Road) -> World:
    """Where a road doubles back, what stands beside one stretch could be in the way on the next."""
    left, right = road.boundaries[0].offsets.max(), road.boundaries[-1].offsets.min()

    def is_clear(box: Box) -> bool:
        _, offset = road.centre.locate(Pose(box.x, box.y))
        return not right - box.width / 2 < offset < left + box.width / 2

    return replace(world, boxes=[box for box in world.boxes if is_clear(box)])


def _paint(road: Road, rng: Generator, asphalt_grey: float, roughness: float) -> list[Surface]:
    white = min(250.0, asphalt_grey + rng.uniform(120 - 85 * roughness, 170))
    colors = {
        "white": (white, white, white),
        "yellow": (rng.uniform(0.15, 0.55) * white, 0.82 * white, white),
    }
    width = rng.uniform(0.1, 0.2)
    pattern = DASH_PATTERNS[rng.integers(len(DASH_PATTERNS))]
    dotted = rng.random() < 0.08 * roughness
    piece = min(LONGEST_DASH_PIECE_M, 2 * float(road.centre.stations[1]))
    surfaces = []
    for boundary in road.boundaries:
        painted = road.centre.stations >= boundary.start
        if np.count_nonzero(painted) < 2:
            continue
        wear = rng.uniform(0, 0.55 * roughness) * (rng.random() < 0.5)
        material = Material(tinted(rng, colors[boundary.color], spread=0.02), 0.03, 0.04, wear, 1.0, 2.0)
        if boundary.marking == "dashed":
            line, phase = road.centre.shifted(boundary.offsets)[painted], rng.uniform(0, 12)
            quads = (
                dashes(line, 0.12, 0.25, 1.0, phase)
                if dotted
                else dashes(line, width, *pattern, phase, piece)
            )
        else:
            quads = _solid(
                road, boundary, painted, width * rng.uniform(1, 1.5), rng.random() < 0.3 * roughness
            )
        surfaces.append(Surface(quads, material))
    return surfaces


def _solid(road: Road, boundary: Boundary, painted: Array, width: float, double: bool) -> Array:
    sides, width = ((-0.12, 0.12), 0.11) if double else ((0.0,), width)
    return np.vstack([stripe(road.centre.shifted(boundary.offsets + side)[painted], width) for side in sides])


def _stains(road: Road, rng: Generator, asphalt: Material, roughness: float) -> list[Surface]:
    """Wheel tracks, resurfaced strips and tar seams: long edges that are not boundaries."""
    left, right = road.boundaries[0].offsets.min(), road.boundaries[-1].offsets.max()
    surfaces = []
    if rng.random() < 0.6:
        middles = np.arange(right + road.lane_width / 2, left, road.lane_width)
        tracks = [stripe(road.centre.shifted(m + side), 0.55) for m in middles for side in (-0.8, 0.8)]
        worn = Material(tinted(rng, asphalt.color, rng.uniform(0.6, 1.3), 0.0), wear=0.2, opacity=0.25)
        surfaces.append(Surface(np.vstack(tracks), worn))
    for _ in range(rng.poisson(2.5 * roughness)):
        thin = rng.random() < 0.6
        width = rng.uniform(0.02, 0.07) if thin else rng.uniform(0.6, min(3.0, left - right))
        wander = np.cumsum(rng.normal(0, 0.04 * thin, len(road.centre.points))).clip(-0.3, 0.3)
        line = road.centre.shifted(rng.uniform(right + width / 2, left - width / 2) + wander)
        gain = rng.uniform(0.35, 0.8) if thin else rng.uniform(0.7, 1.25)
        quads = dashes(line, width, rng.uniform(5, 60), rng.uniform(1, 40), rng.uniform(0, 100))
        surfaces.append(Surface(quads, Material(tinted(rng, asphalt.color, gain, 0.01), asphalt.grain)))
    return surfaces


def _roadside(road: Road, rng: Generator, edge: Array, side: int) -> list[Box]:
    centre = road.centre
    boxes: list[Box] = []

    def row(gap: float, spacing: float, size: tuple[float, ...], color: Color, jitter: float = 0.0) -> None:
        length, width, bottom, top = size
        stations = np.arange(rng.uniform(0, spacing), centre.stations[-1], spacing)
        scales = rng.uniform(1 - jitter, 1 + jitter, (len(stations), 2))
        line = centre.shifted(edge + side * (gap + width * (1 + jitter) / 2))
        x, y, yaw = (np.interp(stations, centre.stations, v).tolist() for v in (*line.T, centre.headings))
        gains = rng.normal(1, 0.02 + jitter / 3, (len(stations), 1))
        shades = np.multiply(color, gains).clip(0, 255).tolist()
        for i, (wide, tall) in enumerate(scales.tolist()):
            measures = length * wide, width * wide, bottom, top * tall
            boxes.append(Box(x[i], y[i], yaw[i], *measures, tuple(shades[i])))

    concrete = tinted(rng, (170, 172, 175), rng.uniform(0.6, 1.3), 0.02)
    kind = rng.choice(["open", "rail", "barrier", "kerb", "fence"], p=[0.3, 0.25, 0.17, 0.2, 0.08])
    if kind == "rail":
        row(0.3, 4.0, (4.2, 0.08, 0.45, 0.75), concrete)
        row(0.4, 4.0, (0.12, 0.12, 0.0, 0.7), tinted(rng, concrete, 0.6))
    elif kind == "barrier":
        row(0.0, 4.0, (4.2, 0.4, 0.0, rng.uniform(0.7, 1.3)), concrete)
    elif kind == "kerb":
        row(0.0, 4.0, (4.2, rng.choice([0.2, 2.0]), 0.0, 0.13), concrete)
    elif kind == "fence":
        row(0.1, 4.0, (4.2, 0.05, 0.9, 1.0), concrete)
        row(0.1, 1.0, (0.06, 0.06, 0.0, 1.0), concrete)
    if rng.random() < 0.5:
        gap, spacing, height = rng.uniform(0.6, 2), rng.uniform(20, 50), rng.choice([1.0, 8.0])
        row(gap, spacing, (0.15, 0.15, 0.0, height), concrete)
    if rng.random() < 0.4:
        leaves = tinted(rng, (45, 85, 55), rng.uniform(0.6, 1.4), 0.12)
        row(rng.uniform(2, 9), rng.uniform(6, 25), (2.5, 2.5, 0.0, rng.uniform(1, 6)), leaves, 0.5)
    return boxes
