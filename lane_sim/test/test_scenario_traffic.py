from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

from lane_core.errors import LanewayError
from lane_sim.gazebo.export import export_world
from lane_sim.gazebo.stand_ins import StandIns
from lane_sim.roads.traffic_truth import least_gap
from lane_sim.scenarios import ScenarioSettings, make_scenario, traffic_time


def scenario_with(traffic, **settings):
    return make_scenario(ScenarioSettings(traffic=traffic, length=1500, **settings))


def test_the_car_ahead_gathers_speed_and_then_stops_and_moves_off_again_and_again():
    (car,) = scenario_with("stop_and_go").traffic.users
    speeds = np.diff([car.station_at(traffic_time(seconds)) for seconds in range(-5, 120)])
    assert not speeds[:5].any() and np.abs(np.diff(speeds)).max() < 2.01
    assert np.count_nonzero((speeds[:-1] > 0) & (speeds[1:] == 0)) == 3 and speeds[-1] == pytest.approx(5)


@pytest.mark.parametrize("world", ["gentle", "winding"])
@pytest.mark.parametrize("seed", range(3))
def test_ordinary_traffic_leaves_the_lane_to_a_vehicle_that_follows(world, seed):
    scenario = scenario_with("ordinary", world=world, seed=seed)
    for time in np.arange(0, 100, 1.5):
        assert least_gap(scenario.traffic, time, scenario.route.pose_at(10 + 8 * time)) > 0.3


def test_a_taxiway_refuses_traffic():
    with pytest.raises(LanewayError, match="traffic needs a road"):
        ScenarioSettings.checked({"world": "taxiway", "traffic": "ordinary"})


def test_everybody_near_has_a_model_in_gazebo_and_keeps_it():
    scenario = scenario_with("ordinary", seed=1)
    stand_ins, models = StandIns(scenario.traffic.users), {}
    assert len(stand_ins.models) < len(scenario.traffic.users) / 2
    for time in range(100):
        pose = scenario.route.pose_at(10 + 8 * time)
        actors = scenario.traffic.actors(time, pose)
        names = {(x, y, yaw): name for name, x, y, z, yaw in stand_ins.placements(actors, pose) if z >= 0}
        for key, actor in actors.items():
            if 0 < pose.to_vehicle(np.array(actor.pose[:2]))[0] < 60:
                assert stand_ins.models[names[actor.pose]].kind == actor.kind
                assert models.setdefault(key, names[actor.pose]) == names[actor.pose]
    assert len(models) > len(set(models.values()))


def test_gazebos_world_has_those_models_and_a_textured_ground(tmp_path):
    scenario = scenario_with("stop_and_go")
    root = ElementTree.parse(export_world(scenario, tmp_path)).getroot()
    assert [model.get("name") for model in root.iter("model")] == ["scenery", "car_0", "vehicle"]
    textured = [visual for visual in root.iter("visual") if visual.find(".//albedo_map") is not None]
    assert cv2.imread(str(tmp_path / textured[0].findtext(".//albedo_map"))).std() > 10
    assert all("\nvt " in (tmp_path / visual.findtext(".//uri")).read_text() for visual in textured)
