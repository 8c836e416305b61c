import numpy as np
from in_process import laneway

from lane_core.camera import Camera
from lane_core.images import compress
from lane_core.pipeline import Frame
from lane_tools.run_summary import NOT_LOOKING, RunSummary

IMAGE = np.zeros((90, 160, 3), np.uint8)


def test_problems_that_differ_only_in_their_numbers_are_one():
    summary, frame = RunSummary(), Frame(IMAGE, camera=Camera.from_fov((160, 90), 70, 1.4, 5))
    for problem in ["", "no lines", "no lines", "0.4 m wide", "0.45 m wide", "1 m wide"]:
        summary.add(
            frame, {"state": {"valid": not problem, "problem": problem}, "looking": {"objects": False}}
        )
    assert summary.lines() == [
        "the state is valid in 1 of 6 frames (16%); the commonest problem, in 3: 1 m wide",
        NOT_LOOKING,
    ]
    summary.add(frame, {"looking": {"objects": True}})
    assert len(summary.lines()) == 1


def test_a_run_ends_with_its_share_of_valid_frames_if_the_camera_is_known(tmp_path):
    (image := tmp_path / "black.png").write_bytes(compress(IMAGE, ".png"))
    assert "valid in" not in laneway("lanes", image, "--out", tmp_path / "pixels")
    metres = laneway("lanes", image, "--out", tmp_path / "metres", "--fov", 70, "--height", 1.4)
    assert "valid in 0 of 1 frames (0%)" in metres
