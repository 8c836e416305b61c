"""The mount's yaw from a straight line: the right one makes the heading explain the offset's change."""

import math
from collections import deque
from statistics import fmean, median

from lane_core.camera import Mount
from lane_core.motion.estimate import MountSample
from taxiway_scene.interpretation.arcs import Arc
from taxiway_scene.interpretation.sighting import STRAIGHT_CURVATURE
from taxiway_scene.local_map.travel import Travel

LEG_M, FEWEST_LEGS, MOST_LEGS = 2.0, 2, 7
"""The median over several legs rides out a fork, which would otherwise pass for a knock."""


class YawSampler:
    def __init__(self) -> None:
        self._yaws: deque[float] = deque(maxlen=MOST_LEGS)
        self._mount: Mount | None = None
        self._headings: list[float] = []
        self._distance = self._first_offset = 0.0

    def sample(self, arc: Arc | None, mount: Mount, travel: Travel) -> MountSample:
        """`arc` is the followed line's, if this frame shows the same line as the last."""
        if arc is None or abs(arc.curvature) > STRAIGHT_CURVATURE or not travel.is_known:
            self._headings.clear()
            return MountSample()
        self._headings.append(arc.heading)
        self._distance += travel.pose.x
        goes_on = len(self._headings) > 1 and mount == self._mount and travel.pose.x > 0
        if goes_on and self._distance >= LEG_M:
            drift = math.atan2(arc.offset - self._first_offset, self._distance)
            self._yaws.append(mount.yaw + fmean(self._headings) - drift)
        if not goes_on or self._distance >= LEG_M:
            self._mount, self._headings, self._distance, self._first_offset = (
                mount,
                [arc.heading],
                0.0,
                arc.offset,
            )
        return MountSample(yaw=median(self._yaws) if len(self._yaws) >= FEWEST_LEGS else None)
