"""The steering network's node. It only offers a curvature and a speed: the steering node decides."""

from lane_core.ros.camera_node import CameraNode, CameraNodeSettings
from lane_core.ros.process import run_node
from steering_control.pipeline import SteeringPipeline, SteeringSettings


class NetworkNodeSettings(CameraNodeSettings, SteeringSettings):
    pass


class NetworkNode(CameraNode[NetworkNodeSettings]):
    settings_type = NetworkNodeSettings
    picture_namespace = "steering"

    def create_pipeline(self, settings: NetworkNodeSettings) -> SteeringPipeline:
        return SteeringPipeline(settings)


def main() -> None:
    run_node(lambda: NetworkNode("steering_network"))


if __name__ == "__main__":
    main()
