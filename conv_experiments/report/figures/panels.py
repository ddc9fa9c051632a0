"""A panel of lines, and how its lines, bands and bars are drawn."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation

from conv_experiments.report.figures.colours import NEUTRAL, Shade
from conv_experiments.report.figures.grid import Key
from conv_experiments.statistics import Estimate

INTERVAL, QUARTILES = "95% interval", "quartiles of the runs"
FEW_POINTS = 12
BAND_ALPHA = 0.2
MAX_BANDS = 5  # in one panel
MAX_OVERLAP = 0.06  # the share of a panel in which its bands may cover each other
BEYOND: Any = {"marker": "^", "mfc": "white", "markersize": 6}

Style = dict[str, Any]  # keywords of Matplotlib's `plot`


@dataclass(frozen=True, eq=False)
class Line:
    label: str
    x: np.ndarray
    y: np.ndarray
    low: np.ndarray  # NaN where there is no band or bar
    high: np.ndarray
    dashed_from: float = math.inf  # curves: where half of the runs have stopped
    beyond: np.ndarray | None = None  # points: those whose true value lies above y
    reference: bool = False  # points: a level to compare with, drawn dotted and with a band
    spread: str = ""  # what lies between low and high, for the legend
    shade: Shade | None = None  # gives it an ordered colour
    neutral: bool = False  # it takes no colour from the palette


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
    key: Key = ()  # places it in a grid of panels


def may_have_bands(panel: Panel) -> bool:
    """Return whether a panel asks for bands, and a reader could still tell them apart."""
    if panel.kind == "points" and (panel.categories or not panel.banded):
        return False
    lines = [line for line in panel.lines if np.isfinite(line.low).any() and not line.reference]
    if not 1 < len(lines) <= MAX_BANDS:
        return len(lines) <= 1
    x = _along(np.concatenate([line.x for line in lines]), np.linspace(0, 1, 100), panel.log_x)
    ends = np.array(
        [[np.interp(x, a.x, end, np.nan, np.nan) for end in (a.low, a.high)] for a in lines]
    )
    ends = np.log(ends) if panel.log_y else ends
    shared = (np.minimum(a[1], b[1]) - np.maximum(a[0], b[0]) for a, b in combinations(ends, 2))
    overlap = sum(np.fmax(height, 0).mean() for height in shared)
    height = 1 if panel.shares else np.ptp(ends[np.isfinite(ends)]) if overlap else 0
    return bool(overlap <= MAX_OVERLAP * height)


def draw_lines(
    axes: Axes, panel: Panel, styles: Mapping[str, Style], bands: bool, all_x: np.ndarray
) -> None:
    """Draw a panel's lines in the `styles` of their labels, with `bands` or else with bars.

    Its horizontal axis will span `all_x`.
    """
    measured = [line for line in panel.lines if not line.reference]
    places = [x for line in measured for x in line.x] if panel.kind == "points" else []
    crowded = len(set(places)) < len(places)
    for number, line in enumerate(measured):
        style, turn = styles[line.label], (number + 0.5) / len(measured)
        side = turn - 0.5 if crowded else 0
        if panel.kind != "points":
            _draw_curve(axes, line, style["color"], panel.kind == "steps", bands)
            x = _marker_places(panel, line, turn, all_x)
            _draw_markers(axes, line, x, style, panel.kind == "steps", bars=not bands)
        elif panel.categories:
            _draw_points(axes, replace(line, x=line.x + 0.6 * side), 0, style | {"linestyle": ""})
        elif bands:
            # Markers shrink from line to line, so that equal values don't hide each other.
            _draw_banded(axes, line, style | {"markersize": 4.5 - 5 * side})
        else:
            _draw_points(axes, line, side * min(10, 3 * len(measured)), style)
    for line in panel.lines:
        if line.reference:
            _draw_reference(axes, line, styles[line.label]["color"], len(panel.lines))


def mark(axes: Axes, place: Estimate) -> None:
    """Mark a place along x. An open end reaches the panel's edge, so the scales must be set."""
    left, right = axes.set_xlim(axes.get_xlim())
    low, high = left if place.low is None else place.low, place.high or right
    axes.axvspan(low, high, color=NEUTRAL, alpha=0.14, linewidth=0)
    if place.value is not None:
        axes.axvline(place.value, color=NEUTRAL, linewidth=0.8)


