"""The lane node."""

from lane_core.ros.camera_node import CameraNode, CameraNodeSettings
from lane_core.ros.process import run_node
from lane_perception.pipeline import LanePipeline, LaneSettings


class LaneNodeSettings(CameraNodeSettings, LaneSettings): ...


class LaneNode(CameraNode[LaneNodeSettings]):
    settings_type = LaneNodeSettings

    def create_pipeline(self, settings: LaneNodeSettings) -> LanePipeline:
        return LanePipeline(settings)


def main() -> None:
    run_node(lambda: LaneNode("lane_detector"))


if __name__ == "__main__":
    main()
