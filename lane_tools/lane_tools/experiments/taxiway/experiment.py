"""Renders and scores each condition, keeping its figures so that an interrupted run resumes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lane_core.camera import Camera
from lane_core.pipeline import Fields, Frame
from lane_sim.airfields.apt_dat import read_apt_dat
from lane_sim.airfields.layout import Airfield
from lane_sim.airfields.scenes import AirfieldScene, Condition, airfield_scene
from lane_tools.batch import with_progress
from lane_tools.experiments.resume import Experiment
from lane_tools.experiments.taxiway.scores import Scores
from taxiway_scene.maps.top_view import TopView
from taxiway_scene.pipeline import TaxiwayPipeline


@dataclass(frozen=True)
class Scenes:
    """Generated airfields, alternating with views of a real layout if `apt_dat` names one."""

    camera: Camera
    first_seed: int = 0
    apt_dat: Path | None = None
    airport: str | None = None

    @cached_property
    def _layout(self) -> Airfield | None:
        return read_apt_dat(self.apt_dat, self.airport) if self.apt_dat else None

    def layout(self, seed: int) -> Airfield | None:
        """None for a generated one."""
        real = self._layout  # Read for any seed, so that a bad file is refused before any work.
        return real if seed % 2 else None

    def render(self, condition: Condition, count: int) -> Iterator[AirfieldScene]:
        for seed in with_progress(range(self.first_seed, self.first_seed + count), count, condition):
            yield airfield_scene(self.camera, seed, condition, self.layout(seed))


def score_condition(
    scenes: Scenes, condition: Condition, count: int, folder: Path, overwrite: bool
) -> Fields:
    """The figures under `summary` and `by_range`, from `folder` if the same run left them there."""
    files = [scenes.apt_dat] if scenes.apt_dat else []
    run = f"{count} of {scenes}"
    experiment = Experiment("eval taxiway", {"set of scenes": run}, files, overwrite)
    return experiment.once(
        folder / f"{condition}.json", lambda: {"run": run, **_score(scenes, condition, count)}
    )


def _score(scenes: Scenes, condition: Condition, count: int) -> Fields:
    pipeline, scores = TaxiwayPipeline(), Scores(scenes.camera, TopView(scenes.camera).range)
    for truth in scenes.render(condition, count):
        pipeline.reset()
        scores.add(truth, pipeline.process(Frame(truth.image, camera=scenes.camera)))
    return {"summary": scores.summary(), "by_range": scores.by_range()}
