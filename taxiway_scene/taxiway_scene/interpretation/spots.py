"""Spots that may be far beacons, of which compression leaves only a blur of blue and a tick in brightness.

No one frame can tell them from the ripples beside paint and grass, so each only gets odds, for the map.
"""

from typing import Any

import numpy as np

from lane_core.arrays import Array, Image, Points
from taxiway_scene.compiled import compiled
from taxiway_scene.interpretation.beacons import LAMP_HEIGHT_M
from taxiway_scene.maps.channels import Channels
from taxiway_scene.maps.top_view import TopView

LEAST_SCALE, GREATEST_SCALE = 3.7, 12.0
"""Pixels to a metre. Nearer lights are clear even in JPEG."""
FAINTEST_BLUE, SCALE_POWER = 0.8, 1.5
"""Levels at one pixel to a metre, and how they grow with the scale."""
LINES = ((5, 0), (5, 1), (5, 2), (4, 3), (3, 4), (2, 4), (0, 4), (-2, 4), (-3, 4), (-4, 3), (-5, 2), (-5, 1))
"""Through a spot: from its middle to one end, in pixels."""
FAR_END = 1.6
PEAK_PX, TOP_MARGIN_PX, MARGIN_PX = 2, 9, 20
MOST_SPOTS, LEAST_LOG_ODDS = 1000, -4.0
MEASURES = (
    "blue",  # Against the yellower end of the line that is least so: an edge or a stripe has none.
    "far_blue",  # The same, for longer lines.
    "level_blue",  # Against the bluer of its left and right.
    "yellowest",  # Of all the ends. Paint has blue echoes.
    "redness",  # Against its left and right.
    "isolation",  # From the direction that is most like it. A tip of pavement goes on.
    "tick",  # In brightness, which is kept at full resolution: of the lamp or its stem.
    "tick_beside",
    "in_grass",  # 1 if no pavement is near.
)
SPOT = np.dtype([(name, np.float64) for name in ("x", "y", *MEASURES)])


def find_spots(channels: Channels, view: TopView) -> tuple[Points, Array]:
    """Where each would have its foot on the ground, and the log odds that it is a beacon."""
    scales = view.columns_per_metre
    top = max(int(scales.searchsorted(LEAST_SCALE)), view.row_below_horizon(), TOP_MARGIN_PX)
    bottom = max(min(int(scales.searchsorted(GREATEST_SCALE)), len(scales) - MARGIN_PX), top)
    blue, spots = view.scratch("spots", np.int16), np.empty(MOST_SPOTS, SPOT)
    blue[top - PEAK_PX : bottom + PEAK_PX] = 0
    _fill_blue(channels.yellow, top, bottom, blue)
    planes = channels.image, channels.smooth, channels.yellow, channels.grass
    spots = spots[: _scan(blue, FAINTEST_BLUE * scales**SCALE_POWER, top, bottom, *planes, spots)]
    rows = spots["y"].astype(int)
    feet = np.column_stack([spots["x"], rows + LAMP_HEIGHT_M * view.drop_per_metre[rows]])
    log_odds = _log_odds(spots, scales[rows])
    return view.ground(feet[log_odds > LEAST_LOG_ODDS]), log_odds[log_odds > LEAST_LOG_ODDS]


def _log_odds(spots: Array, scales: Array) -> Array:
    """A logistic regression, fitted to rendered drives in JPEG."""
    return (
        2.2 * np.log(spots["blue"])
        + 2.75 * np.log(np.maximum(spots["far_blue"], 0) + 5)
        + 0.8 * np.arcsinh(spots["level_blue"] / 8)
        - 1.9 * np.log(spots["yellowest"] + 4)
        - 0.5 * np.arcsinh(spots["redness"] / 2)
        + 2.05 * np.log(spots["isolation"] + 4)
        + 3.0 * np.log(spots["tick"] + 3)
        - 2.2 * np.log(spots["tick_beside"] + 3)
        - 5.0 * spots["in_grass"]
        - 8.3 * np.log(scales)
        - 5.9
    )


