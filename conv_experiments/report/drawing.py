"""Turn panels of lines into figure files. Nothing here knows what the lines mean."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

# Okabe and Ito's colours, which colour-blind readers can tell apart, and then some of Paul Tol's.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"),
    *("#882255", "#999933", "#332288", "#888888", "#44AA99", "#661100", "#AA4499"),
)
MARKERS = "osDvPXph<>*d8H"
MAX_LINES = len(COLOURS)
STYLE: Any = {
    "text.parse_math": False,  # a label with $ in it stays text
    "text.usetex": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#E8E8E8",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "savefig.dpi": 200,
}


@dataclass(frozen=True, eq=False)
class Line:
    label: str
    x: np.ndarray
    y: np.ndarray
    low: np.ndarray  # NaN where there is no interval
    high: np.ndarray
    dashed_from: float = math.inf  # curves: where the first run stopped
    beyond: np.ndarray | None = None  # points: those whose true value lies above y


@dataclass(frozen=True)
class Panel:
    kind: Literal["curves", "steps", "points"]
    lines: Sequence[Line]
    title: str
    x_label: str
    y_label: str
    log_x: bool = False
    log_y: bool = False
    shares: bool = False  # y runs from 0 to 1
    categories: Sequence[str] = ()  # names for x = 0, 1, 2...


def labels_of(panels: Iterable[Panel]) -> list[str]:
    return list(dict.fromkeys(line.label for panel in panels for line in panel.lines))


def spans_decades(values: Iterable[float]) -> bool:
    """Whether a linear axis would squeeze the smaller of these values together."""
    positive = [value for value in values if value > 0]
    return bool(positive) and max(positive) > 15 * min(positive)


def draw(panels: Sequence[Panel], columns: int, paths: Iterable[Path], title: str = "") -> None:
    """Draw a grid of panels over one legend, and save it under each of `paths`."""
    columns = min(columns, len(panels))
    rows = math.ceil(len(panels) / columns)
    labels = labels_of(panels)
    width = {1: 5.2, 2: 7.6}.get(columns, 3.1 * columns)
    entries = [_wrapped(label, 60) for label in labels]
    widest = max(len(part) for entry in entries for part in entry.split("\n"))
    across = max(1, min(len(entries), int(width / (0.7 + 0.07 * widest))))
    legend_lines = math.ceil(sum(entry.count("\n") + 1 for entry in entries) / across)
    with matplotlib.rc_context(STYLE):
        height = 2.6 * rows + 0.2 * legend_lines + 0.3
        figure = Figure(figsize=(width, height), layout="constrained")
        first_of_kind: dict[tuple[str, bool], Axes] = {}
        for place, panel in enumerate(panels, 1):
            kind = panel.y_label, panel.log_y
            axes = figure.add_subplot(rows, columns, place, sharey=first_of_kind.get(kind))
            first_of_kind.setdefault(kind, axes)
            _draw_panel(axes, panel, labels, int(11 * width / columns))
        if any(labels):
            marked = panels[0].kind == "points"
            keys = [Line2D([], [], **_look(n, marked)) for n in range(len(labels))]
            figure.legend(keys, entries, loc="outside lower center", ncols=across)
        if title:
            figure.suptitle(_wrapped(title, int(11 * width)), fontsize=10)
        for path in paths:
            figure.savefig(path)
            figure.set_layout_engine("none")  # laying out is half the work, and once is enough


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(text, width, max_lines=3, placeholder="…", break_on_hyphens=False)


def _look(number: int, marked: bool) -> dict[str, Any]:
    number %= MAX_LINES
    return {"color": COLOURS[number], "marker": MARKERS[number] if marked else ""}


def _draw_panel(axes: Axes, panel: Panel, labels: list[str], title_width: int) -> None:
    axes.set_title(_wrapped(panel.title, title_width))
    axes.set(xlabel=panel.x_label, ylabel=panel.y_label)
    # A time can be 0, so logarithmic axes turn linear below 1 when they must show it.
    for axis, set_scale, logarithmic, values in (
        (axes.xaxis, axes.set_xscale, panel.log_x, [line.x for line in panel.lines]),
        (axes.yaxis, axes.set_yscale, panel.log_y, [line.y for line in panel.lines]),
    ):
        if logarithmic and any((part <= 0).any() for part in values):
            set_scale("symlog", linthresh=1, linscale=0.3)
        elif logarithmic:
            set_scale("log")
        axis.set_major_formatter(ticker.StrMethodFormatter("{x:,.10g}"))
        axis.set_minor_locator(ticker.NullLocator())
    for place, line in enumerate(panel.lines):
        look = _look(labels.index(line.label), panel.kind == "points")
        if panel.kind != "points":
            _draw_curve(axes, line, look["color"], steps=panel.kind == "steps")
        elif panel.categories:  # side by side, since no line joins them
            shift = 0.6 * ((place + 0.5) / len(panel.lines) - 0.5)
            _draw_points(axes, line, line.x + shift, look | {"linestyle": ""})
        else:
            _draw_points(axes, line, line.x, look)
    if panel.shares:
        axes.set_ylim(-0.03, 1.03)
    if panel.categories:
        crowded = sum(map(len, panel.categories)) > title_width * 0.8
        tilt: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        names = [_wrapped(name, 24) for name in panel.categories]
        axes.set_xticks(range(len(names)), names, **(tilt if crowded else {}))
        axes.set_xlim(-0.5, len(names) - 0.5)
    elif panel.kind != "points":
        axes.margins(x=0)
    elif all((line.x % 1 == 0).all() for line in panel.lines) and not panel.log_x:
        axes.xaxis.set_major_locator(ticker.MaxNLocator(6, integer=True))


def _draw_curve(axes: Axes, line: Line, colour: str, steps: bool) -> None:
    step: Any = "post" if steps else None
    axes.fill_between(line.x, line.low, line.high, step=step, color=colour, alpha=0.16, linewidth=0)
    solid = np.searchsorted(line.x, line.dashed_from, side="right")
    drawstyle = "steps-post" if steps else "default"
    marker = "o" if len(line.x) == 1 else ""
    axes.plot(line.x[:solid], line.y[:solid], color=colour, drawstyle=drawstyle, marker=marker)
    if solid < len(line.x):
        rest = slice(max(0, solid - 1), None)
        axes.plot(line.x[rest], line.y[rest], color=colour, linestyle="--")


def _draw_points(axes: Axes, line: Line, x: np.ndarray, look: dict[str, Any]) -> None:
    beyond = np.zeros(len(x), bool) if line.beyond is None else line.beyond
    axes.plot(x, np.where(beyond, np.nan, line.y), **look)
    axes.vlines(x, line.low, line.high, color=look["color"], linewidth=1)
    if beyond.any():
        axes.plot(x[beyond], line.y[beyond], "^", color=look["color"], mfc="white", markersize=6)
