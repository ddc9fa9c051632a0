"""Turn panels of lines into figure files. Nothing here knows what the lines mean."""

import math
import re
import sys
import textwrap
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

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
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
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
    dashed_from: float = math.inf  # curves: where half of the runs have stopped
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


def spans_decades(values: Iterable[float]) -> bool:
    """Whether a linear axis would squeeze the smaller of these values together."""
    positive = [value for value in values if value > 0]
    return bool(positive) and max(positive) > 15 * min(positive)


@contextmanager
def one_font_note() -> Iterator[None]:
    """Put one note in place of Matplotlib's warning for each missing glyph of each figure."""
    about_fonts = "Glyph .* missing from|Matplotlib currently does not support"
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", about_fonts)
        yield
    others = [each for each in caught if not re.match(about_fonts, str(each.message))]
    for each in others:
        warnings.showwarning(each.message, each.category, each.filename, each.lineno)
    if len(others) < len(caught):
        print(
            "Note: the figures' font lacks some characters of your labels, and shows boxes for "
            "them. Set font.family in a matplotlibrc file to a font that has them.",
            file=sys.stderr,
        )


def draw(panels: Sequence[Panel], columns: int, paths: Iterable[Path], title: str = "") -> None:
    """Draw a grid of panels over one legend, and save it under each of `paths`."""
    columns = min(columns, len(panels))
    rows = math.ceil(len(panels) / columns)
    labels = list(dict.fromkeys(line.label for panel in panels for line in panel.lines))
    width = {1: 5.2, 2: 7.6}.get(columns, 3.1 * columns)
    characters = int(11 * width / columns)
    crowded = sum(map(len, panels[0].categories)) > 0.8 * characters
    kinds = {panel.y_label for panel in panels}
    with matplotlib.rc_context(STYLE):
        figure = FigureCanvasAgg(Figure()).figure
        first_of_kind: dict[str, Axes] = {}
        for place, panel in enumerate(panels):
            shared = first_of_kind.get(panel.y_label)
            axes = figure.add_subplot(rows, columns, place + 1, sharex=shared, sharey=shared)
            first_of_kind.setdefault(panel.y_label, axes)
            _draw_panel(axes, panel, labels, characters)
            if len(kinds) == 1 and place % columns:
                axes.tick_params(labelleft=False)
                axes.set_ylabel("")
        for kind, axes in first_of_kind.items():
            _set_scales(axes, [each for each in panels if each.y_label == kind], characters)
        for axes in figure.axes if crowded else ():
            for name in axes.get_xticklabels():
                name.set(rotation=55, ha="right", rotation_mode="anchor")
        if title:
            figure.suptitle(_wrapped(title, int(11 * width)), fontsize=10)
        legend = _add_legend(figure, labels, width, marked=panels[0].kind == "points")
        height = (3.6 if crowded else 2.6) * rows + legend + 0.3
        figure.set_size_inches(width, height)
        # A figure that owns a layout engine is laid out again for each file, which is slow.
        TightLayoutEngine(pad=0.6, h_pad=1.2, w_pad=1.2, rect=(0, legend / height, 1, 1)).execute(
            figure
        )
        for path in paths:
            figure.savefig(path)


def _add_legend(figure: Figure, labels: Sequence[str], width: float, marked: bool) -> float:
    """Add the legend at the foot, and give its height in inches."""
    if not any(labels):
        return 0
    entries = [_wrapped(label, int(12 * width)) for label in labels]
    inches = sorted(0.7 + 0.07 * max(map(len, entry.split("\n"))) for entry in entries)
    fitting = max(1, int(np.sum(np.cumsum(inches[::-1]) < width)))
    across = math.ceil(len(entries) / math.ceil(len(entries) / fitting))  # fill the rows evenly
    keys = [Line2D([], [], **_look(number, marked)) for number in range(len(labels))]
    legend = figure.legend(keys, entries, loc="lower center", ncols=across, borderaxespad=0.2)
    return legend.get_window_extent().height / figure.dpi + 0.05


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(text, width, max_lines=3, placeholder="…", break_on_hyphens=False)


