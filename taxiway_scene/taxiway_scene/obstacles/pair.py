"""The present view and an earlier one: where a point was then, and what did not move as the ground did."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from lane_core.arrays import Array, Points
from lane_core.camera import Camera
from lane_core.motion import geometry
from lane_core.motion.geometry import BANK, DISTANCE, PARAMETERS, PITCH, SIDEWAYS, TILT, YAW
from lane_core.motion.grid import Grid
from lane_core.motion.pair import PicturePair
from lane_core.motion.view import Pyramid
from lane_core.pose import Pose
from taxiway_scene.obstacles.patches import cut_patches, in_place, likeness

STEP_STDDEVS = np.array([0.01, 0.01, 0.01, 0.01, 0.03, 0.004, 0.02, 0.02])
"""How far the camera's step may be from the reckoned one, in the order and units of `geometry`."""
DISTANCE_STDDEV_SHARE = 0.05
GAIN_WINDOW_PX = (41, 13)
"""Headlights, fog and exposure change the brightness between the views. It is evened out over this window."""
LEAST_MISFIT_LEVELS, MISFIT_NOISES, LEAST_EDGE_LEVELS = 5, 3, 6
CELL_PX, WIDENING_PX = 6, 120
"""A cell gives one suspect. Cells widen from WIDENING_PX beside the middle, where obstacles matter less."""
LIKE_GROUND, LEAST_UNEXPLAINED_LEVELS = 0.94, 2.8
MOST_SUSPECTS, MOST_SUSPECTS_AHEAD = 80, 40
AHEAD_SLOPE, HORIZON_SLOPE = 0.15, 0.05
NEIGHBOURS = np.ones((3, 3), np.uint8)


class Snapshot(NamedTuple):
    time: float
    pyramid: Pyramid
    pose: Pose
    pitch: float
    """Both are reckoned from the vehicle's motion, since the stream began."""

    @property
    def picture(self) -> Array:
        return self.pyramid[0]


class Suspects(NamedTuple):
    """Patches of the present view that the ground does not explain."""

    centres: Points
    rays: Array
    """In the vehicle's axes, each one metre forward."""
    patches: Array
    ground_likeness: Array

    def chosen(self, which: Array) -> "Suspects":
        return Suspects(*(part[which] for part in self))


