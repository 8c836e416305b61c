"""The steering node and the gate over real DDS."""

import math
import signal
import time
from itertools import cycle

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Bool
from std_srvs.srv import SetBool, Trigger

from lane_core.errors import LanewayError
from lane_core.objects import TrackedObject
from lane_core.ros.messages import message_type, seconds, to_message, to_stamp
from lane_msgs.msg import CameraHealth, GateState, LaneState, ObjectArray, SteeringCommand, TaxiwayScene
from steering_control.control.gate_node import GateNode
from steering_control.control.node import SteeringNode
from steering_control.node import NetworkNode

# On a loaded machine the default timeouts would trip before a test has made its own fault.
PATIENT = {"input_timeout": 10.0, "max_age": 30.0, "stall_timeout": 60.0}
PATIENT_GATE = {"timeout": 60.0}
CURVATURE = 0.02


def add(probe, kind, name, parameters):
    overrides = [Parameter(key, value=value) for key, value in parameters.items()]
    node = probe.add(kind(name, parameter_overrides=overrides))
    node.start()
    return node


class Inputs:
    """A camera and a lane that bends left. Tests change the attributes to make faults."""

    def __init__(self, probe):
        self._probe, self._rng = probe, np.random.default_rng(0)
        self.image = self.picture
        self.lane = {"valid": True, "curvature": CURVATURE}
        self.stamp = time.time
        self.timer = probe.every(0.033, self._send)

    def picture(self, rows=9):
        """Always brighter on the right, since unrelated pictures can mirror each other by chance."""
        blocks = self._rng.integers(0, 64, (rows, 16, 3)) + 12 * np.arange(16)[:, None]
        return blocks.astype(np.uint8).repeat(10, 0).repeat(10, 1)

    def _send(self):
        state = LaneState(**self.lane)
        state.header.stamp = self._probe.send_image(self.image(), self.stamp())
        self._probe.publisher(LaneState, "lane_state").publish(state)


def engage(probe, on=True):
    return probe.call(SetBool, "steering/engage", data=on)


def drive(probe, twists, speed=0.2):
    twists.clear()
    probe.until(lambda: engage(probe).success and twists and twists[-1].linear.x > speed)


def stays_stopped(probe, twists, count=8):
    probe.until(lambda: twists[-1].linear.x == 0)
    twists.clear()
    probe.until(lambda: len(twists) >= count)
    return all(twist == Twist() for twist in twists)


@pytest.fixture
def twists(probe):
    return probe.listen(Twist, "cmd_vel")


@pytest.mark.parametrize("source", ["follower", "cnn"])
def test_commands_motion_only_while_engaged(probe, twists, source):
    commands = probe.listen(SteeringCommand, "steering/command")
    add(probe, NetworkNode, "steering_network", {"check_road": False})
    add(probe, SteeringNode, "steering", {"source": source, **PATIENT})
    add(probe, GateNode, "gate", PATIENT_GATE)
    assert engage(probe).message == "no input has arrived"
    Inputs(probe)
    probe.diagnosis("steering", "ready to engage")
    assert twists
    assert all(twist == Twist() for twist in twists)
    assert all((c.engaged, c.speed, c.steering_angle) == (False, 0, 0) for c in commands)
    drive(probe, twists)
    assert engage(probe, on=False).success
    assert stays_stopped(probe, twists)


def test_the_command_has_the_frames_stamp_and_steers_left_in_radians(probe):
    commands = probe.listen(SteeringCommand, "steering/command")
    add(probe, SteeringNode, "steering", {"source": "follower", "wheelbase": 3.0, **PATIENT})
    inputs = Inputs(probe)
    probe.until(lambda: engage(probe).success)
    inputs.timer.cancel()
    state = LaneState(**inputs.lane)
    state.header.stamp = to_stamp(time.time() + 1)
    probe.publisher(LaneState, "lane_state").publish(state)
    probe.until(
        lambda: commands and commands[-1].header.stamp == state.header.stamp and commands[-1].speed > 0.5
    )
    assert commands[-1].steering_angle == pytest.approx(math.atan(3.0 * CURVATURE))
    assert commands[-1].curvature == pytest.approx(CURVATURE)


