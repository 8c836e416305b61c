import pytest
from tub_samples import START_MS, catalogue_line, picture, write_older_tub, write_tub

from lane_core.errors import LanewayError
from lane_core.sources import open_source
from lane_core.tubs import read_tub


def indexes(source):
    return [round(frame.image.mean() / 10) for frame in source]


def test_frames_come_in_order_with_their_times_less_the_deleted(tmp_path):
    write_tub(tmp_path, per_catalogue=1, deleted=[3, 4])
    kept = [0, 1, 2, 5, 6, 7, 8, 9, 10, 11]
    source = open_source(tmp_path)
    frames = list(source)
    assert indexes(frames) == indexes(open_source(tmp_path / "manifest.json")) == kept
    assert [frame.stamp for frame in frames] == [(START_MS + 50 * index) / 1000 for index in kept]
    assert not source.faults and not source.stills
    assert [frame.stamp for frame in open_source(tmp_path, fps=2)][:3] == [0, 0.5, 1]


def test_lost_images_and_catalogues_are_reported_and_the_rest_is_read(tmp_path):
    write_tub(tmp_path)
    (tmp_path / "images/1_cam_image_array_.jpg").unlink()
    (tmp_path / "images/2_cam_image_array_.jpg").write_bytes(b"")
    (tmp_path / "catalog_1.catalog").unlink()
    source = open_source(tmp_path)
    assert indexes(source) == [0, 3, 4, 10, 11]
    assert "catalog_1.catalog is missing (and 2 more)" in str(source.faults)


@pytest.mark.parametrize("filler", ["", "\0" * 40, "\n"])
def test_a_line_torn_anywhere_costs_only_its_own_record(tmp_path, filler):
    write_tub(tmp_path, count=3)
    for length in range(1, len(catalogue_line(1)) - 1):
        torn = catalogue_line(1)[:length] + filler
        (tmp_path / "catalog_0.catalog").write_text(catalogue_line(0) + torn + catalogue_line(2))
        tub = read_tub(tmp_path)
        assert [record.steering for record in tub.records] == [0, 0.1]
        assert "line 2" in tub.faults[0]


def test_an_index_that_was_used_twice_has_the_later_steering(tmp_path):
    write_tub(tmp_path, count=2)
    with (tmp_path / "catalog_0.catalog").open("a") as catalogue:
        catalogue.write(catalogue_line(1, {"user/angle": -1}))
    assert [record.steering for record in read_tub(tmp_path).records] == [0, -1]


@pytest.mark.parametrize("size", [0, 150, -10])
def test_a_torn_manifest_loses_no_frames_and_is_reported(tmp_path, size):
    manifest = write_tub(tmp_path) / "manifest.json"
    manifest.write_text(manifest.read_text()[:size])
    source = open_source(tmp_path)
    assert indexes(source) == list(range(12))
    assert "deleted are read too" in str(source.faults)


def test_a_tub_with_nothing_left_says_why(tmp_path):
    with pytest.raises(LanewayError, match="all were deleted"):
        open_source(write_tub(tmp_path / "a", count=1, deleted=[0]))
    (write_tub(tmp_path / "b", count=1) / "catalog_0.catalog").write_text('{"_index": 0, "_timestamp_ms": 1}')
    with pytest.raises(LanewayError, match="no 'cam/image_array'"):
        open_source(tmp_path / "b")


@pytest.mark.parametrize(("timed", "period"), [(True, 0.1), (False, 0.05)])
def test_the_older_layout_is_read_less_what_it_excludes(tmp_path, timed, period):
    tub = write_older_tub(tmp_path / "tub", timed)
    (tub / "exclude.json").write_text("[1, 2]")
    (tub / "record_11.json").write_text("")
    source = open_source(tub)
    frames, kept = list(source), [0, *range(3, 11)]
    assert indexes(frames) == kept
    assert [frame.stamp for frame in frames] == pytest.approx([period * index for index in kept])
    assert "record_11.json" in str(source.faults)


def test_a_folder_of_stills_with_json_files_is_no_tub(tmp_path):
    (tmp_path / "record_1.jpg").write_bytes(picture(1))
    for name in ("record_1.json", "manifest.json"):
        (tmp_path / name).write_text("{}")
    assert open_source(tmp_path).stills
