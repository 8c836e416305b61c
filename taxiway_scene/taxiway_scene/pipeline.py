"""From camera frames to taxiway scenes, with ids that last and the vehicle's place on its line."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import cv2
import numpy as np

from lane_core.arrays import Array, Image
from lane_core.errors import LanewayError
from lane_core.images import read_image
from lane_core.lane_state import PATH_TOPIC, PATH_TYPE, LaneState
from lane_core.motion.estimate import MOTION_TOPICS
from lane_core.motion.estimator import MotionEstimator
from lane_core.pipeline import Frame, Pipeline
from taxiway_scene.detection import Detections, detect
from taxiway_scene.interpretation.following import Followed, distance_to_bar, follow
from taxiway_scene.interpretation.identities import Identities
from taxiway_scene.maps.top_view import TopView
from taxiway_scene.scene import (
    NO_LINE,
    NO_PATH,
    SCENE_TOPIC,
    STATE_TOPIC,
    Beacon,
    HoldingPosition,
    Line,
    TaxiwayScene,
)
from taxiway_scene.settings import TaxiwaySettings
from taxiway_scene.tracing.traces import Trace

__all__ = ["TaxiwayPipeline", "TaxiwaySettings"]

# A line may cost this much more and still be chosen, if it was followed so far or is yellow.
HYSTERESIS_M, YELLOW_PREFERENCE_M = 0.7, 2.0
# For this long, the last state stands in for one that is missing or has jumped: a propeller blade hides it.
DROPOUT_S, JUMP_M, JUMP_ANGLE = 0.12, 0.45, math.radians(6)


class TaxiwayPipeline(Pipeline[TaxiwayScene]):
    topics: ClassVar[Mapping[str, str]] = {
        SCENE_TOPIC: "lane_msgs/msg/TaxiwayScene",
        STATE_TOPIC: "lane_msgs/msg/LaneState",
        PATH_TOPIC: PATH_TYPE,
        **MOTION_TOPICS,
    }

    def __init__(self, settings: TaxiwaySettings | None = None) -> None:
        self.settings = settings or TaxiwaySettings()
        self._mask = read_image(Path(self.settings.mask).expanduser()) if self.settings.mask else None
        self._view: TopView | None = None
        self._kept: Array | None = None
        self.reset()

    def forget_tracks(self) -> None:
        numbers = itertools.count(1)
        self._line_ids, self._edge_ids = Identities(numbers), Identities(numbers)
        self._bar_ids, self._beacon_ids = Identities(numbers), Identities(numbers)
        self._motion = MotionEstimator()
        self._lose_line()

    def step(self, frame: Frame, elapsed: float) -> TaxiwayScene:
        strip, view = self.look_down(frame)
        movement = self._motion.update(frame, frame.camera, elapsed)
        if movement.motion.valid:
            for identities in (self._line_ids, self._edge_ids, self._bar_ids, self._beacon_ids):
                identities.move(movement.motion.travel(elapsed), elapsed)
        found, stamp = detect(strip, view, self.settings), frame.stamp
        lines = _describe({"yellow": found.yellow_lines, "white": found.white_lines}, self._line_ids, stamp)
        edges = _describe({"yellow": found.edge_markings, "": found.pavement_edges}, self._edge_ids, stamp)
        followed = self._follow(found, lines, stamp)
        ids = self._beacon_ids.assign(list(found.beacons[:, None]), stamp)
        pixels = view.camera.to_image(found.beacons)
        beacons = list(map(Beacon, ids, found.beacon_confidences.tolist(), pixels, found.beacons))
        bars = []
        for bar in _describe({"yellow": found.holding_positions}, self._bar_ids, stamp):
            distance, on_route = distance_to_bar(bar.ground_points, followed)
            points = bar.image_points, bar.ground_points
            bars.append(HoldingPosition(bar.id, bar.confidence, distance, on_route, *points))
        bars.sort(key=lambda bar: bar.distance)
        return TaxiwayScene(lines, edges, beacons, bars, self._followed_id, self._state, movement, self._path)

    def look_down(self, frame: Frame) -> tuple[Image, TopView]:
        """The strip of the frame that shows the ground, less what is masked, and its geometry."""
        if frame.camera is None:
            raise LanewayError(
                "taxiways are found on the ground, so the camera must be known: give --camera FILE, or "
                "--fov, --height and --pitch (a node takes CameraInfo and TF, or its camera.* parameters)"
            )
        if self._view is None or self._view.camera != frame.camera:
            self._view = TopView(frame.camera, self.settings.max_range)
            if self._mask is not None:
                self._kept = self._view.strip(cv2.resize(self._mask, frame.camera.size)).max(axis=2) // 128
        strip = self._view.strip(frame.image)
        return (strip if self._kept is None else cv2.copyTo(strip, self._kept)), self._view

    def diagnostics(self) -> dict[str, str]:
        view = f"{self._view.range:g} m at {self._view.cell:.2g} m a cell" if self._view else "unknown"
        return {
            "range": view,
            "followed line": str(self._followed_id or "none"),
            **self._motion.diagnostics(),
        }

    def _lose_line(self) -> None:
        self._followed_id, self._state, self._path, self._state_stamp = 0, NO_LINE, NO_PATH, -math.inf

    def _follow(self, found: Detections, lines: list[Line], stamp: float) -> Followed | None:
        preferences = [
            HYSTERESIS_M * (line.id == self._followed_id) + YELLOW_PREFERENCE_M * (line.color == "yellow")
            for line in lines
        ]
        traces, edges = found.yellow_lines + found.white_lines, found.edge_markings + found.pavement_edges
        followed = follow(traces, preferences, edges, self.settings.max_offset)
        broken = followed is None or _has_jumped(self._state, followed.state)
        if broken and 0 < stamp - self._state_stamp <= DROPOUT_S:
            self._state = replace(self._state, age=stamp - self._state_stamp)
            return None
        if followed is None:
            self._lose_line()
        else:
            self._followed_id = lines[followed.chosen].id
            self._state, self._path, self._state_stamp = followed.state, followed.line.outline(), stamp
        return followed


def _has_jumped(last: LaneState, state: LaneState) -> bool:
    aside, turned = state.lateral_offset - last.lateral_offset, state.heading_error - last.heading_error
    return abs(aside) > JUMP_M or abs(turned) > JUMP_ANGLE


def _describe(groups: Mapping[str, list[Trace]], identities: Identities, stamp: float) -> list[Line]:
    """`groups` are keyed by colour."""
    traces = [(color, trace) for color, group in groups.items() for trace in group]
    if not traces:
        return []
    ids = identities.assign([trace.ground for _, trace in traces], stamp)
    outlines = [trace.outline() for _, trace in traces]
    ends = np.cumsum([len(outline) for outline in outlines]).tolist()
    pixels = traces[0][1].view.camera.to_image(np.concatenate(outlines))
    return [
        Line(number, trace.confidence, color, pixels[end - len(ground) : end], ground)
        for number, (color, trace), ground, end in zip(ids, traces, outlines, ends, strict=True)
    ]
