"""The base of every settings class: node parameters, parameter files and the command line share them."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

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
