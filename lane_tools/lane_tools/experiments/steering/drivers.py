"""Who steers in a closed-loop trial, inside the safety envelope."""

from collections.abc import Callable
from functools import cache

from lane_core.camera import Camera
from lane_core.pipeline import Frame
from lane_sim.closed_loop import START_SPEED, Driver
from lane_sim.vehicle import CAR_CAMERA
from steering_control.control.demand import Demand
from steering_control.control.envelope import Envelope
from steering_control.control.follower import Follower
from steering_control.pipeline import SteeringModel


def make_driver(name: str) -> tuple[Driver, Camera | None]:
    if name == "straight":
        return lambda frame, speed: (0.0, START_SPEED), None
    if name == "follower":
        from lane_perception.pipeline import LanePipeline

        lanes, follower = LanePipeline(), Follower()

        def follow(frame: Frame, speed: float) -> Demand | None:
            state = lanes.process(frame).state
            return follower.steer(state, speed) if state.valid else None

        return _enveloped(follow), CAR_CAMERA
    model = steering_model(name)
    # Rendering only what the network looks at takes a fraction of the time.
    camera = model.view.input_camera if model.view.camera else CAR_CAMERA
    return _enveloped(lambda frame, speed: Demand(*model.predict(frame.image, frame.camera))), camera


def _enveloped(source: Callable[[Frame, float], Demand | None]) -> Driver:
    """The vehicle rolls straight on until the envelope can first be engaged, and is never engaged again."""
    envelope, started = Envelope(), False

    def driver(frame: Frame, speed: float) -> Demand:
        nonlocal started
        envelope.offer(source(frame, speed), frame.stamp, frame.stamp)
        if not started:
            started = not envelope.engage(frame.stamp)
            envelope.output = Demand(0.0, START_SPEED)
        envelope.command(frame.stamp)
        return envelope.output

    return driver


@cache
def steering_model(name: str) -> SteeringModel:
    return SteeringModel(name)
