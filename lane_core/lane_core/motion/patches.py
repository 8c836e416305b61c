"""Picks textured patches of a picture, and finds each in an earlier one by Lucas-Kanade steps.

A patch of road changes shape from frame to frame, so it is sought through the warp that the expected motion
gives it. Every match has a covariance: a patch on a plain line tells only how it moved across the line.
"""

import math

import numpy as np

from lane_core.arrays import Array
from lane_core.jit import cached_jit

compiled = cached_jit(fastmath={"contract", "arcp", "reassoc", "nsz", "afn"}, nogil=True, error_model="numpy")

RADIUS_PX = 4
SIDE_PX = 2 * RADIUS_PX + 1
AREA = SIDE_PX * SIDE_PX
LEAST_GRADIENT = 0.5
"""Grey levels a pixel of the half-size picture, as a root mean square."""
EDGE_WORTH = 0.02
"""Of an edge, beside a corner of the same contrast."""
STEPS, SETTLED_PX = 5, 0.04
LEAST_CORRELATION = 0.75
EDGE_RAGGEDNESS = 0.03
"""The share of a straight edge's gradients that pixel steps turn along it."""
CORRELATED_PIXELS = 6.0
"""Neighbours in a smoothed picture share their noise."""
UNKNOWN_PX = 30.0
# The columns of a match: where the patch is, where it was, the covariance of that, and what became of it.
X, Y, EARLIER_X, EARLIER_Y, VAR_X, COV_XY, VAR_Y, STATUS = range(8)
LOST, FOUND, UNMOVED = 0.0, 1.0, 2.0


@compiled
def pick_patches(half: Array, cell_width: int, cell_height: int, out: Array) -> int:
    """Writes the most corner-like place of each cell to `out`, in full-size pixels, and gives their number.

    `half` is the half-size picture, and cells are measured in its blocks of 2 × 2 pixels.
    """
    rows, columns = half.shape[0] // 2 - 1, half.shape[1] // 2 - 1
    tensors = np.empty((max(rows, 0), max(columns, 0), 3), np.int32)
    for row in range(rows):
        for column in range(columns):
            xx = xy = yy = 0
            for y in range(2 * row + 1, 2 * row + 3):
                for x in range(2 * column + 1, 2 * column + 3):
                    across = np.int32(half[y, x + 1]) - np.int32(half[y, x - 1])
                    down = np.int32(half[y + 1, x]) - np.int32(half[y - 1, x])
                    xx, xy, yy = xx + across * across, xy + across * down, yy + down * down
            tensors[row, column, 0], tensors[row, column, 1], tensors[row, column, 2] = xx, xy, yy
    count = 0
    for top in range(1, rows - 1, cell_height):
        for left in range(1, columns - 2, cell_width):
            best = 0.0
            for row in range(top, min(top + cell_height, rows - 1)):
                for column in range(left, min(left + cell_width, columns - 2)):
                    xx = xy = yy = 0
                    for y in range(row, row + 2):
                        for x in range(column, column + 2):
                            xx, xy, yy = xx + tensors[y, x, 0], xy + tensors[y, x, 1], yy + tensors[y, x, 2]
                    if xx + yy > 16 * (2 * LEAST_GRADIENT) ** 2:
                        score = (xx * yy - xy * xy) / (xx + yy) + EDGE_WORTH * (xx + yy)
                        if score > best:
                            best, out[count, X], out[count, Y] = score, 4 * column + 5, 4 * row + 5
            count += best > 0
    return count


@compiled
def _sample(picture: Array, x: float, y: float, warp: tuple[float, float, float, float], out: Array) -> None:
    """The patch around (x, y), less its mean. Beyond the picture, its border goes on."""
    last_x, last_y = np.float32(picture.shape[1] - 1.001), np.float32(picture.shape[0] - 1.001)
    total = np.float32(0)
    for row in range(SIDE_PX):
        start_x = np.float32(x + warp[1] * (row - RADIUS_PX) - warp[0] * RADIUS_PX)
        start_y = np.float32(y + warp[3] * (row - RADIUS_PX) - warp[2] * RADIUS_PX)
        for column in range(SIDE_PX):
            u = min(max(np.float32(0), start_x + np.float32(warp[0] * column)), last_x)
            v = min(max(np.float32(0), start_y + np.float32(warp[2] * column)), last_y)
            left, top = np.uint32(u), np.uint32(v)
            right, bottom = left + np.uint32(1), top + np.uint32(1)
            across, down = u - np.float32(left), v - np.float32(top)
            upper, lower = np.float32(picture[top, left]), np.float32(picture[bottom, left])
            upper += across * (np.float32(picture[top, right]) - upper)
            lower += across * (np.float32(picture[bottom, right]) - lower)
            value = upper + down * (lower - upper)
            out[row * SIDE_PX + column] = value
            total += value
    for index in range(AREA):
        out[index] -= total / np.float32(AREA)


