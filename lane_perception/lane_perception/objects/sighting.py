"""A box as directions from the camera, and which of its edges are truly the road user's own."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Array
from lane_core.camera import Camera
from lane_perception.box_decoding import ObjectBox
from lane_perception.free_space.road_map import RoadMap

EDGE_NOISE = 1 / 600
"""Of a small box's edge, as a share of the frame."""
BORDER, BOX_BORDER = 0.006, 0.04
"""An edge is cut off within this share of the frame from its border, and this share of the box."""
COVERED_SHARE, SLIGHT_OVERLAP = 0.6, 0.25
"""A nearer box ends an edge if it covers that much of its length, and reaches no further in than this.

Where it reaches further, the detector has seen past it or has guessed the rest.
"""
NEARER_BY = 0.04
"""A box is in front of another if it ends lower by this share of the other's height."""
BONNET_RANGE = 7.0
"""In camera heights: no bonnet hides the ground further out."""
LEAST_FORWARD = 0.1
"""The cosine of the widest angle from straight ahead at which anything is placed."""


class Sighting(NamedTuple):
    """The sides are slopes y / x, and the top and bottom are slopes -z / x: positive under the horizon."""

    left: float
    top: float
    right: float
    bottom: float
    left_hidden: bool
    top_hidden: bool
    right_hidden: bool
    bottom_hidden: bool
    is_behind_another: bool
    is_alongside: bool
    """Off to one side, and cut by that side of the frame: its nearest face may be out of view."""
    noise_across: float
    noise_down: float

    @property
    def has_height(self) -> bool:
        return not (self.top_hidden or self.bottom_hidden)

    @property
    def has_width(self) -> bool:
        return not (self.left_hidden or self.right_hidden)

    @property
    def is_clear(self) -> bool:
        return self.has_width and not self.is_behind_another

    def flank(self, heading: float) -> float:
        """The slope at which its side is seen, if it has this heading; positive when it is to the left."""
        return max(self.right - heading, 0.0) + min(self.left - heading, 0.0)


def sightings(
    found: Sequence[ObjectBox], camera: Camera, tilt: float, road: RoadMap | None
) -> list[Sighting | None]:
    """None for a box that the lens model does not reach, or that is not ahead."""
    if not found:
        return []
    boxes = np.array([one.box for one in found])
    (width, height), lens = camera.size, camera.intrinsics
    noise = EDGE_NOISE * width / lens.fx, EDGE_NOISE * height / lens.fy
    cut, (covered, behind) = _cut_by_frame(boxes, camera.size), _covered(boxes)
    seen: list[Sighting | None] = []
    for index, (left, top, right, bottom) in enumerate(_slopes(boxes, camera)):
        if not (left > right and bottom > top):
            seen.append(None)
            continue
        top, bottom = top - tilt, bottom - tilt
        left_cut, top_cut, right_cut, bottom_cut = cut[index]
        left_covered, right_covered, bottom_covered = covered[index]
        if road and bottom > 1 / BONNET_RANGE:
            bottom_cut = bottom_cut or not road.shows_under(found[index].box)
        hidden = left_cut or left_covered, top_cut, right_cut or right_covered, bottom_cut or bottom_covered
        is_alongside = (left_cut and right > 0) or (right_cut and left < 0)
        seen.append(Sighting(left, top, right, bottom, *hidden, behind[index], is_alongside, *noise))
    return seen


def _slopes(boxes: Array, camera: Camera) -> list[list[float]]:
    """Through the middle of each edge."""
    pixels = np.repeat((boxes[:, None, :2] + boxes[:, None, 2:]) / 2, 4, axis=1)
    pixels[:, ::2, 0], pixels[:, 1::2, 1] = boxes[:, ::2], boxes[:, 1::2]
    # A box is measured from the image's corner, and the camera from the middle of the first pixel.
    rays = camera.rays(pixels - 0.5).reshape(-1, 4, 3)
    forward = np.where(rays[..., 0] > LEAST_FORWARD, rays[..., 0], np.nan)
    slopes = rays[..., 1] / forward
    slopes[:, 1::2] = -rays[:, 1::2, 2] / forward[:, 1::2]
    return slopes.tolist()


def _cut_by_frame(boxes: Array, size: tuple[int, int]) -> list[list[bool]]:
    margins = BOX_BORDER * (boxes[:, 2:] - boxes[:, :2]) + BORDER * np.array(size)
    return np.hstack([boxes[:, :2] < margins, boxes[:, 2:] > size - margins]).tolist()


def _covered(boxes: Array) -> tuple[list[list[bool]], list[bool]]:
    """Whether a nearer box ends each box's left, right and bottom edge, and whether one hides more of it."""
    # Rows are the boxes that may be hidden, and columns those that may hide them.
    left, top, right, bottom = boxes.T[:, :, None]
    other_left, other_top, other_right, other_bottom = boxes.T
    across = (np.minimum(right, other_right) - np.maximum(left, other_left)) / (right - left)
    down = (bottom - other_top) / (bottom - top)
    overlaps = (other_bottom > bottom + NEARER_BY * (bottom - top)) & (across > 0) & (down > 0)
    ends_side = overlaps & (down > COVERED_SHARE) & (across < SLIGHT_OVERLAP)
    ends_bottom = overlaps & (across > COVERED_SHARE) & (down < SLIGHT_OVERLAP)
    endings = ends_side & (other_left < left), ends_side & (other_right > right), ends_bottom
    ended = np.column_stack([ending.any(axis=1) for ending in endings])
    return ended.tolist(), (overlaps & (across > SLIGHT_OVERLAP)).any(axis=1).tolist()
