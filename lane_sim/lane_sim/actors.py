"""The shapes of road users and obstacles, as the blocks and lamps that the renderer and Gazebo show.

The renderer paints blocks from far to near by their middles. So an actor is cut into sections along its
length, and the layers of a section share one middle and are listed from the bottom up.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Points
from lane_core.objects import VEHICLES
from lane_core.pose import Pose
from lane_sim.rendering.world import Box, Color, Lamp, Material, Surface, World

DARK: Color = (22, 22, 22)
GLASS: Color = (55, 48, 42)
WHITE: Color = (225, 230, 230)
TAIL_LIGHT: Color = (40, 40, 230)
SKIN: Color = (120, 150, 195)
SHADOW = Material(DARK, opacity=0.8)
LAMP_HEIGHT_M = 0.75


class Size(NamedTuple):
    length: float
    width: float
    height: float


USUAL_SIZES = {
    "car": Size(4.4, 1.8, 1.5),
    "truck": Size(7.5, 2.4, 3.2),
    "bus": Size(11.5, 2.5, 3.1),
    "person": Size(0.5, 0.55, 1.72),
    "cyclist": Size(1.75, 0.55, 1.75),
    "crate": Size(0.8, 0.8, 0.7),
    "cone": Size(0.4, 0.4, 0.7),
    "barrier": Size(0.4, 2.0, 1.0),
}
OBSTACLES = ("crate", "cone", "barrier")


class Part(NamedTuple):
    """A block in the actor's own frame: x forward and y left of its middle."""

    x: float
    y: float
    length: float
    width: float
    bottom: float
    top: float
    color: Color


@dataclass(frozen=True)
class Actor:
    kind: str
    """A key of USUAL_SIZES."""
    pose: Pose
    """Of the middle of its footprint."""
    size: Size
    color: Color = (150, 150, 150)
    trim: Color = (60, 50, 45)
    """Bumpers, a truck's cab or trousers."""

    def boxes(self) -> list[Box]:
        parts = SHAPES[self.kind](self)
        places = self.pose.to_world(np.array([(part.x, part.y) for part in parts])).tolist()
        return [Box(x, y, self.pose.yaw, *part[2:]) for (x, y), part in zip(places, parts, strict=True)]

    def lamps(self, viewer: Pose) -> list[Lamp]:
        """Only those that face the viewer, because nothing hides a lamp."""
        ahead, half_length = self.pose.to_vehicle(np.array(viewer[:2]))[0], self.size.length / 2
        if self.kind not in VEHICLES or abs(ahead) < half_length:
            return []
        end, color = (half_length, WHITE) if ahead > 0 else (-half_length, TAIL_LIGHT)
        aside = self.size.width / 2 - 0.22
        places = self.pose.to_world(np.array([(end, aside), (end, -aside)])).tolist()
        return [Lamp(x, y, LAMP_HEIGHT_M, 0.09, color) for x, y in places]

    def footprint(self) -> Points:
        """The four corners on the ground."""
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        return self.pose.to_world(corners * (self.size.length / 2, self.size.width / 2))


def with_actors(world: World, actors: Iterable[Actor], viewer: Pose) -> World:
    """The world with these actors in it, and the shadows under the vehicles."""
    boxes, lamps, shadows = list(world.boxes), list(world.lamps), []
    for actor in actors:
        boxes += actor.boxes()
        lamps += actor.lamps(viewer)
        if actor.kind in VEHICLES:
            shadows.append(actor.footprint())
    shade = [Surface(np.array(shadows), SHADOW)] if shadows else []
    return replace(world, surfaces=world.surfaces + shade, boxes=boxes, lamps=lamps)


def _car(actor: Actor) -> list[Part]:
    (length, width, height), paint = actor.size, actor.color
    waist, cabin, middle = 0.62 * height, 0.56 * length, -0.06 * length
    return [
        *_running_gear(actor, wheel=0.62),
        Part(-0.42 * length, 0, 0.16 * length, width, 0.28, waist, paint),
        Part(0.36 * length, 0, 0.28 * length, width, 0.28, waist - 0.08, paint),
        Part(middle, 0, cabin, width, 0.28, waist, paint),
        Part(middle, 0, 0.95 * cabin, 0.88 * width, waist, height - 0.07, GLASS),
        Part(middle, 0, 0.88 * cabin, 0.84 * width, height - 0.07, height, paint),
    ]


def _truck(actor: Actor) -> list[Part]:
    length, width, height = actor.size
    cab, roof = 0.24 * length, 0.8 * height
    front = (length - cab) / 2
    return [
        *_running_gear(actor, wheel=0.95),
        Part(-cab / 2, 0, length - cab, 0.9 * width, 0.45, 1.0, DARK),
        Part(-cab / 2, 0, length - cab, width, 1.0, height, actor.color),
        Part(front, 0, cab, 0.94 * width, 0.45, 0.6 * roof, actor.trim),
        Part(front, 0, cab, 0.94 * width, 0.6 * roof, 0.9 * roof, GLASS),
        Part(front, 0, cab, 0.94 * width, 0.9 * roof, roof, actor.trim),
    ]


