"""Runs the trials, keeping each score so that an interrupted run loses one drive at most."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from lane_core.pipeline import Fields
from lane_perception.detector import LaneDetector
from lane_perception.pipeline import LanePipeline, LaneSettings
from lane_tools.batch import with_progress
from lane_tools.experiments.resume import Experiment
from lane_tools.experiments.tracking.figures import summarise
from lane_tools.experiments.tracking.scores import Score, score_drive
from lane_tools.experiments.tracking.trials import TrackingTrial


def run_experiment(trials: Sequence[TrackingTrial], settings: LaneSettings, out: Path) -> dict[str, float]:
    detector = LaneDetector(settings.detector)
    experiment = Experiment("eval tracking", {"setting": settings.model_dump()}, [settings.detector.model])
    folder = out / f"model-{experiment.key}"
    scores = [
        Score(**experiment.once(folder / f"{trial.name}.json", partial(_score, trial, settings, detector)))
        for trial in with_progress(trials, len(trials), "drives")
    ]
    figures = summarise(scores)
    names = [trial.name for trial in trials]
    experiment.save(
        folder / "summary.json", {"figures": figures, "settings": settings.model_dump(), "drives": names}
    )
    return figures


def _score(trial: TrackingTrial, settings: LaneSettings, detector: LaneDetector) -> Fields:
    pipeline = LanePipeline(trial.settings(settings), detector)
    return asdict(
        score_drive(trial.kind, ((truth, pipeline.process(frame)) for truth, frame in trial.frames()))
    )
