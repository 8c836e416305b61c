"""What every camera node does, over real DDS, with a pipeline that only reports what it was given."""

import itertools
import sys
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from geometry_msgs.msg import PolygonStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from nav_msgs.msg import Odometry, Path
from pydantic import Field
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Int8, String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from lane_core.camera import Camera
from lane_core.errors import LanewayError
from lane_core.image_messages import camera_info_fields, compressed_image_fields, decode_image, image_fields
from lane_core.pipeline import Marker, Pipeline
from lane_core.ros.camera_node import CameraNode, CameraNodeSettings
from lane_core.ros.messages import seconds, to_message, to_stamp
from lane_core.ros.subscriptions import LATCHED

CAMERA = Camera.from_fov((64, 48), fov_deg=70, height=1.5, pitch_deg=5)
IMAGE = np.full((48, 64, 3), (10, 20, 30), np.uint8)
RAW = "/camera/image_raw"


@dataclass
class Echo:
    pipeline: "EchoPipeline"

    def messages(self):
        return {"echo": {"polygon": {"points": np.array([[self.pipeline.gain, 2.0]])}}}

    def markers(self):
        self.pipeline.drawings += 1
        return [Marker("echo", "line", np.array([[0.0, 0.0], [1.0, 0.0]]), (1, 1, 1, 1), 0.1)]

    def draw(self, image):
        self.pipeline.drawings += 1
        image[0, 0] = 255


class EchoPipeline(Pipeline):
    topics: ClassVar = {"echo": "geometry_msgs/msg/PolygonStamped"}

    def __init__(self, gain):
        self.gain, self.frames, self.resets, self.drawings = gain, [], 0, 0

    def step(self, frame, elapsed):
        if not frame.image.any():
            raise ZeroDivisionError("a black frame")
        self.frames.append(frame)
        return Echo(self)

    def forget_tracks(self):
        self.resets += 1


class EchoSettings(CameraNodeSettings):
    gain: float = Field(1.0, gt=0, le=10, description="What the pipeline reports.")
    model: str = "good"


class EchoNode(CameraNode[EchoSettings]):
    settings_type = EchoSettings

    def create_pipeline(self, settings):
        if settings.model != "good":
            raise LanewayError(f"no model named {settings.model}")
        return EchoPipeline(settings.gain)


class Rig:
    """An EchoNode, and a camera that waits for the answer to each frame."""

    def __init__(self, probe, cli_args=None, **parameters):
        overrides = [Parameter(name.replace("__", "."), value=value) for name, value in parameters.items()]
        self.probe = probe
        self.node = probe.add(EchoNode("echo_node", parameter_overrides=overrides, cli_args=cli_args))
        self.answers = probe.listen(PolygonStamped, "/echo")
        if self.node.autostart:
            self.node.start()

    def repeat(self, send, condition=None):
        """Go on sending while DDS discovery runs its course."""
        self.answers.clear()
        camera = self.probe.every(0.02, send)
        self.probe.until(condition or (lambda: self.answers))
        camera.cancel()

    def connect(self):
        self.repeat(lambda: self.probe.send_image(IMAGE, 1.0))
        self.show(IMAGE, 2.0)
        return self

    def show(self, image, stamp, camera=None):
        self.answers.clear()
        sent = self.probe.send_image(image, stamp, camera)
        self.probe.until(lambda: any(answer.header.stamp == sent for answer in self.answers))
        return self.node.pipeline.frames[-1]

    def knows_camera(self):
        frames = self.node.pipeline.frames
        return frames and frames[-1].camera


def test_results_carry_the_stamp_of_the_frame_and_never_wait_for_the_geometry(probe):
    rig = Rig(probe).connect()
    frame = rig.show(IMAGE, 1234.5)
    assert frame.camera is None
    assert (frame.image == IMAGE).all()
    assert (seconds(rig.answers[-1].header.stamp), rig.answers[-1].header.frame_id) == (
        1234.5,
        "base_footprint",
    )


