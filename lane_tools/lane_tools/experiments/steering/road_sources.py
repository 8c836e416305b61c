"""What the `road` model learns from: photographs that the lane model labels, and rendered roads."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from lane_core.arrays import Array, Image
from lane_core.camera import Camera
from lane_core.images import read_image
from lane_core.polylines import resample
from lane_perception.detector import LaneDetector
from lane_sim.actors import with_actors
from lane_sim.rendering.renderer import Renderer
from lane_sim.roads.layout import Road, hairpin_centre_line
from lane_sim.roads.scenery import road_world
from lane_sim.roads.tracks import FAMILIES, DrivingTrack, Family, make_track
from lane_sim.roads.traffic import queued_vehicles
from lane_tools.experiments.steering.still_geometry import estimate_camera, lane_between, own_lines
from steering_control.training.road_stills import STILL_CAMERA, RoadStill, as_still

PHOTO_WIDTH_PX = 640
LINE_STEP_PX = 4.0
ROAD_CHANCE, AHEAD = 0.5, (0.35, 0.65)
"""The bonnet begins where the road ends, between these fractions of the width."""

TRACK_LENGTH_M, STATIONS_M = 400.0, (20.0, 280.0)
STILLS_A_TRACK = 6
TIGHT_RADII_M = (16.0, 45.0)
LARGEST_PUSH_M, LARGEST_PUSH_RAD = 1.3, 0.1
TRAFFIC_CHANCE, QUEUE_LENGTH = 0.3, 5
LINE_AHEAD_M = np.arange(6.0, 26.0)


def read_photo(path: Path, aspect: float | None = None) -> Image:
    """`aspect` restores a picture that was squeezed."""
    image = read_image(path)
    height = round(PHOTO_WIDTH_PX / (aspect or image.shape[1] / image.shape[0]))
    return cv2.resize(image, (PHOTO_WIDTH_PX, height), interpolation=cv2.INTER_AREA)


def labelled_still(photo: Image, detector: LaneDetector) -> RoadStill | None:
    """None unless the geometry is sure."""
    sight = detector.look(photo)
    pair = own_lines([resample(lane.points, LINE_STEP_PX) for lane in sight.lanes])
    if pair is None or not (camera := estimate_camera(pair, (photo.shape[1], photo.shape[0]))):
        return None
    # A bonnet would move with the ground when that is redrawn, and give the answer away.
    rows = len(photo) if sight.road is None else _rows_above_bonnet(sight.road, len(photo))
    left, right = (camera.to_ground(line[line[:, 1] < rows]) for line in pair)
    if not (lane := lane_between((left, right))):
        return None
    smooth = cv2.GaussianBlur(photo[:rows], (3, 1), 0)  # The still has half as many columns to a degree.
    return as_still(smooth, Camera(replace(camera.intrinsics, height=rows), camera.mount), lane)


def _rows_above_bonnet(road: Array, height: int) -> int:
    first, last = (round(share * road.shape[1]) for share in AHEAD)
    rows = np.flatnonzero(road[:, first:last].mean(axis=1) > ROAD_CHANCE)
    return round((rows.max(initial=-1) + 1) / len(road) * height)


def rendered_stills(seeds: Iterable[int]) -> Iterator[RoadStill]:
    """From beside the path and turned from it, with exact lines."""
    for seed in seeds:
        rng = np.random.default_rng(seed)
        track = _track(seed, rng)
        road, renderer = track.road, Renderer(STILL_CAMERA, track.look)
        for station in rng.uniform(*STATIONS_M, STILLS_A_TRACK).tolist():
            offset, heading = rng.triangular(-1, 0, 1, 2) * (LARGEST_PUSH_M, LARGEST_PUSH_RAD)
            pose = road.centre.pose_at(station, offset, heading)
            left, right = (
                pose.to_vehicle(np.array([road.centre.pose_at(station + s, side)[:2] for s in LINE_AHEAD_M]))
                for side in (road.lane_width / 2, -road.lane_width / 2)
            )
            if lane := lane_between((left, right)):
                traffic = queued_vehicles(road, station, rng, QUEUE_LENGTH * (rng.random() < TRAFFIC_CHANCE))
                yield RoadStill(renderer.render(with_actors(track.world, traffic, pose), pose, seed), lane)


def _track(seed: int, rng: np.random.Generator) -> DrivingTrack:
    """One in four has tighter bends than either family."""
    family: Family = "gentle" if seed % 4 == 0 else "winding"
    track = make_track(family, seed, TRACK_LENGTH_M, roughness=rng.uniform(0, 1))
    if seed % 4 != 1:
        return track
    centre = hairpin_centre_line(rng, TRACK_LENGTH_M, STATIONS_M[0], rng.uniform(*TIGHT_RADII_M))
    lanes = int(rng.choice(FAMILIES[family].lane_counts))
    road = Road.along(centre, lanes, int(rng.integers(lanes)), track.road.lane_width)
    return replace(track, road=road, world=road_world(road, rng, rng.uniform(0, 1)))
