"""How far and how large a road user is, from one sighting."""

import math
from typing import NamedTuple

from lane_perception.objects.kinds import Build
from lane_perception.objects.sighting import Sighting

TILT_STDDEV = math.radians(0.9)
"""Between the plane under the vehicle and the ground under a road user, with any error in the pitch."""
SCALE_MODEL_HEIGHT_M = 0.5
"""A lower camera may be among models of any scale."""
SURE_CONTACT, SURE_MODEL_CONTACT = 0.12, 0.6
"""The relative errors under which the ground contact overrules the kind's size, on roads and among models."""
MISFIT_SIGMAS = 3.0
UNKNOWN_SPREAD = 0.5
"""Of a size about which the kind says nothing."""
THINNEST = 0.5
"""As a share of the kind's width: what is left of a box when its flank has been taken off."""


class Guess(NamedTuple):
    distance: float
    """Along x, from the camera to the nearest face."""
    scale: float
    """Exactly one, unless the ground contact shows that it is not of its kind's size."""
    height_spread: float
    width: float
    width_spread: float


def first_guess(seen: Sighting, build: Build, camera_height: float, heading: float) -> Guess:
    flank = build.flank_length * abs(seen.flank(heading))
    by_height = build.height / (seen.bottom - seen.top)
    by_width = (build.width + flank) / (seen.left - seen.right)
    # What is partly hidden looks smaller, and so further off, than it is.
    depth = by_height if seen.has_height else min(by_height, by_width)
    scale, height_spread, width_spread = 1.0, build.height_spread, build.width_spread
    if _contact_overrules(seen, depth, build, camera_height):
        scale = camera_height / seen.bottom / depth
        height_spread = width_spread = UNKNOWN_SPREAD
    elif seen.bottom_hidden and seen.bottom > 0:
        depth = min(depth, camera_height / seen.bottom)
    width = build.width
    if seen.has_height and seen.has_width:
        seen_width = max(depth * (seen.left - seen.right) - flank, THINNEST * width)
        if abs(math.log(seen_width / width)) > MISFIT_SIGMAS * math.hypot(width_spread, height_spread):
            width, width_spread = seen_width, UNKNOWN_SPREAD  # It is turned, or seen from its side.
    distance = max(depth - build.overhang, depth / 2)
    return Guess(scale * distance, scale, height_spread, scale * width, width_spread)


def _contact_overrules(seen: Sighting, depth_by_size: float, build: Build, camera_height: float) -> bool:
    among_models = camera_height < SCALE_MODEL_HEIGHT_M
    if seen.bottom * (SURE_MODEL_CONTACT if among_models else SURE_CONTACT) < TILT_STDDEV:
        return False
    further_by = math.log(camera_height / seen.bottom / depth_by_size)
    if seen.bottom_hidden and further_by > 0:
        return False
    if among_models and not seen.bottom_hidden:
        return True
    return abs(further_by) > MISFIT_SIGMAS * math.hypot(build.height_spread, TILT_STDDEV / seen.bottom)
