import numpy as np
import pytest

from lane_perception import metrics
from lane_perception.datasets import open_dataset
from lane_perception.evaluation import evaluate, stored_finder

ROWS = np.arange(160.0, 720, 10)


def upright(x, top=300):
    return np.array([[x, 710.0], [x, top]])


def test_tusimple_scores_match_the_published_scorer(shared_data):
    find = stored_finder(shared_data / "lanes/tusimple-oracle/predictions.json")
    figures = evaluate(find, open_dataset(shared_data / "lanes/tusimple", "test"))
    scores = [figures[name].value for name in ("accuracy", "fp", "fn")]
    assert scores == pytest.approx([0.7079, 0.6050, 0.5767], abs=5e-5)


@pytest.mark.parametrize(("name", "f1"), [("culane", 0.31), ("curvelanes", 0.45)])
def test_f1_matches_the_figure_known_for_the_peer(shared_data, name, f1):
    find = stored_finder(shared_data / f"lanes/peer/{name}.jsonl")
    figures = evaluate(find, open_dataset(shared_data / "lanes" / name, "test"))
    # That figure was taken without splines, and one lane of CurveLanes' sample is 0.02.
    assert figures["f1"].value == pytest.approx(f1, abs=0.03)


@pytest.mark.parametrize(
    ("found", "truth", "expected"),
    [
        ([100, 419], [100, 400], (1, 0, 0)),
        ([100, 421], [100, 400], ((1 + 14 / 56) / 2, 0.5, 0.5)),
        ([], [100], (0, 0, 1)),
        ([100, 200, 300, 400], [100], (0, 0, 1)),
        ([100, 200, 300, 400], [100, 200, 300, 400, 500], (1, 0, 0)),
    ],
)
def test_tusimple_rules(found, truth, expected):
    scores = metrics.tusimple_scores(list(map(upright, found)), list(map(upright, truth)), ROWS)
    assert scores == pytest.approx(expected)


@pytest.mark.parametrize(("found", "hits"), [([808], 1), ([812], 0), ([800, 801], 1), ([], 0)])
def test_culane_matches_one_to_one_above_half_overlap(found, hits):
    counts = metrics.hit_counts(list(map(upright, found)), [upright(800)], (1640, 720), "culane")
    assert counts.tolist() == [hits, len(found), 1]


def test_the_interval_narrows_with_more_frames():
    frames = np.array([[1, 2, 2], [2, 2, 2], [0, 1, 2]])
    few, many = (metrics.bootstrap(np.tile(frames, (n, 1)), metrics.precision_recall_f1)[2] for n in (3, 300))
    assert few.low < many.low < many.value == pytest.approx(6 / 11)
    assert many.value < many.high < few.high
