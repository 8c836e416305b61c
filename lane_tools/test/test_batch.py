import json
import resource
import signal
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from pydantic import Field

from lane_core.bags.writer import header_fields, new_bag
from lane_core.errors import LanewayError
from lane_core.image_messages import IMAGE_TYPE, image_fields
from lane_core.images import compress, read_image
from lane_core.inference import InferenceSettings
from lane_core.pipeline import Pipeline
from lane_core.settings import Settings
from lane_core.sources import open_source
from lane_tools.batch import Job, run_batch
from lane_tools.inputs import Input, InputCamera
from lane_tools.options import Batch, changed_settings
from lane_tools.pipelines import PIPELINES


class CountingSettings(Settings):
    interrupt_at: int = Field(0, ge=0)
    name: str = ""
    inference: InferenceSettings = InferenceSettings(threads=3)


class Counting(Pipeline):
    """Answers with how many frames it has seen since its last reset."""

    def __init__(self, settings):
        self.settings, self.seen = settings, 0

    def forget_tracks(self):
        self.seen = 0

    def step(self, frame, elapsed):
        self.seen += 1
        if self.seen == self.settings.interrupt_at:
            raise KeyboardInterrupt
        record = {"seen": self.seen, "points": np.array([[0.12345, np.nan]], np.float32)}
        record["height"] = frame.camera and frame.camera.mount.height
        return SimpleNamespace(record=lambda: record, draw=lambda image: image.fill(255))


@pytest.fixture
def images(tmp_path):
    (folder := tmp_path / "images").mkdir()
    for index, suffix in enumerate([".png", ".JPG", ".bmp", ".png"]):
        (folder / f"é{index}{suffix}").write_bytes(compress(np.zeros((32, 48, 3), np.uint8), suffix))
    return folder


def run(path, out, fps=None, camera=None, changes=(), **options):
    entry, settings = replace(PIPELINES["steering"], name="count"), settings_from(*changes)
    source = Input(path, camera or InputCamera(), fps=fps)
    run_batch(Job(entry, Counting(settings), settings, source, out, **options))
    return records(out)


def records(folder):
    return [json.loads(line) for line in (folder / "count.jsonl").read_text().splitlines()]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_stills_are_treated_alone_and_each_gets_an_overlay(images, tmp_path):
    lines = run(images, tmp_path / "out")
    assert [line["seen"] for line in lines] == [1, 1, 1, 1]
    assert lines[0] == {"source": "é0.png", "stamp": 0, "seen": 1, "points": [[0.123, None]], "height": None}
    overlays = sorted((tmp_path / "out/count_overlay").iterdir())
    assert [path.name for path in overlays] == ["é0.png", "é1.JPG", "é2.bmp.jpg", "é3.png"]
    assert all(read_image(path).min() == 255 for path in overlays)


def test_a_sequence_gets_stamps_a_camera_and_a_video(images, tmp_path):
    lines = run(images, tmp_path / "out", fps=5, camera=InputCamera(fov=70, height=1.25))
    assert [(line["stamp"], line["seen"]) for line in lines] == [(0, 1), (0.2, 2), (0.4, 3), (0.6, 4)]
    assert lines[0]["height"] == 1.25
    assert [frame.image.min() > 245 for frame in open_source(tmp_path / "out/count_overlay.mp4")] == [
        True
    ] * 4
    assert json.loads((tmp_path / "out/count_settings.json").read_text())["camera"]["fov"] == 70


def test_half_a_camera_is_explained(images, tmp_path, capsys):
    assert run(images, tmp_path / "out", camera=InputCamera(fov=70), overlay=False)[0]["height"] is None
    assert "height" in capsys.readouterr().err
    assert set(contents(tmp_path / "out")) == {"count.jsonl", "count_settings.json"}


def test_a_pipeline_that_needs_the_camera_is_told_what_is_missing(images, tmp_path):
    batch = Batch(Input(images, InputCamera(height=2)), tmp_path / "out")
    with pytest.raises(LanewayError, match="Here the lens is unknown"):
        run_batch(batch.job("taxiway"))


def test_a_looping_clock_or_a_new_size_starts_afresh(tmp_path):
    with new_bag(tmp_path / "bag") as bag:
        for time, (stamp, width) in enumerate([(5, 8), (6, 8), (1, 8), (2, 8), (3, 16)]):
            fields = image_fields(np.zeros((8, width, 3), np.uint8))
            bag.write("/image", IMAGE_TYPE, {**fields, "header": header_fields(stamp * 10**9, "")}, time)
    assert [line["seen"] for line in run(tmp_path / "bag", tmp_path / "out")] == [1, 2, 1, 2, 1]


def test_results_are_replaced_only_when_asked_and_only_by_a_finished_run(images, tmp_path):
    out = tmp_path / "out"
    run(images, out, fps=5)
    earlier = contents(out)
    with pytest.raises(LanewayError, match="--overwrite"):
        run(images, out)
    with pytest.raises(KeyboardInterrupt):
        run(images, out, fps=1, overwrite=True, changes=["interrupt_at=3"])
    assert contents(out) == earlier
    assert len(records(*out.glob("unfinished-*"))) == 2
    assert run(images, out, overwrite=True)[-1]["seen"] == 1
    assert not (out / "count_overlay.mp4").exists()
    with pytest.raises(LanewayError, match="would replace"):
        run(out / "count_overlay", out, overwrite=True)


def test_an_interrupted_run_leaves_readable_results(images, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(images, tmp_path / "out", fps=5, changes=["interrupt_at=4"])
    assert len(records(tmp_path / "out")) == len(list(open_source(tmp_path / "out/count_overlay.mp4"))) == 3


def test_a_full_disk_leaves_whole_lines(images, tmp_path):
    for index in range(20):
        (images / f"{index}.png").write_bytes((images / "é0.png").read_bytes())
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            run(images, tmp_path / "out", overlay=False)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert 5 < len(records(tmp_path / "out")) < 24


def test_a_damaged_frame_fails_the_run_after_the_rest_is_written(images, tmp_path):
    (images / "é0.png").write_bytes(b"junk")
    with pytest.raises(LanewayError, match=r"é0\.png: not an image.*3 frames"):
        run(images, tmp_path / "out")
    assert len(records(tmp_path / "out")) == 3


def test_a_run_that_cannot_start_leaves_nothing_in_the_way(images, tmp_path):
    (images / "é0.png").write_bytes(b"junk")
    with pytest.raises(LanewayError, match="not an image"):
        run(images / "é0.png", tmp_path / "out")
    assert len(run(images / "é3.png", tmp_path / "out")) == 1


def settings_from(*changes, **flags):
    return changed_settings(CountingSettings, list(changes), **flags)


def test_set_reaches_nested_settings_and_keeps_their_defaults_and_text():
    settings = settings_from("inference.backend=openvino", "name=007", interrupt_at=2)
    inference = InferenceSettings(backend="openvino", threads=3)
    assert settings == CountingSettings(interrupt_at=2, name="007", inference=inference)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (["name"], "NAME=VALUE"),
        (["inference.thread=2"], "backend, threads"),
        (["name.first=a"], "no setting 'first'"),
        (["interrupt_at=-1"], "interrupt_at"),
        (["inference=a"], "group of backend"),
    ],
)
def test_a_wrong_set_is_refused_by_cause(changes, cause):
    with pytest.raises(LanewayError, match=cause):
        settings_from(*changes)
