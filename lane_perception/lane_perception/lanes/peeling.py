"""Keeps to the through lane where one boundary peels off, as at an exit.

In one frame, a line that leaves at a shallow angle looks just like a change of pitch and a slight bend. But
the width beside the vehicle does not depend on pitch, so that tells when; and the middle of the lane has a
kink towards the line that left, so that tells which. A line that comes nearer is followed, or the
lane would lie across it.
"""

from collections import deque

import numpy as np

from lane_core.arrays import Points
from lane_core.pose import Pose
from lane_perception.lanes.belief import LEFT, RIGHT

# Shares of the width: by how much it grows when a line has left, and within how much it is steady.
CHANGED, STEADY = 0.045, 0.025
DOUBLING_BEND = 0.15
"""Radians a lane width. In a bend this tight, the width is only half as exact."""
# The rest are lane widths along the road.
USUAL_WIDTH_LAG = 12.0
STEADY_STRETCH = 8.0
BEHIND, KINK, AHEAD = -8.0, -1.3, 5.5
"""The stretch in which the kink is sought, and about where it lies once the width has changed."""
SAMPLE_SPACING = 0.25


class PeelWatch:
    def __init__(self, width: float) -> None:
        self.usual_width = width
        self.peeled: int | None = None
        """LEFT or RIGHT while that boundary is away from the lane."""
        self._trail = np.empty((0, 2))
        """Where the middle of the lane has been, in the vehicle's frame."""
        self._distance = self._last_step = 0.0
        self._other_widths: deque[tuple[float, float]] = deque()

    def move(self, travel: Pose) -> None:
        self._last_step = abs(travel.x)
        self._distance += self._last_step
        trail = travel.to_vehicle(self._trail)
        self._trail = trail[np.hypot(*trail.T) < -BEHIND * self.usual_width]

    def see_both_sides(self, width: float, centre_line: Points, curvature: float) -> None:
        usual = self.usual_width
        self._other_widths.clear()
        if not len(self._trail) or np.hypot(*(self._trail[-1] - centre_line[0])) > SAMPLE_SPACING * usual:
            self._trail = np.vstack([self._trail, centre_line[0]])
        if width - usual < CHANGED * usual * (1 + abs(curvature) * usual / DOUBLING_BEND):
            self.usual_width += (width - usual) * min(self._last_step / (USUAL_WIDTH_LAG * usual), 1.0)
        elif self._trail[0, 0] > 2 * KINK * usual:  # The lane is too new for its first width to be the truer.
            self.usual_width = width
        else:
            x, y = np.vstack([self._trail, centre_line[centre_line[:, 0] < AHEAD * usual]]).T / usual
            # A road's own bends are smooth, so a cubic takes them up.
            design = np.column_stack([np.vander(x - KINK, 4), np.abs(x - KINK)])
            leftward_kink = np.linalg.lstsq(design, y, rcond=None)[0][-1]
            self.peeled = LEFT if leftward_kink > 0 else RIGHT

    def takes_up_again(self, width: float) -> bool:
        """Whether a line that is left out, now `width` from the other, is back or runs parallel."""
        if abs(width - self.usual_width) < STEADY * self.usual_width:
            # One that the filter left out by itself, as it peels off further ahead, needs no help to return.
            was_peeled, self.peeled = self.peeled is not None, None
            return was_peeled
        widths, stretch = self._other_widths, STEADY_STRETCH * self.usual_width
        if not widths or self._distance - widths[-1][0] > SAMPLE_SPACING * self.usual_width:
            widths.append((self._distance, width))
        if self._distance - widths[0][0] < stretch:
            return False
        low, middle, high = np.percentile([width for _, width in widths], [15, 50, 85]).tolist()
        while self._distance - widths[0][0] > stretch:
            widths.popleft()
        if high - low > 2 * STEADY * self.usual_width:
            return False
        self.usual_width, self.peeled = middle, None
        return True
