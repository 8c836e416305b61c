"""`laneway lanes`."""

from typing import Annotated

import typer

from lane_tools.app import app
from lane_tools.options import Batch, option_groups


@app.command()
@option_groups
def lanes(
    batch: Batch,
    model: Annotated[
        str | None, typer.Option(metavar="NAME|PATH", help="A shipped model, such as erf, or your own file.")
    ] = None,
) -> None:
    """Find the lane boundaries in images, a video or a bag."""
    from lane_tools.batch import run_batch

    run_batch(batch.job("lanes", model))
