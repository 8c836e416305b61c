"""Backbones. Each gives feature maps from fine to coarse, and lists their `channels`."""

import logging
from typing import Any

import torch
from timm import create_model
from torch import Tensor, nn
from torch.nn import functional

from lane_perception.architectures import ARCHITECTURES, Architecture
from lane_perception.network.erfnet import ErfBackbone

# timm would warn that a backbone leaves the classifier's weights unused.
logging.getLogger("timm.models._builder").setLevel(logging.ERROR)


class ConvBackbone(nn.Module):
    def __init__(self, name: str, finest_stride: int, pretrained: bool, levels: int = 4) -> None:
        super().__init__()
        stages = range(finest_stride.bit_length() - 2, 5)[:levels]
        # Zeroed blocks would be exported as one shared weight, making an untrained ResNet look small.
        options = {"zero_init_last": False} if name.startswith("resnet") else {}
        self.body = _timm_model(name, pretrained, features_only=True, out_indices=tuple(stages), **options)
        self.channels = self.body.feature_info.channels()
        if name.startswith("mobilenet"):
            # The last stage only widens the features for a classifier.
            widening = self.body.blocks[-1][0]
            self.body.blocks[-1] = nn.Identity()
            if stages[-1] == 4:
                self.channels[-1] = widening.conv.in_channels

    def forward(self, x: Tensor) -> list[Tensor]:
        return self.body(x)

    def early_stages(self) -> nn.Sequential:
        """A MobileNet's layers down to stride 8, which the lanes and the scene branch share."""
        return nn.Sequential(self.body.conv_stem, self.body.bn1, self.body.act1, *self.body.blocks[:2])


class VisionTransformerBackbone(nn.Module):
    """DINOv2 for what things are, at stride 16, beside a small convolutional stream for where they are."""

    def __init__(self, architecture: Architecture, pretrained: bool) -> None:
        super().__init__()
        rows, columns = architecture.proposal_grid
        self.size = (rows * 14, columns * 14)
        self.body = _timm_model(architecture.backbone, pretrained, img_size=self.size, drop_path_rate=0.1)
        self.detail = ConvBackbone(ARCHITECTURES["slim"].backbone, 8, pretrained, levels=1)
        self.detail.body.blocks = self.detail.body.blocks[:2]
        self.channels = (self.detail.channels[0], 3 * self.body.embed_dim)

    def forward(self, x: Tensor) -> list[Tensor]:
        patches = functional.interpolate(x, self.size, mode="bilinear")
        depths = self.body.forward_intermediates(patches, [4, 8, 11], norm=True, intermediates_only=True)
        return [self.detail(x)[0], torch.cat(depths, dim=1)]


def make_backbone(architecture: Architecture, pretrained: bool) -> Any:
    if architecture.backbone == "erfnet":
        return ErfBackbone()
    if architecture.backbone.startswith("vit"):
        return VisionTransformerBackbone(architecture, pretrained)
    return ConvBackbone(architecture.backbone, architecture.shape_stride, pretrained)


def _timm_model(name: str, pretrained: bool, **options: Any) -> Any:
    """Made to take BGR, by reordering its first filters once instead of every image's channels."""
    body = create_model(name, pretrained, **options)
    first = next(module for module in body.modules() if isinstance(module, nn.Conv2d))
    first.weight.data = first.weight.data.flip(1)
    return body
