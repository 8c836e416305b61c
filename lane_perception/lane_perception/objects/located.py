"""One tracked road user in metres: its place, its growth in the picture, and its conflict with the path."""

import numpy as np

from lane_core.arrays import Image
from lane_core.camera import Mount
from lane_core.objects import UNKNOWN_VELOCITY
from lane_core.vehicle import VehicleSettings
from lane_perception.free_space.road_map import Face
from lane_perception.objects.conflict import Conflict
from lane_perception.objects.kinds import BUILDS
from lane_perception.objects.looming import Looming
from lane_perception.objects.own_motion import OwnMotion
from lane_perception.objects.path import Path
from lane_perception.objects.place_filter import PlaceFilter
from lane_perception.objects.sighting import Sighting
from lane_perception.objects.tracking import BoxTrack

KIND_SETTLED_S = 0.5
"""Until then, a change of kind starts its size afresh."""
FLANK_SHARE = 0.45
REFUTING_RATIO, REFUTED_S = 1.35, 0.25
"""After bad first boxes, the filter may have settled on something small and near, on a tilted road."""


class Located:
    def __init__(
        self,
        track: BoxTrack,
        seen: Sighting,
        mount: Mount,
        own: OwnMotion,
        path: Path,
        vehicle: VehicleSettings,
    ) -> None:
        self.track, self.conflict = track, Conflict(vehicle)
        self.seen = seen
        """The latest sighting."""
        # How much of its flank shows depends on the road's heading there, and so on its place.
        (on_path,) = path.locate(np.array([PlaceFilter(seen, BUILDS[track.kind], mount, own, 0.0).middle]))
        self.place = PlaceFilter(seen, BUILDS[track.kind], mount, own, on_path.heading)
        self._looming, self._refuted_for = Looming(), 0.0

    @property
    def is_worth_watching(self) -> bool:
        """Whether its growth is to be measured from its pixels, which takes a rigid face in view."""
        is_in_the_way = self.conflict.in_path or self.conflict.stands_in_path
        return is_in_the_way and self.place.build.is_vehicle and not self.seen.is_alongside

    def follow(
        self, seen: Sighting | None, image: Image | None, mount: Mount, own: OwnMotion, elapsed: float
    ) -> None:
        """`seen` is None if it was missed in this frame, and `image` if it is not being watched."""
        self.place.predict(own, elapsed)
        if seen is None or image is None:
            self._looming.forget()
        if seen is None:
            return
        self.seen, build, growth = seen, BUILDS[self.track.kind], None
        if image is not None:
            growth = self._looming.update(image, self._face_box(), -self.place.rate * elapsed)
        self.place.correct(seen, mount, self.conflict.heading, elapsed, growth)
        self._refuted_for = self._refuted_for + elapsed if self._is_refuted(seen, mount) else 0.0
        has_new_kind = self.place.build != build and self.track.seen_for < KIND_SETTLED_S
        if self.place.is_lost or has_new_kind or self._refuted_for > REFUTED_S:
            self.place, self._refuted_for = PlaceFilter(seen, build, mount, own, self.conflict.heading), 0.0
            self._looming.forget()
        elif not build.is_vehicle:
            self.place.assume_usual_speed(own, elapsed)
        elif not (self.conflict.in_path or seen.is_alongside):
            self.place.assume_parked(own, elapsed)

    def _is_refuted(self, seen: Sighting, mount: Mount) -> bool:
        """Whether both its size and its ground contact put it much further off than it is tracked."""
        if not seen.has_height or seen.bottom <= 0:
            return False
        by_size = BUILDS[self.track.kind].height / (seen.bottom - seen.top)
        depth = self.place.distance + self.place.scale * self.place.build.overhang
        return min(by_size, mount.height / seen.bottom) > REFUTING_RATIO * depth

    def velocity(self, own: OwnMotion) -> tuple[float, float]:
        """Over the ground. It shares any error of the vehicle's speed, so their difference is right."""
        forward, sideways = self.place.relative_velocity
        return (
            (forward + own.speed, sideways)
            if own.valid and self.conflict.speed_is_known
            else UNKNOWN_VELOCITY
        )

    def face(self) -> Face:
        """Its tracked place ends the free space where the road map cannot, and where it matters most."""
        has_no_contact = self.seen.bottom_hidden and not self.seen.is_behind_another
        conflict = self.conflict
        box = self._face_box() if conflict.in_path or not self.place.build.is_vehicle else self._far_part()
        if conflict.stands_in_path == conflict.in_path and (conflict.in_path or has_no_contact):
            return Face(box, self.place.ground_point, self.place.width)
        return Face(box)

    def _far_part(self) -> tuple[float, float, float, float]:
        """Of the box of a vehicle beside the path. A flank that was misjudged would reach into the lane."""
        left, top, right, bottom = self._face_box()
        box_left, _, box_right, _ = self.track.box.tolist()
        flank = FLANK_SHARE * (box_right - box_left)
        if self.conflict.offset > 0:
            return left, top, min(right, box_right - flank), bottom
        return max(left, box_left + flank), top, right, bottom

    def _face_box(self) -> tuple[float, float, float, float]:
        """The box less its flank, beside whose far end there is road."""
        left, top, right, bottom = self.track.box.tolist()
        place, seen = self.place, self.seen
        flank = place.scale * place.build.flank_length * seen.flank(self.conflict.heading) / place.distance
        pixels = min(abs(flank) / (seen.left - seen.right), 1.0) * (right - left)
        return (left, top, right - pixels, bottom) if flank > 0 else (left + pixels, top, right, bottom)
