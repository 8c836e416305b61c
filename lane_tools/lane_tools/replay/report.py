"""The self-contained HTML report of a run."""

import base64
import io
import json
from pathlib import Path

import jinja2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lane_core.arrays import Array
from lane_tools.replay.metrics import Run
from lane_tools.replay.worst_frames import BadFrame
from lane_tools.scoring.measures import QUANTITIES, Series, episodes
from lane_tools.scoring.motion import driven_path

TEMPLATE = Path(__file__).with_name("report.html.jinja")
PLOT_COLUMNS, MOST_DOTS = 1000, 100
WARM_UP_FRAMES = 2
"""Their latency includes loading and compiling. It takes two to measure any motion."""
OURS, TRUE, BAD, WARNING = "#1f6fd0", "#222222", "#d03a2f", "#e0a020"
WARNINGS = {"lateral_offset": "departure_warning", "road_users": "collision_warning"}
"""The plot that each is shown in."""


def render_report(run: Run, series: Series, worst: list[BadFrame]) -> bytes:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    environment.filters["pretty"] = lambda value: json.dumps(value, indent=2)
    template = environment.from_string(TEMPLATE.read_text("utf-8"))
    plots, path = _plots(series, worst), _path_plot(series)
    page = template.render(run=run, plots=plots, path=path, worst=worst, seconds=series["time"][-1])
    return page.encode(errors="replace")  # A file's name need not be valid Unicode.


def _plots(series: Series, worst: list[BadFrame]) -> bytes:
    labels = {name: f"{label}\n({unit})" for name, (label, unit, _) in QUANTITIES.items()}
    labels |= {
        "nearest_car": "nearest\nclear car (m)",
        "road_users": "road users",
        "lines": "lines found",
        "latency": "latency\n(ms)",
    }
    names = [name for name in labels if name in series or f"true_{name}" in series]
    figure = Figure(figsize=(11, 1.6 * len(names) + 0.5), layout="constrained")
    rows = figure.subplots(len(names), sharex=True, squeeze=False)[:, 0]
    times = series["time"]
    for axes, name in zip(rows, names, strict=True):
        if f"true_{name}" in series:
            _plot(axes, times, series[f"true_{name}"], TRUE, "truth")
        if name in series:
            shown = slice(WARM_UP_FRAMES if name == "latency" else 0, None)
            _plot(axes, times[shown], series[name][shown], OURS, "estimate")
        for frame in worst:
            axes.axvline(frame.time, color=BAD, linewidth=0.8, alpha=0.4)
        _shade_warnings(axes, series, name)
        axes.set_ylabel(labels[name])
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
        if name not in QUANTITIES:
            axes.set_ylim(bottom=0)
            axes.locator_params("y", integer=True)
    legend = {
        label: handle
        for axes in rows
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if len(legend) > 1:
        figure.legend(legend.values(), legend.keys(), loc="outside upper right", ncols=4, frameon=False)
    rows[-1].set_xlabel("seconds from the first frame")
    figure.align_ylabels()
    return _svg(figure)


def _shade_warnings(axes: Axes, series: Series, name: str) -> None:
    warning, times = WARNINGS.get(name, ""), series["time"]
    if warning in series:
        spans = [(times[first], times[last] - times[first]) for first, last in episodes(series[warning])]
        if spans:
            full_height = axes.get_xaxis_transform()
            axes.broken_barh(spans, (0, 1), transform=full_height, color=WARNING, alpha=0.4, label="warning")


def _path_plot(series: Series) -> bytes:
    """From above, starting upward. Empty if no motion is known."""
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    for prefix, color, label in (("true_", TRUE, "truth"), ("", OURS, "estimate")):
        if f"{prefix}yaw_rate" in series:
            path = driven_path(series["time"], series[f"{prefix}speed"], series[f"{prefix}yaw_rate"])
            forward, left = path[:: len(path) // (2 * PLOT_COLUMNS) + 1].T
            axes.plot(
                -left, forward, color=color, label=label, marker="o", markevery=[-1] if len(path) else []
            )
    if not axes.lines:
        return b""
    axes.set(xlabel="to the right of the start (m)", ylabel="ahead of the start (m)")
    axes.set_aspect("equal", adjustable="datalim")
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    return _svg(figure)


def _svg(figure: Figure) -> bytes:
    figure.savefig(picture := io.BytesIO(), format="svg", metadata={"Date": None})
    return picture.getvalue()


def _plot(axes: Axes, times: Array, values: Array, color: str, label: str) -> None:
    """A long run is drawn by each column's least and greatest value, so that no spike is lost."""
    if len(times) > 2 * PLOT_COLUMNS:
        starts = np.linspace(0, len(times), PLOT_COLUMNS, endpoint=False).astype(int)
        extremes = np.column_stack([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)])
        times, values = np.repeat(times[starts], 2), extremes.ravel()
    marker = "." if len(times) < MOST_DOTS else ""
    axes.plot(times, values, color=color, label=label, linewidth=1, marker=marker)
