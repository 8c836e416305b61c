"""The controller: stamped inputs in, one command out. The node and the experiments both drive with it."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from lane_core.arrays import Points
from lane_core.camera_health import CameraHealth
from lane_core.lane_state import LaneState
from lane_core.motion.estimate import Motion
from lane_core.objects import TrackedObject
from lane_core.vehicle import VehicleSettings
from steering_control.control.camera_watch import CameraWatch
from steering_control.control.caution import cautious_speed, sure_speed
from steering_control.control.command import Command
from steering_control.control.course import NO_PATH
from steering_control.control.demand import Demand
from steering_control.control.envelope import LANE_LOST, NOT_FINITE, Envelope, EnvelopeSettings
from steering_control.control.follower import Follower, FollowerSettings
from steering_control.control.free_space import FreeSpaceKeeper, Scan
from steering_control.control.gap import GapKeeper, GapSettings
from steering_control.control.holding import HoldingKeeper, HoldingSettings
from steering_control.control.lane_memory import LaneMemory
from steering_control.control.limits import Restraint
from steering_control.control.line_check import LineCheck
from steering_control.control.outcome import OutcomeCheck
from steering_control.control.own_motion import OwnMotion

OLDEST_PAINT_S, LONGEST_BLIND_M = 0.25, 1.5
"""A lane that has only been predicted for longer, and over a longer way, counts as lost."""
TURNING_IN_S = 0.1
"""Before a stop of its own making it brakes for this long, while the wheels take the angle to stop on."""
TAKEOVER_MARGIN = 1.2
"""It takes over a vehicle that is up to this many times faster than the limit."""
UNEXPLAINED_TURN = (
    "the lane turned in the picture, but the vehicle did not: check the camera and the steering"
)


class ControllerSettings(EnvelopeSettings):
    source: Literal["cnn", "follower"] = Field("cnn", description="The network, or a follower of lane_state")
    follower: FollowerSettings = FollowerSettings()
    gap: GapSettings = GapSettings()
    holding: HoldingSettings = HoldingSettings()
    needs_detector: bool = Field(
        False, description="Let the network drive only while the lane detector runs. Its launches set this."
    )


class Controller:
    """Only the source's own input is needed. Each other one adds its checks once it has been heard.

    A `stamp` is the frame's, and `now` is the time on the camera's clock.
    """

    def __init__(self, settings: ControllerSettings | None = None) -> None:
        self.settings = settings = settings or ControllerSettings()
        self.envelope = Envelope(settings)
        self.indicator = 0
        self.held_back_by = ""
        """What keeps the vehicle below the speed that the source asks for, if anything does."""
        self._follower = Follower(settings.follower, settings.wheelbase)
        self._motion = OwnMotion()
        self._memory = LaneMemory(settings)
        self._camera = CameraWatch(settings.input_timeout, settings.length_scale)
        self._gap = GapKeeper(settings.gap, settings)
        self._free_space = FreeSpaceKeeper(settings, settings.limits)
        self._holding = HoldingKeeper(settings.holding, settings)
        self._lane: LaneState | None = None
        """The last state, if it could be believed."""
        self._path = NO_PATH
        self._mount_status = "off"
        self._sure_speed = math.inf
        self._start_checks()
        if settings.needs_detector:
            self.envelope.watch("lane detector")

    def hear_lane(self, state: LaneState, stamp: float, now: float) -> None:
        doubt = self._check_lane(state, stamp, now)
        if self.settings.source != "follower":
            if self.settings.needs_detector:
                self.envelope.watch("lane detector").accept(stamp, now)
        elif doubt:
            self._offer_nothing(doubt, stamp, now)
        else:
            demand = self._follower.steer(state, self._motion.cautious_speed(now), self._path)
            self.envelope.offer(demand, stamp, now)

    def hear_prediction(self, curvature: float, speed: float, refusal: str, stamp: float, now: float) -> None:
        """The network's offer, which counts for nothing if it comes with a refusal."""
        if refusal:
            self._offer_nothing(refusal, stamp, now)
        else:
            # An arctangent would hide an infinity from the envelope.
            angle = self.settings.steering_angle(curvature) if math.isfinite(curvature) else math.nan
            self.envelope.offer(Demand(angle, speed), stamp, now)

    def hear_path(self, path: Points) -> None:
        is_usable = len(path) >= 2 and np.isfinite(path).all() and np.ptp(path, axis=0).any()
        self._path = path if is_usable else NO_PATH

    def hear_motion(self, motion: Motion, stamp: float, now: float) -> None:
        """From odometry or from the camera. Give it both where there are both."""
        own = self._motion
        if abs(now - stamp) > self.settings.max_age or not own.hear(motion, stamp, now):
            return
        check = self._outcome_checks.setdefault(motion.source, OutcomeCheck(motion.source, self.settings))
        self._begin_stop(check.fault(motion, own.told_curvature, own.told_speeds, now), now)

    def hear_calibration(self, status: str, now: float) -> None:
        if (self._mount_status, status) == ("calibrated", "calibrating"):
            self._begin_stop("the camera was knocked", now)
        self._mount_status = status

    def hear_objects(self, objects: Sequence[TrackedObject] | None, stamp: float, now: float) -> None:
        """None while nothing is looking."""
        problem = "nothing is looking for road users any more" if objects is None else ""
        if objects and not all(math.isfinite(sum(found.ground_point or ())) for found in objects):
            problem = "a road user's place is not a finite number"
        if self._is_usable("road user detector", objects is not None, problem, stamp, now):
            self._gap.hear(objects or (), stamp, self._motion.speed(now))

    def hear_free_space(self, scan: Scan, stamp: float, now: float) -> None:
        is_seen = scan.angle_increment > 0 and not np.isnan(scan.ranges).all()
        if self._is_usable("free space", is_seen, "" if is_seen else "no free space is seen", stamp, now):
            own_arc = LaneState(curvature=self._motion.told_curvature)
            self._free_space.hear(scan, self._lane or own_arc, self._path if self._lane else NO_PATH, stamp)

    def hear_holding_positions(self, distances: Sequence[float], stamp: float, now: float) -> None:
        """For every frame, the `distance` of each of the scene's holding positions that is `on_route`."""
        problem = "" if math.isfinite(sum(distances)) else "a holding position is not a finite number"
        if self.envelope.watch("taxiway detector").accept(stamp, now, problem):
            self._holding.hear(distances, stamp)

    def hear_camera(self, health: CameraHealth, stamp: float, now: float) -> None:
        own = self._motion
        if not health.repeated:
            own.see_new_picture(now)
        is_under_way = own.has_moved_off or own.measured(now, "odometry")
        speed = own.without_camera(now).speed if is_under_way else 0.0
        self._camera.timeout = self.envelope.watch("camera").timeout
        self.envelope.report_camera(self._camera.fault(health, now, speed), stamp, now)

    def reason_not_to_engage(self, now: float) -> str:
        """Empty if there is none."""
        speed = self._motion.measured_speed(now)
        if speed > TAKEOVER_MARGIN * self.settings.limits.speed:
            return f"the vehicle goes at {speed:.1f} m/s, which is over limits.speed"
        return self.envelope.reason_not_to_engage(now)

    def engage(self, now: float) -> str:
        """Returns the reason for refusing; empty once engaged. A rolling vehicle keeps its speed and bend."""
        if self.envelope.engaged:
            return self.envelope.engage(now)
        motion, rolling = self._motion.measured(now), None
        if motion and motion.speed > 0:
            rolling = Demand(self.settings.steering_angle(motion.yaw_rate / motion.speed), motion.speed)
        if refusal := self.reason_not_to_engage(now) or self.envelope.engage(now, rolling):
            return refusal
        angle, speed = self.envelope.output
        self._motion.take_over(speed, self.settings.curvature(angle), now)
        self._start_checks()
        return ""

    def clear(self) -> str:
        """Lets it cross the nearest holding position. Returns the reason for refusing; empty once cleared."""
        if not self.envelope.engaged:
            return "it is not engaged"
        return "" if self._holding.clear() else "no holding position has been seen ahead"

    def command(self, now: float) -> Command:
        envelope = self.envelope
        if self._fault and now - self._fault_found_at >= TURNING_IN_S:
            envelope.disengage(self._fault)
        if self._doubts_pictures:
            self._aim_at_lane_middle()
        self._holding.advance(self._motion.speed(now), envelope.engaged, envelope.output.speed == 0, now)
        command = envelope.command(now, self._restraint(now))
        self._motion.tell(command, now)
        return command

    @property
    def _doubts_pictures(self) -> bool:
        return bool(self._fault) or self._camera.is_suspect

    def _start_checks(self) -> None:
        """They judge one engagement: how a person drove before it is not theirs to judge."""
        self._fault, self._fault_found_at = "", math.inf
        self._outcome_checks: dict[str, OutcomeCheck] = {}
        self._line_check = LineCheck(self.settings)
        self._memory.forget()

    def _check_lane(self, state: LaneState, stamp: float, now: float) -> str:
        """Why this state must not be steered by; empty if it may."""
        self._lane = None
        self._memory.advance(stamp, self._motion.without_camera(now), self._motion.told_curvature)
        if is_lost(state, self._motion.cautious_speed(now), self.settings):
            return f"{LANE_LOST}: {state.problem}" if state.problem else LANE_LOST
        if not _is_finite(state):
            if self.settings.source == "follower":
                self.envelope.watch("input").fail(NOT_FINITE)
            return NOT_FINITE
        if self.envelope.engaged and self._memory.contradicts(state):
            if self.settings.source != "follower":  # The network would go on steering by the same picture.
                self._begin_stop(UNEXPLAINED_TURN, now)
            return UNEXPLAINED_TURN
        if not self._doubts_pictures:
            self._memory.remember(state, self._path)
        if self.indicator:
            self._line_check.suspend()
        self._begin_stop(self._line_check.fault(state, stamp), now)
        self._lane, self._sure_speed = state, sure_speed(state, self.settings)
        return ""

    def _offer_nothing(self, reason: str, stamp: float, now: float) -> None:
        """No fault while the vehicle waits behind something, which may hide the road."""
        output = self.envelope.output
        is_waiting = output.speed == 0 and (self._gap.has_drawn_up or self._holding.has_drawn_up)
        if self.envelope.engaged and is_waiting:
            self.envelope.offer(output, stamp, now)
        else:
            self.envelope.offer(None, stamp, now, reason)
            self._aim_at_lane_middle()

    def _is_usable(self, name: str, is_looking: bool, problem: str, stamp: float, now: float) -> bool:
        """Whether to use a detector's message. One that has ever looked must go on looking."""
        is_watched = is_looking or name in self.envelope.watched
        return is_watched and self.envelope.watch(name).accept(stamp, now, problem)

    def _begin_stop(self, fault: str, now: float) -> None:
        """Does nothing without a fault. `command` disengages TURNING_IN_S later."""
        if fault and self.envelope.engaged and not self._fault:
            self._fault, self._fault_found_at = fault, now

    def _aim_at_lane_middle(self) -> None:
        """A stop holds the wheels, so they must not be where a bad picture has put them."""
        if (angle := self._memory.stopping_angle(self.settings.limits.braking)) is not None:
            self.envelope.redirect(angle)

    def _restraint(self, now: float) -> Restraint:
        speed = self._motion.cautious_speed(now)
        mount_speed = cautious_speed(self.settings) if self._mount_status == "calibrating" else math.inf
        speeds = {
            "the camera's mount is not confirmed": mount_speed,
            "the lane is unsure": self._sure_speed if self.settings.source == "follower" else math.inf,
        }
        accelerations = {
            "a road user": self._gap.acceleration(speed, now),
            "the end of the free road": self._free_space.acceleration(speed, self._gap.nearest, now),
            "a holding position": self._holding.acceleration(speed),
            "a fault": -self.settings.limits.braking if self._fault else math.inf,
        }
        reasons = [name for name, most in accelerations.items() if most < self.settings.limits.acceleration]
        reasons += [name for name, most in speeds.items() if most <= self.envelope.output.speed]
        self.held_back_by = ", ".join(reasons)
        return Restraint(min(speeds.values()), min(accelerations.values()), self._motion.measured_speed(now))


def is_lost(state: LaneState, speed: float, vehicle: VehicleSettings) -> bool:
    has_gone_blind = state.age > OLDEST_PAINT_S and state.age * speed > LONGEST_BLIND_M * vehicle.length_scale
    return not state.valid or has_gone_blind


def _is_finite(state: LaneState) -> bool:
    stddevs = state.lateral_offset_stddev, state.heading_error_stddev, state.curvature_stddev
    numbers = state.lateral_offset, state.heading_error, state.curvature, state.width, state.age, *stddevs
    return all(map(math.isfinite, numbers))
