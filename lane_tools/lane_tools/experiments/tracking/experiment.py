"""Runs the trials, keeping each score so that an interrupted run loses one drive at most."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from lane_core.errors import LanewayError
from lane_core.files import atomic_path
from lane_core.model_file import find_model
from lane_core.pipeline import Frame
from lane_perception.detector import SHIPPED_MODELS
from lane_perception.pipeline import LanePipeline, LaneSettings
from lane_tools.batch import with_progress
from lane_tools.experiments.tracking.scores import Score, score_drive, summarise
from lane_tools.experiments.tracking.trials import TrackingTrial
from lane_tools.results import write_json

SCORES = TypeAdapter(Score)


def run_experiment(trials: Sequence[TrackingTrial], settings: LaneSettings, out: Path) -> dict[str, float]:
    pipeline = LanePipeline(settings)
    # Scores are filed under the weights that made them, so that a retrained model starts afresh.
    weights = find_model(settings.detector.model, SHIPPED_MODELS, ".onnx").read_bytes()
    folder = out / f"model-{hashlib.sha256(weights).hexdigest()[:12]}"
    folder.mkdir(parents=True, exist_ok=True)
    scores = [_score(trial, pipeline, folder) for trial in with_progress(trials, len(trials), "drives")]
    figures = summarise(scores)
    names = [trial.name for trial in trials]
    write_json(
        folder / "summary.json", {"figures": figures, "settings": settings.model_dump(), "drives": names}
    )
    return figures


def _score(trial: TrackingTrial, pipeline: LanePipeline, folder: Path) -> Score:
    path = folder / f"{trial.name}.json"
    if path.exists():
        try:
            return SCORES.validate_json(path.read_bytes())
        except ValidationError:
            raise LanewayError(f"{path} is not a drive's score: delete it, or choose another --out") from None
    drive = trial.drive()
    camera = trial.told(drive.camera)
    pipeline.reset()
    steps = (
        (shot, pipeline.process(Frame(shot.image, shot.stamp, camera=camera))) for shot in drive.frames()
    )
    score = score_drive(trial.kind, steps)
    with atomic_path(path) as partial:
        partial.write_bytes(SCORES.dump_json(score))
    return score
