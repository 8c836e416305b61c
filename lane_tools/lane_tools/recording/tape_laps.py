"""Rendered laps of a tape track by the 1/10-scale car, with exact truth."""

from collections.abc import Iterator
from dataclasses import asdict

from lane_core.camera import Camera
from lane_core.pipeline import Frame
from lane_core.vehicle import VehicleSettings
from lane_sim.odometry import odometry_fields
from lane_sim.rendering.renderer import Renderer
from lane_sim.roads.tape_tracks import tape_track
from lane_tools.recording.writers import VIDEO_FILE, LabelledFrame
from lane_tools.truth import ODOMETRY_TOPIC, STATE_TOPIC, STEERING_TOPIC

SPEED_M_S = 0.8


def tape_frames(camera: Camera, seed: int, frames: int, fps: float) -> Iterator[LabelledFrame]:
    """Along the middle of the lane."""
    track, car = tape_track(seed), VehicleSettings(vehicle="scale_car")
    centre, renderer = track.road.centre, Renderer(camera, track.look)
    for index in range(frames):
        pose = centre.pose_at(SPEED_M_S * index / fps % centre.stations[-1])
        state = track.road.state_at(pose)
        truth = {
            STATE_TOPIC: asdict(state),
            STEERING_TOPIC: {"steering_angle": car.steering_angle(state.curvature), "speed": SPEED_M_S},
            ODOMETRY_TOPIC: odometry_fields(pose, SPEED_M_S, SPEED_M_S * state.curvature),
        }
        image = renderer.render(track.world, pose, index)
        yield LabelledFrame(Frame(image, index / fps, VIDEO_FILE, camera), truth)
