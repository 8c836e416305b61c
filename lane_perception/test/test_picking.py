import weakref

import numpy as np
import pytest

from lane_perception.decoding import Detection
from lane_perception.picking import Candidate, Clusters, doubt, flicker


def lane(column, confidence=0.9):
    return Detection(np.array([(column, 99.0), (column, 40.0)]), confidence)


def picked(looks, difficulties, count):
    clusters = Clusters(3 * count)
    for index, (look, difficulty) in enumerate(zip(looks, difficulties, strict=True)):
        clusters.add(Candidate(index, difficulty, np.array([look], float), None))
    return [candidate.index for candidate in clusters.hardest(count)]


def test_doubt_is_highest_at_the_threshold_and_with_no_lane():
    assert doubt([lane(0, 0.95)], 0.5) == 0
    assert doubt([lane(0, 0.95), lane(50, 0.5)], 0.5) == 0.5
    assert doubt([lane(0, 0.3)], 0.5) == doubt([], 0.5) == 1


def test_lanes_flicker_when_they_appear_or_jump_but_not_when_they_drift():
    assert flicker([lane(20), lane(80)], [lane(81), lane(22)], (100, 100)) == 0
    assert flicker([lane(20), lane(80)], [lane(20)], (100, 100)) == pytest.approx(1 / 3)
    assert flicker([lane(20)], [lane(40)], (100, 100)) == flicker([], [lane(40)], (100, 100)) == 1


def test_a_long_wait_gives_one_frame_and_each_scene_its_hardest():
    rng = np.random.default_rng(0)
    looks = np.repeat([0, 100, 200], [500, 10, 10]) + rng.normal(0, 2, 520)
    difficulties = rng.uniform(0, 0.5, 520)
    difficulties[[77, 503, 519]] = 1
    assert picked(looks, difficulties, 3) == [77, 503, 519]


def test_the_hard_half_of_a_drive_gets_most_of_the_frames():
    chosen = np.array(picked(5 * np.arange(400), [0] * 200 + [1] * 200, 20))
    assert len(chosen) == 20 and 12 <= np.sum(chosen >= 200) < 20


def test_identical_frames_are_picked_once():
    assert len(picked([7] * 50, [1] * 50, 5)) == 1


def test_only_the_clusters_frames_stay_in_memory():
    clusters, alive = Clusters(6), weakref.WeakValueDictionary()
    for index in range(200):
        clusters.add(alive.setdefault(index, Candidate(index, 0.5, np.array([5.0 * index]), None)))
    assert len(alive) == 6
