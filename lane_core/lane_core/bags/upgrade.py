"""Our messages as release 0.1.0 stored them, brought to today's definitions.

Only LaneState has changed: it has gained fields at its end. Not every bag holds definitions, so an old
message is known by its length.
"""

import struct

from lane_core.bags.records import Record

LANE_STATE_TYPE = "lane_msgs/msg/LaneState"
ENCAPSULATION_BYTES = 4
"""CDR's preamble, whose second byte gives the byte order. Alignment is counted from its end."""
UP_TO_FRAME_ID = "iII"
"""The stamp, and the length of the frame's name."""
AFTER_VALID_BYTES = 48
"""Four float64s, an int8 with its padding, and one more float64."""
NEW_FIELDS = "4dIx"
"""The age and three standard deviations, which become zero, and the problem, which becomes empty."""


def upgraded(record: Record) -> Record:
    """The same record if it is not an old one."""
    if record.topic.type != LANE_STATE_TYPE:
        return record
    data, start = bytes(record.data), struct.calcsize(UP_TO_FRAME_ID)
    if len(data) < ENCAPSULATION_BYTES + start:
        return record
    order = "<" if data[1] else ">"
    *_, frame_id_bytes = struct.unpack_from(order + UP_TO_FRAME_ID, data, ENCAPSULATION_BYTES)
    after_valid = start + frame_id_bytes + 1
    padding = -after_valid % 8
    if len(data) != ENCAPSULATION_BYTES + after_valid + padding + AFTER_VALID_BYTES:
        return record
    return record._replace(data=data + struct.pack(order + NEW_FIELDS, 0, 0, 0, 0, 1))
