"""One reader for ROS 1 bags and for rosbag2: MCAP or sqlite3, split, compressed, bare or truncated."""

import shutil
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
from rosbags.interfaces import Connection

from lane_core.bags.files import bag_files
from lane_core.bags.message_types import types_for
from lane_core.bags.records import Record, Topic
from lane_core.bags.scan import zstd
from lane_core.bags.storage import StorageFile
from lane_core.bags.upgrade import upgraded
from lane_core.errors import LanewayError
from lane_core.frame_source import Faults


class Bag:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.faults = Faults()
        """What could not be read. Everything else is still delivered."""
        self._scratch: TemporaryDirectory[str] | None = None
        files = bag_files(path)
        if not files:
            raise LanewayError(f"{path} is not a bag: it has no .mcap, .db3 or .bag file")
        self._note_missing_files(files)
        self._files = [StorageFile(self._uncompressed(file), file, self.faults) for file in files]
        self.is_ros1 = self._files[0].is_ros1
        self.topics: dict[str, Topic] = {}
        """Those that hold at least one message."""
        self.counts: Counter[str] = Counter()
        for file in self._files:
            for topic, count in file.counts.items():
                if count:
                    self.topics[topic.name] = topic
                    self.counts[topic.name] += count
        if not self.topics:
            cause = f"{self.faults}, and no message can be read" if self.faults else ""
            raise LanewayError(cause or f"{path} holds no messages")

    def topics_of(self, *types: str) -> list[str]:
        return sorted(name for name, topic in self.topics.items() if topic.type in types)

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """In the order recorded. Several of these iterators can be in use at once."""
        for file in self._files:
            yield from file.records(topics) if self.is_ros1 else map(upgraded, file.records(topics))

    def connections(self) -> dict[Topic, Connection | None]:
        """Every topic of a ROS 2 bag, even an empty one, with its definition and QoS if they can be read."""
        connections: dict[Topic, Connection | None] = {}
        for file in self._files:
            described = {Topic(found.topic, found.msgtype): found for found in file.connections()}
            for topic in file.counts:
                connections[topic] = connections.get(topic) or described.get(topic)
        return connections

    def messages(self, topics: Collection[str]) -> Iterator[tuple[Record, Any]]:
        """Each record with its decoded message. One that cannot be decoded becomes a fault."""
        for record in self.records(topics):
            topic = record.topic
            try:
                types = types_for(topic.type, self.is_ros1)
                deserialize = types.deserialize_ros1 if self.is_ros1 else types.deserialize_cdr
                message = deserialize(record.data, topic.type)
            except Exception:  # Generated parsers fail in many ways on damaged bytes.
                self.faults.add(f"{topic.name} at {record.time / 1e9:.3f} s is not a readable {topic.type}")
            else:
                yield record, message

    def _note_missing_files(self, files: list[Path]) -> None:
        # metadata.yaml serves for nothing else: a killed recorder leaves none, and its bag still reads.
        with suppress(OSError, yaml.YAMLError, LookupError, TypeError):
            metadata = yaml.safe_load((self.path / "metadata.yaml").read_bytes())
            present = {file.name.removesuffix(".zstd") for file in files}
            for listed in metadata["rosbag2_bagfile_information"]["relative_file_paths"]:
                if Path(listed).name.removesuffix(".zstd") not in present:
                    self.faults.add(f"{self.path} lacks its file {Path(listed).name}")

    def _uncompressed(self, file: Path) -> Path:
        if file.suffix.lower() != ".zstd":
            return file
        self._scratch = self._scratch or TemporaryDirectory(prefix="laneway-")
        plain = Path(self._scratch.name, file.stem)
        with zstd.open(file) as packed, plain.open("wb") as unpacked, suppress(EOFError, zstd.ZstdError):
            shutil.copyfileobj(packed, unpacked)  # Damage shows when the plain file is read.
        return plain


def choose_topic(bag: Bag, candidates: list[str], asked: str | None, what: str, option: str) -> str:
    """The topic asked for, or the only candidate. Anything else lists what there is."""
    matches = [name for name in candidates if asked is None or name.strip("/") == asked.strip("/")]
    if len(matches) == 1:
        return matches[0]
    if not candidates:
        listing = ", ".join(f"{name} ({topic.type})" for name, topic in sorted(bag.topics.items()))
        raise LanewayError(f"{bag.path} has no {what} topic; it has {listing}")
    cause = f"several {what} topics" if asked is None else f"no {what} topic {asked}"
    raise LanewayError(f"{bag.path} has {cause}; choose one with {option}: {', '.join(candidates)}")
