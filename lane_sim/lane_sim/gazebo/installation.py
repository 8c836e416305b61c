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

PREFIX_VARIABLE = "LANEWAY_GAZEBO"
STOP_DEADLINE_S = 3.0


@dataclass(frozen=True)
class Gazebo:
    program: Path

    @classmethod
    def find(cls) -> "Gazebo":
        """In $LANEWAY_GAZEBO if that is set; else on the PATH, or where `make test-gazebo` puts it."""
        prefix = os.environ.get(PREFIX_VARIABLE)
        folders = [f"{prefix}/bin"] if prefix else [*os.get_exec_path(), f"{sys.prefix}-gazebo/bin"]
        found = shutil.which("gz", path=os.pathsep.join(folders))
        if found is None:
            where = f"in {prefix}" if prefix else "installed"
            raise LanewayError(f"Gazebo is not {where}: run `make test-gazebo`, or set {PREFIX_VARIABLE}")
        return cls(Path(found).absolute())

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

    def _environment(self) -> dict[str, str]:
        prefix, environment = self.program.parent.parent, dict(os.environ)
        if (prefix / "conda-meta").is_dir():  # What activating it would do, less the libraries of ROS.
            for name in ("LD_LIBRARY_PATH", "PYTHONPATH"):
                environment.pop(name, None)
            environment["PATH"] = os.pathsep.join([str(self.program.parent), *os.get_exec_path()])
            environment["OGRE2_RESOURCE_PATH"] = str(prefix / "lib" / "OGRE-Next")
        return environment
