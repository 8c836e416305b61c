import json
import math
from dataclasses import astuple, replace
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lane_core.camera import A380_FIN_CAMERA, Camera, Intrinsics, Mount
from lane_core.camera_file import camera_yaml, load_camera
from lane_core.camera_rig import CameraRig
from lane_core.camera_settings import CameraSettings
from lane_core.errors import LanewayError
from lane_core.image_messages import camera_info_fields
from lane_core.static_frames import StaticFrames, mount_fields

LENS = Intrinsics(640, 480, 500.0, 510.0, 320.0, 230.0, (-0.2, 0.05, 1e-05, 0.0, 0.0))
MOUNT = Mount(1.4, math.radians(3), math.radians(-1), math.radians(2), 1.5, 0.25)
TEXT = camera_yaml(Camera(LENS, MOUNT))
SIZE = (640, 480)


def message(fields):
    return json.loads(json.dumps(fields), object_hook=lambda entry: SimpleNamespace(**entry))


def info(**changes):
    return message(camera_info_fields(LENS) | {"roi": {"width": 0, "height": 0}} | changes)


def link(parent, child, shift=(0, 0, 0), turn=(0, 0, 0, 1)):
    pose = {
        "translation": dict(zip("xyz", shift, strict=True)),
        "rotation": dict(zip("xyzw", turn, strict=True)),
    }
    return message(
        {"transforms": [{"header": {"frame_id": parent}, "child_frame_id": child, "transform": pose}]}
    )


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("camera") / "camera.yaml"

    def load(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return load_camera(path)

    return load


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_camera_loads_however_an_editor_saved_it(load, encoding):
    lens, mount = load(TEXT.replace("\n", "\r\n"), encoding)
    assert lens == LENS and astuple(mount) == pytest.approx(astuple(MOUNT))


def test_a_file_may_hold_only_a_mount(load):
    assert load("mount: {height: 2, pitch_deg: 45}") == (None, Mount(2, math.pi / 4))


def test_real_calibration_files_load(shared_data):
    lenses = {path.stem: load_camera(path)[0] for path in (shared_data / "ros/calibration").iterdir()}
    assert {name: (lens.width, round(lens.fx)) for name, lens in lenses.items()} == {
        "isaac": (1280, 943),
        "udacity_car": (640, 2152),
        "usb_cam": (640, 439),
    }
    assert lenses["usb_cam"].distortion[0] == -0.361976


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "neither"),
        ("a: [", "not valid YAML"),
        ("mount: {height: 1, pitch: 0.05}", "mount takes height, pitch_deg"),
        ("mount:\n  height: 1,4", "height"),
        ("mount:\n  height: -1", "height"),
        (TEXT.replace("500.0", "0.0"), "not calibrated"),
        (TEXT.replace("500.0", "500,5"), "9 numbers"),
        (TEXT.replace("mount:", "Mount:").replace("1.4", "0"), "height"),
        (TEXT.replace("plumb_bob", "kannala"), "kannala"),
        ("#" * 200_000, "100 kB"),
    ],
    ids=range(10),
)
def test_a_wrong_file_is_refused_by_cause(load, text, cause):
    with pytest.raises(LanewayError, match=cause):
        load(text)


@given(st.integers(0, len(TEXT)), st.integers(0, 30), st.text("0123456789.-e:,[]{}\n !&*a~", max_size=4))
def test_an_edited_file_gives_a_camera_or_one_line(load, place, cut, junk):
    try:
        assert any(load(TEXT[:place] + junk + TEXT[place + cut :]))
    except LanewayError as error:
        assert "\n" not in str(error)


@given(st.floats(0.1, 30), st.floats(-0.7, 1.5), st.floats(-3, 3), st.floats(-3, 3), st.floats(-5, 5))
def test_a_mount_survives_tf(height, pitch, roll, yaw, x):
    frames, mount = StaticFrames(), Mount(height, pitch, roll, yaw, x, 0.3)
    frames.add(message(mount_fields(mount, "eye_optical", "ground")))
    assert astuple(frames.mount("eye_optical", "ground")) == pytest.approx(astuple(mount), abs=1e-4)


@pytest.mark.parametrize("frame", ["camera_link", "/camera_optical"])
def test_a_robot_description_gives_the_mount_from_the_body_or_the_optical_frame(frame):
    frames = StaticFrames()
    frames.add(link("base_link", "base_footprint", (0, 0, -0.3)))
    frames.add(link("base_link", "camera_link", (2, 0, 1), (0, math.sin(0.05), 0, math.cos(0.05))))
    frames.add(link("camera_link", "camera_optical", turn=(-0.5, 0.5, -0.5, 0.5)))
    assert astuple(frames.mount(frame, "base_footprint")) == pytest.approx((1.3, 0.1, 0, 0, 2, 0))


