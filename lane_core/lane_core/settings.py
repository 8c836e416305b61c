"""The base of every settings class: node parameters, parameter files and the command line share them."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.fields import FieldInfo

from lane_core.errors import LanewayError

S = TypeVar("S", bound="Settings")


class Settings(BaseModel):
    """Typed, described and ranged values. Nested settings become dotted ROS parameters."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def checked(cls: type[S], values: Mapping[str, Any]) -> S:
        """Build the settings, or say in one line which values are wrong."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc'])) or 'settings'}: {e['msg']}" for e in error.errors())
            raise LanewayError("; ".join(faults)) from None


class Setting(NamedTuple):
    field: FieldInfo
    value: Any


def dotted_fields(settings: Settings, prefix: str = "") -> dict[str, Setting]:
    """Every setting by its name as a ROS parameter."""
    found: dict[str, Setting] = {}
    for name, field in type(settings).model_fields.items():
        value = getattr(settings, name)
        if isinstance(value, Settings):
            found |= dotted_fields(value, f"{prefix}{name}.")
        else:
            found[prefix + name] = Setting(field, value)
    return found


def with_dotted_values(settings: S, changes: Mapping[str, Any]) -> S:
    """The settings with these values, which are checked. Each name is one of `dotted_fields`."""
    values = settings.model_dump(exclude_unset=True)
    for name, value in changes.items():
        *parents, leaf = name.split(".")
        section, owner = values, settings
        for parent in parents:
            owner = getattr(owner, parent)
            section = section.setdefault(parent, owner.model_dump(exclude_unset=True))
        section[leaf] = value
    return type(settings).checked(values)


def suggestion(misspelt: str, names: Iterable[str]) -> str:
    """The end of a message about an unknown name; empty if none is like it."""
    return "".join(f"; did you mean '{match}'?" for match in get_close_matches(misspelt, list(names), 1))
