"""Frames from an image, a folder, a video, a bag or a Donkey Car tub."""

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
from lane_core.images import IMAGE_SUFFIXES, UNREAD_SUFFIXES, read_image
from lane_core.pipeline import Frame
from lane_core.sample_depth import SampleDepth
from lane_core.tubs import find_tub, read_tub

__all__ = ["BAG_SUFFIXES", "Faults", "FrameSource", "bag_files", "image_sequence", "open_source"]


def open_source(
    path: Path | str,
    rig: CameraRig | None = None,
    topic: str | None = None,
    fps: float | None = None,
    odom_topic: str | None = None,
) -> FrameSource:
    """`topic` picks one of a bag's cameras. `fps` makes a folder a sequence, or retimes a video.

    `odom_topic` picks a bag's odometry, and "none" leaves it out.
    """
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
        return bag_source(Bag(path), rig, topic, odom_topic)
    if topic or odom_topic:
        option = "--topic" if topic else "--odom-topic"
        raise LanewayError(f"{path} is not a bag, so it has no topics: leave out {option}")
    if tub := find_tub(path):
        return _tub_source(tub, rig, fps)
    if path.is_dir():
        return _folder_source(path, rig, fps)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return image_sequence([path], [0.0] if fps else None, rig)
    return _video_source(path, rig, fps)


def image_sequence(paths: Sequence[Path], stamps: Sequence[float] | None, rig: CameraRig) -> FrameSource:
    """These image files, in this order. Without stamps they are unrelated stills."""
    faults = Faults()
    depth = None if stamps is None else SampleDepth()

    def frames() -> Iterator[Frame]:
        for index, path in enumerate(paths):
            stamp = 0.0 if stamps is None else float(stamps[index])
            try:
                yield replace(_frame(read_image(path, depth), stamp, path, rig), still=stamps is None)
            except LanewayError as error:
                faults.add(str(error))

    return FrameSource(frames(), len(paths), faults, stills=stamps is None)


def _folder_source(folder: Path, rig: CameraRig, fps: float | None) -> FrameSource:
    files = files_in(folder, IMAGE_SUFFIXES + UNREAD_SUFFIXES)
    if not files:
        raise LanewayError(f"{folder} is not a bag and holds no images ({' '.join(IMAGE_SUFFIXES)})")
    readable = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES]
    names = {file.stem for file in readable}  # A raw photo beside its JPEG is the same picture.
    unread = [file for file in files if file.stem not in names]
    pictures = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES or file.stem not in names]
    places = {file: place for place, file in enumerate(pictures)}
    source = image_sequence(readable, [places[file] / fps for file in readable] if fps else None, rig)
    if unread:
        kinds = " ".join(sorted({file.suffix.lower() for file in unread}))
        source.faults.add(
            f"{folder}: {len(unread)} of {len(pictures)} images cannot be read ({kinds}): "
            "convert them to JPEG"
        )
        if not readable:
            raise LanewayError(str(source.faults))
    return source


def _tub_source(folder: Path, rig: CameraRig, fps: float | None) -> FrameSource:
    tub = read_tub(folder)
    stamps = [index / fps if fps else record.stamp for index, record in enumerate(tub.records)]
    source = image_sequence([record.image for record in tub.records], stamps, rig)
    for fault in tub.faults:
        source.faults.add(fault)
    return source


def _video_source(path: Path, rig: CameraRig, fps: float | None) -> FrameSource:
    from lane_core.video import VideoReader

    video, faults = VideoReader(path, fps), Faults()

    def frames() -> Iterator[Frame]:
        for image, stamp, stored_size in video.frames(faults.add):
            rig.stored_size = stored_size
            yield _frame(image, stamp, path, rig)

    return FrameSource(frames(), video.count, faults)


def _frame(image: Image, stamp: float, path: Path, rig: CameraRig) -> Frame:
    return Frame(image, stamp, path.name, rig.camera((image.shape[1], image.shape[0])))
