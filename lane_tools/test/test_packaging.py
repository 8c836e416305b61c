"""What `pip install` and `colcon build` install."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = [setup.parent for setup in ROOT.glob("*/setup.py")]

WITHOUT_ROS_OR_TORCH = """
import sys

sys.path.insert(0, sys.argv.pop(1))
sys.modules.update(dict.fromkeys(["rclpy", "lane_msgs", "sensor_msgs", "torch", "onnxruntime"]))
import lane_tools.cli

assert lane_tools.cli.__file__.startswith(sys.path[0])
lane_tools.cli.main()
"""


def source_files(package):
    """Through the symbolic links to the messages and the configuration."""
    top = next(package.glob("*/__init__.py")).parent
    folders = [top, *(entry for entry in top.iterdir() if entry.is_symlink())]
    files = (file for folder in folders for file in folder.rglob("*") if file.is_file())
    return {str(file.relative_to(package)) for file in files if "__pycache__" not in file.parts}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    builder = pytest.importorskip("hatchling.builders.wheel")
    folder = tmp_path_factory.mktemp("wheel")
    (wheel,) = builder.WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "installed")
    return folder / "installed"


def test_the_wheel_holds_every_source_model_message_and_configuration_file(installed):
    expected = set().union(*map(source_files, PACKAGES))
    assert {"lane_core/msg/LaneArray.msg", "lane_bringup/config/road.yaml"} <= expected
    assert not [name for name in expected if not (installed / name).is_file()]


def test_the_wheel_finds_lanes_without_ros_or_torch(installed, tmp_path):
    def laneway(*words):
        command = [sys.executable, "-c", WITHOUT_ROS_OR_TORCH, str(installed), *words]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    recording = laneway("sim", "record", "road", "--seconds", "0.2", "--out", "drive", "--format", "video")
    assert recording.returncode == 0, recording.stderr
    assert laneway("lanes", "drive/drive.mp4", "--out", "lanes").returncode == 0
    assert '"image_points"' in (tmp_path / "lanes" / "lanes.jsonl").read_text()
    assert laneway("run", "road").stderr.startswith("laneway: nodes need ROS 2")


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.name)
def test_colcon_installs_the_same_files(package, tmp_path):
    pytest.importorskip("setuptools")
    steps = ["egg_info", "--egg-base", tmp_path, "build_py", "--build-lib", tmp_path]
    subprocess.run([sys.executable, "setup.py", "--quiet", *steps], cwd=package, check=True)
    assert not [name for name in source_files(package) if not (tmp_path / name).is_file()]