def test_a_camera_is_heard_whatever_its_reliability_and_after_it_changes(probe):
    def requested():
        return [s.qos_profile.reliability.name for s in probe.node.get_subscriptions_info_by_topic(RAW)]

    rig = Rig(probe)
    for qos, reliability in ((qos_profile_sensor_data, "BEST_EFFORT"), (1, "RELIABLE")):
        probe.publisher(Image, RAW, qos)
        rig.repeat(lambda: probe.send_image(IMAGE))
        probe.until(lambda wanted=reliability: requested() == [wanted])
        probe.unpublish(RAW)


@pytest.mark.parametrize("remap", [[], ["-r", f"camera/image_raw:={RAW}/compressed"]])
def test_a_camera_that_is_only_compressed_needs_no_setting(probe, remap):
    rig = Rig(probe, cli_args=["--ros-args", *remap])
    message = to_message(CompressedImage, compressed_image_fields(IMAGE))
    rig.repeat(lambda: probe.publisher(CompressedImage, f"{RAW}/compressed").publish(message))
    assert np.abs(rig.node.pipeline.frames[-1].image.astype(int) - IMAGE).max() <= 2


def test_of_a_burst_only_the_newest_frame_is_worked_on_and_the_rest_count_as_dropped(probe):
    rig = Rig(probe).connect()
    for step in (1, 2, 3):
        rig.show(IMAGE, 2 + step / 100)
    before = len(rig.node.pipeline.frames)
    for step in range(4, 50):
        probe.send_image(IMAGE, 2 + step / 100)
    rig.show(IMAGE, 2.5)
    assert len(rig.node.pipeline.frames) == before + 1
    assert rig.node.diagnose().values["dropped"] == "46"


def test_late_camera_info_and_tf_give_the_camera_scaled_to_the_image(probe):
    rig = Rig(probe).connect()
    rig.repeat(lambda: probe.send_image(IMAGE, camera=CAMERA.resized(128, 96)), rig.knows_camera)
    camera = rig.knows_camera()
    assert camera.size == (64, 48)
    assert camera.to_ground([[32, 40]]) == pytest.approx(CAMERA.to_ground([[32, 40]]))


def test_camera_info_that_was_latched_before_the_start_is_found(probe):
    info = to_message(CameraInfo, camera_info_fields(CAMERA.intrinsics))
    probe.publisher(CameraInfo, "/camera/camera_info", LATCHED).publish(info)
    rig = Rig(probe, camera__height=2, camera__pitch=3)
    rig.repeat(lambda: probe.send_image(IMAGE), rig.knows_camera)
    assert rig.knows_camera().mount.height == 2


def test_zero_camera_info_is_refused_and_reported(probe):
    rig = Rig(probe, camera__height=1.5)
    probe.every(
        0.02,
        lambda: probe.publisher(CameraInfo, "/camera/camera_info").publish(CameraInfo(width=64, height=48)),
    )
    probe.every(0.02, lambda: probe.send_image(IMAGE))
    probe.diagnosis("echo_node", "not calibrated")
    assert rig.node.pipeline.frames[-1].camera is None


def test_bad_frames_are_skipped_and_reported(probe):
    rig = Rig(probe).connect()
    good = image_fields(IMAGE)
    faults = {
        "not supported": {**good, "encoding": "32FC1"},
        "holds 10": {**good, "data": bytes(10)},
        "100000": {**good, "width": 100_000, "height": 100_000},
        "a black frame": image_fields(0 * IMAGE),
    }
    for count, (cause, fields) in enumerate(faults.items(), 1):
        probe.publisher(Image, RAW).publish(to_message(Image, {**fields, "header": {"stamp": to_stamp(3)}}))
        probe.until(lambda count=count: rig.node.diagnose().values["bad frames"] == str(count))
        assert cause in rig.node.diagnose().message
    assert rig.show(IMAGE, 4.0).stamp == 4.0


@pytest.mark.parametrize(
    ("image", "stamp", "notice"), [(IMAGE, 0.5, "went backward"), (IMAGE[:24], 3.0, "changed to 64×24")]
)
def test_a_looping_bag_or_a_new_size_resets_the_pipeline_and_is_reported(probe, image, stamp, notice):
    rig = Rig(probe).connect()
    resets = rig.node.pipeline.resets
    rig.show(image, stamp)
    assert rig.node.pipeline.resets == resets + 1
    assert notice in rig.node.diagnose().message


