"""Turn panels of lines into figure files. Nothing here knows what the lines mean."""

import base64
import math
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, cast

import matplotlib
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.transforms import ScaledTranslation

from conv_envs.rendering.figure import PLAIN_TEXT, new_figure
from conv_envs.validation import InputError, unknown
from conv_experiments.files import write_error
from conv_experiments.report.wrapping import wrap
from conv_experiments.statistics import Estimate

# Okabe and Ito's colours, which colour-blind readers can tell apart, and then some of Paul Tol's.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"),
    *("#882255", "#999933", "#332288", "#888888", "#44AA99", "#661100", "#AA4499"),
    *("#117733", "#CC6677", "#BBCC33", "#225555", "#EE3377", "#663333"),
)
MARKERS = "osDvPXph<>*d8H"
MAX_LINES = len(COLOURS)
MAX_POINTS = 1000  # of one curve
MAX_TEXT_LINES = 12  # of one title or label
TEXT_LINE = 0.15  # inches
SLANT = 55  # degrees, for names along an axis that have no room to stand upright
STYLE: Any = PLAIN_TEXT | {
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
    reference: bool = False  # points: a level to compare with, drawn dotted and with a band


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
    from_zero: bool = True  # or else y covers just the values
    categories: Sequence[str] = ()  # names for x = 0, 1, 2...
    marked: Estimate | None = None  # a place along x, with its interval
    banded: bool = False  # points along a numeric x have bands, and not bars that stand apart


@dataclass(frozen=True)
class SavedFigure:
    path: Path  # a PNG file, with a PDF of the same name beside it
    caption: str

    @property
    def data(self) -> str:
        """The PNG file in Base64, for a page to embed."""
        return base64.b64encode(self.path.read_bytes()).decode()


def spans_decades(values: Iterable[float]) -> bool:
    """Return whether a linear axis would squeeze the smaller of these values together."""
    positive = [value for value in values if value > 0]
    return bool(positive) and max(positive) > 15 * min(positive)


def thinned_times(time: np.ndarray) -> np.ndarray:
    """Return no more of these times than a curve needs, closer together where it begins."""
    if len(time) <= MAX_POINTS:
        return time
    early = np.geomspace(1, len(time), MAX_POINTS).round().astype(int) - 1
    # Without even steps, noise would seem to fade. Odd ones still show a flip at every time.
    return time[np.union1d(early, np.arange(0, len(time), len(time) // MAX_POINTS | 1))]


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


def draw(panels: Sequence[Panel], columns: int, paths: Sequence[Path], title: str = "") -> Figure:
    """Draw a grid of panels over one legend, and save it under each of `paths`, or else show it."""
    columns = min(columns, len(panels))
    rows = math.ceil(len(panels) / columns)
    width = {1: 5.2, 2: 7.6}.get(columns, 3.1 * columns)
    width = max(width, columns * (0.8 + 0.2 * len(panels[0].categories)))
    room = width / columns - 0.8  # inches across one panel, less its y axis
    styles = _styles(panels)
    kinds = {panel.y_label for panel in panels}
    figure = new_figure(shown=not paths)
    with matplotlib.rc_context(STYLE):
        first_of_kind: dict[str, Axes] = {}
        for place, panel in enumerate(panels):
            shared = first_of_kind.get(panel.y_label)
            axes = figure.add_subplot(rows, columns, place + 1, sharex=shared, sharey=shared)
            first_of_kind.setdefault(panel.y_label, axes)
            _draw_panel(axes, panel, styles, room)
            if len(kinds) == 1 and place % columns:
                axes.tick_params(labelleft=False)
                axes.set_ylabel("")
        for kind, axes in first_of_kind.items():
            _set_scales(axes, [each for each in panels if each.y_label == kind], room)
        for axes, panel in zip(figure.axes, panels, strict=True):
            if panel.marked:
                _mark(axes, panel.marked)
        names = _name_categories(figure.axes, panels[0].categories, room)
        texts = max((axes.get_title() + axes.get_xlabel()).count("\n") for axes in figure.axes)
        heading = wrapped(title, 0.85 * width)
        if heading:
            figure.suptitle(heading, fontsize=10)
        legend = _add_legend(figure, styles, width)
        height = rows * (2.6 + TEXT_LINE * texts + names) + legend + 0.3
        height += TEXT_LINE * heading.count("\n")
        figure.set_size_inches(width, height)
        # A figure that owns a layout engine is laid out again for each file, which is slow.
        TightLayoutEngine(pad=0.6, h_pad=1.2, w_pad=1.2, rect=(0, legend / height, 1, 1)).execute(
            figure
        )
        for path in paths:
            figure.savefig(path)
    return figure


def draw_on(axes: Axes, panel: Panel) -> None:
    """Draw one panel with its legend on a user's axes, in colours that those don't have yet."""
    room = axes.bbox.width / axes.figure.dpi
    styles = _styles([panel], first=len(axes.get_legend_handles_labels()[0]))
    with matplotlib.rc_context(PLAIN_TEXT):
        _draw_panel(axes, replace(panel, title=panel.title or axes.get_title()), styles, room)
        _set_scales(axes, [panel], room)
        _name_categories([axes], panel.categories, room)
        for label, style in styles.items():
            axes.add_line(Line2D([], [], label=wrapped(label, 0.8 * room), **style))
        if any(styles):
            axes.legend(fontsize="small", frameon=False)


def figure_of(axes: Axes, panels: int, paths: Sequence[Path], fill: Callable[[], None]) -> Figure:
    """Have `fill` draw on a user's axes, if it has one panel, and save and return their figure."""
    if panels > 1:
        raise InputError(f"ax has room for one panel, and this figure has {panels}")
    fill()
    figure = cast(Figure, axes.figure.figure)  # the whole one, if the axes lie in a subfigure
    for path in paths:
        figure.savefig(path)
    return figure


@contextmanager
def writing_to(path: str | PathLike[str] | None) -> Iterator[list[Path]]:
    """Give the files in which to save a user's figure: `path`, or none.

    A suffix that names no format is refused, and a failed write is put in words.
    """
    files = [] if path is None else [Path(path)]
    formats = set(FigureCanvasBase.get_supported_filetypes()) - {"pgf"}  # that one runs LaTeX
    try:
        for file in files:
            if file.suffix[1:].lower() not in formats:
                raise unknown("plot format", file.suffix, (f".{name}" for name in formats))
            file.parent.mkdir(parents=True, exist_ok=True)
        with one_font_note():
            yield files
    except OSError as error:
        raise write_error(f"write the plot {path}", error) from None


def save(panels: Sequence[Panel], columns: int, stem: Path, caption: str) -> SavedFigure:
    """Draw panels into STEM.png and STEM.pdf, and return the figure with its caption."""
    png, pdf = (stem.with_name(f"{stem.name}.{kind}") for kind in ("png", "pdf"))
    draw(panels, columns, [png, pdf])
    return SavedFigure(png, caption)


def text_inches(text: str) -> float:
    """Return the width of one line of text, in the font of the current style."""
    return text_to_path.get_text_width_height_descent(text, FontProperties(), False)[0] / 72


def wrapped(text: str, inches: float) -> str:
    """Return the text in lines of at most this width."""
    lines = wrap(text, inches, text_inches)
    if len(lines) > MAX_TEXT_LINES:  # both ends stay, since either may tell it from its neighbours
        lines[MAX_TEXT_LINES // 2 : 1 - MAX_TEXT_LINES // 2] = ["…"]
    return "\n".join(lines)


def _styles(panels: Sequence[Panel], first: int = 0) -> dict[str, dict[str, Any]]:
    """The colour, marker and line style of each label."""
    lines = [line for panel in panels for line in panel.lines]
    measured = {line.label for line in lines if not line.reference}
    styles: dict[str, dict[str, Any]] = {}
    for number, label in enumerate(dict.fromkeys(line.label for line in lines), first):
        styles[label] = {"color": COLOURS[number % len(COLOURS)]}
        if label not in measured:
            styles[label]["linestyle"] = ":"
        elif panels[0].kind == "points":
            styles[label]["marker"] = MARKERS[number % len(MARKERS)]
    return styles


def _add_legend(figure: Figure, styles: dict[str, dict[str, Any]], width: float) -> float:
    """Add the legend at the foot, and give its height in inches."""
    if not any(styles):
        return 0
    entries = [wrapped(label, width - 1) for label in styles]
    inches = sorted(0.65 + max(map(text_inches, entry.split("\n"))) for entry in entries)
    fitting = max(1, int(np.sum(np.cumsum(inches[::-1]) < width)))
    across = math.ceil(len(entries) / math.ceil(len(entries) / fitting))  # fill the rows evenly
    keys = [Line2D([], [], **style) for style in styles.values()]
    legend = figure.legend(keys, entries, loc="lower center", ncols=across, borderaxespad=0.2)
    return legend.get_window_extent().height / figure.dpi + 0.05


def _name_categories(all_axes: Sequence[Axes], names: Sequence[str], room: float) -> float:
    """Put the names along each x axis, and give the height that they add, in inches."""
    if not names:
        return 0
    each = room / len(names)
    style: dict[str, Any] = {}
    if (
        each > 1
        or max(text_inches(word) for name in names for word in name.split(" ")) < 0.9 * each
    ):
        texts = [wrapped(name, 0.9 * each) for name in names]
        height = TEXT_LINE * max(text.count("\n") for text in texts)
    else:
        lines = max(1, 0.7 * each // TEXT_LINE)  # as many as fit between two slanted names
        length = max(1.2, 1.25 * max(map(text_inches, names)) / lines)
        texts = [wrapped(name, length) for name in names]
        height = max(text_inches(line) for text in texts for line in text.split("\n"))
        slant = SLANT if height < 2 else 90  # a longer name would jut out far to the left
        style = {"rotation": slant, "ha": "right", "va": "center", "rotation_mode": "anchor"}
    for axes in all_axes:
        axes.set_xticks(range(len(names)), texts, **style)
        axes.set_xlim(-0.5, len(names) - 0.5)
    return height


def _draw_panel(axes: Axes, panel: Panel, styles: dict[str, dict[str, Any]], room: float) -> None:
    # A title at a given height is not measured against the ticks on every draw, which is slow.
    axes.set_title(wrapped(panel.title, room), y=1)
    axes.set(xlabel=wrapped(panel.x_label, room), ylabel=wrapped(panel.y_label, 2.4))
    shade = min(0.16, 0.32 / max(1, len(panel.lines)))  # so that bands which overlap stay light
    measured = [line for line in panel.lines if not line.reference]
    places = [x for line in measured for x in line.x] if panel.kind == "points" else []
    crowded = len(set(places)) < len(places)
    for place, line in enumerate(measured):
        style, side = styles[line.label], (place + 0.5) / len(measured) - 0.5 if crowded else 0
        if panel.kind != "points":
            _draw_curve(axes, line, style["color"], shade, steps=panel.kind == "steps")
        elif panel.categories:
            _draw_points(axes, replace(line, x=line.x + 0.6 * side), 0, style | {"linestyle": ""})
        elif panel.banded:
            _draw_banded(axes, line, style, shade)
        else:
            _draw_points(axes, line, side * min(8, 2.5 * len(measured)), style)
    for line in panel.lines:
        if line.reference:
            _draw_reference(axes, line, styles[line.label]["color"], shade)


def _set_scales(axes: Axes, alike: Sequence[Panel], room: float) -> None:
    """Set the scales and ticks of `axes`, which all of the `alike` panels share."""
    panel, lines = alike[0], [line for each in alike for line in each.lines]
    x = np.unique(np.concatenate([line.x for line in lines]))
    y = np.concatenate([part for line in lines for part in (line.y, line.low, line.high)])
    log_x = any(each.log_x for each in alike)
    if log_x:
        _make_logarithmic(axes.xaxis, axes.set_xscale, x, decades_only=panel.kind != "points")
    if all(each.log_y for each in alike):
        _make_logarithmic(axes.yaxis, axes.set_yscale, y[np.isfinite(y)], decades_only=False)
    elif panel.from_zero:
        axes.set_ylim((-0.03, 1.03) if panel.shares else (0, 1.06 * np.nanmax([1, *y])))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(ticker.StrMethodFormatter("{x:,.10g}"))
        axis.set_minor_locator(ticker.NullLocator())
    if panel.kind != "points":
        axes.set_xlim(axes.dataLim.x0, max(axes.dataLim.x1, x[0] + 1))
    elif _ticks_fit(axes, x, room):
        axes.set_xticks(x)
    elif not log_x:
        whole = bool((x % 1 == 0).all())
        axes.xaxis.set_major_locator(ticker.MaxNLocator(7, steps=[1, 2, 5, 10], integer=whole))


def _ticks_fit(axes: Axes, x: np.ndarray, room: float) -> bool:
    """Whether there is room for a labelled tick at each of these values."""
    places = axes.xaxis.get_transform().transform(x.astype(float)).ravel()
    widths = np.array([text_inches(f"{value:,.10g}") for value in x])
    needed = (widths[1:] + widths[:-1]) / 2 + 0.08
    return bool(np.all(np.diff(places) * 0.9 * room >= needed * np.ptp(places)))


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


def _draw_curve(axes: Axes, line: Line, colour: str, shade: float, steps: bool) -> None:
    step: Any = "post" if steps else None
    axes.fill_between(
        line.x, line.low, line.high, step=step, color=colour, alpha=shade, linewidth=0
    )
    solid = np.searchsorted(line.x, line.dashed_from, side="right")
    drawstyle = "steps-post" if steps else "default"
    marker = "o" if len(line.x) == 1 else ""
    axes.plot(line.x[:solid], line.y[:solid], color=colour, drawstyle=drawstyle, marker=marker)
    if solid < len(line.x):
        rest = slice(max(0, solid - 1), None)
        axes.plot(line.x[rest], line.y[rest], color=colour, linestyle="--")


def _draw_banded(axes: Axes, line: Line, style: dict[str, Any], shade: float) -> None:
    """A point whose neighbours have no interval can't be part of a band, and keeps its bar."""
    axes.fill_between(line.x, line.low, line.high, color=style["color"], alpha=shade, linewidth=0)
    lacks = np.r_[True, np.isnan(line.low), True]
    _draw_points(
        axes, replace(line, low=np.where(lacks[:-2] & lacks[2:], line.low, np.nan)), 0, style
    )


def _draw_reference(axes: Axes, line: Line, colour: str, shade: float) -> None:
    axes.fill_between(line.x, line.low, line.high, color=colour, alpha=shade, linewidth=0)
    marker = "^" if line.beyond is not None and line.beyond.any() else ""
    axes.plot(line.x, line.y, ":", color=colour, marker=marker, mfc="white", markersize=6)


def _mark(axes: Axes, place: Estimate) -> None:
    """An open end of the interval reaches the panel's edge, so the scales must be set by now."""
    left, right = axes.set_xlim(axes.get_xlim())
    low, high = left if place.low is None else place.low, place.high or right
    axes.axvspan(low, high, color=COLOURS[1], alpha=0.14, linewidth=0)
    if place.value is not None:
        axes.axvline(place.value, color=COLOURS[1], linewidth=1)


def _draw_points(axes: Axes, line: Line, nudge: float, style: dict[str, Any]) -> None:
    """Draw `nudge` points (of 1/72 inch) to the right, so that equal values don't hide."""
    beyond = np.zeros(len(line.x), bool) if line.beyond is None else line.beyond
    gaps = np.full(len(line.x), np.nan)
    bars = np.column_stack([line.low, line.high, gaps]).ravel()
    colour = style["color"]
    moved = axes.transData + ScaledTranslation(nudge / 72, 0, axes.figure.dpi_scale_trans)
    drawn = [
        *axes.plot(line.x, np.where(beyond, gaps, line.y), **style),
        *axes.plot(line.x.repeat(3), bars, color=colour, linewidth=0.9),
        *axes.plot(line.x[beyond], line.y[beyond], "^", color=colour, mfc="white", markersize=6),
    ]
    for artist in drawn:
        artist.set_transform(moved)
