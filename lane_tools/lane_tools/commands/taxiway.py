"""`laneway taxiway`, `laneway eval taxiway`, `laneway eval taxi-drives` and `laneway sim airfields`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lane_core.errors import LanewayError
from lane_tools.app import app, evaluate, sim
from lane_tools.inputs import InputCamera
from lane_tools.options import Batch, Overwrite, option_groups

if TYPE_CHECKING:
    from lane_tools.experiments.taxiway.experiment import Scenes

CONDITION_HELP = "clear, shadows, overcast, wet, dusk, fog, night, worn, dry-grass, aircraft or compressed."
HEADLINES = (
    "line_recall",
    "line_precision",
    "curve_recall",
    "curve_precision",
    "beacon_recall",
    "beacon_precision",
    "holding_recall",
    "holding_precision",
    "state_availability",
    "cross_track_m_mean",
    "cross_track_m_median",
)
BY_RANGE = ("along_recall", "across_recall", "line_precision", "beacon_recall", "beacon_precision")


@dataclass(frozen=True)
class SceneOptions:
    camera: InputCamera
    size: Annotated[str | None, typer.Option(metavar="WxH", help="Pixels, if not the camera's.")] = None
    apt_dat: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An X-Plane layout, for every second scene.")
    ] = None
    airport: Annotated[str | None, typer.Option(metavar="ID", help="If that file holds several.")] = None
    seed: Annotated[int, typer.Option(min=0, help="Of the first scene.")] = 0

    def scenes(self) -> "Scenes":
        """Seen by the A380's fin camera, but for what the options say."""
        from lane_core.camera import A380_FIN_CAMERA
        from lane_tools.experiments.taxiway.experiment import Scenes
        from lane_tools.recording.drives import chosen_camera

        size = self.size or (None if self.camera.file else "x".join(map(str, A380_FIN_CAMERA.size)))
        return Scenes(
            chosen_camera(self.camera, size, A380_FIN_CAMERA), self.seed, self.apt_dat, self.airport
        )


@app.command()
@option_groups
def taxiway(
    batch: Batch,
    stages: Annotated[
        bool, typer.Option("--stages", help="Draw the top view, the maps and the particles as the overlay.")
    ] = False,
) -> None:
    """Find taxiway lines, edges, beacons and holding positions. The camera must be known."""
    from lane_tools.batch import overlay, run_batch
    from taxiway_scene.pipeline import TaxiwayPipeline
    from taxiway_scene.stages import draw_stages

    job = batch.job("taxiway")
    settings: Any = job.settings
    run_batch(job, draw=partial(draw_stages, TaxiwayPipeline(settings)) if stages else overlay)


@evaluate.command("taxiway")
@option_groups
def evaluate_taxiway(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Keeps each condition's figures, so a run resumes.")
    ],
    options: SceneOptions,
    condition: Annotated[
        list[str] | None, typer.Option(help=f"{CONDITION_HELP} Repeatable; all by default.")
    ] = None,
    scenes: Annotated[int, typer.Option(min=1, max=100_000, help="In each condition.")] = 200,
    overwrite: Overwrite = False,
) -> None:
    """Score lines, beacons, holding positions and the cross-track error on rendered airfields."""
    from lane_sim.airfields.scenes import CONDITIONS
    from lane_tools.experiments.taxiway.experiment import score_condition

    names, source = [_known(name, CONDITIONS) for name in condition or CONDITIONS], options.scenes()
    figures = {name: score_condition(source, name, scenes, out, overwrite) for name in names}
    _print_table({name: found["summary"] for name, found in figures.items()}, HEADLINES)
    print(f"\n{names[0]}, by range")
    _print_table(figures[names[0]]["by_range"], BY_RANGE)


@evaluate.command("taxi-drives")
@option_groups
def evaluate_taxi_drives(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Keeps each drive's figures, so a run resumes.")],
    options: SceneOptions,
    condition: Annotated[
        list[str] | None,
        typer.Option(
            help="clear, night, fog, bare, worn or aircraft. Repeatable; the first three by default."
        ),
    ] = None,
    drives: Annotated[int, typer.Option(min=1, max=10_000, help="In each condition.")] = 10,
    length: Annotated[float, typer.Option(min=1, max=10_000, help="Metres of each drive.")] = 150,
    overwrite: Overwrite = False,
) -> None:
    """Score the cross-track error, speed and beacons on rendered drives in JPEG, without odometry."""
    from lane_tools.experiments.taxiway.drive_scores import score_drives, summary
    from lane_tools.experiments.taxiway.drives import DRIVE_CONDITIONS

    names, source = (
        [_known(name, DRIVE_CONDITIONS) for name in condition or DRIVE_CONDITIONS[:3]],
        options.scenes(),
    )
    scored = {name: score_drives(source, name, drives, length, out, overwrite) for name in names}
    scored["all"] = [drive for group in scored.values() for drive in group]
    figures = {name: summary(group) for name, group in scored.items()}
    _print_table(figures, list(figures["all"]))


@sim.command()
@option_groups
def airfields(
    out: Annotated[Path, typer.Option(metavar="DIR", help="For images/, camera.yaml and truth.jsonl.")],
    options: SceneOptions,
    condition: Annotated[str, typer.Option(help=CONDITION_HELP)] = "clear",
    scenes: Annotated[int, typer.Option(min=1, max=100_000)] = 10,
    overwrite: Overwrite = False,
) -> None:
    """Render unrelated views of airfields, with their truth."""
    from contextlib import closing

    from lane_core.camera_file import camera_yaml
    from lane_core.outputs import Outputs
    from lane_core.pipeline import Frame
    from lane_sim.airfields.scenes import CONDITIONS
    from lane_tools.batch import frames_text, started
    from lane_tools.results import JsonLines, write_still

    source = options.scenes()
    rendered = started(source.render(_known(condition, CONDITIONS), scenes))
    inputs = [options.camera.file, options.apt_dat]
    outputs = Outputs("sim airfields", out, ["images", "camera.yaml", "truth.jsonl"], overwrite, inputs)
    with outputs.writing() as folder, closing(JsonLines(folder / "truth.jsonl")) as truth:
        (folder / "camera.yaml").write_text(camera_yaml(source.camera))
        for seed, scene in enumerate(rendered, options.seed):
            fields = asdict(scene)
            frame = Frame(fields.pop("image"), source=f"{seed:06d}.png")
            write_still(folder / "images", frame.source, frame.image)
            truth.write(frame, fields)
    print(f"{frames_text(scenes)}: {out}")


def _known(condition: str, conditions: Sequence[str]) -> Any:
    if condition not in conditions:
        raise LanewayError(f"there is no condition {condition!r}; there are {', '.join(conditions)}")
    return condition


def _print_table(columns: Mapping[str, Mapping[str, float]], rows: Sequence[str]) -> None:
    print(" " * 21 + "".join(f"{title:>11}" for title in columns))
    for row in rows:
        cells = (f"{column[row]:.3f}" if row in column else "-" for column in columns.values())
        print(f"{row:<21}" + "".join(f"{cell:>11}" for cell in cells))
