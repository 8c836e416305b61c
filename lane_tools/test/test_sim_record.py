import math

import pytest
from in_process import laneway

from lane_core.bags.reader import Bag
from lane_core.errors import LanewayError
from lane_core.sources import open_source

SHORT = ("--seconds", 0.5, "--fps", 10, "--size", "160x90")


def messages(bag, topic):
    return [message for _, message in Bag(bag).messages([topic])]


@pytest.mark.parametrize("scene", ["road", "taxiway"])
def test_the_true_speed_carries_the_true_pose_along_and_odom_comes_only_when_asked(tmp_path, scene):
    laneway("sim", "record", scene, "--out", tmp_path / "with", *SHORT, "--odom")
    laneway("sim", "record", scene, "--out", tmp_path / "without", *SHORT)
    first, *_, last = messages(tmp_path / "without", "/truth/odometry")
    places = [(each.pose.pose.position.x, each.pose.pose.position.y) for each in (first, last)]
    speed = pytest.approx(math.dist(*places) / 0.4, rel=0.01)
    assert (first.header.frame_id, first.twist.twist.linear.x) == ("odom", speed)
    assert [frame.odometry.speed for frame in open_source(tmp_path / "with")] == [speed] * 5
    assert [frame.odometry for frame in open_source(tmp_path / "without")] == [None] * 5


def test_a_road_has_traffic_unless_it_is_turned_off(tmp_path):
    laneway("sim", "record", "road", "--out", tmp_path / "busy", *SHORT)
    laneway("sim", "record", "road", "--out", tmp_path / "empty", *SHORT, "--no-traffic")
    for truth in messages(tmp_path / "busy", "/truth/objects"):
        (lead,) = (found for found in truth.objects if found.in_path)
        assert lead.ground_point.x > 20 and lead.velocity.x > 10 and lead.box[2] > lead.box[0]
    assert [(truth.looking, truth.objects) for truth in messages(tmp_path / "empty", "/truth/objects")] == [
        (True, [])
    ] * 5


def test_a_video_refuses_odom(tmp_path):
    with pytest.raises(LanewayError, match="record a bag"):
        laneway("sim", "record", "road", "--out", tmp_path, "--format", "video", "--odom")
