"""Picks textured patches of a picture, and finds each in an earlier one by Lucas-Kanade steps.

A patch of road changes shape from frame to frame, so it is sought through the warp that the expected motion
gives it. Every match has a covariance: a patch on a plain line tells only how it moved across the line.
"""

import math

import numpy as np

from lane_core.arrays import Array
from lane_core.motion.compiled import compiled, helper

RADIUS_PX = 4
SIDE_PX = 2 * RADIUS_PX
AREA = SIDE_PX * SIDE_PX
MARGIN_PX = RADIUS_PX + 1
LEAST_GRADIENT = 0.5
"""Grey levels a pixel of the half-size picture, as a root mean square."""
EDGE_WORTH = 0.02
"""Of an edge, beside a corner of the same contrast."""
STEPS, SETTLED_PX, ROUGHLY_SETTLED_PX = 4, 0.08, 0.4
DAMPING = 0.006
"""Keeps a patch from sliding along an edge."""
LEAST_CORRELATION = 0.75
UNMOVED_MISFIT = 0.3
"""A patch has not moved if its misfit in place is under this share of its misfit where it was found."""
EDGE_RAGGEDNESS = 0.03
"""The share of a straight edge's gradients that pixel steps turn along it."""
NOISE_GRADIENT, LEAST_NOISE = 0.15, 0.05
"""Variances in a smoothed picture: of noise's gradient as a share of its own, and of rounding."""
CORRELATED_PIXELS = 6.0
"""Neighbours in a smoothed picture share their noise."""
UNKNOWN_PX = 500.0
CORNER_PX = 3.0
"""A match that is surer than this in every direction is of a corner. Only corners prove a distance: lines,
even in a bend, look the same however far one drives along them."""

# The columns of a match: where the patch is; where it was, and the covariance of that; what became of it; how
# far it moved and was expected to, as far as its texture shows; the expected flow; and its earlier shape.
X, Y, EARLIER_X, EARLIER_Y, VAR_X, COV_XY, VAR_Y, STATUS = range(8)
SHIFT, EXPECTED_SHIFT, FLOW_X, FLOW_Y, WARP = range(8, 13)
COLUMNS = WARP + 4
LOST, FOUND, RIDING = 0.0, 1.0, 2.0
# The rows of the scratch space.
VALUES, ACROSS, DOWN, SEEN, SHARE_X, SHARE_Y = range(6)
SCRATCH_SHAPE = 6, AREA

Warp = tuple[float, float, float, float]


@compiled
def pick_patches(tensors: Array, half: Array, cell_width: int, cell_height: int, out: Array) -> int:
    """Writes the most corner-like place of each cell to `out`, in full-size pixels, and gives their number.

    `half` is the half-size picture. Cells count in its blocks of 2 × 2 pixels, whose structure tensors are
    kept in `tensors`.
    """
    rows, columns = half.shape[0] // 2 - 1, half.shape[1] // 2 - 1
    for row in range(rows):
        for column in range(columns):
            xx = xy = yy = np.int64(0)
            for y in range(2 * row + 1, 2 * row + 3):
                for x in range(2 * column + 1, 2 * column + 3):
                    across = np.int64(half[y, x + 1]) - np.int64(half[y, np.uint64(x - 1)])
                    down = np.int64(half[y + 1, x]) - np.int64(half[np.uint64(y - 1), x])
                    xx, xy, yy = xx + across * across, xy + across * down, yy + down * down
            tensors[0, row, column], tensors[1, row, column], tensors[2, row, column] = xx, xy, yy
    count = 0
    for top in range(1, rows - 1, cell_height):
        for left in range(1, columns - 2, cell_width):
            best = 0.0
            for row in range(top, _clip(top + cell_height, 0, rows - 1)):
                for column in range(left, _clip(left + cell_width, 0, columns - 2)):
                    xx, xy = _window(tensors, 0, row, column), _window(tensors, 1, row, column)
                    yy = _window(tensors, 2, row, column)
                    if xx + yy > 16 * (2 * LEAST_GRADIENT) ** 2:
                        score = (xx * yy - xy * xy) / (xx + yy) + EDGE_WORTH * (xx + yy)
                        if score > best:
                            best, out[count, X], out[count, Y] = score, 4 * column + 6, 4 * row + 6
            count += best > 0
    return count


@helper
def _window(blocks: Array, layer: int, row: int, column: int) -> int:
    y, x, one = np.uint64(row), np.uint64(column), np.uint64(1)
    return (
        blocks[layer, y, x]
        + blocks[layer, y, x + one]
        + blocks[layer, y + one, x]
        + blocks[layer, y + one, x + one]
    )


