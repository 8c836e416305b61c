"""The line-width map: stripes as wide as paint, brighter in one plane than the pavement on both sides.

Rows are scanned for lines along the view, and columns for lines across it.
"""

import math

import numpy as np

from lane_core.arrays import Array
from taxiway_scene.compiled import compiled, pixels_per_metre, unit
from taxiway_scene.maps.channels import Channels, brightness
from taxiway_scene.maps.marks import MARK, MOST_MARKS, sobel
from taxiway_scene.maps.top_view import TopView

# Pavement is looked for at two distances: beside one stripe, and beside a group of them.
BESIDE_STRIPE_M, BESIDE_GROUP_M = 0.25, 1.4
SLANT, SLANT_SCALE = 0.35, 35.0
"""Rows to a column, and pixels to a metre. A near bend slants so in a low view, and spans many rows."""
NARROWEST_M, WIDEST_M = 0.15, 2.4
UNREACHABLE = 10_000
FRINGE_RATIO = 2.0
LEAST_SQUARENESS, LEAST_PARALLEL = 0.55, 0.6  # Cosines: of a normal to the scan, and between two flanks.
OUTER_STRIPE_WEIGHT = 0.45
"""Too light for a cluster to be born there, but enough to follow the branches of a fork."""
BLUR_PX = 2.0
"""The width of the thinnest line, after the lens and our smoothing."""


