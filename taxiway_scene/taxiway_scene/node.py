"""The taxiway detector as a ROS 2 node."""

from functools import partial
from typing import get_args

import numpy as np
from std_srvs.srv import Trigger

from lane_core.camera import Camera
from lane_core.motion.estimator import compile_loops as compile_motion_loops
from lane_core.pipeline import Frame
from lane_core.ros.camera_node import CameraNode, CameraNodeSettings
from lane_core.ros.process import run_node
from taxiway_scene.local_map.forks import Branch
from taxiway_scene.obstacles.finder import compile_loops as compile_obstacle_loops
from taxiway_scene.pipeline import TaxiwayPipeline, TaxiwaySettings


class TaxiwayNodeSettings(CameraNodeSettings, TaxiwaySettings):
    pass


class TaxiwayNode(CameraNode[TaxiwayNodeSettings]):
    settings_type = TaxiwayNodeSettings
    pipeline: TaxiwayPipeline

    def create_pipeline(self, settings: TaxiwayNodeSettings) -> TaxiwayPipeline:
        _compile_loops()
        compile_motion_loops()
        compile_obstacle_loops()
        return TaxiwayPipeline(settings)

    def configure(self, settings: TaxiwayNodeSettings) -> None:
        """Setting the `branch` parameter would start the node afresh, so requests are services."""
        super().configure(settings)
        for branch in get_args(Branch):
            self.keep(self.create_service(Trigger, f"taxiway/branch/{branch}", partial(self._take, branch)))

    def _take(self, branch: Branch, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self.pipeline.branch = branch
        response.success, response.message = True, f"taking the {branch} branch at every fork"
        return response


def _compile_loops() -> None:
    """On a tiny frame with one line, so that the first real frame is not seconds late."""
    image = np.full((120, 160, 3), 90, np.uint8)
    image[:, 78:82] = (40, 190, 230)
    TaxiwayPipeline().process(Frame(image, camera=Camera.from_fov((160, 120), 80, height=8, pitch_deg=50)))


def main() -> None:
    run_node(lambda: TaxiwayNode("taxiway_detector"))


if __name__ == "__main__":
    main()
