"""Names for the arrays that cross module boundaries."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Image: TypeAlias = NDArray[Any]
"""Height × width × 3, 8-bit BGR."""
Points: TypeAlias = NDArray[Any]
"""N × 2 floats: pixels (x right, y down, integers at pixel centres) or metres (x forward, y left)."""
