import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lane_core.camera import Camera, Intrinsics, Mount
from lane_core.camera_file import camera_yaml, load_camera
from lane_core.errors import LanewayError

LENS = Intrinsics(640, 480, 500.0, 510.0, 320.0, 230.0, (-0.2, 0.05, 0.001, 0.002, 0.0))
ROS = camera_yaml(Camera(LENS, Mount(1.4))).partition("mount:")[0]
KALIBR = """cam0:
  cam_overlaps: []
  camera_model: pinhole
  distortion_coeffs: [-0.2, 0.05, 0.001, 0.002]
  distortion_model: radtan
  intrinsics: [500.0, 510.0, 320.0, 230.0]
  resolution: [640, 480]
"""
OST = """# oST version 5.0 parameters

[image]

width
640

height
480

[narrow_stereo]

camera matrix
500.000000 0.000000 320.000000
0.000000 510.000000 230.000000
0.000000 0.000000 1.000000

distortion
-0.200000 0.050000 0.001000 0.002000 0.000000

rectification
1.000000 0.000000 0.000000
0.000000 1.000000 0.000000
0.000000 0.000000 1.000000

projection
450.000000 0.000000 321.000000 0.000000
0.000000 460.000000 231.000000 0.000000
0.000000 0.000000 1.000000 0.000000
"""
ECHO = """header:
  stamp: {sec: 1, nanosec: 0}
  frame_id: eye
height: 480
width: 640
distortion_model: plumb_bob
d: [-0.2, 0.05, 0.001, 0.002, 0.0]
k: [500.0, 0.0, 320.0, 0.0, 510.0, 230.0, 0.0, 0.0, 1.0]
p: [450.0, 0.0, 321.0, 0.0, 0.0, 460.0, 231.0, 0.0, 0.0, 0.0, 1.0, 0.0]
roi: {x_offset: 0, y_offset: 0, height: 0, width: 0, do_rectify: false}
---
"""


def opencv(suffix=".yml", names=("camera_matrix", "distortion_coefficients"), count=5, **more):
    storage = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    matrices = dict(zip(names, (LENS.matrix, np.array([LENS.distortion[:count]])), strict=True))
    for name, value in {"image_width": 640, "image_height": 480, **matrices, "rms": 0.3, **more}.items():
        storage.write(name, value)
    return storage.releaseAndGetString()


TEXTS = {
    "opencv yaml": opencv(),
    "opencv 4 yaml": "%YAML:1.0\n" + opencv().partition("\n")[2],
    "opencv xml": opencv(".xml"),
    "opencv json": opencv(".json"),
    "opencv short names": opencv(names=("K", "D")),
    "kalibr": KALIBR,
    "ost": OST,
    "echo": ECHO,
    "echo twice": ECHO + ECHO.replace("sec: 1", "sec: 2"),
    "ros 1 echo": ECHO.replace("\nd:", "\nD:").replace("\nk:", "\nK:"),
    "ros with notes": ROS + "reprojection_error: 0.3\ncount: 40\nboard: {width: 9, height: 6}\n",
}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("camera") / "camera"

    def load(text, encoding="utf-8", rectified=False):
        path.write_bytes(text.encode(encoding))
        return load_camera(path, rectified)

    return load


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\r"), ("utf-8-sig", "\n"), ("utf-16", "\r\n")])
@pytest.mark.parametrize("tool", TEXTS)
def test_every_tool_gives_the_same_lens(load, tool, encoding, newline):
    lens, mount = load(TEXTS[tool].replace("\n", newline), encoding)
    rays = np.array([[0.5, 0.3], [-0.4, 0.1]])
    assert (lens.width, lens.height, mount) == (640, 480, None)
    assert lens.project(rays) == pytest.approx(LENS.project(rays))


@pytest.mark.parametrize("tool", ["opencv yaml", "kalibr", "echo"])
def test_a_mount_can_be_added_to_any_yaml(load, tool):
    assert load(TEXTS[tool] + "mount:\n  height: 1.4\n  y: 0.5\n")[1] == Mount(1.4, y=0.5)


@pytest.mark.parametrize("text", [OST, ECHO], ids=["ost", "echo"])
def test_rectified_images_take_the_projection(load, text):
    assert load(text, rectified=True)[0] == Intrinsics(640, 480, 450, 460, 321, 231)


@pytest.mark.parametrize(
    "text",
    [
        KALIBR.replace("radtan", "equidistant"),
        OST.replace("0.002000 0.000000", "0.002000"),
        opencv(count=4, fisheye_model=1),
        opencv(count=4) + "distortion_model: equidistant\n",
    ],
    ids=range(4),
)
def test_a_fisheye_stays_one(load, text):
    lens, _ = load(text)
    assert (lens.distortion_model, lens.distortion) == ("equidistant", LENS.distortion[:4])


WRONG = {
    "transposed": ECHO.replace("320.0, 0.0, 510.0, 230.0, 0.0, 0.0,", "0.0, 0.0, 510.0, 0.0, 320.0, 230.0,"),
    "another image size": ROS.replace("640", "320").replace("480", "240"),
    "'pitch_deg', 'yaw_deg'": ROS + "mount:\n  height: 1.4\npitch_deg: 13\nyaw_deg: 4\n",
    "'height'": ROS + "height: 1.4\n",
    "'projection_matrix.mount'": ROS + "  mount: {height: 1.4}\n",
    "'cam0.mount'": KALIBR + "  mount: {height: 1.4}\n",
    "'mounting'": ROS + "mounting: {height: 1.4}\n",
    "'distorsion_model'": ROS.replace("distortion_model", "distorsion_model"),
    "cam0, cam1": KALIBR + KALIBR.replace("cam0", "cam1"),
    "several cameras:": OST + OST,
    "differ in 'k'": ECHO + ECHO.replace("500.0", "600.0"),
    "'omni'": KALIBR.replace("pinhole", "omni"),
    "two models": opencv(count=4),
    "ost.yaml": OST + "mount: {height: 1.4}\n",
}


@pytest.mark.parametrize("cause", WRONG)
def test_a_wrong_or_ambiguous_file_is_refused_by_cause(load, cause):
    with pytest.raises(LanewayError, match=cause):
        load(WRONG[cause])


@pytest.mark.parametrize("tool", ["opencv 4 yaml", "opencv xml", "opencv json", "kalibr", "ost", "echo"])
@given(
    share=st.floats(0, 1), cut=st.integers(0, 30), junk=st.text("0123456789.-e:,[]{}<>\n !&*a~", max_size=4)
)
def test_an_edited_file_gives_a_camera_or_one_line(load, tool, share, cut, junk):
    text = TEXTS[tool]
    place = int(share * len(text))
    try:
        assert any(load(text[:place] + junk + text[place + cut :]))
    except LanewayError as error:
        assert "\n" not in str(error)
