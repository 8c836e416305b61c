import json
import re

import pytest
from in_process import laneway

from lane_core.errors import LanewayError


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drive")
    short = ["--seconds", 1, "--fps", 6, "--size", "480x270", "--format", "video"]
    laneway("sim", "record", "road", "--out", folder, *short)
    return folder / "drive.mp4"


def accept_in_labelme(folder):
    for file in folder.glob("frames/*.json"):
        file.write_text(file.read_text().replace('"draft": true', '"draft": false'))


def accept_in_cvat(folder):
    (folder / "annotations.xml").write_text(re.sub("<tag .*?>", "", (folder / "cvat_drafts.xml").read_text()))


@pytest.mark.parametrize(("tool", "accept"), [("labelme", accept_in_labelme), ("cvat", accept_in_cvat)])
def test_drafts_go_out_and_come_back_and_are_never_replaced(drive, tmp_path, tool, accept):
    command = ["label", drive, "--out", tmp_path, "--count", 3, "--format", tool]
    assert "3 frames" in laneway(*command)
    with pytest.raises(LanewayError, match="still the model's drafts"):
        laneway("eval", "lanes", tmp_path)
    accept(tmp_path)
    assert "3 frames" in laneway("eval", "lanes", tmp_path, "--out", tmp_path / "scores.json")
    assert json.loads((tmp_path / "scores.json").read_text())["datasets"][0]["f1"]["value"] > 0.8
    with pytest.raises(LanewayError, match="never replaced"):
        laneway(*command)
