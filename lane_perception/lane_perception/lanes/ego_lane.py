"""The vehicle's own lane, filtered over time in metres: predicted by the motion, corrected by each frame."""

import math
from collections.abc import Sequence

import numpy as np

from lane_core.arrays import Points
from lane_core.camera import Camera, Mount
from lane_core.lane_state import LaneState
from lane_core.matching import cheapest_pairs
from lane_core.motion.calibration import MountDoubt
from lane_core.motion.estimate import Motion
from lane_perception.lanes.belief import CURVATURES, DIRECTION, LEFT, RIGHT, SIDES, TILT, Belief
from lane_perception.lanes.correction import (
    LIKELY_BEND_COST,
    UNLIKELY_BEND_COST,
    Correction,
    Line,
    best_correction,
    correct,
)
from lane_perception.lanes.finding import lane_between, nearest_pair
from lane_perception.lanes.first_guess import near_circles
from lane_perception.lanes.peeling import PeelWatch
from lane_perception.lanes.sightings import Sighting, on_ground, sightings_of
from lane_perception.lanes.state import lane_state

USUAL_WIDTH_M, NARROWEST_ROAD_LANE_M = 3.7, 2.2
BOUNCE_RAD = math.radians(1)
# In lane widths: how far from its expected place a line is looked for, and where the next lane's far one is.
GATE_WIDTHS, NEIGHBOUR_WIDTHS = 0.25, 1.5
CROSSED_WIDTHS = 0.015
JOLT_COST = 24.0
"""More than it costs to leave out a whole line, or a line that peels off would pass for a jolt."""
JOLT_MEMORY_S = 1.0
PATIENCE_S = 0.15
"""For this long, a prediction is trusted over boundaries that contradict it."""
BEND_MEMORY_S, CREEPING_M_S = 3.0, 1.0
HAIRPIN_SPEED_M_S = 8.0
"""Any faster, a line that turns away suddenly is likelier to be an exit's than a bend."""
TIGHT_BEND_PER_M = 0.03
"""Without motion, nobody knows whether such a bend still lies under the vehicle when only its end is seen."""


