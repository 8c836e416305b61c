"""Motion from lines and beacons, and what it shows to be the aircraft, on scripted detections."""

import numpy as np
import pytest
from painted_ground import AHEAD, VIEW, bend, line, seen_from

from lane_core.camera import A380_FIN_CAMERA
from lane_core.motion.estimate import Motion
from lane_core.motion.estimator import MotionEstimator
from lane_core.pipeline import Frame
from lane_core.pose import Pose
from taxiway_scene.local_map.mark_odometer import MarkOdometer
from taxiway_scene.local_map.riders import Riders
from taxiway_scene.local_map.travel import Travel

PERIOD = 0.1
FEET = [(x, y) for x in (45, 75, 105) for y in (15, -15)]
NO_TEXTURE = Motion(problem="no texture")


def motions(true, from_texture, lines, beacons=(), frames=12):
    odometer, pose, found = MarkOdometer(), Pose(), []
    for _ in range(frames):
        found.append(
            odometer.update(seen_from(pose, lines, beacons=beacons), A380_FIN_CAMERA, PERIOD, from_texture)
        )
        step = true.travel(PERIOD)
        pose = pose.after(step)
    return found


@pytest.mark.parametrize(("speed", "yaw_rate"), [(8, 0), (14, 0.05), (4, -0.15), (0, 0)])
@pytest.mark.parametrize(("lines", "beacons"), [([AHEAD], FEET), ([AHEAD, bend(30, 30, 1.5)], [])])
def test_beacons_or_a_branch_give_speed_and_yaw_rate(lines, beacons, speed, yaw_rate):
    motion = motions(Motion(True, speed, yaw_rate), NO_TEXTURE, lines, beacons, frames=6)[-1]
    assert motion.valid and motion.speed == pytest.approx(speed, rel=0.03)
    assert motion.yaw_rate == pytest.approx(yaw_rate, abs=0.005)


def test_a_straight_line_alone_gives_no_speed():
    assert set(motions(Motion(True, 8), NO_TEXTURE, [AHEAD])) == {NO_TEXTURE}


def test_the_texture_stands_unless_the_marks_keep_contradicting_it():
    nearly, standing = Motion(True, 7.9), Motion(True, 0.0)
    assert set(motions(Motion(True, 8), nearly, [AHEAD], FEET)) == {nearly}
    found = motions(Motion(True, 8), standing, [AHEAD], FEET, frames=18)
    assert found[2] == standing and found[-1].speed == pytest.approx(8, rel=0.03)


@pytest.mark.parametrize(("seeming", "true"), [(2, 5), (-3, 0)])
def test_marks_that_seem_to_lag_or_recede_never_overrule_the_texture(seeming, true):
    assert set(motions(Motion(True, seeming), Motion(True, true), [AHEAD], FEET, 18)) == {Motion(True, true)}


def test_the_estimator_publishes_a_second_opinion_as_visual_odometry():
    frame, opinion = Frame(np.zeros((48, 64, 3), np.uint8)), Motion(True, 8.0)
    movement = MotionEstimator().update(frame, None, PERIOD, second_opinion=lambda _: opinion)
    assert movement.motion == opinion and movement.visual_odometry["twist"]["twist"]["linear"]["x"] == 8


def test_a_stripe_and_a_blue_light_on_the_aircraft_are_removed_and_stay_so_at_a_stop():
    riders, last = Riders(), 0.0
    for x in [*np.arange(0, 6, 0.8), *[6.0] * 60]:
        stripe, light = line((x + 25, 3), (x + 22, 14)), (x + 30, -8)
        found = seen_from(Pose(x, 0, 0), [AHEAD, bend(30, 30, 1.5), stripe], beacons=[*FEET, light])
        kept = riders.remove(found, VIEW)
        riders.learn(kept, VIEW, Travel(PERIOD, True, Pose(x - last, 0, 0), np.zeros(3)))
        last = x
    assert kept.lines["yellow"] == found.lines["yellow"][:2]
    assert kept.beacons == pytest.approx(found.beacons[:-1])
