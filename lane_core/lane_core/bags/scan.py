"""Reading storage files front to back, with no index.

A killed recorder or a cut-off copy leaves none, and the libraries then lose the last chunk or the whole file.
Each scan yields every whole message, and raises where it meets damage.
"""

import bz2
import io
import sqlite3
import struct
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, BinaryIO

import lz4.frame
from rosbags.rosbag1.reader import normalize

from lane_core.bags.records import Record, Topic

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["scan_mcap", "scan_ros1", "scan_sqlite", "zstd"]

MAX_RECORD_BYTES = 1 << 30
DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}
MCAP_MAGIC, ROS1_MAGIC = b"\x89MCAP0\r\n", b"#ROSBAG V2.0\n"
MCAP_FOOTER, MCAP_SCHEMA, MCAP_CHANNEL, MCAP_MESSAGE, MCAP_CHUNK = range(2, 7)
ROS1_MESSAGE, ROS1_CHUNK, ROS1_CONNECTION = b"\x02", b"\x05", b"\x07"


def scan_mcap(path: Path) -> Iterator[Record]:
    schemas: dict[int, str] = {0: ""}
    channels: dict[int, Topic] = {}
    with path.open("rb") as file:
        _expect(file, MCAP_MAGIC)
        for kind, body in _mcap_records(file):
            if kind == MCAP_SCHEMA:
                (key,) = _unpack(body, "<H")
                schemas[key] = _sized(body).decode()
            elif kind == MCAP_CHANNEL:
                key, schema = _unpack(body, "<HH")
                channels[key] = Topic(_sized(body).decode(), schemas[schema])
            elif kind == MCAP_MESSAGE:
                key, _, time, _ = _unpack(body, "<HIQQ")
                yield Record(channels[key], time, body.read())
            elif kind == MCAP_FOOTER:
                return
    raise EOFError


def scan_ros1(path: Path) -> Iterator[Record]:
    connections: dict[bytes, Topic] = {}
    with path.open("rb") as file:
        _expect(file, ROS1_MAGIC)
        for header, data in _ros1_records(file):
            if header["op"] == ROS1_CONNECTION:
                kind = _ros1_header(data)["type"].decode().replace("/", "/msg/")
                connections[header["conn"]] = Topic(normalize(header["topic"].decode()), kind)
            elif header["op"] == ROS1_MESSAGE:
                seconds, nanoseconds = struct.unpack("<II", header["time"])
                yield Record(connections[header["conn"]], seconds * 10**9 + nanoseconds, data)


def scan_sqlite(path: Path) -> Iterator[Record]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as database:
        # Without this, SQLite refuses a file that is shorter than its header says. Nothing is written.
        database.execute("PRAGMA writable_schema = ON")
        rows = database.execute("SELECT id, name, type FROM topics")
        topics = {key: Topic(name, kind) for key, name, kind in rows}
        for key, time, data in database.execute("SELECT topic_id, timestamp, data FROM messages ORDER BY id"):
            yield Record(topics[key], time, data)
        database.execute("PRAGMA writable_schema = RESET")
        database.execute("SELECT 1 FROM topics")


def _mcap_records(stream: BinaryIO) -> Iterator[tuple[int, BinaryIO]]:
    while kind := stream.read(1):
        (size,) = _unpack(stream, "<Q")
        if kind[0] == MCAP_CHUNK:
            chunk = io.BytesIO(stream.read(min(size, MAX_RECORD_BYTES)))
            _, _, full_size, checksum = _unpack(chunk, "<QQQI")
            compression = _sized(chunk).decode()
            content = _inflate(chunk.read(*_unpack(chunk, "<Q")), compression)
            if checksum and len(content) == full_size and zlib.crc32(content) != checksum:
                raise ValueError("wrong checksum")
            yield from _mcap_records(io.BytesIO(content))
            if len(content) != full_size:
                raise EOFError
        else:
            yield kind[0], io.BytesIO(_exactly(stream, size))


def _ros1_records(stream: BinaryIO) -> Iterator[tuple[dict[str, bytes], bytes]]:
    while prefix := stream.read(4):
        header = _ros1_header(_exactly(stream, *struct.unpack("<I", prefix)))
        if header["op"] == ROS1_CHUNK:
            (size,) = _unpack(stream, "<I")
            chunk = stream.read(min(size, MAX_RECORD_BYTES))
            yield from _ros1_records(io.BytesIO(_inflate(chunk, header["compression"].decode())))
        else:
            yield header, _sized(stream)


def _ros1_header(data: bytes) -> dict[str, bytes]:
    stream, fields = io.BytesIO(data), {}
    while stream.tell() < len(data):
        name, _, value = _sized(stream).partition(b"=")
        fields[name.decode()] = value
    return fields


def _inflate(chunk: bytes, compression: str) -> bytes:
    """As much of a chunk as is there: the last one is usually cut off."""
    if compression in ("", "none"):
        return chunk
    return DECOMPRESSORS[compression]().decompress(chunk, MAX_RECORD_BYTES)


def _expect(stream: BinaryIO, magic: bytes) -> None:
    if stream.read(len(magic)) != magic:
        raise ValueError("wrong magic number")


def _unpack(stream: BinaryIO, layout: str) -> tuple[int, ...]:
    return struct.unpack(layout, _exactly(stream, struct.calcsize(layout)))


def _sized(stream: BinaryIO) -> bytes:
    return _exactly(stream, *_unpack(stream, "<I"))


def _exactly(stream: BinaryIO, size: int) -> bytes:
    if size > MAX_RECORD_BYTES or len(data := stream.read(size)) < size:
        raise EOFError
    return data
