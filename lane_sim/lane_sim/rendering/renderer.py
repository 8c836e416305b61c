"""Draws a world as a camera sees it."""

import math
from dataclasses import replace
from functools import cache
from statistics import NormalDist

import cv2
import numpy as np

from lane_core.arrays import Array, Image
from lane_core.camera import Camera
from lane_core.pose import Pose
from lane_sim.rendering import raster
from lane_sim.rendering.view import View, headlight_beam, transmission
from lane_sim.rendering.world import Look, Material, World

BOX_RANGE_M = 600.0
# A unit box's four sides and top, their outward normals, and how much light each gets.
FACE_CORNERS = np.array(
    [
        [(-1, -1, 0), (-1, 1, 0), (-1, 1, 1), (-1, -1, 1)],
        [(1, -1, 0), (1, 1, 0), (1, 1, 1), (1, -1, 1)],
        [(-1, -1, 0), (1, -1, 0), (1, -1, 1), (-1, -1, 1)],
        [(-1, 1, 0), (1, 1, 0), (1, 1, 1), (-1, 1, 1)],
        [(-1, -1, 1), (1, -1, 1), (1, 1, 1), (-1, 1, 1)],
    ]
)
FACE_LIGHT = np.array([0.8, 0.8, 0.65, 0.9, 1.0])


class Renderer:
    """Holds what depends only on the camera and the look, so that a drive renders quickly."""

    def __init__(self, camera: Camera, look: Look | None = None, backdrop: Image | None = None) -> None:
        """`backdrop` replaces the sky: it is stretched over the rows above the horizon."""
        self.camera, self.look = camera, look or Look()
        self._pinhole, self._lens_map = _pinhole_behind(camera)
        self._backdrop = backdrop
        self._view = View(self._pinhole, self.look, backdrop, None, Pose())
        width, height = self._pinhole.size
        self._canvas = np.empty((height, width, 4), np.float32)
        self._textures = np.empty((height, width, 3), np.float32)
        self._areas = np.zeros((height, width + 2))

    def render(self, world: World, pose: Pose, seed: int = 0, pitch: float = 0.0, yaw: float = 0.0) -> Image:
        """`seed` chooses the sensor noise. `pitch` and `yaw` are added to the mount's, in this frame."""
        camera = self._pinhole
        if pitch or yaw:
            camera = turned(camera, pitch, yaw)
        if world.hills or self._view.sightlines or camera.mount != self._view.mount:
            self._view = View(camera, self.look, self._backdrop, world.hills, pose)
        view = self._view
        image, projection = view.background.copy(), view.projection(pose)
        self._draw_ground(image[view.first_row :], world, pose, projection)
        boxes, lamps = world.box_table, world.lamp_table
        if view.sightlines:
            boxes, lamps = view.sightlines.standing(boxes), view.sightlines.shining(lamps)
        if len(boxes):
            raster.paint_faces(image, self._areas, *self._faces(boxes, view.eye(pose), projection))
        if len(lamps):
            self._draw_lamps(image, lamps, projection)
        if self._lens_map is not None:
            image = cv2.remap(image, self._lens_map, None, cv2.INTER_LINEAR)  # type: ignore[call-overload]
        if self.look.blur:
            image = cv2.GaussianBlur(image, (0, 0), self.look.blur)
        if self.look.noise:
            image = cv2.scaleAdd(_sensor_noise(image.shape, seed), self.look.noise, image)
        return cv2.convertScaleAbs(np.maximum(image, 0, out=image))

    def _draw_ground(self, image: Array, world: World, pose: Pose, projection: Array) -> None:
        view = self._view
        below = np.s_[view.first_row :]
        canvas, textures, areas = self._canvas[below], self._textures[below], self._areas[below]
        projection = projection - np.outer([0, view.first_row, 0], projection[2])
        zoom = 1 / world.texture_scale
        where = (float(pose.x * zoom), float(pose.y * zoom), float(pose.yaw))
        raster.sample_textures(textures, view.ground * zoom, view.footprint * zoom, where, pavement_texture())
        raster.fill_ground(canvas, textures, _material_row(world.ground))
        for surface in world.surfaces:
            quads = view.sightlines.draped(surface.quads) if view.sightlines else surface.quads
            quads, material = np.ascontiguousarray(quads, float), _material_row(surface.material)
            raster.paint_surface(canvas, areas, textures, quads, projection, material)
        shadow = (_threshold(self.look.shadow_cover), float(self.look.shadow_depth))
        daylight = np.array(self.look.light, float)
        raster.light_ground(image, canvas, textures, view.lighting, daylight, shadow)
        if self.look.wetness:
            self._mirror_background(image, textures)

    def _mirror_background(self, ground: Array, textures: Array) -> None:
        horizon = self._view.first_row
        rows = min(len(ground), horizon)
        if rows:
            mirrored = cv2.blur(self._view.background[horizon - rows : horizon][::-1], (3, 15))
            grazing = np.linspace(1.0, 0.0, rows, dtype=np.float32)[:, None] * self.look.wetness
            share = np.clip(grazing * (0.6 + 0.15 * textures[:rows, :, 2]), 0, 1)[..., None]
            ground[:rows] += (mirrored - ground[:rows]) * share

    def _faces(self, boxes: Array, eye: Array, projection: Array) -> tuple[Array, Array]:
        """The faces turned to the camera, far to near, with their lit colours."""
        distance = np.hypot(boxes[:, 0] - eye[0], boxes[:, 1] - eye[1])
        depth = boxes[:, :2] @ projection[2, :2] + projection[2, 3]
        seen = np.flatnonzero((distance < BOX_RANGE_M) & (depth > -boxes[:, 3] - boxes[:, 4]))
        seen = seen[np.argsort(-distance[seen], kind="stable")]
        x, y, yaw, length, width, bottom, top = boxes[seen, :7].T[..., None, None]
        cos, sin = np.cos(yaw), np.sin(yaw)
        along, aside = FACE_CORNERS[..., 0] * length / 2, FACE_CORNERS[..., 1] * width / 2
        heights = bottom + FACE_CORNERS[..., 2] * (top - bottom)
        corners = np.stack([x + cos * along - sin * aside, y + sin * along + cos * aside, heights], axis=-1)
        centres = corners.mean(axis=2)
        outward = centres - np.concatenate([x, y, (bottom + top) / 2], axis=2)
        facing = np.sum(outward * (eye - centres), axis=2) > 0
        beam = headlight_beam(self.look, depth[seen], 0 * depth[seen], distance[seen])
        light = np.array(self.look.light) + beam[:, None]
        colors = (boxes[seen, 7:] * light)[:, None] * FACE_LIGHT[:, None]
        colors += (self.look.haze - colors) * (1 - transmission(self.look, distance[seen]))[:, None, None]
        return corners[facing] @ projection[:, :3].T + projection[:, 3], colors[facing]

    def _draw_lamps(self, image: Array, lamps: Array, projection: Array) -> None:
        homogeneous = lamps[:, :3] @ projection[:, :3].T + projection[:, 3]
        ahead = homogeneous[:, 2] > 0.5
        lamps, depth = lamps[ahead], homogeneous[ahead, 2]
        radii = lamps[:, 3] * self._pinhole.intrinsics.fx / depth
        glow = 0.7 * max(0.0, 1 - float(np.mean(self.look.light)))
        centres, colors = homogeneous[ahead, :2] / depth[:, None], np.ascontiguousarray(lamps[:, 4:])
        # A light carries about twice as far through fog as the contrast of unlit things.
        raster.paint_lamps(image, centres, radii, colors, transmission(self.look, depth / 2), glow)