def freeze(inputs):
    still = inputs.picture()
    inputs.image = lambda: still


def mirror(inputs):
    still = inputs.picture()
    inputs.image = cycle([still, still[:, ::-1]]).__next__


FAULTS = {
    "black or blank": lambda inputs: setattr(inputs, "image", lambda: np.zeros((90, 160, 3), np.uint8)),
    "frozen": freeze,
    "mirrored": mirror,
    "160×120": lambda inputs: setattr(inputs, "image", lambda: inputs.picture(rows=12)),
    "lane is lost": lambda inputs: inputs.lane.update(valid=False),
    "finite": lambda inputs: inputs.lane.update(lateral_offset=math.inf),
    "backward": lambda inputs: setattr(inputs, "stamp", lambda: time.time() - 20),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_stops_the_vehicle_until_it_is_engaged_again(probe, twists, cause):
    commands = probe.listen(SteeringCommand, "steering/command")
    timeout = {"input_timeout": 2.0} if cause in ("frozen", "lane is lost") else {}
    add(probe, NetworkNode, "camera_node", {})
    add(probe, SteeringNode, "steering", {"source": "follower", **PATIENT, **timeout})
    add(probe, GateNode, "gate", PATIENT_GATE)
    inputs, health = Inputs(probe), probe.listen(CameraHealth, "camera_health")
    probe.until(lambda: len(health) > 3)
    drive(probe, twists)
    FAULTS[cause](inputs)
    probe.until(lambda: cause in commands[-1].reason)
    inputs.timer.cancel()
    Inputs(probe)
    assert stays_stopped(probe, twists)
    drive(probe, twists)


def follower_and_gate(probe):
    add(probe, SteeringNode, "steering", {"source": "follower", **PATIENT})
    add(probe, GateNode, "gate", PATIENT_GATE)
    return Inputs(probe)


def keep_sending(probe, kind, topic, fields):
    publisher = probe.publisher(kind, topic)

    def send():
        publisher.publish(to_message(kind, fields | {"header": {"stamp": to_stamp(time.time())}}))

    probe.every(0.033, send)


def test_the_stop_input_disengages_and_bars_engaging(probe, twists):
    stop = probe.publisher(Bool, "stop")
    follower_and_gate(probe)
    drive(probe, twists)
    probe.until(stop.get_subscription_count)
    stop.publish(Bool(data=True))
    assert stays_stopped(probe, twists)
    assert engage(probe).message == "the stop input is set"
    stop.publish(Bool(data=False))
    drive(probe, twists)


def test_a_second_publisher_of_the_lane_state_is_refused(probe, twists):
    follower_and_gate(probe)
    drive(probe, twists)
    second = probe.node.create_publisher(LaneState, "lane_state", 1)
    assert stays_stopped(probe, twists)
    assert "/lane_state has more than one publisher" in engage(probe).message
    probe.node.destroy_publisher(second)
    drive(probe, twists)


def test_it_takes_over_from_the_speed_on_odom(probe):
    commands = probe.listen(SteeringCommand, "steering/command")
    velocity = {"x": 19.0}
    keep_sending(probe, Odometry, "odom", {"twist": {"twist": {"linear": velocity}}})
    follower_and_gate(probe)
    probe.diagnosis("steering", "goes at 19.0 m/s")
    velocity["x"] = 9.0
    probe.until(lambda: engage(probe).success)
    assert probe.until(lambda: [command.speed for command in commands if command.engaged])[0] >= 9


CAR_AHEAD = TrackedObject(1, "car", 0.9, (0, 0, 1, 1), False, (7.0, 0.0), 1.8, (0.0, 0.0), True)
WALL_AHEAD = {"angle_min": -1.0, "angle_increment": 0.1, "range_max": 40.0, "ranges": [5.0] * 21}


@pytest.mark.parametrize(
    ("kind", "topic", "blocked", "clear"),
    [
        (ObjectArray, "objects", {"looking": True, "objects": [CAR_AHEAD.message()]}, {"objects": []}),
        (LaserScan, "free_space", WALL_AHEAD, {"ranges": [math.inf] * 21}),
    ],
)
def test_it_waits_for_what_is_in_the_way_and_goes_on_unasked(probe, twists, kind, topic, blocked, clear):
    follower_and_gate(probe)
    drive(probe, twists)
    fields = dict(blocked)
    keep_sending(probe, kind, topic, fields)
    assert stays_stopped(probe, twists)
    fields.update(clear)
    probe.until(lambda: twists[-1].linear.x > 0.2)


def test_it_waits_at_a_holding_position_until_it_is_cleared(probe, twists):
    follower_and_gate(probe)
    drive(probe, twists)
    assert not probe.call(Trigger, "steering/clear").success
    bars = [{"distance": 7.0, "on_route": True}, {"distance": 25.0}]
    keep_sending(probe, TaxiwayScene, "taxiway/scene", {"holding_positions": bars})
    assert stays_stopped(probe, twists)
    assert probe.call(Trigger, "steering/clear").success
    probe.until(lambda: twists[-1].linear.x > 0.2)


def test_the_networks_refusal_bars_engaging(probe):
    add(probe, SteeringNode, "steering", PATIENT)
    keep_sending(probe, SteeringCommand, "steering/prediction", {"speed": 11.0, "reason": "no road"})
    probe.until(lambda: engage(probe).message == "no road")


@pytest.mark.parametrize("name", ["steering", "gate"])
def test_deactivation_stops_the_vehicle_and_activation_does_not_resume(probe, twists, name):
    nodes = {
        "steering": add(probe, SteeringNode, "steering", {"source": "follower", **PATIENT}),
        "gate": add(probe, GateNode, "gate", PATIENT_GATE),
    }
    Inputs(probe)
    drive(probe, twists)
    nodes[name].trigger_deactivate()
    probe.until(lambda: twists[-1] == Twist())
    nodes[name].trigger_activate()
    assert stays_stopped(probe, twists)
    drive(probe, twists)


@pytest.mark.parametrize(("name", "number"), [("steering", signal.SIGINT), ("gate", signal.SIGTERM)])
def test_a_node_that_shuts_down_sends_a_stop_first(probe, twists, name, number):
    processes = {
        "steering": probe.start("steering_control.control.node", {"source": "follower", **PATIENT}),
        "gate": probe.start("steering_control.control.gate_node", PATIENT_GATE),
    }
    Inputs(probe)
    drive(probe, twists)
    processes[name].send_signal(number)
    probe.until(lambda: twists[-1] == Twist(), deadline=PATIENT_GATE["timeout"] / 2)
    assert processes[name].wait(60) == 0


@pytest.mark.parametrize("clock_lag", [0.0, 0.2])
def test_the_default_timeout_stops_the_vehicle_on_a_simulated_clock(probe, clock_lag):
    commands = probe.listen(SteeringCommand, "steering/command")
    parameters = {"source": "follower", "use_sim_time": True, "stall_timeout": PATIENT["stall_timeout"]}
    node = add(probe, SteeringNode, "steering", parameters)

    def set_clock(now):
        timer = probe.every(
            0.01, lambda: probe.publisher(Clock, "/clock").publish(Clock(clock=to_stamp(now)))
        )
        probe.until(lambda: node.get_clock().now().to_msg() == to_stamp(now))
        timer.cancel()
        commands.clear()
        return probe.until(lambda: len(commands) > 2 and commands[-1])

    lanes = probe.publisher(LaneState, "lane_state")
    probe.until(lanes.get_subscription_count)
    set_clock(10.0 - clock_lag)
    lanes.publish(to_message(LaneState, {"valid": True, "header": {"stamp": to_stamp(10.0)}}))
    probe.until(lambda: engage(probe).success)
    assert set_clock(10.2).engaged
    assert set_clock(10.201).reason == "the input has stopped"


def test_the_networks_curvature_is_steered_with_the_vehicles_own_wheelbase(probe):
    offers = probe.listen(SteeringCommand, "steering/prediction")
    commands = probe.listen(SteeringCommand, "steering/command")
    add(probe, NetworkNode, "steering_network", {"wheelbase": 0.33, "check_road": False})
    add(probe, SteeringNode, "steering", {"wheelbase": 0.33, **PATIENT})
    inputs = Inputs(probe)
    probe.until(lambda: engage(probe).success and offers)
    inputs.timer.cancel()
    probe.until(lambda: commands and commands[-1].curvature == pytest.approx(offers[-1].curvature))
    assert offers[-1].steering_angle == pytest.approx(math.atan(2.7 * offers[-1].curvature))
    assert commands[-1].steering_angle == pytest.approx(math.atan(0.33 * offers[-1].curvature))


@pytest.mark.parametrize(
    ("kind", "name", "meant"),
    [(SteeringNode, "limits.sped", "limits.speed"), (GateNode, "timout", "timeout")],
)
def test_a_misspelt_parameter_is_an_error(probe, kind, name, meant):
    with pytest.raises(LanewayError, match=f"'{name}'; did you mean '{meant}'"):
        add(probe, kind, "node", {name: 1.5})


def test_engaging_logs_the_limits_in_force(probe):
    limits = {"source": "follower", "wheelbase": 0.33, "limits.speed": 1.5}
    process = probe.start("steering_control.control.node", limits | PATIENT)
    Inputs(probe)
    probe.until(lambda: engage(probe).success)
    probe.until(lambda: "engaged, with wheelbase 0.33 m and the limits: speed 1.5," in probe.output(process))


def test_the_gate_says_when_the_vehicle_does_not_hear_it(probe):
    probe.start("steering_control.control.gate_node", {"output": "twist_stamped"})
    probe.diagnosis("gate", "nothing subscribes to /cmd_vel")
    probe.listen(Twist, "cmd_vel")
    probe.diagnosis("gate", "is read as geometry_msgs/msg/Twist, not geometry_msgs/msg/TwistStamped")


def twist_values(twist):
    return twist.linear.x, twist.angular.z


def drive_values(drive):
    return drive.speed, drive.steering_angle, drive.acceleration


@pytest.mark.parametrize(
    ("output", "kind", "values", "left", "stop"),
    [
        ("twist", "geometry_msgs/Twist", twist_values, (8, 0.4), (0, 0)),
        ("twist_stamped", "geometry_msgs/TwistStamped", lambda m: twist_values(m.twist), (8, 0.4), (0, 0)),
        ("ackermann", "ackermann_msgs/AckermannDrive", drive_values, (8, 0.125, 2), (0, 0.125, 4)),
        (
            "ackermann_stamped",
            "ackermann_msgs/AckermannDriveStamped",
            lambda m: drive_values(m.drive),
            (8, 0.125, 2),
            (0, 0.125, 4),
        ),
    ],
)
def test_each_output_turns_left_and_stops_in_its_own_units(probe, output, kind, values, left, stop):
    pytest.importorskip(kind.partition("/")[0])
    sent = probe.listen(message_type(kind), "cmd_vel" if "twist" in output else "ackermann_cmd")
    states = probe.listen(GateState, "gate/state")
    add(probe, GateNode, "gate", {"output": output, **PATIENT_GATE})
    token = probe.until(lambda: states)[-1].token
    command = SteeringCommand(
        steering_angle=0.125, speed=8.0, curvature=0.05, acceleration=2.0, engaged=True, gate_token=token
    )
    probe.every(0.02, lambda: probe.publisher(SteeringCommand, "steering/command").publish(command))
    probe.until(lambda: sent and values(sent[-1])[0])
    assert values(sent[-1]) == pytest.approx(left)
    if "stamped" in output:
        assert sent[-1].header.frame_id == "base_footprint"
        assert seconds(sent[-1].header.stamp) == pytest.approx(time.time(), abs=60)
    command.engaged = False
    probe.until(lambda: not values(sent[-1])[0])
    assert values(sent[-1]) == pytest.approx(stop)
