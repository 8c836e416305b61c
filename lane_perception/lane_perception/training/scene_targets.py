"""What the scene branch should say at each cell, and the losses that teach it."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lane_core.arrays import Array
from lane_perception.architectures import BOX_STRIDES, ROAD_STRIDE
from lane_perception.boxes import box_areas
from lane_perception.datasets.scene_sample import ROAD, UNKNOWN
from lane_perception.network.condlanenet import CondLaneNet

# For each stride, the range of a box's longer side that it answers for. They overlap, to leave no gap.
SIDES_PX = ((0, 56), (36, np.inf))
SMALLEST_HEIGHT_PX = 6.0
SMALLEST_WIDTH_PX = 2.5
LEAST_VISIBLE_SHARE = 0.25
# The cells that learn a box lie in an ellipse about its middle, with radii of this share of its size.
CENTRE_SHARE = 0.27
SMALLEST_RADIUS_CELLS = 0.85
# Left, top, right and bottom. Distance is measured from the bottom edge.
EDGE_WEIGHTS = (1.0, 0.7, 1.0, 2.0)
LOSS_WEIGHTS = {"score": 2.0, "overlap": 1.5, "edges": 0.5, "kind": 0.4, "road": 2.0}


def box_targets(kinds: Array, boxes: Array, size: tuple[int, int], labelled: bool) -> dict[str, Array]:
    """`boxes` are in pixels and may overhang the image. Specks and slivers count neither way."""
    visible = boxes.clip(0, size * 2)
    widths, heights = (visible[:, 2:] - visible[:, :2]).T
    clear = (heights >= SMALLEST_HEIGHT_PX) & (widths >= SMALLEST_WIDTH_PX)
    clear &= box_areas(visible) >= LEAST_VISIBLE_SHARE * box_areas(boxes)
    levels = []
    for stride, (shortest, longest) in zip(BOX_STRIDES, SIDES_PX, strict=True):
        grid = (size[1] // stride, size[0] // stride)
        level: dict[str, Array] = {
            "box": np.zeros((*grid, 4), np.float32),
            "box_kind": np.zeros(grid, np.int64),
            "box_weight": np.zeros(grid, np.float32),
            "score_known": np.full(grid, labelled, np.float32),
        }
        for left, top, right, bottom in visible[~clear & (widths * heights > 0)] / stride:
            level["score_known"][int(top) : int(bottom) + 1, int(left) : int(right) + 1] = 0
        sides = np.maximum(widths, heights)
        answered = np.flatnonzero(clear & (sides >= shortest) & (sides < longest))
        _assign(level, kinds[answered], visible[answered], stride)
        levels.append(level)
    return {
        name: np.concatenate([level[name].reshape(-1, *level[name].shape[2:]) for level in levels])
        for name in levels[0]
    }


def _assign(level: dict[str, Array], kinds: Array, boxes: Array, stride: int) -> None:
    """Give each cell the box whose middle is nearest, measured in that box's radii."""
    if not len(boxes):
        return
    rows, columns = level["box_kind"].shape
    middles = (boxes[:, :2] + boxes[:, 2:]) / (2 * stride)
    radii = np.maximum(CENTRE_SHARE * (boxes[:, 2:] - boxes[:, :2]) / stride, SMALLEST_RADIUS_CELLS)
    across = (np.arange(columns) + 0.5 - middles[:, :1]) / radii[:, :1]
    down = (np.arange(rows) + 0.5 - middles[:, 1:]) / radii[:, 1:]
    distances = across[:, None, :] ** 2 + down[:, :, None] ** 2
    taken = distances.min(axis=0) <= 1
    owners = distances.argmin(axis=0)[taken]
    level["box"][taken], level["box_kind"][taken] = boxes[owners], kinds[owners]
    # A large box has many cells, which must not drown the small boxes.
    level["box_weight"][taken] = np.bincount(owners)[owners] ** -0.5
    level["score_known"][taken] = 1


def road_targets(mask: Array) -> dict[str, Array]:
    """The share of each cell that is labelled, and the share of that which is road."""
    size = (mask.shape[1] // ROAD_STRIDE, mask.shape[0] // ROAD_STRIDE)
    road, known = (
        cv2.resize(pixels.astype(np.float32), size, interpolation=cv2.INTER_AREA)
        for pixels in (mask == ROAD, mask != UNKNOWN)
    )
    return {"road": road / np.maximum(known, 1e-6), "road_known": known}


def scene_losses(network: CondLaneNet, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """A frame without boxes, or without a mask, adds nothing to that task's loss."""
    scene = network.read_scene(batch["scene_image"])
    taken = batch["box_weight"] > 0
    weights, found, true = batch["box_weight"][taken], scene.boxes[taken], batch["box"][taken]
    total = weights.sum().clamp(min=1)
    overlap, generalised = _overlaps(found, true)
    sizes = (true[:, 2:] - true[:, :2]).repeat(1, 2) + BOX_STRIDES[0]
    edges = ((found - true).abs() / sizes) @ found.new_tensor(EDGE_WEIGHTS)
    kinds = functional.cross_entropy(scene.kinds[taken], batch["box_kind"][taken], reduction="none")

    # Quality focal loss (Li et al., 2020): the score learns how well its own box fits.
    quality = torch.zeros_like(scene.scores).masked_scatter(taken, overlap.detach().float())
    score = functional.binary_cross_entropy_with_logits(scene.scores, quality, reduction="none")
    score = score * (scene.scores.sigmoid() - quality).square()
    score = score * torch.where(taken, 2 * batch["box_weight"], batch["score_known"])

    road = functional.binary_cross_entropy_with_logits(scene.road, batch["road"], reduction="none")
    parts = {
        "score": score.sum() / (2 * total),
        "overlap": ((1 - generalised) * weights).sum() / total,
        "edges": (edges * weights).sum() / total,
        "kind": (kinds * weights).sum() / total,
        "road": (road * batch["road_known"]).sum() / batch["road_known"].sum().clamp(min=road[0].numel()),
    }
    return {name: LOSS_WEIGHTS[name] * value for name, value in parts.items()}


def _overlaps(found: Tensor, true: Tensor) -> tuple[Tensor, Tensor]:
    """IoU and generalised IoU (Rezatofighi et al., 2019), pair by pair."""

    def area(corner: Tensor, opposite: Tensor) -> Tensor:
        return (opposite - corner).clamp(min=0).prod(dim=1)

    shared = area(found[:, :2].maximum(true[:, :2]), found[:, 2:].minimum(true[:, 2:]))
    hull = area(found[:, :2].minimum(true[:, :2]), found[:, 2:].maximum(true[:, 2:]))
    union = area(found[:, :2], found[:, 2:]) + area(true[:, :2], true[:, 2:]) - shared
    return shared / union, shared / union - (hull - union) / hull
