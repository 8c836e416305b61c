"""One storage file of a bag: read by a library while it is sound, and scanned where it is not."""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from mcap.reader import SeekingReader
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection

from lane_core.bags.records import Record, Topic
from lane_core.bags.scan import scan_mcap, scan_ros1, scan_sqlite, zstd
from lane_core.frame_source import Faults

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
FEW_MESSAGES = 16
"""So few, as on /tf_static, are not worth reading a whole file for."""
SCANS = {".mcap": scan_mcap, ".db3": scan_sqlite, ".bag": scan_ros1, ".active": scan_ros1}


class StorageFile:
    def __init__(self, path: Path, shown_as: Path, faults: Faults) -> None:
        self._path, self._shown_as, self._faults = path, shown_as, faults
        self._scan = SCANS[path.suffix.lower()]
        self.is_ros1 = self._scan is scan_ros1
        path.open("rb").close()  # A missing or forbidden file is not a damaged one.
        if (log := path.with_name(f"{path.name}-wal")).exists() and log.stat().st_size:
            faults.add(f"{shown_as} was not closed: its last messages are still in {log.name}")
        self._index: _McapIndex | _RosbagsIndex | None = None
        try:
            self._index = _McapIndex(path) if self._scan is scan_mcap else _RosbagsIndex(path, self.is_ros1)
            self.counts = self._index.counts
        except Exception:  # Besides their own errors, the libraries let those of struct and SQLite out.
            self.counts = Counter(record.topic for record in self._guarded(self._scan(path)))
            if self.is_ros1:  # It has no end mark but its index.
                self._note_damage()

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        count = sum(count for topic, count in self.counts.items() if topic.name in topics)
        records = self._guarded(self._records(topics, count))
        return islice(records, count) if count <= FEW_MESSAGES else records

    def connections(self) -> list[Connection]:
        """A ROS 2 file's own account of its topics. A damaged one has none."""
        try:
            with rosbag2.Reader(self._path) as reader:
                return list(reader.connections)
        except Exception:
            return []

    def _records(self, topics: Collection[str], count: int) -> Iterator[Record]:
        delivered, latest = 0, -1
        # rosbags would hold an entry for every message of a long ROS 1 bag in memory.
        if self._index and not (self.is_ros1 and count > FEW_MESSAGES):
            try:
                for record in self._index.records(topics):
                    delivered, latest = delivered + 1, record.time
                    yield record
                if delivered >= count:
                    return
            except Exception:
                pass  # The damage may be in the index alone, so the scan takes over.
            self._note_damage()
        for record in self._scan(self._path):
            if record.topic.name in topics and record.time > latest:
                yield record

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


class _McapIndex:
    """The summary is parsed once. It leads each pass to just the chunks that hold its topics."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            summary = SeekingReader(file).get_summary()
        if not summary or not summary.statistics:
            raise ValueError("no summary")
        self._summary, self._topics = summary, {}
        self.counts: Counter[Topic] = Counter()
        for key, channel in summary.channels.items():
            kind = summary.schemas[channel.schema_id].name if channel.schema_id else ""
            self._topics[key] = Topic(channel.topic, kind)
            self.counts[self._topics[key]] += summary.statistics.channel_message_counts.get(key, 0)
        if self.counts.total() != summary.statistics.message_count:
            raise ValueError("the summary does not count every channel")

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        with self._path.open("rb") as file:
            reader: Any = SeekingReader(file, validate_crcs=True)
            reader.get_summary = lambda: self._summary
            # The library holds the whole file in memory to sort it without chunks, or not to sort it with.
            by_time = bool(self._summary.chunk_indexes)
            for _, channel, message in reader.iter_messages(topics, log_time_order=by_time):
                yield Record(self._topics[channel.id], message.log_time, message.data)


class _RosbagsIndex:
    def __init__(self, path: Path, is_ros1: bool) -> None:
        self._path = path
        self._open: Any = rosbag1.Reader if is_ros1 else rosbag2.Reader
        self.counts: Counter[Topic] = Counter()
        with self._open(path) as reader:
            for connection in reader.connections:
                self.counts[Topic(connection.topic, connection.msgtype)] += connection.msgcount

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        with self._open(self._path) as reader:
            wanted = [connection for connection in reader.connections if connection.topic in topics]
            for connection, time, data in reader.messages(wanted):
                yield Record(Topic(connection.topic, connection.msgtype), time, data)
