"""Closed-loop trials: a steering source, inside its safety envelope, drives tracks that it has not seen."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

from pydantic import Field

from lane_core.errors import LanewayError
from lane_core.settings import Settings
from lane_sim.closed_loop import Outcome, keep_lane
from lane_sim.roads.tracks import Family, make_track
from lane_tools.experiments.jobs import spread_over
from lane_tools.experiments.resume import Experiment
from lane_tools.experiments.steering.demonstrations import FIRST_TRAINING_SEED
from lane_tools.experiments.steering.drivers import make_driver

FASTEST_SPEED = 16.0
"""m/s. Tracks are long enough for it."""
RUN_OUT_M = 300.0


class KeepingTrial(Settings):
    driver: str = Field("sim", description="A steering model's name or file, follower, or straight.")
    family: Family = "gentle"
    seconds: float = Field(1300.0, gt=0, le=20_000)
    gust_growth: float = Field(0.0, ge=0, le=1)


def run_trials(
    trial: KeepingTrial, tracks: int, results: Path, jobs: int = 1, overwrite: bool = False
) -> Iterator[Outcome]:
    """The outcome on each track. `results` is saved after each, and what it holds is not driven again."""
    if not 0 < tracks <= FIRST_TRAINING_SEED:
        raise LanewayError(f"there are {FIRST_TRAINING_SEED} test tracks in a family, not {tracks}")
    experiment = Experiment("eval driving", {"trial": trial.model_dump()}, [trial.driver], overwrite)
    saved = experiment.saved(results)
    outcomes = [Outcome(**entry) for entry in saved["outcomes"]] if saved else []
    yield from outcomes[:tracks]
    with spread_over(jobs) as spread:
        for outcome in spread(partial(drive, trial), range(len(outcomes), tracks)):
            outcomes.append(outcome)
            experiment.save(
                results, {"trial": trial.model_dump(), "outcomes": [asdict(entry) for entry in outcomes]}
            )
            yield outcome


def drive(trial: KeepingTrial, seed: int) -> Outcome:
    track = make_track(trial.family, seed, trial.seconds * FASTEST_SPEED + RUN_OUT_M)
    # Gusts are there to time how long a network can steer, which a refusal would cut short.
    driver, camera = make_driver(trial.driver, check_road=not trial.gust_growth)
    return keep_lane(track, driver, camera, trial.seconds, trial.gust_growth, seed)