class ViewPair:
    """Points are given as rays and depths: metres forward of the camera."""

    def __init__(self, now: Snapshot, then: Snapshot, camera: Camera, grid: Grid | None = None) -> None:
        """With a `grid` the step is refined on the pictures, since reckoning is not exact to a pixel."""
        self.now, self.then, self.camera, self.seconds = now, then, camera, now.time - then.time
        to_pixels = camera.intrinsics.matrix @ camera.mount.rotation.T
        self._to_rays, step = np.linalg.inv(to_pixels), self._reckoned_step()
        if grid:
            stddevs = STEP_STDDEVS.copy()
            stddevs[DISTANCE] += DISTANCE_STDDEV_SHARE * abs(step[DISTANCE])
            pictures = PicturePair(now.pyramid, then.pyramid, to_pixels, grid, np.empty((0, 4)))
            step = pictures.follow(step, stddevs).values
        self._to_earlier = np.array(geometry.earlier_projection(to_pixels, step))
        self.travel = np.array(geometry.heading_of(step)) * step[DISTANCE] * camera.mount.height
        """Of the camera, in metres."""
        self._ground = np.array([step[TILT], step[BANK], -1.0]) / camera.mount.height

    def ground_nearness(self, rays: Array) -> Array:
        """One over the depth at which each ray meets the ground; negative above the horizon."""
        return rays @ self._ground

    def heights(self, rays: Array, nearness: Array) -> Array:
        return self.camera.mount.height * (1 - self.ground_nearness(rays) / nearness)

    def earlier_places(self, rays: Array, parallax: Array) -> Array:
        """As `likeness` takes them. `parallax` is the camera's travel past each point, over its depth."""
        return as_places((rays + parallax) @ self._to_earlier.T, (rays @ self.camera.mount.rotation)[:, 2])

    def suspects(self, usable: Array) -> Suspects:
        picture, expected = self.now.picture, self._as_ground()
        centres = _strongest_misfits(_misfit(picture, expected) * usable)
        patches, contrasts = cut_patches(picture, centres)
        ground = likeness(patches, expected, in_place(centres))[0]
        rays = np.column_stack([centres, np.ones(len(centres))]) @ self._to_rays.T
        rays /= rays[:, :1]
        unexplained = contrasts * np.sqrt(2 * np.abs(1 - ground))
        is_suspect = (ground < LIKE_GROUND) & (unexplained > LEAST_UNEXPLAINED_LEVELS)
        is_ahead = np.abs(rays[:, 1]) < AHEAD_SLOPE
        # Near the horizon there is little parallax, and much flicker of fine detail.
        order = np.argsort(-unexplained / np.sqrt(contrasts) * np.minimum(np.abs(rays[:, 2]), HORIZON_SLOPE))
        ahead = order[(is_suspect & is_ahead)[order]][:MOST_SUSPECTS_AHEAD]
        beside = order[(is_suspect & ~is_ahead)[order]][: MOST_SUSPECTS - len(ahead)]
        return Suspects(centres, rays, patches, ground).chosen(np.append(ahead, beside))

    def _reckoned_step(self) -> Array:
        now, then, mount = self.now, self.then, self.camera.mount
        ahead, aside = mount.position[:2] - now.pose.to_vehicle(then.pose.to_world(mount.position[:2]))
        step = np.zeros(PARAMETERS)
        step[PITCH], step[YAW] = now.pitch - then.pitch, now.pose.yaw - then.pose.yaw
        step[DISTANCE] = math.copysign(math.hypot(ahead, aside), ahead) / mount.height
        step[SIDEWAYS] = math.atan(aside / ahead) if ahead else 0.0
        return step

    def _as_ground(self) -> Array:
        """The present view as the earlier one foretells it, if there is only ground and the far distance."""
        width, height = self.camera.size
        lens = self.camera.intrinsics
        horizon = min(max(round(lens.cy - lens.fy * self.camera.mount.pitch), 1), height - 1)
        far = self._to_earlier @ self._to_rays
        ground = far + self._to_earlier @ np.outer(self.travel, self._ground) @ self._to_rays
        ground = ground @ np.array([[1, 0, 0], [0, 1, horizon], [0, 0, 1.0]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        parts = [
            cv2.warpPerspective(self.then.picture, warp, (width, rows), None, flags, cv2.BORDER_REPLICATE)
            for warp, rows in ((far, horizon), (ground, height - horizon))
        ]
        return np.vstack(parts)


def as_places(homogeneous: Array, depths: Array) -> Array:
    """From the homogeneous pixels of patches that were cut at these depths."""
    places = homogeneous.copy()
    places[..., 2] = depths
    return places / np.maximum(homogeneous[..., 2:], 1e-6)


def _misfit(picture: Array, expected: Array) -> Array:
    """Grey levels, beyond noise, by which edges differ from all that is expected within half a pixel."""
    seen, foretold = (cv2.blur(each, GAIN_WINDOW_PX) for each in (picture, expected))
    expected = cv2.addWeighted(
        expected, 1.0, cv2.subtract(seen, foretold, dtype=cv2.CV_16S), 1.0, 0, dtype=cv2.CV_8U
    )
    lowest = cv2.addWeighted(expected, 0.5, cv2.erode(expected, NEIGHBOURS), 0.5, 0)
    highest = cv2.addWeighted(expected, 0.5, cv2.dilate(expected, NEIGHBOURS), 0.5, 0)
    misfit = cv2.max(cv2.subtract(picture, highest), cv2.subtract(lowest, picture))
    differences = cv2.absdiff(picture, expected)[::CELL_PX, ::CELL_PX].ravel()
    noise = np.partition(differences, len(differences) // 2)[len(differences) // 2]
    least = max(LEAST_MISFIT_LEVELS, MISFIT_NOISES * int(noise))
    is_edge = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, NEIGHBOURS) >= max(LEAST_EDGE_LEVELS, least)
    return misfit * (is_edge & (misfit >= least))


def _strongest_misfits(misfit: Array) -> Points:
    """The pixel that misfits most in each cell."""
    rows, columns = np.divmod(np.flatnonzero(misfit > 0), misfit.shape[1])
    order = np.argsort(misfit[rows, columns], kind="stable")
    aside = WIDENING_PX * np.arcsinh((columns[order] - misfit.shape[1] / 2) / WIDENING_PX)
    best = np.full(np.array(misfit.shape) // CELL_PX + 2, -1)
    best[rows[order] // CELL_PX, (aside // CELL_PX).astype(int)] = order
    chosen = best[best >= 0]
    return np.column_stack([columns[chosen], rows[chosen]]).astype(float)
