"""A still's camera and the vehicle's place in its lane, from the two lines that bound that lane."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lane_core.arrays import Points
from lane_core.camera import Camera, Intrinsics
from lane_core.lane_state import LaneState
from lane_perception.lanes.first_guess import fit_circles
from lane_perception.metrics import at_rows
from steering_control.training.road_stills import MOUNT

USUAL_FOV_DEG, USUAL_LANE_WIDTH_M = 60.0, 3.5
"""If either is wrong, the road is only longer or wider than it was, and the angle suits what is drawn."""
FITTED_ROWS = 24
CAMERA_HEIGHTS_M = (0.95, 2.3)
HORIZONS = (0.15, 0.75)
"""As fractions of the frame's height."""
LARGEST_WIDTH_ERROR = 0.012
"""RMS, as a share of the lane's nearest width: how far the lines may be from converging evenly."""
SEEN_FROM_M, SEEN_TO_M, FITTED_TO_M = 11.0, 18.0, 24.0
LARGEST_FIT_ERROR_M = 0.07
LARGEST_OFFSET_M, LARGEST_HEADING_RAD = 1.5, 0.2

Pair = tuple[Points, Points]


def own_lines(lines: Sequence[Points]) -> Pair | None:
    """Left and right, each near to far. A line leans toward the camera, whichever way that points."""
    leans = []
    for line in lines:
        across, down = line[0] - line[len(line) // 3]
        leans.append(math.atan2(across, down))
    left = [index for index, lean in enumerate(leans) if lean < 0]
    right = [index for index, lean in enumerate(leans) if lean > 0]
    if not left or not right:
        return None
    return lines[max(left, key=leans.__getitem__)], lines[min(right, key=leans.__getitem__)]


def estimate_camera(pair: Pair, size: tuple[int, int]) -> Camera | None:
    """A lane narrows evenly to the horizon, even in a bend, at a rate that gives the camera's height."""
    top, bottom = max(line[-1, 1] for line in pair), min(line[0, 1] for line in pair)
    if bottom - top < FITTED_ROWS:
        return None
    rows = np.linspace(top, bottom, FITTED_ROWS + 2)[1:-1]
    widths = at_rows(pair[1], rows) - at_rows(pair[0], rows)
    if not np.all(widths > 0):
        return None
    widening, at_top = np.polyfit(rows, widths, 1).tolist()
    if widening <= 0 or np.std(widths - widening * rows) > LARGEST_WIDTH_ERROR * widths[-1]:
        return None
    lens, horizon = Intrinsics.from_fov(*size, math.radians(USUAL_FOV_DEG)), -at_top / widening
    pitch = math.atan((lens.cy - horizon) / lens.fy)
    height = USUAL_LANE_WIDTH_M * math.cos(pitch) / widening
    if CAMERA_HEIGHTS_M[0] < height < CAMERA_HEIGHTS_M[1] and HORIZONS[0] < horizon / size[1] < HORIZONS[1]:
        return Camera(lens, replace(MOUNT, height=height, pitch=pitch))
    return None


def lane_between(pair: Pair) -> LaneState | None:
    """From lines on the ground. None unless both are seen near and far, and are arcs about one centre."""
    lines = [line[:, 0] + 1j * line[:, 1] for line in pair]
    if not all(np.any(abs(line) < SEEN_FROM_M) and np.any(abs(line) > SEEN_TO_M) for line in lines):
        return None
    lines = [line[abs(line) < FITTED_TO_M] for line in lines]
    (left, right), direction, bend, _ = fit_circles(lines, MOUNT)
    for line, distance in zip(lines, (left, right), strict=True):
        ahead = line * np.exp(-1j * direction)
        aside = (2 * ahead.imag - bend * abs(ahead) ** 2) / (1 + abs(1 + 1j * bend * ahead))
        if np.sqrt(np.mean(np.square(aside - distance))) > LARGEST_FIT_ERROR_M:
            return None
    middle = (left + right) / 2
    if abs(middle) > LARGEST_OFFSET_M or abs(direction) > LARGEST_HEADING_RAD:
        return None
    return LaneState(True, -middle, -direction, bend / (1 - bend * middle), left - right)
