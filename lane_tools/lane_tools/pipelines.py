"""The table of pipelines, which the commands, replay and the benchmarks read.

Code is named in it as "module:name", so that a command imports only the pipeline that it runs.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class PipelineEntry:
    name: str
    """Of its result files, and for `eval bag --pipeline`."""
    command: str
    node: str
    """The name under which the live node publishes its markers and overlay."""
    pipeline: str
    settings: str
    scorer: str
    """What `eval bag` measures in each frame."""
    world: Literal["road", "taxiway"]
    """The rendered scenes that it is timed on."""
    model_setting: str | None = None
    """The setting that --model stands for."""
    needs_camera: bool = True
    """Whether its results are the poorer while the camera is unknown."""
    closing_files: Mapping[str, Callable[[Any], str | None]] = field(default_factory=dict)
    """Further files of a run, each with the way from the last result to its text, if it has one."""


def _calibrated_camera(result: Any) -> str | None:
    from lane_core.camera_file import camera_yaml

    return camera_yaml(result.camera) if result.camera and result.calibration.status == "calibrated" else None


PIPELINES = {
    entry.name: entry
    for entry in (
        PipelineEntry(
            name="lanes",
            command="lanes",
            node="lane_detector",
            pipeline="lane_perception.pipeline:LanePipeline",
            settings="lane_perception.pipeline:LaneSettings",
            scorer="lane_tools.scorers:LaneScorer",
            world="road",
            model_setting="detector.model",
            closing_files={"camera_calibrated.yaml": _calibrated_camera},
        ),
        PipelineEntry(
            name="taxiway",
            command="taxiway",
            node="taxiway_detector",
            pipeline="taxiway_scene.pipeline:TaxiwayPipeline",
            settings="taxiway_scene.pipeline:TaxiwaySettings",
            scorer="lane_tools.scorers:TaxiwayScorer",
            world="taxiway",
        ),
        PipelineEntry(
            name="steering",
            command="steer",
            node="steering",
            pipeline="steering_control.pipeline:SteeringPipeline",
            settings="steering_control.pipeline:SteeringSettings",
            scorer="lane_tools.scorers:SteeringScorer",
            world="road",
            model_setting="model",
            needs_camera=False,
        ),
    )
}
