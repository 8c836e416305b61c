"""The lane node."""

import time
from pathlib import Path

from pydantic import Field
from std_srvs.srv import Trigger

from lane_core.errors import LanewayError
from lane_core.ros.camera_node import CameraNode, CameraNodeSettings
from lane_core.ros.process import run_node
from lane_perception.pipeline import LanePipeline, LaneSettings
from lane_perception.warm_up import compile_loops


class LaneNodeSettings(CameraNodeSettings, LaneSettings):
    save_folder: str = Field(".", description="Where the save_camera service writes its camera files.")


class LaneNode(CameraNode[LaneNodeSettings]):
    settings_type = LaneNodeSettings
    pipeline: LanePipeline

    def create_pipeline(self, settings: LaneNodeSettings) -> LanePipeline:
        compile_loops()
        return LanePipeline(settings)

    def configure(self, settings: LaneNodeSettings) -> None:
        super().configure(settings)
        self.keep(self.create_service(Trigger, "~/save_camera", self._save_camera))

    def _save_camera(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        path = Path(self.settings.save_folder).expanduser() / time.strftime("camera-%Y%m%d-%H%M%S.yaml")
        try:
            self.pipeline.latest.save_camera(path)
            response.success, response.message = True, str(path.absolute())
        except (LanewayError, OSError) as error:
            response.message = str(error)
        return response


def main() -> None:
    run_node(lambda: LaneNode("lane_detector"))


if __name__ == "__main__":
    main()
