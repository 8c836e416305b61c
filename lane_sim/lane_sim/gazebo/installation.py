"""Finds Gazebo, and runs it and its Python as child processes."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from lane_core.errors import LanewayError
from lane_core.processes import stop_with_parent
from lane_core.scratch import can_write_in, scratch_folder

PREFIX_VARIABLE = "LANEWAY_GAZEBO"
STOP_DEADLINE_S = 3.0
FOREIGN_PATHS = (
    "LD_LIBRARY_PATH",
    "PYTHONPATH",
    "GZ_CONFIG_PATH",
    "GZ_GUI_PLUGIN_PATH",
    "GZ_RENDERING_PLUGIN_PATH",
    "GZ_RENDERING_RESOURCE_PATH",
    "GZ_SIM_PHYSICS_ENGINE_PATH",
    "GZ_SIM_SYSTEM_PLUGIN_PATH",
)
"""With ROS sourced, these lead to the parts of ROS's own Gazebo, which one from conda must not load."""


@dataclass(frozen=True)
class Gazebo:
    program: Path

    @classmethod
    def find(cls) -> "Gazebo":
        """In $LANEWAY_GAZEBO if that is set; else on the PATH, or where `make test-gazebo` puts it."""
        prefix = os.environ.get(PREFIX_VARIABLE)
        folders = [f"{prefix}/bin"] if prefix else [*os.get_exec_path(), f"{sys.prefix}-gazebo/bin"]
        for folder in folders:
            if found := shutil.which("gz", path=folder):
                gazebo = cls(Path(found).absolute())
                # ros_gz_bridge brings a `gz` that has no simulator, and so does Gazebo Classic.
                if "sim" in gazebo._output("--commands").split():
                    return gazebo
        where = f"in {prefix}" if prefix else "installed"
        raise LanewayError(
            f"Gazebo is not {where} (no `gz sim`): install ros_gz_sim, run `make test-gazebo`, "
            f"or set {PREFIX_VARIABLE}"
        )

    @property
    def major_version(self) -> str:
        """Of gz-sim: 8 is Harmonic, 9 Ionic and 10 Jetty."""
        return self._output("sim", "--versions").strip().partition(".")[0]

    @property
    def python(self) -> str:
        """Gazebo's bindings are built for the Python installed with it, which need not be ROS's."""
        return shutil.which("python3", path=self.program.parent) or sys.executable

    @contextmanager
    def run(
        self, command: Sequence[str], descriptors: Sequence[int] = ()
    ) -> Iterator["subprocess.Popen[bytes]"]:
        """Run a command in Gazebo's environment until the block ends."""
        process = subprocess.Popen(
            command,
            env=self._environment(),
            stdin=subprocess.DEVNULL,
            pass_fds=descriptors,
            start_new_session=True,  # `gz` starts children of its own, which must end with it.
            preexec_fn=stop_with_parent,
        )
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(STOP_DEADLINE_S)
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _output(self, *arguments: str) -> str:
        command = [str(self.program), *arguments]
        return subprocess.run(command, env=self._environment(), capture_output=True, text=True).stdout

    def _environment(self) -> dict[str, str]:
        prefix = self.program.parent.parent
        environment = dict(os.environ)
        if not can_write_in(Path.home() / ".gz"):  # Where Gazebo insists on keeping its logs.
            environment["HOME"] = str(scratch_folder())
        if (prefix / "conda-meta").is_dir():  # What activating it would do, less the libraries of ROS.
            for name in FOREIGN_PATHS:
                environment.pop(name, None)
            environment["PATH"] = os.pathsep.join([str(self.program.parent), *os.get_exec_path()])
            environment["OGRE2_RESOURCE_PATH"] = str(prefix / "lib" / "OGRE-Next")
        return environment
