"""What a bag holds, whatever its storage."""

from typing import NamedTuple


class Topic(NamedTuple):
    name: str
    type: str
    definition: str = ""
    """The .msg text with all that it depends on; empty where the bag has none, as in Humble's sqlite3."""


class Record(NamedTuple):
    topic: Topic
    time: int
    """When it was recorded, in nanoseconds."""
    data: bytes
