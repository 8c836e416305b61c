"""How many of the cars were found, how well they were placed and followed, and the collision warnings."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from lane_core.arrays import Array
from lane_core.matching import cheapest_pairs
from lane_core.objects import OBJECTS_TOPIC, VEHICLES
from lane_core.pipeline import Fields, Frame
from lane_core.vehicle import VehicleSettings
from lane_perception.boxes import box_areas, box_ious, intersections
from lane_tools.scoring.measures import (
    COUNT_RESOLUTION,
    PERCENT_RESOLUTION,
    SHARE_RESOLUTION,
    Figure,
    Series,
    Values,
    episodes,
    percentile,
)
from lane_tools.truth import RoadUser, Truth, road_users_of

FARTHEST_CAR_M = 40.0
"""Any of these is a right answer for a car: labels differ on what a van is."""
LEAST_OVERLAP = 0.5
SAME_SIDE_M, SAME_DISTANCE_SHARE = 1.5, 0.3
"""How near an answer must be to truth that has no box."""
MOST_HIDDEN_SHARE, IMAGE_MARGIN_PX = 0.1, 1.0
"""For truth that does not say which cars are clear."""
THREAT_S = 5.0
"""A warning is false if nothing ahead would have been reached within this."""
THREAT_MARGIN_M = 1.0
"""Beside the vehicle's own half width, for half that of a road user."""
DISTANCE_RESOLUTION_M = 0.05


class RoadUserScorer:
    def __init__(self, vehicle: VehicleSettings) -> None:
        self._vehicle = vehicle
        self._ids: dict[int, int] = {}
        """Ours for each true one, when it was last found."""
        self._stamp = math.nan
        self._distances: dict[int, float] = {}

    def measure(self, frame: Frame, messages: Mapping[str, Fields], truth: Truth) -> Values:
        message = messages.get(OBJECTS_TOPIC)
        if not message or not message["looking"]:
            return {"objects_unscored": 1} if message and truth.objects is not None else {}
        found = road_users_of(message)
        values: Values = {"road_users": len(found), "collision_warning": message["collision_warning"]}
        if truth.objects is None:
            return values
        pairs = {
            truth.objects[row].id: found[column]
            for row, column in cheapest_pairs(_costs(truth.objects, found)).items()
        }
        values["object_id_changes"] = sum(
            self._ids.get(key, ours.id) != ours.id for key, ours in pairs.items()
        )
        self._ids |= {key: ours.id for key, ours in pairs.items()}
        values["threat"] = self._is_threatened(frame.stamp, truth.objects)
        return values | _measure_cars(clear_cars(frame, truth.objects), pairs)

    def _is_threatened(self, stamp: float, users: list[RoadUser]) -> bool:
        places = {user.id: user.ground_point for user in users if user.ground_point}
        elapsed, earlier = stamp - self._stamp, self._distances
        self._stamp, self._distances = stamp, {key: x for key, (x, _) in places.items()}
        for key, (x, y) in places.items():
            is_ahead = x > 0 and abs(y) < self._vehicle.vehicle_width / 2 + THREAT_MARGIN_M
            closing = (earlier[key] - x) / elapsed if key in earlier and elapsed > 0 else 0.0
            if is_ahead and x - self._vehicle.vehicle_front < THREAT_S * closing:
                return True
        return False


def clear_cars(frame: Frame, users: list[RoadUser]) -> dict[int, tuple[float, float]]:
    """The ground point, by id, of each car within FARTHEST_CAR_M that is neither hidden nor cut off."""
    return {
        user.id: user.ground_point
        for user in users
        if user.kind == "car"
        and user.ground_point
        and 0 < user.ground_point[0] <= FARTHEST_CAR_M
        and (_seems_clear(user, users, frame) if user.clear is None else user.clear)
    }


def _seems_clear(car: RoadUser, users: list[RoadUser], frame: Frame) -> bool:
    if car.box is None:
        return True
    (left, top, right, bottom), (height, width) = car.box, frame.image.shape[:2]
    if min(left, top, width - 1 - right, height - 1 - bottom) < IMAGE_MARGIN_PX:
        return False
    nearer = [user.box for user in users if user.box and _distance(user) < _distance(car)]
    box = np.array([car.box])
    return bool(intersections(box, np.reshape(nearer, (-1, 4))).sum() < MOST_HIDDEN_SHARE * box_areas(box)[0])


def _distance(user: RoadUser) -> float:
    return math.hypot(*user.ground_point) if user.ground_point else math.inf


def _costs(true: list[RoadUser], found: list[RoadUser]) -> Array:
    """Below 1 for a pair that may be the same."""
    return np.reshape([_cost(one, other) for one in true for other in found], (len(true), len(found)))


def _cost(true: RoadUser, found: RoadUser) -> float:
    if true.kind in VEHICLES and found.kind not in VEHICLES:
        return math.inf
    if true.box and found.box:
        return (1 - box_ious(np.array([true.box]), np.array([found.box])).item()) / (1 - LEAST_OVERLAP)
    if true.box or not true.ground_point or not found.ground_point or true.ground_point[0] <= 0:
        return math.inf
    (x, y), (found_x, found_y) = true.ground_point, found.ground_point
    return max(abs(found_x - x) / (SAME_DISTANCE_SHARE * x), abs(found_y - y) / SAME_SIDE_M)


def _measure_cars(cars: dict[int, tuple[float, float]], pairs: dict[int, RoadUser]) -> Values:
    values: Values = {"cars": len(cars), "cars_found": len(cars.keys() & pairs.keys())}
    ours = {key: user.ground_point[0] for key, user in pairs.items() if key in cars and user.ground_point}
    values["car_errors"] = [abs(x - cars[key][0]) for key, x in ours.items()]
    values["car_errors_percent"] = [100 * abs(x / cars[key][0] - 1) for key, x in ours.items()]
    if cars:
        nearest = min(cars, key=cars.__getitem__)
        values["true_nearest_car"] = cars[nearest][0]
        if nearest in ours:
            values["nearest_car"] = ours[nearest]
    return values


def road_user_figures(series: Series) -> Iterator[Figure]:
    if "collision_warning" not in series:
        return
    warnings = episodes(series["collision_warning"])
    yield "collision_warnings", len(warnings), "", "neither", 0
    if "cars" not in series:
        return
    threat = series["threat"]
    false = sum(bool((threat[first : last + 1] == 0).all()) for first, last in warnings)
    yield "false_collision_warnings", false, "", "lower", COUNT_RESOLUTION
    if cars := float(np.nansum(series["cars"])):
        yield "cars_found", float(np.nansum(series["cars_found"])) / cars, "", "higher", SHARE_RESOLUTION
    shares, metres = series.pooled("car_errors_percent"), series.pooled("car_errors")
    yield "car_distance_error_median", percentile(shares, 50), "%", "lower", PERCENT_RESOLUTION
    yield "car_distance_error_p90", percentile(shares, 90), "%", "lower", PERCENT_RESOLUTION
    yield "car_distance_error_max", percentile(metres, 100), "m", "lower", DISTANCE_RESOLUTION_M
    yield "object_id_changes", float(np.nansum(series["object_id_changes"])), "", "lower", 1
