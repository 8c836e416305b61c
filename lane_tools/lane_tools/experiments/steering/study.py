"""The experiment of Wang et al. (2019): does dropout lower the loss and lengthen lane keeping?"""

import json
import warnings
from functools import cache
from pathlib import Path

import numpy as np
from scipy import stats

from lane_core.errors import LanewayError
from lane_core.pipeline import Fields
from lane_tools.experiments.steering.demonstrations import LOG_FILE, ROWS_PER_TRACK, record_log
from lane_tools.experiments.steering.lane_keeping import KeepingTrial, run_trials
from lane_tools.results import write_json
from steering_control.training.loop import HISTORY_FILE, MODEL_FILE, plot_losses, train
from steering_control.training.settings import TrainingSettings, Variant
from steering_control.training.training_set import DriveReader, TrainingSet

VARIANTS: tuple[Variant, ...] = ("nvidia", "model1", "model2", "model3")
RIVALS = ("nvidia", "model3")
REPORT_FILE, PLOT_FILE = "study.json", "study.png"
# A side wind grows until the vehicle leaves its lane, so that every run gives a time.
GUST_GROWTH, LONGEST_RUN_S = 2e-4, 400.0


def run_study(folder: Path, tracks: int, epochs: int, epoch_size: int, runs: int) -> Fields:
    """Train on winding tracks and drive gentle ones. Whatever `folder` already holds is not done again."""
    log = folder / "demonstrations" / LOG_FILE
    other_size = LanewayError(f"{folder} holds a study of another size: choose another --out")
    if not log.exists():
        record_log(log.parent, "winding", tracks)
    if len(log.read_bytes().splitlines()) != tracks * ROWS_PER_TRACK:
        raise other_size

    @cache
    def lessons() -> TrainingSet:
        return DriveReader().gather([log])

    histories = {}
    for variant in VARIANTS:
        # As in the paper, there is no batch normalisation.
        recipe = TrainingSettings.checked(
            {"variant": variant, "batch_norm": False, "epochs": epochs, "epoch_size": epoch_size}
        )
        history_file = folder / variant / HISTORY_FILE
        if not history_file.exists():
            train(*lessons(), recipe, folder / variant, resume=True)
        saved = json.loads(history_file.read_bytes())
        if saved["recipe"] != recipe.model_dump():
            raise other_size
        histories[str(variant)] = saved["epochs"]
    plot_losses(histories, folder / PLOT_FILE)
    times = {name: _lane_keeping_times(folder / name, runs) for name in RIVALS}
    report = {
        "validation_loss": {name: history[-1]["validation"] for name, history in histories.items()},
        "lane_keeping": times,
        "paired_t_test": paired_test(*(times[name]["seconds"] for name in RIVALS)),
    }
    write_json(folder / REPORT_FILE, report)
    return report


def paired_test(baseline: list[float], rival: list[float]) -> Fields:
    """A positive difference means that the rival kept its lane longer."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # Equal times give NaN, which is the right answer.
        test = stats.ttest_rel(rival, baseline)
        interval = list(test.confidence_interval())
    difference = float(np.mean(rival) - np.mean(baseline))
    return {"mean_difference": difference, "interval_95": interval, "t": test.statistic, "p": test.pvalue}


def _lane_keeping_times(folder: Path, runs: int) -> Fields:
    trial = KeepingTrial(driver=str(folder / MODEL_FILE), seconds=LONGEST_RUN_S, gust_growth=GUST_GROWTH)
    outcomes = list(run_trials(trial, runs, folder / "driving.json"))
    seconds = [outcome.seconds for outcome in outcomes]
    departures = sum(outcome.ending == "departed" for outcome in outcomes)
    return {"mean": float(np.mean(seconds)), "departures": departures, "seconds": seconds}
