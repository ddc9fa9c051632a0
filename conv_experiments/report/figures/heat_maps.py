"""Turn grids of numbers into heat maps. Nothing here knows what the numbers mean."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib import colors, ticker
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from conv_envs.rendering.figure import new_figure
from conv_experiments.report.figures import grid
from conv_experiments.report.figures.drawing import (
    PLAIN_TEXT,
    STYLE,
    TEXT_LINE,
    spans_decades,
    wrapped,
)
from conv_experiments.report.figures.drawing import text_inches as inches

MISSING: Any = {"facecolor": "#F0F0F0", "edgecolor": "none"}
BEYOND: Any = {"facecolor": "white", "edgecolor": "#777777", "hatch": "////", "linewidth": 0}
NAME_INCHES = 1.4  # a longer name of a row or a column is wrapped


@dataclass(frozen=True)
class Side:
    """The columns or the rows of a heat map."""

    label: str
    names: Sequence[str]
    numeric: bool  # so a reader can do without some of the names

    def wrapped_names(self) -> list[str]:
        """Return the names, with a long one on several lines."""
        return [wrapped(name, NAME_INCHES) for name in self.names]


@dataclass(frozen=True, eq=False)
class HeatMap:
    title: str
    values: np.ndarray  # (rows, columns), with NaN where there is none
    beyond: np.ndarray  # True where the value is only known to lie past a limit
    key: grid.Key = ()  # places it in a grid of maps


@dataclass(frozen=True)
class HeatFigure:
    maps: Sequence[HeatMap]
    x: Side
    y: Side
    label: str  # of the colour bar
    shares: bool  # the colours run from 0 to 1
    may_be_logarithmic: bool


def draw_heat(heat: HeatFigure, columns: int, paths: Sequence[Path]) -> Figure:
    """Draw a grid of heat maps beside one colour bar, and save it under `paths`, or show it."""
    places = grid.places([each.key for each in heat.maps], columns)
    rows, columns = (1 + max(numbers) for numbers in zip(*places, strict=True))
    figure = new_figure(shown=not paths)
    with matplotlib.rc_context(STYLE | {"axes.grid": False, "hatch.linewidth": 0.6}):
        x_names, y_names = heat.x.wrapped_names(), heat.y.wrapped_names()
        width = max(3.6 if columns == 1 else 2.6, _least_inches(heat.x, x_names))
        height = max(2.8 if columns == 1 else 2.1, _least_inches(heat.y, y_names))
        titles = [wrapped(each.title, width) for each in heat.maps]
        above = TEXT_LINE * max(len(title.splitlines()) for title in titles) + 0.1
        keys = _keys(heat)
        below = 0.45 + (0 if _upright(heat.x, width) else _widest(x_names)) + 0.25 * bool(keys)
        size = columns * (width + 0.1) + _widest(y_names) + 1.2, rows * (height + above) + below
        figure.set_size_inches(size)
        figure.set_layout_engine("constrained")
        norm = _norm(heat)
        for each, title, (row, column) in zip(heat.maps, titles, places, strict=True):
            axes = figure.add_subplot(rows, columns, row * columns + column + 1, title=title)
            mesh = _draw_map(axes, heat, each, norm, width, height)
            is_lowest, is_first = (row + 1, column) not in places, (row, column - 1) not in places
            axes.tick_params(labelbottom=is_lowest, labelleft=is_first)
            axes.xaxis.label.set_visible(is_lowest)
            axes.yaxis.label.set_visible(is_first)
        _add_bar(mesh, figure.axes, heat, rows * height, aspect=20 * rows, pad=0.03 / columns)
        if keys:
            figure.legend(handles=keys, loc="outside lower center", ncols=len(keys))
        for path in paths:
            figure.savefig(path)
    return figure


def draw_heat_on(axes: Axes, heat: HeatFigure) -> None:
    """Draw the first heat map on a user's axes, beside a colour bar."""
    width, height = (pixels / axes.figure.dpi for pixels in axes.bbox.size)
    with matplotlib.rc_context(PLAIN_TEXT):
        mesh = _draw_map(axes, heat, heat.maps[0], _norm(heat), 0.8 * width, height)
        _add_bar(mesh, [axes], heat, height)
        if keys := _keys(heat):
            above: Any = {"loc": "lower right", "bbox_to_anchor": (1, 1), "frameon": False}
            axes.legend(handles=keys, ncols=len(keys), fontsize="small", **above)


