"""What nodes, the command line and bag replay need from an algorithm, with no ROS in sight."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, Protocol, TypeAlias, TypeVar

from lane_core.arrays import Array, Image
from lane_core.camera import Camera
from lane_core.motion.estimate import Odometry

Fields: TypeAlias = dict[str, Any]
"""A message as plain data: field names to numbers, text, arrays, nested fields and lists of them.

An N × 2 or N × 3 array stands for a list of points, and a 1-D array for one point. Fields left out keep
the message's defaults.
"""

ASSUMED_PERIOD_S = 1 / 30
"""Between frames whose stamps are equal, as they are from a driver that sets none."""
SAME_STAMP_S = 1e-4
LONGEST_PAUSE_S = 2.0
PAUSED = f"the images paused for over {LONGEST_PAUSE_S:g} s"


@dataclass(frozen=True)
class Frame:
    image: Image
    stamp: float = 0.0
    """Seconds."""
    source: str = ""
    """A file name or a topic."""
    camera: Camera | None = None
    """Sized as `image`; None while the geometry is unknown."""
    still: bool = False
    """Whether it is a picture on its own, which has nothing to do with the frame before."""
    odometry: Odometry | None = None
    """The vehicle's own account of its motion up to this frame, if it gives one."""
    indicator: int = 0
    """+1 left, -1 right, 0 off."""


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
        """What to publish on each of the pipeline's topics, as `with_header` takes it. Any may be absent."""

    def markers(self) -> list[Marker]: ...

    def draw(self, image: Image) -> None:
        """Draw the overlay onto a copy of the frame's image."""


R = TypeVar("R", bound=Result, covariant=True)


class Pipeline(ABC, Generic[R]):
    """The one runner: nodes, commands and users' programs all call `process`, so all meet a break alike.

    After a break in the stream, what was tracked is forgotten and what was learnt about the camera is kept.
    """

    topics: ClassVar[Mapping[str, str]]
    """Relative topic names and their types, such as {"lanes": "lane_msgs/msg/LaneArray"}."""
    interruption = ""
    """Why the last frame did not follow from the one before it; empty if it did."""
    _previous: tuple[float, tuple[int, ...]] | None = None
    """That frame's stamp and shape."""

    def process(self, frame: Frame) -> R:
        if frame.still:
            self.reset()
        stamp, shape = self._previous or (frame.stamp, frame.image.shape)
        self._previous = frame.stamp, frame.image.shape
        elapsed = frame.stamp - stamp
        self.interruption = _interruption(elapsed, shape, frame.image.shape)
        if self.interruption:
            self.forget_tracks()
        is_timed = elapsed > SAME_STAMP_S and not self.interruption
        return self.step(frame, elapsed if is_timed else ASSUMED_PERIOD_S)

    def prefetch(self, frames: Iterable[Frame]) -> Iterable[Frame]:
        """A recording's frames, to `process` in turn. A pipeline may meanwhile work ahead on other cores."""
        return frames

    def reset(self) -> None:
        """Forget everything: the next frame may be of another camera."""
        self._previous = None
        self.forget_tracks()

    @abstractmethod
    def step(self, frame: Frame, elapsed: float) -> R:
        """The algorithm itself. `elapsed` is the seconds since the last frame, and is always positive."""

    @abstractmethod
    def forget_tracks(self) -> None:
        """The next frame is of the same camera, but at another time or place."""

    def diagnostics(self) -> dict[str, str]:
        return {}


def with_header(fields: Fields, header: Fields) -> Fields:
    """A result's message with the frame's header, less whatever part of one it has of its own.

    A nested `"header": None`, as a path's poses have, stands for the message's header. Likewise,
    `"child_frame_id": None` stands for the frame's, which odometry describes from another.
    """
    if fields.get("child_frame_id", "") is None:
        fields = {**fields, "child_frame_id": header["frame_id"]}
    header = header | (fields.get("header") or {})
    return {**_with_nested_headers(fields, header), "header": header}


def _with_nested_headers(value: Any, header: Fields) -> Any:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [_with_nested_headers(entry, header) for entry in value]
    if not isinstance(value, dict):
        return value
    return {
        name: header | (entry or {}) if name == "header" else _with_nested_headers(entry, header)
        for name, entry in value.items()
    }


def _interruption(elapsed: float, earlier_shape: tuple[int, ...], shape: tuple[int, ...]) -> str:
    if shape != earlier_shape:
        return f"the images changed to {shape[1]}×{shape[0]}"
    if elapsed < 0:
        return "time went backward"
    if elapsed > LONGEST_PAUSE_S:
        return PAUSED
    return ""
