"""Seeded stills of airfields, with the truth of what the camera sees."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias, get_args

import cv2
import numpy as np

from lane_core.arrays import Array, Image, Points
from lane_core.camera import Camera
from lane_core.lane_state import LaneState
from lane_core.polylines import arc_lengths, points_at
from lane_sim.airfields.layout import Airfield, random_airfield
from lane_sim.airfields.scenery import airfield_world, own_aircraft
from lane_sim.rendering.looks import Weather, random_look
from lane_sim.rendering.renderer import Renderer
from lane_sim.rendering.world import Look, Material, World

Condition: TypeAlias = Literal[Weather, "worn", "dry-grass", "aircraft", "compressed"]
CONDITIONS: tuple[Condition, ...] = get_args(Condition)
GUIDES = ("centre", "broken")
JPEG_QUALITY = 90
TRUTH_RANGE_M = 400.0
SAMPLE_SPACING_PX = 2.0
FINE_STEP_M, FINE_STEPS_PER_COARSE = 0.05, 20
CURVE_RADIUS_M, CHORD_M = 200.0, 3.0
VISIBLE_NOISES, VISIBLE_LEVELS = 3.0, 6.0
"""In fog and at night, paint or a light is visible if it changes a pixel by both of these."""


@dataclass(frozen=True)
class LineTruth:
    """Points about two pixels apart on all the markings of one kind."""

    pixels: Points
    ground: Points
    headings: Array
    """Radians in the vehicle frame."""
    curved: Array
    visible: Array


@dataclass(frozen=True)
class AirfieldScene:
    image: Image
    lines: LineTruth
    """Yellow guidance lines."""
    beacon_pixels: Points
    beacon_ground: Points
    beacon_visible: Array
    holding_positions: list[Points]
    """The middle line of each, in the vehicle frame."""
    state: LaneState


def airfield_scene(
    camera: Camera, seed: int, condition: Condition = "clear", airfield: Airfield | None = None
) -> AirfieldScene:
    """A view from near a centre line of `airfield`, or of a generated one."""
    rng = np.random.default_rng(seed)
    airfield = airfield or random_airfield(rng)
    lengths = np.array([route.stations[-1] for route in airfield.routes])
    route = airfield.routes[rng.choice(len(lengths), p=lengths / lengths.sum())]
    station = rng.uniform(0, 0.8 * max(route.stations[-1] - 50, 0.6 * route.stations[-1]))
    pose = route.pose_at(station, rng.uniform(-1.5, 1.5), math.radians(rng.uniform(-4, 4)))
    wear = rng.uniform(0.2, 0.45) * (condition == "worn")
    airfield = airfield.around(pose, 2 * TRUTH_RANGE_M)
    world = airfield_world(airfield, rng, wear, dry_grass=condition == "dry-grass")
    look = random_look(rng, condition if condition in get_args(Weather) else "clear")  # type: ignore[arg-type]
    look = replace(look, headlights=look.headlights * math.sqrt(max(camera.mount.height / 2, 1)))
    aircraft = own_aircraft(pose, camera.mount.height) if condition == "aircraft" else []
    renderer = Renderer(camera, look)
    image = renderer.render(replace(world, boxes=world.boxes + aircraft), pose, seed)
    if condition == "compressed":
        _, jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
        image = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))

    visible: Any = np.ones(image.shape[:2], bool)
    if condition in ("fog", "night"):
        bare = renderer.render(World(world.ground, world.surfaces[: len(airfield.pavements)]), pose, seed)
        change = cv2.dilate(cv2.absdiff(image, bare).max(axis=2), np.ones((3, 3), np.uint8))
        visible = change >= max(VISIBLE_NOISES * look.noise, VISIBLE_LEVELS)
    if aircraft:
        black = Look((0, 0, 0), (0, 0, 0))
        visible = ~Renderer(camera, black).render(World(Material((0, 0, 0)), [], aircraft), pose).any(axis=2)

    centres = [pose.to_vehicle(m.points) for m in airfield.markings if m.kind in GUIDES]
    feet = pose.to_vehicle(airfield.beacons)
    seen = camera.sees(camera.to_image(feet)) & (np.hypot(*feet.T) < TRUTH_RANGE_M)
    lamps = camera.to_image(np.column_stack([feet[seen], np.full(seen.sum(), 0.35)]))
    return AirfieldScene(
        image,
        _line_truth(camera, centres, visible),
        camera.to_image(feet[seen]),
        feet[seen],
        _look_up(visible, lamps),
        [pose.to_vehicle(m.points) for m in airfield.markings if m.kind == "holding"],
        route.state_at(pose),
    )


def _line_truth(camera: Camera, lines: list[Points], visible: Array) -> LineTruth:
    rows = [np.empty((0, 6))]
    for line in lines:
        stations = np.arange(0, arc_lengths(line)[-1], FINE_STEP_M)
        coarse = camera.sees(camera.to_image(points_at(line, stations[::FINE_STEPS_PER_COARSE])))
        nearly_seen = np.convolve(coarse, [1, 1, 1])[1:-1] > 0
        stations = stations[np.repeat(nearly_seen, FINE_STEPS_PER_COARSE)[: len(stations)]]
        ground, behind, ahead = (points_at(line, stations + shift) for shift in (0.0, -CHORD_M, CHORD_M))
        pixels = camera.to_image(ground)
        seen = np.flatnonzero(camera.sees(pixels) & (np.hypot(*ground.T) < TRUTH_RANGE_M))
        if len(seen) > 1:
            seen = seen[np.unique(arc_lengths(pixels[seen]) // SAMPLE_SPACING_PX, return_index=True)[1]]
            before, after = (ground - behind)[seen] @ (1, 1j), (ahead - ground)[seen] @ (1, 1j)
            curvature = np.abs(np.angle(after * before.conj())) / CHORD_M
            rows.append(np.column_stack([pixels[seen], ground[seen], np.angle(before + after), curvature]))
    pixels, ground, headings, curvatures = np.split(np.vstack(rows), [2, 4, 5], axis=1)
    curved = curvatures[:, 0] > 1 / CURVE_RADIUS_M
    return LineTruth(pixels, ground, headings[:, 0], curved, _look_up(visible, pixels))


def _look_up(mask: Array, pixels: Points) -> Array:
    columns, rows = np.clip(np.round(pixels), 0, np.array(mask.shape[::-1]) - 1).astype(int).T
    return mask[rows, columns]