def test_a_loop_of_frames_is_an_error():
    frames = StaticFrames()
    frames.add(link("a", "b"))
    frames.add(link("b", "a"))
    with pytest.raises(LanewayError, match="loop"):
        frames.mount("a", "base_footprint")


def test_the_camera_is_unknown_until_both_parts_have_come():
    rig = CameraRig(CameraSettings())
    assert rig.camera(SIZE, "eye") is None and "CameraInfo" in rig.problem and "'eye'" in rig.problem
    rig.add_transforms(message(mount_fields(MOUNT, "eye")))
    rig.add_camera_info(info(k=[0.0] * 9))
    assert rig.camera(SIZE, "eye") is None and "not calibrated" in rig.problem
    rig.add_camera_info(info())
    camera = rig.camera(SIZE, "eye")
    assert camera.intrinsics == LENS and not rig.problem
    rig.add_camera_info(info())
    assert rig.camera(SIZE, "eye") is camera


def test_settings_beat_the_file_and_the_file_beats_the_topics():
    rig = CameraRig(CameraSettings(file="a380", pitch=0))
    rig.add_camera_info(info())
    rig.add_transforms(message(mount_fields(MOUNT, "eye")))
    assert rig.camera((1280, 960), "eye") == Camera(A380_FIN_CAMERA.intrinsics, Mount(19.5))
    assert CameraRig(CameraSettings(file="a380", fov=90)).camera(SIZE).intrinsics.fx == pytest.approx(320)


def test_a_calibration_is_rescaled_and_another_shape_gives_no_metres_unless_it_was_stretched():
    rig, stretched = CameraRig(CameraSettings(height=1)), CameraRig(CameraSettings(height=1, stretched=True))
    rig.add_camera_info(info())
    stretched.add_camera_info(info())
    assert rig.camera((1280, 960)).intrinsics.fx == 1000 and not rig.problem
    assert rig.camera((1280, 720)) is None and "640×480" in rig.problem and "stretched" in rig.problem
    assert stretched.camera((1280, 720)).intrinsics.fy == 765 and not stretched.problem


@pytest.mark.parametrize("name", ["height", "pitch", "roll", "yaw", "x", "y"])
@pytest.mark.parametrize("from_file", [False, True])
def test_each_given_value_replaces_that_of_a_file_or_of_tf_and_no_other(tmp_path, name, from_file):
    mount = Mount(1.5, 0.1, 0.02, 0.03, 1.2, -0.3)
    (tmp_path / "camera.yaml").write_text(camera_yaml(Camera(LENS, mount)))
    value = 0.5 if name == "height" else 0.0
    file = str(tmp_path / "camera.yaml") if from_file else ""
    rig = CameraRig(CameraSettings(file=file, fov=60, **{name: value}))
    rig.add_transforms(message(mount_fields(MOUNT if from_file else mount, "eye")))
    expected = astuple(replace(mount, **{name: value}))
    assert astuple(rig.camera(SIZE, "eye").mount) == pytest.approx(expected, abs=1e-6)


def test_a_camera_off_centre_sees_the_ground_from_there():
    camera = CameraRig(CameraSettings(fov=60, height=1, pitch=45, x=2, y=0.5)).camera(SIZE)
    assert camera.to_ground([(319.5, 239.5)])[0] == pytest.approx((3, 0.5))


@pytest.mark.parametrize(
    ("frame", "pitch_deg"), [("eye", 44), ("eye", 50), ("eye", 75), ("camera_link", 50), ("camera_link", 89)]
)
def test_a_body_frame_may_look_steeply_down(frame, pitch_deg):
    frames, pitch = StaticFrames(), math.radians(pitch_deg)
    frames.add(link("ground", frame, (0, 0, 2), (0, math.sin(pitch / 2), 0, math.cos(pitch / 2))))
    assert astuple(frames.mount(frame, "ground")) == pytest.approx((2, pitch, 0, 0, 0, 0))


@pytest.mark.parametrize("roll_deg", [-90, 0, 90, 180])
@pytest.mark.parametrize("pitch_deg", [-5, 0, 50])
def test_an_optical_frame_of_any_name_may_lie_on_its_side(roll_deg, pitch_deg):
    frames, mount = StaticFrames(), Mount(2, math.radians(pitch_deg), math.radians(roll_deg))
    frames.add(message(mount_fields(mount, "eye", "ground")))
    assert frames.mount("eye", "ground").rotation == pytest.approx(mount.rotation, abs=1e-4)
