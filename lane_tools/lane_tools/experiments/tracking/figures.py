"""The figures over many drives. A kind that was not driven has none."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

import numpy as np

from lane_tools.experiments.tracking import Kind
from lane_tools.experiments.tracking.scores import FAR_POINT_M, KNOCK_ALLOWANCE_S, Score
from lane_tools.experiments.tracking.trials import KNOCK_TIME_S

Figures: TypeAlias = dict[str, float]
Scores: TypeAlias = Sequence[Score]

KNOWN_CAMERA_KINDS = ("centred", "drift", "lane_change")


def summarise(scores: Scores) -> Figures:
    """Figures with no kind in their name are of plain roads with the right camera."""
    figures: Figures = {}
    if known := [score for score in scores if score.kind in KNOWN_CAMERA_KINDS]:
        figures |= _state(known) | _boundaries(known)
    for kind, figures_of in PLAIN_FIGURES.items():
        if drives := [score for score in scores if score.kind == kind]:
            figures |= figures_of(drives)
    for kind, parts in HARD_FIGURES.items():
        if drives := [score for score in scores if score.kind == kind]:
            figures |= {f"{kind}: {name}": value for part in parts for name, value in part(drives).items()}
    return figures | {f"all: {name}": value for name, value in (_honesty(scores) | _motion(scores)).items()}


def _state(scores: Scores) -> Figures:
    offsets = [error for score in scores for error in score.offset_errors]
    headings = [error for score in scores for error in score.heading_errors_deg]
    return {
        "frames with a valid state, %": _percent(len(offsets), sum(score.frames for score in scores)),
        "offset error, 95th percentile, m": _size(offsets, 95),
        "heading error, 95th percentile, deg": _size(headings, 95),
    }


def _worst_offset(scores: Scores) -> Figures:
    return {"offset error, worst, m": _size(error for score in scores for error in score.offset_errors)}


def _boundaries(scores: Scores) -> Figures:
    count = sum(score.ego_boundaries for score in scores)
    return {
        "ego boundaries with the right position, %": _percent(sum(s.right_positions for s in scores), count),
        "ego boundaries with the right marking, %": _percent(sum(s.right_markings for s in scores), count),
        "ego boundaries with the right colour, %": _percent(sum(s.right_colors for s in scores), count),
        "ego id changes": sum(score.id_changes for score in scores),
    }


def _calibration(scores: Scores) -> Figures:
    return {
        "pitch error after 10 s, worst, deg": _size(score.pitch_error_deg for score in scores),
        "yaw error after 10 s, median, deg": _size((score.yaw_error_deg for score in scores), 50),
    }


def _drifts(scores: Scores) -> Figures:
    leads = [score.warning_lead for score in scores]
    return {
        "drifts warned before the crossing, %": _percent(sum(lead > 0 for lead in leads), len(leads)),
        "warning lead, median, s": _size(leads, 50),
    }


def _centred(scores: Scores) -> Figures:
    return {
        "centred driving, minutes": sum(score.seconds for score in scores) / 60,
        "warnings in centred driving": sum(score.warnings for score in scores),
    }


def _bends(scores: Scores) -> Figures:
    errors = [error for score in scores for error in score.radius_errors]
    return {
        "valid in the full bend, %": _percent(len(errors), sum(score.bend_frames for score in scores)),
        "radius error, 95th percentile, %": 100 * _size(errors, 95),
    }


def _far_points(scores: Scores) -> Figures:
    errors, where = [error for score in scores for error in score.far_errors], f"at {FAR_POINT_M:g} m"
    return {
        f"ego boundaries seen {where}, %": _percent(len(errors), 2 * sum(s.far_frames for s in scores)),
        f"sideways error {where}, 95th percentile, m": _size(errors, 95),
    }


def _knocks(scores: Scores) -> Figures:
    """A knock that finds the camera not yet calibrated counts as unnoticed."""
    delays = [
        min(
            (time - KNOCK_TIME_S for time in score.calibration_lost_at if time >= KNOCK_TIME_S),
            default=math.inf,
        )
        for score in scores
    ]
    prompt = sum(round(delay, 6) <= KNOCK_ALLOWANCE_S for delay in delays)
    return {
        f"noticed within {KNOCK_ALLOWANCE_S:g} s, %": _percent(prompt, len(delays)),
        "time until noticed, worst, s": max(delays),
        **_mount_error(scores),
    }


def _mount_error(scores: Scores) -> Figures:
    return {
        "pitch error at the end, worst, deg": _size(score.pitch_error_deg for score in scores),
        "yaw error at the end, worst, deg": _size(score.yaw_error_deg for score in scores),
    }


def _false_alarms(scores: Scores) -> Figures:
    return {
        "warnings": sum(score.warnings for score in scores),
        "calibrations lost": sum(len(score.calibration_lost_at) for score in scores),
    }


def _no_paint(scores: Scores) -> Figures:
    marked, frames = sum(score.marked_frames for score in scores), sum(score.frames for score in scores)
    return {
        "warnings": sum(score.warnings for score in scores),
        "frames with a solid or dashed line, %": _percent(marked, frames),
    }


def _standstill(scores: Scores) -> Figures:
    speeds = [error for score in scores for error in score.speed_errors]
    return {"valid motions that read zero, %": _percent(speeds.count(0), len(speeds))}


def _honesty(scores: Scores) -> Figures:
    valid = sum(len(score.offset_errors) for score in scores)
    counts = np.sum([score.within_two_stddevs for score in scores], axis=0).tolist()
    return {
        f"{name} within two standard deviations, %": _percent(count, valid)
        for name, count in zip(("offsets", "headings", "curvatures"), counts, strict=True)
    }


def _motion(scores: Scores) -> Figures:
    speeds = [error for score in scores for error in score.speed_errors]
    yaw_rates = [error for score in scores for error in score.yaw_rate_errors]
    return {
        "frames with a valid motion, %": _percent(len(speeds), sum(score.frames for score in scores)),
        "speed error, median, %": 100 * _size(speeds, 50),
        "speed error, 90th percentile, %": 100 * _size(speeds, 90),
        "yaw rate error, 95th percentile, rad/s": _size(yaw_rates, 95),
    }


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else math.nan


def _size(errors: Iterable[float], percentile: float = 100) -> float:
    sizes = np.abs(list(errors))
    return float(np.percentile(sizes, percentile)) if len(sizes) else math.nan


PLAIN_FIGURES: dict[Kind, Callable[[Scores], Figures]] = {
    "calibration": _calibration,
    "drift": _drifts,
    "centred": _centred,
}
HARD_FIGURES: dict[Kind, Sequence[Callable[[Scores], Figures]]] = {
    "hairpin": (_state, _worst_offset, _bends, _false_alarms),
    "scale": (_state, _worst_offset, _bends, _false_alarms),
    "exit": (_state, _worst_offset, _false_alarms),
    "bounce": (_state, _far_points, _false_alarms),
    "knock": (_knocks, _far_points),
    "parked": (_mount_error, _standstill),
    "seams": (_no_paint,),
    "hills": (_state, _far_points, _false_alarms),
    "traffic": (_state, _worst_offset, _false_alarms),
}
