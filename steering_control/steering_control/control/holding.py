"""Stops short of each holding position until it is cleared. Distances are a car's, and scaled.

A clearance belongs to one position that has been seen. So it is never kept for a later one.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from pydantic import Field

from lane_core.settings import Settings
from lane_core.vehicle import VehicleSettings
from steering_control.control.gap import Spacing

SHORT_BY_M, TIME_GAP_S = 5.5, 1.0
"""The first is from the nose to the middle of the marking, whose nearest bar is a metre closer."""
SAME_PLACE_M, SAME_PLACE_SHARE = 5.0, 0.15
"""A sighting is of a known position within so many metres, plus this share of its distance."""
CONFIRMING_SIGHTINGS, UNCONFIRMED_S = 3, 0.5
FAR_M, UNSEEN_M = 30.0, 15.0
"""One that was last seen beyond the first, and then not over the second, is false or on another branch."""
LONGEST_STEP_S = 1.0
"""A clock that jumps further has not moved the vehicle."""


class HoldingSettings(Settings):
    clear_after: float | None = Field(
        None, ge=0, le=3600, description="For simulators: go on unasked after waiting this long, s"
    )


@dataclass
class _Position:
    gap: float = 0.0
    """Metres along the line from the nose; negative once that is over it."""
    gap_when_seen: float = 0.0
    seen_at: float = -math.inf
    sightings: int = 0
    waited: float = 0.0
    is_cleared: bool = False

    @property
    def is_confirmed(self) -> bool:
        return self.sightings >= CONFIRMING_SIGHTINGS


class HoldingKeeper:
    """It knows positions by their place, which the vehicle's motion carries on when they leave the view."""

    def __init__(self, settings: HoldingSettings, vehicle: VehicleSettings) -> None:
        self._clear_after, self._front = settings.clear_after, vehicle.vehicle_front
        self._scale = vehicle.length_scale
        self._spacing = Spacing(SHORT_BY_M * self._scale, TIME_GAP_S, vehicle.speed_scale)
        self._positions: list[_Position] = []
        """Nearest first."""
        self._now, self._speed = math.inf, 0.0

    @property
    def gap(self) -> float:
        """From the nose to the nearest position that is not cleared; infinite if there is none."""
        return self._ahead[0].gap if self._ahead else math.inf

    @property
    def has_drawn_up(self) -> bool:
        return self._spacing.has_drawn_up(self.gap)

    def hear(self, distances: Iterable[float], stamp: float) -> None:
        """`distances` are along the followed line, from the vehicle's origin."""
        since = self._speed * (self._now - stamp) if self._speed else 0.0
        for distance in sorted(distances):
            if distance > self._front:
                self._see(distance - self._front - since, stamp)
        self._positions = [each for each in self._positions if not self._is_doubtful(each, stamp)]
        self._positions.sort(key=lambda each: each.gap)

    def advance(self, speed: float, is_engaged: bool, is_told_to_stand: bool, now: float) -> None:
        elapsed = min(max(now - self._now, 0.0), LONGEST_STEP_S)
        self._now, self._speed = now, speed
        for position in self._positions:
            position.gap -= speed * elapsed
            if not is_engaged:  # After a stop it needs a new clearance, unless its nose is across already.
                position.is_cleared, position.waited = position.gap < 0, 0.0
        self._positions = [each for each in self._positions if not self._is_behind(each)]
        if self._clear_after is not None and is_engaged and is_told_to_stand and self.has_drawn_up:
            position = self._ahead[0]
            position.waited += elapsed
            position.is_cleared = position.waited >= self._clear_after

    def clear(self) -> bool:
        """Whether there is a position to clear. Asking twice does not clear the one after it."""
        position = next((each for each in self._positions if each.is_confirmed), None)
        if position:
            position.is_cleared = True
        return position is not None

    def acceleration(self, speed: float) -> float:
        """The most that the next position allows, in m/s²."""
        return self._spacing.acceleration(self.gap, 0.0, speed)

    @property
    def _ahead(self) -> list[_Position]:
        """Those that it must stop at."""
        return [each for each in self._positions if each.is_confirmed and not each.is_cleared]

    def _see(self, gap: float, stamp: float) -> None:
        def is_same(known: _Position) -> bool:
            doubt = 0.0 if known.seen_at == stamp else SAME_PLACE_SHARE * gap
            return abs(known.gap - gap) < SAME_PLACE_M * self._scale + doubt

        position = min(filter(is_same, self._positions), key=lambda each: abs(each.gap - gap), default=None)
        if position is None:
            self._positions.append(position := _Position())
        if position.seen_at != stamp:  # Of one marking that is found twice, the nearer counts.
            position.gap = position.gap_when_seen = gap
            position.seen_at = stamp
            position.sightings += 1

    def _is_doubtful(self, position: _Position, stamp: float) -> bool:
        if not position.is_confirmed:
            return abs(stamp - position.seen_at) > UNCONFIRMED_S
        unseen = position.gap_when_seen - position.gap
        return position.gap_when_seen > FAR_M * self._scale and unseen > UNSEEN_M * self._scale

    def _is_behind(self, position: _Position) -> bool:
        """One that was overrun without a clearance goes on holding the vehicle."""
        return position.is_cleared and position.gap < -self._front