def _along(x: np.ndarray, shares: np.ndarray, logarithmic: bool) -> np.ndarray:
    """The values that lie these shares of the way from the least `x` to the greatest."""
    if not logarithmic:
        return x.min() + shares * np.ptp(x)
    shift = 0 if x.min() > 0 else x[x > 0].min(initial=1)  # 0 lies on a short linear stretch
    return np.exp(_along(np.log(x + shift), shares, False)) - shift


def _draw_band(axes: Axes, line: Line, colour: str, alpha: float, steps: bool = False) -> None:
    step: Any = "post" if steps else None
    axes.fill_between(line.x, line.low, line.high, step=step, color=colour, alpha=alpha, lw=0)


def _draw_curve(axes: Axes, line: Line, colour: str, steps: bool, band: bool) -> None:
    if band:
        _draw_band(axes, line, colour, BAND_ALPHA, steps)
    solid = np.searchsorted(line.x, line.dashed_from, side="right")
    drawstyle = "steps-post" if steps else "default"
    marker = "o" if len(line.x) == 1 else ""
    axes.plot(line.x[:solid], line.y[:solid], color=colour, drawstyle=drawstyle, marker=marker)
    if solid < len(line.x):
        rest = slice(max(0, solid - 1), None)
        axes.plot(line.x[rest], line.y[rest], color=colour, linestyle="--")


def _marker_places(panel: Panel, line: Line, turn: float, all_x: np.ndarray) -> np.ndarray:
    """Even steps along a curve. Curves take turns at them, so that equal ones can all be seen."""
    x = _along(all_x, np.linspace(0, 1, 41), panel.log_x).clip(line.x[0], line.x[-1])
    y = np.interp(x, line.x, line.y)
    rises = np.diff(y) if panel.shares else 0
    length = np.r_[0, np.hypot((np.diff(x) > 0) / 40, rises).cumsum()]  # in widths of the panel
    count = max(1, round(length[-1] * min(3.5, 24 / len(panel.lines))))
    places = np.interp((np.arange(count) + turn) / count * length[-1], length, x)
    if panel.kind == "curves" and len(line.x) <= FEW_POINTS:  # markers would be taken for those
        return np.unique(line.x[np.abs(line.x[:, None] - places).argmin(axis=0)])
    return places


def _draw_markers(
    axes: Axes, line: Line, x: np.ndarray, style: Style, steps: bool, bars: bool
) -> None:
    before = np.searchsorted(line.x, x, side="right") - 1
    y, low, high = (
        part[before] if steps else np.interp(x, line.x, part)
        for part in (line.y, line.low, line.high)
    )
    if bars:
        axes.plot(*_bars(x, low, high), color=style["color"], linewidth=0.8, alpha=0.7)
    if "marker" in style:
        axes.plot(x, y, linestyle="", zorder=2.4, markersize=5, mec="white", mew=0.4, **style)


def _bars(x: np.ndarray, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Upright bars, as the points of one broken line."""
    return x.repeat(3), np.column_stack([low, high, np.full(len(x), np.nan)]).ravel()


def _draw_banded(axes: Axes, line: Line, style: Style) -> None:
    """A point whose neighbours have no interval can't be part of a band, and keeps its bar."""
    _draw_band(axes, line, style["color"], BAND_ALPHA)
    lacks = np.r_[True, np.isnan(line.low), True]
    _draw_points(
        axes, replace(line, low=np.where(lacks[:-2] & lacks[2:], line.low, np.nan)), 0, style
    )


def _draw_reference(axes: Axes, line: Line, colour: str, lines: int) -> None:
    _draw_band(axes, line, colour, min(0.16, 0.32 / lines))  # bands which overlap stay light
    beyond = line.beyond is not None and line.beyond.any()
    axes.plot(line.x, line.y, ":", color=colour, **(BEYOND if beyond else {}))


def _draw_points(axes: Axes, line: Line, nudge: float, style: Style) -> None:
    """Draw `nudge` points (of 1/72 inch) to the right, so that equal values don't hide."""
    beyond = np.zeros(len(line.x), bool) if line.beyond is None else line.beyond
    colour = style["color"]
    moved = axes.transData + ScaledTranslation(nudge / 72, 0, axes.figure.dpi_scale_trans)
    drawn = [
        *axes.plot(line.x, np.where(beyond, np.nan, line.y), **style),
        *axes.plot(*_bars(line.x, line.low, line.high), color=colour, linewidth=0.9),
        *axes.plot(line.x[beyond], line.y[beyond], linestyle="", color=colour, **BEYOND),
    ]
    for artist in drawn:
        artist.set_transform(moved)
