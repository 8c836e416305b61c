"""Runs the trials, keeping each score so that an interrupted run loses one drive at most."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from lane_core.pipeline import Fields, Frame
from lane_perception.pipeline import LanePipeline, LaneSettings
from lane_tools.batch import with_progress
from lane_tools.experiments.resume import Experiment
from lane_tools.experiments.tracking.scores import Score, score_drive, summarise
from lane_tools.experiments.tracking.trials import TrackingTrial


def run_experiment(trials: Sequence[TrackingTrial], settings: LaneSettings, out: Path) -> dict[str, float]:
    pipeline = LanePipeline(settings)
    experiment = Experiment("eval tracking", {"setting": settings.model_dump()}, [settings.detector.model])
    folder = out / f"model-{experiment.key}"
    scores = [
        Score(**experiment.once(folder / f"{trial.name}.json", partial(_score, trial, pipeline)))
        for trial in with_progress(trials, len(trials), "drives")
    ]
    figures = summarise(scores)
    names = [trial.name for trial in trials]
    experiment.save(
        folder / "summary.json", {"figures": figures, "settings": settings.model_dump(), "drives": names}
    )
    return figures


def _score(trial: TrackingTrial, pipeline: LanePipeline) -> Fields:
    drive = trial.drive()
    camera = trial.told(drive.camera)
    pipeline.reset()
    steps = (
        (rendered, pipeline.process(Frame(rendered.image, rendered.stamp, camera=camera)))
        for rendered in drive.frames()
    )
    return asdict(score_drive(trial.kind, steps))