def test_a_change_of_encoding_is_followed_and_reported(probe):
    rig = Rig(probe).connect()
    fields = {**image_fields(IMAGE[..., ::-1]), "encoding": "rgb8", "header": {"stamp": to_stamp(3)}}
    probe.publisher(Image, RAW).publish(to_message(Image, fields))
    probe.until(lambda: rig.node.pipeline.frames[-1].stamp == 3)
    assert (rig.node.pipeline.frames[-1].image == IMAGE).all()
    assert "changed to 64×48 rgb8" in rig.node.diagnose().message


@pytest.mark.parametrize("stamp", [0.0, 2.0])
def test_time_advances_for_the_pipeline_when_stamps_are_zero_or_repeat(probe, stamp):
    rig = Rig(probe).connect()
    times = [rig.show(IMAGE, stamp).stamp for _ in range(3)]
    assert times[0] < times[1] < times[2]
    assert "zero or repeat" in rig.node.diagnose().message


def test_a_camera_that_stops_is_reported_and_heard_again_when_it_restarts(probe):
    rig = Rig(probe).connect()
    probe.diagnosis("echo_node", "the camera has stopped")
    probe.unpublish(RAW)
    rig.repeat(lambda: probe.send_image(IMAGE, camera=CAMERA), rig.knows_camera)
    health = rig.node.diagnose()
    assert (health.level, health.message) == ("ok", "running")
    assert float(health.values["rate (Hz)"]) >= 0


@pytest.mark.parametrize(
    ("kind", "topic", "cause"),
    [(Image, "/front/image", "there are images on /front/image"), (String, "/chat", "ROS_DOMAIN_ID")],
)
def test_the_likely_cause_of_no_images_is_named(probe, kind, topic, cause):
    probe.publisher(kind, topic)
    rig = Rig(probe)
    probe.until(lambda: cause in rig.node.diagnose().message)


def test_markers_and_overlay_are_drawn_only_while_someone_subscribes(probe):
    rig = Rig(probe).connect()
    assert rig.node.pipeline.drawings == 0
    markers, overlays = (
        probe.listen(MarkerArray, "/echo_node/markers"),
        probe.listen(Image, "/echo_node/overlay"),
    )
    rig.repeat(lambda: probe.send_image(IMAGE), lambda: markers and overlays)
    assert markers[-1].markers[-1].header.frame_id == "base_footprint"
    assert decode_image(overlays[-1])[0, :2].tolist() == [[255, 255, 255], [10, 20, 30]]
    assert (rig.node.pipeline.frames[-1].image == IMAGE).all()


def test_a_node_told_not_to_start_follows_its_lifecycle_services(probe):
    rig = Rig(probe, autostart=False)

    def change(label):
        return probe.call(ChangeState, "/echo_node/change_state", transition=Transition(label=label)).success

    for _ in range(2):
        probe.until(lambda: not probe.node.count_subscribers(RAW))
        assert change("configure")
        assert change("activate")
        rig.connect()
        assert change("deactivate")
        assert change("cleanup")
        assert not rig.node.is_active


def test_a_parameter_takes_effect_at_once_and_a_bad_one_changes_nothing(probe):
    rig = Rig(probe)
    changes = [Parameter("gain", value=3), Parameter("gain", value="much"), Parameter("model", value="lost")]
    good, mistyped, missing = rig.node.set_parameters(changes)
    assert good.successful
    assert not mistyped.successful and "gain" in mistyped.reason
    assert not missing.successful and missing.reason == "no model named lost"
    assert rig.connect().answers[-1].polygon.points[0].x == 3


def test_an_unset_parameter_survives_being_dumped_and_read_again(probe):
    node = Rig(probe, cli_args=["--ros-args", "-p", "camera.fov:=null"]).node
    assert node.settings.camera.fov is None


