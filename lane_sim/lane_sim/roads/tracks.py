"""Seeded tracks to drive, in two families that differ in their bends and in their looks."""

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator

from lane_sim.rendering.looks import Weather, random_look
from lane_sim.rendering.world import Color, Look, World
from lane_sim.roads.layout import STATION_SPACING_M, CentreLine, Road
from lane_sim.roads.scenery import road_world, tinted

Family: TypeAlias = Literal["gentle", "winding"]

START_STATION_M = 10.0
OPENING_STRAIGHT_M = 30.0
# A track that never turns this far from its first heading cannot cross itself.
WIDEST_HEADING = math.radians(75)


class TrackStyle(NamedTuple):
    radii: tuple[float, float]
    """Metres, from the tightest bend to the widest."""
    transition: float
    """Metres over which a bend tightens and opens."""
    longest_straight: float
    lane_counts: tuple[int, ...]
    verges: tuple[Color, ...]
    weathers: tuple[Weather, ...]


FAMILIES: dict[Family, TrackStyle] = {
    # A wide road through meadow and sand by a lake.
    "gentle": TrackStyle(
        radii=(120, 600),
        transition=50,
        longest_straight=200,
        lane_counts=(2, 3),
        verges=((70, 150, 95), (135, 185, 205), (165, 130, 80)),
        weathers=("clear", "overcast", "fog"),
    ),
    # A narrow road through forest, earth and rock.
    "winding": TrackStyle(
        radii=(35, 150),
        transition=24,
        longest_straight=60,
        lane_counts=(1, 2, 2),
        verges=((45, 85, 55), (65, 90, 115), (120, 122, 125)),
        weathers=("clear", "shadows", "shadows", "wet", "dusk"),
    ),
}


@dataclass(frozen=True, eq=False)
class DrivingTrack:
    road: Road
    world: World
    look: Look


def make_track(family: Family, seed: int, length: float = 2000.0, roughness: float = 0.3) -> DrivingTrack:
    """An open road of `length` metres, which starts straight. Put the vehicle at START_STATION_M."""
    style = FAMILIES[family]
    layout, scenery, weather = np.random.default_rng([list(FAMILIES).index(family), seed]).spawn(3)
    lanes = int(layout.choice(style.lane_counts))
    own_lane, lane_width = int(layout.integers(lanes)), layout.uniform(3.4, 3.9)
    yellow = layout.random() < 0.3
    road = Road.along(_centre_line(layout, style, length), lanes, own_lane, lane_width, yellow)
    world = road_world(road, scenery, roughness)
    verge = tinted(weather, style.verges[weather.integers(len(style.verges))], spread=0.1)
    look = random_look(weather, style.weathers[weather.integers(len(style.weathers))])
    return DrivingTrack(road, replace(world, ground=replace(world.ground, color=verge)), look)


def _centre_line(rng: Generator, style: TrackStyle, length: float) -> CentreLine:
    """Straights and arcs joined by clothoids."""
    stations, curvatures, heading = [0.0, OPENING_STRAIGHT_M], [0.0, 0.0], 0.0
    while stations[-1] < length:
        turn = rng.uniform(-WIDEST_HEADING, WIDEST_HEADING) - heading
        radius = math.exp(rng.uniform(*np.log(style.radii)))
        arc = max(abs(turn) * radius - style.transition, 0.0)
        curvature = turn / (arc + style.transition)
        straight = max(rng.uniform(-0.3, 1) * style.longest_straight, 0.0)
        lengths = [style.transition, arc, style.transition, straight]
        stations += (stations[-1] + np.cumsum(lengths)).tolist()
        curvatures += [curvature, curvature, 0.0, 0.0]
        heading += turn
    return CentreLine.from_curvature(np.interp(np.arange(0, length, STATION_SPACING_M), stations, curvatures))
