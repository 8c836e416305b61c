"""Rolling ground, and what its crests hide from a camera."""

import math
from dataclasses import dataclass

import numpy as np

from lane_core.arrays import Array, Points
from lane_core.pose import Pose

# Along the world's x axis, on both sides of the camera: a few centimetres apart near it, and out to 3 km.
PROFILE_STEPS_M = 5.0 * np.sinh(np.linspace(0, 7.1, 1200))


@dataclass(frozen=True)
class Hills:
    """A sine wave along the world's x axis. Places and speeds stay those of the map, seen from above."""

    amplitude: float
    wavelength: float
    phase: float = 0.0

    @classmethod
    def with_radius(cls, radius: float, wavelength: float, phase: float = 0.0) -> "Hills":
        """Crests and dips of this vertical radius."""
        return cls((wavelength / math.tau) ** 2 / radius, wavelength, phase)

    def rise(self, pose: Pose, x: Array) -> Array:
        """How much higher the ground is at each world x than under the vehicle."""
        return self.amplitude * (np.sin(self._angle(x)) - np.sin(self._angle(np.array(pose.x))))

    def attitude(self, pose: Pose) -> Array:
        """Turns vectors of the frame of a vehicle on the slope into a level frame with the same heading."""
        slope = self.amplitude * math.tau / self.wavelength * math.cos(self._angle(np.array(pose.x)))
        ahead, leftward = slope * pose.rotation[0]
        forward, up = np.array([1.0, 0.0, ahead]), np.array([-ahead, -leftward, 1.0])
        axes = np.column_stack([forward, np.cross(up, forward), up])
        return axes / np.linalg.norm(axes, axis=0)

    def to_vehicle(self, pose: Pose, places: Points, heights: Array | float = 0.0) -> Array:
        """N × 3 in the vehicle frame, for what is `heights` above the ground at these places."""
        level = np.column_stack([pose.to_vehicle(places), self.rise(pose, places[:, 0]) + heights])
        return level @ self.attitude(pose)

    def _angle(self, x: Array) -> Array:
        return x * (math.tau / self.wavelength) + self.phase


class Sightlines:
    """The hills from one camera position. Heights count from the ground under the vehicle."""

    def __init__(self, hills: Hills, pose: Pose, eye: Array) -> None:
        """`eye` is in the level frame with the vehicle's place and heading."""
        self._hills, self._pose = hills, pose
        eye_x = pose.to_world(eye[:2])[0]
        steps = np.concatenate([-PROFILE_STEPS_M[:0:-1], PROFILE_STEPS_M])
        self._x = eye_x + steps
        drops = eye[2] - hills.rise(pose, self._x)
        # Angles count from straight down. Ground is hidden where nearer ground has had a larger one.
        angles = np.arctan2(steps, drops)
        behind, ahead = np.split(angles, [len(PROFILE_STEPS_M) - 1])
        self._angles = np.concatenate(
            [np.minimum.accumulate(behind[::-1])[::-1], np.maximum.accumulate(ahead)]
        )
        self._nearness = 1 / np.hypot(steps, drops)
        hidden = self._angles != angles
        self._hidden_depths = np.zeros_like(steps)
        self._hidden_depths[hidden] = drops[hidden] - steps[hidden] / np.tan(self._angles[hidden])

    def cast(self, forward: Array, left: Array, up: Array) -> tuple[Array, Array]:
        """For rays in the level frame: how far below the skyline each is, and the inverse of its length."""
        cos, sin = math.cos(self._pose.yaw), math.sin(self._pose.yaw)
        along = cos * forward - sin * left
        angles, lengths = np.arctan2(along, -up), np.sqrt(along * along + up * up)
        dip = np.minimum(float(self._angles[-1]) - angles, angles - float(self._angles[0])) * lengths
        return dip, np.interp(angles, self._angles, self._nearness).astype(np.float32) * lengths

    def draped(self, quads: Array) -> Array:
        """With heights. What a crest hides is lifted to the line of sight, where it covers no pixel."""
        x = quads[..., 0]
        return np.dstack([quads, self._hills.rise(self._pose, x) + self._hidden_depth(x)])

    def standing(self, boxes: Array) -> Array:
        """A table of boxes, put on the ground and cut off where a crest hides them."""
        boxes = boxes.copy()
        x, bottom, top = boxes[:, 0], boxes[:, 5], boxes[:, 6]
        np.maximum(bottom, self._hidden_depth(x), out=bottom)
        boxes[:, 5:7] += self._hills.rise(self._pose, x)[:, None]
        return boxes[top > bottom]

    def shining(self, lamps: Array) -> Array:
        """A table of lamps, lifted with the ground, less those behind a crest."""
        lamps = lamps[lamps[:, 2] > self._hidden_depth(lamps[:, 0])]
        lamps[:, 2] += self._hills.rise(self._pose, lamps[:, 0])
        return lamps

    def _hidden_depth(self, x: Array) -> Array:
        return np.interp(x, self._x, self._hidden_depths)
