"""Writes frames and their truth as a bag, or as a video with a camera file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from lane_core.bags.frames import BagFrame
from lane_core.bags.reader import Bag
from lane_core.bags.writer import BagWriter, header_fields, new_bag
from lane_core.camera import Intrinsics
from lane_core.camera_file import camera_yaml
from lane_core.errors import LanewayError
from lane_core.image_messages import COMPRESSED_IMAGE_TYPE, IMAGE_TYPE, compressed_image_fields, image_fields
from lane_core.outputs import UNFINISHED_PREFIX, Outputs
from lane_core.pipeline import Fields, Frame, with_header
from lane_core.sources import BAG_SUFFIXES
from lane_core.static_frames import GROUND_FRAME
from lane_core.video import VideoWriter
from lane_tools.batch import started
from lane_tools.results import JsonLines
from lane_tools.truth import TRUTH_TYPES
from lane_tools.truth_file import TRUTH_FILE, truth_line

IMAGE_TOPIC, INFO_TOPIC = "/camera/image_raw", "/camera/camera_info"
VIDEO_FILE, CAMERA_FILE = "drive.mp4", "camera.yaml"
BAG_METADATA_FILE = "metadata.yaml"
FIRST_STAMP_NS = 10**9
"""Where a recording that would start at zero starts: to ROS, a zero stamp means no stamp."""


class LabelledFrame(NamedTuple):
    frame: Frame
    truth: Mapping[str, Fields]
    """By topic."""
    lens: Intrinsics | None = None
    """For a frame that has no camera because the mount is unknown."""


class Signal(NamedTuple):
    """One of the vehicle's own messages, which keeps its time between the frames."""

    topic: str
    type: str
    fields: Fields
    recorded_ns: int
    stamp_ns: int | None = None
    """None for a type without a header."""


def write_bag(
    frames: Iterable[LabelledFrame],
    command: str,
    out: Path,
    overwrite: bool = False,
    raw: bool = False,
    inputs: Sequence[Path | str] = (),
    signals: Iterable[Signal] = (),
) -> int:
    """Returns the number of frames."""
    with _bag_outputs(command, out, overwrite, inputs).writing() as folder:
        frames = started(frames)
        with _bag_in(folder, out) as bag:
            return _write_frames(bag, frames, raw, signals)


def copy_bag(source: Bag, command: str, out: Path, overwrite: bool = False) -> int:
    """Returns the number of messages."""
    with (
        _bag_outputs(command, out, overwrite, [source.path]).writing() as folder,
        _bag_in(folder, out) as bag,
    ):
        return bag.copy(source)


def _bag_outputs(command: str, out: Path, overwrite: bool, inputs: Sequence[Path | str]) -> Outputs:
    name = out.resolve().name
    outputs = Outputs(command, out, [BAG_METADATA_FILE, f"{name}.mcap", name], overwrite, inputs)
    _check_bag_folder(outputs)
    return outputs


@contextmanager
def _bag_in(folder: Path, out: Path) -> Iterator[BagWriter]:
    inner = folder / out.resolve().name  # rosbags makes a bag's folder, and names the MCAP file after it.
    try:
        with new_bag(inner) as bag:
            yield bag
    finally:
        for file in inner.iterdir():
            file.rename(folder / file.name)
        inner.rmdir()


def _check_bag_folder(outputs: Outputs) -> None:
    """Readers take a folder for one bag, so it is shared neither with other bags nor with other work."""
    out = outputs.folder
    others = [
        path
        for path in out.glob("[!.]*")
        if path.name not in outputs.names and not path.name.startswith(UNFINISHED_PREFIX)
    ]
    has_other_bags = any(path.name.endswith(BAG_SUFFIXES) for path in others)
    if has_other_bags or (others and not outputs.existing()):
        raise LanewayError(f"{out} holds something other than a bag of this command: choose another --out")
    if any(Path(path).resolve() == out.resolve() for path in filter(None, outputs.inputs)):
        raise LanewayError(f"the results would replace {out}: choose another --out")


def _write_frames(
    bag: BagWriter, frames: Iterable[LabelledFrame], raw: bool, signals: Iterable[Signal]
) -> int:
    count, shift, signals = 0, 0, iter(signals)
    signal = next(signals, None)
    for labelled in frames:
        frame = BagFrame.of(labelled.frame)
        if not count:
            shift = 0 if frame.stamp_ns and frame.recorded_ns else FIRST_STAMP_NS
        now, stamp = frame.recorded_ns + shift, frame.stamp_ns + shift
        while signal and signal.recorded_ns <= frame.recorded_ns:
            _write_signal(bag, signal, shift)
            signal = next(signals, None)
        header = header_fields(stamp, frame.frame_id)
        if frame.camera:
            bag.write_mount(frame.camera.mount, frame.frame_id, GROUND_FRAME, now)
        lens = frame.camera.intrinsics if frame.camera else labelled.lens
        if lens:
            bag.write_lens(INFO_TOPIC, lens, header, now)
        if raw:
            bag.write(IMAGE_TOPIC, IMAGE_TYPE, {**image_fields(frame.image), "header": header}, now)
        else:
            image = {**compressed_image_fields(frame.image), "header": header}
            bag.write(f"{IMAGE_TOPIC}/compressed", COMPRESSED_IMAGE_TYPE, image, now)
        for topic, fields in labelled.truth.items():
            bag.write(topic, TRUTH_TYPES[topic], with_header(fields, header_fields(stamp, GROUND_FRAME)), now)
        count += 1
    while signal:
        _write_signal(bag, signal, shift)
        signal = next(signals, None)
    return count


def _write_signal(bag: BagWriter, signal: Signal, shift: int) -> None:
    fields = signal.fields
    if signal.stamp_ns is not None:
        fields = fields | {"header": header_fields(signal.stamp_ns + shift, fields["header"]["frame_id"])}
    bag.write(signal.topic, signal.type, fields, signal.recorded_ns + shift)


def write_video(
    frames: Iterable[LabelledFrame],
    command: str,
    out: Path,
    overwrite: bool = False,
    inputs: Sequence[str] = (),
) -> int:
    """Returns the number of frames."""
    with Outputs(command, out, [VIDEO_FILE, CAMERA_FILE, TRUTH_FILE], overwrite, inputs).writing() as folder:
        frames, count = started(frames), 0
        with (
            closing(VideoWriter(folder / VIDEO_FILE)) as video,
            closing(JsonLines(folder / TRUTH_FILE)) as lines,
        ):
            for frame, truth, _ in frames:
                if frame.camera and not count:
                    (folder / CAMERA_FILE).write_text(camera_yaml(frame.camera))
                video.write(frame.image, frame.stamp)
                lines.write(frame, truth_line(truth))
                count += 1
    return count
