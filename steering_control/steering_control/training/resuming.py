"""Tells whether a checkpoint is of the run that is asked to go on from it."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lane_core.training import CHECKPOINT
from steering_control.training.recordings import Recording
from steering_control.training.settings import Profile, TrainingSettings

FIXED_SETTINGS = {"variant", "batch_norm", "epoch_size", "batch_size", "learning_rate", "validation"}


def fingerprint(recordings: Sequence[Recording], profile: Profile, recipe: TrainingSettings) -> str:
    """Of what may not change on resuming."""
    digest = hashlib.sha256(
        (profile.model_dump_json() + recipe.model_dump_json(include=FIXED_SETTINGS)).encode()
    )
    for recording in recordings:
        for values in (recording.images, recording.angles, recording.speeds):
            digest.update(np.ascontiguousarray(values).data)
    return digest.hexdigest()


def listed_run(folder: Path) -> dict[str, Any]:
    """What a checkpoint of 0.1.0 has in place of a fingerprint: its settings, profile and number of images.

    The typical angle is added, which tells other drives or another wheelbase. Empty for any other checkpoint.
    """
    try:
        saved = torch.load(folder / CHECKPOINT, map_location="cpu", weights_only=True)
        return {**saved["steering"]["run"], "angle_scale": float(saved["state_dict"]["network.angle_scale"])}
    except Exception:  # Training itself reports a damaged file, for which torch raises unrelated kinds.
        return {}


def listed_profile(folder: Path) -> dict[str, Any]:
    """0.1.0 derived a profile as if for a full-size car. A run must end with the one that it began with."""
    return {name: value for name, value in listed_run(folder).items() if name in Profile.model_fields}
