"""Drives a paused Gazebo frame by frame, through `relay.py`."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from lane_core.arrays import Image
from lane_core.errors import LanewayError
from lane_core.pose import Pose
from lane_sim.gazebo.export import PHYSICS_RATE_HZ
from lane_sim.gazebo.installation import Gazebo
from lane_sim.gazebo.stand_ins import Placement

FRAME_DEADLINE_S = 180.0
"""The first frame waits for Gazebo to start and to compile its shaders."""


class Snapshot(NamedTuple):
    time: float
    image: Image
    pose: Pose
    speed: float
    yaw_rate: float


class Stepper:
    def __init__(self, relay: Connection, size: tuple[int, int], frame_rate: int) -> None:
        self._relay, self._size, self._period = relay, size, 1 / frame_rate
        self._asked_at = math.inf

    def ask(self, speed: float, yaw_rate: float, placements: Sequence[Placement] = ()) -> None:
        """Start simulating one frame under this command, with the road users in these places."""
        plain = [tuple(placement) for placement in placements]  # The relay cannot import our types.
        self._asked_at = time.monotonic()
        self._talk(lambda: self._relay.send((speed, yaw_rate, self._period, plain)))

    def answer(self, timeout: float) -> Snapshot | None:
        """The frame that was asked for, or None if it takes longer."""
        if not self._relay.poll(timeout):
            if time.monotonic() - self._asked_at > FRAME_DEADLINE_S:
                raise LanewayError("Gazebo renders no frames: without a GPU it needs Mesa's EGL drivers")
            return None
        now, data, x, y, turn_z, turn_w, speed, yaw_rate = self._talk(self._relay.recv)
        rgb = np.frombuffer(data, np.uint8).reshape(*self._size[::-1], 3)
        pose = Pose(x, y, 2 * math.atan2(turn_z, turn_w))
        return Snapshot(now, cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), pose, speed, yaw_rate)

    @staticmethod
    def _talk(exchange: Callable[[], Any]) -> Any:
        try:
            return exchange()
        except (EOFError, ConnectionError):
            raise LanewayError(
                "Gazebo's Python bindings failed: install ros_gz_bridge, or gz-transport's bindings"
            ) from None


@contextmanager
def open_stepper(gazebo: Gazebo, size: tuple[int, int], frame_rate: int) -> Iterator[Stepper]:
    ours, theirs = Pipe()
    script, steps = Path(__file__).with_name("relay.py"), PHYSICS_RATE_HZ // frame_rate
    with ours, gazebo.run([gazebo.python, str(script), str(theirs.fileno()), str(steps)], [theirs.fileno()]):
        theirs.close()
        yield Stepper(ours, size, frame_rate)
