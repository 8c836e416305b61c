"""From each frame's boxes to tracked road users in metres, and the collision warning."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lane_core.camera import Camera
from lane_core.objects import UNKNOWN_VELOCITY, TrackedObject
from lane_core.vehicle import VehicleSettings
from lane_perception.box_decoding import ObjectBox
from lane_perception.free_space.road_map import Face, RoadMap
from lane_perception.objects.conflict import Conflict
from lane_perception.objects.kinds import BUILDS
from lane_perception.objects.own_motion import OwnMotion
from lane_perception.objects.path import Path
from lane_perception.objects.place_filter import PlaceFilter
from lane_perception.objects.sighting import Sighting, sightings
from lane_perception.objects.tracking import COAST_S, BoxTrack, BoxTracker
from lane_perception.objects.warning import CollisionWarning

EMPTY_ROAD = 0.8
"""A missed road user has gone when this much of its box is road."""
KIND_SETTLED_S = 0.5
"""Until then, a change of kind starts its size afresh."""


@dataclass
class Located:
    place: PlaceFilter
    conflict: Conflict
    seen: Sighting
    """The latest."""


class Traffic(NamedTuple):
    objects: list[TrackedObject]
    """Nearest first."""
    faces: list[Face]
    collision_warning: bool
    clear_distance: float
    """Metres along the path to the first that stands in it."""


class RoadUsers:
    def __init__(self, vehicle: VehicleSettings) -> None:
        self._vehicle = vehicle
        self._boxes, self._warning = BoxTracker(), CollisionWarning()
        self._located: dict[int, Located] = {}
        self._is_first_frame = True

    def update(
        self,
        found: Sequence[ObjectBox],
        size: tuple[int, int],
        camera: Camera | None,
        road: RoadMap | None,
        own: OwnMotion,
        path: Path,
        elapsed: float,
    ) -> Traffic:
        tracks = self._boxes.update(found, size, own.picture_shift(camera, elapsed), elapsed)
        if road:
            for track in tracks:
                if track.unseen_for > COAST_S and road.share_within(track.box) > EMPTY_ROAD:
                    self._boxes.drop(track)
        self._located = self._locate(tracks, found, camera, road, own, path, elapsed) if camera else {}
        self._judge(tracks, path, own, elapsed)
        reported = [track for track in tracks if track.is_confirmed or self._is_first_frame]
        self._is_first_frame = False
        reported.sort(key=self._nearness)
        in_path = [self._located[track.id] for track in reported if track.in_path]
        return Traffic(
            [self._report(track, size, own) for track in reported],
            [self._face(track) for track in reported if not track.unseen_for or track.in_path],
            self._warning.update(
                ((one.place, one.conflict) for one in in_path if not one.seen.is_behind_another), own, elapsed
            ),
            min((one.conflict.along for one in in_path if one.conflict.stands_in_path), default=np.inf),
        )

    def _locate(
        self,
        tracks: list[BoxTrack],
        found: Sequence[ObjectBox],
        camera: Camera,
        road: RoadMap | None,
        own: OwnMotion,
        path: Path,
        elapsed: float,
    ) -> dict[int, Located]:
        all_seen, located = sightings(found, camera, road), {}
        for track in tracks:
            seen = None if track.detection is None else all_seen[track.detection]
            known, build = self._located.get(track.id), BUILDS[track.kind]
            if known:
                known.place.predict(own, elapsed)
            if known and seen:
                known.seen = seen
                known.place.correct(seen, camera.mount, known.conflict.heading, elapsed)
                if build.is_vehicle and not (known.conflict.in_path or seen.is_alongside):
                    known.place.assume_parked(own, elapsed)
                if known.place.is_lost or (known.place.build != build and track.seen_for < KIND_SETTLED_S):
                    known.place = PlaceFilter(seen, build, camera.mount, own, known.conflict.heading)
            elif seen:
                # How much of its flank shows depends on the road's heading there, and so on its place.
                rough = PlaceFilter(seen, build, camera.mount, own, 0.0)
                (on_path,) = path.locate(np.array([_middle(rough)]))
                place = PlaceFilter(seen, build, camera.mount, own, on_path.heading)
                known = Located(place, Conflict(self._vehicle), seen)
            if known and (seen or track.unseen_for):
                located[track.id] = known
        return located

    def _judge(self, tracks: list[BoxTrack], path: Path, own: OwnMotion, elapsed: float) -> None:
        located = list(self._located.values())
        if located:
            middles = np.array([_middle(one.place) for one in located])
            for one, middle in zip(located, path.locate(middles), strict=True):
                one.conflict.update(one.place, one.seen, middle, own, elapsed, self._is_first_frame)
        for track in tracks:
            track.in_path = track.id in self._located and self._located[track.id].conflict.in_path

    def _nearness(self, track: BoxTrack) -> tuple[float, float]:
        """Without metres, what ends lower in the image is nearer."""
        located = self._located.get(track.id)
        return located.place.distance if located else np.inf, -track.box[3]

    def _report(self, track: BoxTrack, size: tuple[int, int], own: OwnMotion) -> TrackedObject:
        box = tuple((track.box.clip(0, (*size, *size)) if track.unseen_for else track.box).tolist())
        in_image = track.id, track.kind, track.confidence, box, track.unseen_for > 0
        if track.id not in self._located:
            return TrackedObject(*in_image)
        place, conflict = self._located[track.id].place, self._located[track.id].conflict
        forward, sideways = place.relative_velocity
        velocity = (
            (forward + own.speed, sideways) if own.valid and conflict.speed_is_known else UNKNOWN_VELOCITY
        )
        return TrackedObject(
            *in_image, place.ground_point, place.width, velocity, conflict.in_path, conflict.time_to_collision
        )

    def _face(self, track: BoxTrack) -> Face:
        """The box less its flank, beside whose far end there is road."""
        left, top, right, bottom = track.box.tolist()
        located = self._located.get(track.id)
        if located is None:
            return Face((left, top, right, bottom))
        place, seen = located.place, located.seen
        flank = place.scale * place.build.flank_length * seen.flank(located.conflict.heading) / place.distance
        share = min(abs(flank) / (seen.left - seen.right), 1.0)
        if flank > 0:
            right -= share * (right - left)
        else:
            left += share * (right - left)
        return Face((left, top, right, bottom), place.ground_point, place.width)


def _middle(place: PlaceFilter) -> tuple[float, float]:
    x, y = place.ground_point
    return x + place.length / 2, y
