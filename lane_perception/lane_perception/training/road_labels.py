"""Model-made road masks for frames that have only boxes.

The teacher is a small head on frozen DINOv2 features. It learns from true masks what a whole road is,
oncoming lanes included, and from what is sure in the new frames how their roads, nights and bonnets look.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch
from rich.progress import track
from timm import create_model
from torch import Tensor, nn
from torch.nn import functional

from lane_core.arrays import Array, Image
from lane_core.files import atomic_path
from lane_core.images import compress, read_image
from lane_core.runtimes import import_openvino
from lane_perception.architectures import ARCHITECTURES
from lane_perception.datasets.scene_sample import NOT_ROAD, ROAD, UNKNOWN, SceneSample, read_road_mask
from lane_perception.network.layers import normalised

PATCH_GRID = (30, 17)
PATCH_PX = 14
FEATURE_BLOCK = 8
CELLS_A_PATCH = 4
MASK_SIZE = (480, 272)
TWINLITENET_SIZE = (640, 360)
STEPS, BATCH_SIZE, LEARNING_RATE = 500, 16, 3e-3
# The teacher's probabilities between which a pixel stays unlabelled.
SURELY_NOT, SURELY = 0.35, 0.65
# Shares of the height: the least drivable area that shows where horizon and bonnet are, and a margin to both.
LEAST_DRIVABLE = 0.08
MARGIN = 0.04


def label_roads(
    samples: Sequence[SceneSample], masked: Sequence[SceneSample], twinlitenet: Path, folder: Path
) -> None:
    """Write a mask for each of `samples`, where `with_road_masks` looks for it."""
    folder.mkdir(parents=True, exist_ok=True)
    describe, drivable_area = _dinov2(), _twinlitenet(twinlitenet)
    features, masks = [], []
    for sample in track([*samples, *masked], "Labelling roads"):
        image = read_image(sample.image)
        features.append(describe(image))
        mask = read_road_mask(sample) if sample.road_mask else sure_pixels(drivable_area(image), sample.boxes)
        masks.append(cv2.resize(mask, MASK_SIZE, interpolation=cv2.INTER_NEAREST_EXACT))
    teacher = _fitted_head(features, masks, first_masked=len(samples))
    for sample, described, sure in zip(with_road_masks(samples, folder), features, masks, strict=False):
        with torch.no_grad():
            road = cv2.resize(teacher(described[None].float())[0, 0].sigmoid().numpy(), MASK_SIZE)
        guess = np.select([road > SURELY, road < SURELY_NOT], [ROAD, NOT_ROAD], UNKNOWN).astype(np.uint8)
        assert sample.road_mask is not None
        with atomic_path(sample.road_mask) as partial:
            partial.write_bytes(compress(np.where(sure == UNKNOWN, guess, sure), ".png"))


def with_road_masks(samples: Sequence[SceneSample], folder: Path) -> list[SceneSample]:
    return [replace(sample, road_mask=folder / f"{sample.image.stem}.png") for sample in samples]


def sure_pixels(drivable: Array, boxes: Array | None) -> Array:
    """The drivable area is road. Road users, what is above the horizon and the bonnet are not."""
    height, width = drivable.shape
    mask = np.full(drivable.shape, UNKNOWN, np.uint8)
    rows = np.flatnonzero(drivable.any(axis=1))
    mask[: height // 5] = NOT_ROAD
    if len(rows) > LEAST_DRIVABLE * height:
        mask[: max(rows[0] - int(4 * MARGIN * height), 0)] = NOT_ROAD
        mask[rows[-1] + int(MARGIN * height) :, width // 4 : -width // 4] = NOT_ROAD
    mask[drivable] = ROAD
    for left, top, right, bottom in [] if boxes is None else boxes[:, 1:] * (width, height, width, height):
        # Road shows in a box's corners.
        inset, lift = 0.12 * (right - left), 0.12 * (bottom - top)
        mask[int(top) : int(bottom - lift), int(left + inset) : int(right - inset)] = NOT_ROAD
    return mask


def _dinov2() -> Callable[[Image], Tensor]:
    width, height = (PATCH_PX * patches for patches in PATCH_GRID)
    model = create_model(ARCHITECTURES["teacher"].backbone, True, img_size=(height, width)).eval()

    @torch.no_grad()
    def describe(image: Image) -> Tensor:
        rgb = cv2.cvtColor(
            cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2RGB
        )
        (features,) = model.forward_intermediates(  # type: ignore[operator]
            normalised(torch.from_numpy(rgb)[None]),
            [FEATURE_BLOCK],
            norm=True,
            stop_early=True,
            intermediates_only=True,
        )
        return features[0].half()

    return describe


def _twinlitenet(path: Path) -> Callable[[Image], Array]:
    model = import_openvino().Core().compile_model(path, "CPU", {"INFERENCE_NUM_THREADS": 1})

    def drivable_area(image: Image) -> Array:
        background, drivable = model(cv2.dnn.blobFromImage(image, 1 / 255, TWINLITENET_SIZE, swapRB=True))[
            "da"
        ][0]
        return drivable > background

    return drivable_area


def _fitted_head(features: list[Tensor], masks: list[Array], first_masked: int) -> nn.Module:
    """Half of each batch has true masks."""
    torch.manual_seed(0)
    channels = len(features[0])
    head = nn.Sequential(
        nn.BatchNorm2d(channels, affine=False),
        nn.Conv2d(channels, 48, 1),
        nn.ReLU(),
        nn.Conv2d(48, 32, 3, padding=1, padding_mode="replicate"),
        nn.ReLU(),
        nn.Conv2d(32, CELLS_A_PATCH**2, 1),
        nn.PixelShuffle(CELLS_A_PATCH),
    )
    optimizer = torch.optim.AdamW(head.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, total_steps=STEPS)
    rng = np.random.default_rng(0)
    for _ in range(STEPS):
        batch = rng.integers((0, first_masked), (first_masked, len(masks)), (BATCH_SIZE // 2, 2)).ravel()
        logits = head(torch.stack([features[i] for i in batch]).float())[:, 0]
        truth = torch.from_numpy(np.stack([masks[i][2::4, 2::4] for i in batch]))
        loss = functional.binary_cross_entropy_with_logits(logits, (truth == ROAD).float(), truth != UNKNOWN)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    return head.eval()
