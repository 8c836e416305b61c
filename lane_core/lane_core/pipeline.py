"""What nodes, the command line and bag replay need from an algorithm, with no ROS in sight."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol, TypeAlias

from lane_core.arrays import Array, Image
from lane_core.camera import Camera

Fields: TypeAlias = dict[str, Any]
"""A message as plain data: field names to numbers, text, arrays, nested fields and lists of them.

An N × 2 or N × 3 array stands for a list of points, and a 1-D array for one point. Fields left out keep
the message's defaults.
"""


@dataclass(frozen=True)
class Frame:
    image: Image
    stamp: float = 0.0
    """Seconds."""
    source: str = ""
    """A file name or a topic."""
    camera: Camera | None = None
    """Sized as `image`; None while the geometry is unknown."""


@dataclass(frozen=True)
class Marker:
    """Something to show in rviz, in the ground frame."""

    namespace: str
    shape: Literal["line", "spheres", "text"]
    points: Array
    color: tuple[float, float, float, float]
    """Red, green, blue and alpha, from 0 to 1."""
    size: float
    """Line width, diameter or letter height in metres."""
    text: str = ""


class Result(Protocol):
    def record(self) -> Fields:
        """The frame's line in the results file, less `source` and `stamp`."""

    def messages(self) -> Mapping[str, Fields]:
        """What to publish on each of the pipeline's topics, less the header."""

    def markers(self) -> list[Marker]: ...

    def draw(self, image: Image) -> None:
        """Draw the overlay onto a copy of the frame's image."""


class Pipeline(Protocol):
    topics: ClassVar[Mapping[str, str]]
    """Relative topic names and their types, such as {"lanes": "lane_msgs/msg/LaneArray"}."""

    def process(self, frame: Frame) -> Result: ...

    def reset(self) -> None:
        """Forget earlier frames: the next one is unrelated to them."""
