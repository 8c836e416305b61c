"""Draws a steering command: the wheel, and the path that it leads along."""

import math

import cv2
import numpy as np

from lane_core.arrays import Array, Image, Points
from lane_core.camera import Camera
from lane_core.drawing import BLACK, WHITE, draw_panel, draw_polyline, draw_ring, tint_polygon
from lane_core.polylines import left_normals
from lane_core.vehicle import CAR
from steering_control.logs.reader import STEERING_RATIO, UDACITY_FRAME_SIZE

PATH_COLOR = (255, 190, 40)
SALIENCY_COLOR = (40, 255, 40)
PATH_LENGTH_M = 20.0
SKETCH_CAMERA = Camera.from_fov(UDACITY_FRAME_SIZE, fov_deg=98, height=1.8, pitch_deg=8)
"""About the Udacity simulator's. It only serves to sketch the path where the camera is unknown."""


class SteeringWheel:
    """The displayed wheel eases toward the command. Easing the command itself would make the car weave."""

    def __init__(self) -> None:
        self._degrees: float | None = None

    def turn_toward(self, steering_angle: float) -> float:
        """The wheel's angle in radians, anticlockwise."""
        target = math.degrees(steering_angle) * STEERING_RATIO
        if self._degrees is None:
            self._degrees = target
        gap = target - self._degrees
        self._degrees += math.copysign(min(abs(gap) ** (2 / 3), abs(gap)), gap)
        return math.radians(self._degrees)


def predicted_path(curvature: float) -> Points:
    """The arc of the rear axle while this curvature is held, up to a quarter turn."""
    distances = np.linspace(0.0, min(PATH_LENGTH_M, math.pi / 2 / max(abs(curvature), 1e-9)), 40)
    turns = curvature * distances
    chords = distances * np.sinc(turns / math.tau)
    return np.column_stack([chords * np.cos(turns / 2), chords * np.sin(turns / 2)])


def draw_steering(
    image: Image,
    steering_angle: float,
    curvature: float,
    speed: float,
    camera: Camera | None,
    wheel: SteeringWheel,
) -> None:
    if not math.isfinite(steering_angle):
        return
    camera = (camera or SKETCH_CAMERA).resized(image.shape[1], image.shape[0])
    path = predicted_path(curvature)
    left, right = (
        camera.to_image(path + side * CAR.vehicle_width / 2 * left_normals(path)) for side in (1, -1)
    )
    tint_polygon(image, np.vstack([left, right[::-1]]), PATH_COLOR)
    for edge in (left, right):
        draw_polyline(image, edge, PATH_COLOR)
    _draw_wheel(image, wheel.turn_toward(steering_angle))
    side = "left" if steering_angle >= 0 else "right"
    draw_panel(image, [f"{abs(math.degrees(steering_angle)):.1f} deg {side}", f"{speed:.1f} m/s"])


def draw_saliency(image: Image, saliency: Array) -> None:
    share = np.clip(1.5 * saliency, 0, 0.85).astype(np.float32)
    image[:] = cv2.blendLinear(image, np.full_like(image, SALIENCY_COLOR), 1 - share, share)


def _draw_wheel(image: Image, turn: float) -> None:
    """In the top right corner, with three spokes and a mark at the top."""
    size = 80
    radius = size * image.shape[0] / 720
    hub = np.array([image.shape[1] - 1.3 * radius, 1.3 * radius])

    def rim(*degrees: float) -> Points:
        bearings = np.radians(degrees) + turn
        return hub - radius * np.column_stack([np.sin(bearings), np.cos(bearings)])

    for color, width in ((BLACK, 18), (WHITE, 10)):
        draw_ring(image, hub, color, size, width)
        for end in rim(-95, 95, 180):
            draw_polyline(image, np.array([hub, end]), color, width)
    draw_polyline(image, rim(-10, 0, 10), PATH_COLOR, 14)
