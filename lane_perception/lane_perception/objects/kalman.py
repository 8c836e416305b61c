"""A Kalman filter's algebra, in place. It is compiled: numpy's calls would cost more than the sums."""

import math

import numpy as np

from lane_core.arrays import Array
from lane_core.jit import compiled

OUTLIER_SIGMAS = 2.5
"""An outlier pulls no harder than a measurement this far off would."""


@compiled
def propagate(covariance: Array, step: Array, drifts: Array, elapsed: float) -> None:
    """`step` is the Jacobian of the motion, and `drifts` each state's random walk per root second."""
    size = len(covariance)
    half = np.zeros((size, size))
    # Twice, the Jacobian times a matrix, transposed.
    for source, target in ((covariance, half), (half, covariance)):
        target[:] = 0.0
        for row in range(size):
            for inner in range(size):
                if step[row, inner]:
                    for column in range(size):
                        target[column, row] += step[row, inner] * source[inner, column]
    for index in range(size):
        covariance[index, index] += drifts[index] ** 2 * elapsed


@compiled
def correct(covariance: Array, measurements: Array) -> Array:
    """The change of state. Each measurement is a row: its gradient, then its residual and its variance."""
    size = len(covariance)
    change, shared = np.zeros(size), np.zeros(size)
    for measurement in measurements:
        residual, variance = measurement[size], measurement[size + 1]
        for row in range(size):
            shared[row] = 0.0
            for column in range(size):
                shared[row] += covariance[row, column] * measurement[column]
            residual -= measurement[row] * change[row]
            variance += measurement[row] * shared[row]
        variance *= max(abs(residual) / math.sqrt(variance) / OUTLIER_SIGMAS, 1.0)
        for row in range(size):
            change[row] += shared[row] * residual / variance
            for column in range(size):
                covariance[row, column] -= shared[row] * shared[column] / variance
    return change


def warm_up() -> None:
    """So that the first road user does not wait for the compiler."""
    propagate(np.eye(2), np.eye(2), np.zeros(2), 0.0)
    correct(np.eye(2), np.ones((1, 4)))
