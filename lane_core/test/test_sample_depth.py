import cv2
import numpy as np
import pytest

from lane_core.bags.writer import new_bag
from lane_core.image_messages import IMAGE_TYPE
from lane_core.images import read_image
from lane_core.sources import open_source

SCENE = np.random.default_rng(0).uniform(0, 0.8, (24, 32))


def samples(bits, exposure=1.0):
    return np.round(SCENE * exposure * (2**bits - 1)).astype("<u2")


def from_bag(folder, frames, encoding):
    with new_bag(folder / "bag") as bag:
        for time, frame in enumerate(frames):
            size = {"width": 32, "height": 24, "step": 64}
            bag.write(
                "/image", IMAGE_TYPE, {**size, "encoding": encoding, "data": frame.view("u1").ravel()}, time
            )
    return open_source(folder / "bag")


def from_files(folder, frames, suffix):
    for index, frame in enumerate(frames):
        cv2.imwrite(str(folder / f"{index}{suffix}"), frame)
    return open_source(folder, fps=10)


@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize(
    ("read", "form"),
    [
        (from_bag, "mono16"),
        (from_bag, "16UC1"),
        (from_files, ".png"),
        (from_files, ".tif"),
        (from_files, ".pgm"),
    ],
)
def test_any_depth_gives_the_8_bit_picture_and_a_dark_frame_stays_dark(tmp_path, read, form, bits):
    exposures = [1, 0.2, 0.01, 1]
    frames = read(tmp_path, [samples(bits, exposure) for exposure in exposures], form)
    for frame, exposure in zip(frames, exposures, strict=True):
        assert np.abs(frame.image[..., 0] - SCENE * exposure * 255).max() <= 1


@pytest.mark.parametrize(("bits", "factor"), [(8, 257), (8, 256), (10, 64)])
def test_a_lone_dark_frame_of_samples_that_were_shifted_up_stays_dark(tmp_path, bits, factor):
    cv2.imwrite(str(tmp_path / "a.png"), samples(bits, 0.05) * factor)
    assert np.abs(read_image(tmp_path / "a.png")[..., 0] - SCENE * 0.05 * 255).max() <= 1.5


def test_a_blank_first_frame_does_not_fix_the_depth(tmp_path):
    *_, last = from_bag(tmp_path, [np.full((24, 32), 1023, "<u2"), samples(10)], "mono16")
    assert np.abs(last.image[..., 0] - SCENE * 255).max() <= 1
