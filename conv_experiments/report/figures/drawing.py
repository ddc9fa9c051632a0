"""Turn panels of lines into figure files. Nothing here knows what the lines mean."""

import base64
import math
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, cast

import matplotlib
import numpy as np
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.textpath import text_to_path

from conv_envs.rendering.figure import PLAIN_TEXT, new_figure
from conv_envs.validation import InputError, unknown
from conv_experiments.files import write_error
from conv_experiments.report.figures import grid
from conv_experiments.report.figures.colours import COLOURS, NEUTRAL, LinePalette, figure_palette
from conv_experiments.report.figures.panels import (
    BAND_ALPHA,
    BEYOND,
    Style,
    draw_lines,
    mark,
    may_have_bands,
)
from conv_experiments.report.figures.panels import Line as Line
from conv_experiments.report.figures.panels import Panel as Panel
from conv_experiments.report.wrapping import wrap

MAX_LINES = len(COLOURS)
MAX_POINTS = 1000  # of one curve
MAX_TEXT_LINES = 12  # of one title or label
TEXT_LINE = 0.15  # inches
STEEP = 1 / 15  # of a time axis, which is logarithmic if a curve has risen by then
SLANT = 55  # degrees, for names along an axis that have no room to stand upright
LEGEND_ENTRY = "legend-entry"  # marks the lines without points that stand for ours on a user's axes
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
    """Draw panels over one legend, and save the figure under each of `paths`, or else show it.

    They fill `columns` columns, unless their keys form a grid.
    """
    panels = _with_time_scale(panels)
    places = grid.places([panel.key for panel in panels], columns)
    rows, columns = (1 + max(numbers) for numbers in zip(*places, strict=True))
    width = {1: 5.2, 2: 7.6}.get(columns, 3.1 * columns)
    width = max(width, columns * (0.8 + 0.2 * len(panels[0].categories)))
    room = width / columns - 0.8  # inches across one panel, less its y axis
    styles = _styles(panels, figure_palette())
    kinds = {each.y_label: [x for x in panels if x.y_label == each.y_label] for each in panels}
    figure = new_figure(shown=not paths)
    with matplotlib.rc_context(STYLE):
        axes_of: dict[str, list[Axes]] = {kind: [] for kind in kinds}
        slots = figure.add_gridspec(rows, columns)
        for panel, (row, column) in zip(panels, places, strict=True):
            shared = next(iter(axes_of[panel.y_label]), None)
            axes = figure.add_subplot(slots[row, column], sharex=shared, sharey=shared)
            axes_of[panel.y_label].append(axes)
            # A title at a given height is not measured against the ticks on every draw: faster.
            axes.set_title(wrapped(panel.title, room), y=1)
        keys: dict[str, Artist] = {}
        for kind, alike in kinds.items():
            keys |= _draw_alike(axes_of[kind], alike, styles, room)
        for axes, (row, column) in zip(figure.axes, places, strict=True):
            if len(kinds) == 1 and (row, column - 1) in places:
                axes.tick_params(labelleft=False)
                axes.set_ylabel("")
        names = _name_categories(figure.axes, panels[0].categories, room)
        texts = max((axes.get_title() + axes.get_xlabel()).count("\n") for axes in figure.axes)
        heading = wrapped(title, 0.85 * width)
        if heading:
            figure.suptitle(heading, fontsize=10)
        legend = _add_legend(figure, dict(sorted(keys.items())), "", width, 0)
        legend += _add_legend(figure, *_named(panels, styles), width, legend)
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
    earlier = sum(line.get_gid() == LEGEND_ENTRY for line in axes.lines)
    styles = _styles([panel], LinePalette(taken=earlier), neutrals=False)
    with matplotlib.rc_context(PLAIN_TEXT):
        if panel.title:
            axes.set_title(wrapped(panel.title, room))
        keys = _draw_alike([axes], _with_time_scale([panel]), styles, room)
        _name_categories([axes], panel.categories, room)
        for label, style in styles.items():  # the user's own `legend()` finds these too
            axes.add_line(
                Line2D([], [], label=wrapped(label, 0.8 * room), gid=LEGEND_ENTRY, **style)
            )
        handles, labels = axes.get_legend_handles_labels()
        if labels or keys:
            axes.legend(
                [*handles, *keys.values()], [*labels, *keys], fontsize="small", edgecolor="none"
            )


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
    lines = [line for part in text.split("\n") for line in wrap(part, inches, text_inches)]
    if len(lines) > MAX_TEXT_LINES:  # both ends stay, since either may tell it from its neighbours
        lines[MAX_TEXT_LINES // 2 : 1 - MAX_TEXT_LINES // 2] = ["…"]
    return "\n".join(lines)


def _styles(
    panels: Sequence[Panel], palette: LinePalette, neutrals: bool = True
) -> dict[str, Style]:
    """The colour, marker and line style of each label, with numbers in rising order."""
    lines = [line for panel in panels for line in panel.lines]
    measured = {line.label for line in lines if not line.reference}
    are_points, styles = panels[0].kind == "points", {}
    for line in sorted(lines, key=lambda line: line.shade.rank if line.shade else -1):
        neutral = neutrals and (line.neutral or not line.label)
        colour, marker = (NEUTRAL, "o") if neutral else palette.look(line.label, line.shade)
        style: Style = {"color": colour}
        if line.label not in measured:
            style["linestyle"] = ":"
        elif are_points or not neutral:
            style["marker"] = marker
        styles[line.label] = style
    return styles


def _named(panels: Sequence[Panel], styles: Mapping[str, Style]) -> tuple[dict[str, Artist], str]:
    """The legend's entries for the lines, and its title if all are values of one setting."""
    shades = {line.label: line.shade for panel in panels for line in panel.lines if line.label}
    values = {label: shade.value for label, shade in shades.items() if shade and shade.value}
    settings = {shade.setting for shade in shades.values() if shade}
    title = settings.pop() if len(settings) == 1 and len(values) == len(shades) else ""
    names = {label: values[label] if title else label for label in styles if label}
    return {name: Line2D([], [], **styles[label]) for label, name in names.items()}, title


def _keys(panels: Sequence[Panel], bands: bool) -> dict[str, Artist]:
    """The legend's entries for what the bands or bars, the dashes and the triangles mean."""
    keys: dict[str, Artist] = {}
    for line in (line for panel in panels for line in panel.lines):
        if line.spread and np.isfinite(line.low).any():
            band = Patch(color=NEUTRAL, alpha=BAND_ALPHA, linewidth=0)
            bar = Line2D([], [], color=NEUTRAL, linestyle="", marker="|", markersize=10)
            keys[f"{'bands' if bands else 'bars'}: {line.spread}"] = band if bands else bar
        if line.dashed_from < line.x.max(initial=0):
            keys["half of the runs have stopped"] = Line2D([], [], color=NEUTRAL, linestyle="--")
        if line.beyond is not None and line.beyond.any():
            keys["past the limit"] = Line2D([], [], color=NEUTRAL, linestyle="", **BEYOND)
    return keys


def _add_legend(
    figure: Figure, entries: Mapping[str, Artist], title: str, width: float, above: float
) -> float:
    """Add a legend `above` so many inches at the foot, and give its height in inches."""
    if not entries:
        return 0
    texts = [wrapped(text, width - 1) for text in entries]
    inches = sorted(0.65 + max(map(text_inches, text.split("\n"))) for text in texts)
    fitting = max(1, int(np.sum(np.cumsum(inches[::-1]) < width)))
    across = math.ceil(len(texts) / math.ceil(len(texts) / fitting))  # fill the rows evenly
    order = sorted(range(len(texts)), key=lambda n: n % across)  # so that it reads row by row
    handles = list(entries.values())
    legend = figure.legend(
        [handles[n] for n in order],
        [texts[n] for n in order],
        title=wrapped(title, width - 1),
        loc="lower center",
        ncols=across,
        borderaxespad=0.1,
        bbox_to_anchor=(width / 2, above),
        bbox_transform=figure.dpi_scale_trans,
    )
    return legend.get_window_extent().height / figure.dpi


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


def _draw_alike(
    all_axes: Sequence[Axes], panels: Sequence[Panel], styles: Mapping[str, Style], room: float
) -> dict[str, Artist]:
    """Draw panels that share their scales, and return the keys to their marks."""
    log_x = any(each.log_x for each in panels)
    log_y = all(each.log_y for each in panels)
    panels = [replace(panel, log_x=log_x, log_y=log_y) for panel in panels]
    bands = all(map(may_have_bands, panels))
    x = np.unique(np.concatenate([line.x for panel in panels for line in panel.lines]))
    for axes, panel in zip(all_axes, panels, strict=True):
        axes.set(xlabel=wrapped(panel.x_label, room), ylabel=wrapped(panel.y_label, 2.4))
        draw_lines(axes, panel, styles, bands, x)
    _set_scales(all_axes[0], panels, x, room)
    for axes, panel in zip(all_axes, panels, strict=True):
        if panel.marked:
            mark(axes, panel.marked)
    return _keys(panels, bands)


def _with_time_scale(panels: Sequence[Panel]) -> Sequence[Panel]:
    """Time is logarithmic in all the panels, if some share would else rise like a wall."""
    lines = [x for each in panels if each.shares and each.kind != "points" for x in each.lines]
    end = max((line.x[-1] for line in lines), default=0)
    rising = [line for line in lines if line.y[0] < 0.8 * line.y.max()]
    if all(line.x[np.argmax(line.y >= 0.9 * line.y.max())] >= STEEP * end for line in rising):
        return panels
    return [replace(each, log_x=each.log_x or each.kind != "points") for each in panels]


def _set_scales(axes: Axes, alike: Sequence[Panel], x: np.ndarray, room: float) -> None:
    """Set the scales and ticks of `axes`, which all of the `alike` panels share."""
    panel, lines = alike[0], [line for each in alike for line in each.lines]
    y = np.concatenate([part for line in lines for part in (line.y, line.low, line.high)])
    if panel.log_x:
        _make_logarithmic(axes.xaxis, axes.set_xscale, x, decades_only=panel.kind != "points")
    if panel.log_y:
        _make_logarithmic(axes.yaxis, axes.set_yscale, y[np.isfinite(y)], decades_only=False)
    elif panel.from_zero:
        top = np.nanmax([1, axes.dataLim.y1, *y])  # a user's axes may have lines already
        axes.set_ylim((-0.03, 1.03) if panel.shares else (0, 1.06 * top))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(ticker.StrMethodFormatter("{x:,.10g}"))
        axis.set_minor_locator(ticker.NullLocator())
    if panel.kind != "points":
        axes.set_xlim(min(x[0], axes.dataLim.x0), max(x[-1], x[0] + 1, axes.dataLim.x1))
    elif _ticks_fit(axes, x, room):
        axes.set_xticks(x)
    elif not panel.log_x:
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
