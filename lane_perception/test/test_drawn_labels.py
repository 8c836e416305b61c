import json
import shutil
import zipfile

import numpy as np
import pytest

from lane_core.errors import LanewayError
from lane_core.images import compress
from lane_perception.datasets import open_dataset
from lane_perception.datasets.drawn.drafts import Draft, write_drafts

LANE = np.array([(20.0, 89.0), (50.0, 70.0), (60.0, 40.0)])
POINTS, MOVED = "20.50,89.50;50.50,70.50;60.50,40.50", "60.50,40.50;30.50,89.50"
TAG = '<tag label="draft" source="file">\n</tag>'
JPEG = compress(np.zeros((90, 160, 3), np.uint8))


def drafted(folder, tool):
    write_drafts([Draft(f"{name}.jpg", JPEG, (160, 90), [LANE]) for name in "abc"], folder, tool)
    return folder


def lanes_of(path):
    return {s.image.stem: [lane.tolist() for lane in s.lanes] for s in open_dataset(path, "train").samples}


def edit(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def line(points, label="lane", kind="polyline"):
    return f'<{kind} label="{label}" source="file" occluded="0" points="{points}" z_order="0">\n</{kind}>'


def export(file, images, width=160):
    """As CVAT writes it."""
    entries = "".join(
        f'<image id="{index}" name="{name}" width="{width}" height="90">{shapes}</image>'
        for index, (name, shapes) in enumerate(images.items())
    )
    xml = (
        '<?xml version="1.0" encoding="utf-8"?>\n<annotations><version>1.1</version>'
        f"<meta><job><labels><label><name>lane</name></label></labels></job></meta>{entries}</annotations>"
    )
    if file.suffix == ".zip":
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("annotations.xml", xml)
    else:
        file.parent.mkdir(exist_ok=True)
        file.write_text(xml, encoding="utf-8")
    return file


@pytest.mark.parametrize("tool", ["labelme", "cvat"])
def test_drafts_alone_are_no_dataset_even_without_their_record(tmp_path, tool):
    drafted(tmp_path, tool)
    for _ in range(2):
        with pytest.raises(LanewayError, match="3 are still the model's drafts"):
            open_dataset(tmp_path, "test")
        (tmp_path / "drafts.jsonl").unlink(missing_ok=True)


def test_a_labelme_frame_counts_once_it_is_edited_or_unticked(tmp_path, caplog):
    frames = drafted(tmp_path, "labelme") / "frames"
    edit(frames / "a.json", flags={"draft": False}, imagePath="..\\elsewhere\\old name.jpg")
    shapes = [
        {"label": "lane", "points": [[60.5, 40.5], [30.5, 89.5]], "shape_type": "line"},
        {"label": "Doubtful", "points": [[1, 80], [5, 60], [9, 50]], "shape_type": "linestrip"},
        {"label": "car", "points": [[1, 1], [9, 9]], "shape_type": "rectangle"},
    ]
    edit(frames / "b.json", shapes=shapes)
    edit(frames / "c.json", version="saved again, unchanged")
    assert lanes_of(tmp_path) == {"a": [LANE.tolist()], "b": [[[30, 89], [60, 40]]]}
    assert len(open_dataset(tmp_path, "test").samples[1].doubtful) == 1
    assert "1 of 3 frames are still drafts" in caplog.text


@pytest.mark.parametrize("name", ["job_7_cvat for images 1.1.zip", "mine.xml", "unzipped/annotations.xml"])
def test_a_cvat_frame_counts_once_it_is_edited_or_untagged(tmp_path, caplog, name):
    images = {"frames/a.jpg": line(POINTS), "b.jpg": line(MOVED) + TAG, "c.jpg": line(POINTS) + TAG}
    export(drafted(tmp_path, "cvat") / name, images)
    assert lanes_of(tmp_path) == {"a": [LANE.tolist()], "b": [[[30, 89], [60, 40]]]}
    assert "1 of 3 frames are still drafts" in caplog.text


def test_a_cvat_frame_without_lines_teaches_that_only_if_it_is_tagged(tmp_path, caplog):
    images = {"a.jpg": line(MOVED), "b.jpg": "", "c.jpg": '<tag label="no lanes"/>' + TAG}
    lanes = lanes_of(export(drafted(tmp_path, "cvat") / "done.zip", images))
    assert (list(lanes), lanes["c"]) == (["a", "c"], [])
    assert "1 of 3 frames have no line" in caplog.text


def test_an_export_with_its_images_keeps_their_names(tmp_path):
    (tmp_path / "images").mkdir()
    (tmp_path / "images/Straße & 007.jpg").write_bytes(JPEG)
    export(tmp_path / "annotations.xml", {"Straße &amp; 007.jpg": line(POINTS, "1")})
    assert lanes_of(tmp_path) == {"Straße & 007": [LANE.tolist()]}


def test_two_exports_must_agree(tmp_path):
    first = export(drafted(tmp_path, "cvat") / "first.zip", {"a.jpg": line(MOVED)})
    shutil.copy(first, tmp_path / "first (1).zip")
    assert list(lanes_of(tmp_path)) == ["a"]
    export(tmp_path / "second.zip", {"a.jpg": line(POINTS)})
    with pytest.raises(LanewayError, match=r"second\.zip label a\.jpg differently"):
        lanes_of(tmp_path)


@pytest.mark.parametrize(
    ("images", "width", "cause"),
    [
        ({"a.jpg": line(POINTS, kind="polygon")}, 160, "'lane' is a polygon"),
        ({"a.jpg": line("1,2;3")}, 160, "image 'a.jpg'"),
        ({"a.jpg": line("1,2;3,nan")}, 160, "not a pixel position"),
        ({"a.jpg": line(MOVED)}, 320, "were drawn at 320×90"),
        ({"z.jpg": line(MOVED)}, 160, "z.jpg is missing"),
        ({"a.jpg": "</image><track/><image>"}, 160, "CVAT for images"),
        ({"a.jpg": "<polyline"}, 160, "not valid XML"),
    ],
)
def test_a_faulty_export_names_its_fault(tmp_path, images, width, cause):
    export(drafted(tmp_path, "cvat") / "done.zip", images, width)
    with pytest.raises(LanewayError, match=cause):
        lanes_of(tmp_path)


def test_entities_and_cut_downloads_are_refused(tmp_path):
    (tmp_path / "a.xml").write_text('<!DOCTYPE a [<!ENTITY x "y">]><annotations>&x;</annotations>')
    with pytest.raises(LanewayError, match="DOCTYPE"):
        lanes_of(tmp_path / "a.xml")
    cut = export(tmp_path / "cut.zip", {"a.jpg": line(POINTS)})
    cut.write_bytes(cut.read_bytes()[:-30])
    with pytest.raises(LanewayError, match="cannot be unzipped"):
        lanes_of(cut)


def test_results_in_a_labelling_folder_are_not_taken_for_its_labels(tmp_path):
    edit(drafted(tmp_path, "labelme") / "frames/a.json", flags={})
    (tmp_path / "lanes.jsonl").write_text('{"source": "frames/b.jpg", "lanes": []}')
    assert list(lanes_of(tmp_path)) == ["a"]
