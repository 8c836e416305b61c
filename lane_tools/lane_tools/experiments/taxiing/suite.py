"""Runs the tasks over seeds, judges each run, and sums them up in one table."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np

from lane_core.pipeline import Fields
from lane_core.polylines import true_runs
from lane_sim.airfields.apt_dat import read_apt_dat
from lane_sim.airfields.filming import Film, Light
from lane_sim.roads.layout import Road
from lane_sim.roads.tracks import START_STATION_M, DrivingTrack
from lane_sim.scenarios import TAXI_CAMERA, TAXI_TOLERANCE_M
from lane_sim.vehicle import Chassis
from lane_tools.experiments.driving import verdicts as must
from lane_tools.experiments.driving.loop import Drive, drive
from lane_tools.experiments.driving.stage import SPEED_GAIN, SPEED_LAG_S, STEERING_LAG_S, Stage
from lane_tools.experiments.jobs import spread_over
from lane_tools.experiments.resume import Experiment
from lane_tools.experiments.taxiing.courses import LEAVES_AT_S, Course, Task, make_course
from lane_tools.experiments.taxiing.perception import TaxiwayPerception

TASKS: tuple[Task, ...] = get_args(Task)
LIGHTS: tuple[Light, ...] = get_args(Light)
FRAME_PERIOD_S = 0.1
SHORT_OF_BAR_M, HALF_MARKING_M = (1.0, 10.0), 1.05
STOPPING_M = 12.0
"""From 8 m/s, with 0.5 s to react and 4 m/s² of braking."""
REASON_WITHIN_M, LEAVING_S = 15.0, 3.0
"""A stop is false unless a holding position or an obstacle is this near, or was until so long before."""
COLUMNS = (
    "Task",
    *(f"Held, {light}" for light in LIGHTS),
    "Stood short by, m",
    "Found in time",
    "km",
    "False stops",
    "False alarms",
)


class Run(NamedTuple):
    task: Task
    seed: int

    @property
    def light(self) -> Light:
        return LIGHTS[self.seed % len(LIGHTS)]


class Layout(NamedTuple):
    """An X-Plane airport for every second seed."""

    file: Path | None = None
    airport: str | None = None


def run_all(
    runs: Sequence[Run], layout: Layout, results: Path, jobs: int = 1, overwrite: bool = False
) -> Iterator[Fields]:
    """Each run's outcome. `results` is saved after each, and what it holds is not driven again."""
    if layout.file:
        _read(*layout)
    files = [layout.file] if layout.file else []
    experiment = Experiment("eval taxiing", {"airport": layout.airport}, files, overwrite)
    outcomes = (experiment.saved(results) or {"runs": []})["runs"]
    done = {Run(outcome["task"], outcome["seed"]): outcome for outcome in outcomes}
    yield from (done[run] for run in runs if run in done)
    with spread_over(jobs) as spread:
        for outcome in spread(partial(run_one, layout), [run for run in runs if run not in done]):
            outcomes.append(outcome)
            experiment.save(results, {"runs": outcomes})
            yield outcome


def run_one(layout: Layout, run: Run) -> Fields:
    rng = np.random.default_rng([TASKS.index(run.task), run.seed])
    airfield = _read(*layout) if layout.file and run.seed % 2 else None
    course = make_course(run.task, rng, airfield)
    film = Film(course.airfield, course.route, course.users, TAXI_CAMERA, run.light, rng)
    chassis = Chassis(
        steering_lag=rng.uniform(*STEERING_LAG_S),
        speed_lag=rng.uniform(*SPEED_LAG_S),
        speed_gain=rng.uniform(*SPEED_GAIN),
    )
    track = DrivingTrack(Road(course.route, 0.0, []), film.scenery, film.look)
    stage = Stage(
        run.seed,
        track,
        TAXI_CAMERA,
        FRAME_PERIOD_S,
        chassis,
        course.speed,
        course.seconds,
        users=course.users,
    )
    perception = TaxiwayPerception(course, film, TAXI_CAMERA)
    record = _until(course.goal, drive(stage, perception))
    stops, false_stops = _stops(course, stage, record)
    return {
        **run._asdict(),
        "light": run.light,
        "weather": film.weather,
        "layout": "given" if airfield else "generated",
        "subject": course.blocker.kind if course.blocker else course.branch,
        "failure": _failure(run.task, course, stage, record, stops),
        "stood_short_by": stops,
        "found_at": perception.found_at,
        "fastest": float(record["speed"].max(initial=0.0)),
        "metres": float(record["distance"].max(initial=START_STATION_M)) - START_STATION_M,
        "false_stops": false_stops,
        "false_alarms": perception.false_alarms,
    }


