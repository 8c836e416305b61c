"""Which line is followed, when it is given up, and the vehicle's state on it."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Points
from lane_core.camera import Mount
from lane_core.lane_state import LaneState
from lane_core.matching import cheapest_pairs
from lane_core.motion.calibration import MountDoubt
from taxiway_scene.detection import Detections
from taxiway_scene.interpretation.arcs import typical_breadth
from taxiway_scene.interpretation.following import Candidate, find_candidates, place_cost, width_between
from taxiway_scene.interpretation.sighting import BEHIND_M, SPACING_M, sight
from taxiway_scene.local_map.forks import Branch, find_fork
from taxiway_scene.local_map.line_track import LineTrack
from taxiway_scene.local_map.travel import Travel
from taxiway_scene.scene import NO_LINE, NO_PATH
from taxiway_scene.tracing.traces import Trace, locate

# An unseen line stays valid while a propeller blade passes, or longer if it was seen where the vehicle is.
BLADE_S, REMEMBERED_S = 0.15, 1.0
FORGOTTEN_S, SAME_PLACE_M = 2.0, 1.0
"""Until a lost line is forgotten, only one that runs about where it did may take its place."""
RIVAL_MARGIN_M, RIVAL_S, RIVAL_OF_A_GUESS_S = 1.0, 1.0, 0.4
"""Another line takes over once it has cost this much less for this long."""
MOST_BRANCHES = 3
SHARED_STEM_M, SAME_STEM_M = 2.0, 0.6
UNDECIDED_M, LEFT_BEHIND_M = 0.2, 4.0
"""While a branch is this near the line beside the vehicle, either may be chosen. This far, it is dropped."""
TURNED_OFF_M, TURNED_OFF_UNASKED_M = 0.5, 2.0
"""A branch that costs this much less has been taken. Steering lags, so a turn that was asked for is held."""
BREADTH_MEMORY_S = 4.0
MISMATCH_COST_M = 3.0
VAGUEST_OFFSET_M = 1.5
WIDEST_HEADING_RAD = math.radians(50)
UNSEEN_OFFSET_M = 2.1

LOST = "the line is hidden or has ended"
UNSEEN_BEND = "the line bends where the camera cannot see it"
VAGUE = "too little of the line is seen to place the vehicle"
CHANGING = "the vehicle has moved to another line"


class Followed(NamedTuple):
    state: LaneState
    path: Points = NO_PATH
    """From beside the vehicle to as far as the line is known; empty unless the state is valid."""
    candidate: Candidate | None = None
    """The line, if this frame shows it."""
    is_new: bool = False


class Follower:
    def __init__(self, max_offset: float) -> None:
        self._max_offset = max_offset
        self._track: LineTrack | None = None
        self._branches: list[LineTrack] = []
        self._rival_for = self._width = self._breadth = 0.0
        self.lead = 0.0
        """Metres to where the line last came into view."""

    def update(
        self, found: Detections, travel: Travel, mount: Mount, doubt: MountDoubt, asked: Branch
    ) -> Followed:
        self._move(travel)
        candidates = find_candidates(found.lines, self._breadth if self._track else math.inf)
        earlier = self._track
        chosen = self._continue(earlier, candidates, travel, asked) if earlier else None
        if chosen is None and not (self._track and _is_fresh(self._track)):
            chosen, problem = self._start(candidates)
            if chosen is None:
                return Followed(LaneState(age=earlier.age if earlier else 0.0, problem=problem))
        assert self._track
        state, path = self._track.state(), self._track.path()
        is_outdone = self._rival_for > (RIVAL_S if self._track.was_seen_here else RIVAL_OF_A_GUESS_S)
        if is_outdone or not self._is_near(state):
            self._track = None
            return Followed(LaneState(problem=CHANGING if is_outdone else NO_LINE.problem))
        if chosen:
            self._measure(
                chosen.line, found, 1.0 if self._track is not earlier else travel.seconds / BREADTH_MEMORY_S
            )
            _, (reached,) = locate(path[-1:], chosen.line.ground)
            path = np.vstack([path, chosen.line.ground[chosen.line.stations > reached + SPACING_M]])
        state = _with_mount_doubt(
            replace(state, width=self._width, age=self._age(self._track)), self.lead, mount, doubt
        )
        if state.lateral_offset_stddev > VAGUEST_OFFSET_M:
            return Followed(LaneState(problem=VAGUE), NO_PATH, chosen, is_new=self._track is not earlier)
        return Followed(state, path, chosen, is_new=self._track is not earlier)

    @property
    def ways(self) -> list[LineTrack]:
        """The followed line and its branches."""
        return [self._track, *self._branches] if self._track else []

    def _age(self, track: LineTrack) -> float:
        """A branch that is missed still shares the stem, as long as that reaches into view."""
        if not track.age:
            return 0.0
        stem = track.points[: round((BEHIND_M + self.lead + SHARED_STEM_M) / SPACING_M)]
        return min(way.age for way in self.ways if locate(stem, way.points)[0].max() < SAME_STEM_M)

    def _measure(self, line: Trace, found: Detections, share: float) -> None:
        self._width = width_between(line, [edge for group in found.edges.values() for edge in group])
        self._breadth += share * (typical_breadth(line) - self._breadth)
        self.lead = math.hypot(*line.ground[0])

    def _move(self, travel: Travel) -> None:
        for track in self.ways:
            track.move(travel)
        self._branches = [branch for branch in self._branches if not branch.is_passed and _is_fresh(branch)]
        if self._track and (self._track.is_passed or self._track.age > FORGOTTEN_S):
            self._track = None

    def _continue(
        self, track: LineTrack, candidates: list[Candidate], travel: Travel, asked: Branch
    ) -> Candidate | None:
        """Corrects the followed line and its branches, and returns the line that is followed then."""
        matches = _match(self.ways, candidates)
        others = [c for c in candidates if c.number not in {match.number for match in matches.values()}]
        for other in others:
            forks_off = track.mismatch(other.line.ground) < math.inf and find_fork(
                track.points, other.line.ground
            )
            if forks_off and len(self._branches) < MOST_BRANCHES:
                self._branches.append(track.branched())
                matches[self._branches[-1]] = other
        for way, candidate in matches.items():
            way.correct(sight(candidate.arc), travel)
        self._track = self._choose(track, asked)
        if chosen := matches.get(self._track):
            state = self._track.state()
            cost = chosen.handicap + place_cost(state.lateral_offset, state.heading_error, state.curvature)
            is_on_a_way = any(match is candidates[0] for match in matches.values())
            has_rival = not is_on_a_way and candidates[0].cost < cost - RIVAL_MARGIN_M
            self._rival_for = self._rival_for + travel.seconds if has_rival else 0.0
        return chosen

    def _choose(self, track: LineTrack, asked: Branch) -> LineTrack:
        """The way that was asked for until the vehicle is at the fork, and then the one that it takes."""
        branches, self._branches = self._branches, []
        for branch in branches:
            own, other = track.state(), branch.state()
            apart = abs(own.lateral_offset - other.lateral_offset)
            fork = find_fork(track.points, branch.points)
            if apart > UNDECIDED_M:
                margin = TURNED_OFF_M if asked == "straight" else TURNED_OFF_UNASKED_M
                is_better = branch.was_seen_here and _standing_cost(other) < _standing_cost(own) - margin
            elif fork and _is_fresh(track):
                is_better = branch.lifetime > BLADE_S and fork.favours_other(asked)
            else:
                is_better = track.age > 0
            if is_better and branch.age == 0:
                track, branch = branch, track
            if fork and apart < LEFT_BEHIND_M:
                self._branches.append(branch)
        return track

    def _start(self, candidates: list[Candidate]) -> tuple[Candidate | None, str]:
        """Takes up the cheapest line that runs near the vehicle, or says why not."""
        lost = self._track.state() if self._track else None
        for candidate in candidates:
            track = LineTrack(sight(candidate.arc))
            if track.is_passed or not self._is_near(state := track.state()):
                continue
            if lost and abs(state.lateral_offset - lost.lateral_offset) > SAME_PLACE_M:
                continue
            if candidate.comes_in_askew and abs(state.lateral_offset) > UNSEEN_OFFSET_M:
                return None, UNSEEN_BEND
            self._track, self._branches, self._rival_for = track, [], 0.0
            return candidate, ""
        return None, LOST if lost else NO_LINE.problem

    def _is_near(self, state: LaneState) -> bool:
        return abs(state.lateral_offset) < self._max_offset and abs(state.heading_error) < WIDEST_HEADING_RAD


def _match(tracks: list[LineTrack], candidates: list[Candidate]) -> dict[LineTrack, Candidate]:
    costs = [
        [candidate.cost + MISMATCH_COST_M * track.mismatch(candidate.line.ground) for candidate in candidates]
        for track in tracks
    ]
    pairs = cheapest_pairs(np.array(costs), math.inf)
    return {tracks[row]: candidates[column] for row, column in pairs.items()}


def _standing_cost(state: LaneState) -> float:
    return place_cost(state.lateral_offset, state.heading_error, 0.0)


def _is_fresh(track: LineTrack) -> bool:
    return track.age <= (REMEMBERED_S if track.was_seen_here else BLADE_S)


def _with_mount_doubt(state: LaneState, lead: float, mount: Mount, doubt: MountDoubt) -> LaneState:
    """A wrong pitch stretches the ground, the more the further off, and makes parallel lines converge."""
    convergence = doubt.pitch / mount.height
    bend = abs(state.curvature) * lead * convergence
    offset = math.hypot(state.lateral_offset_stddev, mount.x * doubt.yaw, bend * lead**2 / 2)
    heading = math.hypot(
        state.heading_error_stddev, doubt.yaw, state.lateral_offset * convergence, bend * lead
    )
    curvature = math.hypot(state.curvature_stddev, 2 * bend)
    return replace(
        state, lateral_offset_stddev=offset, heading_error_stddev=heading, curvature_stddev=curvature
    )