def _draw_map(
    axes: Axes, heat: HeatFigure, one: HeatMap, norm: colors.Normalize, width: float, height: float
) -> QuadMesh:
    values = np.ma.masked_invalid(one.values)
    mesh = axes.pcolormesh(values, norm=norm, cmap="viridis", edgecolors="face", lw=0.1)
    _draw_gaps(axes, one)
    x_names, y_names = heat.x.wrapped_names(), heat.y.wrapped_names()
    across = (_widest(x_names) + 0.12) * len(x_names) / width if heat.x.numeric else 1
    up = 1.3 * TEXT_LINE * len(y_names) / height if heat.y.numeric else 1
    axes.set_xticks(*_ticks(x_names, across), rotation=0 if _upright(heat.x, width) else 90)
    axes.set_yticks(*_ticks(y_names, up))
    axes.set(xlabel=wrapped(heat.x.label, width), ylabel=wrapped(heat.y.label, height))
    return mesh


def _add_bar(
    mesh: QuadMesh, beside: list[Axes], heat: HeatFigure, height: float, **placing: Any
) -> None:
    bar = beside[0].figure.colorbar(mesh, ax=beside, **placing)
    bar.set_label(wrapped(heat.label, height + 0.3))
    bar.outline.set_visible(False)
    if isinstance(norm := mesh.norm, colors.LogNorm):
        few_decades = norm.inverse(1.0) < 300 * norm.inverse(0.0)
        bar.locator = ticker.LogLocator(subs=(1, 2, 5) if few_decades else (1,))
        bar.minorticks_off()
    bar.formatter = ticker.StrMethodFormatter("{x:,.10g}")
    if np.isnan([each.values for each in heat.maps]).all():
        bar.set_ticks([])


def _upright(side: Side, width: float) -> bool:
    """Whether the names of the columns have room to stand side by side."""
    return side.numeric or _widest(side.wrapped_names()) + 0.08 < width / len(side.names)


def _widest(names: Sequence[str]) -> float:
    return max(inches(line) for name in names for line in name.split("\n"))


def _least_inches(side: Side, names: Sequence[str]) -> float:
    """Every name that isn't a number needs its place."""
    lines = 1 + max(name.count("\n") for name in names)
    return 0 if side.numeric else min(20, (0.05 + TEXT_LINE * lines) * len(names))


def _ticks(names: Sequence[str], step: float) -> tuple[np.ndarray, Sequence[str]]:
    """The middle and the name of every so-many-th tile."""
    return np.arange(len(names))[:: math.ceil(step)] + 0.5, names[:: math.ceil(step)]


def _norm(heat: HeatFigure) -> colors.Normalize:
    values = np.array([each.values for each in heat.maps])
    known = values[np.isfinite(values)]
    if heat.shares or not len(known):
        return colors.Normalize(0, 1)
    if heat.may_be_logarithmic and known.min() > 0 and spans_decades(known):
        return colors.LogNorm(known.min(), known.max())
    return colors.Normalize(known.min(), known.max())


def _draw_gaps(axes: Axes, heat_map: HeatMap) -> None:
    axes.set_facecolor(MISSING["facecolor"])
    axes.spines[:].set_visible(False)
    for row, column in np.argwhere(heat_map.beyond):
        axes.add_artist(Rectangle((column, row), 1, 1, **BEYOND))


def _keys(heat: HeatFigure) -> list[Patch]:
    """The legend's entries, for the tiles that have no colour."""
    keys = []
    if any(each.beyond.any() for each in heat.maps):
        keys.append(Patch(label="past the limit", **BEYOND))
    if any((~np.isfinite(each.values) & ~each.beyond).any() for each in heat.maps):
        keys.append(Patch(label="no value", **MISSING))
    return keys
