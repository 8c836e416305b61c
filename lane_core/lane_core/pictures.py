"""A camera message, and the picture that belongs to it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from lane_core.arrays import Image


class Received(NamedTuple):
    message: Any
    time_ns: int
    """When it was recorded; zero if it is live."""

    @property
    def stamp_ns(self) -> int:
        """The message's own stamp or, where that is missing or zero, the time of recording."""
        message = self.message
        stamp = message.header.stamp if hasattr(message, "header") else getattr(message, "timestamp", None)
        own = 0 if stamp is None else stamp.sec * 10**9 + stamp.nanosec
        return own or self.time_ns

    @property
    def frame_id(self) -> str:
        return getattr(self.message, "header", self.message).frame_id  # Foxglove's types have no header.


class Picture(NamedTuple):
    received: Received
    decode: Callable[[], Image]
    """Raises LanewayError for a bad frame. A picture that is passed over costs no conversion."""
