"""What stands still above the ground: each suspect's depth is sought along its epipolar line."""

import numpy as np

from lane_core.arrays import Array
from taxiway_scene.obstacles.pair import Suspects, ViewPair
from taxiway_scene.obstacles.patches import in_place, likeness
from taxiway_scene.obstacles.sighting import Sighting, linked_groups

COARSE_TRIALS, FINE_TRIALS = 24, 7
NEAREST_HEIGHTS, MOST_GROWTH = 1.2, 0.36
"""The search ends at this depth, or where a patch was smaller by this share."""
LEAST_LIKENESS, RIVAL_FACTOR, RIVAL_MARGIN = 0.88, 2.0, 0.03
"""The best depth must leave this many times less unexplained than the ground does, and a margin more."""
LIKENESS_NOISE, VAGUEST_DEPTH_SHARE = 0.01, 0.2
GROUND_M, RAISED_M, LOWEST_TOP_M = 0.15, 0.35, 0.55
"""A point under the first is ground or a reflection. One over the second counts towards an obstacle."""
LINK_ASIDE_M, LINK_DEPTH_M, LONGEST_M = 1.3, 0.8, 4.5
FEWEST_POINTS, FEWEST_NEAR_POINTS, NEAR_SHARE = 2, 4, 0.25
"""Within this share of the range, anything real is large in the picture, and chance has more room."""
SLACK = np.array([(0, 0, 0), (0.8, 0, 0), (-0.8, 0, 0), (0, 0.8, 0), (0, -0.8, 0)])
"""Pixels by which a step that is only reckoned may be off."""


def find_standing(pair: ViewPair, halfway: ViewPair, suspects: Suspects, farthest: float) -> list[Sighting]:
    """`halfway` has a shorter baseline, on which a match that was only chance does not repeat."""
    nearness, doubts = _sweep(pair, suspects)
    kept = (doubts < VAGUEST_DEPTH_SHARE) & (nearness > 1 / farthest)
    places = halfway.earlier_places(suspects.rays[kept], nearness[kept, None] * halfway.travel)
    repeated = likeness(suspects.patches[kept], halfway.then.picture, places + SLACK[:, None])
    kept[kept] = repeated.max(axis=0) > LEAST_LIKENESS
    rays, nearness, patches = suspects.rays[kept], nearness[kept], suspects.patches[kept]
    points, heights = pair.camera.mount.position + rays / nearness[:, None], pair.heights(rays, nearness)
    spreads = doubts[kept] / nearness
    sightings = []
    for group in _groups(points, spreads):
        if len(group) >= _fewest_points(nearness[group], farthest) and heights[group].max() >= LOWEST_TOP_M:
            distance = min(np.min(points[group, 0] + spreads[group]), points[group, 0].mean())
            sightings.append(Sighting(points[group], patches[group], distance, heights[group].max()))
    return sightings


def _fewest_points(nearness: Array, farthest: float) -> int:
    return FEWEST_NEAR_POINTS if np.any(nearness * farthest * NEAR_SHARE > 1) else FEWEST_POINTS


def _sweep(pair: ViewPair, suspects: Suspects) -> tuple[Array, Array]:
    """One over each suspect's depth, and its doubt as a share: infinite unless it is surely raised."""
    rays, travel = suspects.rays, np.linalg.norm(pair.travel)
    each = np.arange(len(rays))

    def tried(growth: Array) -> tuple[Array, Array]:
        """Even steps of growth are even steps in the picture."""
        nearness = np.maximum(growth / (1 - growth) / travel, 1e-6)
        places = pair.earlier_places(rays, nearness[..., None] * pair.travel)
        return nearness, likeness(suspects.patches, pair.then.picture, places)

    most = min(travel / (travel + NEAREST_HEIGHTS * pair.camera.mount.height), MOST_GROWTH)
    growth, spacing = np.linspace(0, most, COARSE_TRIALS, retstep=True)
    nearness, coarse = tried(growth[:, None])
    riding = likeness(suspects.patches, pair.then.picture, in_place(suspects.centres))[0]
    sunken = np.where(pair.heights(rays, nearness) < GROUND_M, coarse, -1.0).max(axis=0)
    rival = np.max([suspects.ground_likeness, riding, sunken, coarse[0]], axis=0)

    # A parabola through the best of some finer trials gives the depth, and its sharpness the doubt.
    steps, spacing = np.linspace(-spacing, spacing, FINE_TRIALS, retstep=True)
    growth = growth[coarse.argmax(axis=0)] + steps[:, None]
    _, fine = tried(growth)
    peak = fine.argmax(axis=0).clip(1, FINE_TRIALS - 2)
    before, best, after = (fine[peak + step, each] for step in (-1, 0, 1))
    sharpness = np.maximum(2 * best - before - after, 1e-9)
    growth = (growth[peak, each] + spacing * ((after - before) / (2 * sharpness)).clip(-1, 1)).clip(1e-6)
    nearness = growth / (1 - growth) / travel
    doubts = spacing * np.sqrt(LIKENESS_NOISE / sharpness) / (growth * (1 - growth))
    beats_rivals = 1 - rival > RIVAL_FACTOR * (1 - best) + RIVAL_MARGIN
    is_raised = (pair.heights(rays, nearness) > RAISED_M) & (growth < most)
    return nearness, np.where((best > LEAST_LIKENESS) & beats_rivals & is_raised, doubts, np.inf)


def _groups(points: Array, spreads: Array) -> list[Array]:
    """Points that lie together on the ground. A wall or a row of cars is cut into lengths."""
    ahead, aside = (np.abs(axis[:, None] - axis) for axis in points.T[:2])
    is_linked = (aside < LINK_ASIDE_M) & (ahead < LINK_DEPTH_M + spreads[:, None] + spreads)
    groups = []
    for members in linked_groups(is_linked, FEWEST_POINTS):
        beyond = points[members, 0] - spreads[members] - np.min(points[members, 0] + spreads[members])
        lengths = beyond.clip(0) // LONGEST_M
        groups += [members[lengths == length] for length in range(int(lengths.max()) + 1)]
    return groups
