"""The other end of a node's topics, for tests over real DDS. Use it through the `probe` fixture."""

import os
import signal
import subprocess
import sys
import threading
import time

import pytest
import rclpy
import yaml
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage

from lane_bringup.dds import fresh_port_environment
from lane_core.image_messages import camera_info_fields, image_fields
from lane_core.ros.messages import to_message, to_stamp
from lane_core.ros.subscriptions import LATCHED
from lane_core.static_frames import CAMERA_FRAME, mount_fields

DEADLINE_S = 90.0
"""Generous, for a loaded machine that has yet to compile Numba's functions."""


class Probe:
    """A node that spins only inside `until` and `call`, so tests need no locks."""

    def __init__(self, folder):
        rclpy.init(args=[], signal_handler_options=rclpy.signals.SignalHandlerOptions.NO)
        self.node = rclpy.create_node("probe")
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._folder = folder
        self._publishers = {}
        self._logs = {}
        self._diagnostics = self.listen(DiagnosticArray, "/diagnostics")

    def add(self, node):
        """Spin a node of this process together with the probe."""
        self._executor.add_node(node)
        return node

    def start(self, module, parameters=None, ros_args=()):
        """Run `python -m module` as a node in another process."""
        file = self._folder / f"parameters{len(self._logs)}.yaml"
        file.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
        given = ["--params-file", str(file)] if parameters else []
        command = [sys.executable, "-m", module, "--ros-args", *given, *ros_args]
        return self.run(command, env={**os.environ, **fresh_port_environment()})

    def run(self, command, **options):
        """Start any process. It is stopped at the end of the test."""
        log = self._folder / f"process{len(self._logs)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT, **options)
        self._logs[process] = log
        return process

    def output(self, process):
        return self._logs[process].read_text()

    def listen(self, kind, topic, qos=100):
        """A list that the topic's messages are added to."""
        received = []
        self.node.create_subscription(kind, topic, received.append, qos)
        return received

    def publisher(self, kind, topic, qos=10):
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(kind, topic, qos)
        return self._publishers[topic]

    def unpublish(self, topic):
        self.node.destroy_publisher(self._publishers.pop(topic))

    def every(self, period, action):
        """A timer. Its `cancel` stops it."""
        return self.node.create_timer(period, action)

    def send_image(self, image, stamp=None, camera=None, topic="/camera/image_raw"):
        """Publish a frame, after its CameraInfo and mount if `camera` is given. Returns its stamp."""
        header = {"stamp": to_stamp(time.time() if stamp is None else stamp), "frame_id": CAMERA_FRAME}
        if camera is not None:
            if "/tf_static" not in self._publishers:
                mount = to_message(TFMessage, mount_fields(camera.mount))
                self.publisher(TFMessage, "/tf_static", LATCHED).publish(mount)
            info = to_message(CameraInfo, {**camera_info_fields(camera.intrinsics), "header": header})
            self.publisher(CameraInfo, topic.rpartition("/")[0] + "/camera_info").publish(info)
        self.publisher(Image, topic).publish(to_message(Image, {**image_fields(image), "header": header}))
        return header["stamp"]

    def until(self, condition, deadline=DEADLINE_S):
        """Spin until the condition gives something true, and return that."""
        end = time.monotonic() + deadline
        while not (value := condition()):
            if time.monotonic() > end:
                pytest.fail("\n".join(["timed out", *map(self.output, self._logs)]))
            self._executor.spin_once(timeout_sec=0.02)
        return value

    def call(self, kind, service, **request):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        future = client.call_async(kind.Request(**request))
        self.until(future.done)
        self.node.destroy_client(client)
        return future.result()

    def diagnosis(self, node_name, containing=""):
        """Wait for a fresh DiagnosticStatus of this node whose message holds the text."""
        self._diagnostics.clear()

        def found():
            statuses = (status for report in self._diagnostics for status in report.status)
            return next((s for s in statuses if s.name.endswith(node_name) and containing in s.message), None)

        return self.until(found)

    def close(self):
        for process in self._logs:
            process.send_signal(signal.SIGINT)
        for process in self._logs:
            killer = threading.Timer(20, process.kill)
            killer.start()
            process.wait()
            killer.cancel()
        for node in self._executor.get_nodes():
            node.destroy_node()
        self._executor.shutdown()
        rclpy.shutdown()
