"""What moves over the ground: a group of suspects is taken for an upright face, whose velocity is sought."""

from collections.abc import Sequence

import numpy as np

from lane_core.arrays import Array
from lane_core.motion.estimate import Motion
from taxiway_scene.obstacles.pair import Suspects, ViewPair
from taxiway_scene.obstacles.patches import evenly, in_place, likeness
from taxiway_scene.obstacles.sighting import Sighting, linked_groups

LINK_PX = 14.0
FEWEST_PATCHES, MOST_PATCHES, MOST_GROUPS = 4, 8, 2
LOWEST_TOP_M, HIGHEST_TOP_M = 0.9, 3.0
"""What shows above the second is taken for the background."""
SHADOW_M = 0.25
"""Lower patches may be of its shadow, which is no part of its width."""
FOLLOWED_LIKENESS, LEAST_FOLLOWED_SHARE, CHANCE_LIKENESS = 0.85, 0.4, 0.5
RIVAL_MARGIN = 0.05
"""By this much its velocity must explain a patch better than the ground does, and than standing does."""
SLOWEST_M_S, CLOSING_SHARE, OWN_REACH_M = 0.5, 0.1, 10.0
"""The cowling and the vehicle's own shadow keep pace with it. In a turn they swing, at up to this radius."""
MIRROR_LIKENESS, MIRROR_SLACK = 0.8, np.outer(np.arange(-6, 7), (0, 1, 0))


def trial_grid(forward: float, sideways: float, counts: tuple[int, int]) -> Array:
    """Vectors on the ground, evenly spread up to these sizes each way."""
    x, y = np.meshgrid(np.linspace(-forward, forward, counts[0]), np.linspace(-sideways, sideways, counts[1]))
    return np.column_stack([x.ravel(), y.ravel(), np.zeros(x.size)])


TRIALS = trial_grid(8.0, 8.0, (5, 21)), trial_grid(2.0, 0.6, (5, 5)), trial_grid(0.7, 0.2, (5, 5))
"""m/s: any velocity over a short baseline, and then corrections over longer ones."""


def agreement(likenesses: Array) -> Array:
    """Of each trial. A patch that does not match counts the same however bad it is."""
    return np.maximum(likenesses, CHANCE_LIKENESS).mean(axis=-1)


def find_moving(
    pairs: Sequence[ViewPair], suspects: Suspects, own: Motion, farthest: float
) -> tuple[list[Sighting], Suspects]:
    """Also gives the suspects that lie on none of them. `pairs` have the baselines that TRIALS need."""
    sightings, is_left = [], np.ones(len(suspects.rays), bool)
    for group in _groups(pairs[-1], suspects, farthest)[:MOST_GROUPS]:
        if sighting := _follow(pairs, suspects.chosen(group), own):
            sightings.append(sighting)
            is_left[group] = False
    return sightings, suspects.chosen(is_left)


def _groups(pair: ViewPair, suspects: Suspects, farthest: float) -> list[Array]:
    """Neighbours that would be as tall as a person if the lowest were on the ground, most central first."""
    places, groups = suspects.centres @ (1, 1j), []
    for group in linked_groups(np.abs(places[:, None] - places) < LINK_PX, FEWEST_PATCHES):
        nearness = pair.ground_nearness(suspects.rays[group]).max()
        if nearness > 1 / farthest:
            heights = pair.heights(suspects.rays[group], nearness)
            if heights.max() > LOWEST_TOP_M:
                groups.append(group[heights < HIGHEST_TOP_M])
    return sorted(groups, key=lambda group: np.abs(suspects.rays[group, 1]).min())


def _follow(pairs: Sequence[ViewPair], group: Suspects, own: Motion) -> Sighting | None:
    pair, velocity = pairs[-1], np.zeros(3)
    nearness = pair.ground_nearness(group.rays).max()

    def parallaxes(views: ViewPair, velocities: Array) -> Array:
        return (views.travel - velocities * views.seconds) * nearness

    def tried(views: ViewPair, velocities: Array, suspects: Suspects) -> Array:
        places = views.earlier_places(suspects.rays, parallaxes(views, velocities)[:, None])
        return likeness(suspects.patches, views.then.picture, places)

    few = group.chosen(evenly(np.argsort(group.centres[:, 1]), MOST_PATCHES))
    for views, trials in zip(pairs, TRIALS, strict=True):
        velocity = velocity + trials[agreement(tried(views, velocity + trials, few)).argmax()]
    moving, standing = tried(pair, np.array([velocity, np.zeros(3)]), group)
    is_explained = (moving > FOLLOWED_LIKENESS) & (moving > group.ground_likeness + RIVAL_MARGIN)
    if np.sum(is_explained & (moving > standing + RIVAL_MARGIN)) < FEWEST_PATCHES:
        return None
    followed = group.chosen(is_explained)
    foot = pair.ground_nearness(followed.rays).max()
    if is_explained.mean() < LEAST_FOLLOWED_SHARE or foot <= 0:
        return None
    # The lowest suspects may have been of ground that it has uncovered.
    velocity, nearness = (pair.travel - parallaxes(pair, velocity) / foot) / pair.seconds, foot
    heights = pair.heights(followed.rays, nearness)
    if heights.max() < LOWEST_TOP_M or _keeps_pace(velocity, own):
        return None
    if _may_stand(pair, followed, velocity, nearness):
        return None
    raised = followed.chosen(heights > SHADOW_M)
    points = pair.camera.mount.position + raised.rays / nearness
    return Sighting(points, raised.patches, points[0, 0], heights.max(), velocity[:2])


def _keeps_pace(velocity: Array, own: Motion) -> bool:
    doubt = SLOWEST_M_S + CLOSING_SHARE * abs(own.speed) + OWN_REACH_M * abs(own.yaw_rate)
    return bool(abs(own.speed - velocity[0]) < doubt and abs(velocity[1]) < doubt)


def _may_stand(pair: ViewPair, group: Suspects, velocity: Array, nearness: float) -> bool:
    """What moves along the camera's travel looks just like something that stands at another depth.

    If that is nearer, its foot was missed. If further, its lower part is under the ground: a reflection.
    """
    travel = np.linalg.norm(pair.travel)
    if np.linalg.norm(velocity) < SLOWEST_M_S:
        return True
    if travel < SLOWEST_M_S * pair.seconds:
        return False
    along = velocity @ pair.travel / travel
    closing = 1 - along * pair.seconds / travel
    if closing <= 0 or np.linalg.norm(velocity - along * pair.travel / travel) > SLOWEST_M_S:
        return False
    nearness *= closing
    heights = pair.heights(group.rays, nearness)
    sunken = evenly(np.flatnonzero(heights < 0), MOST_PATCHES)
    places = in_place(group.centres[sunken]) + MIRROR_SLACK[:, None]
    places[..., 1] += 2 * heights[sunken] * nearness * pair.camera.intrinsics.fy
    flipped = group.patches[sunken, ::-1]
    return not len(sunken) or agreement(likeness(flipped, pair.now.picture, places)).max() > MIRROR_LIKENESS
