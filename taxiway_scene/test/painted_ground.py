"""Small airfields for tests, drawn in the vehicle frame."""

import cv2
import numpy as np

from lane_core.camera import A380_FIN_CAMERA, Camera
from lane_core.pipeline import Frame
from lane_core.polylines import resample
from lane_core.pose import Pose
from lane_sim.airfields.layout import Airfield, Marking, Pavement
from lane_sim.airfields.scenery import airfield_world
from lane_sim.rendering.renderer import Renderer
from lane_sim.rendering.world import Look, stripe
from taxiway_scene.detection import Detections
from taxiway_scene.maps.ridges import BLUR_PX
from taxiway_scene.maps.top_view import TopView
from taxiway_scene.pipeline import TaxiwayPipeline
from taxiway_scene.tracing.traces import Trace, locate

COCKPIT = Camera.from_fov((960, 540), fov_deg=90, height=1.7, pitch_deg=4)
LOOK = Look(blur=0.5, noise=1.5)
ORIGIN = Pose()
VIEW = TopView(A380_FIN_CAMERA)


def line(*corners):
    return resample(np.array(corners, float), 1.0)


def bend(start, radius, angle):
    """An arc that leaves (start, 0) along x. A negative radius turns right."""
    swept = np.linspace(0, angle, 80)
    return np.column_stack([start + abs(radius) * np.sin(swept), radius * (1 - np.cos(swept))])


AHEAD = line((-20, 0), (400, 0))


def world_of(*markings, beacons=(), width=24.0, seed=0, **style):
    """A bare array is a centre line. Each centre line has pavement beneath it."""
    markings = [m if isinstance(m, Marking) else Marking("centre", m) for m in markings]
    paved = [stripe(m.points, width) for m in markings if m.kind in ("centre", "runway")]
    airfield = Airfield([Pavement(np.vstack(paved))], markings, np.reshape(beacons, (-1, 2)), [])
    return airfield_world(airfield, np.random.default_rng(seed), **style)


def frame_of(world, camera=A380_FIN_CAMERA, pose=ORIGIN, look=LOOK, stamp=0.0):
    return Frame(Renderer(camera, look).render(world, pose), stamp, camera=camera)


def in_jpeg(image):
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 90])[1], cv2.IMREAD_COLOR)


def scene_of(world, camera=A380_FIN_CAMERA, pose=ORIGIN, look=LOOK):
    return TaxiwayPipeline().process(frame_of(world, camera, pose, look))


def traces_of(lines, pose):
    traces = []
    for points in lines:
        ground = pose.to_vehicle(resample(points, 0.5))
        ground = ground[A380_FIN_CAMERA.sees(A380_FIN_CAMERA.to_image(ground)) & (np.hypot(*ground.T) < 90)]
        if len(ground) > 8:
            samples = np.column_stack([VIEW.pixels(ground), np.ones((len(ground), 4))])
            samples[:, 2] = np.hypot(0.3 * Trace(samples, VIEW).scales, BLUR_PX)
            traces.append(Trace(samples, VIEW))
    return traces


def seen_from(pose, lines, bars=(), beacons=(), confidence=0.9):
    """Exact detections, with the lines cut to what the A380's fin camera sees."""
    feet = pose.to_vehicle(np.reshape(beacons, (-1, 2)))
    return Detections(
        {"yellow": traces_of(lines, pose)}, {}, traces_of(bars, pose), feet, np.full(len(feet), confidence)
    )


def covered(found, truth, metres=0.5):
    """The share of the points of `truth` that one found line passes."""
    return float(np.mean(locate(truth, found.ground_points)[0] < metres))
