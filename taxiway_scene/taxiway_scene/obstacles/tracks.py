"""Sightings become obstacles that last: through a stop in front of them, and until they leave."""

import itertools
import math

import numpy as np

from lane_core.camera import Camera
from lane_core.pose import Pose
from taxiway_scene.obstacles.moving import SLOWEST_M_S, agreement, trial_grid
from taxiway_scene.obstacles.pair import Snapshot, as_places
from taxiway_scene.obstacles.patches import evenly, likeness
from taxiway_scene.obstacles.sighting import Sighting, joined

CONFIRMING_SIGHTINGS = 3
UNCONFIRMED_S, BESIDE_S, IN_PATH_S = 0.15, 0.45, 1.0
"""How long a track lasts while it should show and does not."""
GATE_M, GATE_SHARE, GATE_ASIDE_M = 0.4, 0.12, 0.6
DISTANCE_GAIN, VELOCITY_GAIN, SHRINKING_GAIN = 0.5, 0.4, 0.25
"""One sighting often shows only a part, so a track grows at once and shrinks slowly."""
PARALLAX_SHARE = 0.06
"""Over a baseline under this share of its distance, what stands may not show."""
RECOGNISED, MOST_PATCHES = 0.8, 12
HASTE_PENALTY = 0.015
"""For each m/s. An edge matches all along itself, and must not seem to slide."""
SHIFTS = trial_grid(0.04, 0.012, (13, 7))
"""As shares of its distance: where a track is sought by its looks."""


class Track:
    """In the vehicle frame."""

    def __init__(self, number: int, sighting: Sighting, now: Snapshot, camera: Camera) -> None:
        self.id, self.sightings, self.missed_for, self.in_path = number, 0, 0.0, False
        self.distance, self.sides, self.top = sighting.distance, sighting.sides, sighting.top
        self.velocity = sighting.velocity
        self.see(sighting, now, camera)

    @property
    def is_confirmed(self) -> bool:
        return self.sightings >= CONFIRMING_SIGHTINGS

    @property
    def is_moving(self) -> bool:
        return math.hypot(*self.velocity) > SLOWEST_M_S

    def move(self, travel: Pose, seconds: float) -> None:
        """By its own velocity, and then into the frame of the vehicle that has travelled."""
        step = self.velocity * seconds
        middle = np.array([self.distance, self.sides.mean()])
        self.distance, aside = travel.to_vehicle(middle + step)
        self.sides = self.sides + aside - middle[1]
        self._points[:, :2] = travel.to_vehicle(self._points[:, :2] + step)
        self.velocity = self.velocity @ travel.rotation

    def cost(self, sighting: Sighting) -> float:
        """Under 1 if the sighting may be of this obstacle."""
        ahead = abs(sighting.distance - self.distance) / (GATE_M + GATE_SHARE * abs(self.distance))
        if ahead > 1:
            return ahead
        (right, left), (own_right, own_left) = sighting.sides, self.sides
        return math.hypot(ahead, max(right - own_left, own_right - left, 0.0) / GATE_ASIDE_M)

    def see(self, sighting: Sighting, now: Snapshot, camera: Camera) -> None:
        self.sightings, self.missed_for = self.sightings + 1, 0.0
        self.distance += DISTANCE_GAIN * (sighting.distance - self.distance)
        self.velocity = self.velocity + VELOCITY_GAIN * (sighting.velocity - self.velocity)
        sides = self.sides + SHRINKING_GAIN * (sighting.sides - self.sides)
        self.sides = np.array([min(sides[0], sighting.sides[0]), max(sides[1], sighting.sides[1])])
        self.top += SHRINKING_GAIN * (sighting.top - self.top)
        self._points = evenly(sighting.points, MOST_PATCHES).copy()
        self._patches = evenly(sighting.patches, MOST_PATCHES)
        self._depths, self._pitch = self._points[:, 0] - camera.mount.x, now.pitch

    def recognise(self, now: Snapshot, camera: Camera, seconds: float) -> bool:
        """Finds it by the patches of its last sighting, which needs no parallax, and corrects its place."""
        camera = camera.pitched(now.pitch - self._pitch)
        shifts = SHIFTS * self._depths.min()
        to_pixels = camera.intrinsics.matrix @ camera.mount.rotation.T
        from_camera = self._points - camera.mount.position + shifts[:, None]
        places = as_places(from_camera @ to_pixels.T, self._depths)
        agreements = agreement(likeness(self._patches, now.picture, places))
        velocities = self.velocity + shifts[:, :2] / (self.missed_for + seconds)
        best = np.argmax(agreements - HASTE_PENALTY * np.hypot(*velocities.T))
        if agreements[best] < RECOGNISED:
            return False
        shift = shifts[best]
        self._points += shift
        self.distance, self.sides = self.distance + shift[0], self.sides + shift[1]
        self.velocity = self.velocity + VELOCITY_GAIN * (velocities[best] - self.velocity)
        self.missed_for = 0.0
        return True


class Tracks:
    def __init__(self) -> None:
        self.all: list[Track] = []
        self._numbers = itertools.count(1)

    def update(
        self, sightings: list[Sighting], now: Snapshot, camera: Camera, baseline: float, seconds: float
    ) -> None:
        """`baseline` is that of the sightings, in metres, and `seconds` have passed since the last ones."""
        parts: dict[Track, list[Sighting]] = {track: [] for track in self.all}
        born = []
        for sighting in sightings:
            costs = {track: track.cost(sighting) for track in self.all}
            near = [track for track in self.all if costs[track] < 1]
            if near := [track for track in near if track.is_confirmed] or near:
                parts[min(near, key=costs.__getitem__)].append(sighting)
            else:
                born.append(Track(next(self._numbers), sighting, now, camera))
        for track, seen in parts.items():
            moving = [sighting for sighting in seen if sighting.velocity.any()]
            has_little_parallax = baseline < PARALLAX_SHARE * (track.distance - camera.mount.x)
            needs_its_looks = has_little_parallax or (track.is_moving and not seen)
            if not moving and track.in_path and needs_its_looks and track.recognise(now, camera, seconds):
                continue
            if seen:
                track.see(joined(moving or seen), now, camera)
            elif not _is_under_the_view(track, camera):
                track.missed_for += seconds
        self.all = [track for track in self.all if _lasts(track)] + born


def _is_under_the_view(track: Track, camera: Camera) -> bool:
    """Nothing can then show that it has left."""
    lens, mount = camera.intrinsics, camera.mount
    lowest_seen = mount.height - (track.distance - mount.x) * (lens.height - lens.cy) / lens.fy
    return track.in_path and not track.is_moving and track.top < lowest_seen


def _lasts(track: Track) -> bool:
    patience = (IN_PATH_S if track.in_path else BESIDE_S) if track.is_confirmed else UNCONFIRMED_S
    return track.missed_for < patience and track.distance > 0
