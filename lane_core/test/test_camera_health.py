import cv2
import numpy as np
import pytest

from lane_core.camera_health import PictureCheck


def scene(shift=0.0, contrast=60, size=(640, 360)):
    """Smooth patches, moved sideways by `shift` pixels."""
    patches = 128 + contrast * np.random.default_rng(0).uniform(-1, 1, (18, 32, 3))
    image = cv2.resize(patches, size, interpolation=cv2.INTER_CUBIC)
    return cv2.warpAffine(image, np.array([[1, 0, shift], [0, 1, 0.0]]), size, borderMode=cv2.BORDER_REFLECT)


def taken(images, noise=0.0):
    rng = np.random.default_rng(1)
    return [(image + rng.normal(0, noise, image.shape)).clip(0, 255).astype(np.uint8) for image in images]


def repeats(images):
    check = PictureCheck()
    return [check.health(image).repeated for image in images]


@pytest.mark.parametrize("buffers", [1, 2, 3, 4])
def test_buffers_that_come_round_again_are_repeats(buffers):
    images = taken([scene(5 * index) for index in range(buffers)])
    assert repeats(images * 2) == [False] * buffers + [True] * buffers


@pytest.mark.parametrize("size", [(160, 120), (320, 180), (640, 360), (1280, 720)])
@pytest.mark.parametrize("noise", [0, 2, 10])
def test_neither_noise_nor_a_clock_nor_compression_hides_a_freeze(noise, size):
    images = taken([scene(size=size) + flicker for flicker in (0, 3, -2, 0)], noise)
    for index, image in enumerate(images):
        cv2.putText(
            image, f"12:00:{7.919 * index:06.3f}", (5, size[1] // 10), 0, size[1] / 300, (255,) * 3, 2
        )
    images = [cv2.imdecode(cv2.imencode(".jpg", image)[1], cv2.IMREAD_COLOR) for image in images]
    assert repeats(images) == [False, True, True, True]


@pytest.mark.parametrize("contrast", [12, 4])
def test_a_faint_scene_that_moves_under_noise_is_new(contrast):
    assert not any(repeats(taken([scene(8 * index, contrast) for index in range(5)], noise=4)))


def test_a_slow_change_adds_up():
    seen = repeats(taken([scene(0.05 * index) for index in range(12)], noise=2))
    assert seen[1] and not all(seen[1:])


def test_a_flip_shows_in_a_scene_that_is_nearly_symmetric_and_moving():
    images = [(scene(9 * index) + scene(9 * index)[:, ::-1]) / 2 for index in range(4)]
    for image in images:
        image[60:100, 100:140] -= 50
    check, (*upright, last) = PictureCheck(), taken(images, noise=2)
    assert not any(check.health(image).interruption for image in upright)
    assert check.health(last[:, ::-1]).interruption


@pytest.mark.parametrize("step", [2, 4, 10])
def test_a_lone_line_that_swings_through_the_middle_is_no_flip(step):
    images = np.full((7, 360, 640, 3), 40, np.uint8)
    for image, shift in zip(images, np.arange(-4.5, 2) * step, strict=True):
        image[120:, round(305 + shift) : round(335 + shift)] = 220
    check = PictureCheck()
    assert not any(check.health(image).interruption for image in images)


def test_a_picture_that_flips_is_an_interruption():
    check, (first, second, third) = PictureCheck(), taken([scene(0), scene(3), scene(6)], noise=2)
    interruptions = [check.health(image).interruption for image in (first, second, third[:, ::-1])]
    assert interruptions == ["", "", "the image was mirrored"]
