"""The experiment of Wang et al. (2019): does dropout lower the loss and lengthen lane keeping?"""

import warnings
from functools import cache, partial
from pathlib import Path

import numpy as np
from scipy import stats

from lane_core.outputs import Outputs
from lane_core.pipeline import Fields
from lane_core.vehicle import CAR
from lane_tools.experiments.resume import Experiment
from lane_tools.experiments.steering.demonstrations import LOG_FILE, record_log
from lane_tools.experiments.steering.lane_keeping import KeepingTrial, run_trials
from lane_tools.results import write_json
from steering_control.training.loop import MODEL_FILE, plot_losses, train
from steering_control.training.settings import TrainingSettings, Variant
from steering_control.training.training_set import DriveReader, TrainingSet

COMMAND = "eval steering-study"
VARIANTS: tuple[Variant, ...] = ("nvidia", "model1", "model2", "model3")
RIVALS = ("nvidia", "model3")
REPORT_FILE, PLOT_FILE = "study.json", "study.png"
# A side wind grows until the vehicle leaves its lane, so that every run gives a time.
GUST_GROWTH, LONGEST_RUN_S = 2e-4, 400.0


def run_study(folder: Path, tracks: int, epochs: int, epoch_size: int, runs: int) -> Fields:
    """Train on winding tracks and drive gentle ones. Whatever `folder` already holds is not done again."""
    outputs = Outputs(COMMAND, folder, [REPORT_FILE, PLOT_FILE], overwrite=True)
    outputs.check()
    experiment = Experiment(COMMAND, {"size": [tracks, epochs, epoch_size]})
    demonstrations = folder / "demonstrations"

    def record() -> Fields:
        record_log(demonstrations, "winding", tracks, overwrite=True)
        return {}

    @cache
    def training_set() -> TrainingSet:
        return DriveReader(wheelbase=CAR.wheelbase).gather([demonstrations / LOG_FILE])

    def trained(variant: Variant) -> Fields:
        # As in the paper, there is no batch normalisation.
        settings = TrainingSettings.checked(
            {"variant": variant, "batch_norm": False, "epochs": epochs, "epoch_size": epoch_size}
        )
        return {"epochs": train(*training_set(), settings, folder / variant, resume=True)}

    experiment.once(folder / "demonstrations.json", record)
    histories = {
        str(variant): experiment.once(folder / f"{variant}.json", partial(trained, variant))["epochs"]
        for variant in VARIANTS
    }
    times = {name: _lane_keeping_times(folder / name, runs) for name in RIVALS}
    report = {
        "validation_loss": {name: history[-1]["validation"] for name, history in histories.items()},
        "lane_keeping": times,
        "paired_t_test": paired_test(*(times[name]["seconds"] for name in RIVALS)),
    }
    with outputs.writing() as stage:
        write_json(stage / REPORT_FILE, report)
        plot_losses(histories, stage / PLOT_FILE)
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
