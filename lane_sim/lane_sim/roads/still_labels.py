"""Exact labels for a rendered scene: a box around each road user in view, and the road that shows."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import cv2
import numpy as np

from lane_core.arrays import Array
from lane_core.camera import Camera
from lane_core.pose import Pose
from lane_sim.actors import OBSTACLES, Actor
from lane_sim.rendering.renderer import Renderer
from lane_sim.rendering.world import Look, Material, World

BLACK = (0.0, 0.0, 0.0)
FLAT_LIGHT = Look(sky=BLACK, haze=BLACK, visibility=1e9)
NEAREST_DEPTH_M = 0.1
# Of the convex outline, which a walking person fills by about half.
LEAST_VISIBLE_SHARE = 0.15
# Where two actors meet, a pixel has a number between theirs.
NUMBER_TOLERANCE = 0.15
UNIT_CORNERS = np.array(list(product((-0.5, 0.5), (-0.5, 0.5), (0, 1))))


def scene_labels(
    empty: World, actors: Sequence[Actor], camera: Camera, pose: Pose
) -> tuple[list[tuple[str, Array]], Array]:
    """Kinds with their boxes in pixels, and the road's mask. `empty` has the pavement as its first surface.

    A box takes in its road user's hidden parts, as in BDD100K.
    """
    # Red is road. Shading scales all channels alike, so green over blue still tells the actors apart.
    boxes = [box._replace(color=BLACK) for box in empty.boxes]
    for number, actor in enumerate(actors, 1):
        boxes += [box._replace(color=(255, 255 * number / len(actors), 0)) for box in actor.boxes()]
    pavement = replace(empty.surfaces[0], material=Material((0, 0, 255), 0, 0))
    coded = Renderer(camera, FLAT_LIGHT).render(World(Material(BLACK), [pavement], boxes), pose)
    labels = []
    for number, actor in enumerate(actors, 1):
        outline = None if actor.kind in OBSTACLES else _outline(actor, camera, pose)
        if outline is None:
            continue
        box = np.concatenate([outline.min(axis=0), outline.max(axis=0)])
        left, top, right, bottom = box.clip(min=0).astype(int)
        blue, green, _ = coded[top : bottom + 1, left : right + 1].reshape(-1, 3).T
        own = np.abs(green / np.maximum(blue, 1) * len(actors) - number) < NUMBER_TOLERANCE
        if np.count_nonzero(own) >= LEAST_VISIBLE_SHARE * cv2.contourArea(outline):
            labels.append((actor.kind, box))
    return labels, coded[..., 2] > 127


def _outline(actor: Actor, camera: Camera, pose: Pose) -> Array | None:
    """The part of its convex outline that is in a pinhole camera's frame, counted from the frame's corner."""
    corners = []
    for box in actor.boxes():
        local = UNIT_CORNERS * (box.length, box.width, box.top - box.bottom)
        ground = pose.to_vehicle(Pose(box.x, box.y, box.yaw).to_world(local[:, :2]))
        corners.append(np.column_stack([ground, local[:, 2] + box.bottom]))
    optical = (np.vstack(corners) - camera.mount.position) @ camera.mount.rotation
    if optical[:, 2].max() < NEAREST_DEPTH_M:
        return None
    lens = camera.intrinsics
    rays = optical[:, :2] / np.maximum(optical[:, 2:], NEAREST_DEPTH_M)
    hull = cv2.convexHull((rays * (lens.fx, lens.fy) + (lens.cx + 0.5, lens.cy + 0.5)).astype(np.float32))
    frame = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32) * np.array(camera.size, np.float32)
    area, outline = cv2.intersectConvexConvex(hull, frame)
    return outline[:, 0] if area > 0 else None
