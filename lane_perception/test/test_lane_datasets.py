import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lane_core.errors import LanewayError
from lane_perception.datasets import open_dataset
from lane_perception.datasets.native import read_native, write_native
from lane_perception.datasets.sample import Sample

LANE = [[100.0, 300.0], [150.0, 200.0], [200.0, 100.0]]


def paint(near, far):
    return [near[0] - 4, near[1], near[0] + 4, near[1], far[0] + 4, far[1], far[0] - 4, far[1]]


def coco(category, *polygons):
    annotations = [{"image_id": 1, "category_id": 1, "segmentation": [polygon]} for polygon in polygons]
    images = [{"id": 1, "file_name": "a.jpg"}]
    return json.dumps(
        {"categories": [{"id": 1, "name": category}], "images": images, "annotations": annotations}
    )


# The label file comes first.
LAYOUTS = {
    "tusimple": {
        "label_data.json": json.dumps(
            {"lanes": [[-2, 200, 150, 100]], "h_samples": [0, 100, 200, 300], "raw_file": "a.jpg"}
        ),
        "a.jpg": "",
    },
    "culane": {"c/a.lines.txt": "100 300 150 200 200 100 \n", "list/train.txt": "/c/a.jpg\n", "c/a.jpg": ""},
    "curvelanes": {
        "train/labels/a.lines.json": json.dumps({"Lines": [[{"x": str(x), "y": str(y)} for x, y in LANE]]}),
        "train/images/a.jpg": "",
    },
    "coco": {"train/_annotations.coco.json": coco("lane", paint(LANE[0], LANE[2])), "train/a.jpg": ""},
    "laneway": {
        "lanes.jsonl": json.dumps({"source": "a.jpg", "lanes": [{"image_points": LANE}]}),
        "a.jpg": "",
    },
}


def write(folder, files, save=str.encode):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(save(text))
    return folder


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("save", [str.encode, lambda text: f"\r\n{text}\r\n\r\n".encode("utf-8-sig")])
def test_every_layout_gives_the_same_lane(tmp_path, layout, save):
    dataset = open_dataset(write(tmp_path, LAYOUTS[layout], save), "train")
    [sample] = dataset.samples
    assert (dataset.layout, sample.image.name, sample.complete) == (layout, "a.jpg", True)
    assert sample.lanes[0][[0, -1]] == pytest.approx(np.array(LANE)[[0, -1]], abs=1)


def test_dashes_of_one_side_are_one_boundary_and_neighbours_are_unknown(tmp_path):
    labels = coco("Left Boundary -Dashed-", paint((100, 300), (120, 260)), paint((180, 140), (200, 100)))
    [sample] = open_dataset(write(tmp_path, {"_annotations.coco.json": labels, "a.jpg": ""}), "train").samples
    [lane] = sample.lanes
    assert not sample.complete
    assert lane[:, 0] == pytest.approx(250 - lane[:, 1] / 2, abs=1)


@given(
    st.sampled_from(list(LAYOUTS)), st.floats(0, 1), st.integers(0, 9), st.text('[]{}",:-e9 \nN', max_size=3)
)
def test_damaged_labels_give_lanes_or_one_line(tmp_path_factory, layout, where, removed, inserted):
    name, text = next(iter(LAYOUTS[layout].items()))
    cut = int(where * len(text))
    files = LAYOUTS[layout] | {name: text[:cut] + inserted + text[cut + removed :]}
    try:
        samples = open_dataset(write(tmp_path_factory.mktemp("labels"), files), "train").samples
    except LanewayError as error:
        assert "labels" in str(error)
    else:
        assert all(np.isfinite(lane).all() and lane.shape[1] == 2 for s in samples for lane in s.lanes)


def test_missing_images_are_counted(tmp_path):
    (write(tmp_path, LAYOUTS["tusimple"]) / "a.jpg").unlink()
    with pytest.raises(LanewayError, match="1 of 1 labelled images are missing"):
        open_dataset(tmp_path, "train")


def test_written_labels_read_back(tmp_path):
    lane = np.array(LANE)
    write_native([Sample(tmp_path / "a.jpg", [lane], doubtful=[lane + 50])], tmp_path / "lanes.jsonl")
    [sample] = read_native(tmp_path / "lanes.jsonl")
    assert (sample.image, sample.lanes[0].tolist()) == (tmp_path / "a.jpg", LANE)
    assert sample.doubtful[0] == pytest.approx(lane + 50)


@pytest.mark.parametrize(
    ("name", "train", "test"),
    [("tusimple", 170, 50), ("culane", 254, 78), ("curvelanes", 34, 17), ("ego-coco", 1131, 151)],
)
def test_the_real_samples_read_whole(shared_data, name, train, test):
    sizes = [len(open_dataset(shared_data / "lanes" / name, split).samples) for split in ("train", "test")]
    assert sizes == [train, test]
