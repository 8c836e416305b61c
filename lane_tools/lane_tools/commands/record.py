"""`laneway convert`: bags to replay."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from lane_core.errors import LanewayError
from lane_tools.app import app
from lane_tools.inputs import InputCamera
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
    """Make a ROS 2 bag of a video, images, a lane dataset, a driving log or another bag's camera.

    A bag with Laneway's messages is copied whole, and those of an earlier release are upgraded.
    """
    from lane_core.bags.reader import Bag
    from lane_core.sources import bag_files
    from lane_tools.batch import check_complete, frames_text, print_notes, with_progress
    from lane_tools.recording.datasets import open_labelled, recorded_signals
    from lane_tools.recording.writers import copy_bag, write_bag

    bag = Bag(source.path) if source.path.exists() and not split and bag_files(source.path) else None
    is_ours = bag and not bag.is_ros1 and any(t.type.startswith("lane_msgs/") for t in bag.topics.values())
    has_options = raw or source != InputOptions(source.path, InputCamera())
    if bag and is_ours and not has_options:
        count = copy_bag(bag, "convert", out, overwrite)
        if bag.faults:
            raise LanewayError(f"{bag.faults}; what could be read ({count} messages) is in {out}")
        print(f"{count} messages: {out}")
        return
    rig = source.camera.rig()
    frames, labelled = open_labelled(source, rig, split)
    labelled = (entry._replace(lens=rig.lens(entry.frame.image.shape[1::-1])) for entry in labelled)
    labelled = with_progress(labelled, frames.count, "converting")
    signals = recorded_signals(bag, source) if bag else ()
    count = write_bag(labelled, "convert", out, overwrite, raw, source.files(), signals)
    check_complete(frames, count, out)
    print(f"{frames_text(count)}: {out}")
    if is_ours:
        frames.notes.append("Laneway's own topics were left out: with no option but --out, all are kept")
    print_notes(source, rig, frames)
