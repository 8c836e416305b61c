"""The base of both simulators' nodes: a scenario, its camera's mount, and the truth about the drive."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import TypeVar

from nav_msgs.msg import Odometry
from pydantic import Field
from tf2_msgs.msg import TFMessage

from lane_core.errors import LanewayError
from lane_core.files import atomic_path
from lane_core.motion.vehicle_signals import ODOMETRY_TOPIC
from lane_core.pose import Pose
from lane_core.ros.managed_node import Health, ManagedNode
from lane_core.ros.messages import seconds, to_message
from lane_core.ros.subscriptions import LATCHED
from lane_core.static_frames import GROUND_FRAME, mount_fields
from lane_msgs.msg import LaneState
from lane_sim.drive_report import MOVING_SPEED, DriveReport
from lane_sim.roads.traffic_truth import least_gap, true_objects
from lane_sim.ros.publishers import camera_frame
from lane_sim.scenarios import traffic_time
from lane_sim.vehicle_scenarios import VehicleScenarioSettings, vehicle_scenario

HELD_UP_WITHIN_M = 16.0
"""From the rear axle. A stop this near behind a road user is no failure."""


class WorldNodeSettings(VehicleScenarioSettings):
    seconds: float = Field(
        0.0, ge=0, le=86_400, description="End and report after driving this long; 0: never"
    )
    report: str = Field("", description="A new JSON file for that report")
    odometry: bool = Field(True, description="Publish odom, as a vehicle with wheel sensors does")


W = TypeVar("W", bound=WorldNodeSettings)


class WorldNode(ManagedNode[W]):
    def configure(self, settings: W) -> None:
        if settings.report:
            if not settings.seconds:
                raise LanewayError("a report needs a drive that ends: give `seconds` too")
            if Path(settings.report).exists():
                raise LanewayError(f"{settings.report} already exists: choose another name for the report")
            Path(settings.report).parent.mkdir(parents=True, exist_ok=True)
        self.scenario = vehicle_scenario(settings)
        self._report = DriveReport(settings.seconds, self.scenario.tolerance)
        self._offset = self._speed = 0.0
        self._gap = self._moved_at = math.inf
        self.pose = self.scenario.start
        self._states = self.keep(self.create_publisher(LaneState, "truth/lane_state", 10))
        self._odom = None
        if settings.odometry:
            self._odom = self.keep(self.create_publisher(Odometry, ODOMETRY_TOPIC, 10))
        mount = mount_fields(self.scenario.camera.mount, camera_frame(self.get_namespace()))
        transforms = self.keep(self.create_publisher(TFMessage, "/tf_static", LATCHED))
        transforms.publish(to_message(TFMessage, mount))

    def diagnose(self) -> Health:
        values = {"speed (m/s)": f"{self._speed:.1f}", "offset (m)": f"{self._offset:.2f}"}
        if self._gap <= 0:
            return Health("warn", "the vehicle has hit a road user", values)
        if abs(self._offset) > self.scenario.tolerance:
            return Health("warn", "the vehicle has left its lane", values)
        return Health(values=values)

    def traffic_time(self, stamp: float) -> float:
        return traffic_time(stamp - self._moved_at)

    def on_odometry(self, odometry: Odometry) -> None:
        if self._odom:
            self._odom.publish(odometry)
        position, turn = odometry.pose.pose.position, odometry.pose.pose.orientation
        self.pose = Pose(position.x, position.y, 2 * math.atan2(turn.z, turn.w))
        state, stamp = self.scenario.state_at(self.pose), seconds(odometry.header.stamp)
        header = {"stamp": odometry.header.stamp, "frame_id": GROUND_FRAME}
        self._states.publish(to_message(LaneState, {**asdict(state), "header": header}))
        self._offset, self._speed = state.lateral_offset, odometry.twist.twist.linear.x
        if self._speed >= MOVING_SPEED:
            self._moved_at = min(self._moved_at, stamp)
        self._gap = least_gap(self.scenario.traffic, self.traffic_time(stamp), self.pose, self.settings)
        if self.settings.seconds:
            held_up = self._speed < MOVING_SPEED and self._is_held_up(stamp)
            self._report.add(stamp, self._offset, self._speed, self._gap, held_up)
            if self._report.outcome:
                self._finish()

    def _is_held_up(self, stamp: float) -> bool:
        near = true_objects(self.scenario.traffic, self.traffic_time(stamp), self.pose, self._speed)
        return any(user.in_path and user.ground_point[0] < HELD_UP_WITHIN_M for user in near)

    def _finish(self) -> None:
        settings, summary = self.settings, self._report.summary()
        text = json.dumps(
            {"world": settings.world, "seed": settings.seed, "traffic": settings.traffic, **summary}
        )
        self.get_logger().info(text)
        if settings.report:
            with atomic_path(Path(settings.report)) as partial:
                partial.write_text(text + "\n")
        if self._report.outcome != "completed":
            raise LanewayError(f"the vehicle {self._report.outcome} ({summary['seconds']:.1f} s driven)")
        raise SystemExit
