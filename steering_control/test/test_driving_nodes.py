"""The steering node and the gate over real DDS."""

import math
import signal
import time

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from geometry_msgs.msg import Twist
from rclpy.parameter import Parameter
from std_srvs.srv import SetBool

from lane_core.ros.messages import message_type, seconds, to_stamp
from lane_msgs.msg import GateState, LaneState, SteeringCommand
from steering_control.control.gate_node import GateNode
from steering_control.node import SteeringNode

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
        return self._rng.integers(0, 256, (rows, 16, 3), np.uint8).repeat(10, 0).repeat(10, 1)

    def _send(self):
        state = LaneState(**self.lane)
        state.header.stamp = self._probe.send_image(self.image(), self.stamp())
        self._probe.publisher(LaneState, "lane_state").publish(state)
        self.sent_at = time.monotonic()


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


FAULTS = {
    "black or blank": lambda inputs: setattr(inputs, "image", lambda: np.zeros((90, 160, 3), np.uint8)),
    "frozen": freeze,
    "160×120": lambda inputs: setattr(inputs, "image", lambda: inputs.picture(rows=12)),
    "lane is lost": lambda inputs: inputs.lane.update(valid=False),
    "finite": lambda inputs: inputs.lane.update(lateral_offset=math.inf),
    "backward": lambda inputs: setattr(inputs, "stamp", lambda: time.time() - 20),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_stops_the_vehicle_until_it_is_engaged_again(probe, twists, cause):
    commands = probe.listen(SteeringCommand, "steering/command")
    timeout = {"input_timeout": 2.0} if cause in ("frozen", "lane is lost") else {}
    add(probe, SteeringNode, "steering", {"source": "follower", **PATIENT, **timeout})
    add(probe, GateNode, "gate", PATIENT_GATE)
    inputs = Inputs(probe)
    drive(probe, twists)
    FAULTS[cause](inputs)
    probe.until(lambda: cause in commands[-1].reason)
    inputs.timer.cancel()
    Inputs(probe)
    assert stays_stopped(probe, twists)
    drive(probe, twists)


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
        "steering": probe.start("steering_control.node", {"source": "follower", **PATIENT}),
        "gate": probe.start("steering_control.control.gate_node", PATIENT_GATE),
    }
    Inputs(probe)
    drive(probe, twists)
    processes[name].send_signal(number)
    probe.until(lambda: twists[-1] == Twist(), deadline=PATIENT_GATE["timeout"] / 2)
    assert processes[name].wait(60) == 0


@pytest.mark.parametrize("fault", ["camera stops", "node is killed"])
def test_a_stop_follows_within_300_ms_with_the_default_timeouts(probe, twists, fault):
    """A loaded machine can only delay a stop, so one of a few tries shows what the nodes themselves do."""
    probe.start("steering_control.control.gate_node")
    inputs, delays = Inputs(probe), []
    while len(delays) < 5 and min(delays, default=1) > 0.3:
        steering = probe.start("steering_control.node")
        drive(probe, twists)
        began = inputs.sent_at if fault == "camera stops" else time.monotonic()
        (inputs.timer.cancel if fault == "camera stops" else steering.kill)()
        probe.until(lambda: twists[-1] == Twist())
        delays.append(time.monotonic() - began)
        steering.kill()
        inputs.timer.reset()
    print(f"{fault}: stopped after {min(delays) * 1000:.0f} ms")
    assert min(delays) <= 0.3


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
