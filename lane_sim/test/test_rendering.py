import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lane_core.camera import Camera, Intrinsics, Mount
from lane_core.pose import Pose
from lane_sim.rendering.hills import Hills
from lane_sim.rendering.renderer import Renderer
from lane_sim.rendering.world import Box, Lamp, Look, Material, Surface, World, dashes, stripe
from lane_sim.roads.layout import CentreLine, Road
from lane_sim.roads.stills import road_still

BLACK, WHITE = Material((0, 0, 0), 0, 0), Material((255, 255, 255), 0, 0)
DARKNESS = Look(sky=(0, 0, 0), haze=(0, 0, 0), visibility=1e9)
CAMERA = Camera.from_fov((320, 240), 70, 1.5, 8)
BEND = CentreLine.from_curvature(np.full(100, 1 / 150))
RED = (0, 0, 255)
TOWER = Box(30, 0, 0, 2, 2, 0, 12, RED)


@given(st.floats(0.01, 0.4), st.floats(-1, 1))
def test_paint_covers_exactly_its_width_even_under_a_pixel(width, offset):
    line = np.array([[0.0, offset], [500.0, offset]])
    image = Renderer(CAMERA, DARKNESS).render(World(BLACK, [Surface(stripe(line, width), WHITE)]), Pose())
    ahead = CAMERA.to_ground(np.array([[160.0, 120.0]]))[0, 0]
    left, right = CAMERA.to_image(np.array([[ahead, offset + width / 2], [ahead, offset - width / 2]]))[:, 0]
    assert image[120, :, 0].sum() / 255 == pytest.approx(right - left, abs=0.02)


@pytest.mark.parametrize("distortion", [(), (-0.3, 0.08, 0.002, 0.0)])
def test_labels_lie_on_the_paint(distortion):
    camera = Camera(
        Intrinsics(320, 240, 260, 260, 150, 125, distortion), Mount(1.4, 0.1, 0.03, -0.04, 1.0, 0.2)
    )
    road, pose = Road.along(BEND, lanes=2), BEND.pose_at(20, 0.3, 0.02)
    paint = [Surface(stripe(BEND.shifted(boundary.offsets), 0.3), WHITE) for boundary in road.boundaries]
    image = Renderer(camera, DARKNESS).render(World(BLACK, paint), pose)
    visible = road.visible_boundaries(camera, pose)
    assert len(visible) == 3
    for _, pixels, ground in visible:
        x, y = pixels[ground[:, 0] < 13][1:].round().astype(int).T
        assert image[y, x, 0].min() > 150


@given(st.floats(10, 180), st.floats(-3, 3), st.floats(-0.3, 0.3))
def test_the_true_state_is_where_the_vehicle_was_put(station, offset, heading):
    state = BEND.state_at(BEND.pose_at(station, offset, heading))
    assert (state.lateral_offset, state.heading_error) == pytest.approx((offset, heading), abs=1e-3)
    assert state.curvature == pytest.approx(1 / 150, rel=0.01)


def test_dashes_paint_their_share_of_the_line():
    quads = dashes(np.array([[0.0, 0.0], [120.0, 0.0]]), 0.1, length=3, gap=9, phase=5)
    assert (quads[:, 1, 0] - quads[:, 0, 0]).sum() == pytest.approx(30)


def test_a_box_hides_what_is_behind_it():
    floor = Surface(stripe(np.array([[0.0, 0.0], [100.0, 0.0]]), 50), WHITE)
    world = World(BLACK, [floor], [Box(10, 0, 0, 1, 2, 0, 2, (0, 0, 0))])
    image = Renderer(CAMERA, DARKNESS).render(world, Pose())
    before, behind = CAMERA.to_image(np.array([[8.0, 0.0], [20.0, 0.0]])).astype(int)
    assert (image[before[1], before[0], 0], image[behind[1], behind[0], 0]) == (255, 0)


def test_a_seed_always_gives_the_same_still():
    assert np.array_equal(road_still(3, 160).image, road_still(3, 160).image)
    assert not np.array_equal(road_still(3, 160).image, road_still(4, 160).image)


def test_a_fork_has_two_lanes_from_one_start():
    starts = np.array([lane[0] for lane in road_still(1, 320, "fork").lanes])
    assert np.linalg.norm(np.diff(starts, axis=0), axis=1).min() < 2


def test_a_turned_frame_is_what_a_camera_mounted_so_would_see():
    scene = World(Material((90, 120, 60)), [Surface(stripe(BEND.points, 0.3), WHITE)], [TOWER])
    renderer = Renderer(CAMERA)
    level = renderer.render(scene, Pose())
    remounted = Renderer(Camera(CAMERA.intrinsics, Mount(1.5, CAMERA.mount.pitch - 0.05, yaw=0.03)))
    assert np.array_equal(renderer.render(scene, Pose(), 0, -0.05, 0.03), remounted.render(scene, Pose()))
    assert np.array_equal(renderer.render(scene, Pose()), level)


def test_a_world_plus_another_shows_both():
    first, second = (
        World(BLACK, [], [TOWER]),
        World(WHITE, [], [TOWER._replace(y=3)], [Lamp(9, 0, 1, 1, RED)]),
    )
    both = World(BLACK, [], first.boxes + second.boxes, second.lamps)
    renderer = Renderer(CAMERA)
    assert np.array_equal(renderer.render(first.plus(second), Pose()), renderer.render(both, Pose()))


@pytest.mark.parametrize("phase", [0.0, 1.5, 3.0, 4.5])
@pytest.mark.parametrize("yaw", [0.0, 0.8, 3.0])
def test_paint_on_hills_lies_where_its_height_puts_it(phase, yaw):
    hills, pose = Hills.with_radius(600, 300, phase), Pose(0, 0, yaw)
    square = pose.to_world(np.array([(20.0, 1), (26, 1), (26, 2), (20, 2)]))
    image = Renderer(CAMERA, DARKNESS).render(World(BLACK, [Surface(square[None], WHITE)], hills=hills), pose)
    expected = cv2.moments(CAMERA.to_image(hills.to_vehicle(pose, square)).astype(np.float32))
    drawn = cv2.moments(image[..., 0] / 255)
    for moment in "m10", "m01":
        assert drawn[moment] / drawn["m00"] == pytest.approx(expected[moment] / expected["m00"], abs=0.1)


def test_a_crest_lowers_the_skyline_and_hides_all_but_what_is_tall():
    crest = Hills.with_radius(500, 8000, np.pi / 2)
    paint = Surface(stripe(np.column_stack([np.arange(50.0, 200), np.zeros(150)]), 4), WHITE)
    renderer = Renderer(CAMERA, DARKNESS)
    low = World(BLACK, [paint], [TOWER._replace(x=100, top=2)], [Lamp(100, 0, 1, 1, RED)], crest)
    assert renderer.render(low, Pose()).max() <= 1
    assert renderer.render(World(BLACK, [], [TOWER._replace(x=100)], hills=crest), Pose()).max() > 100
    ground_rows = np.flatnonzero(renderer.render(World(WHITE, [], hills=crest), Pose())[:, 160, 0] > 127)
    tangent = CAMERA.to_image(np.array([[1.0, 0, 1.5 - np.sqrt(2 * 1.5 / 500)]]))
    assert ground_rows[0] == pytest.approx(tangent[0, 1], abs=1)
