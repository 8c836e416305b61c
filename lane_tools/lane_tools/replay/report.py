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
from lane_tools.replay.measures import QUANTITIES, Series
from lane_tools.replay.metrics import Run
from lane_tools.replay.worst_frames import BadFrame

TEMPLATE = Path(__file__).with_name("report.html.jinja")
PLOT_COLUMNS, MOST_DOTS = 1000, 100
OURS, TRUE, BAD = "#1f6fd0", "#222222", "#d03a2f"


def render_report(run: Run, series: Series, worst: list[BadFrame]) -> bytes:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    environment.filters["pretty"] = lambda value: json.dumps(value, indent=2)
    template = environment.from_string(TEMPLATE.read_text("utf-8"))
    page = template.render(run=run, plots=_plots(series, worst), worst=worst, seconds=series["time"][-1])
    return page.encode(errors="replace")  # A file's name need not be valid Unicode.


def _plots(series: Series, worst: list[BadFrame]) -> bytes:
    labels = {name: f"{label}\n({unit})" for name, (label, unit, _) in QUANTITIES.items()}
    labels |= {"lines": "lines found", "latency": "latency\n(ms)"}
    names = [name for name in labels if name in series or f"true_{name}" in series]
    figure = Figure(figsize=(11, 1.6 * len(names) + 0.5), layout="constrained")
    rows = figure.subplots(len(names), sharex=True, squeeze=False)[:, 0]
    times = series["time"]
    for axes, name in zip(rows, names, strict=True):
        if f"true_{name}" in series:
            _plot(axes, times, series[f"true_{name}"], TRUE, "truth")
        if name in series:
            shown = slice(1 if name == "latency" else 0, None)  # The first frame's includes warming up.
            _plot(axes, times[shown], series[name][shown], OURS, "estimate")
        for frame in worst:
            axes.axvline(frame.time, color=BAD, linewidth=0.8, alpha=0.4)
        axes.set_ylabel(labels[name])
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
        if name not in QUANTITIES:
            axes.set_ylim(bottom=0)
            axes.locator_params("y", integer=True)
    if f"true_{names[0]}" in series:
        rows[0].legend(loc="lower right", bbox_to_anchor=(1, 0.95), ncols=2, frameon=False)
    rows[-1].set_xlabel("seconds from the first frame")
    figure.align_ylabels()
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