def table(outcomes: Sequence[Fields]) -> str:
    """In Markdown."""
    rows = [COLUMNS, ("---",) * len(COLUMNS)]
    for task in (*TASKS, "all"):
        if runs := [outcome for outcome in outcomes if task in (outcome["task"], "all")]:
            held = [_share([not run["failure"] for run in runs if run["light"] == light]) for light in LIGHTS]
            gaps = [gap for run in runs for gap in run["stood_short_by"]]
            found = [(run["found_at"] or 0) >= STOPPING_M for run in runs if run["task"] == "obstacle"]
            rows.append(
                (
                    task,
                    *held,
                    f"{min(gaps):.1f} to {max(gaps):.1f}" if gaps else "",
                    _share(found),
                    f"{sum(run['metres'] for run in runs) / 1000:.1f}",
                    *(str(sum(run[count] for run in runs)) for count in ("false_stops", "false_alarms")),
                )
            )
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


_read = cache(read_apt_dat)


def _share(results: Sequence[bool]) -> str:
    return f"{sum(results)} of {len(results)}" if results else ""


def _until(goal: float, record: Drive) -> Drive:
    """Less what came after the vehicle had taxied past this station."""
    for count, moment in enumerate(record.moments, start=1):
        if moment.distance > goal and moment.time < record.stopped_at:
            return Drive(record.moments[:count])
    return record


def _stops(course: Course, stage: Stage, record: Drive) -> tuple[list[float], int]:
    """How far short the nose stood at each stop that had a reason, and the number of those that had none.

    A stop that ends the engagement is the run's failure, and is not counted here.
    """
    gaps, false_stops = [], 0
    for standing in true_runs((record["speed"] == 0) & (record["time"] < record.stopped_at)):
        moment = record.moments[standing.stop - 1]
        nose = moment.distance + stage.chassis.vehicle_front
        reasons = [station - HALF_MARKING_M - nose for station in course.holding_stations]
        if course.blocker and record.moments[standing.start].time < LEAVES_AT_S + LEAVING_S:
            reasons.append(course.blocker.station - course.blocker.size.length / 2 - nose)
        reasons = [gap for gap in reasons if abs(gap) < REASON_WITHIN_M]
        gaps += [min(reasons, key=abs)] if reasons else []
        false_stops += not reasons
    return gaps, false_stops


def _failure(task: Task, course: Course, stage: Stage, record: Drive, stops: Sequence[float]) -> str:
    """Empty if the run held."""
    if not record.moments:
        return f"could not be engaged: {record.reason}"
    checks = must.touches_nobody, must.drives_on, must.stays_within(TAXI_TOLERANCE_M)
    findings = [check(stage, record) for check in checks]
    reached = record.moments[-1].distance
    crossed = sum(station < reached + stage.chassis.vehicle_front for station in course.holding_stations)
    if len(stops) < max(crossed, task in ("holding", "obstacle")):
        findings.append("did not stop")
    elif task in ("holding", "obstacle") and record.moments[-1].speed < must.MOVING_M_S / 2:
        findings.append("did not go on")
    findings += [
        f"stood {gap:.1f} m short" for gap in stops if not SHORT_OF_BAR_M[0] <= gap <= SHORT_OF_BAR_M[1]
    ]
    if task == "fork" and reached < course.goal:
        findings.append("did not get through the fork")
    return "; ".join(filter(None, findings))
