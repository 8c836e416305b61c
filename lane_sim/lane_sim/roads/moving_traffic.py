"""Road users who follow a script along a road, and the truth about them at any time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Array
from lane_core.pose import Pose
from lane_sim.actors import USUAL_SIZES, Actor, Size, with_actors
from lane_sim.rendering.world import Color, World
from lane_sim.roads.layout import CentreLine

SIGHT_AHEAD_M, SIGHT_BEHIND_M = 250.0, 40.0
VELOCITY_STEP_S = 0.01


class Sidestep(NamedTuple):
    start: float
    duration: float
    metres: float
    """To the left."""
    eased: bool
    """A vehicle turns in and out gradually; a person walks evenly."""

    def done(self, time: float) -> float:
        """Metres so far."""
        share = min(max((time - self.start) / self.duration, 0.0), 1.0)
        return self.metres * ((1 - math.cos(math.pi * share)) / 2 if self.eased else share)


@dataclass(frozen=True, eq=False)
class RoadUser:
    """Keeps its speed and offset but for what its script says. It reacts to nobody.

    `RoadUser("car", 60, speed=10).braking(at=3, rate=6).moving_off(at=9, speed=10)`
    """

    kind: str
    """A key of `actors.USUAL_SIZES`."""
    station: float
    """Of its middle at time zero, in metres along the centre line."""
    offset: float = 0.0
    """Metres to the left of the centre line at time zero."""
    speed: float = 0.0
    """m/s along the road at time zero: zero stands, and negative is oncoming."""
    facing: float = 0.0
    """Radians to the left of the road's direction, unless it moves along the road."""
    scale: float = 1.0
    """Of the usual size of its kind."""
    color: Color = (150, 150, 150)
    speed_changes: tuple[tuple[float, float], ...] = ()
    """Times and speeds, in order. The speed changes evenly between them."""
    sidesteps: tuple[Sidestep, ...] = ()

    def changing_speed(self, at: float, speed: float, rate: float) -> "RoadUser":
        """From time `at` towards `speed`, at `rate` m/s². Later changes of speed are dropped."""
        earlier, before = [change for change in self.speed_changes if change[0] < at], self.speed_at(at)
        reached = at + abs(speed - before) / rate
        return replace(self, speed_changes=(*earlier, (at, before), (reached, speed)))

    def braking(self, at: float, rate: float) -> "RoadUser":
        """To a standstill."""
        return self.changing_speed(at, 0.0, rate)

    def moving_off(self, at: float, speed: float, rate: float = 1.5) -> "RoadUser":
        return self.changing_speed(at, speed, rate)

    def cutting_in(self, at: float, offset: float = 0.0, duration: float = 3.0) -> "RoadUser":
        """Any change of lane: by default into the vehicle's."""
        step = Sidestep(at, duration, offset - self.offset_at(at), eased=True)
        return replace(self, sidesteps=(*self.sidesteps, step))

    def crossing(self, at: float, offset: float, speed: float = 1.4) -> "RoadUser":
        """Straight across the road to `offset`."""
        metres = offset - self.offset_at(at)
        step = Sidestep(at, abs(metres) / speed, metres, eased=False)
        return replace(self, sidesteps=(*self.sidesteps, step), facing=math.copysign(math.pi / 2, metres))

    @cached_property
    def size(self) -> Size:
        return Size(*(self.scale * side for side in USUAL_SIZES[self.kind]))

    def speed_at(self, time: float) -> float:
        times, speeds, _ = self._schedule
        return float(np.interp(time, times, speeds))

    def station_at(self, time: float) -> float:
        if not self.speed_changes:
            return self.station + self.speed * time
        times, speeds, stations = self._schedule
        last = max(int(np.searchsorted(times, time, side="right")) - 1, 0)
        return float(stations[last] + (speeds[last] + self.speed_at(time)) / 2 * (time - times[last]))

    def offset_at(self, time: float) -> float:
        return self.offset + sum(step.done(time) for step in self.sidesteps)

    def actor(self, centre: CentreLine, time: float) -> Actor:
        along = self.speed_at(time)
        aside = (self.offset_at(time + VELOCITY_STEP_S) - self.offset_at(time)) / VELOCITY_STEP_S
        standing = math.pi if self.speed < 0 else self.facing
        heading = math.atan2(aside, along) if along else standing
        pose = centre.pose_at(self.station_at(time), self.offset_at(time), heading)
        return Actor(self.kind, pose, self.size, self.color)

    def velocity(self, centre: CentreLine, time: float) -> Array:
        """In the world."""
        before, after = (
            np.array(centre.pose_at(self.station_at(moment), self.offset_at(moment))[:2])
            for moment in (time - VELOCITY_STEP_S, time + VELOCITY_STEP_S)
        )
        return (after - before) / (2 * VELOCITY_STEP_S)

    @cached_property
    def _schedule(self) -> tuple[Array, Array, Array]:
        times, speeds = np.array([(0.0, self.speed), *self.speed_changes]).T.copy()
        travelled = np.cumsum(np.diff(times) * (speeds[:-1] + speeds[1:]) / 2)
        return times, speeds, self.station + np.append(0.0, travelled)


@dataclass(frozen=True, eq=False)
class Traffic:
    centre: CentreLine
    users: Sequence[RoadUser] = ()
    """A user's id is its place in this list, counted from 1."""

    def between(self, first: float, last: float, time: float) -> "Traffic":
        """Only those between these stations at this time, numbered afresh."""
        return Traffic(self.centre, [user for user in self.users if first <= user.station_at(time) <= last])

    def actors(self, time: float, viewer: Pose) -> dict[int, Actor]:
        """By id, those who are on the road and near enough to be seen or hit."""
        if not self.users:
            return {}
        station, _ = self.centre.locate(viewer)
        first = max(station - SIGHT_BEHIND_M, 0.0)
        last = min(station + SIGHT_AHEAD_M, float(self.centre.stations[-1]))
        return {
            number: user.actor(self.centre, time)
            for number, user in enumerate(self.users, start=1)
            if first <= user.station_at(time) <= last
        }

    def world_at(self, scenery: World, time: float, viewer: Pose) -> World:
        """The scenery with the users in it, for the renderer."""
        actors = self.actors(time, viewer).values()
        return scenery.plus(with_actors(World(scenery.ground, []), actors, viewer)) if actors else scenery