@compiled
def _template(picture: Array, x: int, y: int, out: Array) -> None:
    """The patch around (x, y) and its gradients across and down, each less its mean."""
    for row in range(SIDE_PX):
        for column in range(SIDE_PX):
            v, u, index = y + row - RADIUS_PX, x + column - RADIUS_PX, row * SIDE_PX + column
            out[0, index] = picture[v, u]
            out[1, index] = 0.5 * (np.float32(picture[v, u + 1]) - np.float32(picture[v, u - 1]))
            out[2, index] = 0.5 * (np.float32(picture[v + 1, u]) - np.float32(picture[v - 1, u]))
    for layer in range(3):
        total = np.float32(0)
        for index in range(AREA):
            total += out[layer, index]
        for index in range(AREA):
            out[layer, index] -= total / np.float32(AREA)


@compiled
def _dot(first: Array, second: Array) -> float:
    total = np.float32(0)
    for index in range(AREA):
        total += first[index] * second[index]
    return float(total)


@compiled
def refine(picture: Array, earlier: Array, scale: int, warps: Array, matches: Array) -> None:
    """Moves each match's earlier place to where it fits best, in pictures `scale` times smaller than full."""
    template, seen = np.empty((3, AREA), np.float32), np.empty(AREA, np.float32)
    values, across, down = template[0], template[1], template[2]
    margin = RADIUS_PX + 1
    if min(picture.shape[0], picture.shape[1]) <= 2 * margin:
        return
    for index in range(len(matches)):
        match = matches[index]
        warp = warps[index, 0], warps[index, 1], warps[index, 2], warps[index, 3]
        x = min(max(int(match[X] / scale), margin), picture.shape[1] - 1 - margin)
        y = min(max(int(match[Y] / scale), margin), picture.shape[0] - 1 - margin)
        aside, below = x - match[X] / scale, y - match[Y] / scale
        u = start_u = match[EARLIER_X] / scale + warp[0] * aside + warp[1] * below
        v = start_v = match[EARLIER_Y] / scale + warp[2] * aside + warp[3] * below
        _template(picture, x, y, template)
        xx, xy, yy = _dot(across, across), _dot(across, down), _dot(down, down)
        energy = _dot(values, values) + 1e-3
        pull_x, pull_y = _dot(across, values), _dot(down, values)
        damping = 0.2 * EDGE_RAGGEDNESS * (xx + yy) + 1e-3
        determinant = (xx + damping) * (yy + damping) - xy * xy
        correlation = 0.0
        for _ in range(STEPS):
            _sample(earlier, u, v, warp, seen)
            gain = math.sqrt(energy / (_dot(seen, seen) + 1e-3))
            correlation = gain * _dot(seen, values) / energy
            error_x, error_y = pull_x - gain * _dot(across, seen), pull_y - gain * _dot(down, seen)
            step_x = ((yy + damping) * error_x - xy * error_y) / determinant
            step_y = ((xx + damping) * error_y - xy * error_x) / determinant
            u, v = u + warp[0] * step_x + warp[1] * step_y, v + warp[2] * step_x + warp[3] * step_y
            if step_x * step_x + step_y * step_y < (SETTLED_PX * (1 if scale == 1 else 6)) ** 2:
                break
        is_found = correlation > LEAST_CORRELATION
        if is_found:
            match[EARLIER_X] += (u - start_u) * scale
            match[EARLIER_Y] += (v - start_v) * scale
        if scale > 1:
            continue
        is_inside = 2 <= u <= picture.shape[1] - 3 and 2 <= v <= picture.shape[0] - 3
        match[STATUS] = FOUND if is_found and is_inside else LOST
        if not is_found or (u - x) ** 2 + (v - y) ** 2 > 1:
            _sample(earlier, float(x), float(y), (1.0, 0.0, 0.0, 1.0), seen)
            in_place = _dot(seen, values) / math.sqrt(energy * (_dot(seen, seen) + 1e-3))
            if 1 - in_place < 0.3 * (1 - max(correlation, LEAST_CORRELATION)):
                match[STATUS], match[EARLIER_X], match[EARLIER_Y] = UNMOVED, match[X], match[Y]
                correlation, warp = in_place, (1.0, 0.0, 0.0, 1.0)
        _set_covariance(match, xx, xy, yy, 2 * energy * max(1 - correlation, 0.0) / AREA + 0.05, warp)


@compiled
def _set_covariance(
    match: Array, xx: float, xy: float, yy: float, noise: float, warp: tuple[float, float, float, float]
) -> None:
    """From the patch's structure tensor and the variance of what did not match."""
    middle, spread = (xx + yy) / 2, math.sqrt((xx - yy) ** 2 / 4 + xy * xy)
    angle = math.atan2(2 * xy, xx - yy) / 2
    # Noise has gradients too, and they say nothing of where the patch went.
    spurious = 0.15 * AREA * noise + EDGE_RAGGEDNESS * (middle + spread)
    match[VAR_X] = match[COV_XY] = match[VAR_Y] = 0.0
    cos, sin = math.cos(angle), math.sin(angle)
    for strength, x, y in ((middle + spread, cos, sin), (middle - spread, -sin, cos)):
        variance = 1 / (max(strength - spurious, 0.0) / (CORRELATED_PIXELS * noise) + UNKNOWN_PX**-2)
        u, v = warp[0] * x + warp[1] * y, warp[2] * x + warp[3] * y
        match[VAR_X] += variance * u * u
        match[COV_XY] += variance * u * v
        match[VAR_Y] += variance * v * v
