import json

import pytest
from in_process import laneway

from lane_core.errors import LanewayError
from lane_core.settings import dotted_fields, with_dotted_values
from lane_core.vehicle import PRESETS
from lane_perception.pipeline import LaneSettings
from lane_sim.vehicle import SimulatedVehicle
from lane_sim.vehicle_scenarios import VehicleScenarioSettings, vehicle_scenario
from lane_tools.options import changed_settings
from steering_control.control.controller import ControllerSettings
from steering_control.control.follower import Follower, FollowerSettings


@pytest.mark.parametrize("vehicle", PRESETS)
def test_every_value_of_a_preset_reaches_a_setting_that_allows_it(vehicle):
    values = {}
    for kind in LaneSettings, ControllerSettings, VehicleScenarioSettings:
        settings = kind(vehicle=vehicle)
        assert kind.checked(settings.model_dump()).model_dump() == settings.model_dump()
        values |= {name: setting.value for name, setting in dotted_fields(settings).items()}
    assert PRESETS[vehicle].items() <= values.items()


@pytest.mark.parametrize(
    "settings",
    [
        ControllerSettings(vehicle="scale_car", wheelbase=2.7, follower=FollowerSettings(speed=10)),
        changed_settings(ControllerSettings, ["follower.speed=10", "wheelbase=2.7"], vehicle="scale_car"),
        with_dotted_values(
            ControllerSettings(vehicle="cart", wheelbase=2.7), {"follower.speed": 10, "vehicle": "scale_car"}
        ),
    ],
)
def test_a_given_value_wins_and_its_neighbours_still_follow_the_preset(settings):
    assert (settings.wheelbase, settings.follower.speed) == (2.7, 10)
    assert (settings.vehicle_width, settings.follower.response_distance) == (0.19, 0.45)
    assert settings.limits.lateral_acceleration == 3.5


def test_a_preset_changes_nobody_elses_settings():
    shared = FollowerSettings()
    ControllerSettings(vehicle="cart", follower=shared)
    assert shared.speed == ControllerSettings().follower.speed == 10


@pytest.mark.parametrize(
    "values",
    [
        {"world": "tape"},
        {"vehicle": "scale_car", "world": "gentle"},
        {"vehicle": "scale_car", "traffic": "ordinary"},
    ],
)
def test_a_vehicle_is_refused_a_world_of_another_size(values):
    with pytest.raises(LanewayError, match="tape"):
        VehicleScenarioSettings.checked(values)


def test_the_scale_cars_follower_laps_its_track_on_the_true_lane():
    settings, control = VehicleScenarioSettings(vehicle="scale_car"), ControllerSettings(vehicle="scale_car")
    scenario, follower = vehicle_scenario(settings), Follower(control.follower, control.wheelbase)
    car, distance = SimulatedVehicle(scenario.start, chassis=settings.chassis), 0.0
    while distance < 1.1 * scenario.route.stations[-1]:
        state = scenario.state_at(car.pose)
        assert abs(state.lateral_offset) < scenario.tolerance / 2
        car.step(*follower.steer(state, car.speed), 0.05)
        distance += 0.05 * car.speed


def test_a_tape_lane_is_measured_only_for_a_vehicle_of_its_size(tmp_path):
    short = ["--seconds", 0.1, "--size", "320x180", "--seed", 2]
    laneway("sim", "record", "tape", "--out", tmp_path / "lap", *short)
    states = {}
    for vehicle in "car", "scale_car":
        laneway("lanes", tmp_path / "lap", "--out", tmp_path / vehicle, "--no-overlay", "--vehicle", vehicle)
        *_, last = (tmp_path / vehicle / "lanes.jsonl").read_text().splitlines()
        states[vehicle] = json.loads(last)["state"]
    truth = vehicle_scenario(VehicleScenarioSettings(vehicle="scale_car", seed=2)).lane_width
    assert not states["car"]["valid"]
    assert states["scale_car"]["width"] == pytest.approx(truth, rel=0.1)
