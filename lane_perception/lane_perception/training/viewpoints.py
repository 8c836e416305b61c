"""Shows a labelled frame as another camera, at another place on a differently bent road, would see it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from lane_core.arrays import Array, Image, Points
from lane_core.polylines import arc_lengths, points_at, true_runs

POINTS_A_LANE = 64
# Paint that ends this near the frame's edge, as a fraction of the frame, leaves the frame.
NEAR_EDGE = 0.12


@dataclass(frozen=True)
class Example:
    """An image with its labels in fractions of its width and height."""

    image: Image
    lanes: list[Points]
    doubtful: list[Points]
    complete: bool
    paint: Array | None

    @property
    def horizon(self) -> float:
        """Guessed from where the lanes end."""
        tops = [lane[:, 1].min() for lane in self.lanes + self.doubtful]
        return float(np.clip(min(tops) - 0.02, 0.0, 0.75)) if tops else 0.5


def continued(lane: Points, always: bool) -> Points:
    """Evenly spaced points, and more that carry the near end straight on, well past the frame's edge."""
    lane = points_at(lane, np.linspace(0, arc_lengths(lane)[-1], POINTS_A_LANE))
    x, y = lane[0]
    outward = lane[0] - lane[POINTS_A_LANE // 3]
    if outward[1] <= 0 or not (always or min(x, 1 - x, (1 - y) / 2) < NEAR_EDGE):
        return lane
    distances = np.linspace(1.5, 0, POINTS_A_LANE, endpoint=False)[:, None]
    return np.vstack([lane[0] + outward / np.linalg.norm(outward) * distances, lane])


def random_view(example: Example, size: tuple[int, int], rng: Generator, strength: float) -> Example:
    """`strength` runs from 0, which only mirrors, to 1."""
    horizon = example.horizon
    zoom = np.exp(strength * rng.uniform(-0.35, 0.5))
    stretch = np.exp(strength * rng.uniform(-0.3, 0.3))
    roll = strength * rng.normal(0, 0.035)
    scale = np.diag([zoom * stretch * rng.choice([-1, 1]), zoom / stretch])
    aspect = size[0] / size[1]
    linear = np.array([[1, -roll / aspect], [roll * aspect, 1]]) @ scale
    wanted = rng.uniform(0.27, 0.7) if rng.random() < 0.93 else rng.uniform(-0.1, 0.27)
    new_horizon = horizon + strength * (wanted - horizon)
    # Padding may stand in for a bonnet, but not for most of the road.
    new_horizon = max(new_horizon, min(horizon, 0.72 - (1 - horizon) * scale[1, 1]))
    shift = np.array([0.5 + strength * rng.normal(0, 0.06), new_horizon]) - linear @ (0.5, horizon)
    # On flat ground, moving sideways shears the image below the horizon, and a bend adds a hyperbola.
    shear = strength * rng.normal(0, 0.22) * (rng.random() < 0.6)
    bend = strength * rng.normal(0, 0.004) * (rng.random() < 0.35)

    def slide(y: Array) -> Array:
        below = np.maximum(y - new_horizon, 0)
        return shear * below + bend / (below + 0.035)

    def moved(lane: Points) -> Points:
        lane = lane @ linear.T + shift
        return lane + np.outer(slide(lane[:, 1]), (1, 0))

    def warped(source: Array, width: int, height: int, border: int, fill: float) -> Array:
        x, y = (np.arange(width, dtype=np.float32) + 0.5) / width, (np.arange(height) + 0.5) / height
        inverse = np.diag(source.shape[1::-1]) @ np.linalg.inv(linear)
        starts = (inverse @ np.stack([-slide(y) - shift[0], y - shift[1]]) - 0.5).astype(np.float32)
        maps = [start[:, None] + x * step for start, step in zip(starts, inverse[:, 0].tolist(), strict=True)]
        return cv2.remap(
            source, maps[0], maps[1], cv2.INTER_LINEAR, borderMode=border, borderValue=(fill,) * 3
        )

    border = cv2.BORDER_REPLICATE if rng.random() < 0.35 else cv2.BORDER_CONSTANT
    paint = example.paint
    return replace(
        example,
        image=warped(example.image, *size, border, rng.choice([0.0, rng.uniform(0, 150)])),
        lanes=[moved(lane) for lane in example.lanes],
        doubtful=[moved(lane) for lane in example.doubtful],
        paint=None if paint is None else warped(paint, size[0] // 2, size[1] // 2, cv2.BORDER_CONSTANT, 0),
    )


def without_road(example: Example, size: tuple[int, int], rng: Generator) -> Example:
    """A frame with no lanes, from what lies above the horizon or from noise."""
    height, width = example.image.shape[:2]
    sky = int((example.horizon - 0.05) * height)
    if sky < 40 or rng.random() < 0.15:
        rows, columns = (2 ** rng.uniform(0, 8.2, 2)).astype(int)
        image = rng.integers(0, 256, (rows, columns, 3), dtype=np.uint8)
    else:
        left = rng.integers(width // 2)
        crop = example.image[:sky, left : left + rng.integers(width // 5, width // 2)]
        image = np.ascontiguousarray(np.rot90(crop, rng.choice(4, p=[0.55, 0.15, 0.15, 0.15])))
    return Example(cv2.resize(image, size), [], [], True, None)


def in_frame(lane: Points) -> Points | None:
    """The first stretch of a lane that is in the frame and climbs it, starting exactly on the edge."""
    inside = np.all((lane >= 0) & (lane <= 1), axis=1) & (np.diff(lane[:, 1], append=-np.inf) < 0)
    run = max(true_runs(inside), key=lambda run: run.stop - run.start, default=slice(0, 0))
    if run.stop - run.start < 3:
        return None
    if run.start == 0:
        return lane[run]
    first, outward = lane[run.start], lane[run.start - 1] - lane[run.start]
    room = np.where(outward < 0, first, 1 - first) / np.maximum(np.abs(outward), 1e-9)
    return np.vstack([first + outward * min(room.min(), 1), lane[run]])
