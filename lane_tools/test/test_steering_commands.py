import json
import signal
import subprocess

import numpy as np
import pytest
from in_process import laneway
from websockets.sync.client import connect

from lane_core.camera import Camera
from lane_core.errors import LanewayError
from lane_core.sources import open_source
from lane_sim.closed_loop import keep_lane
from lane_sim.rendering.world import Look
from lane_sim.roads.layout import Road
from lane_sim.roads.scenery import road_world
from lane_sim.roads.tracks import DrivingTrack, make_track
from lane_tools import LANEWAY
from lane_tools.experiments.steering.lane_keeping import KeepingTrial, drive, run_trials
from steering_control.logs.reader import read_log
from steering_control.overlay import SKETCH_CAMERA
from steering_control.pipeline import SteeringModel


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    folder = tmp_path_factory.mktemp("expert")
    laneway("sim", "expert", "--tracks", 1, "--out", folder)
    return folder


def test_steer_answers_every_row_of_a_log_with_the_drivers_sign_and_units(log, tmp_path):
    laneway("steer", log, "--out", tmp_path, "--saliency", "--model", "sim")
    lines = [json.loads(line) for line in (tmp_path / "steering.jsonl").read_text().splitlines()]
    driven = read_log(log)
    assert [line["source"] for line in lines] == [path.name for path in driven.centre]
    assert [line["steering_angle"] for line in lines] == pytest.approx(driven.angles, abs=0.01)
    assert [line["speed"] for line in lines] == pytest.approx(driven.speeds, abs=2.5)
    assert len(list(open_source(tmp_path / "steering_overlay.mp4"))) == 30


def test_eval_scores_the_end_of_a_log(log):
    scores = json.loads(laneway("eval", "steering", log / "driving_log.csv", "--last", 0.7, "--model", "sim"))
    assert (scores["model"], scores["frames"]) == ("sim", 21)
    assert scores["rmse"] < scores["straight_rmse"] / 3


def test_a_recording_is_not_overwritten_unasked(log):
    with pytest.raises(LanewayError, match="--overwrite"):
        laneway("sim", "expert", "--tracks", 1, "--out", log)


def test_a_trained_model_keeps_its_camera_and_is_not_overwritten(log, tmp_path):
    pytest.importorskip("torch", reason="the train extra is not installed")
    command = ["train", "steering", log, "--out", tmp_path, "--variant", "lecture", "--epochs", 1]
    with pytest.raises(LanewayError, match="no setting 'crop'"):
        laneway(*command, "--set", "crop=0.5")
    laneway(*command, "--set", "epoch_size=32", "--set", "top=0.5")
    view = SteeringModel(str(tmp_path / "model.onnx")).view
    assert (view.top, view.camera.mount.height) == (0.5, 1.4)
    with pytest.raises(LanewayError, match="--resume"):
        laneway(*command)


@pytest.mark.parametrize(
    ("driver", "family", "ending"),
    [
        ("sim", "gentle", "held"),
        ("sim", "winding", "held"),
        ("road", "winding", "held"),
        ("follower", "winding", "held"),
        ("straight", "gentle", "departed"),
    ],
)
def test_closed_loop(driver, family, ending):
    outcome = drive(KeepingTrial(driver=driver, family=family, seconds=10), seed=0)
    assert outcome.ending == ending
    assert outcome.distance > 7 * outcome.seconds


def test_the_sim_model_drives_with_a_camera_that_it_never_saw():
    model, lorry = SteeringModel("sim"), Camera.from_fov((480, 270), 110, height=2.2, pitch_deg=12)
    outcome = keep_lane(
        make_track("winding", 1, 400), lambda frame, _: model.predict(frame.image, lorry), lorry, 15
    )
    assert outcome.ending == "held" and outcome.largest_offset < 0.3


def test_the_udacity_model_stays_on_a_road_as_wide_as_the_lakes():
    model, road = SteeringModel("udacity"), Road.along(make_track("gentle", 0, 500).road.centre, 1, 0, 8.0)
    track = DrivingTrack(road, road_world(road, np.random.default_rng(0)), Look())
    assert (
        keep_lane(track, lambda frame, _: (model.predict(frame.image)[0], 9.0), SKETCH_CAMERA, 30).ending
        == "held"
    )


def test_trials_resume_and_refuse_the_results_of_another(tmp_path):
    results, trial = tmp_path / "driving.json", KeepingTrial(driver="straight", seconds=30)
    first = next(run_trials(trial, 3, results))
    assert len(json.loads(results.read_text())["outcomes"]) == 1
    assert list(run_trials(trial, 3, results, jobs=2)) == [first, drive(trial, 1), drive(trial, 2)]
    with pytest.raises(LanewayError, match="other results"):
        laneway("eval", "driving", "--out", results)


def test_the_study_runs_end_to_end_and_is_not_done_twice(tmp_path):
    pytest.importorskip("torch", reason="the train extra is not installed")
    command = ["eval", "steering-study", "--out", tmp_path, "--tracks", 1, "--epoch-size", 8, "--runs", 2]
    printed = laneway(*command, "--epochs", 1)
    report = json.loads((tmp_path / "study.json").read_text())
    assert list(report["validation_loss"]) == ["nvidia", "model1", "model2", "model3"]
    assert [len(times["seconds"]) for times in report["lane_keeping"].values()] == [2, 2]
    trained = (tmp_path / "model3" / "model.onnx").stat().st_mtime_ns
    assert printed.endswith(laneway(*command, "--epochs", 1))
    assert (tmp_path / "model3" / "model.onnx").stat().st_mtime_ns == trained
    with pytest.raises(LanewayError, match="another size"):
        laneway(*command, "--epochs", 2)


def test_the_paired_test_matches_students_sleep_data():
    pytest.importorskip("torch", reason="the train extra is not installed")
    from lane_tools.experiments.steering.study import paired_test

    first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
    test = paired_test(first, [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4])
    assert (test["mean_difference"], test["t"], test["p"]) == pytest.approx(
        (1.58, 4.0621, 0.002833), rel=1e-3
    )


def test_udacity_listens_on_loopback_and_stops_with_a_simulator_connected():
    command = [*LANEWAY, "udacity", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split(" on ")[1].split(";")[0]
            assert address.startswith("127.0.0.1:")
            with connect(f"ws://{address}/socket.io/?EIO=4&transport=websocket", proxy=None) as simulator:
                assert simulator.recv(30).startswith("0{")
                server.send_signal(signal.SIGTERM)
                assert server.wait(30) == 0
        finally:
            server.kill()
