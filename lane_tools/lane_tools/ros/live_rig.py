"""Nodes in their own processes, a camera that plays to them over DDS, and a record of their answers."""

import os
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from tf2_msgs.msg import TFMessage

from lane_bringup.launcher import start_process, stop_processes
from lane_bringup.programs import Program
from lane_core import arrays
from lane_core.camera import Camera
from lane_core.errors import LanewayError
from lane_core.image_messages import camera_info_fields, compressed_image_fields, image_fields
from lane_core.ros.messages import message_type, seconds, to_message, to_stamp
from lane_core.ros.process import reuse_image_memory
from lane_core.ros.subscriptions import LATCHED
from lane_core.static_frames import CAMERA_FRAME, mount_fields

FIRST_ANSWER_DEADLINE_S = 120.0
WARM_UP_S = 0.5
LAST_ANSWER_S = 0.3


@dataclass
class Answers:
    """What came back while the camera ran. Times are in seconds."""

    sent: int = 0
    latencies: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    pipeline_times: list[float] = field(default_factory=list)
    """As the nodes' diagnostics report them."""

    def share(self, topic: str) -> float:
        return len(self.latencies[topic]) / self.sent

    def median(self, topic: str) -> float:
        return statistics.median(self.latencies[topic] or [float("nan")])


class LiveRig:
    def __init__(self, processes: Sequence["subprocess.Popen[bytes]"], results: Mapping[str, str]) -> None:
        self.processes, self._results = processes, results
        self._node = rclpy.create_node("live_camera")
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self._node)
        self._answers, self._since = Answers(), 0.0
        self._info = self._node.create_publisher(CameraInfo, "/camera/camera_info", 1)
        self._mount = self._node.create_publisher(TFMessage, "/tf_static", LATCHED)
        self._node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)
        for topic, kind in results.items():
            self._node.create_subscription(message_type(kind), topic, partial(self._on_result, topic), 10)

    def watch(self, topic: str, kind: str) -> None:
        """Subscribe as rviz would, which makes a node draw."""
        self._node.create_subscription(message_type(kind), topic, lambda _: None, 1, raw=True)

    @contextmanager
    def camera(
        self, camera: Camera, images: Sequence[arrays.Image], rate: float, compressed: bool, reliable: bool
    ) -> Iterator[None]:
        """Plays the images to and fro. The block starts once every node answers."""
        kind, encode = (CompressedImage, compressed_image_fields) if compressed else (Image, image_fields)
        reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        topic = "/camera/image_raw" + "/compressed" * compressed
        publisher = self._node.create_publisher(kind, topic, QoSProfile(depth=10, reliability=reliability))
        messages = [
            to_message(kind, {**encode(image), "header": {"frame_id": CAMERA_FRAME}}) for image in images
        ]
        frames = cycle(messages + messages[-2:0:-1])
        info = to_message(CameraInfo, camera_info_fields(camera.intrinsics))
        self._mount.publish(to_message(TFMessage, mount_fields(camera.mount)))

        def send() -> None:
            frame = next(frames)
            info.header = frame.header
            frame.header.stamp = to_stamp(time.time())
            publisher.publish(frame)
            self._info.publish(info)
            self._answers.sent += 1

        self._shutter = self._node.create_timer(1 / rate, send)
        answers = self._start_counting()
        if not self.spin(FIRST_ANSWER_DEADLINE_S, lambda: len(answers.latencies) == len(self._results)):
            raise LanewayError(f"no answer on {', '.join(set(self._results) - set(answers.latencies))}")
        self.spin(WARM_UP_S)
        yield
        self._node.destroy_timer(self._shutter)
        self._node.destroy_publisher(publisher)

    def measure(self, duration: float) -> Answers:
        answers = self._start_counting()
        self.spin(duration)
        self._shutter.cancel()
        self.spin(LAST_ANSWER_S, lambda: all(answers.share(topic) == 1 for topic in self._results))
        self._shutter.reset()
        return answers

    def spin(self, duration: float, done: Callable[[], bool] = bool) -> bool:
        end = time.monotonic() + duration
        while not done() and (left := end - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=min(left, 1.0))
            if any(process.poll() is not None for process in self.processes):
                raise LanewayError("a node has ended: start it with `laneway run` to see why")
        return done()

    def _start_counting(self) -> Answers:
        self._answers, self._since = Answers(), time.time()
        return self._answers

    def _on_result(self, topic: str, message: Any) -> None:
        if (sent := seconds(message.header.stamp)) > self._since:
            self._answers.latencies[topic].append(time.time() - sent)

    def _on_diagnostics(self, report: DiagnosticArray) -> None:
        pairs = (pair for status in report.status for pair in status.values)
        self._answers.pipeline_times += [float(p.value) / 1e3 for p in pairs if p.key == "pipeline (ms)"]


@contextmanager
def live_rig(programs: Sequence[Program], results: Mapping[str, str]) -> Iterator[LiveRig]:
    """`results` are the topics, with their types, that each frame must be answered on."""
    with ExitStack() as stack:
        processes = [start_process(program, output=subprocess.DEVNULL) for program in programs]
        stack.callback(stop_processes, processes)
        reuse_image_memory()
        rclpy.init(
            args=["--ros-args", "--log-level", "error"], signal_handler_options=SignalHandlerOptions.NO
        )
        stack.callback(rclpy.shutdown)
        yield LiveRig(processes, results)


def resident_megabytes(process: "subprocess.Popen[bytes]") -> float:
    pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def cpu_seconds(process: "subprocess.Popen[bytes]") -> float:
    after_name = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2]
    user, system = after_name.split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
