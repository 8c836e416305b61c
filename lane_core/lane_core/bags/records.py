"""What a bag holds, whatever its storage."""

from typing import NamedTuple


class Topic(NamedTuple):
    name: str
    type: str


class Record(NamedTuple):
    topic: Topic
    time: int
    """When it was recorded, in nanoseconds."""
    data: bytes
