"""`laneway sim record`: a rendered drive as a bag or a video."""

from itertools import tee
from pathlib import Path
from typing import Annotated, Literal

import typer

from lane_core.errors import LanewayError
from lane_tools.app import sim
from lane_tools.commands.record import Raw
from lane_tools.inputs import InputCamera
from lane_tools.options import Overwrite, option_groups


@sim.command()
@option_groups
def record(
    scene: Annotated[
        Literal["road", "taxiway", "tape"],
        typer.Argument(help="What to drive along. tape is indoors, by a 1/10-scale car."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The bag, or the folder for the video.")],
    camera: InputCamera,
    format: Annotated[
        Literal["bag", "video"], typer.Option(help="A video comes with camera.yaml and truth.jsonl.")
    ] = "bag",
    seconds: Annotated[float, typer.Option(min=0, max=3600)] = 10.0,
    fps: Annotated[float, typer.Option(min=1, max=120)] = 30.0,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="Pixels. Unless a camera file says, 1280x720.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the layout, the look and the speed.")] = 0,
    weather: Literal["clear", "shadows", "overcast", "wet", "dusk", "fog", "night"] = "clear",
    manoeuvre: Annotated[
        Literal["centred", "drift", "lane_change"], typer.Option(help="On a road.")
    ] = "centred",
    traffic: Annotated[bool, typer.Option(help="On a road: ahead, in the other lanes and parked.")] = True,
    odom: Annotated[
        bool, typer.Option("--odom", help="Give the bag the vehicle's odometry on /odom.")
    ] = False,
    raw: Raw = False,
    overwrite: Overwrite = False,
) -> None:
    """Record a rendered drive with its truth."""
    from lane_sim.scenarios import TAXI_CAMERA
    from lane_sim.vehicle import CAR_CAMERA
    from lane_sim.vehicle_scenarios import CAMERAS
    from lane_tools.batch import frames_text, with_progress
    from lane_tools.recording.drives import chosen_camera, odom_signals, road_frames, taxiway_frames
    from lane_tools.recording.tape_laps import tape_frames
    from lane_tools.recording.writers import write_bag, write_video

    if not seconds * fps >= 1:
        raise LanewayError(f"{seconds:g} s at {fps:g} frames a second is less than one frame")
    if odom and format != "bag":
        raise LanewayError("a video has no place for /odom: record a bag, or leave --odom out")
    count = round(seconds * fps)
    if scene == "road":
        dashcam = chosen_camera(camera, size, CAR_CAMERA)
        frames = road_frames(dashcam, seed, count, fps, weather, manoeuvre, traffic)
    elif scene == "tape":
        frames = tape_frames(chosen_camera(camera, size, CAMERAS["scale_car"]), seed, count, fps)
    else:
        frames = taxiway_frames(chosen_camera(camera, size, TAXI_CAMERA), seed, count, fps, weather)
    frames = with_progress(frames, count, "rendering")
    if format == "bag":
        frames, again = tee(frames) if odom else (frames, iter(()))
        count = write_bag(frames, "sim record", out, overwrite, raw, [camera.file], odom_signals(again))
    else:
        count = write_video(frames, "sim record", out, overwrite, [camera.file])
    print(f"{frames_text(count)}: {out}")
