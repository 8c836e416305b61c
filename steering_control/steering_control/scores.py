"""How closely a network's angles follow a driver's."""

import logging
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Array
from lane_core.camera_settings import CameraSettings
from lane_core.sources import image_sequence
from steering_control.logs.driving_log import DrivingLog
from steering_control.pipeline import SteeringPipeline
from steering_control.training.recordings import moving_average

AVERAGED_FRAMES = 9
"""A driver's corrections come in pulses, which are averaged out for the correlation."""

logger = logging.getLogger(__name__)


class Agreement(NamedTuple):
    frames: int
    correlation: float
    """With the driver's averaged angle. NaN if either never changes."""
    rmse: float
    """From the driver's own angle, in road-wheel radians."""
    straight_rmse: float
    """The same, for always steering straight."""


def score_log(
    pipeline: SteeringPipeline, log: DrivingLog, camera: CameraSettings, last: float = 1.0
) -> Agreement:
    """Over the `last` fraction of the driven rows. Those whose image cannot be read are left out."""
    driven = log.driven_rows()
    rows = driven[-max(round(last * len(driven)), 1) :].tolist()
    # Each frame is stamped with its row, which tells the rows that could be read.
    source = image_sequence([log.centre[row] for row in rows], rows, log.rig(camera))
    stills = (replace(frame, still=True) for frame in source)
    predicted = {int(frame.stamp): pipeline.process(frame).steering_angle for frame in stills}
    if skipped := len(rows) - len(predicted):
        logger.warning("%d of %d rows were not scored: %s", skipped, len(rows), source.faults)
    return agreement(np.array(list(predicted.values())), log.angles[list(predicted)])


def agreement(predicted: Array, driven: Array) -> Agreement:
    averaged = moving_average(driven, np.ones(AVERAGED_FRAMES))
    varies = np.ptp(predicted) > 0 and np.ptp(driven) > 0 and np.ptp(averaged) > 0
    correlation = float(np.corrcoef(predicted, averaged)[0, 1]) if varies else np.nan
    rmse, straight = (float(np.sqrt(np.mean(np.square(errors)))) for errors in (predicted - driven, driven))
    return Agreement(len(driven), correlation, rmse, straight)
