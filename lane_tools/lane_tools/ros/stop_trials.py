"""How long a stop takes over real DDS, on the wall clock, with the default timeouts."""

import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import rclpy
from geometry_msgs.msg import Twist
from std_srvs.srv import SetBool

from lane_bringup.dds import fresh_port_environment
from lane_bringup.launcher import start_process, stop_processes
from lane_bringup.stack import Stack
from lane_core.errors import LanewayError
from lane_core.ros.messages import to_message, to_stamp
from lane_msgs.msg import LaneState
from lane_tools.bench.timing import Figure

RATE_HZ = 30
DEADLINE_S = 60.0


class StopRig:
    """Stands for the detector and for the vehicle."""

    def __init__(self) -> None:
        self._node = rclpy.create_node("stop_trial")
        self._lanes = self._node.create_publisher(LaneState, "lane_state", 10)
        self._node.create_subscription(Twist, "cmd_vel", self._on_command, 10)
        self._engage = self._node.create_client(SetBool, "steering/engage")
        self.detector = self._node.create_timer(1 / RATE_HZ, self._send_lane)
        self.sent_at = self._speed = 0.0

    def drive_off(self) -> None:
        self.detector.reset()
        self._until(self._engage.service_is_ready)
        asking = self._node.create_timer(0.1, lambda: self._engage.call_async(SetBool.Request(data=True)))
        self._until(lambda: self._speed > 1)
        self._node.destroy_timer(asking)

    def seconds_to_stop(self, since: float) -> float:
        self._until(lambda: self._speed == 0)
        return time.monotonic() - since

    def _send_lane(self) -> None:
        fields = {"valid": True, "header": {"stamp": to_stamp(time.time())}}
        self._lanes.publish(to_message(LaneState, fields))
        self.sent_at = time.monotonic()

    def _on_command(self, twist: Twist) -> None:
        self._speed = twist.linear.x

    def _until(self, condition: Callable[[], bool]) -> None:
        end = time.monotonic() + DEADLINE_S
        while not condition():
            if time.monotonic() > end:
                raise LanewayError("the steering node or the gate does not answer")
            rclpy.spin_once(self._node, timeout_sec=0.05)


def stop_times(trials: int) -> Iterator[Figure]:
    _, steering, gate = Stack().driving("lanes")
    processes = [start_process(gate, output=subprocess.DEVNULL)]
    rclpy.init(args=[])
    rig, after_silence, after_kill = StopRig(), [], []
    try:
        for _ in range(trials):
            processes.append(start_process(steering, output=subprocess.DEVNULL))
            rig.drive_off()
            rig.detector.cancel()
            after_silence.append(rig.seconds_to_stop(rig.sent_at))
            rig.drive_off()
            processes[-1].kill()
            after_kill.append(rig.seconds_to_stop(time.monotonic()))
            steering = replace(steering, environment={**steering.environment, **fresh_port_environment()})
    finally:
        rclpy.shutdown()
        stop_processes(processes)
    for cause, delays in (("the last input", after_silence), ("the steering node is killed", after_kill)):
        yield Figure(f"stop after {cause}, median of {trials}", 1e3 * statistics.median(delays), "ms")
        yield Figure(f"stop after {cause}, worst", 1e3 * max(delays), "ms")
