"""One Gauss-Newton round towards the step that best explains a set of matches.

A match is of the ground, which gives the step its length; or of other scenery, whose depth is unknown and
which gives only rotation and direction; or it is a stray. The first two differ only in how far the parallax
may depart from the ground's. Each round weighs the three by their likelihood.
"""

import math

from lane_core.arrays import Array
from lane_core.motion.compiled import compiled, helper
from lane_core.motion.geometry import (
    BANK,
    CLIMB,
    DISTANCE,
    PARAMETERS,
    PITCH,
    ROLL,
    SIDEWAYS,
    TILT,
    YAW,
    Matrix,
    Vector,
    earlier_projection,
    flow,
    ground_nearness,
    heading_of,
    ray_at,
    shifted,
    to_pixel,
)
from lane_core.motion.patches import (
    CORNER_PX,
    COV_XY,
    EARLIER_X,
    EARLIER_Y,
    FOUND,
    STATUS,
    VAR_X,
    VAR_Y,
    X,
    Y,
)

# A match's verdict: the probabilities that it is ground and other scenery; whether the ground would explain
# it; the deviations by which a step of one height would move the ground there; how many heights to the left
# that ground lies; and how likely it is to be in view, rather than hidden by something that stands on it.
GROUND, SCENERY, FITS_GROUND, SENSITIVITY, ASIDE, ROAD_SHARE = range(6)
VERDICTS = 6

ROUGHNESS, ROUGHNESS_AHEAD, ROUGHNESS_ASIDE, ROUGHEST = 0.01, 0.002, 0.02, 0.3
"""How far the ground departs from a plane: at the vehicle, per height ahead, and per squared height aside."""
SHARE_AHEAD, ROAD_HALF_WIDTH = 0.8, 2.0
NEAREST_SCENERY = 5.0
DEEPEST_SHARE, HORIZON_NEARNESS = 0.2, 0.02
"""Little lies beneath the ground, and nothing beyond the horizon."""
STRAY_PX, STRAY_SHARE = 6.0, 0.5
DEGREES_OF_FREEDOM = 4.0
"""Of the Student distribution that errors follow. A match with a smaller squared error than this fits."""
SHAKE_PX = 0.25
"""What vibration alone moves a patch by."""
LENGTHWISE_SINE = 0.25
"""An edge this close to the flow's direction seems to show the distance only because its angle is inexact."""
LEAST_WEIGHT = 0.02

Flow = tuple[float, float]