class EgoLane:
    def __init__(self, min_width: float, max_width: float, max_gap: float) -> None:
        """The lane is predicted through gaps of up to `max_gap` seconds."""
        self._min_width, self._max_width, self._max_gap = min_width, max_width, max_gap
        self.scale = min_width / NARROWEST_ROAD_LANE_M
        """About 1 on a real road, and 0.1 on a model's track, where even wide lanes bend tightly."""
        self.belief: Belief | None = None
        self.measured: dict[int, int] = {}
        """For LEFT and RIGHT, the index of the boundary that was taken for it in the last frame."""
        self.age = math.inf
        self.jolt = 0.0
        """Radians by which the lane swung left in the last frame, more suddenly than a vehicle can turn."""
        self._jolted_by = 0.0
        """The camera's yaw may have been wrong by this much since, until calibration has caught up."""
        self._sharpest = 0.0
        """The most curvature met of late. The unseen road beside the vehicle may still be in that bend."""
        self._knows_motion = self._is_slow = False
        self._reach = 0.0
        self._mount: Mount | None = None
        self._peel_watch = PeelWatch(USUAL_WIDTH_M)
        self._problem = ""

    def predict(self, motion: Motion, pitch_change: float | None, elapsed: float, doubt: MountDoubt) -> None:
        self.age += elapsed
        self._knows_motion = motion.valid
        self._is_slow = motion.valid and motion.speed < HAIRPIN_SPEED_M_S * math.sqrt(self.scale)
        self._jolted_by *= math.exp(-elapsed / JOLT_MEMORY_S)
        self._sharpest *= math.exp(-elapsed / BEND_MEMORY_S)
        if motion.valid and abs(motion.speed) > CREEPING_M_S * self.scale:
            self._sharpest = max(self._sharpest, abs(motion.yaw_rate / motion.speed))
        if self.belief is None:
            return
        belief = self.belief.pitched(pitch_change, elapsed, math.hypot(BOUNCE_RAD, doubt.pitch))
        if motion.valid:
            self.belief = belief.moved(motion, elapsed, math.hypot(doubt.yaw, self._jolted_by))
        else:
            self._sharpest = max(self._sharpest, float(np.abs(belief.mean[CURVATURES]).max()))
            self.belief = belief.moved_blindly(elapsed, self._sharpest)
            motion = belief.likely_motion
        self._reach -= motion.speed * elapsed
        self._peel_watch.move(motion.travel(elapsed))

    def correct(
        self, boundaries: Sequence[Points], camera: Camera, elapsed: float, doubt: MountDoubt
    ) -> None:
        """`boundaries` are this frame's own detections, in pixels."""
        earlier, self._mount = self._mount, camera.mount
        best, self.jolt = None, 0.0
        if self.belief and earlier:
            changes = camera.mount.pitch - earlier.pitch, camera.mount.yaw - earlier.yaw
            self.belief = self.belief.remounted(*changes, earlier.x)
            best = self._follow(self.belief, boundaries, camera, elapsed)
        if best is None and self.age > min(PATIENCE_S, self._max_gap):
            best = self._find(boundaries, camera, math.hypot(BOUNCE_RAD, doubt.pitch))
        self.measured = best.measured if best else {}
        if best:
            self.belief, self.age, self._reach = best.belief, 0.0, max(best.reach, self._reach)
            self.belief = self._in_own_lane(self._without_peeling_line(best.belief))
        elif self.age > self._max_gap:
            self.belief, self._reach = None, 0.0

    def state(self, doubt: MountDoubt) -> LaneState:
        if self.belief is None or self._mount is None:
            return LaneState(age=self.age if math.isfinite(self.age) else 0.0, problem=self._problem)
        if not self._knows_motion and self._sharpest * self.scale > TIGHT_BEND_PER_M:
            return LaneState(age=self.age, problem="a tight bend needs the vehicle's motion")
        yaw_stddev = math.hypot(doubt.yaw, self._jolted_by)
        return lane_state(self.belief, self.age, yaw_stddev, self._mount.x, self._knows_motion)

    @property
    def tilt(self) -> float:
        """How much further down than its mount the camera looks in this frame."""
        return float(self.belief.mean[TILT]) if self.belief else 0.0

    def line(self, leftward: float) -> Points:
        """As far as the lane has been seen: its middle at 0, and its boundaries at 1 and -1."""
        if self.belief is None:
            return np.empty((0, 2))
        lateral = self.belief.centre + leftward * self.belief.width / 2
        return self.belief.shape.parallel(lateral, max(self._reach, self.belief.knots.spacing))

    def _follow(
        self, belief: Belief, boundaries: Sequence[Points], camera: Camera, elapsed: float
    ) -> Correction | None:
        """The best account of this frame that goes on from the last; None if none fits a boundary."""
        peeled = self._peel_watch.peeled
        lines = _assigned(
            belief, sightings_of(boundaries, camera, self.tilt, self.scale), camera.mount, peeled
        )
        own = {line.side: line.sighting for line in lines if line.side is not None}
        # Beyond a boundary that is missing, a line may be that boundary on its way elsewhere.
        if len(self.measured) < 2:
            lines = [line for line in lines if line.side not in (None, peeled)]
        if all(line.side is None for line in lines):
            return None
        bend_cost = LIKELY_BEND_COST if self._is_slow else UNLIKELY_BEND_COST
        best = best_correction(belief, lines, camera, elapsed, bend_cost)
        if len(own) == 2 and best.cost > JOLT_COST:
            jolted = correct(belief.expecting_jolt(camera.mount.x), lines, camera, elapsed)
            if len(jolted.measured) == 2 and jolted.cost + JOLT_COST < best.cost:
                best, self.jolt = jolted, jolted.belief.mean[DIRECTION] - belief.mean[DIRECTION]
                self._jolted_by = max(self._jolted_by, abs(self.jolt))
        if len(own) == 2 and len(best.measured) == 1:
            left, right = near_circles([own[LEFT], own[RIGHT]], camera.mount, self.tilt).distances
            if self._is_plausible(left - right) and self._peel_watch.takes_up_again(left - right):
                (left_out,) = own.keys() - best.measured.keys()
                best = best._replace(belief=best.belief.with_width(left_out, self._peel_watch.usual_width))
        return best if best.measured and self._is_plausible(best.belief.width) else None

    def _find(self, boundaries: Sequence[Points], camera: Camera, tilt_stddev: float) -> Correction | None:
        if not (pair := nearest_pair(boundaries, camera, self.scale)):
            self._problem = "no boundary on each side"
        elif not (found := lane_between(pair, boundaries, camera, tilt_stddev, self._sharpest, self.scale)):
            self._problem = "the nearest boundaries are not parallel"
        elif not self._is_plausible(found.belief.width):
            is_narrow = found.belief.width < self._min_width
            limit = f"under {self._min_width:g}" if is_narrow else f"over {self._max_width:g}"
            setting = "min_lane_width" if is_narrow else "max_lane_width"
            self._problem = f"the lane is {limit} m wide: check the camera's height, or set {setting}"
        else:
            self._peel_watch = PeelWatch(found.belief.width)
            return found
        return None

    def _is_plausible(self, width: float) -> bool:
        return self._min_width <= width <= self._max_width

    def _without_peeling_line(self, belief: Belief) -> Belief:
        watch = self._peel_watch
        if len(self.measured) == 2:
            watch.see_both_sides(belief.width, self.line(0), belief.curvature)
            if watch.peeled is not None:
                del self.measured[watch.peeled]
                return belief.without_pull_of(watch.peeled, watch.usual_width)
        return belief

    def _in_own_lane(self, belief: Belief) -> Belief:
        for crossed, other, sign in ((LEFT, RIGHT, 1), (RIGHT, LEFT, -1)):
            if sign * belief.mean[crossed] < -CROSSED_WIDTHS * belief.width:
                self.measured = {other: self.measured[crossed]} if crossed in self.measured else {}
                self._peel_watch = PeelWatch(belief.width)
                return belief.in_next_lane(crossed)
        return belief


def _assigned(belief: Belief, sightings: Sequence[Sighting], mount: Mount, peeled: int | None) -> list[Line]:
    """The lines that lie where the lane's boundaries are expected, and the next lanes'."""
    if not sightings:
        return []
    points = on_ground(np.concatenate([sighting.rays for sighting in sightings]), mount, belief.mean[TILT])
    starts = np.cumsum([0] + [len(sighting.rays) for sighting in sightings[:-1]])
    weights = np.abs(points) ** -2  # Near points are the surer.
    laterals = np.add.reduceat(belief.shape.locate(points).lateral * weights, starts)
    laterals /= np.add.reduceat(weights, starts)
    gates = np.array([2 if side == peeled else 1 for side in (LEFT, RIGHT)]) * GATE_WIDTHS * belief.width
    sides = cheapest_pairs(np.abs(laterals[:, None] - belief.mean[SIDES]) / gates)
    lanes_aside = np.abs(laterals - belief.centre) / belief.width
    neighbours = np.flatnonzero(np.abs(lanes_aside - NEIGHBOUR_WIDTHS) < GATE_WIDTHS)
    own = [Line(sightings[index], LEFT + column) for index, column in sides.items()]
    return own + [Line(sightings[index], None) for index in neighbours.tolist()]
