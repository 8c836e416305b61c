"""The manual's ways to install, unpinned and away from the checkout: `make test-install`.

LANEWAY_SYSTEM_PYTHON stands for the Python of a ROS machine: it has colcon, and none of our dependencies.
"""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from lane_tools import LANEWAY

if "LANEWAY_SYSTEM_PYTHON" not in os.environ:
    pytest.skip("LANEWAY_SYSTEM_PYTHON is not set: use `make test-install`", allow_module_level=True)

ROOT = Path(__file__).resolve().parents[2]
SYSTEM_PYTHON = Path(os.environ["LANEWAY_SYSTEM_PYTHON"])
RESULT_FILES = {"lanes": "lanes.jsonl", "taxiway": "taxiway.jsonl", "steer": "steering.jsonl"}
BUILD_FOLDERS = ("build", "dist", "install", "log", "out", "runs")
DEVELOPERS_VARIABLES = ("PYTHONPATH", "LD_LIBRARY_PATH", "AMENT_PREFIX_PATH", "VIRTUAL_ENV", "PIP_CONSTRAINT")


def shell(script, folder, prefix=()):
    """Runs in a new terminal of a user whose python3 is the system's."""
    environment = {name: value for name, value in os.environ.items() if name not in DEVELOPERS_VARIABLES}
    environment["PATH"] = f"{SYSTEM_PYTHON.parent}:/usr/bin:/bin"
    environment["PIP_NO_COMPILE"] = "0"  # pip reads this as "compile: no". It saves a minute.
    command = [*prefix, "bash", "-e", "-c", script]
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def clone(target):
    def ignored(folder, names):
        unwanted = [name for name in names if name.startswith(".") or name == "__pycache__"]
        return [*unwanted, *BUILD_FOLDERS] if Path(folder) == ROOT else unwanted

    shutil.copytree(ROOT, target, symlinks=True, ignore=ignored)


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recording")
    for kind in ("video", "bag"):
        options = ["--seconds", "0.5", "--format", kind, "--out", folder / kind]
        subprocess.run([*LANEWAY, "sim", "record", "road", *options], check=True)
    return folder


@pytest.fixture(scope="module")
def pip_venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pip")
    clone(folder / "laneway")
    shell("python3 -m venv venv; venv/bin/pip install ./laneway; rm -r laneway", folder)
    yield folder / "venv"
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    clone(folder / "src" / "laneway")
    (folder / "src" / "laneway" / "lane_msgs" / "COLCON_IGNORE").touch()  # It needs a ROS installation.
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "ros.md").read_text(), re.DOTALL)
    shell(next(block for block in blocks if "colcon build" in block), folder)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(params=["pip", "colcon"])
def laneway(request, tmp_path, read_only):
    """Runs a file command of a read-only install with a read-only home, and returns its results."""
    if request.param == "pip":
        installed = request.getfixturevalue("pip_venv")
        start = f"{installed}/bin/laneway"
    else:
        installed = request.getfixturevalue("workspace")
        start = f"source {installed}/install/setup.bash; laneway"
    prefix = read_only(installed)

    def run(command, video, options=""):
        shell(f"{start} {command} {video} --out {command} {options}", tmp_path, prefix)
        return [json.loads(line) for line in (tmp_path / command / RESULT_FILES[command]).open()]

    return run


def test_the_three_file_commands_answer_every_frame_of_a_video(laneway, recording):
    video, camera = recording / "video" / "drive.mp4", f"--camera {recording}/video/camera.yaml"
    lanes = laneway("lanes", video, camera)
    assert any(lane["ground_points"] for lane in lanes[-1]["lanes"])
    assert len(laneway("taxiway", video, camera)) == len(lanes)
    assert len(laneway("steer", video)) == len(lanes)


def test_a_real_video_gives_lanes(shared_data, laneway):
    frames = laneway("lanes", shared_data / "lanes" / "highway.mp4")
    assert sum(len(frame["lanes"]) >= 2 for frame in frames) > 0.9 * len(frames)


def test_the_systems_python_loads_every_launch(workspace, recording):
    bag = next((recording / "bag").rglob("metadata.yaml")).parent
    script = Path(__file__).with_name("load_launches.py")
    output = shell(f"source install/setup.bash; python3 {script} {bag}", workspace)
    executables = json.loads(output)
    assert {f"{name}.launch.py" for name in executables} == {p.name for p in ROOT.glob("launch/*.launch.py")}
    for files in executables.values():
        assert files
        for file in files:
            assert Path(file).read_text().startswith(f"#!{workspace}/.venv/bin/python")


def test_a_sourced_workspace_leaves_other_tools_their_own_packages(workspace):
    find = "from importlib.util import find_spec; print(find_spec('pydantic'), find_spec('cv2'))"
    assert shell(f'source install/setup.bash; python3 -c "{find}"', workspace) == "None None\n"
