"""Recall, precision and errors of taxiway scenes against exact truth."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from scipy.spatial import cKDTree

from lane_core.arrays import Array, Points
from lane_core.camera import Camera
from lane_core.matching import cheapest_pairs
from lane_core.polylines import resample
from lane_sim.airfields.scenes import SAMPLE_SPACING_PX, AirfieldScene
from taxiway_scene.scene import TaxiwayScene
from taxiway_scene.tracing.traces import locate

LINE_TOLERANCE_PX, BEACON_TOLERANCE_PX, HOLDING_TOLERANCE_M = 3.0, 5.0, 3.0
ACROSS_ANGLE = math.radians(45)
BAND_EDGES = (0, 1 / 7, 2 / 7, 3 / 7, 4 / 7, 5.5 / 7, 1)
"""As shares of the camera's range: 0, 50, 100, 150, 200, 275 and 350 m for the A380."""
SCORED_SHARE = 4 / 7
"""The headline figures reach this far, and half as far for lines across the view and holding positions."""
TRACE_SPACING_PX = 0.5
FAR_PIXEL = (1e9, 1e9)
"""Stands among the points that are searched, so that there is always a nearest one."""


def match_beacons(true: Points, found: Points) -> tuple[Array, Array]:
    """From the pixels of their feet: which true ones were seen, and which found ones are right."""
    pairs = cheapest_pairs(np.linalg.norm(true[:, None] - found, axis=2), BEACON_TOLERANCE_PX)
    return np.isin(np.arange(len(true)), list(pairs)), np.isin(np.arange(len(found)), list(pairs.values()))


@dataclass
class Scores:
    """Pooled counts. A line counts by its length in the image."""

    camera: Camera
    range: float
    scenes: int = 0
    hits: Counter[tuple[str, str]] = field(default_factory=Counter)
    totals: Counter[tuple[str, str]] = field(default_factory=Counter)
    offset_errors: list[float] = field(default_factory=list)
    heading_errors: list[float] = field(default_factory=list)
    holding_errors: list[float] = field(default_factory=list)

    def add(self, truth: AirfieldScene, scene: TaxiwayScene) -> None:
        self.scenes += 1
        self._add_lines(truth, scene)
        self._add_beacons(truth, scene)
        self._add_holding_positions(truth, scene)
        self._count("state_availability", np.array([scene.state.valid]))
        if scene.state.valid:
            self.offset_errors.append(abs(scene.state.lateral_offset - truth.state.lateral_offset))
            self.heading_errors.append(
                math.degrees(abs(scene.state.heading_error - truth.state.heading_error))
            )

    def summary(self) -> dict[str, float]:
        errors = {"cross_track_m": self.offset_errors, "heading_deg": self.heading_errors}
        figures = {"scenes": self.scenes, **self._shares("")}
        for name, values in {**errors, "holding_distance_m": self.holding_errors}.items():
            if values:
                figures[f"{name}_mean"] = float(np.mean(values))
                figures[f"{name}_median"], figures[f"{name}_p95"] = np.percentile(values, [50, 95]).tolist()
        return figures

    def by_range(self) -> dict[str, dict[str, float]]:
        return {band: self._shares(band) for band, _, _ in self._bands()}

    def _add_lines(self, truth: AirfieldScene, scene: TaxiwayScene) -> None:
        lines = truth.lines
        found = [line.image_points for line in scene.lines if line.color == "yellow"]
        across = np.abs(np.sin(lines.headings)) > math.sin(ACROSS_ANGLE)
        traced = np.vstack([FAR_PIXEL, *(resample(line, TRACE_SPACING_PX) for line in found)])
        hit = cKDTree(traced).query(lines.pixels)[0] <= LINE_TOLERANCE_PX
        ranges = np.hypot(*lines.ground.T)
        scored = lines.visible & self._is_scored(ranges, across)
        self._count("line_recall", hit[scored])
        self._count("curve_recall", hit[scored & lines.curved])
        self._count_by_range("along_recall", hit, ranges, lines.visible & ~across)
        self._count_by_range("across_recall", hit, ranges, lines.visible & across)
        for line in found:
            pixels = resample(line, SAMPLE_SPACING_PX)
            ground = self.camera.to_ground(pixels)
            step = np.gradient(ground, axis=0)
            ranges = np.hypot(*ground.T)
            scored = self._is_scored(ranges, np.abs(step[:, 1]) > np.abs(step[:, 0]))
            distances, nearest = cKDTree(np.vstack([lines.pixels, FAR_PIXEL])).query(pixels)
            hit = distances <= math.hypot(LINE_TOLERANCE_PX, SAMPLE_SPACING_PX / 4)
            self._count("line_precision", hit[scored])
            self._count("curve_precision", hit[scored & np.append(lines.curved, False)[nearest]])
            self._count_by_range("line_precision", hit, ranges)

    def _add_beacons(self, truth: AirfieldScene, scene: TaxiwayScene) -> None:
        found = np.array([beacon.image_point for beacon in scene.beacons]).reshape(-1, 2)
        seen, right = match_beacons(truth.beacon_pixels, found)
        for name, hit, ground, counted in (
            ("beacon_recall", seen, truth.beacon_ground, truth.beacon_visible),
            ("beacon_precision", right, self.camera.to_ground(found), np.True_),
        ):
            ranges = np.hypot(*ground.T)
            self._count(name, hit[counted & self._is_scored(ranges, across=np.False_)])
            self._count_by_range(name, hit, ranges, counted)

    def _add_holding_positions(self, truth: AirfieldScene, scene: TaxiwayScene) -> None:
        middles = np.array([bar.ground_points.mean(axis=0) for bar in scene.holding_positions]).reshape(-1, 2)
        right = np.zeros(len(middles), bool)
        for bar in truth.holding_positions:
            misses, _ = locate(middles, bar)
            right |= misses < HOLDING_TOLERANCE_M
            middle = bar.mean(axis=0, keepdims=True)
            is_in_view = self.camera.sees(self.camera.to_image(middle))
            if is_in_view & self._is_scored(np.hypot(*middle.T), across=np.True_):
                self._count("holding_recall", np.array([np.any(misses < HOLDING_TOLERANCE_M)]))
                self.holding_errors += misses[misses < HOLDING_TOLERANCE_M].tolist()
        self._count("holding_precision", right[self._is_scored(np.hypot(*middles.T), across=np.True_)])

    def _is_scored(self, ranges: Array, across: Array | np.bool_) -> Array:
        return ranges <= self.range * SCORED_SHARE * np.where(across, 0.5, 1.0)

    def _count(self, name: str, hits: Array, band: str = "") -> None:
        self.hits[band, name] += int(np.count_nonzero(hits))
        self.totals[band, name] += len(hits)

    def _count_by_range(
        self, name: str, hits: Array, ranges: Array, counted: Array | np.bool_ = np.True_
    ) -> None:
        for band, near, far in self._bands():
            self._count(name, hits[counted & (ranges > near) & (ranges <= far)], band)

    def _bands(self) -> Iterable[tuple[str, float, float]]:
        edges = [self.range * share for share in BAND_EDGES]
        return [(f"{near:.0f}-{far:.0f} m", near, far) for near, far in pairwise(edges)]

    def _shares(self, band: str) -> dict[str, float]:
        return {
            name: self.hits[b, name] / total
            for (b, name), total in self.totals.items()
            if b == band and total
        }
