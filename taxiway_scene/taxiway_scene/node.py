"""The taxiway detector as a ROS 2 node."""

from lane_core.ros.camera_node import CameraNode, CameraNodeSettings
from lane_core.ros.process import run_node
from taxiway_scene.pipeline import TaxiwayPipeline, TaxiwaySettings


class TaxiwayNodeSettings(CameraNodeSettings, TaxiwaySettings):
    pass


class TaxiwayNode(CameraNode[TaxiwayNodeSettings]):
    settings_type = TaxiwayNodeSettings

    def create_pipeline(self, settings: TaxiwayNodeSettings) -> TaxiwayPipeline:
        return TaxiwayPipeline(settings)


def main() -> None:
    run_node(lambda: TaxiwayNode("taxiway_detector"))


if __name__ == "__main__":
    main()
