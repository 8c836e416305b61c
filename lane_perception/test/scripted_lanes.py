"""Exact detections of straight lines, for testing what follows the detector."""

import numpy as np

from lane_core.camera import Camera
from lane_core.motion.estimate import Odometry
from lane_core.pipeline import Frame
from lane_perception.decoding import Detection
from lane_perception.detector import Sight
from lane_perception.pipeline import LanePipeline, LaneSettings

CAMERA = Camera.from_fov((640, 360), fov_deg=80, height=1.4, pitch_deg=4)
LINES = (5.4, 1.8, -1.8, -5.4)
FPS = 30
BLANK = np.full((360, 640, 3), 90, np.uint8)
"""It shows no motion, so only odometry does."""


class ScriptedPipeline(LanePipeline):
    """It is its own detector, and finds what `update` is given."""

    def __init__(self, **settings):
        super().__init__(LaneSettings(**settings), detector=self)

    def look(self, image):
        return Sight(self._found, None, None)

    def update(self, frame, found):
        self._found = found
        return self.process(frame)


def detections(lines, camera=CAMERA, heading=0.0):
    """Lines this far to the left of a vehicle that is turned left by `heading`."""
    ahead = 1 / np.linspace(1 / 2, 1 / 60, 60)
    pixels = [camera.to_image(np.column_stack([ahead, y - np.tan(heading) * ahead])) for y in lines]
    return [Detection(points[camera.sees(points)], 0.9) for points in pixels]


def play(script, camera=CAMERA, fps=FPS, speed=None, **settings):
    """The results for a script with one list of detections a frame. Without `speed`, motion is unknown."""
    odometry = None if speed is None else Odometry(speed, 0.0)
    pipeline = ScriptedPipeline(**settings)
    return [
        pipeline.update(Frame(BLANK, index / fps, camera=camera, odometry=odometry), found)
        for index, found in enumerate(script)
    ]


def at_offsets(offsets):
    return [detections(np.subtract(LINES, offset)) for offset in offsets]
