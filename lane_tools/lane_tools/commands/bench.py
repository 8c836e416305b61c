"""`laneway bench`."""

from pathlib import Path
from typing import Annotated

import typer

from lane_tools.app import app
from lane_tools.options import FiguresFile, Overwrite

USUAL_SUITES = (
    "lanes",
    "motion",
    "taxiway",
    "steering",
    "commands",
    "live",
    "rendering",
    "evaluation",
    "training",
    "cuda",
)
SUITES = (*USUAL_SUITES, "soak")


@app.command()
def bench(
    suites: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SUITE]...",
            help=f"Any of {', '.join(SUITES)}. All but soak, which takes 30 minutes, by default.",
        ),
    ] = None,
    out: FiguresFile = None,
    peer: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="MODEL.onnx", exists=True, dir_okay=False, help="A network to compare with. Repeatable."
        ),
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Only check that the suites run.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Time every pipeline through every interface, on this machine."""
    from lane_core.errors import LanewayError
    from lane_tools.bench.report import run_suites

    for suite in suites or ():
        if suite not in SUITES:
            raise LanewayError(f"there is no suite '{suite}': choose from {', '.join(SUITES)}")
    run_suites(suites or USUAL_SUITES, out, overwrite, quick, peer or ())
