"""How an experiment that was cut short goes on: each result is saved with what made it."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path

from lane_core.errors import LanewayError
from lane_core.outputs import Outputs, output_file
from lane_core.pipeline import Fields
from lane_tools.results import plain, write_json

PACKAGES = ("lane_core", "lane_perception", "lane_sim", "lane_tools", "steering_control", "taxiway_scene")
CODE_SUFFIXES = (".py", ".onnx", ".safetensors")
"""The shipped models count as code."""


class Experiment:
    """A saved result is used again only with the same code, models and settings."""

    def __init__(
        self, command: str, settings: Fields, files: Sequence[Path | str] = (), overwrite: bool = False
    ) -> None:
        """`files` are the models and data that it reads. A shipped model's name may stand among them."""
        self._command, self._overwrite = command, overwrite
        self._files = [file for name in files if (file := Path(name).expanduser()).is_file()]
        self.origin = {**plain(settings), "model or data file": _digest(self._files)}
        self.origin["version of the code"] = _digest(_code())

    @property
    def key(self) -> str:
        """For keeping the results of different origins side by side."""
        return hashlib.sha256(json.dumps(self.origin).encode()).hexdigest()[:12]

    def once(self, path: Path, work: Callable[[], Fields]) -> Fields:
        result = self.saved(path)
        if result is None:
            result = work()
            self.save(path, result)
        return result

    def saved(self, path: Path) -> Fields | None:
        """None if the work is still to do. Refuses a file that could neither be used nor replaced."""
        Outputs(self._command, path.parent, [path.name], overwrite=True, inputs=self._files).check()
        if self._overwrite or not path.is_file():
            return None
        result = json.loads(path.read_bytes())
        origin = result.pop("origin")
        for name, value in self.origin.items():
            if origin.get(name) != value:
                raise LanewayError(
                    f"{path} holds other results, of another run (another {name}): choose another --out"
                )
        del result["laneway"]
        return result

    def save(self, path: Path, result: Fields) -> None:
        with output_file(self._command, path, overwrite=True) as file:
            write_json(file, {"origin": self.origin, **result})


def _code() -> list[Path]:
    folders = [Path(spec.origin).parent for spec in map(find_spec, PACKAGES) if spec and spec.origin]
    return [file for folder in folders for file in sorted(folder.rglob("*")) if file.suffix in CODE_SUFFIXES]


def _digest(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        digest.update(file.read_bytes())
    return digest.hexdigest()
