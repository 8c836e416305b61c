"""What a rendered world is made of. Roads and airfields build these; the renderer and Gazebo show them."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from lane_core.arrays import Array, Points
from lane_core.polylines import arc_lengths, left_normals
from lane_sim.rendering.hills import Hills

Color: TypeAlias = tuple[float, float, float]
"""Blue, green and red, from 0 to 255, in full daylight."""


@dataclass(frozen=True)
class Material:
    color: Color
    grain: float = 0.05
    """Strength of the fine texture, as a fraction of the colour."""
    blotches: float = 0.05
    """Strength of the texture at the scale of metres."""
    wear: float = 0.0
    """About the fraction that has worn away in patches."""
    opacity: float = 1.0
    retroreflection: float = 1.0
    """How much brighter than matt ground it shines under the vehicle's lights."""


@dataclass(frozen=True, eq=False)
class Surface:
    """Flat paint or pavement: N × 4 × 2 convex quads, which may overlap. A triangle repeats a corner."""

    quads: Array
    material: Material


class Box(NamedTuple):
    """An upright block: part of a vehicle, a pole, a wall or a building."""

    x: float
    y: float
    yaw: float
    length: float
    width: float
    bottom: float
    top: float
    color: Color


class Lamp(NamedTuple):
    """A light, drawn as a ball that glows in the dark."""

    x: float
    y: float
    z: float
    radius: float
    color: Color


@dataclass(frozen=True, eq=False)
class World:
    ground: Material
    surfaces: list[Surface]
    """From the bottom up."""
    boxes: list[Box] = field(default_factory=list)
    lamps: list[Lamp] = field(default_factory=list)
    hills: Hills | None = None
    """Everything lies or stands on them. Gazebo's worlds are flat."""
    texture_scale: float = 1.0
    """The size of the ground's grain and blotches, where that of asphalt is 1."""

    def plus(self, other: "World") -> "World":
        """With the other's contents on top. This world's tables are reused, so it is cheap in every frame."""
        both = replace(
            self,
            surfaces=self.surfaces + other.surfaces,
            boxes=self.boxes + other.boxes,
            lamps=self.lamps + other.lamps,
        )
        vars(both)["box_table"] = np.vstack([self.box_table, other.box_table])
        vars(both)["lamp_table"] = np.vstack([self.lamp_table, other.lamp_table])
        return both

    def scaled(self, scale: float) -> "World":
        """A model of it. Textures keep their size, as those of a real floor would."""
        surfaces = [Surface(surface.quads * scale, surface.material) for surface in self.surfaces]
        boxes = [
            Box(x * scale, y * scale, yaw, length * scale, width * scale, bottom * scale, top * scale, color)
            for x, y, yaw, length, width, bottom, top, color in self.boxes
        ]
        lamps = [
            Lamp(x * scale, y * scale, z * scale, size * scale, color) for x, y, z, size, color in self.lamps
        ]
        hills = self.hills and Hills(
            self.hills.amplitude * scale, self.hills.wavelength * scale, self.hills.phase
        )
        return World(self.ground, surfaces, boxes, lamps, hills, self.texture_scale)

    @cached_property
    def box_table(self) -> Array:
        """One row a box: its fields, with the colour spread over the last three columns."""
        return np.array([(*box[:-1], *box.color) for box in self.boxes], dtype=float).reshape(-1, 10)

    @cached_property
    def lamp_table(self) -> Array:
        return np.array([(*lamp[:-1], *lamp.color) for lamp in self.lamps], dtype=float).reshape(-1, 7)


@dataclass(frozen=True)
class Look:
    """Light, weather and the sensor's faults."""

    sky: Color = (230.0, 180.0, 130.0)
    haze: Color = (230.0, 220.0, 210.0)
    """The colour of the horizon and of fog."""
    light: Color = (1.0, 1.0, 1.0)
    """Daylight as a gain on each channel: near zero at night."""
    visibility: float = 5000.0
    """Metres at which contrast has fallen to 5%."""
    headlights: float = 0.0
    """Metres at which the vehicle's lights have half their strength; zero is off."""
    shadow_cover: float = 0.0
    """About the fraction of the ground in the shade of trees or clouds."""
    shadow_depth: float = 0.5
    wetness: float = 0.0
    """From 0 to 1: how strongly the ground mirrors what stands on it."""
    blur: float = 0.0
    """Pixels."""
    noise: float = 0.0
    """Grey levels."""


def band(left: Points, right: Points) -> Array:
    """The quads between two lines with equally many points."""
    return np.stack([right[:-1], right[1:], left[1:], left[:-1]], axis=1)


def stripe(line: Points, width: float) -> Array:
    """The quads of a solid line."""
    half = left_normals(line) * (width / 2)
    return band(line + half, line - half)


def dashes(
    line: Points, width: float, length: float, gap: float, phase: float = 0.0, piece: float = 1.5
) -> Array:
    """The quads of a dashed line, each dash in pieces of at most `piece` metres, to follow a bend."""
    lengths = arc_lengths(line)
    total = lengths[-1]
    starts = np.arange(phase % (length + gap) - length - gap, total, length + gap)
    stations = np.clip(starts[:, None] + np.linspace(0, length, math.ceil(length / piece) + 1), 0, total)
    half = left_normals(line) * (width / 2)
    left, right = (
        np.stack([np.interp(stations, lengths, axis) for axis in side.T], axis=-1)
        for side in (line + half, line - half)
    )
    quads = np.stack([right[:, :-1], right[:, 1:], left[:, 1:], left[:, :-1]], axis=2)
    return quads[np.diff(stations) > 0]
