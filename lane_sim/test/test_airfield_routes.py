import numpy as np
import pytest

from lane_core.polylines import resample
from lane_core.pose import Pose
from lane_sim.airfields.layout import Airfield, Marking
from lane_sim.airfields.routes import Network


def straight(start, end):
    return Marking("centre", resample(np.array([start, end], float), 1.0))


def turning(side):
    swept = np.linspace(0, 1.5, 60)
    return Marking("centre", np.column_stack([50 + 40 * np.sin(swept), side * 40 * (1 - np.cos(swept))]))


def network(*markings):
    return Network(Airfield([], list(markings), np.empty((0, 2)), []))


@pytest.mark.parametrize(("branch", "side"), [("left", 1), ("straight", 0), ("right", 0)])
def test_a_route_takes_the_branch_asked_for_or_else_goes_straight_on(branch, side):
    route = network(straight((0, 0), (200, 0)), turning(1)).route(Pose(), branch, 100)
    assert route.points[-1, 1] == pytest.approx(27 * side, abs=2)


def test_there_is_no_route_straight_on_at_an_even_fork_nor_beyond_the_end():
    fork = network(straight((0, 0), (50, 0)), turning(1), turning(-1))
    assert fork.route(Pose(), "straight", 100) is None and fork.route(Pose(), "left", 200) is None
    assert fork.route(Pose(), "right", 100).points[-1, 1] < -20


def test_a_route_crosses_the_gap_at_a_holding_position_and_knows_its_station():
    bar = Marking("holding", np.array([(61.0, -10), (61, 10)]))
    lines = network(straight((0, 0), (60, 0)), straight((120, 0), (62, 0)), bar)
    route = lines.route(lines.behind(Pose(50, 0, 0), 40), "straight", 90)
    assert lines.holding_stations(route) == pytest.approx([61 - route.points[0, 0]], abs=0.1)
    assert len(lines.holding_positions) == 2
