"""The lane node in another process, over real DDS."""

import math
from dataclasses import replace

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from std_srvs.srv import Trigger

from lane_core.camera import Camera
from lane_core.camera_file import load_camera
from lane_core.ros.messages import seconds
from lane_msgs.msg import Lane, LaneArray, LaneState, MountCalibration
from lane_sim.roads.drives import road_drive

CAMERA = Camera.from_fov((640, 360), fov_deg=80, height=1.4, pitch_deg=4)
SAVE = "/lane_detector/save_camera"


def test_frames_are_answered_under_their_stamps_and_the_calibration_is_saved(probe, tmp_path):
    probe.start("lane_perception.node", {"save_folder": str(tmp_path)})
    lanes, states = probe.listen(LaneArray, "/lanes"), probe.listen(LaneState, "/lane_state")
    calibrations = probe.listen(MountCalibration, "/lane_calibration")
    frames = road_drive(CAMERA, 0, seconds=20, fps=5).frames()
    first = next(frames)

    timer = probe.every(0.1, lambda: probe.send_image(first.image, 100.0))
    probe.until(lambda: lanes and states and calibrations)
    assert {1, -1} <= {lane.position for lane in lanes[0].lanes} and seconds(lanes[0].header.stamp) == 100
    assert all(lane.image_points and not lane.ground_points for lane in lanes[0].lanes)
    assert not states[0].valid and not probe.call(Trigger, SAVE).success
    timer.cancel()

    askew = replace(CAMERA, mount=replace(CAMERA.mount, pitch=math.radians(7)))
    for frame in frames:
        stamp = probe.send_image(frame.image, 100 + frame.stamp, askew)
        probe.until(lambda stamp=stamp: states[-1].header.stamp == lanes[-1].header.stamp == stamp)
        if calibrations[-1].status == MountCalibration.CALIBRATED:
            break
    assert states[-1].valid and states[-1].header.frame_id == "base_footprint"
    assert states[-1].lateral_offset == pytest.approx(frame.state.lateral_offset, abs=0.15)
    left = next(lane for lane in lanes[-1].lanes if lane.position == 1)
    assert (left.marking, left.color) == (Lane.SOLID, Lane.YELLOW) and left.ground_points[0].y > 1

    saved = probe.call(Trigger, SAVE)
    assert saved.success, saved.message
    assert math.degrees(load_camera(saved.message)[1].pitch) == pytest.approx(4, abs=0.4)
