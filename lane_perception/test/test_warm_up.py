import subprocess
import sys

# In a process of its own, where no other test has compiled anything.
PROGRAM = """
from lane_core.camera import Camera
from lane_core.pipeline import Frame
from lane_perception import LanePipeline
from lane_perception.free_space import columns, scan
from lane_perception.objects import kalman
from lane_perception.warm_up import compile_loops
from lane_sim.roads.conditions import Conditions
from lane_sim.roads.drives import road_drive

loops = columns._ends, scan._nearest_in_beams, kalman.propagate, kalman.correct
compile_loops()
before = [loop.signatures for loop in loops]
camera, pipeline = Camera.from_fov((640, 360), fov_deg=80, height=1.4), LanePipeline()
for frame in road_drive(camera, 1000, seconds=0.8, fps=10, conditions=Conditions(traffic=True)).frames():
    pipeline.process(Frame(frame.image, frame.stamp, camera=camera))
assert all(before) and before == [loop.signatures for loop in loops], before
"""


def test_a_drive_in_traffic_compiles_nothing_after_the_warm_up():
    result = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
