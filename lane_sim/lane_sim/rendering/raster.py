"""The renderer's inner loops.

Polygons are drawn with their exact pixel coverage, by adding up signed areas along their edges as font
renderers do. OpenCV's anti-aliasing fattens thin shapes, and far paint is a fraction of a pixel wide.
"""

import math

import numpy as np

from lane_core.arrays import Array
from lane_core.jit import cached_jit

NEAR_M = 0.05
TEXTURE_SIZE = 256
compiled = cached_jit(fastmath=True, nogil=True, error_model="numpy")


@compiled
def _add_edge(areas: Array, spans: Array, x0: float, y0: float, x1: float, y1: float, sign: float) -> None:
    """Add an edge to `areas`, whose running sum along a row is then the coverage."""
    if y0 > y1:
        x0, y0, x1, y1, sign = x1, y1, x0, y0, -sign
    if y1 - y0 < 1e-9:
        return
    width = areas.shape[1] - 2
    slope = (x1 - x0) / (y1 - y0)
    for row in range(max(0, int(y0)), min(areas.shape[0], math.ceil(y1))):
        top, bottom = max(y0, row), min(y1, row + 1)
        a, b = x0 + (top - y0) * slope, x0 + (bottom - y0) * slope
        left, right = min(a, b), max(a, b) + 1e-6
        rise = sign * (bottom - top) / (right - left)
        first, last = min(max(int(left), 0), width), min(max(int(right), 0), width)
        spans[row, 0], spans[row, 1] = min(spans[row, 0], first), max(spans[row, 1], last + 2)
        for column in range(first, last + 1):
            enter, leave = max(left, column), min(right, column + 1)
            share = rise * (leave - enter)
            inside = (enter + leave) / 2 - column
            areas[row, column] += share * (1 - inside)
            areas[row, column + 1] += share * inside


@compiled
def _add_quad(areas: Array, spans: Array, corners: Array, work: Array) -> None:
    """Clip a quad, given in homogeneous pixels, to the view and add its edges."""
    height, width = areas.shape[0], areas.shape[1] - 2
    planes = (
        (0.0, 0.0, 1.0, -NEAR_M),
        (1.0, 0.0, 0.0, 0.0),
        (-1.0, 0.0, float(width), 0.0),
        (0.0, 1.0, 0.0, 0.0),
        (0.0, -1.0, float(height), 0.0),
    )
    count, now = 4, 0
    for i in range(4):
        for axis in range(3):
            work[0, i, axis] = corners[i, axis]
    for a, b, c, d in planes:
        kept = 0
        for i in range(count):
            j = i + 1 if i + 1 < count else 0
            here = a * work[now, i, 0] + b * work[now, i, 1] + c * work[now, i, 2] + d
            there = a * work[now, j, 0] + b * work[now, j, 1] + c * work[now, j, 2] + d
            if here >= 0:
                for axis in range(3):
                    work[1 - now, kept, axis] = work[now, i, axis]
                kept += 1
            if (here >= 0) != (there >= 0):
                for axis in range(3):
                    step = (work[now, j, axis] - work[now, i, axis]) * here / (here - there)
                    work[1 - now, kept, axis] = work[now, i, axis] + step
                kept += 1
        if kept < 3:
            return
        count, now = kept, 1 - now
    for i in range(count):
        work[now, i, 0] /= work[now, i, 2]
        work[now, i, 1] /= work[now, i, 2]
    winding = 0.0
    for i in range(count):
        j = (i + 1) % count
        winding += work[now, i, 0] * work[now, j, 1] - work[now, j, 0] * work[now, i, 1]
    sign = -1.0 if winding > 0 else 1.0
    for i in range(count):
        j = (i + 1) % count
        _add_edge(areas, spans, work[now, i, 0], work[now, i, 1], work[now, j, 0], work[now, j, 1], sign)


@compiled
def _empty_spans(areas: Array) -> Array:
    spans = np.zeros((areas.shape[0], 2), np.int64)
    spans[:, 0] = areas.shape[1]
    return spans


@compiled
def _texel(texture: Array, u: float, v: float) -> float:
    column, row = math.floor(u), math.floor(v)
    across, down = u - column, v - row
    wrap = TEXTURE_SIZE - 1
    c0, c1, r0, r1 = column & wrap, (column + 1) & wrap, row & wrap, (row + 1) & wrap
    upper = texture[r0, c0] + (texture[r0, c1] - texture[r0, c0]) * across
    lower = texture[r1, c0] + (texture[r1, c1] - texture[r1, c0]) * across
    return upper + (lower - upper) * down


@compiled
def sample_textures(
    out: Array, ground: Array, footprint: Array, pose: tuple[float, float, float], texture: Array
) -> None:
    """Grain, patches and blotches at each ground pixel, faded where a pixel is too large to show them."""
    x, y, yaw = pose
    cos, sin = math.cos(yaw), math.sin(yaw)
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            size = footprint[row, column]
            u = x + cos * ground[row, column, 0] - sin * ground[row, column, 1]
            v = y + sin * ground[row, column, 0] + cos * ground[row, column, 1]
            for octave, texel in enumerate((0.015, 0.11, 0.9)):
                strength = 1.0 - size / (texel * 16)
                value = _texel(texture, u / texel, v / texel) * strength if strength > 0 else 0.0
                out[row, column, octave] = value


