"""Frames from an image, a folder, a video or a bag."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from lane_core.arrays import Image
from lane_core.bags.files import BAG_SUFFIXES, bag_files
from lane_core.camera_rig import CameraRig
from lane_core.camera_settings import CameraSettings
from lane_core.errors import LanewayError
from lane_core.folders import files_in
from lane_core.frame_source import Faults, FrameSource
from lane_core.images import IMAGE_SUFFIXES, read_image
from lane_core.pipeline import Frame

__all__ = ["BAG_SUFFIXES", "Faults", "FrameSource", "bag_files", "image_sequence", "open_source"]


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
        paths = files_in(path, IMAGE_SUFFIXES) if path.is_dir() else [path]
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


def _frame(image: Image, stamp: float, path: Path, rig: CameraRig) -> Frame:
    return Frame(image, stamp, path.name, rig.camera((image.shape[1], image.shape[0])))
