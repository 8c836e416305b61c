"""Who steers in a lane-keeping trial. Each drives through the controller."""

from collections.abc import Callable
from functools import cache

from lane_core.camera import Camera
from lane_core.motion.estimate import Motion
from lane_core.pipeline import Frame
from lane_sim.closed_loop import START_SPEED, Driver
from lane_sim.vehicle import CAR_CAMERA
from steering_control.control.controller import Controller, ControllerSettings
from steering_control.control.demand import Demand
from steering_control.pipeline import SteeringModel, SteeringPipeline, SteeringSettings


def make_driver(name: str, check_road: bool = True) -> tuple[Driver, Camera | None]:
    if name == "straight":
        return lambda frame, speed: (0.0, START_SPEED), None
    if name == "follower":
        from lane_tools.experiments.driving.perception import Pipelines

        pipelines, controller = Pipelines(), Controller(ControllerSettings(source="follower"))
        return _driver(
            controller, lambda frame: pipelines.process(frame).tell(controller, frame.stamp)
        ), CAR_CAMERA
    network = SteeringPipeline(SteeringSettings(model=name, check_road=check_road))
    controller = Controller(ControllerSettings(source="cnn"))

    def offer(frame: Frame) -> None:
        result = network.process(frame)
        controller.hear_prediction(result.curvature, result.speed, result.reason, frame.stamp, frame.stamp)

    view = steering_model(name).view
    # Rendering only what the network looks at takes a fraction of the time.
    return _driver(controller, offer), view.input_camera if view.camera else CAR_CAMERA


def _driver(controller: Controller, look: Callable[[Frame], None]) -> Driver:
    """The vehicle rolls straight on until the controller first takes over, and is never engaged again."""
    started = False

    def driver(frame: Frame, speed: float) -> Demand:
        nonlocal started
        look(frame)
        if not started:
            controller.hear_motion(Motion(True, speed, source="odometry"), frame.stamp, frame.stamp)
            started = not controller.engage(frame.stamp)
        command = controller.command(frame.stamp)
        return Demand(command.steering_angle, command.speed) if started else Demand(0.0, speed)

    return driver


@cache
def steering_model(name: str) -> SteeringModel:
    return SteeringModel(name)
