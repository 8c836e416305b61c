"""The taxiway node in another process, over real DDS."""

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from nav_msgs.msg import Odometry, Path
from painted_ground import AHEAD, COCKPIT, frame_of, line, world_of
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from lane_core.pose import Pose
from lane_core.ros.messages import seconds
from lane_msgs.msg import LaneState, Motion, ObjectArray, TaxiwayScene
from lane_sim.airfields.layout import Marking


def test_the_node_asks_for_its_camera_and_then_publishes_the_scene(probe):
    world = world_of(AHEAD, Marking("holding", line((15, -11), (15, 11))), beacons=[(25, 13)])
    image, cameras = frame_of(world, COCKPIT, Pose(0, 0.5, 0)).image, [None]
    probe.start("taxiway_scene.node")
    scenes, states = probe.listen(TaxiwayScene, "/taxiway/scene"), probe.listen(LaneState, "/lane_state")
    markers = probe.listen(MarkerArray, "/taxiway_detector/markers")
    paths, motions = probe.listen(Path, "/lane_path"), probe.listen(Motion, "/motion")
    odometry = probe.listen(Odometry, "/visual_odometry")
    objects = probe.listen(ObjectArray, "/objects")
    probe.every(0.1, lambda: probe.send_image(image, 100.0, cameras[-1]))
    probe.diagnosis("taxiway_detector", "the camera must be known")
    assert not scenes

    cameras.append(COCKPIT)
    probe.until(
        lambda: scenes and states and markers and paths and odometry and motions and motions[-1].valid
    )
    scene = scenes[-1]
    assert (seconds(scene.header.stamp), scene.header.frame_id) == (100, "base_footprint")
    assert [(found.id, found.color) for found in scene.lines] == [(scene.followed_line, "yellow")]
    assert scene.edges and scene.beacons[0].ground_point.y == pytest.approx(12.5, abs=1.5)
    assert scene.holding_positions[0].distance == pytest.approx(15, abs=0.6)
    assert states[-1].valid and states[-1].lateral_offset == pytest.approx(0.5, abs=0.05)
    assert paths[-1].poses[0].pose.position.y == pytest.approx(-0.5, abs=0.05)
    assert (odometry[-1].header.frame_id, odometry[-1].child_frame_id) == ("odom", "base_footprint")
    assert motions[-1].speed == odometry[-1].twist.twist.linear.x == 0 < odometry[-1].twist.covariance[0]
    probe.until(lambda: objects)
    assert not objects[-1].looking, "it has not moved, so nothing has shown parallax"

    assert probe.call(Trigger, "/taxiway/branch/left").success
    assert {entry.key: entry.value for entry in probe.diagnosis("taxiway_detector").values}[
        "branch"
    ] == "left"
