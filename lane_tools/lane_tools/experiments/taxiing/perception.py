"""From the simulated airfield to what the steering node hears, with the tower's clearances."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from lane_core.camera import Camera
from lane_core.camera_health import PictureCheck
from lane_core.pipeline import Frame
from lane_sim.airfields.filming import Film
from lane_sim.roads.moving_traffic import Traffic
from lane_sim.roads.traffic_truth import true_objects
from lane_sim.vehicle import SimulatedVehicle
from lane_tools.experiments.driving.perception import DIVE_RAD_PER_M_S2, DIVE_STEP_RAD, Heard
from lane_tools.experiments.taxiing.courses import Course
from steering_control.control.controller import Controller
from taxiway_scene.pipeline import TaxiwayPipeline, TaxiwaySettings
from taxiway_scene.scene import TaxiwayScene

CLEARED_AFTER_S = 1.0
"""Of standing still."""
SAME_OBSTACLE_M, SAME_OBSTACLE_SHARE = 2.0, 0.25
"""A report is of a true obstacle within so many metres of it, plus this share of its distance."""
NEW_ALARM_S = 1.5


class HeardOnTaxiway(Heard):
    holding_distances: Sequence[float] = ()
    is_cleared = False

    def tell(self, controller: Controller, now: float) -> None:
        controller.hear_holding_positions(self.holding_distances, self.stamp, now)
        super().tell(controller, now)
        if self.is_cleared:
            controller.clear()


class TaxiwayPerception:
    """It has no odometry. It also judges each obstacle that is reported in the path."""

    def __init__(self, course: Course, film: Film, camera: Camera) -> None:
        self._course, self._film, self._camera, self._check = course, film, camera, PictureCheck()
        self._pipeline = TaxiwayPipeline(TaxiwaySettings(branch=course.branch))
        self._traffic = Traffic(course.route, [course.blocker] if course.blocker else [])
        self._moved_at, self._alarmed_at = 0.0, -math.inf
        self.false_alarms = 0
        self.found_at: float | None = None
        """Metres from the nose to the course's obstacle when it was first reported in the path."""

    def see(self, time: float, vehicle: SimulatedVehicle) -> Heard | None:
        """Nothing beyond the goal, so that the vehicle stops there and the run ends."""
        if self._course.route.locate(vehicle.pose)[0] > self._course.goal:
            return None
        dive = DIVE_STEP_RAD * round(-vehicle.acceleration * DIVE_RAD_PER_M_S2 / DIVE_STEP_RAD)
        image = self._film.picture(time, vehicle.pose, dive)
        scene = self._pipeline.process(Frame(image, time, camera=self._camera))
        self._judge(scene, time, vehicle)
        health, status = self._check.health(image, self._pipeline.interruption), scene.calibration.status
        objects = scene.objects if scene.looking else None
        heard = HeardOnTaxiway(time, health, scene.state, scene.path, [scene.motion], status, objects, None)
        heard.holding_distances = [bar.distance for bar in scene.holding_positions if bar.on_route]
        self._moved_at = time if vehicle.speed else self._moved_at
        heard.is_cleared = time - self._moved_at > CLEARED_AFTER_S
        return heard

    def _judge(self, scene: TaxiwayScene, time: float, vehicle: SimulatedVehicle) -> None:
        for x, y in (found.ground_point for found in scene.objects if found.in_path and found.ground_point):
            reach = SAME_OBSTACLE_M + SAME_OBSTACLE_SHARE * x
            outlines = (
                true.footprint for true in true_objects(self._traffic, time, vehicle.pose, vehicle.speed)
            )
            near = [
                each
                for each in outlines
                if cv2.pointPolygonTest(each.astype(np.float32), (x, y), True) > -reach
            ]
            if not near:
                self.false_alarms += time - self._alarmed_at > NEW_ALARM_S
                self._alarmed_at = time
            elif self.found_at is None:
                self.found_at = float(near[0][:, 0].min()) - vehicle.chassis.vehicle_front
