"""What a perfect detector would say of the road users, and how near the vehicle comes to them."""

import math
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from lane_core.arrays import Array, Points
from lane_core.camera import Camera
from lane_core.pipeline import Fields
from lane_core.pose import Pose
from lane_core.vehicle import CAR, VehicleSettings
from lane_sim.actors import OBSTACLES, Actor
from lane_sim.rendering.hills import Hills
from lane_sim.roads.moving_traffic import Traffic

UNIT_CORNERS = np.array(list(product((-0.5, 0.5), (-0.5, 0.5), (0.0, 1.0))))
NEAREST_DEPTH_M = 0.3
"""What reaches past the camera is cut off this far ahead of it."""


@dataclass(frozen=True, eq=False)
class TrueObject:
    """In the vehicle frame. The fields mean what those of lane_msgs/Object do."""

    id: int
    kind: str
    footprint: Points
    velocity: Array
    in_path: bool
    """Ahead, and overlapping a vehicle that keeps its present offset from the centre line."""
    time_to_collision: float
    box: Array | None
    """Hidden parts included. None outside the image, or without a camera."""

    @property
    def ground_point(self) -> Array:
        return np.array([self.footprint[:, 0].min(), self.footprint[:, 1].mean()])

    def fields(self) -> Fields:
        """As a lane_msgs/Object."""
        return {
            "id": self.id,
            "kind": self.kind,
            "confidence": 1.0,
            "box": [0.0] * 4 if self.box is None else self.box.tolist(),
            "located": True,
            "ground_point": self.ground_point,
            "width": float(np.ptp(self.footprint[:, 1])),
            "velocity": self.velocity,
            "in_path": self.in_path,
            "time_to_collision": self.time_to_collision,
        }


def true_objects(
    traffic: Traffic,
    time: float,
    pose: Pose,
    speed: float,
    camera: Camera | None = None,
    hills: Hills | None = None,
    vehicle: VehicleSettings = CAR,
) -> list[TrueObject]:
    """Everybody near a vehicle with this pose and speed, in view or not, nearest first."""
    centre, objects = traffic.centre, []
    station, offset = centre.locate(pose)
    for number, actor in traffic.actors(time, pose).items():
        user, footprint = traffic.users[number - 1], actor.footprint()
        along, aside = centre.pose_at(user.station_at(time)).to_vehicle(footprint).T
        along, aside = along + user.station_at(time) - station, aside - offset
        overlaps = aside.min() < vehicle.vehicle_width / 2 and aside.max() > -vehicle.vehicle_width / 2
        in_path = bool(overlaps and along.min() > 0)
        gap, closing = max(float(along.min()) - vehicle.vehicle_front, 0.0), speed - user.speed_at(time)
        objects.append(
            TrueObject(
                number,
                "other" if user.kind in OBSTACLES else user.kind,
                pose.to_vehicle(footprint),
                user.velocity(centre, time) @ pose.rotation,
                in_path,
                gap / closing if in_path and closing > 0 else math.inf,
                _image_box(actor, pose, camera, hills) if camera else None,
            )
        )
    return sorted(objects, key=lambda found: math.hypot(*found.ground_point))


def least_gap(traffic: Traffic, time: float, pose: Pose, vehicle: VehicleSettings = CAR) -> float:
    """Metres from the vehicle's body to the nearest user: zero at a contact, infinite with nobody near."""
    front, side = vehicle.vehicle_front, vehicle.vehicle_width / 2
    rear = vehicle.wheelbase - front  # It overhangs as much as the front.
    body = np.array([(rear, -side), (front, -side), (front, side), (rear, side)])
    footprints = (pose.to_vehicle(actor.footprint()) for actor in traffic.actors(time, pose).values())
    return min((_gap(body, footprint) for footprint in footprints), default=math.inf)


def _gap(first: Points, second: Points) -> float:
    """Between two convex polygons."""
    first, second = first.astype(np.float32), second.astype(np.float32)
    if cv2.intersectConvexConvex(first, second)[0] > 0:
        return 0.0
    pairs = (first, second), (second, first)
    return min(
        abs(cv2.pointPolygonTest(one, corner, True)) for one, other in pairs for corner in other.tolist()
    )


def _image_box(actor: Actor, pose: Pose, camera: Camera, hills: Hills | None) -> Array | None:
    places, heights = [], []
    for box in actor.boxes():
        places.append(Pose(box.x, box.y, box.yaw).to_world(UNIT_CORNERS[:, :2] * (box.length, box.width)))
        heights.append(box.bottom + UNIT_CORNERS[:, 2] * (box.top - box.bottom))
    if hills:
        corners = hills.to_vehicle(pose, np.vstack(places), np.concatenate(heights))
    else:
        corners = np.column_stack([pose.to_vehicle(np.vstack(places)), np.concatenate(heights)])
    nearest = camera.mount.x + NEAREST_DEPTH_M
    if corners[:, 0].max() < nearest:
        return None
    corners[:, 0] = np.maximum(corners[:, 0], nearest)
    pixels = camera.to_image(corners)
    pixels = pixels[np.isfinite(pixels).all(axis=1)].astype(np.float32)
    if not len(pixels):
        return None
    frame = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * camera.size - 0.5
    area, outline = cv2.intersectConvexConvex(cv2.convexHull(pixels), frame.astype(np.float32))
    return np.append(outline.min(axis=0), outline.max(axis=0)) if area > 0 else None
