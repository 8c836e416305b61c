"""One reader for ROS 1 bags and for rosbag2: MCAP or sqlite3, split, compressed, bare or truncated."""

import shutil
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
from rosbags import rosbag1, rosbag2

from lane_core.bags.message_types import types_for
from lane_core.bags.records import Record, Topic
from lane_core.bags.scan import scan_mcap, scan_ros1, scan_sqlite, zstd
from lane_core.errors import LanewayError
from lane_core.sources import Faults, bag_files

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
FEW_MESSAGES = 16
"""So few, as on /tf_static, are looked up in the index rather than scanned for."""
SCANS: dict[str, Callable[[Path], Iterator[Record]]] = {
    ".mcap": scan_mcap,
    ".db3": scan_sqlite,
    ".bag": scan_ros1,
    ".active": scan_ros1,
}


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
        self._files = [_StorageFile(self._uncompressed(file), file, self.faults) for file in files]
        self.is_ros1 = self._files[0].is_ros1
        self.topics: dict[str, Topic] = {}
        """Those that hold at least one message."""
        self.counts: Counter[str] = Counter()
        for file in self._files:
            for topic, count in (+file.counts).items():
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
            yield from file.records(topics)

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


class _StorageFile:
    """Its topics come from its index, through rosbags, or from a scan if that is damaged."""

    def __init__(self, path: Path, shown_as: Path, faults: Faults) -> None:
        self._path, self._shown_as, self._faults = path, shown_as, faults
        self._scan = SCANS[path.suffix.lower()]
        self.is_ros1 = self._scan is scan_ros1
        path.open("rb").close()  # A missing or forbidden file is not a damaged one.
        if (log := path.with_name(f"{path.name}-wal")).exists() and log.stat().st_size:
            faults.add(f"{shown_as} was not closed: its last messages are still in {log.name}")
        self.counts: Counter[Topic] = Counter()
        try:
            with self._reader() as reader:
                for connection in reader.connections:
                    self.counts[Topic(connection.topic, connection.msgtype)] += connection.msgcount
            self._indexed = True
        except Exception:  # Besides its own errors, rosbags lets those of struct, SQLite and codecs out.
            self._indexed = False
            self.counts = Counter(record.topic for record in self._guarded(self._scan(path)))
            if self.is_ros1:  # It has no end mark but its index.
                self._note_damage()

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        count = sum(count for topic, count in self.counts.items() if topic.name in topics)
        if not count:
            return iter(())
        if self._indexed and (count <= FEW_MESSAGES or self._scan is scan_sqlite):
            return self._guarded(self._indexed_records(topics))
        return self._guarded(record for record in self._scan(self._path) if record.topic.name in topics)

    def _reader(self) -> Any:
        return (rosbag1 if self.is_ros1 else rosbag2).Reader(self._path)

    def _indexed_records(self, topics: Collection[str]) -> Iterator[Record]:
        with self._reader() as reader:
            wanted = [connection for connection in reader.connections if connection.topic in topics]
            for connection, time, data in reader.messages(wanted):
                yield Record(Topic(connection.topic, connection.msgtype), time, data)

    def _guarded(self, records: Iterator[Record]) -> Iterator[Record]:
        try:
            for record in records:
                # No CDR message starts like this, so it tells of per-message compression.
                packed = not self.is_ros1 and record.data[:4] == ZSTD_MAGIC
                yield record._replace(data=zstd.decompress(record.data)) if packed else record
        except Exception:
            self._note_damage()

    def _note_damage(self) -> None:
        self._faults.add(f"{self._shown_as} is truncated or damaged")
