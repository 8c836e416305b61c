"""`laneway lanes`."""

from typing import TYPE_CHECKING, Annotated

import typer

from lane_tools.app import app
from lane_tools.options import Batch, option_groups

if TYPE_CHECKING:
    from lane_perception.result import LaneResult


@app.command()
@option_groups
def lanes(
    batch: Batch,
    model: Annotated[
        str | None, typer.Option(metavar="NAME|PATH", help="A shipped model, such as erf, or your own file.")
    ] = None,
) -> None:
    """Find the lane boundaries in images, a video or a bag."""
    from lane_perception.pipeline import LanePipeline, LaneSettings
    from lane_tools.batch import run_batch

    settings = batch.settings(LaneSettings, detector={"model": model} if model else None)
    run_batch(
        batch, "lanes", LanePipeline, settings, summaries={"camera_calibrated.yaml": _calibrated_camera}
    )


def _calibrated_camera(result: "LaneResult") -> str | None:
    from lane_core.camera_file import camera_yaml

    return camera_yaml(result.camera) if result.camera and result.calibration.status == "calibrated" else None
