"""What a road user's box should look like, given its place and size, and how far to trust each edge."""

import math
from typing import NamedTuple

from lane_perception.objects.kinds import Build
from lane_perception.objects.sighting import Sighting

# A place filter's state. RATE is the relative speed along x and SIDE_RATE the speed along y, each over the
# distance. BEARING is y / x of its middle. LOG_PATCH is the size of the part whose growth is measured.
LOG_DISTANCE, RATE, ACCELERATION, BEARING, SIDE_RATE, LOG_HEIGHT, LOG_WIDTH, LOG_PATCH = range(8)
# And errors that last from frame to frame: how much lower its ground seems, and how much larger its box.
TILT, HEIGHT_ERROR, WIDTH_ERROR = range(8, 11)

SIZE_NOISE, LASTING_SIZE_NOISE, MIDDLE_NOISE = 0.015, 0.03, 0.03
"""As shares of the box's size."""
LASTING_EDGE_NOISE = 1.0
"""Times an edge's noise from frame to frame."""
PATCH_NOISE = 0.002
TURNED_SHAPE = 0.35
"""The logarithm of a box's width over its height, against the expected one."""
FLANK_NOISE = 0.3
"""Of the angle at which the flank is seen, as a share of that angle and of the road's heading."""
PITCH_NOISE, YAW_NOISE = math.radians(0.3), math.radians(0.1)
PARTLY_HIDDEN_NOISE = 3.0
"""Times the usual noise. Where a part of it is hidden, its outermost points may be too."""


class Measurement(NamedTuple):
    residual: float
    stddev: float
    gradient: dict[int, float]