def turned(camera: Camera, pitch: float, yaw: float) -> Camera:
    """The camera after it has turned downward and leftward by these angles."""
    mount = camera.mount
    return replace(camera, mount=replace(mount, pitch=mount.pitch + pitch, yaw=mount.yaw + yaw))


def _pinhole_behind(camera: Camera) -> tuple[Camera, Array | None]:
    """A pinhole that sees all that the camera sees, and the map from its image to the camera's."""
    lens = camera.intrinsics
    if lens.is_pinhole:
        return camera, None
    pixels = np.dstack(np.meshgrid(np.arange(lens.width), np.arange(lens.height))).reshape(-1, 2)
    ideal = np.clip(lens.unproject(pixels), -3, 3) * (lens.fx, lens.fy)
    corner = np.floor(np.nanmin(ideal, axis=0))
    width, height = (np.ceil(np.nanmax(ideal, axis=0)) - corner + 1).astype(int).tolist()
    pinhole = type(lens)(width, height, lens.fx, lens.fy, *(-corner).tolist())
    lens_map = np.nan_to_num(ideal - corner, nan=-10).reshape(lens.height, lens.width, 2)
    return replace(camera, intrinsics=pinhole), lens_map.astype(np.float32)


@cache
def pavement_texture() -> Array:
    """Tiling noise of unit variance, with detail at several scales."""
    white = np.random.default_rng(0).standard_normal((raster.TEXTURE_SIZE,) * 2)
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(raster.TEXTURE_SIZE)] * 2))
    noise = np.fft.ifft2(np.fft.fft2(white) / (frequency + 0.04) ** 1.5).real
    return ((noise - noise.mean()) / noise.std()).astype(np.float32)


@cache
def _noise_pool() -> Array:
    return np.random.default_rng(0).standard_normal(1 << 22, dtype=np.float32)


def _sensor_noise(shape: tuple[int, ...], seed: int) -> Array:
    """A stretch of stored noise, since drawing it anew would take longer than the frame."""
    stretch = _noise_pool()[np.random.default_rng(seed).integers(1 << 20) :]
    size = math.prod(shape)
    return np.resize(stretch[:size], shape)


def _threshold(fraction: float) -> float:
    """The level that unit noise exceeds over this fraction of the ground."""
    return NormalDist().inv_cdf(1 - min(fraction, 0.999)) if fraction > 0 else 99.0


def _material_row(material: Material) -> Array:
    texture = (material.grain, material.blotches, _threshold(material.wear), material.opacity)
    return np.array([*material.color, material.retroreflection, *texture], dtype=float)
