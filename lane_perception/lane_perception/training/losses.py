"""CondLaneNet's losses. Every shape is fixed, so that a GPU never waits for the host."""

import torch
from torch import Tensor
from torch.nn import functional

from lane_perception.network.condlanenet import CondLaneNet
from lane_perception.network.heads import Traces, take

WEIGHTS = {
    "heat": 1,
    "rim": 1,
    "row": 0.3,
    "column": 1,
    "offset": 0.4,
    "x": 1,
    "extent": 3,
    "quality": 2,
    "masks": 5,
}
OFFSET_REACH_COLUMNS = 2.5
# Half the width at which lanes are compared, as fractions of the frame: about what the benchmarks draw.
HALF_WIDTH, HALF_HEIGHT = 0.0105, 0.016
NEAR_DOUBTFUL_OVERLAP, UNLABELLED_OVERLAP = 0.15, 0.3
ASSIGNED_WEIGHT, LEAST_START = 0.3, 0.02  # For the quality loss, of given and of proposed lanes.


def losses(network: CondLaneNet, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    heat, descriptions, features = network.encode(batch["image"])
    with torch.autocast(heat.device.type, enabled=False):
        unrolled, proceed = network.rim(take(descriptions, batch["cells"]))
        assigned = take(unrolled.flatten(1, 2), batch["unrolled"])
        # Quality is learnt on the network's own candidates, wrong ones included.
        with torch.no_grad():
            start, proposed = network.candidates(heat, descriptions)
        traces = network.shapes(features, torch.cat([assigned, proposed], dim=1))
        count = assigned.shape[1]
        steps = torch.arange(1, network.rim.steps + 1, device=heat.device)
        lane_counts = batch["lane_counts"][..., None]
        quality_weights = torch.cat([batch["used"] * ASSIGNED_WEIGHT, (start + LEAST_START).sqrt()], 1)
        masks = network.masks(features)
        parts = {
            "heat": _focal(heat[:, 0], batch["heat"], batch["heat_known"]),
            "rim": _cross_entropy(proceed, steps < lane_counts, steps <= lane_counts),
            **_shape_losses(Traces(*(values[:, :count] for values in traces)), batch),
            "quality": _quality_loss(traces, quality_weights, batch),
            "masks": _cross_entropy(masks, batch["masks"] / 255, batch["masks_known"][:, None]),
        }
    return {name: WEIGHTS[name] * value for name, value in parts.items()}


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    weights = weights.expand_as(values)
    return (values * weights).sum() / weights.sum().clamp(min=1)


def _cross_entropy(logits: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    errors = functional.binary_cross_entropy_with_logits(logits, truth.float(), reduction="none")
    return _mean(errors, weights)


def _focal(logits: Tensor, heat: Tensor, known: Tensor) -> Tensor:
    probability, is_peak = logits.sigmoid(), heat == 1
    missed = (1 - probability) ** 2 * functional.softplus(-logits)
    false = probability**2 * (1 - heat) ** 4 * functional.softplus(logits)
    return (torch.where(is_peak, missed, false) * known).sum() / is_peak.sum().clamp(min=1)


def _beyond_label(present: Tensor, complete: Tensor) -> Tensor:
    """Rows past the far end of a lane whose label may stop short."""
    return (present.cumsum(dim=-1) == 0) & ~complete.view(-1, *[1] * (present.ndim - 1))


def _shape_losses(traces: Traces, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    columns = traces.location.shape[3]
    truth = take(batch["x"], batch["lane"]) * columns
    used = batch["used"][..., None]
    present = ~truth.isnan() & used
    truth = truth.nan_to_num()
    # Far rows are few and hard, and so are the rows of outer lanes: weigh lanes more evenly than rows.
    weights = present / present.sum(dim=2, keepdim=True).clamp(min=1).sqrt()
    to_truth = truth[..., None] - (torch.arange(columns, device=truth.device) + 0.5)
    log_location = traces.location.log_softmax(dim=3)
    near = (to_truth.abs() < OFFSET_REACH_COLUMNS) * weights[..., None]
    known = used & ~_beyond_label(present, batch["complete"])
    return {
        "row": _mean((log_location.exp() * to_truth).sum(dim=3).abs(), weights),
        "column": _mean(-(log_location * (1 - to_truth.abs()).relu()).sum(dim=3), weights),
        "offset": _mean((traces.offset - to_truth).abs(), near),
        "x": _mean((traces.x * columns - truth).abs().clamp(max=2), weights),
        "extent": _cross_entropy(traces.extent, present, known),
    }


def _quality_loss(traces: Traces, weights: Tensor, batch: dict[str, Tensor]) -> Tensor:
    with torch.no_grad():
        truth = batch["x"][:, None]
        present = ~truth.isnan()
        step = truth.diff(dim=3).abs().nan_to_num()
        slant = torch.maximum(functional.pad(step, (1, 0)), functional.pad(step, (0, 1))) * truth.shape[3]
        width = 2 * (HALF_WIDTH**2 + (HALF_HEIGHT * slant) ** 2).sqrt()
        reached = (traces.extent > 0)[:, :, None] & ~_beyond_label(present, batch["complete"])
        shared = (1 - (traces.x[:, :, None] - truth).abs() / width).nan_to_num().relu() * reached
        shared_rows = shared.sum(dim=3)
        overlap = shared_rows / (reached.sum(dim=3) + present.sum(dim=3) - shared_rows).clamp(min=1)
        best = (overlap * batch["certain"][:, None]).amax(dim=2)
        on_doubtful = overlap.amax(dim=2) > best.clamp(min=NEAR_DOUBTFUL_OVERLAP)
        maybe_unlabelled = ~batch["complete"][:, None] & (best < UNLABELLED_OVERLAP)
    return _cross_entropy(traces.quality, best, weights * ~(on_doubtful | maybe_unlabelled))
