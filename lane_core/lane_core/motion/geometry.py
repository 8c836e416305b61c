"""How the camera's step moves the picture, and the step that best explains a set of matches.

A match is of the ground, which gives the step its length; or of something else that stands still, whose
depth is unknown and which gives only rotation and direction; or of neither. Each Gauss-Newton round weighs
the three by their likelihood. Lengths are in camera heights, and axes are those of the vehicle.
"""

import math

import numpy as np

from lane_core.arrays import Array
from lane_core.motion.patches import (
    COV_XY,
    EARLIER_X,
    EARLIER_Y,
    FOUND,
    STATUS,
    VAR_X,
    VAR_Y,
    X,
    Y,
    compiled,
)

# A step: the camera's rotation, how far it went, and the direction in which it went: to the left, and upward
# from the ground. TILT and BANK are the ground's rise ahead and to the left, where the mount has it level.
ROLL, PITCH, YAW, DISTANCE, SIDEWAYS, CLIMB, TILT, BANK = range(8)
PARAMETERS = 8
# A match's verdict: the probabilities that it is ground and other scenery, the deviations by which a step of
# one height would move the ground there, and how likely its place is to be road.
GROUND, SCENERY, SENSITIVITY, ROAD_SHARE = range(4)

ROUGHNESS, ROUGHNESS_AHEAD, ROUGHNESS_ASIDE = 0.01, 0.002, 0.02
"""How far the ground strays from a plane: at the vehicle, and per height ahead and aside (squared)."""
ROAD_HALF_WIDTH = 2.0
NEAREST_SCENERY = 5.0
STRAY_PX, STRAY_SHARE = 6.0, 0.5
DEGREES_OF_FREEDOM = 4.0

Vector = tuple[float, float, float]


@compiled
def _apply(matrix: Array, x: float, y: float, z: float) -> Vector:
    return (
        matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z,
        matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z,
        matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z,
    )


@compiled
def _earlier_projection(to_pixels: Array, step: Array) -> Array:
    """From directions in today's vehicle axes to homogeneous pixels of the earlier picture."""
    projection = np.empty((3, 3))
    for row in range(3):
        x, y, z = to_pixels[row, 0], to_pixels[row, 1], to_pixels[row, 2]
        cos, sin = math.cos(step[YAW]), math.sin(step[YAW])
        x, y = cos * x + sin * y, cos * y - sin * x
        cos, sin = math.cos(step[PITCH]), math.sin(step[PITCH])
        z, x = cos * z + sin * x, cos * x - sin * z
        cos, sin = math.cos(step[ROLL]), math.sin(step[ROLL])
        y, z = cos * y + sin * z, cos * z - sin * y
        projection[row, 0], projection[row, 1], projection[row, 2] = x, y, z
    return projection


@compiled
def _nearness(step: Array, ray: Vector) -> float:
    """One over the ray's length to the ground; zero above the horizon."""
    return max(step[TILT] * ray[0] + step[BANK] * ray[1] - ray[2], 0.0)


@compiled
def _shifted(step: Array, ray: Vector, parallax: float) -> Vector:
    """The direction of a point from where the camera was. `parallax` is the distance gone over its depth."""
    forward = math.cos(step[SIDEWAYS]) * parallax
    return (
        ray[0] + forward,
        ray[1] + math.sin(step[SIDEWAYS]) * parallax,
        ray[2] + (step[TILT] + step[CLIMB]) * forward,
    )


@compiled
def _pixel(projection: Array, direction: Vector) -> Vector:
    """With the depth, which is kept in front of the camera."""
    x, y, depth = _apply(projection, direction[0], direction[1], direction[2])
    depth = max(depth, 0.05)
    return x / depth, y / depth, depth


@compiled
def predict(to_rays: Array, to_pixels: Array, step: Array, matches: Array, warps: Array) -> None:
    """Sets each match's earlier place and warp: those of the ground or, above it, of the far distance."""
    projection = _earlier_projection(to_pixels, step)
    for index in range(len(matches)):
        match = matches[index]
        for axis in range(-1, 2):
            ray = _apply(to_rays, match[X] + (axis == 0), match[Y] + (axis == 1), 1.0)
            x, y, _ = _pixel(projection, _shifted(step, ray, step[DISTANCE] * _nearness(step, ray)))
            if axis < 0:
                match[EARLIER_X], match[EARLIER_Y] = x, y
            else:
                warps[index, axis], warps[index, 2 + axis] = x - match[EARLIER_X], y - match[EARLIER_Y]


@compiled
def _flow(projection: Array, pixel: Vector, x: float, y: float, z: float) -> tuple[float, float]:
    """How a pixel moves when its direction changes by (x, y, z)."""
    across, down, deeper = _apply(projection, x, y, z)
    return (across - pixel[0] * deeper) / pixel[2], (down - pixel[1] * deeper) / pixel[2]


@compiled
def _whiten(xx: float, xy: float, yy: float) -> Vector:
    """The lower triangular matrix that turns errors of this covariance into independent unit ones."""
    first = 1 / math.sqrt(xx)
    second = 1 / math.sqrt(max(yy - xy * xy / xx, 1e-9))
    return first, -xy / xx * second, second