def _bus(actor: Actor) -> list[Part]:
    length, width, height = actor.size
    return [
        *_running_gear(actor, wheel=0.95),
        Part(0, 0, length, width, 0.35, 0.45 * height, actor.color),
        Part(0, 0, length, width, 0.45 * height, 0.82 * height, GLASS),
        Part(0, 0, length, width, 0.82 * height, height, actor.color),
    ]


def _running_gear(actor: Actor, wheel: float) -> list[Part]:
    """Wheels of this diameter, and at each end a bumper, a number plate and lights."""
    length, width, _ = actor.size
    parts = []
    for end, light in ((-1, TAIL_LIGHT), (1, WHITE)):
        face = end * length / 2
        parts.append(Part(face, 0, 0.04, width, 0.28, 0.48, actor.trim))
        parts.append(Part(face, 0, 0.04, 0.48, 0.52, 0.64, WHITE))
        for side in (-1, 1):
            axle, track = face - end * 1.3 * wheel, side * (width / 2 - 0.11)
            parts.append(Part(face, side * (width / 2 - 0.22), 0.04, 0.34, 0.67, 0.83, light))
            parts += _wheel(axle, track, wheel, 0.24)
    return parts


def _wheel(x: float, y: float, diameter: float, width: float) -> list[Part]:
    return [
        Part(x, y, 0.55 * diameter, width, 0.0, diameter, DARK),
        Part(x, y, diameter, width, 0.22 * diameter, 0.78 * diameter, DARK),
    ]


def _person(actor: Actor) -> list[Part]:
    """In mid-stride."""
    length, width, height = actor.size
    hips = 0.48 * height
    parts = _upper_body(actor, hips, 0.0)
    for side in (-1, 1):
        step, aside = side * (length / 2 - 0.09), side * 0.19 * width
        parts.append(Part(step, aside, 0.18, 0.13, 0.0, 0.08, DARK))
        parts.append(Part(step, aside, 0.13, 0.13, 0.08, hips / 2, actor.trim))
        parts.append(Part(step / 2, aside, 0.17, 0.17, hips / 2, hips, actor.trim))
    return parts


def _cyclist(actor: Actor) -> list[Part]:
    length, width, height = actor.size
    wheel, saddle = 0.68, 0.55 * height
    axle = (length - wheel) / 2
    return [
        *_wheel(-axle, 0, wheel, 0.06),
        *_wheel(axle, 0, wheel, 0.06),
        Part(0, 0, 2 * axle, 0.05, 0.6, 0.68, actor.trim),
        Part(0.8 * axle, 0, 0.05, 0.05, wheel, saddle, actor.trim),
        Part(0.8 * axle, 0, 0.05, width, saddle, saddle + 0.04, DARK),
        Part(0.05, 0.14, 0.16, 0.14, 0.45, saddle, actor.trim),
        Part(-0.15, -0.14, 0.16, 0.14, 0.2, saddle, actor.trim),
        *_upper_body(actor, saddle, -0.1),
    ]


def _upper_body(actor: Actor, hips: float, x: float) -> list[Part]:
    _, width, height = actor.size
    shoulders = height - 0.28
    arms = (
        Part(x, side * (width / 2 - 0.045), 0.1, 0.09, hips, shoulders - 0.04, actor.color)
        for side in (-1, 1)
    )
    return [
        Part(x, 0, 0.24, width - 0.2, hips, shoulders, actor.color),
        Part(x, 0, 0.1, 0.1, shoulders, shoulders + 0.05, SKIN),
        Part(x, 0, 0.19, 0.16, shoulders + 0.05, height - 0.07, SKIN),
        Part(x, 0, 0.2, 0.17, height - 0.07, height, DARK),
        *arms,
    ]


def _crate(actor: Actor) -> list[Part]:
    length, width, height = actor.size
    return [Part(0, 0, length, width, 0.0, height, actor.color)]


def _cone(actor: Actor) -> list[Part]:
    length, width, height = actor.size
    layers = [(1.0, 0.0, 0.06), (0.65, 0.06, 0.4), (0.45, 0.4, 0.7), (0.25, 0.7, 1.0)]
    colors = [DARK, actor.color, WHITE, actor.color]
    return [
        Part(0, 0, share * length, share * width, bottom * height, top * height, color)
        for (share, bottom, top), color in zip(layers, colors, strict=True)
    ]


def _barrier(actor: Actor) -> list[Part]:
    length, width, height = actor.size
    return [
        Part(0, (index - 2) * width / 5, length, width / 5, 0.0, height, WHITE if index % 2 else actor.color)
        for index in range(5)
    ]


SHAPES: dict[str, Callable[[Actor], list[Part]]] = {
    "car": _car,
    "truck": _truck,
    "bus": _bus,
    "person": _person,
    "cyclist": _cyclist,
    "crate": _crate,
    "cone": _cone,
    "barrier": _barrier,
}
