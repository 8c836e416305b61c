"""Traces: lines as the particle filter found them, with the geometry that later stages ask about."""

import math
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from lane_core.arrays import Array, Points
from taxiway_scene.compiled import compiled, pixels_per_metre, transform, unit
from taxiway_scene.maps.top_view import TopView

TOLERANCE_PX = 0.5
"""Of the polygonal approximation."""
LONGEST_SIDE_PX = 50.0
LONGEST_COAST_PX = 40.0
LONGEST_STEP_PX, LONGEST_STEP_WIDTHS = 6.5, 0.4  # Added together. A longer step has crossed a gap.
MOST_TRACKS = 100


class Trace:
    def __init__(self, samples: Array, view: TopView) -> None:
        """A sample is x, y and width in the strip, a weight, and the brightness of its two sides."""
        self.samples, self.view = np.ascontiguousarray(samples), view
        table = _measure(self.samples, view.to_ground)
        self.pixels, self.ground, self.tangents = table[:, 0:2], table[:, 2:4], table[:, 4:6]
        self.scales, self.stations, self.pixel_stations = table[:, 6], table[:, 7], table[:, 8]
        """Pixels to a metre across the line, and the distances along it in metres and in pixels."""
        self.length, self.pixel_length = float(self.stations[-1]), float(self.pixel_stations[-1])

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, part: slice) -> "Trace":
        return Trace(self.samples[part], self.view)

    def index_at(self, station: float) -> int:
        """Of the first sample at least this many metres along, or else the last."""
        return min(int(self.stations.searchsorted(station)), len(self) - 1)

    @property
    def widths(self) -> Array:
        return self.samples[:, 2]

    @property
    def weights(self) -> Array:
        return self.samples[:, 3]

    @cached_property
    def brightness(self) -> float:
        """The median, of the pavement that it lies on."""
        return float(np.sort(self.samples[:, 4])[len(self) // 2])

    @property
    def darker_side(self) -> float:
        return float(self.samples[:, 5].mean())

    @property
    def fill(self) -> float:
        """The share of its length that is not gaps."""
        steps = np.diff(self.pixel_stations)
        painted = steps < LONGEST_STEP_PX + LONGEST_STEP_WIDTHS * self.widths[1:]
        return float(steps[painted].sum() / (self.pixel_length + 1e-9))

    @property
    def confidence(self) -> float:
        """The mean weight, less for a line that is short."""
        return float(self.weights.sum() / (len(self) + 3))

    @cached_property
    def corners(self) -> Points:
        """The polygonal approximation, in the strip."""
        corners = cv2.approxPolyDP(self.pixels.astype(np.float32), TOLERANCE_PX, False)[:, 0]
        return (corners if len(corners) > 1 else self.pixels[[0, -1]]).astype(float)

    @cached_property
    def corner_length(self) -> float:
        return cv2.arcLength(self.corners.astype(np.float32), False)

    @cached_property
    def ground_corners(self) -> Points:
        return self.view.ground(self.corners)

    @cached_property
    def _box(self) -> tuple[int, int, int, int]:
        x, y, width, height = cv2.boundingRect(self.corners.astype(np.float32))
        return x, y, x + width, y + height

    def is_within(self, margin: float, other: "Trace") -> bool:
        """Whether their bounding boxes come this many pixels close."""
        a, b = self._box, other._box
        return max(a[0] - b[2], a[1] - b[3], b[0] - a[2], b[1] - a[3]) < margin

    def outline(self) -> Points:
        """The corners on the ground, from near to far, with more where a lens could bend a long side."""
        ground = self.view.ground(_subdivided(self.corners))
        return ground if ground[0] @ ground[0] <= ground[-1] @ ground[-1] else ground[::-1]


def locate(points: Points, line: Points) -> tuple[Array, Array]:
    """Each point's distance from a polyline, and how far along it the nearest place lies."""
    return _locate(np.ascontiguousarray(points), np.ascontiguousarray(line))


@compiled
def _locate(points: Points, line: Points) -> tuple[Array, Array]:
    squares, stations = np.full(len(points), 1e18), np.zeros(len(points))
    passed = 0.0
    for j in range(len(line) - 1):
        x, y, dx, dy = line[j, 0], line[j, 1], line[j + 1, 0] - line[j, 0], line[j + 1, 1] - line[j, 1]
        length = math.sqrt(dx * dx + dy * dy) + 1e-9
        dx, dy = dx / length, dy / length
        for i in range(len(points)):
            along = min(max((points[i, 0] - x) * dx + (points[i, 1] - y) * dy, 0.0), length)
            square = (points[i, 0] - x - along * dx) ** 2 + (points[i, 1] - y - along * dy) ** 2
            if square < squares[i]:
                squares[i], stations[i] = square, passed + along
        passed += length
    return np.sqrt(squares), stations


@compiled
def _subdivided(corners: Points) -> Points:
    points = [(corners[0, 0], corners[0, 1])]
    for i in range(1, len(corners)):
        dx, dy = corners[i, 0] - corners[i - 1, 0], corners[i, 1] - corners[i - 1, 1]
        parts = int(math.hypot(dx, dy) / LONGEST_SIDE_PX) + 1
        for part in range(1, parts + 1):
            points.append((corners[i - 1, 0] + dx * part / parts, corners[i - 1, 1] + dy * part / parts))
    return np.array(points)


@compiled
def _measure(samples: Array, to_ground: Array) -> Array:
    """A row for each sample: pixel, ground point, tangent, scale, station and pixel station."""
    count = len(samples)
    table = np.zeros((count, 9))
    for i in range(count):
        u, v = samples[i, 0], samples[i, 1]
        if 0 < i < count - 1:  # Move halfway to the chord between the neighbours, unless across a gap.
            du, dv = samples[i + 1, 0] - samples[i - 1, 0], samples[i + 1, 1] - samples[i - 1, 1]
            nx, ny = unit(-dv, du)
            off = (samples[i - 1, 0] - u) * nx + (samples[i - 1, 1] - v) * ny
            shift = min(max(off / 2, -0.7), 0.7)
            u, v = u + shift * nx, v + shift * ny
        table[i, 0], table[i, 1] = u, v
        table[i, 2], table[i, 3] = transform(to_ground, u, v)
    for i in range(count):
        behind, ahead, last = table[max(i - 3, 0)], table[min(i + 3, count - 1)], table[max(i - 1, 0)]
        table[i, 4], table[i, 5] = unit(ahead[2] - behind[2], ahead[3] - behind[3])
        nx, ny = unit(behind[1] - ahead[1] + 1e-6, ahead[0] - behind[0])
        table[i, 6] = pixels_per_metre(to_ground, table[i, 0], table[i, 1], nx, ny)
        table[i, 7] = last[7] + math.hypot(table[i, 2] - last[2], table[i, 3] - last[3])
        table[i, 8] = last[8] + math.hypot(table[i, 0] - last[0], table[i, 1] - last[1])
    return table


def traces_of(tracks: list[Array], chosen: Array, marks: Array, view: TopView) -> list[Trace]:
    """The chosen clusters' steps, cut where one coasted far: it may have crossed onto something else."""
    traces = []
    for index in sorted(np.flatnonzero(chosen), key=lambda index: -len(tracks[index]))[:MOST_TRACKS]:
        steps = tracks[index]
        supporting = marks.take(steps["mark"])
        columns = (steps["x"], steps["y"], supporting["width"], supporting["weight"])
        sides = (supporting["lighter"], supporting["darker"])
        whole = Trace(np.array(columns + sides, float).T, view)
        cuts = (np.flatnonzero(np.diff(whole.pixel_stations) > LONGEST_COAST_PX) + 1).tolist()
        traces += [whole[a:b] for a, b in pairwise([0, *cuts, len(whole)]) if b - a > 1] if cuts else [whole]
    return traces


def track_means(tracks: list[Array], values: Array) -> Array:
    """For each cluster, the mean of a value over the marks that supported it."""
    counts = np.array([len(track) for track in tracks])
    supporting = np.concatenate([track["mark"] for track in tracks])
    return np.add.reduceat(values[supporting], np.cumsum(counts) - counts, dtype=float) / counts
