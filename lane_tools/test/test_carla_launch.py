"""The CARLA launch against a node that publishes and subscribes as CARLA does, with no CARLA server."""

import math

import cv2
import pytest
from driving_launch import start_launch

pytest.importorskip("rclpy", reason="ROS 2 is not installed")
pytest.importorskip("carla_msgs", reason="carla_msgs is not installed")

from carla_msgs.msg import CarlaEgoVehicleControl, CarlaEgoVehicleInfo, CarlaEgoVehicleInfoWheel
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Float32

from lane_core.camera import Camera, Intrinsics, Mount
from lane_core.image_messages import camera_info_fields
from lane_core.ros.messages import to_message, to_stamp
from lane_core.ros.subscriptions import LATCHED
from lane_msgs.msg import SteeringCommand
from lane_sim.rendering.renderer import Renderer
from lane_sim.roads.tracks import make_track
from lane_sim.vehicle import SimulatedVehicle

CAMERA = Camera(Intrinsics.from_fov(800, 600, math.radians(90)), Mount(2.0, x=3.4))
PERIOD_S = 0.1
START_OFFSET_M = 0.6


class StandIn:
    """A car with pedals, left of its lane's middle. As in synchronous mode, it waits for each answer."""

    def __init__(self, probe, native):
        self._probe, self._native = probe, native
        self._vehicle_topic = "/carla/hero" if native else "/carla/ego_vehicle"
        self._lock = math.radians(70 if native else 35)
        self._track = make_track("gentle", 0, length=300)
        self._renderer = Renderer(CAMERA, self._track.look)
        self.car, self.time = SimulatedVehicle(self._track.road.centre.pose_at(10, START_OFFSET_M)), 1.0
        self.controls = probe.listen(CarlaEgoVehicleControl, f"{self._vehicle_topic}/vehicle_control_cmd")
        self._commands = probe.listen(SteeringCommand, "steering/command")
        if not native:
            wheels = [CarlaEgoVehicleInfoWheel(max_steer_angle=a) for a in (self._lock, self._lock, 0.0, 0.0)]
            info = probe.publisher(CarlaEgoVehicleInfo, f"{self._vehicle_topic}/vehicle_info", LATCHED)
            info.publish(CarlaEgoVehicleInfo(wheels=wheels))
            speedometer = probe.publisher(Float32, f"{self._vehicle_topic}/speedometer")
            probe.every(0.05, lambda: speedometer.publish(Float32(data=self.car.speed)))

    @property
    def offset(self):
        return self._track.road.state_at(self.car.pose).lateral_offset

    def drive(self, seconds):
        self._probe.diagnosis("lane_detector")
        first_frames = self._probe.every(1.0, self._tick)  # They are lost until the nodes have found us.
        self._probe.until(lambda: self._commands and self._commands[-1].header.stamp.sec and self.controls)
        first_frames.cancel()
        for _ in range(round(seconds / PERIOD_S)):
            self._tick()
            self._probe.until(lambda: self._commands[-1].header.stamp == to_stamp(self.time))
            count = len(self.controls)
            self._probe.until(lambda count=count: len(self.controls) > count)
        assert self._commands[-1].engaged, self._commands[-1].reason

    def _tick(self):
        control = self.controls[-1] if self.controls else CarlaEgoVehicleControl()
        push = 5 * control.throttle - 8 * control.brake - 0.2 * self.car.speed
        self.car.step(-control.steer * self._lock, max(self.car.speed + push * PERIOD_S, 0.0), PERIOD_S)
        self.time += PERIOD_S
        sensor = f"{self._vehicle_topic}/{'rgb' if self._native else 'rgb_front'}"
        header = {"stamp": to_stamp(self.time), "frame_id": sensor.removeprefix("/carla/")}
        info = to_message(CameraInfo, {**camera_info_fields(CAMERA.intrinsics), "header": header})
        if self._native:
            info.k[0] = info.k[4] = -22973.4
        pixels = self._renderer.render(self._track.world, self.car.pose, round(self.time / PERIOD_S))
        data = cv2.cvtColor(pixels, cv2.COLOR_BGR2BGRA).ravel()
        image = {
            "header": header,
            "height": 600,
            "width": 800,
            "encoding": "bgra8",
            "step": 3200,
            "data": data,
        }
        self._probe.publisher(Clock, "/clock").publish(Clock(clock=header["stamp"]))
        self._probe.publisher(CameraInfo, f"{sensor}/camera_info").publish(info)
        self._probe.publisher(Image, f"{sensor}/image").publish(to_message(Image, image))


@pytest.mark.parametrize("interface", ["bridge", "native"])
def test_steers_back_to_the_middle_and_brakes_at_shutdown(probe, tmp_path, interface):
    carla = StandIn(probe, native=interface == "native")
    launch = start_launch(probe, tmp_path, "carla", "--interface", interface)
    carla.drive(seconds=10)  # It keeps to 3 m/s until the mount is confirmed.
    assert next(control.steer for control in carla.controls if control.steer) > 0
    assert carla.car.speed > 3
    assert abs(carla.offset) < START_OFFSET_M / 2
    launch.terminate()
    probe.until(lambda: carla.controls[-1].brake > 0 and carla.controls[-1].throttle == 0)
