"""The sizes of each CondLaneNet variant, and where the trained ones are."""

from dataclasses import dataclass
from pathlib import Path

from lane_core.errors import LanewayError

SHIPPED_MODELS = Path(__file__).parent / "models"
PROPOSAL_STRIDE = 16
BOX_STRIDES = (8, 16)
ROAD_STRIDE = 4
OBJECT_KINDS = ("car", "truck", "bus", "person", "cyclist")
FIRST_PERSON_KIND = OBJECT_KINDS.index("person")


@dataclass(frozen=True)
class Architecture:
    """The defaults are those of the CondLaneNet paper."""

    backbone: str
    input_size: tuple[int, int] = (800, 320)
    transformer_channels: int = 64
    pyramid_channels: int = 64
    shape_stride: int = 8
    shape_channels: int = 64
    rows_per_cell: int = 1
    """More than one deals the last shape layer's channels out to finer rows, which costs almost nothing."""
    rim_channels: int = 128
    rim_steps: int = 6

    @property
    def shape_grid(self) -> tuple[int, int]:
        """Rows and columns on which lanes are traced."""
        width, height = self.input_size
        return height // self.shape_stride * self.rows_per_cell, width // self.shape_stride

    @property
    def proposal_grid(self) -> tuple[int, int]:
        width, height = self.input_size
        return height // PROPOSAL_STRIDE, width // PROPOSAL_STRIDE


ARCHITECTURES = {
    "slim": Architecture(
        "mobilenetv4_conv_small.e2400_r224_in1k",
        input_size=(576, 288),
        transformer_channels=96,
        rows_per_cell=2,
        rim_channels=96,
        rim_steps=4,
    ),
    "resnet18": Architecture("resnet18.a1_in1k"),
    "resnet34": Architecture("resnet34.a1_in1k"),
    "resnet101": Architecture("resnet101.a1_in1k", shape_stride=4),
    "erf": Architecture("erfnet", rows_per_cell=2),
    "teacher": Architecture(
        "vit_small_patch14_dinov2.lvd142m",
        input_size=(768, 384),
        transformer_channels=128,
        pyramid_channels=128,
        shape_channels=128,
        rows_per_cell=2,
        rim_steps=4,
    ),
}


def architecture_named(name: str) -> Architecture:
    if name not in ARCHITECTURES:
        raise LanewayError(f"no architecture '{name}': choose from {', '.join(ARCHITECTURES)}")
    return ARCHITECTURES[name]
