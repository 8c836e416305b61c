"""Frames from an image, a folder, a video or a bag."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from typing import TypeVar

from lane_core.arrays import Image
from lane_core.camera_rig import CameraRig
from lane_core.camera_settings import CameraSettings
from lane_core.errors import LanewayError
from lane_core.images import IMAGE_SUFFIXES, read_image
from lane_core.pipeline import Frame

T = TypeVar("T")
BAG_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd", ".bag", ".bag.active")
READ_AHEAD = 4


class Faults:
    """What had to be left out of an input. Reading goes on past a fault."""

    def __init__(self) -> None:
        self._faults: dict[str, None] = {}

    def add(self, fault: str) -> None:
        self._faults[fault] = None

    def __bool__(self) -> bool:
        return bool(self._faults)

    def __str__(self) -> str:
        others = len(self._faults) - 1
        return next(iter(self._faults), "") + (f" (and {others} more)" if others > 0 else "")


@dataclass
class FrameSource:
    """Iterate over it once. Frames are decoded ahead, on another thread."""

    frames: Iterator[Frame]
    count: int | None
    """How many frames to expect, where that is known."""
    faults: Faults = field(default_factory=Faults)
    stills: bool = False
    """The frames are unrelated to each other."""

    def __iter__(self) -> Iterator[Frame]:
        frame = None
        for frame in read_ahead(self.frames):
            yield frame
        if frame is None:
            raise LanewayError(str(self.faults) or "the input holds no frames")


def open_source(
    path: Path | str, rig: CameraRig | None = None, topic: str | None = None, fps: float | None = None
) -> FrameSource:
    """`topic` picks one of a bag's cameras. `fps` makes a folder a sequence, or retimes a video."""
    path, rig = Path(path), rig or CameraRig(CameraSettings())
    if not path.exists():
        raise LanewayError(f"{path} does not exist")
    if not path.is_dir() and not path.stat().st_size:
        raise LanewayError(f"{path} is empty")
    if bag_files(path):
        # rosbags and PyAV are slow to import, so each is imported only for its own kind of input.
        from lane_core.bags.frames import bag_source
        from lane_core.bags.reader import Bag

        if fps:
            raise LanewayError(f"{path} is a bag, which has its own stamps: leave out --fps")
        return bag_source(Bag(path), rig, topic)
    if topic:
        raise LanewayError(f"{path} is not a bag, so it has no topics: leave out --topic")
    if path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES:
        paths = _files_in(path, IMAGE_SUFFIXES) if path.is_dir() else [path]
        if not paths:
            raise LanewayError(f"{path} is not a bag and holds no images ({' '.join(IMAGE_SUFFIXES)})")
        return image_sequence(paths, [index / fps for index in range(len(paths))] if fps else None, rig)

    from lane_core.video import VideoReader

    video = VideoReader(path, fps)
    faults = Faults()
    frames = (_frame(image, stamp, path, rig) for image, stamp in video.frames(faults.add))
    return FrameSource(frames, video.count, faults)


def image_sequence(paths: Sequence[Path], stamps: Sequence[float] | None, rig: CameraRig) -> FrameSource:
    """These image files, in this order. Without stamps they are unrelated stills."""
    faults = Faults()

    def frames() -> Iterator[Frame]:
        for index, path in enumerate(paths):
            try:
                frame = _frame(read_image(path), 0.0 if stamps is None else float(stamps[index]), path, rig)
                yield replace(frame, still=stamps is None)
            except LanewayError as error:
                faults.add(str(error))

    return FrameSource(frames(), len(paths), faults, stills=stamps is None)


def bag_files(path: Path) -> list[Path]:
    """The storage files of a bag, in order; none if `path` is something else."""
    if path.name == "metadata.yaml":
        path = path.parent
    if not path.is_dir():
        return [path] if path.name.lower().endswith(BAG_SUFFIXES) else []
    files = _files_in(path, BAG_SUFFIXES)
    # A file that was unpacked by hand lies beside its original.
    files = [file for file in files if not file.with_name(f"{file.name}.zstd").exists()]
    if not (path / "metadata.yaml").exists() and _files_in(path, IMAGE_SUFFIXES):
        return []
    if len({re.sub(r"(_\d+)?\.(mcap|db3|bag).*", r"\2", file.name) for file in files}) > 1:
        raise LanewayError(f"{path} holds several bags; give one of {', '.join(file.name for file in files)}")
    return files


def read_ahead(items: Iterator[T]) -> Iterator[T]:
    """The same items, made on another thread. Decoders release the GIL, so the two overlap."""
    worker = ThreadPoolExecutor(1)
    try:
        coming = deque(worker.submit(next, items, None) for _ in range(READ_AHEAD))
        while (item := coming.popleft().result()) is not None:
            coming.append(worker.submit(next, items, None))
            yield item
    finally:
        worker.shutdown(cancel_futures=True)


def _frame(image: Image, stamp: float, path: Path, rig: CameraRig) -> Frame:
    return Frame(image, stamp, path.name, rig.camera((image.shape[1], image.shape[0])))


def _files_in(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """Less hidden files, such as the `._` twins that macOS leaves, and with frame2 before frame10."""
    files = (path for path in folder.iterdir() if path.name.lower().endswith(suffixes))
    return sorted((path for path in files if path.name[0] != "." and path.is_file()), key=_natural_order)


def _natural_order(path: Path) -> tuple[list[str | Decimal], str]:
    # One fraction is read as such, so that names which are stamps put 12.25 before 12.5.
    number = r"(\d+\.\d+)" if re.fullmatch(r"\d+\.\d+", path.stem) else r"(\d+)"
    parts = re.split(number, path.stem.casefold())
    return [Decimal(part) if index % 2 else part for index, part in enumerate(parts)], path.name