@compiled
def accumulate(
    to_rays: Array, to_pixels: Array, step: Array, matches: Array, blur: float, normal: Array, verdicts: Array
) -> None:
    """Fills the normal equations, whose last column is the right-hand side, for one round from `step`.

    `blur` widens every match, in pixels, while the step is still rough.
    """
    projection = _earlier_projection(to_pixels, step)
    jacobian = np.zeros((PARAMETERS + 1, 2))
    distance = step[DISTANCE]
    heading = _shifted(step, (0.0, 0.0, 0.0), 1.0)
    for row in range(PARAMETERS):
        for column in range(PARAMETERS + 1):
            normal[row, column] = 0.0
    for index in range(len(matches)):
        match = matches[index]
        ray = _apply(to_rays, match[X], match[Y], 1.0)
        nearness = _nearness(step, ray)
        pixel = _pixel(projection, _shifted(step, ray, distance * nearness))
        error_x, error_y = match[EARLIER_X] - pixel[0], match[EARLIER_Y] - pixel[1]
        along_x, along_y = _flow(projection, pixel, heading[0], heading[1], heading[2])
        xx, xy, yy = match[VAR_X] + blur * blur, match[COV_XY], match[VAR_Y] + blur * blur
        a, b, c = _whiten(xx, xy, yy)
        sharpness = (a * along_x) ** 2 + (b * along_x + c * along_y) ** 2
        verdicts[index, GROUND] = verdicts[index, SCENERY] = 0.0
        verdicts[index, SENSITIVITY] = math.sqrt(sharpness) * nearness
        ahead, aside = ray[0] / (nearness + 1e-3), ray[1] / (nearness + 1e-3)
        ground_share = 0.8 / (1 + (aside / ROAD_HALF_WIDTH) ** 2) if nearness > 0 else 0.0
        verdicts[index, ROAD_SHARE] = ground_share
        if match[STATUS] != FOUND:
            continue
        # The parallax that the match itself suggests, beyond the ground's, is pull / sharpness.
        pull = a * a * along_x * error_x + (b * along_x + c * along_y) * (b * error_x + c * error_y)
        misfit = (a * error_x) ** 2 + (b * error_x + c * error_y) ** 2
        roughness = ROUGHNESS + ROUGHNESS_AHEAD * abs(ahead) + ROUGHNESS_ASIDE * aside * aside
        ground_spread = (distance * nearness * min(roughness, 0.3)) ** 2
        scenery_spread = (distance / NEAREST_SCENERY) ** 2
        # Nothing lies beneath the ground or beyond the horizon.
        if pull * distance < 0:
            scenery_spread = min(scenery_spread, (0.2 * distance * (nearness + 0.02)) ** 2)
        ground_misfit = misfit - pull * pull * ground_spread / (1 + ground_spread * sharpness)
        scenery_misfit = misfit - pull * pull * scenery_spread / (1 + scenery_spread * sharpness)
        ground_fit = 1 / (1 + ground_misfit / DEGREES_OF_FREEDOM)
        scenery_fit = 1 / (1 + scenery_misfit / DEGREES_OF_FREEDOM)
        ground = ground_share * ground_fit**3 / math.sqrt(1 + ground_spread * sharpness)
        scenery = (
            (1 - ground_share) * scenery_fit**3 / math.sqrt(1 + (distance / NEAREST_SCENERY) ** 2 * sharpness)
        )
        stray = STRAY_SHARE / (a * c * math.sqrt((xx + STRAY_PX**2) * (yy + STRAY_PX**2) - xy * xy))
        total = ground + scenery + stray
        verdicts[index, GROUND], verdicts[index, SCENERY] = ground / total, scenery / total
        for kind in range(2):
            weight = verdicts[index, kind] * (scenery_fit if kind else ground_fit)
            if weight < 0.02:
                continue
            spread = scenery_spread if kind else ground_spread
            parallax = distance * nearness + pull * spread / (1 + spread * sharpness)
            x, y, z = _shifted(step, ray, parallax)
            place = _pixel(projection, (x, y, z))
            jacobian[ROLL, 0], jacobian[ROLL, 1] = _flow(projection, place, 0.0, -z, y)
            jacobian[PITCH, 0], jacobian[PITCH, 1] = _flow(projection, place, z, 0.0, -x)
            jacobian[YAW, 0], jacobian[YAW, 1] = _flow(projection, place, -y, x, 0.0)
            jacobian[SIDEWAYS, 0], jacobian[SIDEWAYS, 1] = _flow(
                projection, place, -heading[1] * parallax, heading[0] * parallax, 0.0
            )
            jacobian[CLIMB, 0], jacobian[CLIMB, 1] = _flow(projection, place, 0.0, 0.0, parallax)
            for axis in range(2):
                along = 0.0 if kind else along_y if axis else along_x
                jacobian[DISTANCE, axis] = along * nearness
                jacobian[TILT, axis] = jacobian[CLIMB, axis] + along * distance * ray[0]
                jacobian[BANK, axis] = along * distance * ray[1]
            jacobian[PARAMETERS, 0], jacobian[PARAMETERS, 1] = error_x, error_y
            d, e, f = _whiten(
                xx + spread * along_x * along_x,
                xy + spread * along_x * along_y,
                yy + spread * along_y * along_y,
            )
            for row in range(PARAMETERS + 1):
                jacobian[row, 1] = e * jacobian[row, 0] + f * jacobian[row, 1]
                jacobian[row, 0] *= d
            for row in range(PARAMETERS):
                first, second = weight * jacobian[row, 0], weight * jacobian[row, 1]
                for column in range(PARAMETERS + 1):
                    normal[row, column] += first * jacobian[column, 0] + second * jacobian[column, 1]