def find_ridges(channels: Channels, plane: Array, view: TopView, floor: float, share: float) -> Array:
    """A ridge must rise by `floor` levels, and by `share` of its row's brightness if it fills a pixel."""
    typical = channels.row_levels.dim
    yellow, smooth, found = channels.yellow, channels.smooth, []
    for scales, dx, dy in ((view.columns_per_metre, 1, 0), (view.rows_per_metre, 0, 1)):
        flanks = (scales[:, None] * (BESIDE_STRIPE_M, BESIDE_GROUP_M) + (2.5, 5.0)).astype(np.int64)
        if dy:
            slanted = SLANT * BESIDE_GROUP_M * view.columns_per_metre
            flanks[:, 1] = np.maximum(flanks[:, 1], slanted * (view.columns_per_metre > SLANT_SCALE))
        floors = np.maximum(share * typical * np.minimum(NARROWEST_M * scales / BLUR_PX, 1), floor)
        if dx:  # Every second row is plenty for a line that is several pixels wide.
            floors[1::2][scales[1::2] * NARROWEST_M > BLUR_PX] = UNREACHABLE
        peaks, step = view.scratch("flags", np.bool_), dx + dy * plane.shape[1]
        _flag_peaks(plane.ravel(), channels.grass.ravel(), flanks * step, step, floors, peaks)
        places = places_of(peaks, 4 * MOST_MARKS)
        marks = np.empty(min(len(places), MOST_MARKS // 2), MARK)
        count = _measure(places, plane, yellow, smooth, dx, dy, flanks, view.to_ground, floors, marks)
        marks = marks[:count]
        marks["weight"] = np.where(_outer_stripes(marks, dx), OUTER_STRIPE_WEIGHT, 1.0)
        found.append(marks.view(np.float32))
    return np.concatenate(found).view(MARK)


def places_of(flags: Array, most: int) -> Array:
    """The flat indices of the flagged pixels, thinned evenly to bound the time spent on them."""
    places = np.flatnonzero(flags)
    return np.ascontiguousarray(places[:: len(places) // most + 1])


def _outer_stripes(marks: Array, along_rows: int) -> Array:
    """Wherever three lie side by side, evenly spaced and of like contrast, as in an enhanced centre line."""
    scan, place = (marks["y"], marks["x"]) if along_rows else (marks["x"], marks["y"])
    position = scan * 1e4 + place.astype(float)
    order = np.argsort(position, kind="stable")
    breadth = (marks["width"] / np.abs(marks["nx" if along_rows else "ny"]))[order]
    gaps, contrast = np.diff(position[order]), marks["contrast"][order]
    close = (gaps < 1.5 * (breadth[1:] + breadth[:-1])) & _alike(contrast, 3.0)
    middle = np.flatnonzero(close[1:] & close[:-1] & _alike(gaps, 1.6)) + 1
    outer = np.zeros(len(marks), bool)
    outer[order[middle - 1]] = outer[order[middle + 1]] = True
    outer[order[middle]] = False
    return outer


def _alike(values: Array, ratio: float) -> Array:
    """Whether each is within this ratio of the next."""
    return (values[1:] < ratio * values[:-1]) & (values[:-1] < ratio * values[1:])


@compiled
def shifted_row(flat: Array, start: int, shift: int, width: int) -> Array:
    """A row of a flattened image, moved by `shift` but held inside the image."""
    moved = start + shift
    if moved < 0 or moved + width > len(flat):
        moved = min(max(moved, 0), len(flat) - width)
    return flat[moved : moved + width]


@compiled
def _flag_peaks(plane: Array, grass: Array, flanks: Array, step: int, floors: Array, peaks: Array) -> None:
    """A test without branches, which the compiler runs on many pixels at once."""
    height, width = peaks.shape
    for row in range(height):
        start, near, far = row * width, flanks[row, 0], flanks[row, 1]
        here, flags, floor = plane[start : start + width], peaks[row], np.int16(floors[row])
        before, after = shifted_row(plane, start, -step, width), shifted_row(plane, start, step, width)
        near_a, near_b = shifted_row(plane, start, -near, width), shifted_row(plane, start, near, width)
        far_a, far_b = shifted_row(plane, start, -far, width), shifted_row(plane, start, far, width)
        grass_a, grass_b = shifted_row(grass, start, -near, width), shifted_row(grass, start, near, width)
        verge_a, verge_b = shifted_row(grass, start, -far, width), shifted_row(grass, start, far, width)
        for i in range(width):
            needed = np.int16(max(min(near_a[i], far_a[i]), min(near_b[i], far_b[i])) + floor)
            paved = ((grass_a[i] & verge_a[i]) | (grass_b[i] & verge_b[i])) == 0
            flags[i] = (here[i] > needed) & (here[i] >= before[i]) & (here[i] > after[i]) & paved


@compiled
def _flank(plane: Array, x: int, y: int, dx: int, dy: int, near: int, far: int) -> tuple[int, int]:
    """The lower of the two places where pavement is looked for."""
    right, bottom = plane.shape[1] - 1, plane.shape[0] - 1
    x1, y1 = min(max(x + near * dx, 0), right), min(max(y + near * dy, 0), bottom)
    x2, y2 = min(max(x + far * dx, 0), right), min(max(y + far * dy, 0), bottom)
    return (x1, y1) if plane[y1, x1] < plane[y2, x2] else (x2, y2)


@compiled
def _is_fringe(plane: Array, x: int, y: int, dx: int, dy: int, reach: int, level: float) -> bool:
    """Compression leaves faint echoes beside strong paint."""
    for distance in range(-reach, reach + 1, 2):
        u = min(max(x + distance * dx, 0), plane.shape[1] - 1)
        v = min(max(y + distance * dy, 0), plane.shape[0] - 1)
        if plane[v, u] > level:
            return True
    return False


@compiled
def _distance_to_level(plane: Array, x: int, y: int, dx: int, dy: int, level: float, limit: int) -> float:
    """How far the plane stays above `level`; −1 if that is too far or (x, y) is not the summit."""
    summit = last = plane[y, x]
    for distance in range(1, limit + 1):
        u, v = x + distance * dx, y + distance * dy
        if not (0 <= u < plane.shape[1] and 0 <= v < plane.shape[0]):
            break
        value = plane[v, u]
        if value > summit or (value == summit and dx + dy > 0):
            break
        if value < level:
            return distance - (level - value) / (last - value)
        last = value
    return -1.0


@compiled
def _measure(
    places: Array,
    plane: Array,
    yellow: Array,
    smooth: Array,
    dx: int,
    dy: int,
    flanks: Array,
    to_ground: Array,
    floors: Array,
    marks: Array,
) -> int:
    """Fill `marks` from the peaks that have a line's profile, nearest first, and return how many."""
    count = 0
    for place in places[::-1]:
        y, x = divmod(place, plane.shape[1])
        near, far = flanks[y, 0], flanks[y, 1]
        ax, ay = _flank(plane, x, y, -dx, -dy, near, far)
        bx, by = _flank(plane, x, y, dx, dy, near, far)
        contrast = float(plane[y, x] - max(plane[ay, ax], plane[by, bx]))
        if contrast <= floors[y] or count == len(marks):
            continue
        level = plane[y, x] - contrast / 2
        if _is_fringe(plane, x, y, dx, dy, min(near + 5, 14), plane[y, x] + FRINGE_RATIO * contrast):
            continue
        ahead = _distance_to_level(plane, x, y, dx, dy, level, 2 * far)
        behind = _distance_to_level(plane, x, y, -dx, -dy, level, 2 * far) if ahead > 0 else -1.0
        if behind < 0:
            continue
        forth, back = int(ahead + 0.5), int(behind + 0.5)
        rise_x, rise_y = sobel(plane, x - back * dx, y - back * dy)
        fall_x, fall_y = sobel(plane, x + forth * dx, y + forth * dy)
        nx, ny = unit(rise_x - fall_x, rise_y - fall_y)
        square = abs(nx * dx + ny * dy)
        width = (ahead + behind) * square
        (ux, uy), (vx, vy) = unit(rise_x, rise_y), unit(fall_x, fall_y)
        # The other scan measures a line better if this one only grazes it. A corner's sides are not parallel.
        if square < LEAST_SQUARENESS or (width > 2 * BLUR_PX and ux * vx + uy * vy > -LEAST_PARALLEL):
            continue
        scale = pixels_per_metre(to_ground, float(x), float(y), nx, ny)
        ax, ay = _flank(yellow, x, y, -dx, -dy, near, far)
        bx, by = _flank(yellow, x, y, dx, dy, near, far)
        pavement = (brightness(smooth, ax, ay) + brightness(smooth, bx, by)) / 2
        if not 0.9 < width < WIDEST_M * scale + 2 * BLUR_PX:
            continue
        mark = marks[count]
        mark.x, mark.y = x + dx * (ahead - behind) / 2, y + dy * (ahead - behind) / 2
        mark.nx, mark.ny, mark.width, mark.scale = nx, ny, width, scale
        one = brightness(smooth, x - far * dx, y - far * dy)
        other = brightness(smooth, x + far * dx, y + far * dy)
        mark.darker, mark.lighter = min(one, other), max(one, other)
        mark.contrast, mark.brightness = contrast, smooth[y, x, 2]
        # A clean stripe of the least contrast has a gradient of about a third of it on each flank.
        mark.sobel = 1.5 * math.hypot(rise_x - fall_x, rise_y - fall_y) / floors[y]
        mark.blue = _balanced(smooth, x, y, ax, ay, bx, by, 0, pavement)
        mark.green = _balanced(smooth, x, y, ax, ay, bx, by, 1, pavement)
        mark.red = _balanced(smooth, x, y, ax, ay, bx, by, 2, pavement)
        count += 1
    return count


@compiled
def _balanced(
    smooth: Array, x: int, y: int, ax: int, ay: int, bx: int, by: int, channel: int, pavement: float
) -> float:
    """One channel less the pavement's, under the light that would make the pavement grey."""
    beside = (float(smooth[ay, ax, channel]) + float(smooth[by, bx, channel])) / 2
    return (smooth[y, x, channel] - beside) * (pavement + 30) / (beside + 30)
