"""How inner loops are compiled, and the few lines of projective geometry that they share."""

import math

from lane_core.arrays import Array
from lane_core.jit import cached_jit

# Fast maths, less the flags that assume no NaN: bounds checks must still hold for one.
compiled = cached_jit(fastmath={"contract", "arcp", "reassoc", "nsz", "afn"}, nogil=True, error_model="numpy")


@compiled
def transform(matrix: Array, x: float, y: float) -> tuple[float, float]:
    w = 1.0 / (matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2])
    return (
        (matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2]) * w,
        (matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2]) * w,
    )


@compiled
def transform_step(matrix: Array, x: float, y: float, dx: float, dy: float) -> tuple[float, float]:
    """What a small step from (x, y) becomes."""
    u, v = transform(matrix, x, y)
    w = 1.0 / (matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2])
    dw = matrix[2, 0] * dx + matrix[2, 1] * dy
    return (
        (matrix[0, 0] * dx + matrix[0, 1] * dy - u * dw) * w,
        (matrix[1, 0] * dx + matrix[1, 1] * dy - v * dw) * w,
    )


@compiled
def unit(x: float, y: float) -> tuple[float, float]:
    scale = 1.0 / math.sqrt(x * x + y * y + 1e-18)
    return x * scale, y * scale


@compiled
def pixels_per_metre(to_ground: Array, x: float, y: float, nx: float, ny: float) -> float:
    """Across a line through pixel (x, y) whose unit normal in the image is (nx, ny)."""
    ax, ay = transform_step(to_ground, x, y, -ny, nx)
    ax, ay = unit(ax, ay)
    bx, by = transform_step(to_ground, x, y, nx, ny)
    return 1.0 / (abs(ax * by - ay * bx) + 1e-9)
