"""Single scenes of tape tracks from random small cars' cameras, with exact labels."""

import math

import numpy as np
from numpy.random import Generator

from lane_core.arrays import Points
from lane_core.camera import Camera, Intrinsics, Mount
from lane_core.polylines import resample
from lane_core.pose import Pose
from lane_sim.rendering.renderer import Renderer
from lane_sim.roads.layout import Road, label_in_view
from lane_sim.roads.still_labels import scene_labels
from lane_sim.roads.stills import Still
from lane_sim.roads.tape_tracks import SPACING_M, tape_track

FIRST_TRACK = 1_000_000
"""Stills show the tracks from this seed up, so that those below stay unseen for driving."""
WIDTHS_PX, WIDTH_CHANCES = (160, 224, 320, 480, 640), (0.35, 0.15, 0.3, 0.1, 0.1)
HEIGHTS_M, PITCHES_DEG, FOVS_DEG = (0.1, 0.3), (5, 35), (60, 130)
WIDEST_FISHEYE = math.radians(120)
LARGEST_TURN = math.radians(25)
LABEL_BEHIND_M, LABEL_RANGE_M, LABEL_SPACING_M = 0.5, 3.5, 0.004
LABEL_TURN = math.radians(120)
"""Beyond this much of a bend, the track is on its way back."""


def tape_still(seed: int) -> Still:
    """It has no road users, and its `road` is all the floor that shows."""
    rng, track = np.random.default_rng(seed), tape_track(FIRST_TRACK + seed)
    camera, road = _random_camera(rng), track.road
    station = rng.uniform(0, road.centre.stations[-1])
    offset = rng.triangular(-0.5, 0, 0.5) * road.lane_width
    pose = road.centre.pose_at(station, offset, rng.triangular(-LARGEST_TURN, 0, LARGEST_TURN))
    image = Renderer(camera, track.look).render(track.world, pose, seed)
    lanes = tape_labels(road, camera, pose)
    return Still(image, lanes, camera, *scene_labels(track.world, [], camera, pose))


def tape_labels(road: Road, camera: Camera, pose: Pose) -> list[Points]:
    """The pixels of each tape of the stretch ahead, from left to right, and from the frame's edge outward."""
    centre = road.centre
    station, _ = centre.locate(pose)
    ahead = (station + np.arange(-LABEL_BEHIND_M, LABEL_RANGE_M, SPACING_M)) % centre.stations[-1]
    indices = np.searchsorted(centre.stations, ahead)
    turned = np.cos(centre.headings[indices] - pose.yaw) < math.cos(LABEL_TURN)
    indices = indices[np.cumsum(turned) == 0]
    lines = (resample(centre.shifted(line.offsets)[indices], LABEL_SPACING_M) for line in road.boundaries)
    labels = (label_in_view(camera, pose.to_vehicle(line)) for line in lines)
    return [label[0] for label in labels if label]


def _random_camera(rng: Generator) -> Camera:
    width = int(rng.choice(WIDTHS_PX, p=WIDTH_CHANCES))
    height = width * 9 // 16 if width >= 320 and rng.random() < 0.3 else width * 3 // 4
    fov = math.radians(rng.uniform(*FOVS_DEG))
    lens = Intrinsics.from_fov(width, height, fov)
    if rng.random() < 0.35:
        # From nearly a fisheye to nearly a pinhole, for which this coefficient is a third.
        edge, k1 = min(fov, WIDEST_FISHEYE) / 2, rng.uniform(0.05, 0.25)
        focal = width / 2 / (edge + k1 * edge**3)
        lens = Intrinsics(width, height, focal, focal, lens.cx, lens.cy, (k1, 0, 0, 0), "equidistant")
    pitch = math.radians(rng.uniform(*PITCHES_DEG))
    return Camera(lens, Mount(rng.uniform(*HEIGHTS_M), pitch, rng.normal(0, 0.02), rng.normal(0, 0.02)))
