"""The truth of a video: `truth.jsonl` beside it, with a line for each frame."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ValidationError, field_validator

from lane_core.bags.frames import BagFrame
from lane_core.errors import LanewayError
from lane_core.motion.estimate import Odometry
from lane_core.pipeline import Fields
from lane_tools.truth import (
    FREE_SPACE_TOPIC,
    LANES_TOPIC,
    OBJECTS_TOPIC,
    ODOMETRY_TOPIC,
    SAME_MOMENT_NS,
    STATE_TOPIC,
    STEERING_TOPIC,
    RoadUser,
    Truth,
    odometry_of,
    road_users_of,
    scan_outline,
)

TRUTH_FILE = "truth.jsonl"


class _Finite(BaseModel, allow_inf_nan=False):
    pass


class _State(_Finite):
    valid: bool = True
    lateral_offset: float
    heading_error: float
    curvature: float
    width: float = 0.0


class _Lane(_Finite):
    image_points: list[tuple[float, float]]


class _Steering(_Finite):
    steering_angle: float
    speed: float


class _RoadUser(_Finite):
    id: int
    kind: Literal["car", "truck", "bus", "person", "cyclist", "other"]
    box: tuple[float, float, float, float] | None = None
    ground_point: tuple[float, float] | None = None
    clear: bool | None = None

    @field_validator("kind", mode="before")
    @classmethod
    def _in_any_case(cls, kind: Any) -> Any:
        return kind.strip().lower() if isinstance(kind, str) else kind

    @field_validator("box", "ground_point", mode="before")
    @classmethod
    def _empty_is_unknown(cls, numbers: Any) -> Any:
        return tuple(numbers) or None if isinstance(numbers, list) else numbers


class _FreeSpace(_Finite):
    ground_points: list[tuple[float, float]]


class _Line(_Finite):
    source: str | None = None
    stamp: float | None = None
    speed: float | None = None
    yaw_rate: float | None = None
    lane_state: _State | None = None
    lanes: list[_Lane] | None = None
    steering: _Steering | None = None
    objects: list[_RoadUser] | None = None
    free_space: _FreeSpace | None = None

    def truth(self) -> Truth:
        known: dict[str, Any] = {}
        if self.lane_state and self.lane_state.valid:
            known["state"] = self.lane_state
        if self.lanes is not None:
            known["lanes"] = [
                np.array(lane.image_points) for lane in self.lanes if len(lane.image_points) > 1
            ]
        if self.steering:
            known["steering"] = self.steering.steering_angle, self.steering.speed
        if self.speed is not None:
            known["motion"] = Odometry(self.speed, np.nan if self.yaw_rate is None else self.yaw_rate)
        if self.objects is not None:
            known["objects"] = [RoadUser(**vars(user)) for user in self.objects]
        if self.free_space and self.free_space.ground_points:
            known["free_space"] = np.array(self.free_space.ground_points)
        return Truth(**known)


class FileTruth:
    """Reads alongside the frames. Lines go by their stamps, or in order if there are none or `in_order`."""

    def __init__(self, video: Path, in_order: bool) -> None:
        self._path, self._in_order = video.with_name(TRUTH_FILE), in_order
        self.topics: list[str] = []
        self.notes: list[str] = []
        self._lines: Iterator[_Line] = iter(())
        if self._path.is_file():
            # This reads it all, so that a bad line ends the run before it starts.
            sources = {line.source for line in _read_lines(self._path)} - {None, video.name}
            if sources:
                self.notes.append(f"{TRUTH_FILE} is not used: its source is not {video.name}")
            else:
                self.topics, self._lines = [TRUTH_FILE], _read_lines(self._path)
        self._coming = next(self._lines, None)

    def at(self, frame: BagFrame) -> Truth:
        while line := self._coming:
            by_stamp = line.stamp is not None and not self._in_order
            ahead_ns = (line.stamp or 0) * 1e9 - frame.stamp_ns if by_stamp else 0
            if ahead_ns > SAME_MOMENT_NS:
                break
            self._coming = next(self._lines, None)
            if ahead_ns >= -SAME_MOMENT_NS and not self._is_nearer(self._coming, frame, ahead_ns):
                return line.truth()
        return Truth()

    @staticmethod
    def _is_nearer(line: _Line | None, frame: BagFrame, than_ns: float) -> bool:
        return bool(line and line.stamp and abs(line.stamp * 1e9 - frame.stamp_ns) < abs(than_ns))


def _read_lines(path: Path) -> Iterator[_Line]:
    latest = -np.inf
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, text in enumerate(file, 1):
            if not text.strip():
                continue
            try:
                line = _Line.model_validate_json(text)
            except ValidationError as error:
                fault = error.errors()[0]
                cause = " ".join([*map(str, fault["loc"]), fault["msg"]])
                raise LanewayError(f"{path}, line {number}: {cause}") from None
            if line.stamp is not None:
                if line.stamp < latest:
                    raise LanewayError(f"{path}, line {number}: its stamp is before the last line's")
                latest = line.stamp
            yield line


def truth_line(messages: Mapping[str, Fields]) -> Fields:
    """A frame's line, less `source` and `stamp`, from the messages that a bag would hold."""
    line: Fields = {
        name.removeprefix("/truth/"): messages[name]
        for name in (STATE_TOPIC, STEERING_TOPIC)
        if name in messages
    }
    line |= messages.get(LANES_TOPIC, {})
    if ODOMETRY_TOPIC in messages:
        line |= odometry_of(messages[ODOMETRY_TOPIC])._asdict()
    if OBJECTS_TOPIC in messages:
        users = road_users_of(messages[OBJECTS_TOPIC])
        line |= {"objects": [user._asdict() for user in users]}
    if FREE_SPACE_TOPIC in messages:
        line["free_space"] = {"ground_points": scan_outline(messages[FREE_SPACE_TOPIC])}
    return line
