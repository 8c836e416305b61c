"""From frames and the vehicle's motion to obstacles in metres."""

import math
from collections import deque
from collections.abc import Sequence
from itertools import product

import numpy as np

from lane_core.arrays import Array, Image, Points
from lane_core.camera import Camera
from lane_core.motion.estimate import Motion, Movement
from lane_core.motion.grid import Grid
from lane_core.objects import TrackedObject
from lane_core.pose import Pose
from lane_core.vehicle import VehicleSettings
from taxiway_scene.local_map.travel import LONGEST_GAP_S
from taxiway_scene.obstacles.conflict import Conflict, Corridor
from taxiway_scene.obstacles.moving import find_moving
from taxiway_scene.obstacles.pair import Snapshot, Suspects, ViewPair
from taxiway_scene.obstacles.sighting import Sighting
from taxiway_scene.obstacles.standing import FEWEST_POINTS, find_standing
from taxiway_scene.obstacles.tracks import CONFIRMING_SIGHTINGS, Track, Tracks
from taxiway_scene.obstacles.view import RANGE_M, LevelView, height_scale

PERIOD_S = 0.09
"""The frames between are not searched: they would add little parallax."""
BASELINE_S = 0.55
LEAST_BASELINE_HEIGHTS, MOST_BASELINE_HEIGHTS = 0.06, 1.8
LIGHT_TOP_M, LIGHT_WIDTH_M = 1.0, 0.5
"""Beside the path, what is lower and narrower than this may be an edge light, and is left out."""
LEAST_WIDTH_M = 0.3


