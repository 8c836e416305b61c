"""A picture of each stage, seen from above: for finding out why a line was or was not found."""

import cv2
import numpy as np

from lane_core.arrays import Array, Image
from lane_core.drawing import draw_panel, draw_polyline, draw_ring
from lane_core.pipeline import Frame
from taxiway_scene.maps.channels import split_channels
from taxiway_scene.maps.marks import closeness, nearest_marks
from taxiway_scene.maps.paint import color_weights, paint_ridges, sobel_weights, weigh
from taxiway_scene.maps.top_view import CELLS, TopView
from taxiway_scene.pipeline import TaxiwayPipeline
from taxiway_scene.scene import BEACON, EDGE, HOLDING, TaxiwayScene
from taxiway_scene.tracing.particle_filter import LEAST_SURVIVAL, walk

PANEL = 640
SURVIVING, DYING = (0, 255, 0), (0, 0, 255)


def draw_stages(pipeline: TaxiwayPipeline, frame: Frame, scene: TaxiwayScene) -> Image:
    """The top view with the results, the three maps of yellow paint, their product, and the particles."""
    strip, view = pipeline.look_down(frame.image, scene.camera)
    channels = split_channels(strip, view)
    ridges = paint_ridges(channels, view, "yellow")
    marks = weigh(ridges, channels, "yellow")
    top = _shrunk(view.render(strip))
    particles = walk(marks, view, pipeline.settings.particles, record=True).particles
    panels = {
        f"top view, {view.range:g} m": _with_results(top.copy(), scene, view),
        "Sobel map": _map(ridges, sobel_weights(ridges), view, spread=False),
        "line-width map": _map(ridges, ridges["weight"], view, spread=True),
        "LAB colour map": _map(ridges, color_weights(ridges, "yellow", channels.noise), view, spread=False),
        "product": _map(marks, marks["weight"], view, spread=True),
        "particles": _with_particles(top // 3, particles, view),
    }
    for title, panel in panels.items():
        draw_panel(panel, [title])
    pictures = list(panels.values())
    return np.vstack([np.hstack(pictures[:3]), np.hstack(pictures[3:])])


def _map(marks: Array, values: Array, view: TopView, spread: bool) -> Image:
    """Each pixel takes its nearest mark's value, falling off with the distance if `spread`."""
    nearest = nearest_marks(marks, view)
    rows, columns = np.nonzero(nearest >= 0)
    found = nearest[rows, columns]
    distances = np.hypot(columns - marks["x"][found], rows - marks["y"][found])
    levels = np.zeros(view.shape, np.uint8)
    falloff = np.vectorize(closeness, otypes=[float])(distances * spread, marks["width"][found].astype(float))
    levels[rows, columns] = 255 * values[found] * falloff
    thickened = cv2.dilate(view.render(levels), np.ones((2, 2), np.uint8))
    return cv2.cvtColor(_shrunk(thickened), cv2.COLOR_GRAY2BGR)


def _with_results(top: Image, scene: TaxiwayScene, view: TopView) -> Image:
    strokes = [(edge.ground_points, EDGE) for edge in scene.edges]
    strokes += [(line.ground_points, scene.color_of(line)) for line in scene.lines]
    strokes += [(bar.ground_points, HOLDING) for bar in scene.holding_positions]
    for ground, color in strokes:
        draw_polyline(top, view.cells(ground) * PANEL / CELLS, color, 1)
    for beacon in scene.beacons:
        draw_ring(top, view.cells(beacon.ground_point[None])[0] * PANEL / CELLS, BEACON, 3, 1)
    return top


def _with_particles(top: Image, particles: Array, view: TopView) -> Image:
    particles = particles[np.argsort(particles[:, 2])]
    places = view.cells(particles[:, :2]) * PANEL / CELLS
    inside = np.all((places >= 0) & (places < PANEL), axis=1)
    columns, rows = places[inside].astype(int).T
    top[rows, columns] = np.where(particles[inside, 2:] > LEAST_SURVIVAL, SURVIVING, DYING)
    return top


def _shrunk(top: Array) -> Array:
    return cv2.resize(top, (PANEL, PANEL), interpolation=cv2.INTER_AREA)
