"""Pavement edges: where grass meets pavement along a Sobel edge. The same filter follows them."""

import math

import numpy as np

from lane_core.arrays import Array
from taxiway_scene.channels import Channels, brightness, color_at
from taxiway_scene.compiled import compiled, pixels_per_metre, unit
from taxiway_scene.joining import join, without_twins
from taxiway_scene.marks import MARK, MOST_MARKS, sobel
from taxiway_scene.top_view import TopView
from taxiway_scene.traces import Trace, traces_of, track_means

SCAN_STRIDE = 3
SIDE_M = 2.6
"""Both sides must last this far, which paint does not."""
PAVEMENT_BRIGHTNESS = (0.7, 1.5)
"""Against the pavement around the lines. A propeller before the grass is darker, and a wing brighter."""
LEAST_GREENNESS_STEP = 0.13
DARK_GRASS_GREENNESS = 0.35
LONGEST_GAP_M = 10.0
SHORTEST_EDGE_M, SHORTEST_EDGE_SHARE = 8.0, 0.05


def find_edges(channels: Channels, view: TopView) -> Array:
    grass = channels.grass
    rows, columns = grass[::SCAN_STRIDE], np.ascontiguousarray(grass[:, ::SCAN_STRIDE])
    y1, x1 = np.divmod(np.flatnonzero(rows[:, 1:] != rows[:, :-1]), rows.shape[1] - 1)
    y2, x2 = np.divmod(np.flatnonzero(columns[1:] != columns[:-1]), columns.shape[1])
    xs, ys = np.concatenate([x1, x2 * SCAN_STRIDE]), np.concatenate([y1 * SCAN_STRIDE, y2])
    clear = ys >= view.row_below_horizon(2)
    xs, ys = xs[clear], ys[clear]
    marks = np.empty(min(len(xs), MOST_MARKS), MARK)
    floor = max(1.5, 0.6 * channels.noise)
    return marks[: _measure(xs, ys, channels.yellow, grass, channels.smooth, view.to_ground, floor, marks)]


def pavement_edges(
    tracks: list[Array], marks: Array, lines: list[Trace], channels: Channels, view: TopView
) -> list[Trace]:
    """The ground beside the painted `lines`, if there are any, shows how bright the pavement is."""
    if not tracks:
        return []
    known = max(lines, key=len).brightness if lines else np.sort(marks["lighter"])[len(marks) // 2]
    ratios = (marks["lighter"] + 5) / (known + 5)
    paved = (ratios > PAVEMENT_BRIGHTNESS[0]) & (ratios < PAVEMENT_BRIGHTNESS[1])
    sound = track_means(tracks, paved) > 0.7
    edges = join(traces_of(tracks, sound, marks, view), channels, LONGEST_GAP_M)
    shortest = SHORTEST_EDGE_SHARE * view.shape[1]
    long = [edge for edge in edges if edge.length > SHORTEST_EDGE_M and edge.pixel_length > shortest]
    return without_twins(long, breadth=SIDE_M)


@compiled
def _grass_along(grass: Array, x: int, y: int, dx: float, dy: float) -> int:
    """How many of four places, out to (x + dx, y + dy), are grass."""
    count = 0
    for share in (0.4, 0.6, 0.8, 1.0):
        u, v = int(x + share * dx + 0.5), int(y + share * dy + 0.5)
        count += grass[min(max(v, 0), grass.shape[0] - 1), min(max(u, 0), grass.shape[1] - 1)]
    return count


@compiled
def _greenness(smooth: Array, x: int, y: int) -> float:
    blue, green, red = color_at(smooth, x, y)
    return 3 * (green - blue) / (blue + green + red + 12)


@compiled
def _measure(
    xs: Array,
    ys: Array,
    yellow: Array,
    grass: Array,
    smooth: Array,
    to_ground: Array,
    floor: float,
    marks: Array,
) -> int:
    count = 0
    for i in range(len(xs)):
        x, y = xs[i], ys[i]
        gx, gy = sobel(yellow, x, y)
        gradient = math.sqrt(gx * gx + gy * gy)
        if gradient < floor or count == len(marks):
            continue
        nx, ny = unit(gx, gy)
        scale = pixels_per_metre(to_ground, float(x), float(y), nx, ny)
        reach = min(SIDE_M * scale + 5.0, 60.0)
        if _grass_along(grass, x, y, nx * reach, ny * reach) < 4:
            continue
        if _grass_along(grass, x, y, -nx * reach, -ny * reach) > 1:
            continue
        dx, dy = round(nx * reach / 2), round(ny * reach / 2)
        paved, green = brightness(smooth, x - dx, y - dy), _greenness(smooth, x + dx, y + dy)
        # Brown cockpit trim in shadow is a little green too. Grass that is as dark is very green.
        trim = brightness(smooth, x + dx, y + dy) < 0.5 * paved and green < DARK_GRASS_GREENNESS
        if trim or green - _greenness(smooth, x - dx, y - dy) < LEAST_GREENNESS_STEP:
            continue
        mark = marks[count]
        mark.x, mark.y, mark.nx, mark.ny, mark.scale, mark.width = x, y, nx, ny, scale, 5.0
        mark.lighter = mark.darker = paved
        mark.sobel = gradient / floor
        mark.weight = 1.0 - math.exp(-0.4 * mark.sobel**2)
        count += 1
    return count