@compiled
def paint_surface(
    canvas: Array, areas: Array, textures: Array, quads: Array, projection: Array, material: Array
) -> None:
    """Blend quads into the canvas, whose fourth channel holds retroreflection. Corners may have a z."""
    blue, green, red, retroreflection, grain, blotches, wear_threshold, opacity = material
    spans, corners, work = _empty_spans(areas), np.empty((4, 3)), np.empty((2, 10, 3))
    for index in range(len(quads)):
        for i in range(4):
            x, y = quads[index, i, 0], quads[index, i, 1]
            z = quads[index, i, 2] if quads.shape[2] > 2 else 0.0
            for axis in range(3):
                corners[i, axis] = projection[axis, 0] * x + projection[axis, 1] * y + projection[axis, 3]
                corners[i, axis] += projection[axis, 2] * z
        if max(corners[0, 2], corners[1, 2], corners[2, 2], corners[3, 2]) > NEAR_M:
            _add_quad(areas, spans, corners, work)
    for row in range(areas.shape[0]):
        coverage = 0.0
        for column in range(spans[row, 0], spans[row, 1]):
            coverage += areas[row, column]
            areas[row, column] = 0.0
            if coverage < 1e-3 or column >= canvas.shape[1]:
                continue
            fine, patch, blotch = textures[row, column, 0], textures[row, column, 1], textures[row, column, 2]
            worn = 0.45 * fine + 0.8 * patch + 0.4 * blotch - wear_threshold
            alpha = min(coverage, 1.0) * opacity * min(max(0.5 - worn, 0.0), 1.0)
            shade = 1.0 + grain * (fine + 0.6 * patch) + blotches * blotch
            for channel, value in enumerate((blue * shade, green * shade, red * shade, retroreflection)):
                canvas[row, column, channel] += (value - canvas[row, column, channel]) * alpha


@compiled
def fill_ground(canvas: Array, textures: Array, material: Array) -> None:
    blue, green, red, retroreflection, grain, blotches = material[:6]
    for row in range(canvas.shape[0]):
        for column in range(canvas.shape[1]):
            fine, patch, blotch = textures[row, column, 0], textures[row, column, 1], textures[row, column, 2]
            shade = 1.0 + grain * (fine + 0.6 * patch) + blotches * blotch
            for channel, value in enumerate((blue * shade, green * shade, red * shade, retroreflection)):
                canvas[row, column, channel] = value


@compiled
def light_ground(
    image: Array, canvas: Array, textures: Array, lighting: Array, daylight: Array, shadow: tuple[float, ...]
) -> None:
    """Add the lit ground to an image that holds sky and fog. `lighting` is transmission and headlights."""
    threshold, depth = shadow
    for row in range(canvas.shape[0]):
        for column in range(canvas.shape[1]):
            shaded = 0.9 * textures[row, column, 2] + 0.4 * textures[row, column, 1] - threshold
            sun = 1.0 - depth * min(max(0.5 + 3.0 * shaded, 0.0), 1.0)
            beam = lighting[row, column, 1] * canvas[row, column, 3]
            for channel in range(3):
                lit = canvas[row, column, channel] * (daylight[channel] * sun + beam)
                image[row, column, channel] += lit * lighting[row, column, 0]


@compiled
def paint_faces(image: Array, areas: Array, faces: Array, colors: Array) -> None:
    """Blend quads, given in homogeneous pixels, into the image in order."""
    work, spans = np.empty((2, 10, 3)), _empty_spans(areas)
    for index in range(len(faces)):
        _add_quad(areas, spans, faces[index], work)
        for row in range(areas.shape[0]):
            coverage = 0.0
            for column in range(spans[row, 0], spans[row, 1]):
                coverage += areas[row, column]
                areas[row, column] = 0.0
                if coverage > 1e-3 and column < image.shape[1]:
                    for channel in range(3):
                        change = colors[index, channel] - image[row, column, channel]
                        image[row, column, channel] += change * min(coverage, 1.0)
            spans[row, 0], spans[row, 1] = areas.shape[1], 0


@compiled
def paint_lamps(
    image: Array, centres: Array, radii: Array, colors: Array, alphas: Array, glow: float
) -> None:
    """Round lights with a halo of strength `glow`."""
    for index in range(len(centres)):
        x, y, radius = centres[index, 0], centres[index, 1], radii[index]
        halo = 2.0 * radius + 1.0
        reach = min(3.0 * halo, 200.0)
        for row in range(max(0, int(y - reach)), min(image.shape[0], int(y + reach) + 1)):
            for column in range(max(0, int(x - reach)), min(image.shape[1], int(x + reach) + 1)):
                distance = math.hypot(column + 0.5 - x, row + 0.5 - y)
                core = min(max(radius + 0.5 - distance, 0.0), 1.0) * min(1.0, 2.0 * radius)
                alpha = alphas[index] * max(core, glow * math.exp(-((distance / halo) ** 2)))
                for channel in range(3):
                    change = colors[index, channel] - image[row, column, channel]
                    image[row, column, channel] += change * alpha
