"""The camera model: a lens, a mount, and the way between pixels and flat ground.

The vehicle frame follows REP 103: x forward, y left, z up, with its origin on the ground.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from lane_core.arrays import Array, Points
from lane_core.camera_settings import FOV_LIMITS_DEG
from lane_core.errors import LanewayError

NEAR_PLANE_M = 0.05
FARTHEST_PRINCIPAL_POINT = 1.5
"""In image widths or heights from the middle. That of a cropped view can lie outside it."""
WIDEST_RAY = math.radians(88)
UNDISTORT_ROUNDS, UNDISTORT_TOLERANCE_PX = 6, 0.5
DISTORTION_SIZES = {"plumb_bob": (0, 4, 5), "rational_polynomial": (0, 4, 5, 8), "equidistant": (0, 4)}
# Columns are the optical axes (right, down, forward) in the frame of a level camera body.
BODY_FROM_OPTICAL = np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]])


@dataclass(frozen=True)
class Intrinsics:
    """A lens and sensor, as in sensor_msgs/CameraInfo."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    distortion_model: str = "plumb_bob"

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, (self.fx, self.fy, self.cx, self.cy, *self.distortion))):
            raise LanewayError("the camera calibration holds a value that is not a finite number")
        if min(self.width, self.height) <= 0:
            raise LanewayError(f"the camera calibration is for a {self.width}×{self.height} image")
        if min(self.fx, self.fy) <= 0:
            raise LanewayError(f"the camera's focal length is {self.fx:g}, {self.fy:g}: it is not calibrated")
        if not FOV_LIMITS_DEG[0] <= math.degrees(self.fov) <= FOV_LIMITS_DEG[1]:
            raise LanewayError(f"the camera calibration gives a {math.degrees(self.fov):.1f}° field of view")
        if max(abs(self.cx / self.width - 0.5), abs(self.cy / self.height - 0.5)) > FARTHEST_PRINCIPAL_POINT:
            raise LanewayError(f"the camera's principal point {self.cx:g}, {self.cy:g} is far off the image")
        if len(self.distortion) not in DISTORTION_SIZES.get(self.distortion_model, ()):
            raise LanewayError(
                f"distortion model '{self.distortion_model}' with {len(self.distortion)} coefficients is "
                f"not supported: use {', '.join(DISTORTION_SIZES)}"
            )

    @classmethod
    def from_fov(cls, width: int, height: int, fov: float) -> "Intrinsics":
        """An ideal pinhole with this horizontal field of view, in radians."""
        if not FOV_LIMITS_DEG[0] <= math.degrees(fov) <= FOV_LIMITS_DEG[1]:
            raise LanewayError(f"a field of view of {math.degrees(fov):g}° is outside 1° to 175°")
        focal = width / 2 / math.tan(fov / 2)
        return cls(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)

    @property
    def fov(self) -> float:
        return 2 * math.atan(self.width / 2 / self.fx)

    @cached_property
    def matrix(self) -> Array:
        return np.array([[self.fx, 0.0, self.cx], [0.0, self.fy, self.cy], [0.0, 0.0, 1.0]])

    @property
    def is_pinhole(self) -> bool:
        return self.distortion_model != "equidistant" and not any(self.distortion)

    def resized(self, width: int, height: int) -> "Intrinsics":
        """The same lens, for the whole image scaled to another size."""
        across, down = width / self.width, height / self.height
        return replace(
            self,
            width=width,
            height=height,
            fx=self.fx * across,
            fy=self.fy * down,
            cx=(self.cx + 0.5) * across - 0.5,
            cy=(self.cy + 0.5) * down - 0.5,
        )

    def project(self, normalised: Points) -> Points:
        """Pixels of points on the plane z = 1; NaN where the lens model no longer holds."""
        if not self.is_pinhole:
            outside = ~(np.hypot(normalised[:, 0], normalised[:, 1]) <= self._valid_radius)
            normalised = np.where(outside[:, None], np.nan, self._distort(normalised))
        return normalised * (self.fx, self.fy) + (self.cx, self.cy)

    def unproject(self, pixels: Points) -> Points:
        """The inverse of `project`; NaN for pixels that no ray reaches."""
        distorted = (pixels - (self.cx, self.cy)) / (self.fx, self.fy)
        if self.is_pinhole:
            return distorted
        radii, distorted_radii = self._radial_table
        target = distorted
        # Invert the radial part by table, then take out the small tangential part.
        for _ in range(UNDISTORT_ROUNDS):
            radius = np.maximum(np.hypot(target[:, 0], target[:, 1]), 1e-12)
            points = target * (np.interp(radius, distorted_radii, radii) / radius)[:, None]
            residual = distorted - self._distort(points)
            target = target + residual
        missed = np.hypot(residual[:, 0], residual[:, 1]) * self.fx > UNDISTORT_TOLERANCE_PX
        return np.where(missed[:, None], np.nan, points)

    def _distort(self, points: Points) -> Points:
        x, y = points[:, 0], points[:, 1]
        r2 = x * x + y * y
        scale = self._radial_scale(r2)
        if self.distortion_model == "equidistant":
            return points * scale[:, None]
        p1, p2 = self._coefficients[2:4]
        across = x * scale + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)
        return np.column_stack([across, y * scale + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y])

    def _radial_scale(self, r2: Array) -> Array:
        if self.distortion_model == "equidistant":
            radius = np.maximum(np.sqrt(r2), 1e-12)
            angle = np.arctan(radius)
            return angle * np.polyval([*self._coefficients[3::-1], 1.0], angle * angle) / radius
        k1, k2, _, _, k3, k4, k5, k6 = self._coefficients
        return np.polyval([k3, k2, k1, 1.0], r2) / np.polyval([k6, k5, k4, 1.0], r2)

    @property
    def _coefficients(self) -> tuple[float, ...]:
        return tuple(self.distortion) + (0.0,) * (8 - len(self.distortion))

    @cached_property
    def _radial_table(self) -> tuple[Array, Array]:
        """Radii before and after distortion, up to where the polynomial folds back into the image."""
        radii = np.tan(np.linspace(0.0, WIDEST_RAY, 2048))
        distorted = radii * self._radial_scale(radii * radii)
        folds = np.flatnonzero(np.diff(distorted) <= 0)
        end = folds[0] + 1 if len(folds) else len(radii)
        return radii[:end], distorted[:end]

    @property
    def _valid_radius(self) -> float:
        return float(self._radial_table[0][-1])


