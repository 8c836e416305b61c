"""Short rendered clips for the suites to time, played to and fro for as long as they need."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import cycle
from typing import Literal

from lane_core.camera import A380_FIN_CAMERA, Camera, Intrinsics
from lane_core.pipeline import Frame
from lane_sim.vehicle import CAR_CAMERA
from lane_tools.recording.drives import road_frames, taxiway_frames

FPS = 30
FEWEST_FRAMES, MOST_FRAMES, MOST_PIXELS = 8, 40, 40 * 1280 * 720
"""Each turn of a clip is a jolt that no vehicle could give, and costs the odometry a search."""
FOUR_LANE_SEED = 6


@lru_cache(maxsize=2)
def render_clip(world: Literal["road", "taxiway"], size: tuple[int, int]) -> list[Frame]:
    usual = CAR_CAMERA if world == "road" else A380_FIN_CAMERA
    camera = Camera(Intrinsics.from_fov(*size, usual.intrinsics.fov), usual.mount)
    count = min(max(MOST_PIXELS // (size[0] * size[1]), FEWEST_FRAMES), MOST_FRAMES)
    if world == "road":
        drive = road_frames(camera, FOUR_LANE_SEED, count, FPS, "clear", "centred")
    else:
        drive = taxiway_frames(camera, 0, count, FPS, "clear")
    return [labelled.frame for labelled in drive]


def to_and_fro(clip: list[Frame]) -> Iterator[Frame]:
    """Without end and without a cut, so that trackers work as they do on a drive."""
    for index, frame in enumerate(cycle(clip + clip[-2:0:-1])):
        yield replace(frame, stamp=index / FPS)
