import random
from pathlib import Path

import pytest

pytest.importorskip("torch")

from lane_perception.datasets.sample import Sample
from lane_perception.training.plan import split_in_time


@pytest.mark.parametrize(("count", "trained", "scored"), [(12, 9, 2), (32, 26, 5), (3000, 2760, 200)])
def test_the_last_frames_are_left_out_beyond_a_gap_however_they_were_listed(count, trained, scored):
    in_time = [Sample(Path(f"drive/{7 * index}_cam.jpg"), []) for index in range(count)]
    early, last = split_in_time(random.Random(0).sample(in_time, count))
    assert (early, last) == (in_time[:trained], in_time[-scored:])
