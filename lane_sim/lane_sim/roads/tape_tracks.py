"""Seeded closed tracks of tape on an indoor floor, for a 1/10-scale car."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.spatial import cKDTree

from lane_core.arrays import Array, Points
from lane_core.polylines import resample
from lane_sim.rendering.world import Color, Material, Surface, dashes, stripe
from lane_sim.roads.layout import Boundary, CentreLine, Road
from lane_sim.roads.rooms import indoor_look, room_around
from lane_sim.roads.scenery import tinted
from lane_sim.roads.tracks import DrivingTrack

SPACING_M = 0.05
TIGHTEST_RADIUS_M, WIDEST_RADIUS_M, TIGHTEST_EDGE_M = 1.0, 2.5, 0.25
TURNS = (math.radians(30), math.radians(200))
SHORTEST_START_STRAIGHT_M = 2.5
CLEARANCE_M = 0.5
"""Between the tapes of two stretches."""
ONE_LANE_WIDTHS_M, TWO_LANE_WIDTHS_M = (0.4, 1.0), (0.4, 0.7)
TAPE_WIDTHS_M, DASH_LENGTHS_M, STRAIGHT_PIECES_M = (0.02, 0.08), (0.06, 0.3), (0.15, 0.4)
WHITE: Color = (240, 240, 240)
YELLOW: Color = (50, 205, 235)
# Then masking tape, black, blue, red, orange and green.
TAPES = [
    WHITE,
    YELLOW,
    (165, 205, 225),
    (30, 30, 30),
    (190, 100, 30),
    (45, 45, 200),
    (30, 125, 240),
    (80, 160, 40),
]
EDGE_CHANCES = (0.5, 0.18, 0.06, 0.1, 0.07, 0.04, 0.03, 0.02)
MIDDLE_CHANCES = (0.25, 0.55, 0.02, 0.04, 0.03, 0.03, 0.07, 0.01)
LUMA, LEAST_CONTRAST = (0.114, 0.587, 0.299), 45
"""In grey levels, between a tape and its floor."""


def tape_track(seed: int) -> DrivingTrack:
    """A lap that starts on its longest straight. Half have a dashed line and a second lane beyond it."""
    layout, scenery, light = np.random.default_rng(seed).spawn(3)
    road = _road(layout)
    room = room_around(road, scenery)
    tapes = _tapes(road, scenery, room.surfaces[0].material.color)
    return DrivingTrack(road, replace(room, surfaces=room.surfaces + tapes), indoor_look(light))


def _road(rng: Generator) -> Road:
    lanes = int(rng.integers(1, 3))
    own_lane = int(lanes == 2 and rng.random() < 0.7)
    width = rng.uniform(*(ONE_LANE_WIDTHS_M if lanes == 1 else TWO_LANE_WIDTHS_M))
    left, right = (own_lane + 0.5) * width, (lanes - own_lane - 0.5) * width
    while (centre := _random_loop(rng, left, right)) is None:
        pass
    road = Road.along(centre, lanes, own_lane, width)
    piece = rng.uniform(*STRAIGHT_PIECES_M) if rng.random() < 0.3 else SPACING_M
    return replace(road, boundaries=[_laid_by_hand(line, centre, rng, piece) for line in road.boundaries])


def _random_loop(rng: Generator, left: float, right: float) -> CentreLine | None:
    """A belt around pulleys, with tape up to `left` and `right` metres beside it. None if it is unfit."""
    count, direction = int(rng.integers(5, 8)), rng.choice([-1, 1])
    bearings = direction * (np.arange(count) + rng.uniform(-0.3, 0.3, count)) * math.tau / count
    # The belt passes inside the first pulley, which makes a bend against the lap's direction.
    sides = np.where(rng.random(count) < 0.2, -direction, direction)
    sides[:2] = -direction, direction
    radii = rng.uniform(TIGHTEST_RADIUS_M, WIDEST_RADIUS_M, count)
    radii[:2] = radii[rng.random(count) < 0.4] = TIGHTEST_RADIUS_M
    radii = sides * np.maximum(radii, np.where(sides > 0, left, right) + TIGHTEST_EDGE_M)
    pulleys = _unit(bearings) * rng.uniform(2.0, 5.0, (count, 1))
    points = _belt(pulleys, radii)
    if points is None:
        return None
    centre = CentreLine(resample(points, SPACING_M))
    return centre if _keeps_clear_of_itself(centre, left, right) else None


def _belt(pulleys: Points, radii: Array) -> Points | None:
    """Arcs and their common tangents, from and to the middle of the longest. A left radius is positive."""
    spans, steps = np.roll(pulleys, -1, axis=0) - pulleys, np.roll(radii, -1) - radii
    distances = np.linalg.norm(spans, axis=1)
    if np.any(distances <= np.abs(steps)):
        return None
    straights = np.sqrt(distances**2 - steps**2)
    leaving = np.arctan2(spans[:, 1], spans[:, 0]) - np.arcsin(steps / distances)
    arriving, sides = np.roll(leaving, 1), np.sign(radii)
    turns = (sides * (leaving - arriving)) % math.tau
    if turns.min() < TURNS[0] or turns.max() > TURNS[1] or straights.max() < SHORTEST_START_STRAIGHT_M:
        return None
    headings = np.linspace(arriving, arriving + sides * turns, 400, axis=1)
    arcs = pulleys[:, None] + radii[:, None, None] * _unit(headings - math.pi / 2)
    points = np.roll(arcs, -1 - straights.argmax(), axis=0).reshape(-1, 2)
    start = (points[0] + points[-1]) / 2
    return np.vstack([start, points, start])


def _unit(angles: Array) -> Array:
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def _keeps_clear_of_itself(centre: CentreLine, left: float, right: float) -> bool:
    apart = left + right + CLEARANCE_M
    pairs = cKDTree(centre.shifted((left - right) / 2)).query_pairs(apart, output_type="ndarray")
    along = np.ptp(centre.stations[pairs], axis=1)
    return bool(np.minimum(along, centre.stations[-1] - along).max() < math.pi * apart)


def _laid_by_hand(boundary: Boundary, centre: CentreLine, rng: Generator, piece: float) -> Boundary:
    """It wavers a little, and takes bends in straight pieces of this length."""
    stations = centre.stations
    along = stations % piece
    chords = centre.curvatures * along * (piece - along) / 2
    waver = rng.uniform(0, 0.012) * np.sin(math.tau * rng.integers(8, 25) * stations / stations[-1])
    return replace(boundary, offsets=boundary.offsets + chords + waver)


def _tapes(road: Road, rng: Generator, floor: Color) -> list[Surface]:
    width = math.exp(rng.uniform(*np.log(TAPE_WIDTHS_M)))
    edge, surfaces = _tape(rng, floor, EDGE_CHANCES), []
    for boundary in road.boundaries:
        line = road.centre.shifted(boundary.offsets)
        if boundary.marking == "dashed":
            length = rng.uniform(*DASH_LENGTHS_M)
            quads = dashes(line, width, length, length * rng.uniform(0.6, 1.6), piece=SPACING_M)
            surfaces.append(Surface(quads, _tape(rng, floor, MIDDLE_CHANCES)))
        else:
            material = edge if rng.random() < 0.85 else _tape(rng, floor, EDGE_CHANCES)
            surfaces.append(Surface(stripe(line, width), material))
    return surfaces


def _tape(rng: Generator, floor: Color, chances: tuple[float, ...]) -> Material:
    """One that shows on this floor."""
    weights = np.multiply(chances, np.abs(np.subtract(TAPES, floor) @ LUMA) >= LEAST_CONTRAST)
    color = tinted(rng, TAPES[rng.choice(len(TAPES), p=weights / weights.sum())], spread=0.03)
    return Material(color, 0.015, 0.02, wear=rng.uniform(0, 0.1) * (rng.random() < 0.3))
