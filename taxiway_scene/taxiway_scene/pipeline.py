"""From a camera frame to a taxiway scene."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from pydantic import Field

from lane_core.arrays import Array, Image, Points
from lane_core.camera import Camera
from lane_core.errors import LanewayError
from lane_core.lane_state import LaneState
from lane_core.pipeline import Frame
from lane_core.settings import Settings
from taxiway_scene.beacons import find_beacons
from taxiway_scene.channels import Channels, split_channels
from taxiway_scene.edges import find_edges, pavement_edges
from taxiway_scene.following import Followed, follow
from taxiway_scene.identities import Identities
from taxiway_scene.lines import white_lines, yellow_lines
from taxiway_scene.markings import classify
from taxiway_scene.marks import weight_map
from taxiway_scene.paint import find_paint
from taxiway_scene.particle_filter import walk
from taxiway_scene.scene import SCENE_TOPIC, STATE_TOPIC, Beacon, HoldingPosition, Line, TaxiwayScene
from taxiway_scene.top_view import TopView
from taxiway_scene.traces import Trace, locate

SURE_BEACON = 0.68
LOYALTY_M, YELLOW_FIRST_M = 0.7, 2.0
"""How much the line followed so far, and a yellow line, are preferred."""
LINE_STRIDE_PX, EDGE_STRIDE_PX = 4.0, 9.0


class TaxiwaySettings(Settings):
    max_range: float = Field(0.0, ge=0, le=2000, description="Metres ahead; 0 derives it from the camera.")
    particles: int = Field(32, ge=8, le=1024, description="In each cluster.")
    white_lines: bool = Field(True, description="Also find white lines, as on runways.")
    max_offset: float = Field(
        6.0, gt=0, le=50, description="Metres aside within which a line can be followed."
    )


class TaxiwayPipeline:
    topics: ClassVar[Mapping[str, str]] = {
        SCENE_TOPIC: "lane_msgs/msg/TaxiwayScene",
        STATE_TOPIC: "lane_msgs/msg/LaneState",
    }

    def __init__(self, settings: TaxiwaySettings | None = None) -> None:
        self.settings = settings or TaxiwaySettings()
        self._view: TopView | None = None
        self.reset()

    def reset(self) -> None:
        numbers = itertools.count(1)
        self._line_ids, self._edge_ids, self._bar_ids, self._beacon_ids = (
            Identities(numbers) for _ in range(4)
        )
        self._followed_id = 0

    def process(self, frame: Frame) -> TaxiwayScene:
        view = self.top_view(frame.camera)
        channels = split_channels(view.strip(frame.image))

        paint = find_paint(channels, view, "yellow")
        yellow = yellow_lines(self._walk(paint, channels, view), paint, channels, view)
        feet = find_beacons(channels, view)
        beacons = view.ground(feet[:, :2])
        guides, painted_edges, bars = classify(yellow, beacons[feet[:, 2] > SURE_BEACON], channels, view)
        white = []
        if self.settings.white_lines:
            marks = find_paint(channels, view, "white")
            white = white_lines(self._walk(marks, channels, view), marks, yellow, channels, view)
        marks = find_edges(channels, view)
        tracks = walk(weight_map(marks, channels.grass.shape), view, 16, EDGE_STRIDE_PX).tracks
        verges = pavement_edges(tracks, marks, yellow + white, channels, view)

        lines = _describe({"yellow": guides, "white": white}, self._line_ids, frame.stamp)
        edges = _describe({"yellow": painted_edges, "": verges}, self._edge_ids, frame.stamp)
        preferences = [
            LOYALTY_M * (x.id == self._followed_id) + YELLOW_FIRST_M * (x.color == "yellow") for x in lines
        ]
        followed = follow(guides + white, preferences, painted_edges + verges, self.settings.max_offset)
        self._followed_id = lines[followed.index].id if followed else 0
        ids = self._beacon_ids.assign(list(beacons[:, None]), frame.stamp)
        lights = map(Beacon, ids, feet[:, 2].tolist(), view.camera.to_image(beacons), beacons)
        holding = [
            HoldingPosition(
                x.id, x.confidence, *_distance(x.ground_points, followed), x.image_points, x.ground_points
            )
            for x in _describe({"yellow": bars}, self._bar_ids, frame.stamp)
        ]
        holding.sort(key=lambda bar: bar.distance)
        return TaxiwayScene(
            lines,
            edges,
            list(lights),
            holding,
            self._followed_id,
            followed.state if followed else LaneState(),
        )

    def top_view(self, camera: Camera | None) -> TopView:
        if camera is None:
            raise LanewayError(
                "taxiways are found on the ground, so the camera must be known: give --camera FILE, or --fov, "
                "--height and --pitch (for a node: camera.file, or CameraInfo with camera.height and camera.pitch)"
            )
        if self._view is None or self._view.camera != camera:
            self._view = TopView(camera, self.settings.max_range)
        return self._view

    def _walk(self, marks: Array, channels: Channels, view: TopView) -> list[Array]:
        return walk(
            weight_map(marks, channels.grass.shape), view, self.settings.particles, LINE_STRIDE_PX
        ).tracks


def _describe(groups: Mapping[str, list[Trace]], identities: Identities, stamp: float) -> list[Line]:
    traces = [(color, trace) for color, group in groups.items() for trace in group]
    if not traces:
        return []
    ids = identities.assign([trace.ground for _, trace in traces], stamp)
    outlines = [trace.outline() for _, trace in traces]
    ends = np.cumsum([len(outline) for outline in outlines]).tolist()
    pixels = traces[0][1].view.camera.to_image(np.vstack(outlines))
    return [
        Line(number, trace.confidence, color, pixels[end - len(ground) : end], ground)
        for number, (color, trace), ground, end in zip(ids, traces, outlines, ends, strict=True)
    ]


def _distance(bar: Points, followed: Followed | None) -> tuple[float, bool]:
    """To a holding position, and whether it lies across the followed line."""
    if followed:
        distances, _ = locate(followed.line.ground, bar)
        nearest = int(distances.argmin())
        if distances[nearest] < 4.0:
            place, tangent = followed.line.ground[nearest], followed.line.tangents[nearest]
            normal = (bar[-1] - bar[0])[::-1] * (-1, 1)
            rest = (bar[0] - place) @ normal / (tangent @ normal + 1e-9)
            return followed.lead + float(followed.line.stations[nearest] + np.clip(rest, -6, 6)), True
    return float(locate(np.zeros((1, 2)), bar)[0][0]), False
