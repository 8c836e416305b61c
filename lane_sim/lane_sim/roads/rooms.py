"""The room around a small track: its floor, walls, furniture and light."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from lane_core.arrays import Array, Points
from lane_core.pose import Pose
from lane_sim.rendering.world import Box, Color, Look, Material, Surface, World
from lane_sim.roads.layout import Road
from lane_sim.roads.scenery import tinted

FLOORS: dict[str, list[Color]] = {
    "carpet": [(70, 70, 70), (115, 115, 115), (110, 75, 55), (55, 55, 115), (125, 150, 165), (70, 95, 60)],
    "concrete": [(45, 45, 45), (95, 95, 95), (130, 135, 135), (165, 170, 170), (110, 130, 95)],
    "wood": [(45, 65, 100), (65, 110, 160), (110, 160, 195), (110, 120, 130)],
    "tiles": [(185, 190, 190), (145, 170, 185), (130, 130, 130), (65, 65, 65), (75, 100, 160)],
}
FURNISHINGS: list[Color] = [(35, 35, 35), (225, 225, 225), (140, 140, 140), (60, 95, 140), (115, 160, 195)]
SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
WALL_PIECE_M, WALL_HEIGHT_M = 0.8, 2.8
"""Boxes are drawn in the order of their middles' distances, so a wall is made of short ones."""
FURNITURE_CLEARANCE_M = 0.15
SHADES, GLARE_RINGS = 4, 8


def room_around(road: Road, rng: Generator) -> World:
    """Its first surface is the whole floor."""
    edges = np.vstack([road.centre.shifted(boundary.offsets) for boundary in road.boundaries])
    low, high = edges.min(axis=0) - rng.uniform(0.3, 3, 2), edges.max(axis=0) + rng.uniform(0.3, 3, 2)
    kind = list(FLOORS)[rng.integers(len(FLOORS))]
    color = tinted(rng, FLOORS[kind][rng.integers(len(FLOORS[kind]))], rng.uniform(0.85, 1.1))
    grain = rng.uniform(0.06, 0.14) if kind == "carpet" else rng.uniform(0.03, 0.07)
    floor = Material(color, grain, rng.uniform(0.01, 0.07))
    surfaces = [Surface(_rectangles((low + high)[None] / 2, high - low), floor)]
    if kind == "wood":
        surfaces += _slabs(rng, low, high, floor, rng.uniform((0.6, 0.07), (1.8, 0.2)), staggered=True)
    elif kind == "tiles" or rng.random() < 0.3:
        side = rng.uniform(1.5, 4) if kind == "concrete" else rng.uniform(0.25, 0.6)
        surfaces += _slabs(rng, low, high, floor, np.full(2, side), staggered=False)
    surfaces += _litter(rng, low, high)
    if kind != "carpet" and rng.random() < 0.5:
        surfaces += _glare(rng, low, high)
    boxes = _walls(rng, low, high) + _furniture(rng, low, high, edges)
    return World(floor, surfaces, boxes, texture_scale=rng.uniform(0.15, 0.5))


def indoor_look(rng: Generator) -> Look:
    """Cool or warm lamps, and sometimes patches of shade."""
    warmth = rng.normal(0.02, 0.06)
    blue, green, red = (rng.uniform(0.7, 1.1) * np.array([1 - warmth, 1, 1 + warmth])).tolist()
    ceiling = tinted(rng, (200, 200, 200), rng.uniform(0.5, 1.2))
    look = Look(ceiling, ceiling, (blue, green, red), blur=rng.uniform(0.3, 0.8), noise=rng.uniform(0.5, 3))
    if rng.random() < 0.2:
        return replace(look, shadow_cover=rng.uniform(0.1, 0.4), shadow_depth=rng.uniform(0.1, 0.3))
    return look


def _rectangles(middles: Points, size: Array) -> Array:
    return middles[:, None] + SQUARE * np.reshape(size, (-1, 1, 2))


def _slabs(
    rng: Generator, low: Array, high: Array, floor: Material, size: Array, staggered: bool
) -> list[Surface]:
    """Tiles or planks in several shades, on a layer that shows in their joints."""
    x, y = np.meshgrid(*(np.arange(a, b + step, step) for a, b, step in zip(low, high, size, strict=True)))
    x = x - staggered * rng.uniform(0, size[0] / 2, (len(x), 1))
    joint = rng.uniform(0.001, 0.004) if staggered else rng.uniform(0.003, 0.01)
    quads = _rectangles(np.column_stack([x.ravel(), y.ravel()]), size - joint).clip(low, high)
    pale_joints = not staggered and rng.random() < 0.3
    grout = tinted(rng, floor.color, rng.uniform(1.15, 1.4) if pale_joints else rng.uniform(0.45, 0.8), 0.01)
    surfaces = [Surface(_rectangles((low + high)[None] / 2, high - low), Material(grout))]
    shades, spread = rng.integers(SHADES, size=len(quads)), rng.uniform(0.02, 0.14 if staggered else 0.07)
    for shade, gain in enumerate(np.linspace(1 - spread, 1 + spread, SHADES)):
        color = tinted(rng, floor.color, gain, 0.01)
        surfaces.append(Surface(quads[shades == shade], replace(floor, color=color)))
    if staggered:
        streaks = rng.uniform((0.2, 0.002), (0.9, 0.008), (3000, 2))
        quads = _rectangles(rng.uniform(low, high, streaks.shape), streaks)
        surfaces.append(Surface(quads, Material(grout, wear=0.3, opacity=0.4)))
    return surfaces


