"""PilotNet (Bojarski et al., 2016) and its variants, with a steering and a speed output."""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from steering_control.training.settings import Variant

# Channels, kernel and stride. They leave 64 × 1 × 18 features.
CONVOLUTIONS = [(24, 5, 2), (36, 5, 2), (48, 5, 2), (64, 3, 1), (64, 3, 1)]
FEATURES = 1152
# The widths of the dense layers, and those that dropout follows.
DENSE_LAYERS: dict[Variant, tuple[list[int], list[int]]] = {
    "nvidia": ([100, 50, 10], []),
    "model1": ([100, 50, 10], [100]),
    "model2": ([100, 50, 10], [50]),
    "model3": ([100, 50, 10], [10]),
    "lecture": ([1164, 100, 50, 10], [1164, 100, 50, 10]),
}
DROPOUT = 0.2
NOISE_FLOOR = 5.0
"""Grey levels: less contrast than this is not amplified."""


class SteeringNetwork(nn.Module):
    """From 8-bit BGR images, batch × 66 × 200 × 3, to the road-wheel angle in radians and speed in m/s."""

    angle_scale: Tensor
    speed_scale: Tensor

    def __init__(
        self,
        variant: Variant,
        batch_norm: bool = False,
        angle_scale: float = 1.0,
        speed_scale: float = 1.0,
        judges_road: bool = False,
    ) -> None:
        """Export folds `batch_norm` into the convolutions. The scales are the labels' typical sizes.

        `judges_road` adds a third output: the log-odds that the picture is of a road.
        """
        super().__init__()
        self.variant, self.judges_road = variant, judges_road
        self.layers, channels = nn.Sequential(), 3
        for width, kernel, stride in CONVOLUTIONS:
            self.layers.append(nn.Conv2d(channels, width, kernel, stride, bias=not batch_norm))
            self.layers.extend([nn.BatchNorm2d(width), Elu()] if batch_norm else [Elu()])
            channels = width
        self.layers.append(nn.Flatten())
        widths, dropped = DENSE_LAYERS[variant]
        for before, width in pairwise([FEATURES, *widths]):
            self.layers.extend([nn.Linear(before, width), Elu()])
            if width in dropped:
                self.layers.append(nn.Dropout(DROPOUT))
        self.head = nn.Linear(widths[-1], 3 if judges_road else 2)
        self.register_buffer("angle_scale", torch.tensor(angle_scale))
        self.register_buffer("speed_scale", torch.tensor(speed_scale))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        pixels = _standardised(images.float())
        outputs = self.head(self.layers(pixels.permute(0, 3, 1, 2))).float()
        angle = outputs[:, :1] * self.angle_scale
        if self.variant == "lecture":
            angle = 2 * torch.atan(angle / 2)
        speed = (1 + outputs[:, 1:2]) * self.speed_scale
        return (angle, speed, outputs[:, 2:]) if self.judges_road else (angle, speed)


def _standardised(images: Tensor) -> Tensor:
    """No layer normalisation, nor a form that OpenVINO fuses into one: limited to AVX2, it crashes."""
    mean, mean_square = (values.mean(dim=(1, 2, 3), keepdim=True) for values in (images, images * images))
    return (images - mean) * (mean_square - mean * mean + NOISE_FLOOR**2).rsqrt()


class Elu(nn.Module):
    """ELU. On a CPU torch's own takes half of a training step, because its expm1 is slow."""

    def forward(self, x: Tensor) -> Tensor:
        return _EluByExp.apply(x) if self.training and x.is_cpu else functional.elu(x)


class _EluByExp(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor) -> Tensor:
        slope = x.clamp(max=0).exp_()
        context.save_for_backward(slope)
        return (slope - 1).clamp_(min=x)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        return gradients[0] * context.saved_tensors[0]
