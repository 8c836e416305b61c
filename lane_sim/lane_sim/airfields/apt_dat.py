"""Reads an airport from X-Plane's apt.dat format (850 and later)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Array, Points
from lane_core.errors import LanewayError
from lane_core.polylines import arc_lengths, resample
from lane_sim.airfields.layout import Airfield, Marking, MarkingKind, Pavement, runway, spaced_along
from lane_sim.roads.layout import CentreLine

AIRPORT_ROWS, END_ROW = ("1", "16", "17"), "99"
RUNWAY_ROW, PAVEMENT_ROW, LINE_ROW, BOUNDARY_ROW = "100", "110", "120", "130"
NODE_ROWS = ("111", "112", "113", "114", "115", "116")
CURVED_ROWS, RING_ROWS, LAST_ROWS = ("112", "114", "116"), ("113", "114"), ("113", "114", "115", "116")
BORDERED = 50
"""Added to a paint code, for the same marking with a black outline."""
PAINT: dict[int, tuple[MarkingKind, ...]] = {
    1: ("centre",),
    2: ("broken",),
    3: ("edge",),
    4: ("holding",),
    5: ("holding",),
    6: ("holding",),
    7: ("centre", "enhancement"),
    8: ("broken",),
    9: ("broken_edge",),
    20: ("white",),
    22: ("broken_white",),
}
CENTRE_LIGHTS, BLUE_LIGHTS = {101, 105, 107, 108}, 102
UNPAVED_SURFACES = {3, 4, 5, 12, 13, 14, 15}
CONCRETE_SURFACES = {2, *range(50, 58)}
LARGEST_EXTENT_M = 30_000.0
MOST_NODES = 200_000
SHORTEST_ROUTE_M, BLUE_SPACING_M, GREEN_SPACING_M = 60.0, 30.0, 15.0
WGS84_RADIUS_M, WGS84_ECCENTRICITY_SQUARED = 6_378_137.0, 0.00669438


class _Node(NamedTuple):
    place: Points
    control: Points
    """The Bézier control point after the node. The one before it is its mirror image."""
    codes: frozenset[int]
    """Paint and lights, from here to the next node."""


@dataclass
class _Reader:
    pavements: list[Pavement] = field(default_factory=list)
    markings: list[Marking] = field(default_factory=list)
    beacons: list[Points] = field(default_factory=lambda: [np.empty((0, 2))])
    green_lights: list[Points] = field(default_factory=lambda: [np.empty((0, 2))])
    origin: tuple[float, float] | None = None
    feature: str = ""
    surface: int = 0
    rings: list[Points] = field(default_factory=list)
    chain: list[_Node] = field(default_factory=list)
    nodes: int = 0

    def read(self, row: list[str]) -> None:
        if row[0] in NODE_ROWS:
            self._add_node(row)
            return
        self.end_feature()
        if row[0] == RUNWAY_ROW:
            width = float(row[1])
            if not 0 < width < 1000:
                raise ValueError(f"a runway cannot be {row[1]} m wide")
            start, end = self._place(row[9], row[10]), self._place(row[18], row[19])
            if math.dist(start, end) < 1:
                raise ValueError("the runway's two ends are in one place")
            quads, markings = runway(start, end, width)
            if int(row[2]) not in UNPAVED_SURFACES:
                self.pavements.append(Pavement(quads, int(row[2]) in CONCRETE_SURFACES))
                self.markings += markings
        elif row[0] in (PAVEMENT_ROW, LINE_ROW, BOUNDARY_ROW):
            self.feature, self.surface = row[0], int(row[1]) if row[0] == PAVEMENT_ROW else 0

    def end_feature(self) -> None:
        if self.chain:
            raise ValueError("the outline or line before it has no last node (113 to 116)")
        if self.rings and self.surface not in UNPAVED_SURFACES:
            self.pavements.insert(0, Pavement(_trapezoids(self.rings), self.surface in CONCRETE_SURFACES))
        self.feature, self.rings = "", []

    def _add_node(self, row: list[str]) -> None:
        self.nodes += 1
        if not self.feature:
            raise ValueError("a node must follow a row 110, 120 or 130")
        if self.nodes > MOST_NODES:
            raise ValueError(f"the airport has more than {MOST_NODES:,} nodes")
        place, curved = self._place(row[1], row[2]), row[0] in CURVED_ROWS
        control = self._place(row[3], row[4]) if curved else place
        self.chain.append(_Node(place, control, frozenset(map(int, row[5 if curved else 3 :]))))
        if row[0] in LAST_ROWS:
            if row[0] in RING_ROWS:
                self.chain.append(self.chain[0])
            self._add_chain([(a.codes, _span(a, b)) for a, b in pairwise(self.chain)])
            self.chain = []

    def _add_chain(self, spans: list[tuple[frozenset[int], Points]]) -> None:
        spans = [(codes, points) for codes, points in spans if arc_lengths(points)[-1] > 0.01]
        if self.feature == PAVEMENT_ROW and spans:
            self.rings.append(np.vstack([points[:-1] for _, points in spans]))
        for codes, group in groupby(spans, key=lambda span: span[0]):
            pieces = [points for _, points in group]
            self._add_line(codes, resample(np.vstack(pieces), 1.0))

    def _add_line(self, codes: frozenset[int], line: Points) -> None:
        for code in sorted(codes):
            bordered = BORDERED < code < BORDERED + 10
            kinds = PAINT.get(code - BORDERED if bordered else code, ())
            if kinds == ("edge",) and codes & CENTRE_LIGHTS:  # Authors use the double line as a bold one.
                kinds = ("centre",)
            self.markings += [Marking(kind, line, bordered) for kind in kinds]
        if BLUE_LIGHTS in codes:
            self.beacons.append(spaced_along(line, BLUE_SPACING_M))
        if codes & CENTRE_LIGHTS:
            self.green_lights.append(spaced_along(line, GREEN_SPACING_M))

    def _place(self, latitude_text: str, longitude_text: str) -> Points:
        """Metres east and north of the airport's first point."""
        latitude, longitude = float(latitude_text), float(longitude_text)
        if not (abs(latitude) <= 90 and abs(longitude) <= 180):
            raise ValueError(f"{latitude_text} {longitude_text} is not a latitude and a longitude")
        self.origin = self.origin or (latitude, longitude)
        parallel = math.radians(self.origin[0])
        flattening = 1 - WGS84_ECCENTRICITY_SQUARED * math.sin(parallel) ** 2
        degree = math.radians(WGS84_RADIUS_M) / math.sqrt(flattening)
        east = math.remainder(longitude - self.origin[1], 360) * degree * math.cos(parallel)
        north = (latitude - self.origin[0]) * degree * (1 - WGS84_ECCENTRICITY_SQUARED) / flattening
        if math.hypot(east, north) > LARGEST_EXTENT_M:
            raise ValueError(f"the point is over {LARGEST_EXTENT_M / 1000:g} km from the airport's first")
        return np.array([east, north])