def _litter(rng: Generator, low: Array, high: Array) -> list[Surface]:
    """Scuffs, paper and scraps of old tape: marks that are no boundaries."""
    surfaces = []
    for _ in range(rng.integers(30)):
        x, y = rng.uniform(low, high).tolist()
        place = Pose(x, y, rng.uniform(0, math.tau))
        quad = place.to_world(SQUARE * rng.uniform((0.03, 0.01), (0.3, 0.12)))
        surfaces.append(
            Surface(quad[None], Material(_furnishing(rng), wear=0.2, opacity=rng.uniform(0.2, 1)))
        )
    return surfaces


def _glare(rng: Generator, low: Array, high: Array) -> list[Surface]:
    """Soft pools of light, as lamps make on a glossy floor."""
    middles = rng.uniform(low, high, (rng.integers(8, 30), 1, 1, 2))
    angles = np.linspace(0, math.tau, 13)
    rim = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(0.15, 0.6, 2)
    fan = np.stack([0 * rim[1:], rim[:-1], rim[1:], rim[1:]], axis=1)
    light = Material((255, 255, 255), 0.03, 0, opacity=rng.uniform(0.02, 0.08))
    sizes = np.linspace(0.3, 1, GLARE_RINGS)
    return [Surface((middles + fan * size).reshape(-1, 4, 2), light) for size in sizes]


def _walls(rng: Generator, low: Array, high: Array) -> list[Box]:
    """With a skirting board, and here and there a door or a window."""
    corners, boxes = _rectangles((low + high)[None] / 2, high - low)[0], []
    skirting, skirting_top = _furnishing(rng), rng.uniform(0.05, 0.15)
    for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        paint = tinted(rng, (215, 220, 222), rng.uniform(0.6, 1.15), 0.05)
        length, yaw = math.dist(start, end), math.atan2(*(end - start)[::-1])
        pieces = math.ceil(length / WALL_PIECE_M)
        for x, y in np.linspace(start, end, 2 * pieces + 1)[1::2].tolist():
            piece = Box(x, y, yaw, 1.05 * length / pieces, 0.002, 0.0, WALL_HEIGHT_M, paint)
            boxes += [piece, piece._replace(top=skirting_top, color=skirting)]
            if rng.random() < 0.2:
                boxes.append(piece._replace(bottom=rng.choice([0.0, 0.8]), top=2.1, color=_furnishing(rng)))
    return boxes


def _furniture(rng: Generator, low: Array, high: Array, tapes: Points) -> list[Box]:
    """Tables and chairs, cupboards, cartons and posts, clear of the track. Large ones stand by the walls."""
    boxes = []
    for _ in range(rng.integers(10, 70)):
        by_wall = rng.random() < 0.7
        size = rng.uniform(0.3, (1.4, 0.7, 1.6)) if by_wall else rng.uniform(0.05, (0.3, 0.3, 0.4))
        length, width, top = size.tolist()
        radius = math.hypot(length, width) / 2
        place = rng.uniform(low + radius, high - radius)
        if by_wall:
            axis = rng.integers(2)
            place[axis] = rng.choice([low[axis] + radius, high[axis] - radius])
        # Half of the widest lane, so that nothing stands between two tapes.
        if np.linalg.norm(tapes - place, axis=1).min() < max(radius + FURNITURE_CLEARANCE_M, 0.52):
            continue
        pose = Pose(float(place[0]), float(place[1]), rng.uniform(0, math.tau))
        body = Box(*pose, length, width, 0.0, top, _furnishing(rng))
        if by_wall and rng.random() < 0.5:
            top, leg = rng.choice([0.45, 0.75]), rng.uniform(0.02, 0.06)
            feet = pose.to_world(SQUARE * (length - leg, width - leg)).tolist()
            boxes += [body._replace(x=x, y=y, length=leg, width=leg, top=top) for x, y in feet]
            body = body._replace(bottom=top, top=top + 0.04)
        boxes.append(body)
    return boxes


def _furnishing(rng: Generator) -> Color:
    if rng.random() < 0.25:
        return tinted(rng, (130, 130, 130), spread=0.5)
    return tinted(rng, FURNISHINGS[rng.integers(len(FURNISHINGS))], rng.uniform(0.8, 1.1))
