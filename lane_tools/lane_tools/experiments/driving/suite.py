"""Runs the scenarios over seeds, with and without odometry, and sums them up in one table."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lane_core.errors import LanewayError
from lane_core.pipeline import Fields
from lane_core.settings import suggestion
from lane_tools.experiments.driving.loop import TICK_S, drive
from lane_tools.experiments.driving.perception import RenderedPerception
from lane_tools.experiments.driving.scenarios import SCENARIOS
from lane_tools.experiments.driving.verdicts import hard_brakings
from lane_tools.experiments.jobs import spread_over
from lane_tools.experiments.resume import Experiment

SEEDS_PER_SCENARIO = 10_000
"""Each scenario has roads of its own, none of which the steering model learnt from."""
FIRST_SEED = 10_000_000
COLUMNS = (
    "Scenario",
    "Held with odometry",
    "Held without",
    "Contacts",
    "Least gap, m",
    "Off centre, m",
    "Stop after, s",
)


class Run(NamedTuple):
    scenario: str
    seed: int
    has_odometry: bool


def plan(names: Sequence[str], seeds: range) -> list[Run]:
    """Seed by seed, so that a run that is cut short has tried every scenario."""
    names = list(SCENARIOS) if "all" in names else list(dict.fromkeys(names))
    for name in names:
        if name not in SCENARIOS:
            hint = suggestion(name, SCENARIOS) or f"; there are {', '.join(SCENARIOS)}"
            raise LanewayError(f"there is no scenario '{name}'{hint}")
    if seeds.stop > SEEDS_PER_SCENARIO:
        raise LanewayError(f"a scenario has {SEEDS_PER_SCENARIO} seeds, not {seeds.stop}")
    return [
        Run(name, seed, has_odometry) for seed in seeds for has_odometry in (True, False) for name in names
    ]


def run_all(
    runs: Sequence[Run], driver: str, model: str, results: Path, jobs: int = 1, overwrite: bool = False
) -> Iterator[Fields]:
    """Each run's outcome. `results` is saved after each, and what it holds is not driven again."""
    experiment = Experiment("eval driving", {"driver": driver, "model": model}, [driver, model], overwrite)
    outcomes = (experiment.saved(results) or {"runs": []})["runs"]
    done = {Run(*(outcome[name] for name in Run._fields)): outcome for outcome in outcomes}
    yield from (done[run] for run in runs if run in done)
    with spread_over(jobs) as spread:
        for outcome in spread(partial(run_one, driver, model), [run for run in runs if run not in done]):
            outcomes.append(outcome)
            experiment.save(results, {"runs": outcomes})
            yield outcome


def run_one(driver: str, model: str, run: Run) -> Fields:
    scenario = SCENARIOS[run.scenario]
    seed = FIRST_SEED + list(SCENARIOS).index(run.scenario) * SEEDS_PER_SCENARIO + run.seed
    stage = scenario.stage(seed, run.has_odometry, driver)
    record = drive(stage, RenderedPerception(stage, model))
    gap, delay = record["gap"].min(initial=np.inf), record.stopped_at - stage.fault_begins
    return {
        **run._asdict(),
        "failure": scenario.failure(stage, record),
        "speed": stage.speed,
        "seconds": len(record.moments) * TICK_S,
        "largest_offset": float(np.abs(record["offset"]).max(initial=0.0)),
        "least_gap": float(gap) if np.isfinite(gap) else None,
        "hard_brakings": hard_brakings(record),
        "stop_delay": round(delay, 3) if stage.fault and 0 <= delay < np.inf else None,
        "stop_reason": record.reason,
    }


def table(outcomes: Sequence[Fields]) -> str:
    """In Markdown. The figures are the worst of each scenario's runs."""
    rows = [
        f"| {' | '.join(COLUMNS)} |",
        "| --- " * len(COLUMNS) + "|",
    ]
    for name in SCENARIOS:
        if runs := [outcome for outcome in outcomes if outcome["scenario"] == name]:
            gaps, delays = (
                [run[key] for run in runs if run[key] is not None] for key in ("least_gap", "stop_delay")
            )
            cells = [
                name,
                _held([run for run in runs if run["has_odometry"]]),
                _held([run for run in runs if not run["has_odometry"]]),
                str(gaps.count(0)) if gaps else "",
                f"{min(gaps):.1f}" if gaps else "",
                f"{max(run['largest_offset'] for run in runs):.2f}",
                f"{max(delays):.2f}" if delays else "",
            ]
            rows.append(f"| {' | '.join(cells)} |")
    return "\n".join(rows)


def _held(runs: Sequence[Fields]) -> str:
    return f"{sum(not run['failure'] for run in runs)} of {len(runs)}"
