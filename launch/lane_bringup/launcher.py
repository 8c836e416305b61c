"""Runs programs without the ROS launch system, by the same rules for restarting and stopping."""

import contextlib
import json
import os
import queue
import shutil
import signal
import subprocess
import sys
import threading
from importlib.util import find_spec
from pathlib import Path

from lane_bringup.programs import Node, Program, package_executable
from lane_core.errors import LanewayError
from lane_core.processes import stop_with_parent
from lane_core.scratch import can_write_in, scratch_folder

STOP_DEADLINE_S = 10.0


def supervise(programs: list[Program]) -> None:
    """Returns on Ctrl-C or when an essential program has finished, and raises if one has failed."""
    for program in programs:
        command_line(program)  # Whatever is missing is reported before anything starts.
    ended: queue.SimpleQueue[tuple[Program, int]] = queue.SimpleQueue()
    processes: list[subprocess.Popen[bytes]] = []

    def start(program: Program) -> None:
        process = start_process(program)
        processes.append(process)
        threading.Thread(target=lambda: ended.put((program, process.wait())), daemon=True).start()

    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell has background jobs ignore it.
    try:
        for program in programs:
            start(program)
        while True:
            program, code = ended.get()
            if successor := program.successor(code):
                print(f"{program.name} was killed by signal {-code}: restarting it", file=sys.stderr)
                start(successor)
            elif program.essential and code:
                raise LanewayError(f"{program.name} ended with exit code {code}")
            elif program.essential:
                return
    except KeyboardInterrupt:
        return
    finally:
        stop_processes(processes)


def start_process(program: Program, output: int | None = None) -> "subprocess.Popen[bytes]":
    command = command_line(program)
    environment = {**os.environ, **program.environment}
    return subprocess.Popen(
        command, env=environment, stdout=output, stderr=output, preexec_fn=stop_with_parent
    )


def stop_processes(processes: list["subprocess.Popen[bytes]"]) -> None:
    for process in processes:
        process.terminate()  # SIGINT would draw a traceback from a node that is still importing.
    with contextlib.suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
        for process in processes:
            process.wait(STOP_DEADLINE_S)
    for process in processes:
        process.kill()


def command_line(program: Program) -> list[str]:
    node = program.what
    if not isinstance(node, Node):
        if not shutil.which(node[0]):
            raise LanewayError(f"the command {node[0]} is not installed")
        return list(node)
    remappings = {"__node": node.name, "__ns": "/" + node.namespace.lstrip("/"), **node.remappings}
    command = [*_executable(node), *node.arguments, "--ros-args"]
    for name, target in remappings.items():
        command += ["-r", f"{name}:={target}"]
    for path in node.parameter_files:
        command += ["--params-file", str(path)]
    for name, value in node.parameters.items():
        command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    return command


def require_ros() -> None:
    """Makes sure that a node can start, in this process or a child."""
    if not all(map(find_spec, ("rclpy", "lane_msgs"))):
        raise LanewayError("nodes need ROS 2 and lane_msgs: source your workspace, or use `make setup`")
    # ROS aborts if it cannot open its log. A folder that the user has chosen is left to say so.
    chosen = os.environ.get("ROS_LOG_DIR") or os.environ.get("ROS_HOME")
    if not chosen and not can_write_in(Path.home() / ".ros" / "log"):
        os.environ["ROS_LOG_DIR"] = str(scratch_folder() / "ros-log")


def _executable(node: Node) -> list[str]:
    if node.module:
        require_ros()
        return [sys.executable, "-m", node.module]
    return [package_executable(node.package, node.executable)]
