"""Gives each node its parameters, and refuses any of the user's that would reach none.

ROS passes over a section that names no node, and over a value whose type differs from an earlier file's.
Either would leave a vehicle on the default limits, so the files are merged here and ROS gets only the result.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from lane_bringup.programs import Node, Program
from lane_core.errors import LanewayError
from lane_core.settings import Settings, dotted_fields, suggestion, with_dotted_values
from lane_core.vehicle import PRESETS, VehicleName, VehicleSettings

PARAMETERS_KEY = "ros__parameters"
ROS_OWN = re.compile(r"use_sim_time|autostart|start_type_description_service|qos_overrides\..+")
"""Parameters that every node has beside its settings."""
INHERITED = [
    ("gate", "steering", re.compile(r"limits\.(speed|steering_angle|lateral_acceleration)")),
    ("lane_detector", "steering_network", re.compile(r"camera\..+|ground_frame|compressed|reliability")),
]
"""A node, and the one from which it takes these parameters unless it is given its own."""


class Entry(NamedTuple):
    """One value of a parameter file."""

    section: str
    name: str
    value: Any

    def is_for(self, node: Node) -> bool:
        wildcards = {"**": r"(/\w+)*", "*": r"/\w+"}
        pattern = "".join(wildcards.get(word, f"/{re.escape(word)}") for word in _words(self.section))
        return bool(re.fullmatch(pattern, _full_name(node)))

    @property
    def specificity(self) -> int:
        return sum(not word.startswith("*") for word in _words(self.section))


def with_merged_parameters(
    programs: Sequence[Program], users_file: Path | None, vehicle: VehicleName | None = None
) -> list[Program]:
    """Arguments win over the user's file, that over the vehicle's preset, and that over the packaged ones."""
    nodes = [p.what for p in programs if isinstance(p.what, Node) and p.what.module]
    given = _distribute(users_file, nodes) if users_file else {}
    values: dict[str, dict[str, Any]] = {}
    for node in nodes:
        chosen = given.get(node.name, {}) | dict(node.parameters)
        if vehicle and issubclass(_settings_type(node), VehicleSettings):
            chosen["vehicle"] = vehicle
        preset = PRESETS[chosen.get("vehicle", "car")]
        packaged = (entry for path in node.parameter_files if path != users_file for entry in read(path))
        own = {
            entry.name: entry.value for entry in packaged if entry.is_for(node) and entry.name not in preset
        }
        own |= chosen
        values[node.name] = {name: value for name, value in own.items() if value is not None}
    for heir, source, names in INHERITED:
        if heir in values and source in values:
            inherited = {name: value for name, value in values[source].items() if names.fullmatch(name)}
            values[heir] = inherited | values[heir]
    return [
        replace(program, what=replace(what, parameter_files=(), parameters=values[what.name]))
        if isinstance(what := program.what, Node) and what.module
        else program
        for program in programs
    ]


def read(path: Path) -> list[Entry]:
    try:
        loader = yaml.SafeLoader(path.read_bytes())
        leaves = list(_leaves(loader, loader.get_single_node(), ()))
    except (OSError, yaml.YAMLError, RecursionError) as error:
        raise LanewayError(f"parameter file {path}: {' '.join(str(error).split())}") from None
    entries = []
    for keys, value in leaves:
        if PARAMETERS_KEY not in keys[1:-1]:
            stray = ".".join(keys) or "the values"
            raise LanewayError(f"parameter file {path}: put {stray} under `/**/NODE: {PARAMETERS_KEY}:`")
        split = keys.index(PARAMETERS_KEY)
        entries.append(Entry("/".join(keys[:split]), ".".join(keys[split + 1 :]), value))
    return entries


def _leaves(
    loader: yaml.SafeLoader, node: yaml.Node | None, keys: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Loaded as a dictionary, a section that stands twice would lose its first half."""
    if isinstance(node, yaml.MappingNode):
        for key, child in node.value:
            yield from _leaves(loader, child, (*keys, str(key.value)))
    else:
        yield keys, node and loader.construct_object(node, deep=True)


def _distribute(path: Path, nodes: Sequence[Node]) -> dict[str, dict[str, Any]]:
    """The file's values for each node, by name."""
    kinds = {node.name: _settings_type(node) for node in nodes}
    names = {node: list(dotted_fields(kind())) for node, kind in kinds.items()}
    entries = sorted(read(path), key=lambda entry: entry.specificity)
    given: dict[str, dict[str, Any]] = {node.name: {} for node in nodes}
    try:
        _refuse_contradictions(entries)
        for entry in entries:
            for node in _receivers(entry, nodes, names):
                given[node][entry.name] = entry.value
        return {node: _converted(kinds[node], values) for node, values in given.items()}
    except LanewayError as error:
        raise LanewayError(f"parameter file {path}: {error}") from None


def _receivers(entry: Entry, nodes: Sequence[Node], names: dict[str, list[str]]) -> list[str]:
    addressed = [node.name for node in nodes if entry.is_for(node)]
    if not addressed:
        raise LanewayError(
            f"the section '{entry.section}' reaches none of this launch's nodes "
            f"({', '.join(map(_full_name, nodes))}): write it as /**/NODE, or take it out"
        )
    owners = [node for node in names if entry.name in names[node] or ROS_OWN.fullmatch(entry.name)]
    if not set(owners) & set(addressed):
        known = [name for node in addressed for name in names[node]]
        hint = f"; move it to /**/{owners[0]}" if owners else suggestion(entry.name, known)
        raise LanewayError(f"'{entry.section}' has no parameter '{entry.name}'{hint}")
    if entry.name in VehicleSettings.model_fields:  # There is one vehicle, whichever node is told of it.
        return owners
    return [node for node in owners if node in addressed]


def _refuse_contradictions(entries: Sequence[Entry]) -> None:
    earlier: dict[tuple[str, str], Any] = {}
    for section, name, value in entries:
        scope = "" if name in VehicleSettings.model_fields else section
        if (first := earlier.setdefault((scope, name), value)) != value:
            raise LanewayError(f"'{name}' is given as both {first} and {value}")


def _converted(kind: type[Settings], values: dict[str, Any]) -> dict[str, Any]:
    """Each value in its setting's own type, so that "0.33" is a number."""
    own = {name: value for name, value in values.items() if not ROS_OWN.fullmatch(name)}
    fields = dotted_fields(with_dotted_values(kind(), own))
    return values | {name: fields[name].value for name in own}


def _settings_type(node: Node) -> type[Settings]:
    """That of the one node class which the module defines."""
    members = vars(import_module(node.module)).values()
    return next(member.settings_type for member in members if hasattr(member, "settings_type"))


def _words(name: str) -> list[str]:
    return [word for word in name.split("/") if word]


def _full_name(node: Node) -> str:
    return "/" + "/".join([*_words(node.namespace), node.name])
