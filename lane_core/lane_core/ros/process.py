"""The `main` of a node: start, spin, and stop in good order on Ctrl-C or SIGTERM."""

import ctypes
import gc
import platform
import signal
import socket
import sys
import threading
from collections.abc import Callable

import cv2
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from lane_core.errors import LanewayError
from lane_core.ros.managed_node import ManagedNode

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def run_node(create: Callable[[], Node]) -> None:
    """The node's `destroy_node` runs while ROS is still up, so that it can send a last message."""
    signalled, wakeup = socket.socketpair()
    wakeup.setblocking(False)
    signal.set_wakeup_fd(wakeup.fileno())
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    cv2.setNumThreads(1)  # Several nodes share a small CPU.
    reuse_image_memory()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = create()
        try:
            if isinstance(node, ManagedNode) and node.autostart:
                node.start()
            gc.freeze()  # A full collection over all that was imported would stall a frame.
            _spin_until_signal(node, signalled, wakeup)
        finally:
            node.destroy_node()
    except LanewayError as error:
        sys.exit(f"error: {error}")
    finally:
        rclpy.try_shutdown()
        signal.set_wakeup_fd(-1)
        # Python restores the default action while it exits, and launch sends a second SIGINT about then.
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def reuse_image_memory() -> None:
    """glibc gives each freed image back to the kernel, and faulting it in again costs 2 ms at 720p."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 32 << 20)
        mallopt(M_TRIM_THRESHOLD, 128 << 20)


def _spin_until_signal(node: Node, signalled: socket.socket, wakeup: socket.socket) -> None:
    stopping = threading.Event()
    stop = node.create_guard_condition(stopping.set)

    # Python runs a signal handler only after the executor's wait has returned, so a thread ends that wait.
    def watch() -> None:
        signalled.recv(1)
        stop.trigger()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        while not stopping.is_set():
            executor.spin_once()
    finally:
        wakeup.send(b"\0")
        watcher.join()
