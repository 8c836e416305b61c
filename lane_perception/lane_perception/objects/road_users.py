"""From each frame's boxes to tracked road users in metres, and the collision warning."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Image
from lane_core.camera import Camera
from lane_core.objects import TrackedObject
from lane_core.vehicle import VehicleSettings
from lane_perception.box_decoding import ObjectBox
from lane_perception.boxes import box_areas, intersections
from lane_perception.free_space.road_map import Face, RoadMap
from lane_perception.objects import kalman
from lane_perception.objects.conflict import Ground
from lane_perception.objects.horizon import Horizon
from lane_perception.objects.kinds import BUILDS
from lane_perception.objects.located import Located
from lane_perception.objects.own_motion import OwnMotion
from lane_perception.objects.path import Path
from lane_perception.objects.sighting import sightings
from lane_perception.objects.tracking import COAST_S, BoxTrack, BoxTracker
from lane_perception.objects.warning import CollisionWarning

EMPTY_ROAD = 0.7
"""A missed or weak box holds nothing when this much of it is road."""
PART_SHARE = 0.7
MOST_WATCHED = 2
"""The nearest vehicles in the path, whose growth is measured from their pixels."""


class View(NamedTuple):
    """What one frame shows."""

    boxes: Sequence[ObjectBox]
    size: tuple[int, int]
    camera: Camera | None
    road: RoadMap | None
    image: Image | None


class Traffic(NamedTuple):
    objects: Sequence[TrackedObject] = ()
    """Nearest first."""
    faces: Sequence[Face] = ()
    collision_warning: bool = False
    clear_distance: float = math.inf
    """Metres along the path to the first that stands in it."""


class RoadUsers:
    def __init__(self, vehicle: VehicleSettings) -> None:
        self._vehicle = vehicle
        self._boxes, self._horizon, self._warning = BoxTracker(), Horizon(), CollisionWarning()
        self._located: dict[int, Located] = {}
        self._is_first_frame = True

    def update(self, view: View, own: OwnMotion, path: Path, elapsed: float) -> Traffic:
        tracks = self._boxes.update(view.boxes, view.size, own.picture_shift(view.camera, elapsed), elapsed)
        for track in tracks:
            if view.road and track.unseen_for > COAST_S and view.road.share_within(track.box) > EMPTY_ROAD:
                self._boxes.drop(track)
        self._located = self._locate(tracks, view, view.camera, own, path, elapsed) if view.camera else {}
        reported = [track for track in tracks if track.is_confirmed or self._is_first_frame]
        credible = {track.id for track in reported if self._is_credible(track, tracks, view.road)}
        if view.camera:
            self._judge(credible, own, Ground(path, view.camera.mount, self._horizon.tilt), elapsed)
        self._is_first_frame = False
        in_path = [one for one in self._located.values() if one.conflict.in_path]
        return Traffic(
            [self._report(track, view.size, own) for track in sorted(reported, key=self._nearness)],
            [self._face(track) for track in reported if track.id in credible or track.in_path],
            self._warning.update(in_path, own, elapsed),
            min((one.conflict.along for one in in_path if one.conflict.stands_in_path), default=math.inf),
        )

    def _locate(
        self, tracks: list[BoxTrack], view: View, camera: Camera, own: OwnMotion, path: Path, elapsed: float
    ) -> dict[int, Located]:
        if self._is_first_frame:
            kalman.warm_up()
        self._horizon.follow(camera.mount.pitch, own.pitch_change, elapsed)
        all_seen, located = sightings(view.boxes, camera, self._horizon.tilt, view.road), {}
        in_the_way = [one for one in self._located.values() if one.is_worth_watching]
        watched = sorted(in_the_way, key=lambda one: one.place.distance)[:MOST_WATCHED]
        for track in tracks:
            seen = None if track.detection is None else all_seen[track.detection]
            known = self._located.get(track.id)
            if known and (seen or track.unseen_for):
                known.follow(seen, view.image if known in watched else None, camera.mount, own, elapsed)
                located[track.id] = known
            elif seen:
                located[track.id] = Located(track, seen, camera.mount, own, path, self._vehicle)
            else:
                track.in_path = False
        self._horizon.learn([one.place for one in located.values()], elapsed)
        return located

    def _is_credible(self, track: BoxTrack, tracks: list[BoxTrack], road: RoadMap | None) -> bool:
        """Whether it may be braked for. A weak box must be steady, and the road map must bear it out."""
        if track.unseen_for:
            return False
        if track.is_sure:
            return True
        if _is_part_of_a_vehicle(track, tracks):
            return False
        if self._is_first_frame:
            return True
        if not track.is_steady or road is None:
            return track.is_steady
        has_no_contact = track.id in self._located and self._located[track.id].seen.bottom_hidden
        return road.share_within(track.box) < EMPTY_ROAD and (has_no_contact or road.touches(track.box))

    def _judge(self, credible: set[int], own: OwnMotion, ground: Ground, elapsed: float) -> None:
        located = list(self._located.values())
        middles = ground.path.locate(np.array([one.place.middle for one in located])) if located else []
        for one, middle in zip(located, middles, strict=True):
            one.conflict.measure(one.place, one.seen, middle, own, elapsed, ground)
            # A weak box on a post trembles, and so seems about to enter.
            may_enter = one.track.id in credible and (one.track.is_sure or one.conflict.stands_in_path)
            one.conflict.decide(may_enter, self._is_first_frame, elapsed)
            one.track.in_path = one.conflict.in_path

    def _nearness(self, track: BoxTrack) -> tuple[float, float]:
        """Without metres, what ends lower in the image is nearer."""
        located = self._located.get(track.id)
        return located.place.distance if located else math.inf, -track.box[3]

    def _report(self, track: BoxTrack, size: tuple[int, int], own: OwnMotion) -> TrackedObject:
        box = tuple((track.box.clip(0, (*size, *size)) if track.unseen_for else track.box).tolist())
        in_image = track.id, track.kind, track.confidence, box, track.unseen_for > 0
        one = self._located.get(track.id)
        if one is None:
            return TrackedObject(*in_image)
        in_metres = one.place.ground_point, one.place.width, one.velocity(own)
        return TrackedObject(*in_image, *in_metres, one.conflict.in_path, one.conflict.time_to_collision)

    def _face(self, track: BoxTrack) -> Face:
        return (
            self._located[track.id].face() if track.id in self._located else Face(tuple(track.box.tolist()))
        )


def _is_part_of_a_vehicle(track: BoxTrack, tracks: list[BoxTrack]) -> bool:
    """A far car's wheel and lamp look like a person. One who stood before it would reach further down."""
    vehicles = [other.box for other in tracks if BUILDS[other.kind].is_vehicle]
    if BUILDS[track.kind].is_vehicle or not vehicles:
        return False
    box = track.box[None]
    return bool(intersections(box, np.array(vehicles)).max() > PART_SHARE * box_areas(box)[0])
