"""Closed-loop trials: a steering source, inside its safety envelope, drives tracks that it has not seen."""

import json
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

from pydantic import Field

from lane_core.camera import Camera
from lane_core.errors import LanewayError
from lane_core.model_file import find_model
from lane_core.pipeline import Frame
from lane_core.settings import Settings
from lane_sim.closed_loop import START_SPEED, Driver, Outcome, keep_lane
from lane_sim.roads.tracks import Family, make_track
from lane_sim.vehicle import CAR_CAMERA
from lane_tools.experiments.steering.demonstrations import FIRST_TRAINING_SEED
from lane_tools.results import write_json
from steering_control.control.demand import Demand
from steering_control.control.envelope import Envelope
from steering_control.control.follower import Follower
from steering_control.pipeline import SteeringModel

FASTEST_SPEED = 16.0
"""m/s. Tracks are long enough for it."""
RUN_OUT_M = 300.0


class KeepingTrial(Settings):
    driver: str = Field("sim", description="A steering model's name or file, follower, or straight.")
    family: Family = "gentle"
    seconds: float = Field(1300.0, gt=0, le=20_000)
    gust_growth: float = Field(0.0, ge=0, le=1)


def run_trials(trial: KeepingTrial, tracks: int, results: Path, jobs: int = 1) -> Iterator[Outcome]:
    """The outcome on each track. `results` is saved after each, and what it holds is not driven again."""
    if not 0 < tracks <= FIRST_TRAINING_SEED:
        raise LanewayError(f"there are {FIRST_TRAINING_SEED} test tracks in a family, not {tracks}")
    identity = {**trial.model_dump(), "model_crc32": _fingerprint(trial.driver)}
    outcomes = _earlier_outcomes(results, identity)
    yield from outcomes[:tracks]
    results.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        spread: Callable[..., Iterator[Outcome]] = map
        if jobs > 1:
            pool = ProcessPoolExecutor(jobs, get_context("spawn"))
            stack.callback(pool.shutdown, cancel_futures=True)
            spread = pool.map
        for outcome in spread(partial(drive, trial), range(len(outcomes), tracks)):
            outcomes.append(outcome)
            write_json(results, {"trial": identity, "outcomes": [asdict(entry) for entry in outcomes]})
            yield outcome


def drive(trial: KeepingTrial, seed: int) -> Outcome:
    track = make_track(trial.family, seed, trial.seconds * FASTEST_SPEED + RUN_OUT_M)
    return keep_lane(track, *_driver(trial.driver), trial.seconds, trial.gust_growth, seed)


def _driver(name: str) -> tuple[Driver, Camera | None]:
    if name == "straight":
        return lambda frame, speed: (0.0, START_SPEED), None
    if name == "follower":
        from lane_perception.pipeline import LanePipeline

        lanes, follower = LanePipeline(), Follower()

        def follow(frame: Frame, speed: float) -> Demand | None:
            state = lanes.process(frame).state
            return follower.steer(state, speed) if state.valid else None

        return _enveloped(follow), CAR_CAMERA
    model = _model(name)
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
def _model(name: str) -> SteeringModel:
    return SteeringModel(name)


def _fingerprint(driver: str) -> int | None:
    if driver == "follower":
        from lane_perception.detector import SHIPPED_MODELS, DetectorSettings

        return zlib.crc32(find_model(DetectorSettings().model, SHIPPED_MODELS).read_bytes())
    return None if driver == "straight" else zlib.crc32(_model(driver).file.graph)


def _earlier_outcomes(results: Path, identity: dict[str, object]) -> list[Outcome]:
    if not results.exists():
        return []
    try:
        saved = json.loads(results.read_bytes())
        if saved["trial"] == identity:
            return [Outcome(**entry) for entry in saved["outcomes"]]
    except (ValueError, KeyError, TypeError):
        pass
    raise LanewayError(f"{results} holds other results than this trial's: choose another --out")
