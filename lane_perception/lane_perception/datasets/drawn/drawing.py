"""What the labelling tools have in common: labelled shapes on one image."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import PIL.Image

from lane_core.arrays import Points
from lane_core.errors import LanewayError
from lane_perception.datasets.sample import polyline

FRAMES_FOLDER = "frames"
LANE, DOUBTFUL, DRAFT = "lane", "doubtful", "draft"
LANE_WORD = re.compile(r"(?<![a-z])(lane|line|boundary)s?(?![a-z])")
PIXEL_CENTRE = 0.5
"""The tools measure from the image's corner, and Laneway from the middle of its first pixel."""


class Line(NamedTuple):
    label: str
    points: Points
    """Pixels, near to far."""


@dataclass(frozen=True)
class Drawing:
    file: Path
    """That it is stored in."""
    image: Path
    size: tuple[int, int] | None
    """Of the image that the tool showed, if it says."""
    lines: list[Line]
    marked_draft: bool
    seen: bool = True
    """False where the file does not tell a frame without lanes from one that nobody opened."""

    def check_image(self) -> None:
        """Lines drawn on a resized copy would be in the wrong place. EXIF may have turned the image."""
        if not self.image.is_file():
            raise LanewayError(
                f"{self.image} is missing: put {self.file.name} beside its images, or unzip it if it has them"
            )
        try:
            with PIL.Image.open(self.image) as image:
                size = image.size
        except (OSError, PIL.Image.DecompressionBombError):
            return  # A damaged image is reported where it is read.
        if self.size and self.size not in (size, size[::-1]):
            raise LanewayError(
                f"{self.image} is {size[0]}×{size[1]}, but its labels in {self.file} "
                f"were drawn at {self.size[0]}×{self.size[1]}"
            )


def drawn_line(label: str, points: Any) -> Line:
    return Line(label.strip().lower(), polyline(points) - PIXEL_CENTRE)


def tool_points(lane: Points) -> list[list[float]]:
    points: list[list[float]] = (lane + PIXEL_CENTRE).round(2).tolist()
    return points


def check_other_shape(label: str, shape: str, wanted: str) -> None:
    """Boxes of cars and the like are passed over. A lane drawn with the wrong tool must not be."""
    if LANE_WORD.search(label.lower()):
        raise ValueError(f"{label!r} is a {shape}: draw each boundary as a {wanted}")
