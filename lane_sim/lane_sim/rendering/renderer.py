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
from lane_sim.rendering.world import Look, Material, World

FARTHEST_M = 1e4
BOX_RANGE_M = 600.0
FOG_AT_VISIBILITY = math.log(0.05)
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
        width, height = self._pinhole.size
        lens, mount = self._pinhole.intrinsics, self._pinhole.mount
        across = ((np.arange(width) - lens.cx) / lens.fx).astype(np.float32)
        down = ((np.arange(height) - lens.cy) / lens.fy).astype(np.float32)[:, None]
        forward, left, up = (a * across + (b * down + c) for a, b, c in mount.rotation.tolist())
        ground_share = np.clip(0.5 - up * np.float32(lens.fy), 0, 1)
        self._first_row = int(min(np.flatnonzero(ground_share.any(axis=1)), default=height - 1))
        below = np.s_[self._first_row :]
        reach = mount.height / np.maximum(-up[below], mount.height / FARTHEST_M)
        ahead, aside = forward[below] * reach, left[below] * reach
        distance = np.sqrt(ahead * ahead + aside * aside + mount.height**2)
        self._ground = cv2.merge([ahead + mount.x, aside + mount.y])
        self._footprint = distance * np.sqrt(distance / mount.height) / np.float32(lens.fx)
        transmission = self._transmission(distance) * ground_share[below]
        self._lighting = cv2.merge([transmission, self._beam(ahead, aside, distance)])
        self._background = self._sky(up, backdrop)
        haze = np.array(self.look.haze, np.float32)
        self._background[below] *= (1 - ground_share[below])[..., None]
        self._background[below] += (ground_share[below] - transmission)[..., None] * haze
        self._canvas = np.empty((*distance.shape, 4), np.float32)
        self._textures = np.empty((*distance.shape, 3), np.float32)
        self._areas = np.zeros((height, width + 2))

    def render(self, world: World, pose: Pose, seed: int = 0) -> Image:
        """`seed` chooses the sensor noise."""
        image = self._background.copy()
        projection = self._projection(pose)
        self._draw_ground(image[self._first_row :], world, pose, projection)
        eye = np.append(pose.to_world(self.camera.mount.position[:2]), self.camera.mount.height)
        if world.boxes:
            raster.paint_faces(image, self._areas, *self._faces(world.box_table, eye, projection))
        if world.lamps:
            self._draw_lamps(image, world.lamp_table, projection)
        if self._lens_map is not None:
            image = cv2.remap(image, self._lens_map, None, cv2.INTER_LINEAR)  # type: ignore[call-overload]
        if self.look.blur:
            image = cv2.GaussianBlur(image, (0, 0), self.look.blur)
        if self.look.noise:
            image = cv2.scaleAdd(_sensor_noise(image.shape, seed), self.look.noise, image)
        return cv2.convertScaleAbs(np.maximum(image, 0, out=image))

    def _projection(self, pose: Pose) -> Array:
        """From world points to homogeneous pixels, with pixel corners at whole numbers."""
        mount = self._pinhole.mount
        to_world = np.eye(3)
        to_world[:2, :2] = pose.rotation
        to_optical = (to_world @ mount.rotation).T
        eye = to_world @ mount.position + (pose.x, pose.y, 0.0)
        matrix = self._pinhole.intrinsics.matrix + np.array([[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]])
        return matrix @ np.column_stack([to_optical, -to_optical @ eye])

    def _draw_ground(self, image: Array, world: World, pose: Pose, projection: Array) -> None:
        projection = projection - np.outer([0, self._first_row, 0], projection[2])
        where = (float(pose.x), float(pose.y), float(pose.yaw))
        raster.sample_textures(self._textures, self._ground, self._footprint, where, _texture())
        raster.fill_ground(self._canvas, self._textures, _material_row(world.ground))
        areas = self._areas[self._first_row :]
        for surface in world.surfaces:
            quads, material = np.ascontiguousarray(surface.quads, float), _material_row(surface.material)
            raster.paint_surface(self._canvas, areas, self._textures, quads, projection, material)
        shadow = (_threshold(self.look.shadow_cover), float(self.look.shadow_depth))
        daylight = np.array(self.look.light, float)
        raster.light_ground(image, self._canvas, self._textures, self._lighting, daylight, shadow)
        if self.look.wetness:
            self._mirror_background(image)

    def _mirror_background(self, ground: Array) -> None:
        rows = min(len(ground), self._first_row)
        if rows:
            mirrored = cv2.blur(self._background[self._first_row - rows : self._first_row][::-1], (3, 15))
            grazing = np.linspace(1.0, 0.0, rows, dtype=np.float32)[:, None] * self.look.wetness
            share = np.clip(grazing * (0.6 + 0.15 * self._textures[:rows, :, 2]), 0, 1)[..., None]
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
        light = np.array(self.look.light) + self._beam(depth[seen], 0 * depth[seen], distance[seen])[:, None]
        colors = (boxes[seen, 7:] * light)[:, None] * FACE_LIGHT[:, None]
        colors += (self.look.haze - colors) * (1 - self._transmission(distance[seen]))[:, None, None]
        return corners[facing] @ projection[:, :3].T + projection[:, 3], colors[facing]

    def _draw_lamps(self, image: Array, lamps: Array, projection: Array) -> None:
        homogeneous = lamps[:, :3] @ projection[:, :3].T + projection[:, 3]
        ahead = homogeneous[:, 2] > 0.5
        lamps, depth = lamps[ahead], homogeneous[ahead, 2]
        radii = lamps[:, 3] * self._pinhole.intrinsics.fx / depth
        glow = 0.7 * max(0.0, 1 - float(np.mean(self.look.light)))
        centres, colors = homogeneous[ahead, :2] / depth[:, None], np.ascontiguousarray(lamps[:, 4:])
        # A light carries about twice as far through fog as the contrast of unlit things.
        raster.paint_lamps(image, centres, radii, colors, self._transmission(depth / 2), glow)

    def _transmission(self, distance: Array) -> Array:
        return np.exp(distance * (FOG_AT_VISIBILITY / self.look.visibility))

    def _beam(self, ahead: Array, aside: Array, distance: Array) -> Array:
        if not self.look.headlights:
            return np.zeros_like(distance)
        spread = np.exp(-np.square(aside / (0.5 * np.abs(ahead) + 2.0)))
        return spread / (1 + np.square(distance / self.look.headlights))

    def _sky(self, elevation: Array, backdrop: Image | None) -> Array:
        height, width = elevation.shape
        if backdrop is not None:
            rows = max(self._first_row, 1)
            stretched = cv2.resize(backdrop, (width, rows))
            padded = cv2.copyMakeBorder(stretched, 0, height - rows, 0, 0, cv2.BORDER_REFLECT)
            return padded.astype(np.float32)
        clear = np.clip(elevation * 3, 0, 1) * min(1.0, self.look.visibility / 2000)
        channels = zip(self.look.haze, self.look.sky, strict=True)
        return cv2.merge([low + clear * (high - low) for low, high in channels])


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
def _texture() -> Array:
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