class BoxModel:
    """`scale` multiplies its build's lengths, and `roughness` the usual noise of its boxes."""

    def __init__(
        self, state: list[float], build: Build, scale: float, camera_height: float, roughness: float
    ) -> None:
        self._bearing, self._tilt, self._camera_height = state[BEARING], state[TILT], camera_height
        self._distance = math.exp(state[LOG_DISTANCE])
        self._height, self._width = math.exp(state[LOG_HEIGHT]), math.exp(state[LOG_WIDTH])
        self._state = state
        self._flank_length, self._roughness = scale * build.flank_length, roughness
        self._depth = self._distance + scale * build.overhang
        """Of the points that make its box's bottom and sides."""
        is_seen_from_above = camera_height > self._height
        self._top_depth = self._distance + scale * build.roof_end if is_seen_from_above else self._depth
        self._per_log_distance = self._distance / self._depth
        self.has_turned = False
        """Whether the box last measured has the shape of a vehicle that shows another side."""

    def measurements(self, seen: Sighting, heading: float) -> tuple[Measurement | None, list[Measurement]]:
        """The best measure of its apparent size, if there is one, and the rest."""
        noise = self._roughness * (1.0 if seen.is_clear else PARTLY_HIDDEN_NOISE)
        width, contact = self._apparent_width(seen, heading, noise), self._contact(seen, noise)
        others = [self._middle(seen, heading, noise)]
        # A hidden edge says only that the road user reaches at least that far.
        if not seen.bottom_hidden or contact.residual > contact.stddev:
            others.append(contact)
        if seen.has_height:
            height = self._apparent_height(seen, noise)
            shape = width.residual + self._state[WIDTH_ERROR] - height.residual
            self.has_turned = seen.has_width and abs(shape) > TURNED_SHAPE
            return height, [*others, width] if seen.has_width else others
        if not seen.top_hidden:
            others.append(self._top(seen, noise))
        return width if seen.has_width or width.residual > width.stddev else None, others

    def growth(self, log_size: float, stddev: float) -> Measurement:
        depth = (self._distance + self._depth) / 2
        residual = log_size + math.log(depth) - self._state[LOG_PATCH]
        gradient = {LOG_PATCH: 1.0, LOG_DISTANCE: -self._distance / depth}
        return Measurement(residual, math.hypot(stddev, PATCH_NOISE), gradient)

    def _apparent_height(self, seen: Sighting, noise: float) -> Measurement:
        expected = self._camera_height / self._depth - (self._camera_height - self._height) / self._top_depth
        span, slope = seen.bottom - seen.top, self._per_log_distance
        stddev = noise * math.hypot(SIZE_NOISE, math.sqrt(2) * seen.noise_down / span)
        gradient = {LOG_HEIGHT: 1.0, LOG_DISTANCE: -slope, HEIGHT_ERROR: 1.0}
        return Measurement(math.log(span / expected) - self._state[HEIGHT_ERROR], stddev, gradient)

    def _apparent_width(self, seen: Sighting, heading: float, noise: float) -> Measurement:
        angle, span = abs(seen.flank(heading)), seen.left - seen.right
        extent = self._width + self._flank_length * angle
        stddev = noise * math.hypot(SIZE_NOISE, math.sqrt(2) * seen.noise_across / span)
        gradient = {LOG_WIDTH: self._width / extent, LOG_DISTANCE: -self._per_log_distance, WIDTH_ERROR: 1.0}
        return Measurement(math.log(span * self._depth / extent) - self._state[WIDTH_ERROR], stddev, gradient)

    def _contact(self, seen: Sighting, noise: float) -> Measurement:
        drop = self._camera_height / self._depth
        gradient = {LOG_DISTANCE: -drop * self._per_log_distance, TILT: 1.0}
        return Measurement(seen.bottom - drop - self._tilt, _edge_stddev(seen, noise), gradient)

    def _top(self, seen: Sighting, noise: float) -> Measurement:
        drop = (self._camera_height - self._height) / self._top_depth
        gradient = {LOG_DISTANCE: -drop, LOG_HEIGHT: -self._height / self._top_depth, TILT: 1.0}
        return Measurement(seen.top - drop - self._tilt, _edge_stddev(seen, noise), gradient)

    def _middle(self, seen: Sighting, heading: float, noise: float) -> Measurement:
        """In metres aside. An edge is the side of its near end, or else the far end of its flank."""
        length = self._flank_length
        left = seen.left * self._depth + length * (heading / 2 + min(seen.left - heading, 0.0))
        right = seen.right * self._depth + length * (heading / 2 + max(seen.right - heading, 0.0))
        slope = (seen.left + seen.right) / 2
        if seen.left_hidden and not seen.right_hidden and left < right + self._width:
            left, slope = right + self._width, seen.right
        elif seen.right_hidden and not seen.left_hidden and right > left - self._width:
            right, slope = left - self._width, seen.left
        box_noise = noise * math.hypot(seen.noise_across, MIDDLE_NOISE * (seen.left - seen.right))
        gradient = {BEARING: 1.0, LOG_DISTANCE: self._bearing - slope}
        residual = (left + right) / 2 / self._distance - self._bearing
        return Measurement(residual, math.hypot(YAW_NOISE, box_noise), gradient)


def lasting_errors(seen: Sighting, build: Build, heading: float) -> tuple[float, float]:
    """The standard deviations of HEIGHT_ERROR and WIDTH_ERROR."""
    edges, angle = LASTING_EDGE_NOISE * math.sqrt(2), abs(seen.flank(heading))
    height = math.hypot(LASTING_SIZE_NOISE, edges * seen.noise_down / (seen.bottom - seen.top))
    width = math.hypot(LASTING_SIZE_NOISE, edges * seen.noise_across / (seen.left - seen.right))
    flank = (
        FLANK_NOISE * (angle + abs(heading)) * build.flank_length / (build.width + angle * build.flank_length)
    )
    return height, math.hypot(width, flank)


def _edge_stddev(seen: Sighting, noise: float) -> float:
    return math.hypot(PITCH_NOISE, noise * seen.noise_down, noise * SIZE_NOISE * (seen.bottom - seen.top))
