"""Steps a paused Gazebo by one camera frame at a time. This script runs in Gazebo's Python, without Laneway.

Arguments: the descriptor of a socket to `Stepper`, and the number of physics steps in a frame.
"""

import math
import os
import queue
import sys
import time
from importlib import import_module
from importlib.util import find_spec
from multiprocessing.connection import Connection
from typing import Any

CONTROL, SET_POSES = "/world/laneway/control", "/world/laneway/set_pose_vector"
WARM_UP_S = 1.0
BINDINGS = {"gz.transport": "gz.msgs", "gz.transport14": "gz.msgs11", "gz.transport13": "gz.msgs10"}
"""Of Jetty, Ionic and Harmonic: the modules' names held their versions before Jetty."""

transport = next((name for name in BINDINGS if find_spec(name)), "gz.transport")
Node = import_module(transport).Node
Boolean = import_module(f"{BINDINGS[transport]}.boolean_pb2").Boolean
Image = import_module(f"{BINDINGS[transport]}.image_pb2").Image
Odometry = import_module(f"{BINDINGS[transport]}.odometry_pb2").Odometry
Poses = import_module(f"{BINDINGS[transport]}.pose_v_pb2").Pose_V
Twist = import_module(f"{BINDINGS[transport]}.twist_pb2").Twist
WorldControl = import_module(f"{BINDINGS[transport]}.world_control_pb2").WorldControl


class Relay:
    def __init__(self, steps: int) -> None:
        self._node, self._steps = Node(), steps
        self._commands = self._node.advertise("/cmd_vel", Twist)
        while not (self._request(0, timeout_ms=1000) and self._commands.has_connections()):
            time.sleep(0.1)
        # A request that cannot wait for its answer is lost unless the service has been found before.
        while not self._node.request(SET_POSES, Poses(), Poses, Boolean, 1000)[0]:
            time.sleep(0.1)
        self._images: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._poses: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._node.subscribe(Image, "/image", self._images.put)
        self._node.subscribe(Odometry, "/odometry", self._poses.put)
        # The camera misses the frames that pass while the renderer starts.
        self._frames = 0
        while self._images.empty() or self._poses.empty():
            self._step()
            time.sleep(WARM_UP_S)

    def frame(self, speed: float, yaw_rate: float, period: float, placements: list[Any]) -> tuple[Any, ...]:
        if placements:
            self._place(placements)
        twist = Twist()
        twist.linear.x, twist.angular.z = speed, yaw_rate
        self._commands.publish(twist)
        self._step()
        now = self._frames * period
        image = _first_at(now - period / 2, self._images)
        odometry = _first_at(now - period / 2, self._poses)
        position, turn, motion = odometry.pose.position, odometry.pose.orientation, odometry.twist
        return now, image.data, position.x, position.y, turn.z, turn.w, motion.linear.x, motion.angular.z

    def _place(self, placements: list[Any]) -> None:
        poses = Poses()
        for name, x, y, z, yaw in placements:
            turn = {"z": math.sin(yaw / 2), "w": math.cos(yaw / 2)}
            poses.pose.add(name=name, position={"x": x, "y": y, "z": z}, orientation=turn)
        self._node.request(SET_POSES, poses, Poses, Boolean, 1)  # Like a step, it gets no answer.

    def _step(self) -> None:
        # The bindings hold the GIL during a request, so its answer queues behind any subscriber's callback
        # and never comes. The frame is the answer instead.
        self._request(self._steps, timeout_ms=1)
        self._frames += 1

    def _request(self, steps: int, timeout_ms: int) -> bool:
        request = WorldControl(pause=True, multi_step=steps)
        return self._node.request(CONTROL, request, WorldControl, Boolean, timeout_ms)[0]


def _first_at(moment: float, messages: "queue.SimpleQueue[Any]") -> Any:
    while True:
        message = messages.get()
        if message.header.stamp.sec + message.header.stamp.nsec * 1e-9 >= moment:
            return message


def main() -> None:
    parent, relay = Connection(int(sys.argv[1])), Relay(int(sys.argv[2]))
    try:
        while True:
            parent.send(relay.frame(*parent.recv()))
    except (EOFError, ConnectionError):
        os._exit(0)  # The bindings can crash when they are torn down with subscriptions alive.


if __name__ == "__main__":
    main()
