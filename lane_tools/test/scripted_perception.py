"""Stands in for the camera and the detector in driving scenarios: the truth, late and noisy."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from lane_core.camera_health import CameraHealth
from lane_core.lane_state import LaneState
from lane_core.motion.estimate import Motion
from lane_core.objects import UNKNOWN_VELOCITY, TrackedObject
from lane_sim.roads.moving_traffic import Traffic
from lane_sim.roads.traffic_truth import true_objects
from lane_tools.experiments.driving.perception import KNOCK_RAD, Heard
from steering_control.control.free_space import Scan

OBJECT_RANGE_M, FREE_RANGE_M, PATH_M = 60.0, 43.0, 45.0
VELOCITY_DELAY_S, PATH_DELAY_S, FORESIGHT_S = 0.4, 0.2, 1.0
CONFIRMING_M = 18.0
SHARES = np.linspace(0, 1, 60)[:, None, None]
BEARINGS = np.radians(np.arange(-40, 40.5, 0.5))


class ScriptedPerception:
    """It notices a mirror only at the moment of flipping, and a knock never: the controller has to."""

    def __init__(self, stage, sees_objects=True, measures_motion=True):
        self._stage, self._rng = stage, np.random.default_rng(stage.seed)
        self._traffic = Traffic(stage.track.road.centre, stage.users)
        self._sees_objects, self._measures_motion = sees_objects, measures_motion
        self._distance, self._buffers = 0.0, deque(maxlen=3)
        self._seen_since = {}

    def see(self, time, vehicle):
        stage = self._stage
        fault = stage.fault_at(time)
        wheels = [Motion(True, vehicle.speed, vehicle.yaw_rate, "odometry")] if stage.has_odometry else []
        if fault == "repeated buffers" or fault.startswith("frozen"):
            self._buffers.rotate(-1 if fault == "repeated buffers" else 0)
            stale, standing = self._buffers[-1], Motion(True)
            return stale._replace(stamp=time, health=CameraHealth(repeated=True), motions=[*wheels, standing])
        self._distance += vehicle.speed * stage.frame_period
        progress = min(self._distance / CONFIRMING_M, 1.0)
        yaw_doubt = 2.5 if self._distance < 1.5 else 0.7 - 0.55 * progress
        yaw_error = stage.mount_yaw_error * (1 if self._distance < 1.5 else 0.15 * (1 - progress))
        yaw_error += stage.side * KNOCK_RAD if fault == "knocked" else 0.0
        station, _ = stage.track.road.centre.locate(vehicle.pose)
        side = -1 if fault == "mirrored" else 1
        state, path = self._lane(vehicle, station, yaw_error, math.radians(yaw_doubt), side)
        if fault in ("no paint", "text"):
            age = time - stage.fault_begins + stage.frame_period
            state = replace(state, age=age) if age <= 0.5 else LaneState(age=age, problem="no boundary")
        noise = self._rng.normal
        speed, yaw_rate = vehicle.speed * noise(1, 0.04), side * vehicle.yaw_rate + noise(0, 0.005)
        seen = Motion(self._measures_motion and self._rng.random() < 0.95, speed, yaw_rate)
        near = self._traffic.between(station, station + OBJECT_RANGE_M + 6, time)
        truth = true_objects(near, time, vehicle.pose, vehicle.speed)
        truth = [each for each in truth if 0 < each.ground_point[0] < OBJECT_RANGE_M]
        objects = [self._object(each, near.users[each.id - 1], time, vehicle) for each in truth]
        has_flipped = fault == "mirrored" and time == stage.fault_begins
        heard = Heard(
            time,
            CameraHealth(False, vehicle.speed == 0, "the image was mirrored" if has_flipped else ""),
            state,
            path,
            [*wheels, seen],
            "calibrated" if progress == 1 else "calibrating",
            objects if self._sees_objects else None,
            self._scan(truth),
            self._prediction(state, fault),
        )
        self._buffers.append(heard)
        return heard

    def _lane(self, vehicle, station, yaw_error, yaw_doubt, side):
        road, noise, mount = self._stage.track.road, self._rng.normal, self._stage.camera.mount
        true = road.state_at(vehicle.pose)
        heading = true.heading_error + yaw_error + noise(0, 0.003)
        offset = true.lateral_offset - mount.x * yaw_error + noise(0, 0.025)
        curvature = true.curvature * noise(1, 0.04) + noise(0, 3e-4)
        state = replace(
            true,
            lateral_offset=side * offset,
            heading_error=side * heading,
            curvature=side * curvature,
            lateral_offset_stddev=0.04,
            heading_error_stddev=math.hypot(0.003, yaw_doubt),
            curvature_stddev=5e-4,
        )
        stations, along = road.centre.stations, station + np.linspace(0, PATH_M, 16)
        ahead = np.column_stack([np.interp(along, stations, axis) for axis in road.centre.points.T])
        path = vehicle.pose._replace(yaw=vehicle.pose.yaw + yaw_error).to_vehicle(ahead)
        path[:, 1] += noise(0, 1.5e-4) * path[:, 0] ** 2
        return state, path * (1, side)

    def _object(self, true, user, time, vehicle):
        number, noise = self._stage.users.index(user) + 1, self._rng.normal
        x, y = true.ground_point
        reach = (user.size.width + vehicle.chassis.vehicle_width) / 2
        in_path = any(abs(user.offset_at(time - PATH_DELAY_S + later)) < reach for later in (0, FORESIGHT_S))
        is_known = time - self._seen_since.setdefault(number, time) > VELOCITY_DELAY_S
        speed = user.speed_at(time - VELOCITY_DELAY_S) + noise(0, 0.1 + 0.012 * x)
        closing = vehicle.speed - speed
        gap = max(x - vehicle.chassis.vehicle_front, 0.0)
        has_motion = self._measures_motion or self._stage.has_odometry
        return TrackedObject(
            number,
            true.kind,
            0.9,
            (0, 0, 1, 1),
            ground_point=(x * noise(1, 0.02), y),
            width=user.size.width,
            velocity=(speed, 0.0) if is_known and has_motion else UNKNOWN_VELOCITY,
            in_path=in_path,
            time_to_collision=gap / closing if is_known and in_path and closing > 0.1 else math.inf,
        )

    def _scan(self, truth):
        ranges = np.full(len(BEARINGS), np.inf)
        for each in truth:
            corners = each.footprint
            edges = (corners + SHARES * (corners[[1, 2, 3, 0]] - corners)).reshape(-1, 2)
            beams = np.rint((np.arctan2(edges[:, 1], edges[:, 0]) - BEARINGS[0]) / math.radians(0.5))
            in_view = (beams >= 0) & (beams < len(ranges))
            np.minimum.at(ranges, beams[in_view].astype(int), np.hypot(*edges[in_view].T))
        return Scan(BEARINGS[0], math.radians(0.5), FREE_RANGE_M, ranges * self._rng.normal(1, 0.03))

    def _prediction(self, state, fault):
        if self._stage.driver == "follower":
            return None
        aside = -state.lateral_offset - 12 * state.heading_error
        return (
            state.curvature + 2 * aside / 12**2,
            12.0,
            "the network sees no road" if fault == "text" else "",
        )


class Unreliable:
    """Delays a perception's frames, drops some but never two running, and misses road users in others."""

    def __init__(self, perception, seed, late_frames=1, dropped=0.05, missed=0.15):
        self._perception, self._rng = perception, np.random.default_rng(seed)
        self._queue, self._dropped, self._missed = deque([None] * late_frames), dropped, missed
        self._has_dropped = False

    def see(self, time, vehicle):
        heard = self._perception.see(time, vehicle)
        if heard.objects:
            heard = heard._replace(
                objects=[one for one in heard.objects if self._rng.random() > self._missed]
            )
        self._has_dropped = not self._has_dropped and self._rng.random() < self._dropped
        self._queue.append(None if self._has_dropped else heard)
        return self._queue.popleft()
