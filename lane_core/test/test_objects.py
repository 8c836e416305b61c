import json
import math

import pytest

from lane_core.bags.message_types import serialize, types_for
from lane_core.objects import OBJECTS_TYPE, TrackedObject

BOX = (10.0, 20.0, 50.0, 60.0)
UNPLACED = TrackedObject(1, "person", 0.5, BOX)
NEW = TrackedObject(2, "car", 0.75, BOX, ground_point=(20.0, -1.0), width=1.75)
CLOSING = TrackedObject(3, "bus", 0.75, BOX, True, (20.0, 0.5), 2.5, (3.0, 0.25), True, 2.5)


def test_a_record_is_strict_json_with_null_for_what_is_unknown():
    records = [found.record() for found in (UNPLACED, NEW, CLOSING)]
    unplaced, new, closing = json.loads(json.dumps(records, allow_nan=False))
    assert (unplaced["ground_point"], unplaced["velocity"], unplaced["width"]) == ([], [], None)
    assert (new["ground_point"], new["velocity"], new["time_to_collision"]) == ([20, -1], [None, None], None)
    assert (closing["velocity"], closing["in_path"], closing["time_to_collision"]) == ([3, 0.25], True, 2.5)


@pytest.mark.parametrize("found", [UNPLACED, NEW, CLOSING])
def test_it_survives_a_message(found):
    data = serialize(OBJECTS_TYPE, {"objects": [found.message()]})
    (message,) = types_for(OBJECTS_TYPE).deserialize_cdr(data, OBJECTS_TYPE).objects
    assert TrackedObject.from_message(message).record() == found.record()
    assert math.isnan(message.velocity.x) == (found is not CLOSING)
