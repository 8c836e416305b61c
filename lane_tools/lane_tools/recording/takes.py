"""Writes frames and their truth as a bag, or as a video with a camera file."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from lane_core.bags.frames import BagFrame
from lane_core.bags.writer import header_fields, new_bag
from lane_core.camera import Intrinsics
from lane_core.camera_file import camera_yaml
from lane_core.errors import LanewayError
from lane_core.image_messages import COMPRESSED_IMAGE_TYPE, IMAGE_TYPE, compressed_image_fields, image_fields
from lane_core.pipeline import Fields, Frame
from lane_core.sources import BAG_SUFFIXES
from lane_core.static_frames import GROUND_FRAME
from lane_core.video import VideoWriter
from lane_tools.batch import started
from lane_tools.replay.truth import TRUTH_TYPES
from lane_tools.results import JsonLines, staged

IMAGE_TOPIC, INFO_TOPIC = "/camera/image_raw", "/camera/camera_info"
VIDEO_FILE, CAMERA_FILE, TRUTH_FILE = "drive.mp4", "camera.yaml", "truth.jsonl"
FIRST_STAMP_NS = 10**9
"""Where a recording that would start at zero starts: to ROS, a zero stamp means no stamp."""


class Take(NamedTuple):
    frame: Frame
    truth: Mapping[str, Fields]
    """By topic."""
    lens: Intrinsics | None = None
    """For a frame that has no camera because the mount is unknown."""


def write_bag(
    takes: Iterable[Take], out: Path, overwrite: bool, raw: bool, inputs: Sequence[Path] = ()
) -> int:
    """Returns the number of frames."""
    out = out.resolve()
    if out.exists():
        if out.is_file() or not all(f.name.endswith((*BAG_SUFFIXES, "metadata.yaml")) for f in out.iterdir()):
            raise LanewayError(f"{out} holds something other than a bag: choose another --out")
        with suppress(OSError):
            out.rmdir()  # An empty folder is in nobody's way.
    with staged(out.parent, [out.name], overwrite, inputs) as folder:
        takes, count, shift = started(takes), 0, None
        with new_bag(folder / out.name) as bag:
            for take in takes:
                frame = BagFrame.of(take.frame)
                if shift is None:
                    shift = 0 if frame.stamp_ns and frame.recorded_ns else FIRST_STAMP_NS
                now, stamp = frame.recorded_ns + shift, frame.stamp_ns + shift
                header = header_fields(stamp, frame.frame_id)
                if frame.camera:
                    bag.write_mount(frame.camera.mount, frame.frame_id, GROUND_FRAME, now)
                if lens := frame.camera.intrinsics if frame.camera else take.lens:
                    bag.write_lens(INFO_TOPIC, lens, header, now)
                if raw:
                    bag.write(IMAGE_TOPIC, IMAGE_TYPE, {**image_fields(frame.image), "header": header}, now)
                else:
                    image = {**compressed_image_fields(frame.image), "header": header}
                    bag.write(f"{IMAGE_TOPIC}/compressed", COMPRESSED_IMAGE_TYPE, image, now)
                for topic, fields in take.truth.items():
                    truth = {**fields, "header": header_fields(stamp, GROUND_FRAME)}
                    bag.write(topic, TRUTH_TYPES[topic], truth, now)
                count += 1
    return count


def write_video(takes: Iterable[Take], out: Path, overwrite: bool) -> int:
    """Returns the number of frames."""
    with staged(out, [VIDEO_FILE, CAMERA_FILE, TRUTH_FILE], overwrite) as folder:
        takes, count = started(takes), 0
        with (
            closing(VideoWriter(folder / VIDEO_FILE)) as video,
            closing(JsonLines(folder / TRUTH_FILE)) as lines,
        ):
            for frame, truth, _ in takes:
                if frame.camera and not count:
                    (folder / CAMERA_FILE).write_text(camera_yaml(frame.camera))
                video.write(frame.image, frame.stamp)
                named = {topic.rpartition("/")[2]: fields for topic, fields in truth.items()}
                lines.write(frame, named | named.get("lanes", {}))
                count += 1
    return count
