"""Road users on a road of constant curvature, as the boxes and the road map that a detector would give."""

import itertools
import math
from dataclasses import dataclass

import cv2
import numpy as np

from lane_core.camera import Camera, Intrinsics, Mount
from lane_core.motion.estimate import Motion, Movement
from lane_core.pose import Pose
from lane_core.vehicle import CAR
from lane_perception.box_decoding import ObjectBox
from lane_perception.detector import Sight
from lane_perception.surroundings import SurroundingsTracker

SIZE, MAP_SIZE = (1280, 720), (144, 72)
CAMERA = Camera(Intrinsics.from_fov(*SIZE, math.radians(70)), Mount(1.4, math.radians(2), x=1.8))
SIZES = {"car": (4.4, 1.75, 1.45), "truck": (7.5, 2.45, 3.3), "person": (0.5, 0.55, 1.78)}
NO_PATH = np.empty((0, 2))
REAR = cv2.resize(np.random.default_rng(0).integers(0, 230, (7, 7, 3), np.uint8), (64, 64))
BACKGROUND = cv2.resize(np.random.default_rng(1).integers(80, 150, (36, 64, 3), np.uint8), SIZE)


@dataclass
class Actor:
    along: float
    """Of its near end."""
    aside: float = 0.0
    speed: float = 0.0
    side_speed: float = 0.0
    kind: str = "car"
    scale: float = 1.0
    braking: float = 0.0
    hidden: bool = False


class Drive:
    """`noise` scales errors like a small network's: part of them stays from one frame to the next."""

    def __init__(
        self, actors, speed=0.0, curvature=0.0, camera=CAMERA, vehicle=CAR, rate=20, noise=1.0, seed=0
    ):
        self.actors, self.speed, self.curvature, self.camera = actors, speed, curvature, camera
        self.period, self.noise, self.random = 1 / rate, noise, np.random.default_rng(seed)
        self.tracker = SurroundingsTracker(vehicle)
        self.along = self.braking = self.pitch_error = 0.0
        self.has_lane = self.has_motion = True
        self.bonnet_row = SIZE[1]
        self.road, self.has_pictures = None, False
        self._errors = self.random.normal(size=(len(actors), 4))

    def run(self, seconds):
        return [self.step() for _ in range(round(seconds / self.period))]

    def step(self):
        self.speed = max(self.speed - self.braking * self.period, 0.0)
        self.along += self.speed * self.period
        for actor in self.actors:
            if actor.braking:
                actor.speed = max(actor.speed - actor.braking * self.period, 0.0)
            actor.along += actor.speed * self.period
            actor.aside += actor.side_speed * self.period
        kept = math.exp(-self.period / 0.3)
        self._errors = kept * self._errors + math.sqrt(1 - kept**2) * self.random.normal(
            size=self._errors.shape
        )
        boxes = [box for box in map(self._box, self.actors, self._errors) if box]
        pitch_error = self.pitch_error + self.noise * self.random.normal(0, math.radians(0.15))
        motion = Motion(self.has_motion, self.speed, self.speed * self.curvature, "odometry")
        path = np.array([self._pose(s)[:2] for s in np.linspace(0, 25 * self.camera.mount.height, 15)])
        self.inputs = (
            Sight([], boxes, self.road),
            SIZE,
            self.camera.pitched(pitch_error),
            Movement(motion),
            path if self.has_lane else NO_PATH,
            self.period,
            self._picture() if self.has_pictures else None,
        )
        return self.tracker.update(*self.inputs)

    def distance(self, actor):
        return actor.along - self.along

    def _picture(self):
        """Each actor's rear as a pattern of blotches, before a background that does not move."""
        image = BACKGROUND.copy()
        for actor in self.actors:
            x, (_, width, height) = self.distance(actor), SIZES[actor.kind]
            corners = [
                (x, actor.aside + side * width / 2, z) for side, z in ((1, height), (-1, height), (1, 0))
            ]
            pattern = np.float32([(0, 0), (len(REAR), 0), (0, len(REAR))])
            warp = cv2.getAffineTransform(pattern, self.camera.to_image(np.array(corners)).astype(np.float32))
            cv2.warpAffine(REAR, warp, SIZE, image, borderMode=cv2.BORDER_TRANSPARENT)
        return cv2.convertScaleAbs(image, alpha=self.random.uniform(0.9, 1.1))

    def _pose(self, along, aside=0.0):
        turn = self.curvature * along
        x, y = along * np.sinc(turn / math.pi), along * math.sin(turn / 2) * np.sinc(turn / 2 / math.pi)
        return Pose(x - aside * math.sin(turn), y + aside * math.cos(turn), turn)

    def _box(self, actor, lasting_error):
        length, width, height = (actor.scale * side for side in SIZES[actor.kind])
        pose = self._pose(self.distance(actor) + length / 2, actor.aside)
        if actor.hidden or pose.x - length / 2 < self.camera.mount.x + 0.1 * height:
            return None
        # Shares of its length, width and height. A car's corners are round, and its roof is short.
        layers = [(0.9, 1.0, 0.0), (1.0, 1.0, 0.2), (1.0, 1.0, 1.0)]
        if actor.kind == "car":
            layers = [(0.7, 1.0, 0.0), (1.0, 0.75, 0.3), (0.78, 1.0, 0.6), (0.55, 0.7, 1.0)]
        corners = [
            (*pose.to_world(np.array([end * long * length, side * wide * width])), high * height)
            for (long, wide, high), end, side in itertools.product(layers, (-0.5, 0.5), (-0.5, 0.5))
        ]
        pixels = self.camera.to_image(np.array(corners)) + 0.5
        box = np.concatenate([pixels.min(axis=0), pixels.max(axis=0)])
        error = 0.7 * (lasting_error + self.random.normal(size=4))
        box += self.noise * error * np.hypot(0.8, 0.012 * np.tile(box[2:] - box[:2], 2))
        box = box.clip(0, (SIZE[0], self.bonnet_row) * 2)
        return ObjectBox(actor.kind, 0.8, tuple(box.tolist())) if (box[2:] - box[:2] > 8).all() else None


def road_map(camera=CAMERA, left=5.5, right=-2.5, bonnet_row=SIZE[1], blocks=()):
    """A straight road. Blocks are x, y, width and height of upright things on it."""
    columns, rows = np.meshgrid(np.arange(0, SIZE[0], 2), np.arange(0, SIZE[1], 2))
    ground = camera.to_ground(np.column_stack([columns.ravel(), rows.ravel()]) + 0.5)
    road = ((ground[:, 1] < left) & (ground[:, 1] > right)).reshape(rows.shape) & (rows < bonnet_row)
    for x, y, width, height in blocks:
        (x0, y0), (x1, y1) = camera.to_image(np.array([(x, y + width / 2, height), (x, y - width / 2, 0)]))
        road &= ~((columns >= x0) & (columns <= x1) & (rows >= y0) & (rows <= y1))
    return cv2.resize(road.astype(np.float32), MAP_SIZE, interpolation=cv2.INTER_AREA)
