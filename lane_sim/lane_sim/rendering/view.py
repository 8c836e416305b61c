"""What each pixel looks at: the ground point, the light there, and the sky or fog in front of it."""

import math

import cv2
import numpy as np

from lane_core.arrays import Array, Image
from lane_core.camera import Camera
from lane_core.pose import Pose
from lane_sim.rendering.hills import Hills, Sightlines
from lane_sim.rendering.world import Look

FARTHEST_M = 1e4
FOG_AT_VISIBILITY = math.log(0.05)


class View:
    """Tables for a pinhole camera, in a level frame with the vehicle's place and heading.

    On flat ground they hold wherever the vehicle is. Those of the ground start at `first_row`.
    """

    def __init__(
        self, camera: Camera, look: Look, backdrop: Image | None, hills: Hills | None, pose: Pose
    ) -> None:
        self.mount, self._lens = camera.mount, camera.intrinsics
        lens, height = self._lens, self.mount.height
        attitude = hills.attitude(pose) if hills else np.eye(3)
        self._rotation, self._eye = attitude @ self.mount.rotation, attitude @ self.mount.position
        self.sightlines = Sightlines(hills, pose, self._eye) if hills else None

        across = ((np.arange(lens.width) - lens.cx) / lens.fx).astype(np.float32)
        down = ((np.arange(lens.height) - lens.cy) / lens.fy).astype(np.float32)[:, None]
        forward, left, up = (a * across + (b * down + c) for a, b, c in self._rotation.tolist())
        dip, nearness = self.sightlines.cast(forward, left, up) if self.sightlines else (-up, up / -height)
        ground_share = np.clip(0.5 + dip * np.float32(lens.fy), 0, 1)
        self.first_row = int(min(np.flatnonzero(ground_share.any(axis=1)), default=lens.height - 1))
        below = np.s_[self.first_row :]

        reach = 1 / np.maximum(nearness[below], 1 / FARTHEST_M)
        ahead, aside = forward[below] * reach, left[below] * reach
        distance = np.sqrt(ahead * ahead + aside * aside + height**2)
        self.ground = cv2.merge([ahead + float(self._eye[0]), aside + float(self._eye[1])])
        self.footprint = distance * np.sqrt(distance / height) / np.float32(lens.fx)
        seen_share = transmission(look, distance) * ground_share[below]
        self.lighting = cv2.merge([seen_share, headlight_beam(look, ahead, aside, distance)])

        channels = _sky(look, up) if backdrop is None else _stretched(backdrop, camera.size, self.first_row)
        sky_share, fog_share = 1 - ground_share[below], ground_share[below] - seen_share
        for channel, haze in zip(channels, look.haze, strict=True):
            channel[below] *= sky_share
            channel[below] += fog_share * np.float32(haze)
        self.background = cv2.merge(channels)

    def eye(self, pose: Pose) -> Array:
        """The camera's position in the world."""
        return np.append(pose.to_world(self._eye[:2]), self._eye[2])

    def projection(self, pose: Pose) -> Array:
        """From world points to homogeneous pixels, with pixel corners at whole numbers."""
        to_world = np.eye(3)
        to_world[:2, :2] = pose.rotation
        to_optical = (to_world @ self._rotation).T
        matrix = self._lens.matrix + np.array([[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]])
        return matrix @ np.column_stack([to_optical, -to_optical @ self.eye(pose)])


def transmission(look: Look, distance: Array) -> Array:
    return np.exp(distance * (FOG_AT_VISIBILITY / look.visibility))


def headlight_beam(look: Look, ahead: Array, aside: Array, distance: Array) -> Array:
    if not look.headlights:
        return np.zeros_like(distance)
    spread = np.exp(-np.square(aside / (0.5 * np.abs(ahead) + 2.0)))
    return spread / (1 + np.square(distance / look.headlights))


def _sky(look: Look, elevation: Array) -> list[Array]:
    clear = np.clip(elevation * 3, 0, 1) * min(1.0, look.visibility / 2000)
    return [low + clear * (high - low) for low, high in zip(look.haze, look.sky, strict=True)]


def _stretched(backdrop: Image, size: tuple[int, int], horizon_row: int) -> list[Array]:
    (width, height), rows = size, max(horizon_row, 1)
    stretched = cv2.resize(backdrop, (width, rows))
    padded = cv2.copyMakeBorder(stretched, 0, height - rows, 0, 0, cv2.BORDER_REFLECT)
    return list(cv2.split(padded.astype(np.float32)))