def read_apt_dat(path: Path, airport: str | None = None) -> Airfield:
    """`airport` is an identifier such as LOWW. It is needed only if the file holds several."""
    reader, place = _Reader(), ""
    try:
        for number, row in _airport_rows(path, airport):
            place = f"line {number}"
            reader.read(row)
        place = "at its end"
        reader.end_feature()
    except IndexError:
        raise LanewayError(f"{path}, {place}: the row has too few fields") from None
    except ValueError as error:
        raise LanewayError(f"{path}, {place}: {error}") from None
    centres = [marking.points for marking in reader.markings if marking.kind == "centre"]
    routes = [CentreLine(line) for line in centres if arc_lengths(line)[-1] >= SHORTEST_ROUTE_M]
    if not routes:
        raise LanewayError(f"{path} has no taxiway centre line of {SHORTEST_ROUTE_M:g} m or more")
    lights = np.vstack(reader.green_lights)
    return Airfield(reader.pavements, reader.markings, np.vstack(reader.beacons), routes, lights)


def _airport_rows(path: Path, wanted: str | None) -> Iterator[tuple[int, list[str]]]:
    found, inside = "", False
    # Only names can hold letters beyond ASCII, and they are not used.
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            row = line.split()
            if not row or row[0].startswith("#"):
                continue
            if row[0] in AIRPORT_ROWS and len(row) > 4:
                if found and not wanted:
                    raise LanewayError(f"{path} holds several airports ({found}, {row[4]}, ...): name one")
                if found:
                    return
                inside = not wanted or row[4].upper() == wanted.upper()
                found = row[4] if inside else ""
            elif row == [END_ROW] and found:
                return
            elif inside:
                yield number, row
    if found:
        raise LanewayError(f"{path} is cut short: it does not end with a row {END_ROW}")
    raise LanewayError(f"{path} holds no airport {wanted or 'in the apt.dat format'}")


def _span(start: _Node, end: _Node) -> Points:
    """Straight, or a Bézier curve with a control point for each curved end."""
    controls = [start.control] if np.any(start.control != start.place) else []
    if np.any(end.control != end.place):
        controls.append(2 * end.place - end.control)
    hull = np.array([start.place, *controls, end.place])
    degree = len(hull) - 1
    t = np.linspace(0, 1, int(np.clip(arc_lengths(hull)[-1] / 1.5, 4, 100)) if controls else 2)[:, None]
    weights = [math.comb(degree, k) * t**k * (1 - t) ** (degree - k) for k in range(degree + 1)]
    return np.hstack(weights) @ hull


def _trapezoids(rings: list[Points]) -> Array:
    """Cut a polygon with holes into convex quads, each as tall as its two sides stay neighbours."""
    sides = np.vstack([np.stack([ring, np.roll(ring, -1, axis=0)], axis=1) for ring in rings])
    sides = sides[sides[:, 0, 1] != sides[:, 1, 1]]
    (x0, y0), (x1, y1) = sides[:, 0].T, sides[:, 1].T
    slope, low, high = (x1 - x0) / (y1 - y0), np.minimum(y0, y1), np.maximum(y0, y1)
    extents: dict[tuple[int, int], list[list[float]]] = {}
    for bottom, top in pairwise(np.unique(sides[..., 1]).tolist()):
        cut = np.flatnonzero((low <= bottom) & (high >= top))
        cut = cut[np.argsort(x0[cut] + slope[cut] * ((bottom + top) / 2 - y0[cut]))]
        for left, right in cut.reshape(-1, 2).tolist():
            stack = extents.setdefault((left, right), [])
            if stack and stack[-1][1] == bottom:
                stack[-1][1] = top
            else:
                stack.append([bottom, top])
    quads = [
        [(x0[i] + slope[i] * (y - y0[i]), y) for i, y in ((a, bottom), (b, bottom), (b, top), (a, top))]
        for (a, b), stack in extents.items()
        for bottom, top in stack
    ]
    return np.array(quads).reshape(-1, 4, 2)
