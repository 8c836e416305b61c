"""`laneway convert`: bags to replay."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from lane_tools.app import app
from lane_tools.options import InputOptions, Overwrite, option_groups

Raw = Annotated[bool, typer.Option("--raw", help="Store uncompressed images in the bag, not JPEG.")]


@app.command()
@option_groups
def convert(
    source: InputOptions,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The bag to write.")],
    split: Annotated[
        Literal["train", "test"] | None,
        typer.Option(help="INPUT is a lane dataset: take this part, with labels."),
    ] = None,
    raw: Raw = False,
    overwrite: Overwrite = False,
) -> None:
    """Make a ROS 2 bag of a video, images, a lane dataset, a driving log or another bag's camera."""
    from lane_tools.batch import check_complete, frames_text, note_camera, with_progress
    from lane_tools.recording.datasets import open_labelled
    from lane_tools.recording.writers import write_bag

    rig = source.camera.rig()
    frames, labelled = open_labelled(source, rig, split)
    labelled = (entry._replace(lens=rig.lens(entry.frame.image.shape[1::-1])) for entry in labelled)
    labelled = with_progress(labelled, frames.count, "converting")
    count = write_bag(labelled, "convert", out, overwrite, raw, source.files())
    check_complete(frames, count, out)
    print(f"{frames_text(count)}: {out}")
    note_camera(source, rig)