class ObstacleFinder:
    """For one unbroken stream of frames. `mask` shows the camera's view, black over what to ignore."""

    def __init__(self, vehicle: VehicleSettings, mask: Image | None = None) -> None:
        self._vehicle, self._mask = vehicle, mask
        self._view: LevelView | None = None
        self._tracks, self._own, self._own_age = Tracks(), Motion(), math.inf
        self._time, self._pose, self._pitch = 0.0, Pose(), 0.0
        self._earlier: deque[Snapshot] = deque()
        self._searches = 0
        """Since the motion became known, counting only those with parallax."""

    def update(
        self, image: Image, camera: Camera, movement: Movement, path: Points, elapsed: float
    ) -> list[TrackedObject] | None:
        """Nearest first, or None while it is not looking. `path` is the followed line, or empty."""
        motion = movement.motion
        self._own, self._own_age = (motion, 0.0) if motion.valid else (self._own, self._own_age + elapsed)
        if self._own_age > LONGEST_GAP_S and not self._is_waiting:
            self._earlier.clear()
            self._tracks.all, self._searches = [], 0
            return None
        travel = self._own.travel(elapsed)
        self._time, self._pitch = self._time + elapsed, self._pitch + (movement.pitch_change or 0.0)
        self._pose = self._pose.after(travel)
        for track in self._tracks.all:
            track.move(travel, elapsed)
        if not self._earlier or self._time - self._earlier[-1].time >= PERIOD_S:
            self._search(image, camera)
        objects = self._report(camera, path)
        return objects if objects or self._searches >= CONFIRMING_SIGHTINGS else None

    @property
    def _is_waiting(self) -> bool:
        """Behind an obstacle, which may hide the ground that shows the motion."""
        return self._own.speed == 0 and any(track.in_path for track in self._tracks.all)

    def _search(self, image: Image, camera: Camera) -> None:
        if self._view is None or not self._view.suits(camera):
            self._view = LevelView(camera, self._mask)
            self._grid = Grid(*self._view.size)
            self._earlier.clear()
        now = Snapshot(self._time, self._view.pyramid(image), self._pose, self._pitch)
        earlier, level = self._earlier, self._view.camera(camera.mount)
        while len(earlier) > 1 and _is_too_old(earlier[0], now, camera):
            earlier.popleft()
        if earlier:
            pair = ViewPair(now, earlier[0], level, self._grid)
            baseline = float(np.linalg.norm(pair.travel))
            has_parallax = baseline > LEAST_BASELINE_HEIGHTS * camera.mount.height
            self._searches += has_parallax and self._view.sees_ahead
            sightings = self._sight(pair, pair.suspects(self._view.usable), has_parallax)
            self._tracks.update(sightings, now, level, baseline, now.time - earlier[-1].time)
        earlier.append(now)

    def _sight(self, pair: ViewPair, suspects: Suspects, has_parallax: bool) -> list[Sighting]:
        if len(suspects.rays) < FEWEST_POINTS:
            return []
        latest = ViewPair(pair.now, self._earlier[-1], pair.camera)
        halfway = ViewPair(pair.now, self._earlier[len(self._earlier) // 2], pair.camera)
        farthest = RANGE_M * height_scale(pair.camera)
        moving, suspects = find_moving((latest, halfway, pair), suspects, self._own, farthest)
        return moving + (find_standing(pair, halfway, suspects, farthest) if has_parallax else [])

    def _report(self, camera: Camera, path: Points) -> list[TrackedObject]:
        tracks = sorted((track for track in self._tracks.all if track.is_confirmed), key=lambda t: t.distance)
        if not tracks:
            return []
        corridor, objects = Corridor(path, self._own, self._vehicle, RANGE_M * height_scale(camera)), []
        for track, box in zip(tracks, _boxes(tracks, camera), strict=True):
            conflict = corridor.conflict(track)
            track.in_path = conflict.in_path
            if track.in_path or track.top > LIGHT_TOP_M or np.ptp(track.sides) > LIGHT_WIDTH_M:
                objects.append(_describe(track, box, conflict))
        return objects


def compile_loops() -> None:
    """On two tiny frames of noise, so that a node's first real ones are not seconds late."""
    finder, camera = ObstacleFinder(VehicleSettings()), Camera.from_fov((64, 64), fov_deg=60, height=1.5)
    for image in np.random.default_rng(0).integers(256, size=(2, 64, 64, 3), dtype=np.uint8):
        finder.update(image, camera, Movement(Motion(True, 5.0)), np.empty((0, 2)), 0.1)


def _is_too_old(then: Snapshot, now: Snapshot, camera: Camera) -> bool:
    """Over a longer baseline, things change their looks too much."""
    has_gone_far = math.dist(now.pose[:2], then.pose[:2]) > MOST_BASELINE_HEIGHTS * camera.mount.height
    return has_gone_far or now.time - then.time > BASELINE_S * height_scale(camera)


def _boxes(tracks: Sequence[Track], camera: Camera) -> Array:
    """Around each one's nearest face, cut off at the frame."""
    corners: list[tuple[float, float, float]] = []
    for track in tracks:
        middle, half = track.sides.mean(), max(np.ptp(track.sides), LEAST_WIDTH_M) / 2
        ahead = max(track.distance, camera.mount.x + camera.mount.height / 2)
        corners += product([ahead], (middle - half, middle + half), (0.0, track.top))
    pixels = np.nan_to_num(camera.to_image(np.reshape(corners, (-1, 3)))).reshape(-1, 4, 2)
    pixels = pixels.clip(0, np.array(camera.size) - 1)
    return np.hstack([pixels.min(axis=1), pixels.max(axis=1)])


def _describe(track: Track, box: Array, conflict: Conflict) -> TrackedObject:
    left, top, right, bottom = box.tolist()
    forward, sideways = (track.velocity * track.is_moving).tolist()
    return TrackedObject(
        track.id,
        "other",
        track.sightings / (track.sightings + CONFIRMING_SIGHTINGS),
        (left, top, right, bottom),
        track.missed_for > 0,
        (float(track.distance), float(track.sides.mean())),
        max(float(np.ptp(track.sides)), LEAST_WIDTH_M),
        (forward, sideways),
        *conflict,
    )