@compiled
def _fill_blue(yellow: Array, top: int, bottom: int, blue: Array) -> None:
    """A line at a time along each row, which the compiler runs on many pixels at once."""
    start, stop = MARGIN_PX, max(yellow.shape[1] - MARGIN_PX, MARGIN_PX)
    for y in range(top, bottom):
        here, least = yellow[y, start:stop], blue[y, start:stop]
        least[:] = np.iinfo(np.int16).max
        for dx, dy in LINES:
            one, other = yellow[y + dy, start + dx : stop + dx], yellow[y - dy, start - dx : stop - dx]
            for i in range(len(here)):
                least[i] = min(least[i], np.int16(max(one[i], other[i]) - here[i]))


@compiled
def _scan(
    blue: Array,
    floors: Array,
    top: int,
    bottom: int,
    image: Image,
    smooth: Image,
    yellow: Array,
    grass: Array,
    spots: Array,
) -> int:
    """Fill `spots` from the peaks of `blue`, nearest first, and return how many."""
    count = 0
    for y in range(bottom - 1, top - 1, -1):
        row, floor = blue[y], int(floors[y])
        for x in range(len(row)):
            if row[x] >= floor and count < len(spots) and _is_peak(blue, x, y):
                spot = spots[count]
                spot.x, spot.y, spot.blue, spot.in_grass = x, y, row[x], _is_in_grass(grass, x, y)
                spot.tick = _tick(image, x - 1, x + 1, y)
                spot.tick_beside = max(_tick(image, x - 6, x - 3, y), _tick(image, x + 3, x + 6, y))
                _measure_colors(smooth, yellow, x, y, spot)
                count += 1
    return count


@compiled
def _is_peak(plane: Array, x: int, y: int) -> bool:
    for v in range(y - PEAK_PX, y + PEAK_PX + 1):
        for u in range(x - PEAK_PX, x + PEAK_PX + 1):
            if plane[v, u] > plane[y, x] or (plane[v, u] == plane[y, x] and (v, u) < (y, x)):
                return False
    return True


@compiled
def _is_in_grass(grass: Array, x: int, y: int) -> bool:
    paved = 0
    for v in range(y - 3, y + 8, 2):
        for u in range(x - 18, x + 19, 6):
            paved += grass[v, u] == 0
    return paved <= 1  # That one may be the spot itself.


@compiled
def _grey(image: Image, x: int, y: int) -> float:
    return float(0.114 * image[y, x, 0] + 0.587 * image[y, x, 1] + 0.299 * image[y, x, 2])


@compiled
def _tick(image: Image, first: int, last: int, y: int) -> float:
    """The most by which two pixels, one above the other, are brighter or darker than both of their sides."""
    strongest = 0.0
    for u in range(first, last + 1):
        above = 0.0
        for v in range(y - 1, y + 4):
            here = _grey(image, u, v)
            left, right = here - _grey(image, u - 2, v), here - _grey(image, u + 2, v)
            excess = max(min(left, right), 0.0) + min(max(left, right), 0.0)
            strongest, above = max(strongest, abs(excess + above)), excess
    return strongest


@compiled
def _measure_colors(smooth: Image, yellow: Array, x: int, y: int, spot: Any) -> None:
    here, grey = yellow[y, x], _grey(smooth, x, y)
    spot.far_blue, spot.isolation, spot.yellowest = np.inf, np.inf, 0.0
    for dx, dy in LINES:
        yellower_end = -np.inf
        for way in (1, -1):
            u, v = x + way * dx, y + way * dy
            far_u, far_v = x + way * int(FAR_END * dx), y + way * int(FAR_END * dy)
            near, far = yellow[v, u] - here, yellow[far_v, far_u] - here
            unlike = abs(_grey(smooth, u, v) - grey) + abs(_grey(smooth, far_u, far_v) - grey)
            spot.isolation = min(spot.isolation, abs(near) + abs(far) + 2 * unlike)
            spot.yellowest, yellower_end = max(spot.yellowest, near), max(yellower_end, far)
        spot.far_blue = min(spot.far_blue, yellower_end)
    reach = LINES[0][0]
    spot.level_blue, spot.redness = min(yellow[y, x - reach], yellow[y, x + reach]) - here, 0.0
    for u, share in ((x, 1.0), (x - reach, -0.5), (x + reach, -0.5)):
        spot.redness += share * (float(smooth[y, u, 2]) - smooth[y, u, 1])