@dataclass(frozen=True)
class Mount:
    """Where the camera sits, in metres and radians. Pitch is positive downward and yaw leftward."""

    height: float
    pitch: float = 0.0
    roll: float = 0.0
    yaw: float = 0.0
    x: float = 0.0
    y: float = 0.0

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, (self.height, self.pitch, self.roll, self.yaw, self.x, self.y))):
            raise LanewayError("the camera mount holds a value that is not a finite number")
        if self.height <= 0:
            raise LanewayError(f"the camera's height is {self.height:g} m: it must be above the ground")

    @classmethod
    def from_optical_pose(cls, rotation: Array, position: Array) -> "Mount":
        """From the pose of the camera's optical frame in the vehicle frame, as TF gives it."""
        body = rotation @ BODY_FROM_OPTICAL.T
        level = math.hypot(body[0, 0], body[1, 0])
        if level < 1e-9:  # Looking straight down, roll and yaw turn about one axis.
            roll, yaw = 0.0, math.atan2(-body[0, 1], body[1, 1])
        else:
            roll, yaw = math.atan2(body[2, 1], body[2, 2]), math.atan2(body[1, 0], body[0, 0])
        x, y, height = map(float, position)
        return cls(height, math.atan2(-body[2, 0], level), roll, yaw, x, y)

    @cached_property
    def rotation(self) -> Array:
        """Turns vectors of the optical frame into the vehicle frame."""
        roll, pitch, yaw = (
            cv2.Rodrigues(axis)[0] for axis in np.diag([self.roll, self.pitch, self.yaw]) * 1.0
        )
        return yaw @ pitch @ roll @ BODY_FROM_OPTICAL

    @cached_property
    def position(self) -> Array:
        return np.array([self.x, self.y, self.height], dtype=float)


@dataclass(frozen=True)
class Camera:
    """A mounted camera. It is hashable, so tables derived from it can be cached."""

    intrinsics: Intrinsics
    mount: Mount

    @classmethod
    def from_fov(cls, size: tuple[int, int], fov_deg: float, height: float, pitch_deg: float = 0) -> "Camera":
        """A pinhole of `size` (width, height), `height` metres above the ground."""
        return cls(Intrinsics.from_fov(*size, math.radians(fov_deg)), Mount(height, math.radians(pitch_deg)))

    @property
    def size(self) -> tuple[int, int]:
        return self.intrinsics.width, self.intrinsics.height

    def resized(self, width: int, height: int) -> "Camera":
        if (width, height) == self.size:
            return self
        return replace(self, intrinsics=self.intrinsics.resized(width, height))

    def pitched(self, angle: float) -> "Camera":
        """The same camera, looking this many radians further down."""
        return replace(self, mount=replace(self.mount, pitch=self.mount.pitch + angle)) if angle else self

    def to_image(self, points: Array) -> Points:
        """Pixels of vehicle-frame points: N × 2 on the ground, or N × 3. NaN behind the camera."""
        points = np.asarray(points, dtype=float)
        if points.shape[1] == 2:
            points = np.column_stack([points, np.zeros(len(points))])
        optical = (points - self.mount.position) @ self.mount.rotation
        depth = np.where(optical[:, 2:] >= NEAR_PLANE_M, optical[:, 2:], np.nan)
        return self.intrinsics.project(optical[:, :2] / depth)

    def rays(self, pixels: Points) -> Array:
        """The direction of each pixel in the vehicle frame, N × 3, one metre deep along the optical axis."""
        normalised = self.intrinsics.unproject(np.asarray(pixels, dtype=float).reshape(-1, 2))
        return normalised @ self.mount.rotation[:, :2].T + self.mount.rotation[:, 2]

    def to_ground(self, pixels: Points) -> Points:
        """Where each pixel's ray meets the ground; NaN at and above the horizon."""
        rays = self.rays(pixels)
        descent = np.where(rays[:, 2:] < -1e-9, -rays[:, 2:], np.nan)
        return self.mount.position[:2] + rays[:, :2] * (self.mount.height / descent)

    def sees(self, pixels: Points) -> Array:
        """Which of these pixels lie inside the image."""
        return np.all((pixels >= -0.5) & (pixels <= np.array(self.size) - 0.5), axis=1)


A380_FIN_CAMERA = Camera.from_fov((1280, 960), fov_deg=80, height=19.5, pitch_deg=20)
