"""The local map: each frame's detections become things with ids, joined by those that are remembered."""

import itertools
import math
from collections.abc import Mapping

import numpy as np

from lane_core.arrays import Points
from lane_core.camera import Camera
from lane_core.lane_state import LaneState
from lane_core.motion.calibration import MountDoubt
from lane_core.motion.estimate import Motion, MountSample
from lane_core.motion.yaw_from_line import YawFromLine
from lane_core.pose import Pose
from taxiway_scene.detection import SURE_BEACON, Detections
from taxiway_scene.interpretation.following import distance_to_bar
from taxiway_scene.interpretation.identities import Identities
from taxiway_scene.interpretation.pitch_check import PitchCheck
from taxiway_scene.local_map.far_beacons import SAME_LIGHT_PX, FarBeacons, pixels_apart
from taxiway_scene.local_map.follower import Followed, Follower
from taxiway_scene.local_map.forks import Branch
from taxiway_scene.local_map.landmarks import CONFIRMING_SIGHTINGS, Landmark, Landmarks
from taxiway_scene.local_map.travel import Travel, TravelMeter
from taxiway_scene.scene import Beacon, HoldingPosition, Line, TaxiwayScene
from taxiway_scene.tracing.traces import Trace

MISSED_S = 0.5
"""A confirmed landmark that should be in view is still reported for this long."""
MISSED_S_PER_SIGHTING, LONGEST_MISSED_S = 0.1, 3.0
"""A holding position lasts the longer, the more often it was seen."""
REMEMBERED_CONFIDENCE = 0.5
"""The share of its confidence that a landmark keeps in a frame that does not show it."""
FAR_CONFIDENCE = 0.6
FADING_HEIGHTS, FADING_M = 1.0, 5.0
"""This near the end of the hidden stretch, too little of the line is left to tell a holding position by."""
PASSED_M = 1.5
EXPECTED_STRIDE = 5
TRUSTED_PITCH_RAD = math.radians(0.8)
WRONG_PITCH = "the paint's breadth does not fit the camera: check its pitch and height"