@compiled
def accumulate(
    to_rays: Array,
    to_pixels: Array,
    step: Array,
    matches: Array,
    blur: float,
    normal: Array,
    jacobian: Array,
    verdicts: Array,
) -> None:
    """Adds to the normal equations, whose last column is the right-hand side, and fills `verdicts`.

    `blur` widens every match, in pixels, while the step is still rough. `jacobian` is scratch space.
    """
    projection, heading, distance = earlier_projection(to_pixels, step), heading_of(step), step[DISTANCE]
    for index in range(matches.shape[0]):
        match, verdict = matches[index], verdicts[index]
        ray = ray_at(to_rays, match[X], match[Y])
        nearness = ground_nearness(step, ray)
        pixel = to_pixel(projection, shifted(ray, heading, distance * nearness))
        error = match[EARLIER_X] - pixel[0], match[EARLIER_Y] - pixel[1]
        along = flow(projection, pixel, heading[0], heading[1], heading[2])
        along_squared = along[0] * along[0] + along[1] * along[1]
        xx, xy, yy = match[VAR_X] + blur * blur, match[COV_XY], match[VAR_Y] + blur * blur
        determinant = xx * yy - xy * xy
        # More parallax moves the match along its epipolar line. It asks for pull / sharpness more.
        sharpness, pull = _weighed(along, along, xx, xy, yy), _weighed(along, error, xx, xy, yy)
        ahead, aside = ray[0] / (nearness + 1e-3), ray[1] / (nearness + 1e-3)
        road_share = SHARE_AHEAD / (1 + aside * aside / ROAD_HALF_WIDTH**2) if nearness > 0 else 0.0
        verdict[SENSITIVITY] = nearness / math.sqrt(1 / sharpness + SHAKE_PX**2 / along_squared)
        verdict[ASIDE], verdict[ROAD_SHARE] = aside, road_share
        if match[STATUS] != FOUND:
            continue

        roughness = min(ROUGHNESS + ROUGHNESS_AHEAD * abs(ahead) + ROUGHNESS_ASIDE * aside * aside, ROUGHEST)
        ground_stddev, scenery_stddev = distance * nearness * roughness, distance / NEAREST_SCENERY
        ground_variance, scenery_variance = ground_stddev * ground_stddev, scenery_stddev * scenery_stddev
        ground_share = road_share / math.sqrt(1 + ground_variance * sharpness)
        scenery_share = (1 - road_share) / math.sqrt(1 + scenery_variance * sharpness)
        if pull * distance < 0:
            deepest = DEEPEST_SHARE * distance * (nearness + HORIZON_NEARNESS)
            scenery_variance = min(scenery_variance, deepest * deepest)
        misfit = _weighed(error, error, xx, xy, yy)
        ground_fit = _fit(misfit, pull, sharpness, ground_variance)
        scenery_fit = _fit(misfit, pull, sharpness, scenery_variance)
        ground, scenery = ground_share * ground_fit**3, scenery_share * scenery_fit**3
        stray = STRAY_SHARE * math.sqrt(determinant / ((xx + STRAY_PX**2) * (yy + STRAY_PX**2) - xy * xy))
        total = ground + scenery + stray
        verdict[GROUND], verdict[SCENERY], verdict[FITS_GROUND] = (
            ground / total,
            scenery / total,
            ground_fit > 0.5,
        )

        is_lengthwise = sharpness * determinant / (xx + yy) < LENGTHWISE_SINE**2 * along_squared
        shows_distance = xx + yy < CORNER_PX**2 or not is_lengthwise
        for kind in range(GROUND, SCENERY + 1):
            weight = verdict[kind] * (ground_fit if kind == GROUND else scenery_fit)
            if weight < LEAST_WEIGHT:
                continue
            variance = ground_variance if kind == GROUND else scenery_variance
            parallax = distance * nearness + pull * variance / (1 + variance * sharpness)
            _differentiate(projection, ray, heading, parallax, jacobian)
            for axis in range(2):
                per_parallax = along[axis] if kind == GROUND and shows_distance else 0.0
                jacobian[DISTANCE, axis] = per_parallax * nearness
                jacobian[TILT, axis] = jacobian[CLIMB, axis] + per_parallax * distance * ray[0]
                jacobian[BANK, axis] = per_parallax * distance * ray[1]
                jacobian[PARAMETERS, axis] = error[axis]
            x, y = along
            _add(
                normal, jacobian, weight, xx + variance * x * x, xy + variance * x * y, yy + variance * y * y
            )


@helper
def _weighed(first: Flow, second: Flow, xx: float, xy: float, yy: float) -> float:
    """The product of two vectors through the inverse of a covariance."""
    crossed = first[0] * second[1] + first[1] * second[0]
    return (first[0] * second[0] * yy - crossed * xy + first[1] * second[1] * xx) / (xx * yy - xy * xy)


@helper
def _fit(misfit: float, pull: float, sharpness: float, variance: float) -> float:
    """From 1 to 0, once a parallax of this variance has explained what it can. Its cube is a density."""
    rest = misfit - pull * pull * variance / (1 + variance * sharpness)
    return 1 / (1 + rest / DEGREES_OF_FREEDOM)


@helper
def _differentiate(
    projection: Matrix, ray: Vector, heading: Vector, parallax: float, jacobian: Array
) -> None:
    """How the earlier pixel moves with the step's rotation and direction."""
    x, y, z = shifted(ray, heading, parallax)
    pixel = to_pixel(projection, (x, y, z))
    jacobian[ROLL, 0], jacobian[ROLL, 1] = flow(projection, pixel, 0.0, -z, y)
    jacobian[PITCH, 0], jacobian[PITCH, 1] = flow(projection, pixel, z, 0.0, -x)
    jacobian[YAW, 0], jacobian[YAW, 1] = flow(projection, pixel, -y, x, 0.0)
    backward, leftward = -heading[1] * parallax, heading[0] * parallax
    jacobian[SIDEWAYS, 0], jacobian[SIDEWAYS, 1] = flow(projection, pixel, backward, leftward, 0.0)
    jacobian[CLIMB, 0], jacobian[CLIMB, 1] = flow(projection, pixel, 0.0, 0.0, parallax)


@helper
def _add(normal: Array, jacobian: Array, weight: float, xx: float, xy: float, yy: float) -> None:
    """Adds one match of this covariance."""
    weight /= xx * yy - xy * xy
    for row in range(PARAMETERS):
        across = weight * (yy * jacobian[row, 0] - xy * jacobian[row, 1])
        down = weight * (xx * jacobian[row, 1] - xy * jacobian[row, 0])
        for column in range(PARAMETERS + 1):
            normal[row, column] += across * jacobian[column, 0] + down * jacobian[column, 1]
