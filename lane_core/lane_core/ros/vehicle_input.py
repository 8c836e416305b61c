"""A node's `odom` and `indicator` topics."""

from dataclasses import replace

from nav_msgs.msg import Odometry
from rclpy.node import Node
from std_msgs.msg import Int8

from lane_core.motion.vehicle_signals import INDICATOR_TOPIC, ODOMETRY_TOPIC, VehicleSignals
from lane_core.pipeline import Frame
from lane_core.ros.subscriptions import MatchingSubscription

ODOMETRY_QUEUE = 200
"""What comes while a slow frame is worked on: 0.2 s at 1 kHz."""


class VehicleInput:
    def __init__(self, node: Node) -> None:
        self._node, self.signals = node, VehicleSignals()
        odometry, indicator = map(node.resolve_topic_name, (ODOMETRY_TOPIC, INDICATOR_TOPIC))
        self._odometry = MatchingSubscription(
            node, Odometry, odometry, lambda message: self.signals.add_odometry(message), depth=ODOMETRY_QUEUE
        )
        self._indicator = MatchingSubscription(
            node, Int8, indicator, self.signals.add_indicator, accept_latched=True
        )

    def with_signals(self, frame: Frame) -> Frame:
        # The executor takes one message a turn, so a busy node would fall behind odometry that is faster.
        for message in self._odometry.take_waiting():
            self.signals.add_odometry(message)
        odometry = self.signals.odometry_until(frame.stamp)
        return replace(frame, odometry=odometry, indicator=self.signals.indicator)

    def follow_publishers(self) -> None:
        self._odometry.match()
        self._indicator.match()
        if not self._node.count_publishers(self._indicator.topic):
            self.signals.indicator = 0  # A publisher that died while on must not silence warnings for good.

    def close(self) -> None:
        self._odometry.close()
        self._indicator.close()
