"""Stills of roads whose lane is known, which can be redrawn from any place in that lane."""

import math
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from lane_core.arrays import Array, Image
from lane_core.camera import Camera, Intrinsics, Mount
from lane_core.lane_state import LaneState
from steering_control.control.demand import Demand
from steering_control.control.follower import Follower, FollowerSettings
from steering_control.view import HEIGHT, INPUT_SIZE, View, same_ground

MOUNT = Mount(1.4, x=1.5)
ROAD_VIEW = View(190 / 360, 292 / 360, Camera(Intrinsics.from_fov(640, 360, math.radians(72)), MOUNT))
"""From 60 m to 5.5 m ahead, which most dash cameras see, and wide enough for a tight bend."""
STILL_CAMERA = Camera(Intrinsics(400, 112, 240.0, 320.0, 199.5, 10.0), MOUNT)
"""Every still is kept as this camera would have seen it: wider than the view, to leave room for a turn."""

FOLLOWER = Follower(FollowerSettings(speed=13.0))
LARGEST_OFFSET_M, LARGEST_HEADING_RAD = 1.4, 0.11
ADDED_BENDS = (0.0, 0.0015, 0.004, 0.01, 0.025, 0.04)
"""1/m. Real stills are nearly all of straight roads, so most are bent, with one of these as the spread."""
TIGHTEST_BEND = 1 / 15
LANE_WIDTHS_M = (2.7, 3.5, 4.4)
WIDENING_M2 = 40.0
"""Lanes are widened in bends, by up to this over the radius."""
UNMOVED_CHANCE = 0.3
"""Cars and trees lean when the ground is moved. Stills that are only turned keep that from being a cue."""
PITCH_ROWS = 36
"""The furthest that the view can be moved up or down, as by a pitch that is 7° wrong."""
STILL_ROWS_ABOVE_VIEW = 15
FARTHEST_GROUND_M = 120.0
EXACT_COLUMNS = 50
"""The columns between these are interpolated."""
STRAIGHT = 1e-4
"""1/m. Less than this is taken for this, so that every lane is a circle."""


class RoadStill(NamedTuple):
    image: Image
    """As STILL_CAMERA sees the road."""
    lane: LaneState


def as_still(image: Image, camera: Camera, lane: LaneState) -> RoadStill:
    pixels = same_ground(STILL_CAMERA, camera)
    return RoadStill(_sample(image, pixels[..., 0], pixels[..., 1]), lane)


def demand(lane: LaneState) -> Demand:
    """The follower's answer, at the speed that it would choose for this bend."""
    return FOLLOWER.steer(lane, FOLLOWER.steer(lane, FOLLOWER.settings.speed).speed)


def random_place(lane: LaneState, rng: Generator) -> LaneState:
    """The lane as it might lie about another vehicle."""
    offset, heading = (rng.triangular(-1, 0, 1, 2) * rng.uniform(0.3, 1)).tolist()
    lane = replace(lane, heading_error=heading * LARGEST_HEADING_RAD)
    if rng.random() < UNMOVED_CHANCE:
        return lane
    bend = lane.curvature + rng.normal(0, ADDED_BENDS[rng.integers(len(ADDED_BENDS))])
    bend = min(max(bend, -TIGHTEST_BEND), TIGHTEST_BEND)
    return replace(
        lane,
        lateral_offset=offset * LARGEST_OFFSET_M,
        curvature=bend,
        width=rng.triangular(*LANE_WIDTHS_M) + rng.uniform(0, WIDENING_M2) * abs(bend),
    )


def redraw(still: RoadStill, lane: LaneState, pitch_rows: int = 0) -> Image:
    """The network's input if the still's lane lay like `lane`. The ground is moved and bent to fit."""
    rows, (along, aside) = _rows(pitch_rows), lane_coordinates(lane, pitch_rows)
    x, y = _on_ground(still.lane, along, aside * (still.lane.width / lane.width))
    lens, nearness = STILL_CAMERA.intrinsics, 1 / np.maximum(x - MOUNT.x, 1.0)
    columns = lens.cx - lens.fx * y * nearness
    still_rows = lens.cy + lens.fy * (MOUNT.height * nearness - _RISE[rows])
    return _sample(still.image, cv2.resize(columns, INPUT_SIZE), cv2.resize(still_rows, INPUT_SIZE))


def lane_coordinates(lane: LaneState, pitch_rows: int) -> tuple[Array, Array]:
    """Metres along the lane and to the left of its middle, for each row of the view and EXACT_COLUMNS."""
    return _in_lane(lane, _AHEAD[_rows(pitch_rows)], _LEFT[_rows(pitch_rows)])


def _rows(pitch_rows: int) -> slice:
    return slice(PITCH_ROWS + pitch_rows, PITCH_ROWS + pitch_rows + HEIGHT)


def _in_lane(lane: LaneState, x: Array, y: Array) -> tuple[Array, Array]:
    """Metres along the centre line and to its left, of points in the vehicle frame."""
    cos, sin, bend = math.cos(lane.heading_error), math.sin(lane.heading_error), _bend(lane)
    ahead, inward = bend * (cos * x - sin * y), 1 - bend * (sin * x + cos * y + lane.lateral_offset)
    return np.arctan2(ahead, inward) / bend, (1 - np.sqrt(ahead * ahead + inward * inward)) / bend


def _on_ground(lane: LaneState, along: Array, aside: Array) -> tuple[Array, Array]:
    """The inverse of `_in_lane`."""
    cos, sin, bend = math.cos(lane.heading_error), math.sin(lane.heading_error), _bend(lane)
    radius, turn = 1 / bend - aside, bend * along
    ahead, left = radius * np.sin(turn), 1 / bend - lane.lateral_offset - radius * np.cos(turn)
    return cos * ahead + sin * left, cos * left - sin * ahead


def _bend(lane: LaneState) -> float:
    return math.copysign(max(abs(lane.curvature), STRAIGHT), lane.curvature)


def _sample(image: Image, columns: Array, rows: Array) -> Image:
    maps = columns.astype(np.float32, copy=False), rows.astype(np.float32, copy=False)
    return cv2.remap(image, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _view_on_ground() -> tuple[Array, Array, Array]:
    """Each pixel's x and y, with PITCH_ROWS to spare. The farthest rows stand on the ground, and rise."""
    lens = ROAD_VIEW.input_camera.intrinsics.resized(EXACT_COLUMNS, HEIGHT)
    descent = (np.arange(-PITCH_ROWS, HEIGHT + PITCH_ROWS, dtype=np.float32)[:, None] - lens.cy) / lens.fy
    distance = MOUNT.height / np.maximum(descent, MOUNT.height / FARTHEST_GROUND_M)
    leftward = (lens.cx - np.arange(EXACT_COLUMNS, dtype=np.float32)) / lens.fx
    return distance + MOUNT.x, distance * leftward, MOUNT.height / distance - descent


_AHEAD, _LEFT, _RISE = _view_on_ground()