def _look(number: int, marked: bool) -> dict[str, Any]:
    number %= MAX_LINES
    return {"color": COLOURS[number], "marker": MARKERS[number] if marked else ""}


def _draw_panel(axes: Axes, panel: Panel, labels: list[str], title_width: int) -> None:
    # A title at a given height is not measured against the ticks on every draw, which is slow.
    axes.set_title(_wrapped(panel.title, title_width), y=1)
    axes.set(xlabel=panel.x_label, ylabel=panel.y_label)
    for place, line in enumerate(panel.lines):
        look = _look(labels.index(line.label), panel.kind == "points")
        side = (place + 0.5) / len(panel.lines) - 0.5
        if panel.kind != "points":
            _draw_curve(axes, line, look["color"], steps=panel.kind == "steps")
        elif panel.categories:
            _draw_points(axes, replace(line, x=line.x + 0.6 * side), 0, look | {"linestyle": ""})
        else:
            _draw_points(axes, line, side * min(8, 2.5 * len(panel.lines)), look)


def _set_scales(axes: Axes, alike: Sequence[Panel], width: int) -> None:
    """Set the scales and ticks of `axes`, which all of the `alike` panels share."""
    panel, lines = alike[0], [line for each in alike for line in each.lines]
    x = np.unique(np.concatenate([line.x for line in lines]))
    y = np.concatenate([part for line in lines for part in (line.y, line.low, line.high)])
    log_x = any(each.log_x for each in alike)
    if log_x:
        _make_logarithmic(axes.xaxis, axes.set_xscale, x, decades_only=True)
    if panel.log_y:
        _make_logarithmic(axes.yaxis, axes.set_yscale, y[np.isfinite(y)], decades_only=False)
    else:
        axes.set_ylim((-0.03, 1.03) if panel.shares else (0, 1.06 * np.nanmax([1, *y])))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(ticker.StrMethodFormatter("{x:,.10g}"))
        axis.set_minor_locator(ticker.NullLocator())
    if panel.categories:
        axes.set_xticks(range(len(panel.categories)), [_wrapped(n, 24) for n in panel.categories])
        axes.set_xlim(-0.5, len(panel.categories) - 0.5)
    elif panel.kind != "points":
        axes.set_xlim(x[0], max(x[-1], x[0] + 1))
    elif len(x) <= width / 5 and (log_x or np.diff(x).min(initial=np.inf) > np.ptp(x) / 7):
        axes.set_xticks(x)
    elif not log_x:
        whole = bool((x % 1 == 0).all())
        axes.xaxis.set_major_locator(ticker.MaxNLocator(7, steps=[1, 2, 5, 10], integer=whole))


def _make_logarithmic(
    axis: Axis, set_scale: Callable[..., None], values: np.ndarray, decades_only: bool
) -> None:
    positive = values[values > 0]
    if len(positive) < len(values):  # 0 gets a short linear stretch
        least = 10 ** math.floor(math.log10(positive.min() if len(positive) else 1))
        set_scale("symlog", linthresh=least, linscale=0.5)
    else:
        set_scale("log")
        if not decades_only and positive.max(initial=1) < 300 * positive.min(initial=np.inf):
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))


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


def _draw_points(axes: Axes, line: Line, nudge: float, look: dict[str, Any]) -> None:
    """Draw `nudge` points (of 1/72 inch) to the right, so that equal values don't hide."""
    beyond = np.zeros(len(line.x), bool) if line.beyond is None else line.beyond
    gaps = np.full(len(line.x), np.nan)
    bars = np.column_stack([line.low, line.high, gaps]).ravel()
    colour = look["color"]
    moved = axes.transData + ScaledTranslation(nudge / 72, 0, axes.figure.dpi_scale_trans)
    drawn = [
        *axes.plot(line.x, np.where(beyond, gaps, line.y), **look),
        *axes.plot(line.x.repeat(3), bars, color=colour, linewidth=0.9),
        *axes.plot(line.x[beyond], line.y[beyond], "^", color=colour, mfc="white", markersize=6),
    ]
    for artist in drawn:
        artist.set_transform(moved)
