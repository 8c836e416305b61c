"""What looks like an obstacle and is none: cast shadows, the vehicle's own too, and puddles that mirror."""

import math
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from lane_core.arrays import Array, Image, Points
from lane_core.camera import Camera
from lane_core.pose import Pose
from lane_sim.actors import DARK
from lane_sim.airfields.obstacles import LIGHT_AIRCRAFT, Aircraft
from lane_sim.rendering.renderer import FACE_CORNERS, Renderer, turned
from lane_sim.rendering.world import Box, Look, Material, Surface, World
from lane_sim.roads.layout import CentreLine

SUN_ELEVATION_DEG, SHADOW_OPACITY = (10.0, 50.0), (0.35, 0.7)
PUDDLE_SPACING_M, PUDDLE_ASIDE_M, PUDDLE_RADIUS_M = (12.0, 40.0), 4.0, (0.6, 3.5)
PUDDLE_CORNERS, PUDDLE_RAGGEDNESS, PUDDLE_SIGHT_M = 24, 0.12, 90.0
REFLECTANCE, MIRROR_BLUR_PX = 0.6, 2
FRACTION_BITS = 4


class Sun(NamedTuple):
    reach: Array
    """Where the shadow of a point 1 m up falls, in world metres from the ground under it."""
    opacity: float

    def shadows(self, boxes: list[Box]) -> Surface:
        faces = _faces(boxes).reshape(-1, 4, 3)
        quads = faces[..., :2] + faces[..., 2:] * self.reach
        return Surface(quads, Material(DARK, 0.0, 0.0, opacity=self.opacity))

    def own_shadow(self, pose: Pose) -> Surface:
        """That of a light aircraft whose wing is over the vehicle's origin."""
        return self.shadows(Aircraft("aircraft", pose, LIGHT_AIRCRAFT).boxes())


def sun_behind(rng: Generator, heading: float) -> Sun:
    """Within 60° of straight behind, so that the vehicle's own shadow may fall in its way."""
    bearing, elevation = (
        heading + math.radians(rng.uniform(-60, 60)),
        math.radians(rng.uniform(*SUN_ELEVATION_DEG)),
    )
    reach = np.array([math.cos(bearing), math.sin(bearing)]) / math.tan(elevation)
    return Sun(reach, rng.uniform(*SHADOW_OPACITY))


class Puddles:
    """On and beside a route. They mirror the sky, and whatever stands or shines."""

    def __init__(self, rng: Generator, route: CentreLine, camera: Camera, look: Look) -> None:
        self._camera, small = camera, camera.resized(*(side // MIRROR_BLUR_PX for side in camera.size))
        self._renderer = Renderer(small, replace(look, noise=0.0, wetness=0.0, blur=0.0))
        self._sky = Material(look.haze, 0.0, 0.0, retroreflection=0.0)
        angles = np.linspace(0, math.tau, PUDDLE_CORNERS, endpoint=False)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        outlines, station = [], 0.0
        while station < route.stations[-1]:
            station += rng.uniform(*PUDDLE_SPACING_M)
            middle = route.pose_at(station, rng.uniform(-PUDDLE_ASIDE_M, PUDDLE_ASIDE_M))
            ragged = circle * rng.normal(1, PUDDLE_RAGGEDNESS, (PUDDLE_CORNERS, 1))
            outlines.append(middle.to_world(ragged * rng.uniform(*PUDDLE_RADIUS_M, 2)))
        self._outlines = np.array(outlines)

    def mirror(self, image: Image, world: World, pose: Pose, pitch: float = 0.0) -> Image:
        """`image` is of this world, from this pose."""
        camera, water = turned(self._camera, pitch, 0.0), np.zeros(image.shape[:2], np.uint8)
        for outline in pose.to_vehicle(self._outlines):
            if outline[0, 0] > 0 and np.hypot(*outline[0]) < PUDDLE_SIGHT_M:
                _fill(water, camera.to_image(outline), 255)
        if not water.any():
            return image
        near = [box for box in world.boxes if math.dist(box[:2], pose[:2]) < PUDDLE_SIGHT_M]
        corners = _faces(near).reshape(-1, 3)
        corners[:, :2] = pose.to_vehicle(corners[:, :2])
        for outline in camera.to_image(corners).reshape(len(near), FACE_CORNERS.size // 3, 2):
            _fill(water, outline, 0)
        boxes = [box._replace(bottom=-box.top, top=-box.bottom) for box in world.boxes]
        lamps = [lamp._replace(z=-lamp.z) for lamp in world.lamps]
        reflection = self._renderer.render(World(self._sky, [], boxes, lamps), pose, pitch=pitch)
        share = water * np.float32(REFLECTANCE / 255)
        return cv2.blendLinear(cv2.resize(reflection, camera.size), image, share, 1 - share)


def _faces(boxes: list[Box]) -> Array:
    """For each box, the corners of its sides and top in the world."""
    table = np.array([box[:-1] for box in boxes]).reshape(-1, len(Box._fields) - 1)
    x, y, yaw, length, width, bottom, top = table.T[..., None, None]
    along, aside, up = np.moveaxis(FACE_CORNERS, -1, 0)
    plan = x + 1j * y + np.exp(1j * yaw) * (along * length + 1j * aside * width) / 2
    return np.stack([plan.real, plan.imag, bottom + up * (top - bottom)], axis=-1)


def _fill(mask: Array, pixels: Points, level: int) -> None:
    """Their convex hull, unless it reaches behind the camera."""
    if np.isfinite(pixels).all():
        hull = cv2.convexHull(np.round(pixels * 2**FRACTION_BITS).astype(np.int32))
        cv2.fillConvexPoly(mask, hull, (level,), cv2.LINE_AA, FRACTION_BITS)
