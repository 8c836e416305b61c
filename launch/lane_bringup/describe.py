"""The executable that answers `lane_bringup.queries`, with a pickle on its standard output."""

import contextlib
import json
import pickle
import sys

from lane_bringup.pipelines import Drive, Road, Taxi, Vehicle
from lane_bringup.programs import Program
from lane_bringup.queries import Argument
from lane_bringup.replay import Replay
from lane_bringup.simulators import Carla, Gazebo, Sim
from lane_bringup.stack import Stack, describe_argument
from lane_core.errors import LanewayError

STACKS: dict[str, type[Stack]] = {
    kind.__name__.lower(): kind for kind in (Road, Taxi, Drive, Vehicle, Sim, Gazebo, Carla, Replay)
}


def main() -> None:
    """Takes a launch's name and, to get its programs and not its arguments, their values as JSON."""
    name, *values = sys.argv[1:]
    answer: list[Program] | list[Argument] | LanewayError
    try:
        with contextlib.redirect_stdout(sys.stderr):
            answer = _programs(STACKS[name], json.loads(values[0])) if values else _arguments(STACKS[name])
    except LanewayError as error:
        answer = LanewayError(str(error))
    pickle.dump(answer, sys.stdout.buffer)


def _arguments(kind: type[Stack]) -> list[Argument]:
    fields = kind.model_fields.items()
    return [Argument(name, _as_text(field.default), describe_argument(field)) for name, field in fields]


def _programs(kind: type[Stack], values: dict[str, str]) -> list[Program]:
    return kind.checked(values).checked_programs()


def _as_text(default: object) -> str:
    if default is None:
        return ""
    return str(default).lower() if isinstance(default, bool) else str(default)
