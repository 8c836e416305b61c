import cv2
import numpy as np
import pytest

torch = pytest.importorskip("torch")

from lane_perception.datasets.scene_sample import CYCLE, NOT_ROAD, ROAD, UNKNOWN, SceneSample  # noqa: E402
from lane_perception.network.condlanenet import LANE_OUTPUTS, CondLaneNet  # noqa: E402
from lane_perception.network.scene import SceneBranch  # noqa: E402
from lane_perception.network.weights import describe, load_weights, save_weights  # noqa: E402
from lane_perception.training import scene_examples  # noqa: E402
from lane_perception.training.road_labels import sure_pixels  # noqa: E402
from lane_perception.training.scene_examples import SceneExamples, SceneSource  # noqa: E402
from lane_perception.training.scene_targets import box_targets, scene_losses  # noqa: E402

BOXES = np.array([[0, 0.2, 0.4, 0.4, 0.7]])


@pytest.fixture
def frame(tmp_path):
    """A white block on black, which serves as its own mask."""
    image = np.zeros((200, 400), np.uint8)
    image[80:140, 80:160] = 255
    cv2.imwrite(str(tmp_path / "frame.png"), image)
    return tmp_path / "frame.png"


@pytest.fixture
def network():
    torch.manual_seed(0)
    network = CondLaneNet("slim")
    network.scene = SceneBranch(network.architecture, pretrained=False)
    return network


def examples(sample):
    return SceneExamples([SceneSource("one", [sample], 1.0)], (256, 128), seed=0)


def test_boxes_and_masks_move_with_the_image(frame, monkeypatch):
    for change in ("random_light", "random_shadows"):
        monkeypatch.setattr(scene_examples, change, lambda image, *_: image)
    monkeypatch.setattr(scene_examples, "OBSTACLE_SHARE", 0)
    stream, checked = examples(SceneSample(frame, BOXES, frame)), 0
    for example in (stream[index] for index in range(40)):
        white = (example["scene_image"][..., 0] > 127).astype(np.uint8)
        assert np.abs(cv2.resize(example["road"], (256, 128)) - white).mean() < 0.03
        for box in np.unique(example["box"][example["box_weight"] > 0], axis=0):
            left, top, width, height = cv2.boundingRect(white)
            assert box == pytest.approx([left, top, left + width, top + height], abs=1)
            checked += 1
    assert checked > 30


def test_every_box_that_counts_has_a_cell():
    rng = np.random.default_rng(0)
    for _ in range(200):
        corner = rng.uniform(0, 100, 2)
        box = np.array([[*corner, *(corner + np.exp(rng.uniform(np.log((3, 7)), 5)))]])
        assert box_targets(np.array([0]), box, (256, 256), labelled=True)["box_weight"].any()


@pytest.mark.parametrize("task", ["boxes", "road"])
def test_a_frame_teaches_only_the_task_that_it_is_labelled_for(frame, network, task):
    sample = SceneSample(frame, BOXES) if task == "boxes" else SceneSample(frame, road_mask=frame)
    batch = torch.utils.data.default_collate([examples(sample)[index] for index in range(2)])
    taught = {name for name, loss in scene_losses(network, batch).items() if loss != 0}
    assert taught == ({"road"} if task == "road" else {"score", "overlap", "edges", "kind"})


def test_an_untrained_head_gives_no_output(network, tmp_path):
    network.scene.tasks.add("road")
    save_weights(network, describe(network, "", ""), tmp_path / "road.safetensors")
    loaded, _ = load_weights(str(tmp_path / "road.safetensors"))
    assert list(loaded.outputs) == [*LANE_OUTPUTS, "road"]


def test_a_rider_reaches_the_ground_and_a_parked_cycle_is_nobody():
    labels = np.array([[4, 0.1, 0.1, 0.2, 0.4], [CYCLE, 0.1, 0.3, 0.2, 0.5], [CYCLE, 0.6, 0.3, 0.7, 0.9]])
    assert scene_examples.with_mounted_riders(labels).tolist() == [[4, 0.1, 0.1, 0.2, 0.5]]


def test_what_lies_beside_the_drivable_area_is_left_to_the_teacher():
    drivable = np.zeros((100, 100), bool)
    drivable[50:80, 45:70] = True
    mask = sure_pixels(drivable, BOXES)
    lane, oncoming, car, sky, bonnet = mask[[60, 75, 55, 10, 95], [50, 20, 30, 50, 50]]
    assert (lane, oncoming, car, sky, bonnet) == (ROAD, UNKNOWN, NOT_ROAD, NOT_ROAD, NOT_ROAD)
