"""A value in the user's parameter file is used or refused."""

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from lane_bringup.pipelines import Road, Vehicle
from lane_bringup.simulators import Sim
from lane_core.errors import LanewayError
from lane_core.settings import with_dotted_values
from steering_control.control.gate_node import GateNodeSettings
from steering_control.control.supervisor import SupervisorSettings


@pytest.fixture
def launched(tmp_path):
    def parameters(text, kind=Vehicle, **arguments):
        (tmp_path / "own.yaml").write_text(text)
        programs = kind(params_file=str(tmp_path / "own.yaml"), **arguments).checked_programs()
        assert not any(program.what.parameter_files for program in programs)
        return {program.name: program.what.parameters for program in programs}

    return parameters


@pytest.mark.parametrize("wheelbase", ["0.33", '"0.33"', "33e-2"])
@pytest.mark.parametrize("section", ["/**/steering", "/car/steering", "car/steering", "/*/steering", "/**"])
def test_a_small_cars_limits_are_in_force(launched, section, wheelbase):
    text = f"{section}: {{ros__parameters: {{wheelbase: {wheelbase}, limits: {{speed: 2}}}}}}"
    steering = launched(text, namespace="car")["steering"]
    assert (steering["wheelbase"], steering["limits.speed"]) == (0.33, 2.0)
    assert steering["limits.steering_angle"] == 0.5


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("steering: {ros__parameters: {wheelbase: 0.33}}", "'steering' reaches none.*/car/steering"),
        ("/**/stering: {ros__parameters: {wheelbase: 0.33}}", "stering"),
        ("/**/steering:\n  ros__parameters:\n    wheelbase: 0,33", "wheelbase: .*number"),
        ("/**/steering: {ros__parameters: {limits: {speed: 1,5}}}", "limits.5"),
        ("/**/steering: {ros__parameters: {limits: {speed: }}}", "limits.speed"),
        ("/**: {ros__parameters: {weelbase: 0.33}}", "did you mean 'wheelbase'"),
        ("/**/gate: {ros__parameters: {follower: {speed: 1}}}", r"move it to /\*\*/steering"),
        ("/**/steering: {ros__parameters: {wheelbase: 1}, limits: {speed: 1}}", "limits.speed"),
        ("/**/steering: {ros__parameters: {wheelbase: 1, wheelbase: 2}}", "both 1 and 2"),
    ],
)
def test_what_would_reach_no_node_ends_the_launch_by_name(launched, text, named):
    with pytest.raises(LanewayError, match=named):
        launched(text, namespace="car")


def test_a_section_that_stands_twice_counts_twice(launched):
    section = "/**/steering: {ros__parameters: {%s}}\n"
    steering = launched(section % "wheelbase: 0.33" + section % "limits.speed: 1.5")["steering"]
    assert (steering["wheelbase"], steering["limits.speed"]) == (0.33, 1.5)


@pytest.mark.parametrize("section", ["/**", "/**/lane_detector", "lane_detector"])
def test_an_argument_beats_the_file(launched, section):
    text = f"{section}: {{ros__parameters: {{camera: {{height: 2, pitch: 3}}}}}}"
    node = launched(text, Road, height=1.2, x=1.5, y=0.0, rectified=True)["lane_detector"]
    names = ("height", "pitch", "x", "y", "rectified")
    assert [node[f"camera.{name}"] for name in names] == [1.2, 3.0, 1.5, 0.0, True]


def test_a_nodes_own_section_beats_a_wildcard_wherever_it_stands(launched):
    text = "/**/gate: {ros__parameters: {use_sim_time: false}}\n/**: {ros__parameters: {use_sim_time: true}}"
    nodes = launched(text)
    assert (nodes["gate"]["use_sim_time"], nodes["steering"]["use_sim_time"]) == (False, True)


def test_every_node_is_told_of_the_same_vehicle(launched):
    nodes = launched("/**/lane_detector: {ros__parameters: {vehicle_width: 0.2}}")
    assert nodes["steering"]["vehicle_width"] == nodes["lane_detector"]["vehicle_width"] == 0.2


def test_the_gate_gets_the_steering_nodes_limits_unless_it_has_its_own(launched):
    text = "/**/steering: {ros__parameters: {wheelbase: 0.33, limits: {speed: 2, steering_angle: 0.6}}}\n"
    gate = launched(text)["gate"]
    assert (gate["wheelbase"], gate["limits.speed"], gate["limits.steering_angle"]) == (0.33, 2, 0.6)
    assert "limits.steering_rate" not in gate
    both = launched(text + "/**/gate: {ros__parameters: {limits: {speed: 3}}}")
    assert (both["steering"]["limits.speed"], both["gate"]["limits.speed"]) == (2, 3)


def test_the_detector_beside_the_network_gets_its_camera(launched):
    text = "/**/steering_network: {ros__parameters: {model: sim, camera: {height: 0.2, fov: 120}}}"
    detector = launched(text, driver="cnn")["lane_detector"]
    assert (detector["camera.height"], detector["camera.fov"]) == (0.2, 120)
    assert "model" not in detector


@pytest.mark.parametrize(
    ("preset", "arguments"), [("vehicle: scale_car", {}), ("vehicle: cart", {"vehicle": "scale_car"})]
)
def test_a_preset_beats_the_packaged_files_and_yields_to_the_users(launched, preset, arguments):
    text = f"/**/steering: {{ros__parameters: {{{preset}, limits.steering_angle: 0.3}}}}"
    nodes = launched(text, Sim, **arguments)
    assert {node["vehicle"] for node in nodes.values()} == {"scale_car"}
    for name, kind in ("steering", SupervisorSettings), ("gate", GateNodeSettings):
        limits = with_dotted_values(kind(), nodes[name]).limits
        assert (limits.speed, limits.steering_angle) == (2, 0.3)


@pytest.mark.parametrize(
    ("kind", "arguments", "wait"), [(Sim, {}, 2.0), (Sim, {"clear": False}, None), (Vehicle, {}, None)]
)
def test_only_a_simulator_clears_itself_and_the_obstacles_know_the_vehicle(launched, kind, arguments, wait):
    nodes = launched(
        "/**/steering: {ros__parameters: {vehicle_width: 8}}", kind, driver="taxiway", **arguments
    )
    assert nodes["steering"].get("holding.clear_after") == wait
    assert nodes["taxiway_detector"]["vehicle_width"] == 8
