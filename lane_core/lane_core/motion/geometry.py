"""How a step of the camera moves the picture. Lengths are in camera heights, and axes are the vehicle's."""

import math

from lane_core.arrays import Array
from lane_core.motion.compiled import compiled, helper
from lane_core.motion.patches import EARLIER_X, EARLIER_Y, FLOW_X, FLOW_Y, WARP, X, Y

# A step: the camera's rotation, how far it went, and the direction in which it went: to the left, and upward
# from the ground. TILT and BANK are the ground's rise ahead and to the left, where the mount has it level.
ROLL, PITCH, YAW, DISTANCE, SIDEWAYS, CLIMB, TILT, BANK = range(8)
PARAMETERS = 8
LEAST_DEPTH = 0.05

Vector = tuple[float, float, float]
Matrix = tuple[Vector, Vector, Vector]


@helper
def _apply(matrix: Matrix, x: float, y: float, z: float) -> Vector:
    first, second, third = matrix
    return (
        first[0] * x + first[1] * y + first[2] * z,
        second[0] * x + second[1] * y + second[2] * z,
        third[0] * x + third[1] * y + third[2] * z,
    )


@helper
def _turned(row: Array, step: Array) -> Vector:
    x, y, z = row[0], row[1], row[2]
    cos, sin = math.cos(step[YAW]), math.sin(step[YAW])
    x, y = cos * x + sin * y, cos * y - sin * x
    cos, sin = math.cos(step[PITCH]), math.sin(step[PITCH])
    z, x = cos * z + sin * x, cos * x - sin * z
    cos, sin = math.cos(step[ROLL]), math.sin(step[ROLL])
    return x, cos * y + sin * z, cos * z - sin * y


@helper
def earlier_projection(to_pixels: Array, step: Array) -> Matrix:
    """From directions in the vehicle's present axes to homogeneous pixels of the earlier picture."""
    return _turned(to_pixels[0], step), _turned(to_pixels[1], step), _turned(to_pixels[2], step)


@helper
def ray_at(to_rays: Array, x: float, y: float) -> Vector:
    return (
        to_rays[0, 0] * x + to_rays[0, 1] * y + to_rays[0, 2],
        to_rays[1, 0] * x + to_rays[1, 1] * y + to_rays[1, 2],
        to_rays[2, 0] * x + to_rays[2, 1] * y + to_rays[2, 2],
    )


@helper
def heading_of(step: Array) -> Vector:
    forward = math.cos(step[SIDEWAYS])
    return forward, math.sin(step[SIDEWAYS]), (step[TILT] + step[CLIMB]) * forward


@helper
def ground_nearness(step: Array, ray: Vector) -> float:
    """One over the ray's length to the ground; zero above the horizon."""
    return max(step[TILT] * ray[0] + step[BANK] * ray[1] - ray[2], 0.0)


@helper
def shifted(ray: Vector, heading: Vector, parallax: float) -> Vector:
    """The direction of a point from where the camera was. `parallax` is the distance gone over its depth."""
    return ray[0] + heading[0] * parallax, ray[1] + heading[1] * parallax, ray[2] + heading[2] * parallax


@helper
def to_pixel(projection: Matrix, direction: Vector) -> Vector:
    """With the depth, which is kept in front of the camera."""
    x, y, depth = _apply(projection, direction[0], direction[1], direction[2])
    depth = max(depth, LEAST_DEPTH)
    return x / depth, y / depth, depth


@compiled
def predict(to_rays: Array, to_pixels: Array, step: Array, matches: Array) -> None:
    """Sets each match's earlier place and warp: those of the ground or, above it, of the far distance."""
    projection, heading = earlier_projection(to_pixels, step), heading_of(step)
    for index in range(matches.shape[0]):
        match = matches[index]
        for axis in range(-1, 2):
            ray = ray_at(to_rays, match[X] + (axis == 0), match[Y] + (axis == 1))
            x, y, _ = to_pixel(projection, shifted(ray, heading, step[DISTANCE] * ground_nearness(step, ray)))
            if axis < 0:
                match[EARLIER_X], match[EARLIER_Y] = x, y
                match[FLOW_X], match[FLOW_Y] = x - match[X], y - match[Y]
            else:
                match[WARP + axis], match[WARP + 2 + axis] = x - match[EARLIER_X], y - match[EARLIER_Y]


@helper
def flow(projection: Matrix, pixel: Vector, x: float, y: float, z: float) -> tuple[float, float]:
    """How a pixel moves when its direction changes by (x, y, z)."""
    across, down, deeper = _apply(projection, x, y, z)
    return (across - pixel[0] * deeper) / pixel[2], (down - pixel[1] * deeper) / pixel[2]
