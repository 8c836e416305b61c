"""How much a vehicle has grown in the picture, from its own pixels.

A detector's box wanders by several percent, and a car that brakes hard 30 m ahead grows by only that much in
its first second. Aligning its rear with an earlier picture of it is about ten times as exact (Stein, Mano and
Shashua, 2003).
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from lane_core.arrays import Array, Image

CELLS, SEARCH_CELLS = 28, 5
"""The side of the patch that is compared, and how far from its box's middle it is looked for."""
BOX_SHARE = 0.85
SMALLEST_PX = 10.0
BLUR_CELLS = 0.9
ROUNDS, SETTLED = 5, 5e-4
LEAST_CONTRAST, LEAST_CORRELATION = 2.0, 0.75
OUTLIER_SHARE = 0.25
"""Of the patch's contrast. Cells that differ by more count for less: background, or a lamp that came on."""
LARGEST_GROWTH, LARGEST_SURPRISE = 0.5, 0.15
"""Logarithms of the growth that is expected in one frame, and of that found over it."""
RENEW_GROWTH, RENEW_CORRELATION, RENEW_SHIFT = 0.08, 0.93, 0.12
"""The reference is kept, so that errors do not add up, until it has changed this much, or left its box."""
CELLS_PER_SAMPLE = 3.0
"""Along each side: blurred cells share their noise."""

_AXIS = np.arange(CELLS, dtype=np.float32) - (CELLS - 1) / 2
_WINDOW = np.outer(*[np.cos(_AXIS * (2.4 / CELLS))] * 2).ravel()
"""The middle is surely the vehicle, and the corners may not be."""


class Growth(NamedTuple):
    log_size: float
    """Since the chain of comparisons began."""
    stddev: float
    is_first: bool


class Looming:
    def __init__(self) -> None:
        self._reference: Array | None = None
        self._log_size = 0.0

    def forget(self) -> None:
        self._reference = None

    def update(self, image: Image, box: tuple[float, ...], expected_growth: float) -> Growth | None:
        """`expected_growth` is a logarithm, since the frame before. None if there is too little to see."""
        left, top, right, bottom = box
        middle, size = np.array([left + right, top + bottom]) / 2, np.array([right - left, bottom - top])
        if size.min() < SMALLEST_PX:
            self.forget()
            return None
        view = _Surround(image, middle, size)
        can_compare = self._reference is not None and abs(expected_growth) < LARGEST_GROWTH
        found = self._align(view, middle, expected_growth) if can_compare else None
        if found is None:
            self._log_size = 0.0
            self._renew(view, middle, size)
            return None if self._reference is None else Growth(0.0, 0.0, True)
        stddev, correlation = found
        has_grown = abs(self._log_size - self._renewed_at) > RENEW_GROWTH
        if (
            has_grown
            or correlation < RENEW_CORRELATION
            or np.abs(self._off_middle / size).max() > RENEW_SHIFT
        ):
            self._renew(view, middle, size)
        return Growth(self._log_size, stddev, False)

    def _renew(self, view: "_Surround", middle: Array, size: Array) -> None:
        self._cell, self._off_middle, self._renewed_at = (
            size * (BOX_SHARE / CELLS),
            np.zeros(2),
            self._log_size,
        )
        bordered = view.sample(middle, self._cell, CELLS + 2)
        patch = bordered[1:-1, 1:-1]
        self._contrast = float(patch.std())
        self._reference = patch.copy() if self._contrast > LEAST_CONTRAST else None
        across = (bordered[1:-1, 2:] - bordered[1:-1, :-2]) / 2
        down = (bordered[2:, 1:-1] - bordered[:-2, 1:-1]) / 2
        # How the patch changes with a shift, with growth, and with the exposure.
        changes = [
            -across,
            -down,
            -across * _AXIS - down * _AXIS[:, None],
            patch - patch.mean(),
            np.ones_like(patch),
        ]
        self._changes = np.array(changes, dtype=float).reshape(len(changes), -1)

    def _align(self, view: "_Surround", middle: Array, expected_growth: float) -> tuple[float, float] | None:
        """Gauss-Newton steps from the best whole-cell match. Gives the growth's error and the correlation."""
        assert self._reference is not None
        cell, middle_now = self._cell * math.exp(expected_growth), middle + self._off_middle
        around = view.sample(middle_now, cell, CELLS + 2 * SEARCH_CELLS)
        _, correlation, _, best = cv2.minMaxLoc(
            cv2.matchTemplate(around, self._reference, cv2.TM_CCOEFF_NORMED)
        )
        if correlation < LEAST_CORRELATION:
            return None
        middle_now += (np.array(best) - SEARCH_CELLS) * cell
        weights, surprise = _WINDOW, 0.0
        for _ in range(ROUNDS):
            patch = view.sample(middle_now, cell, CELLS + 2)[1:-1, 1:-1].ravel()
            weighted = self._changes * weights
            is_solvable, inverse = cv2.invert(weighted @ self._changes.T, flags=cv2.DECOMP_CHOLESKY)
            fit = inverse @ (weighted @ patch)
            gain = fit[3]
            if not is_solvable or gain <= 0:
                return None
            growth = fit[2] / gain
            surprise += growth
            if not (abs(surprise) < LARGEST_SURPRISE and np.abs(fit[:2]).max() < SEARCH_CELLS * gain):
                return None
            middle_now, cell = middle_now + fit[:2] / gain * cell, cell * math.exp(growth)
            errors = (patch - fit @ self._changes) / gain
            is_settled = abs(growth) < SETTLED and weights is not _WINDOW
            weights = _WINDOW / (1 + (errors / (OUTLIER_SHARE * self._contrast)) ** 2)
            if is_settled:
                break
        self._cell, self._off_middle = cell, middle_now - middle
        self._log_size += expected_growth + surprise
        variance = float(weights @ errors**2) / float(weights.sum())
        return CELLS_PER_SAMPLE * math.sqrt(variance * inverse[2, 2]), 1 - variance / self._contrast**2


class _Surround:
    """The grey picture around a box, shrunk so that sampling it at the patch's cells skips no pixels."""

    def __init__(self, image: Image, middle: Array, size: Array) -> None:
        self._corner = np.maximum(middle - 0.8 * size, 0).astype(int)
        (left, top), (right, bottom) = self._corner, (middle + 0.8 * size).astype(int) + 1
        grey = cv2.cvtColor(image[top:bottom, left:right], cv2.COLOR_BGR2GRAY)
        self._step = 1
        while min(grey.shape) > 3 * CELLS:
            grey, self._step = cv2.pyrDown(grey), 2 * self._step
        self._grey = grey.astype(np.float32)

    def sample(self, middle: Array, cell: Array, cells: int) -> Array:
        (across, down), first = cell / self._step, middle - cell * (cells - 1) / 2
        left, top = (first - self._corner) / self._step
        to_grey = np.array([[across, 0.0, left], [0.0, down, top]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        patch = cv2.warpAffine(
            self._grey, to_grey, (cells, cells), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        return cv2.GaussianBlur(patch, (5, 5), BLUR_CELLS)
