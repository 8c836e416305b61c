"""A small bridge between Gazebo and ROS, for where ros_gz_bridge is not installed.

It steps the simulation itself. While the steering node is engaged, each frame waits for the command that
answers it, so a drive does not depend on how fast or how busy the machine is.
"""

import math
import time
from typing import Any

from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock

from lane_core.ros.messages import seconds, to_stamp
from lane_msgs.msg import SteeringCommand
from lane_sim.gazebo.stand_ins import Placement, StandIns
from lane_sim.gazebo.stepper import Stepper
from lane_sim.ros.publishers import TRUE_ODOMETRY_TOPIC, CameraPublisher, odometry_message
from lane_sim.ros.world_node import WorldNode

PATIENCE_S = 3.0
"""How long a frame waits for its answer."""
LONGEST_BLOCK_S = 0.5


class Bridge:
    def __init__(self, node: WorldNode[Any], stepper: Stepper, frame_rate: int) -> None:
        self._node, self._stepper, self._period = node, stepper, 1 / frame_rate
        self._camera = CameraPublisher(node, node.scenario.camera.intrinsics)
        self._clock = node.keep(node.create_publisher(Clock, "/clock", 1))
        self._odometry = node.keep(node.create_publisher(Odometry, TRUE_ODOMETRY_TOPIC, 10))
        self._stand_ins = StandIns(node.scenario.traffic.users)
        self._command = 0.0, 0.0
        self._stamp, self._asked_at, self._wait_until = 0.0, -math.inf, -math.inf
        self._engaged = self._answered = self._simulating = False
        node.keep(node.create_subscription(SteeringCommand, "steering/command", self._on_steering, 1))
        node.keep(node.create_subscription(Twist, "cmd_vel", self._on_twist, 1))
        self._pace = node.keep(node.create_steady_timer(self._period, self._advance))

    def _on_steering(self, command: SteeringCommand) -> None:
        self._engaged = command.engaged
        self._answered = not command.engaged or seconds(command.header.stamp) > self._stamp - self._period / 2

    def _on_twist(self, twist: Twist) -> None:
        if math.isfinite(twist.linear.x + twist.angular.z):
            self._command = twist.linear.x, twist.angular.z
        if self._answered:
            self._wait_until = -math.inf
            if time.monotonic() - self._asked_at >= self._period:  # Never faster than real time.
                self._advance()

    def _advance(self) -> None:
        if not self._simulating:
            if time.monotonic() < self._wait_until:
                return
            if self._wait_until > -math.inf:  # Nobody answered, so the next frame does not wait.
                self._engaged = False
            self._stepper.ask(*self._command, self._placements())
            self._simulating, self._asked_at = True, time.monotonic()
            self._pace.reset()
        if snapshot := self._stepper.answer(LONGEST_BLOCK_S):
            self._stamp, self._simulating, self._answered = snapshot.time, False, False
            self._wait_until = time.monotonic() + PATIENCE_S if self._engaged else -math.inf
            self._clock.publish(Clock(clock=to_stamp(snapshot.time)))
            odometry = odometry_message(snapshot.pose, snapshot.speed, snapshot.yaw_rate, snapshot.time)
            self._odometry.publish(odometry)
            self._node.on_odometry(odometry)  # First, so that it is there when the frame arrives.
            self._camera.publish(snapshot.image, snapshot.time)

    def _placements(self) -> list[Placement]:
        """Of the road users in the coming frame."""
        node = self._node
        actors = node.scenario.traffic.actors(node.traffic_time(self._stamp + self._period), node.pose)
        return self._stand_ins.placements(actors, node.pose)