@helper
def _clip(value: float, low: float, high: float) -> float:
    """NaN gives `low`."""
    value = value if value > low else low
    return value if value < high else high


@helper
def _remove_mean(scratch: Array, row: int) -> None:
    total = np.float32(0)
    for index in range(AREA):
        total += scratch[row, index]
    for index in range(AREA):
        scratch[row, index] -= total * np.float32(1 / AREA)


@helper
def _dot(scratch: Array, first: int, second: int) -> float:
    total = np.float32(0)
    for index in range(AREA):
        total += scratch[first, index] * scratch[second, index]
    return np.float64(total)


@helper
def _sample(picture: Array, x: float, y: float, warp: Warp, scratch: Array, places: Array) -> None:
    """Fills SEEN with the patch around (x, y). Three loops, so that all but the look-ups run as vectors."""
    single = np.float32
    last_x, last_y = single(picture.shape[1] - 1.01), single(picture.shape[0] - 1.01)
    for index in range(AREA):
        column, row = (
            single(np.int32(index % SIDE_PX - RADIUS_PX)),
            single(np.int32(index // SIDE_PX - RADIUS_PX)),
        )
        u = _clip(single(x) + single(warp[0]) * column + single(warp[1]) * row, single(0), last_x)
        v = _clip(single(y) + single(warp[2]) * column + single(warp[3]) * row, single(0), last_y)
        places[0, index], places[1, index] = np.int32(u), np.int32(v)
        scratch[SHARE_X, index], scratch[SHARE_Y, index] = u - single(np.int32(u)), v - single(np.int32(v))
    one = np.uint64(1)
    for index in range(AREA):
        left, top = np.uint64(places[0, index]), np.uint64(places[1, index])
        places[2, index], places[3, index] = picture[top, left], picture[top, left + one]
        places[4, index], places[5, index] = picture[top + one, left], picture[top + one, left + one]
    for index in range(AREA):
        upper, lower = single(places[2, index]), single(places[4, index])
        upper += scratch[SHARE_X, index] * (single(places[3, index]) - upper)
        lower += scratch[SHARE_X, index] * (single(places[5, index]) - lower)
        scratch[SEEN, index] = upper + scratch[SHARE_Y, index] * (lower - upper)
    _remove_mean(scratch, SEEN)


@helper
def _template(picture: Array, x: int, y: int, scratch: Array) -> None:
    """Fills VALUES, ACROSS and DOWN with the patch around (x, y) and its gradients."""
    one, half = np.uint64(1), np.float32(0.5)
    for row in range(SIDE_PX):
        for column in range(SIDE_PX):
            v, u, index = (
                np.uint64(y + row - RADIUS_PX),
                np.uint64(x + column - RADIUS_PX),
                row * SIDE_PX + column,
            )
            scratch[VALUES, index] = picture[v, u]
            scratch[ACROSS, index] = half * (
                np.float32(picture[v, u + one]) - np.float32(picture[v, u - one])
            )
            scratch[DOWN, index] = half * (np.float32(picture[v + one, u]) - np.float32(picture[v - one, u]))
    for row in range(VALUES, DOWN + 1):
        _remove_mean(scratch, row)


@compiled
def refine(picture: Array, earlier: Array, scale: int, matches: Array, scratch: Array, places: Array) -> None:
    """Moves each match's earlier place to where it fits best, in pictures `scale` times smaller than full."""
    height, width = picture.shape
    if height <= 2 * MARGIN_PX or width <= 2 * MARGIN_PX:
        return
    settled = SETTLED_PX if scale == 1 else ROUGHLY_SETTLED_PX
    for index in range(matches.shape[0]):
        match = matches[index]
        warp = match[WARP], match[WARP + 1], match[WARP + 2], match[WARP + 3]
        x = int(_clip(match[X] / scale, float(MARGIN_PX), float(width - MARGIN_PX)))
        y = int(_clip(match[Y] / scale, float(MARGIN_PX), float(height - MARGIN_PX)))
        aside, below = x - match[X] / scale, y - match[Y] / scale
        u = start_u = match[EARLIER_X] / scale + warp[0] * aside + warp[1] * below
        v = start_v = match[EARLIER_Y] / scale + warp[2] * aside + warp[3] * below
        _template(picture, x, y, scratch)
        xx, xy, yy = _dot(scratch, ACROSS, ACROSS), _dot(scratch, ACROSS, DOWN), _dot(scratch, DOWN, DOWN)
        energy = _dot(scratch, VALUES, VALUES) + 1e-3
        pull_x, pull_y = _dot(scratch, ACROSS, VALUES), _dot(scratch, DOWN, VALUES)
        damping = DAMPING * (xx + yy) + 1e-3
        determinant = (xx + damping) * (yy + damping) - xy * xy
        correlation = 0.0
        for _ in range(STEPS):
            _sample(earlier, u, v, warp, scratch, places)
            gain = math.sqrt(energy / (_dot(scratch, SEEN, SEEN) + 1e-3))
            correlation = gain * _dot(scratch, SEEN, VALUES) / energy
            error_x = pull_x - gain * _dot(scratch, ACROSS, SEEN)
            error_y = pull_y - gain * _dot(scratch, DOWN, SEEN)
            step_x = ((yy + damping) * error_x - xy * error_y) / determinant
            step_y = ((xx + damping) * error_y - xy * error_x) / determinant
            u, v = u + warp[0] * step_x + warp[1] * step_y, v + warp[2] * step_x + warp[3] * step_y
            if step_x * step_x + step_y * step_y < settled * settled:
                break
        is_found = correlation > LEAST_CORRELATION
        if is_found:
            match[EARLIER_X] += (u - start_u) * scale
            match[EARLIER_Y] += (v - start_v) * scale
        if scale > 1:
            continue
        match[STATUS] = FOUND if is_found and 2 <= u <= width - 3 and 2 <= v <= height - 3 else LOST
        misfit = 1 - _clip(correlation, LEAST_CORRELATION, 1.0)
        if not is_found or (u - x) * (u - x) + (v - y) * (v - y) > 1:
            in_place = _misfit_in_place(earlier, x, y, energy, scratch)
            if in_place < UNMOVED_MISFIT * misfit:
                match[STATUS], match[EARLIER_X], match[EARLIER_Y] = FOUND, match[X], match[Y]
                misfit, warp = in_place, (1.0, 0.0, 0.0, 1.0)
        _set_covariance(match, xx, xy, yy, 2 * energy * misfit / AREA + LEAST_NOISE, warp)
        match[SHIFT] = _visible_length(match, match[EARLIER_X] - match[X], match[EARLIER_Y] - match[Y])
        match[EXPECTED_SHIFT] = _visible_length(match, match[FLOW_X], match[FLOW_Y])


@helper
def _visible_length(match: Array, x: float, y: float) -> float:
    """Of a shift, less what runs along the patch's edge."""
    weighted = x * x * match[VAR_Y] - 2 * x * y * match[COV_XY] + y * y * match[VAR_X]
    return math.sqrt(abs(weighted) / (match[VAR_X] + match[VAR_Y]))


@helper
def _misfit_in_place(earlier: Array, x: int, y: int, energy: float, scratch: Array) -> float:
    for row in range(SIDE_PX):
        for column in range(SIDE_PX):
            v, u = np.uint64(y + row - RADIUS_PX), np.uint64(x + column - RADIUS_PX)
            scratch[SEEN, row * SIDE_PX + column] = earlier[v, u]
    _remove_mean(scratch, SEEN)
    return 1 - _dot(scratch, SEEN, VALUES) / math.sqrt(energy * (_dot(scratch, SEEN, SEEN) + 1e-3))


@helper
def _set_covariance(match: Array, xx: float, xy: float, yy: float, noise: float, warp: Warp) -> None:
    """From the patch's structure tensor and the variance of what did not match."""
    middle, spread = (xx + yy) / 2, math.sqrt((xx - yy) * (xx - yy) / 4 + xy * xy) + 1e-9
    # Noise has gradients too, and they say nothing of where the patch went.
    spurious = NOISE_GRADIENT * AREA * noise + EDGE_RAGGEDNESS * (middle + spread)
    scale, least = 1 / (CORRELATED_PIXELS * noise), UNKNOWN_PX**-2
    across_edge = 1 / _clip(scale * (middle + spread - spurious), least, math.inf)
    along_edge = 1 / _clip(scale * (middle - spread - spurious), least, math.inf)
    mean, slope = (across_edge + along_edge) / 2, (across_edge - along_edge) / (2 * spread)
    a, b, c = mean + slope * (xx - middle), slope * xy, mean + slope * (yy - middle)
    p, q, r, s = warp
    match[VAR_X] = p * (a * p + b * q) + q * (b * p + c * q)
    match[COV_XY] = r * (a * p + b * q) + s * (b * p + c * q)
    match[VAR_Y] = r * (a * r + b * s) + s * (b * r + c * s)
