"""Pavement edges: where grass meets pavement along a Sobel edge. The same filter follows them."""

import math
from typing import Any

import numpy as np

from lane_core.arrays import Array
from taxiway_scene.compiled import compiled, pixels_per_metre
from taxiway_scene.maps.channels import Channels, brightness, color_at
from taxiway_scene.maps.marks import MARK, MOST_MARKS, sobel
from taxiway_scene.maps.top_view import TopView
from taxiway_scene.tracing.joining import join, without_twins
from taxiway_scene.tracing.traces import Trace, traces_of, track_means

CELL_PX = 3
SIDE_M = 2.6
"""Both sides must last this far, which paint does not."""
DARKEST_PAVEMENT, BRIGHTEST_PAVEMENT = 0.7, 1.5
"""Against the pavement around the lines. A propeller before the grass is darker, and a wing brighter."""
LEAST_PAVED_SHARE = 0.7
LEAST_GREENNESS_STEP, DARK_GRASS_GREENNESS = 0.13, 0.35
DARKEST_GRASS, DARKEST_VERY_GREEN_GRASS = 0.5, 0.17  # Against the pavement beside it.
LONGEST_GAP_M = 10.0
SHORTEST_EDGE_M, SHORTEST_EDGE_SHARE = 8.0, 0.05


def find_edges(channels: Channels, view: TopView) -> Array:
    marks = np.empty(MOST_MARKS, MARK)
    planes, top = (channels.yellow, channels.grass, channels.smooth), view.row_below_horizon()
    return marks[: _scan(*planes, view.to_ground, top, max(1.5, channels.noise), marks)]


def pavement_edges(
    tracks: list[Array], marks: Array, lines: list[Trace], channels: Channels, view: TopView
) -> list[Trace]:
    """The ground beside the painted `lines`, if there are any, shows how bright the pavement is."""
    if not tracks:
        return []
    known = max(lines, key=len).brightness if lines else np.sort(marks["lighter"])[len(marks) // 2]
    ratios = (marks["lighter"] + 5) / (known + 5)
    paved = (ratios > DARKEST_PAVEMENT) & (ratios < BRIGHTEST_PAVEMENT)
    sound = track_means(tracks, paved) > LEAST_PAVED_SHARE
    edges = join(traces_of(tracks, sound, marks, view), channels, LONGEST_GAP_M)
    shortest = SHORTEST_EDGE_SHARE * view.shape[1]
    edges = [edge for edge in edges if edge.length > SHORTEST_EDGE_M and edge.pixel_length > shortest]
    # The last step at each end may already be on whatever hides the rest.
    return without_twins([edge[1:-1] if len(edge) > 4 else edge for edge in edges], breadth=SIDE_M)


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
def _scan(
    yellow: Array, grass: Array, smooth: Array, to_ground: Array, top: int, floor: float, marks: Array
) -> int:
    """Fill `marks` from a grid of cells, wherever grass begins within one, and return how many."""
    count = 0
    for row in range(top, len(grass) - CELL_PX, CELL_PX):
        upper, lower = grass[row], grass[row + CELL_PX]
        for column in range(0, len(upper) - CELL_PX, CELL_PX):
            here, x, y = upper[column], column, row
            if here != upper[column + CELL_PX]:
                while upper[x + 1] == here:
                    x += 1
            elif here != lower[column]:
                while grass[y + 1, x] == here:
                    y += 1
            else:
                continue
            if count < len(marks):
                count += _measure(x, y, yellow, grass, smooth, to_ground, floor, marks[count])
    return count


@compiled
def _measure(
    x: int, y: int, yellow: Array, grass: Array, smooth: Array, to_ground: Array, floor: float, mark: Any
) -> bool:
    gx, gy = sobel(yellow, x, y)
    gradient = math.sqrt(gx * gx + gy * gy)
    if gradient < floor:
        return False
    nx, ny = gx / gradient, gy / gradient
    scale = pixels_per_metre(to_ground, float(x), float(y), nx, ny)
    reach = min(SIDE_M * scale + 5.0, 60.0)
    out_x, out_y = nx * reach, ny * reach
    if _grass_along(grass, x, y, out_x, out_y) < 4 or _grass_along(grass, x, y, -out_x, -out_y) > 1:
        return False
    dx, dy = round(out_x / 2), round(out_y / 2)
    paved, green = brightness(smooth, x - dx, y - dy), _greenness(smooth, x + dx, y + dy)
    mark.x, mark.y, mark.nx, mark.ny, mark.scale, mark.width = x, y, nx, ny, scale, 5.0
    mark.lighter = mark.darker = paved
    mark.sobel = gradient / floor
    mark.weight = 1.0 - math.exp(-0.4 * mark.sobel**2)
    # Brown cockpit trim in shadow is a little green too. Grass that is as dark is very green.
    shade = min(brightness(smooth, x + dx, y + dy), brightness(smooth, x + 2 * dx, y + 2 * dy)) / (paved + 1)
    trim = shade < (DARKEST_VERY_GREEN_GRASS if green > DARK_GRASS_GREENNESS else DARKEST_GRASS)
    return not trim and green - _greenness(smooth, x - dx, y - dy) > LEAST_GREENNESS_STEP
