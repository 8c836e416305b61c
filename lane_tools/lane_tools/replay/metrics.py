"""A run's figures, and whether one run is worse than another."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ValidationError

from lane_core.errors import LanewayError
from lane_perception.metrics import precision_recall_f1
from lane_tools.scoring.departures import departure_figures
from lane_tools.scoring.free_space import free_space_figures
from lane_tools.scoring.measures import (
    QUANTITIES,
    SHARE_RESOLUTION,
    Figure,
    Series,
    known,
    mean,
    percentile,
    with_unit,
)
from lane_tools.scoring.motion import motion_figures
from lane_tools.scoring.road_users import road_user_figures

METRICS_FILE = "metrics.json"
NAME_COLUMNS = 34
MAX_FILE_BYTES = 1_000_000
JITTER_RESOLUTION_DIVISOR = 5
LONGEST_PERIOD_S = 1.0
"""Frames further apart, such as a dataset's stills, have neither jitter nor ids to keep."""
# The median size of the second differences of white noise with a standard deviation of one.
NOISE_GAIN = 0.6745 * math.sqrt(6)


class Metric(BaseModel, allow_inf_nan=False):
    value: float
    unit: str = ""
    better: Literal["higher", "lower", "neither"] = "neither"
    resolution: float = 0.0

    def __str__(self) -> str:
        number = f"{self.value:.3f}" if self.better == "higher" else f"{round(self.value, 5):.4g}"
        return with_unit(number, self.unit)


class Run(BaseModel):
    """The contents of metrics.json."""

    format: Literal[1]
    pipeline: str
    input: str
    source: str
    frames: int
    truth: list[str]
    notes: list[str]
    metrics: dict[str, Metric]
    """The same for every run over the same frames with the same settings."""
    timing: dict[str, Metric]
    camera: dict[str, Any]
    settings: dict[str, Any]


class Change(NamedTuple):
    name: str
    before: Metric
    after: Metric | None
    regressed: bool


def summarise(series: Series) -> dict[str, Metric]:
    """Only what the run had the data for."""
    kinds = _figures, motion_figures, departure_figures, road_user_figures, free_space_figures
    figures = (figure for figures_of in kinds for figure in figures_of(series))
    return {
        name: Metric(value=value, unit=unit, better=better, resolution=resolution)
        for name, value, unit, better, resolution in figures
        if math.isfinite(value)
    }


def timing(series: Series, seconds: float) -> dict[str, Metric]:
    median, slow = np.percentile(series["latency"], [50, 95]).tolist()
    return {
        "latency_median": Metric(value=median, unit="ms", better="lower", resolution=0.5),
        "latency_p95": Metric(value=slow, unit="ms", better="lower", resolution=1.0),
        "replay_speed": Metric(value=series["time"][-1] / seconds, unit="× real time"),
    }


def load_run(path: Path) -> Run:
    path = path / METRICS_FILE if path.is_dir() else path
    with path.open("rb") as file:
        try:
            return Run.model_validate_json(file.read(MAX_FILE_BYTES).decode("utf-8-sig", "replace"))
        except ValidationError as error:
            fault = error.errors()[0]
            cause = " ".join([*map(str, fault["loc"]), fault["msg"]])
            raise LanewayError(f"{path} is not the metrics of `laneway eval bag`: {cause}") from None


def compare(baseline: Run, candidate: Run, tolerance: float, with_timing: bool) -> list[Change]:
    """`tolerance` is a fraction of each baseline error, or of what a score falls short of being perfect."""
    if baseline.pipeline != candidate.pipeline:
        raise LanewayError(f"one run is of {baseline.pipeline} and the other of {candidate.pipeline}")
    if baseline.frames != candidate.frames:
        raise LanewayError(f"the runs are not of one input: {baseline.frames} and {candidate.frames} frames")
    before, after = ({**run.metrics, **(run.timing if with_timing else {})} for run in (baseline, candidate))
    return [
        Change(name, metric, after.get(name), _regressed(metric, after.get(name), tolerance))
        for name, metric in before.items()
    ]


def _regressed(before: Metric, after: Metric | None, tolerance: float) -> bool:
    if before.better == "neither":
        return False
    if after is None:
        return True
    was, now = before.value, after.value
    if before.better == "higher" and before.unit:  # Not a share, so there is no perfect score.
        return was - now > max(tolerance * was, before.resolution)
    if before.better == "higher":
        was, now = 1 - was, 1 - now
    return now - was > max(tolerance * was, before.resolution)


def _figures(series: Series) -> Iterator[Figure]:
    yield "availability", mean(series["available"]), "", "higher", SHARE_RESOLUTION
    if "state_valid" in series:
        yield "lane_state_availability", mean(series["state_valid"]), "", "higher", SHARE_RESOLUTION
    if "hits" in series:
        hits, false, missed = (np.nansum(series[name]) for name in ("hits", "false", "missed"))
        scores = precision_recall_f1(np.array([[hits, hits + false, hits + missed]])).tolist()
        for name, score in zip(("precision", "recall", "f1"), scores, strict=True):
            yield f"lane_{name}", score, "", "higher", SHARE_RESOLUTION
    continuous = percentile(np.diff(series["time"]), 50) <= LONGEST_PERIOD_S
    if continuous and "id_changes" in series:
        yield "ego_id_changes", float(np.nansum(series["id_changes"])), "", "lower", 1
    for name, (_, unit, resolution) in QUANTITIES.items():
        if f"{name}_error" in series:
            errors = np.abs(known(series[f"{name}_error"]))
            yield f"{name}_rmse", math.sqrt(mean(errors**2)), unit, "lower", resolution
            yield f"{name}_error_p95", percentile(errors, 95), unit, "lower", resolution
        if f"{name}_is_covered" in series:
            yield (
                f"{name}_within_2_stddev",
                mean(series[f"{name}_is_covered"]),
                "",
                "higher",
                SHARE_RESOLUTION,
            )
        if continuous and name in series:
            # A median, so that the step at a lane change is not taken for jitter.
            steps = np.abs(known(np.diff(series[name], 2)))
            jitter = percentile(steps, 50) / NOISE_GAIN
            yield f"{name}_jitter", jitter, unit, "lower", resolution / JITTER_RESOLUTION_DIVISOR
    if "steering_angle_error" in series:
        scored = np.isfinite(series["steering_angle_error"])
        ours, theirs = series["steering_angle"][scored], series["true_steering_angle"][scored]
        yield "steering_straight_rmse", math.sqrt(mean(theirs**2)), "°", "neither", 0
        if len(ours) > 1 and np.ptp(ours) > 0 and np.ptp(theirs) > 0:
            yield (
                "steering_correlation",
                float(np.corrcoef(ours, theirs)[0, 1]),
                "",
                "higher",
                SHARE_RESOLUTION,
            )
