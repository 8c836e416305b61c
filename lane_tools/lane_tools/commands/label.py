"""`laneway label`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from lane_core.errors import LanewayError
from lane_core.outputs import Outputs
from lane_tools.app import app
from lane_tools.options import Topic


@app.command()
def label(
    drive: Annotated[
        Path,
        typer.Argument(metavar="INPUT", help="A video, a ROS bag, a Donkey Car tub or a folder of images."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the frames and their labels.")],
    count: Annotated[int, typer.Option(min=1, max=300, help="How many frames to pick.")] = 40,
    tool: Annotated[
        Literal["labelme", "cvat"], typer.Option("--format", help="The tool that you will correct them in.")
    ] = "labelme",
    model: Annotated[str, typer.Option(metavar="NAME|PATH", help="The model to be improved.")] = "default",
    topic: Topic = None,
) -> None:
    """Pick the frames of a drive that are most worth labelling, and draft their lanes for LabelMe or CVAT."""
    from lane_core.sources import bag_files, open_source
    from lane_perception.datasets.drawn.drafts import WRITTEN_NAMES, write_drafts
    from lane_perception.picking import pick_frames
    from lane_tools.batch import frames_text, with_progress

    # There is no --overwrite: corrections that are still in CVAT need these frames, and leave no trace here.
    outputs = Outputs("label", out, WRITTEN_NAMES, inputs=[drive])
    if existing := outputs.existing():
        raise LanewayError(
            f"{existing[0]} already exists, and labels are never replaced: choose another --out"
        )
    outputs.check()
    source = open_source(
        drive, topic=topic, odom_topic="none" if drive.exists() and bag_files(drive) else None
    )
    drafts = pick_frames(with_progress(source, source.count, "Picking"), source.count, count, model)
    with outputs.writing() as folder:
        write_drafts(drafts, folder, tool)
    if source.faults:
        print(f"note: {source.faults}; the frames were picked from the rest", file=sys.stderr)
    shortfall = " (the input has no more that differ)" if len(drafts) < count else ""
    print(f"{frames_text(len(drafts))} with model-labelled drafts{shortfall}: {out}")
    print(_next_steps(out, tool))


def _next_steps(out: Path, tool: str) -> str:
    from lane_perception.datasets.drawn.cvat import DRAFTS_FILE, LABELS_FILE
    from lane_perception.datasets.drawn.drawing import DRAFT, FRAMES_FOLDER

    if tool == "cvat":
        steps = [
            f"Make a CVAT task of {out / FRAMES_FOLDER}, and paste {out / LABELS_FILE} as its Raw labels.",
            f"Upload {out / DRAFTS_FILE} as its annotations (CVAT 1.1).",
            f"Correct each frame's lines. Where they are right already, delete its {DRAFT} tag.",
            f'Export as "CVAT for images 1.1", and put the zip in {out}.',
        ]
    else:
        steps = [
            f"labelme {shlex.quote(str(out / FRAMES_FOLDER))}",
            f"Correct each frame's LineStrips. Where they are right already, untick its {DRAFT} flag. Save.",
        ]
    steps.append(f"laneway train lanes {shlex.quote(str(out))} --from default --out runs/mine")
    return "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