def test_parameters_are_described_and_ranged(probe):
    node = Rig(probe, gain=2).node
    gain = node.describe_parameter("gain")
    assert (gain.description, gain.additional_constraints) == (
        "What the pipeline reports.",
        "over 0, at most 10",
    )
    assert gain.floating_point_range[0].to_value == 10
    assert node.get_parameter("gain").type_ == Parameter.Type.DOUBLE
    assert (
        node.describe_parameter("reliability").additional_constraints == "one of auto, reliable, best_effort"
    )


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"gain": 11.0}, "gain"),
        ({"model": "lost"}, "no model"),
        ({"camera__file": "absent.yaml"}, "absent.yaml"),
    ],
)
def test_a_bad_parameter_stops_the_start_with_its_cause(probe, parameters, cause):
    with pytest.raises(LanewayError, match=cause):
        Rig(probe, **parameters)


def test_a_mount_given_as_numbers_makes_the_ground_frame_known_to_rviz(probe):
    transforms = probe.listen(TFMessage, "/tf_static", LATCHED)
    Rig(probe, camera__fov=70.0, camera__height=1.5).connect()
    (mount,) = probe.until(lambda: transforms)[0].transforms
    assert (mount.header.frame_id, mount.transform.translation.z) == ("base_footprint", 1.5)


@pytest.mark.parametrize("qos", [10, qos_profile_sensor_data])
def test_odometry_and_the_indicator_reach_the_frame_until_they_fail(probe, qos):
    rig = Rig(probe).connect()
    frames, stamps = rig.node.pipeline.frames, itertools.count(3, 0.1)

    def drive(clock_difference=0.0):
        stamp, twist = next(stamps), {"twist": {"linear": {"x": 7.0}, "angular": {"z": 0.25}}}
        fields = {"header": {"stamp": to_stamp(stamp + clock_difference)}, "twist": twist}
        probe.publisher(Odometry, "/odom", qos).publish(to_message(Odometry, fields))
        probe.send_image(IMAGE, stamp)

    probe.publisher(Int8, "/indicator", LATCHED).publish(Int8(data=-1))
    rig.repeat(drive, lambda: frames[-1].odometry and frames[-1].indicator)
    assert (*frames[-1].odometry, frames[-1].indicator) == pytest.approx((7, 0.25, -1))
    probe.unpublish("/indicator")
    rig.repeat(lambda: drive(1000), lambda: "another clock" in rig.node.diagnose().message)
    assert frames[-1].odometry is None
    rig.repeat(drive, lambda: frames[-1].odometry and not frames[-1].indicator)


def test_a_message_is_built_only_for_a_subscriber_and_with_every_header(probe, monkeypatch):
    topics = {"path": "nav_msgs/msg/Path", "unheard": "nav_msgs/msg/Path", "unsaid": "nav_msgs/msg/Path"}
    path = {"header": {"frame_id": "odom"}, "poses": [{"header": None}]}
    messages = {"unheard": {"unbuildable": 1}, "path": path, "echo": {}}
    monkeypatch.setattr(EchoPipeline, "topics", EchoPipeline.topics | topics)
    monkeypatch.setattr(Echo, "messages", lambda self: messages)
    rig, paths = Rig(probe), probe.listen(Path, "/path")
    rig.repeat(lambda: probe.send_image(IMAGE, 5.0), lambda: paths and rig.answers)
    assert (seconds(paths[0].header.stamp), paths[0].header.frame_id) == (5, "odom")
    assert paths[0].poses[0].header == paths[0].header


def test_a_node_runs_without_vision_msgs_and_says_so(probe, monkeypatch):
    topics = {"detections": "vision_msgs/msg/Detection2DArray"}
    monkeypatch.setattr(EchoPipeline, "topics", EchoPipeline.topics | topics)
    monkeypatch.setattr(Echo, "messages", lambda self: {"detections": {}, "echo": {}})
    monkeypatch.setitem(sys.modules, "vision_msgs.msg", None)
    assert "install or build vision_msgs" in Rig(probe).connect().node.diagnose().values["detections topic"]
