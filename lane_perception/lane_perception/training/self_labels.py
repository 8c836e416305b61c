"""Model-made labels: the lanes on which a teacher agrees with itself across mirrored and rescaled views."""

from dataclasses import replace

import cv2
import numpy as np

from lane_core.arrays import Array, Image
from lane_core.images import read_image
from lane_perception.datasets.sample import Sample
from lane_perception.decoding import FEWEST_ROWS, same_lane, to_pixels
from lane_perception.detector import LaneDetector
from lane_perception.metrics import at_rows

ROWS = (np.arange(96) + 0.5) / 96
# Each view's share of the width, and the share of the height that is cut off the top.
VIEWS = ((1.0, 0.0), (1.0, 0.22), (1.25, 0.08))
# Mean confidence over the views, at which a lane is trained on and at which it is left undecided.
SURE, DOUBTFUL = 0.5, 0.2
# Confidence added where another model saw paint along the whole lane.
PAINT_BONUS = 0.15


def self_label(teacher: LaneDetector, sample: Sample) -> Sample:
    """The sample with every lane labelled. Its own lanes remain as doubtful where the teacher misses them."""
    image = read_image(sample.image)
    size = (image.shape[1], image.shape[0])
    paint = read_image(sample.paint_mask)[..., 0] if sample.paint_mask else np.zeros((1, 1), np.uint8)
    known = [at_rows((lane + 0.5) / size, ROWS) for lane in sample.lanes]
    sure: list[Array] = []
    doubtful: list[Array] = []
    for x, agreement in agreed_lanes(teacher, image):
        confirmed = any(_long_enough(lane) and same_lane(x, lane) for lane in known)
        score = agreement + PAINT_BONUS * (_painted_share(x, paint) + 2 * confirmed)
        if score >= SURE and not any(same_lane(x, other) for other in sure):
            sure.append(x)
        elif score >= DOUBTFUL:
            doubtful.append(x)
    doubtful = [x for x in doubtful + known if _long_enough(x) and not any(same_lane(x, s) for s in sure)]
    lanes, undecided = ([to_pixels(x, size) for x in group] for group in (sure, doubtful))
    return replace(sample, lanes=lanes, doubtful=undecided, complete=True)


def agreed_lanes(teacher: LaneDetector, image: Image) -> list[tuple[Array, float]]:
    """Each lane's median x in ROWS and its mean confidence over all views, the surest first."""
    sightings = [
        sighting
        for share, cut in VIEWS
        for mirrored in (False, True)
        for sighting in _sightings(teacher, image, share, cut, mirrored)
    ]
    clusters: list[list[tuple[Array, float]]] = []
    for x, confidence in sorted(sightings, key=lambda sighting: -sighting[1]):
        cluster = next((cluster for cluster in clusters if same_lane(x, cluster[0][0])), None)
        if cluster is None:
            clusters.append([(x, confidence)])
        else:
            cluster.append((x, confidence))
    lanes = []
    for cluster in clusters:
        traces = np.array([x for x, _ in cluster])
        reached = np.mean(~np.isnan(traces), axis=0) >= 0.5
        x = np.full(len(ROWS), np.nan)
        x[reached] = np.nanmedian(traces[:, reached], axis=0)
        if _long_enough(x):
            lanes.append((x, sum(confidence for _, confidence in cluster) / (2 * len(VIEWS))))
    return sorted(lanes, key=lambda lane: -lane[1])


def _sightings(
    teacher: LaneDetector, image: Image, share: float, cut: float, mirrored: bool
) -> list[tuple[Array, float]]:
    height, width = image.shape[:2]
    top, margin = int(cut * height), int((share - 1) / 2 * width)
    view = cv2.copyMakeBorder(image[top:], 0, 0, margin, margin, cv2.BORDER_CONSTANT)
    sightings = []
    for lane in teacher.detect(cv2.flip(view, 1) if mirrored else view):
        x = at_rows((lane.points + 0.5 + (-margin, top)) / (width, height), ROWS)
        x = np.where((x >= 0) & (x <= 1), 1 - x if mirrored else x, np.nan)
        if _long_enough(x):
            sightings.append((x, lane.confidence))
    return sightings


def _long_enough(x: Array) -> bool:
    return bool(np.isfinite(np.diff(x)).sum() >= FEWEST_ROWS)


def _painted_share(x: Array, paint: Array) -> float:
    near = cv2.dilate(cv2.resize(paint, (192, len(ROWS)), interpolation=cv2.INTER_AREA), np.ones((3, 3))) > 0
    rows = np.flatnonzero(~np.isnan(x))
    return float(near[rows, np.minimum(x[rows] * 192, 191).astype(int)].mean())
