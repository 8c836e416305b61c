import subprocess
import sys
from pkgutil import resolve_name

import pytest
from in_process import laneway

from lane_core.camera import A380_FIN_CAMERA
from lane_core.camera_settings import CameraSettings
from lane_core.pipeline import Frame
from lane_sim.airfields.scenes import airfield_scene
from lane_tools.options import Batch
from lane_tools.pipelines import PIPELINES
from lane_tools.truth import Truth


@pytest.mark.parametrize("name", PIPELINES)
def test_an_entry_has_a_command_and_a_scorer_that_reads_its_pipeline(name):
    job, camera = Batch(None, None).job(name), A380_FIN_CAMERA.resized(320, 240)
    frame = Frame(airfield_scene(camera, 0).image, camera=camera)
    messages = job.pipeline.process(frame).messages()
    assert "available" in resolve_name(job.entry.scorer)().measure(frame, messages, Truth())
    usage = laneway(job.entry.command, "--help")
    assert all(
        f"--{flag}" in usage
        for flag in {*CameraSettings.model_fields, "camera"} - {"file"}
        if "_" not in flag
    )


def test_help_imports_no_pipeline():
    script = "import sys, lane_tools.cli; lane_tools.cli.command_tree(); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"cv2", "numba", "onnx", "scipy", "torch"} & set(imported)