class LocalMap:
    def __init__(self, max_offset: float) -> None:
        numbers = itertools.count(1)
        self._line_ids, self._edge_ids = Identities(numbers), Identities(numbers)
        self._bar_ids, self._beacon_ids = Identities(numbers), Identities(numbers)
        self._bars, self._beacons, self._far_beacons = Landmarks(), Landmarks(), FarBeacons()
        self._meter, self._follower, self._pitch_check = TravelMeter(), Follower(max_offset), PitchCheck()
        self._yaw, self.mount_sample = YawFromLine(), MountSample()
        self._followed_id, self._now, self._frames = 0, 0.0, 0
        self.travel = Travel(0.0, False, Pose(), np.zeros(3))
        """Up to the latest frame."""

    def expected_lines(self, elapsed: float) -> list[Points]:
        """Where the followed line and its branches should lie in the coming frame."""
        pose = self._meter.foreseen(elapsed)
        return [pose.to_vehicle(way.points[::EXPECTED_STRIDE]) for way in self._follower.ways]

    def update(
        self,
        found: Detections,
        camera: Camera,
        doubt: MountDoubt,
        motion: Motion,
        elapsed: float,
        branch: Branch = "straight",
    ) -> TaxiwayScene:
        self._now += elapsed
        self._frames += 1
        travel = self.travel = self._meter.step(motion, elapsed, camera.mount, doubt.yaw)
        if travel.is_known:
            for identities in (self._line_ids, self._edge_ids, self._bar_ids, self._beacon_ids):
                identities.move(travel.pose, elapsed)
        followed = self._follow(found, travel, camera, doubt, branch)
        held = (
            {followed.candidate.number: self._followed_id}
            if followed.candidate and not followed.is_new
            else {}
        )
        lines = self._describe(found.lines, self._line_ids, held)
        if followed.candidate:
            self._followed_id = lines[followed.candidate.number].id
        if self._pitch_check.has_failed and doubt.pitch > TRUSTED_PITCH_RAD:
            followed = Followed(LaneState(problem=WRONG_PITCH))
        return TaxiwayScene(
            lines,
            self._describe(found.edges, self._edge_ids, {}),
            self._place_beacons(found, travel, camera),
            self._place_holding_positions(found, followed, travel, camera),
            self._followed_id if followed.state.valid else 0,
            followed.state,
            path=followed.path,
        )

    def _follow(
        self, found: Detections, travel: Travel, camera: Camera, doubt: MountDoubt, branch: Branch
    ) -> Followed:
        followed = self._follower.update(found, travel, camera.mount, doubt, branch)
        if followed.candidate and doubt.pitch > TRUSTED_PITCH_RAD:
            self._pitch_check.update(followed.candidate.line, travel.seconds)
        if followed.candidate and followed.candidate.arc.is_long_straight and not followed.is_new:
            arc = followed.candidate.arc
            step = travel.pose.x if travel.is_known else 0.0
            self.mount_sample = MountSample(yaw=self._yaw.sample(arc.offset, arc.heading, camera.mount, step))
        else:
            self._yaw.forget()
            self.mount_sample = MountSample()
        return followed

    def _describe(
        self, groups: Mapping[str, list[Trace]], identities: Identities, held: Mapping[int, int]
    ) -> list[Line]:
        """`groups` are keyed by colour."""
        traces = [(color, trace) for color, group in groups.items() for trace in group]
        if not traces:
            return []
        ids = identities.assign([trace.ground for _, trace in traces], self._now, held)
        outlines = [trace.outline() for _, trace in traces]
        ends = np.cumsum([len(outline) for outline in outlines]).tolist()
        pixels = traces[0][1].view.camera.to_image(np.concatenate(outlines))
        return [
            Line(number, trace.confidence, color, pixels[end - len(ground) : end], ground)
            for number, (color, trace), ground, end in zip(ids, traces, outlines, ends, strict=True)
        ]

    def _place_beacons(self, found: Detections, travel: Travel, camera: Camera) -> list[Beacon]:
        is_sure = found.beacon_confidences > SURE_BEACON
        far = self._far_beacons.update(*found.spots, found.beacons[is_sure], travel, camera)
        kept = is_sure | np.all(pixels_apart(found.beacons, far, camera) > SAME_LIGHT_PX, axis=1)
        feet = list(np.vstack([found.beacons[kept], far])[:, None])
        confidences = found.beacon_confidences[kept].tolist() + [FAR_CONFIDENCE] * len(far)
        sightings = [1] * np.count_nonzero(kept) + [CONFIRMING_SIGHTINGS] * len(far)
        seen = list(map(Landmark, self._beacon_ids.assign(feet, self._now, {}), confidences, feet, sightings))
        known = self._beacons.update(seen, travel, _outlasts_a_miss)
        known = list(filter(self._is_credible, known))
        pixels = camera.to_image(np.array([beacon.points[0] for beacon in known]).reshape(-1, 2))
        return [
            Beacon(beacon.id, _confidence(beacon), pixel, beacon.points[0])
            for beacon, pixel, in_view in zip(known, pixels, camera.sees(pixels), strict=True)
            if in_view or not beacon.unseen_for
        ]

    def _is_credible(self, beacon: Landmark) -> bool:
        """Compression leaves faint blue echoes beside paint. Unlike lights, they come and go."""
        if beacon.unseen_for:
            return beacon.is_confirmed
        return beacon.confidence > SURE_BEACON or beacon.is_confirmed or beacon.sightings == self._frames

    def _place_holding_positions(
        self, found: Detections, followed: Followed, travel: Travel, camera: Camera
    ) -> list[HoldingPosition]:
        hidden = self._follower.lead + FADING_M + FADING_HEIGHTS * camera.mount.height

        def lasts(bar: Landmark) -> bool:
            ahead = bar.points[:, 0].mean()
            is_under_the_nose = bar.is_confirmed and abs(bar.middle) < hidden
            patience = min(max(MISSED_S_PER_SIGHTING * bar.sightings, MISSED_S), LONGEST_MISSED_S)
            return ahead > -PASSED_M and (bar.unseen_for < patience or is_under_the_nose)

        lines = self._describe({"yellow": found.holding_positions}, self._bar_ids, {})
        seen = [Landmark(line.id, line.confidence, line.ground_points) for line in lines]
        bars = []
        for bar in self._bars.update(seen, travel, lasts):
            if bar.is_confirmed or not bar.unseen_for:
                pixels = camera.to_image(bar.points)
                pixels = pixels[camera.sees(pixels)] if bar.unseen_for else pixels
                distance, on_route = distance_to_bar(bar.points, followed.path)
                bars.append(HoldingPosition(bar.id, _confidence(bar), distance, on_route, pixels, bar.points))
        return sorted(bars, key=lambda bar: bar.distance)


def _outlasts_a_miss(beacon: Landmark) -> bool:
    return beacon.confidence > SURE_BEACON and beacon.unseen_for < MISSED_S


def _confidence(landmark: Landmark) -> float:
    return landmark.confidence * (REMEMBERED_CONFIDENCE if landmark.unseen_for else 1.0)
