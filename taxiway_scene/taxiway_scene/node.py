"""The taxiway detector as a ROS 2 node."""

import numpy as np

from lane_core.camera import Camera
from lane_core.motion.estimator import compile_loops as compile_motion_loops
from lane_core.pipeline import Frame
from lane_core.ros.camera_node import CameraNode, CameraNodeSettings
from lane_core.ros.process import run_node
from taxiway_scene.pipeline import TaxiwayPipeline, TaxiwaySettings


class TaxiwayNodeSettings(CameraNodeSettings, TaxiwaySettings):
    pass


class TaxiwayNode(CameraNode[TaxiwayNodeSettings]):
    settings_type = TaxiwayNodeSettings

    def create_pipeline(self, settings: TaxiwayNodeSettings) -> TaxiwayPipeline:
        _compile_loops()
        compile_motion_loops()
        return TaxiwayPipeline(settings)


def _compile_loops() -> None:
    """On a tiny frame with one line, so that the first real frame is not seconds late."""
    image = np.full((120, 160, 3), 90, np.uint8)
    image[:, 78:82] = (40, 190, 230)
    TaxiwayPipeline().process(Frame(image, camera=Camera.from_fov((160, 120), 80, height=8, pitch_deg=50)))


def main() -> None:
    run_node(lambda: TaxiwayNode("taxiway_detector"))


if __name__ == "__main__":
    main()
