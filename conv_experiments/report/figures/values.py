"""A stored value against a study's axes: curves for one axis, and a heat map for two."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from conv_envs.game.action_names import shared_action_names
from conv_envs.validation import InputError, unknown
from conv_experiments.means import in_words
from conv_experiments.report import wording
from conv_experiments.report.analysis.frames import Source, samples_in
from conv_experiments.report.analysis.samples import Sample
from conv_experiments.report.analysis.traits import Value, describe, grouped, varying
from conv_experiments.report.analysis.values import StoredValue, axes_among, find_axis, find_value
from conv_experiments.report.analysis.wins import WINS
from conv_experiments.report.figures import curves, drawing, heat_maps, plots
from conv_experiments.report.figures.heat_maps import HeatFigure, HeatMap, Side
from conv_experiments.report.figures.layout import MAX_PANELS, arrange, thinned
from conv_experiments.report.figures.panels import INTERVAL, QUARTILES
from conv_experiments.report.labels import axis_in_words, name_in_words, value_in_words, with_labels
from conv_experiments.statistics import MIN_RUNS

METHODS = {
    "median time": "Each value is a Kaplan-Meier median, which allows for runs that never arrived.",
    "share of runs": "Each value is a share of runs, and its interval is the exact binomial one.",
    "bounded mean": "Each value is a mean across runs. Its interval is Gaffke's, which allows for "
    f"runs unlike any that was seen, and needs {MIN_RUNS} runs.",
    "mean": "Each value is a mean across the runs that have one. Its interval is Student's, which "
    f"knows only the spread that was seen, and needs {MIN_RUNS} runs.",
}
_LABELS = plots.Y_LABELS | {
    "time": plots.Y_LABELS["time_median"],
    "t80": "Median time to 80%{target} ({unit})",
    "t90": plots.Y_LABELS["t90_median"],
    "t_takeover": plots.Y_LABELS["takeover_median"],
    "committed_at": "Median time to commitment ({unit})",
}


class ValueFigure(NamedTuple):
    """A figure of one value for cells of one kind, ready to draw."""

    value: StoredValue
    cells: list[Sample]
    content: list[drawing.Panel] | HeatFigure
    caption: str

    def draw(self, paths: Sequence[Path]) -> Figure:
        """Draw it, and save it under each of `paths`, or else show it."""
        if isinstance(content := self.content, HeatFigure):
            return heat_maps.draw_heat(content, plots.columns_for(len(content.maps)), paths)
        return drawing.draw(content, plots.columns_for(len(content)), paths)

    def draw_on(self, axes: Axes, paths: Sequence[Path]) -> Figure:
        """Draw it on a user's axes, and save their figure under each of `paths`."""
        if isinstance(content := self.content, HeatFigure):
            fill = partial(heat_maps.draw_heat_on, axes, content)
            return drawing.figure_of(axes, len(content.maps), paths, fill)
        fill = partial(drawing.draw_on, axes, content[0])
        return drawing.figure_of(axes, len(content), paths, fill)


def plot_value(
    results: Source,
    value: str,
    path: str | PathLike[str] | None = None,
    against: str | Sequence[str] = (),
    *,
    labels: Mapping[str, str] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw a stored value against a study's axes: as curves for one, and as a heat map for two.

    Any further axes give more lines or panels. Settings that only change together count as one
    axis. A time is drawn as its censored median.

    Args:
        results: a folder of results, or what `load` read from one.
        value: a numeric column of the runs, such as `share_1` or `time`.
        path: a file to write, whose suffix gives the format. Without it, the figure is shown as
            pyplot's are: in a notebook, or by `plt.show()`.
        against: one axis or two, the horizontal one first. By default, the study's first two.
        labels: your own words for what the figure names, as for `write_report`.
        ax: Matplotlib axes to draw on, if the figure has one panel.

    Returns:
        The figure.
    """
    samples = with_labels(samples_in(results), labels, [value])
    figure, *others = value_figures(samples, value, against)
    if others:
        kinds = "; ".join(each.cells[0].kind.title for each in (figure, *others))
        raise InputError(f"these runs can't share a figure ({kinds}): write_report draws each")
    with drawing.writing_to(path) as files:
        return figure.draw(files) if ax is None else figure.draw_on(ax, files)


def value_figures(
    samples: Sequence[Sample], name: str, against: str | Sequence[str] = ()
) -> list[ValueFigure]:
    """Return a figure of the value `name` for each kind of run, or raise an `InputError`."""
    asked = [against] if isinstance(against, str) else list(dict.fromkeys(against))
    if len(asked) > 2:
        raise InputError(f"a value is drawn against one axis or two (got {', '.join(asked)})")
    value, figures, all_axes = find_value(name, samples), [], []
    for cells in grouped(samples, lambda sample: sample.kind).values():
        all_axes += (axes := axes_among(cells))
        chosen = [axis for each in asked if (axis := find_axis(each, axes))]
        if axes and len(chosen) == len(asked) and any(map(value.is_in, cells)):
            x, *rest = dict.fromkeys(chosen) or _usual_axes(cells, axes)
            figures.append(_heat(value, cells, x, *rest) if rest else _curves(value, cells, x))
    if figures:
        return figures
    if missing := [each for each in asked if not find_axis(each, all_axes)]:
        raise unknown("axis", missing[0], set(all_axes))
    raise InputError(
        f"there is no axis to draw {name} against: the cells that have it, with one game, "
        f"threshold and target, don't differ in {' and '.join(asked) or 'any setting'}"
    )


def _usual_axes(cells: Sequence[Sample], axes: Sequence[str]) -> list[str]:
    """The first axis, and the next that is crossed with it. Variants may change both together."""
    first, *others = axes
    for second in others:
        both = [cell for cell in cells if {first, second} <= cell.traits.keys()]
        places = {(cell.traits[first], cell.traits[second]) for cell in both}
        if len(places) > max(len({x for x, _ in places}), len({y for _, y in places})):
            return [first, second]
    return [first]


def label_of(value: StoredValue, samples: Sequence[Sample]) -> str:
    """Return the label of a value's axis or colour bar."""
    name, kind = value.name, samples[0].kind
    if name in samples[0].labels:
        return samples[0].labels[name]
    if name in samples[0].results.means:
        action_names = shared_action_names(each.cell for each in samples)
        return f"{in_words(name, kind.outline.convention, action_names)} (mean over time)"
    if name in _LABELS:
        return _LABELS[name].format(unit=kind.unit, goal=kind.goal, target=kind.on_target)
    if name.startswith(WINS):
        return f"Share of converged runs won by {name.removeprefix(WINS)}"
    if value.method == "share of runs":
        return f"Share of runs: {name.replace('_', ' ')}"
    return in_words(name, "") if "." in name else wording.heading(name)


def _point(value: StoredValue, sample: Sample) -> plots.Point:
    if value.is_mean:
        return plots.mean_point(value.estimate(sample), sample.of_runs(value.name))
    return plots.point_of(value.estimate(sample), value.times(sample))


def _caption(value: StoredValue, cells: Sequence[Sample], axes: Sequence[str], *notes: str) -> str:
    against = " and ".join(wording.setting_in_words(axis, cells[0].labels) for axis in axes)
    parts = [f"{label_of(value, cells)} against {against}.", *notes]
    if not all(cell.complete for cell in cells):
        parts.append("Some cells lack runs that failed or are still to come.")
    return " ".join(filter(None, parts)) + wording.measured_note(cells)


def _curves(value: StoredValue, cells: list[Sample], axis: str) -> ValueFigure:
    groups, note = thinned(arrange(list(filter(value.is_in, cells)), axis))
    drawn = plots.cells_of(groups)
    if not any(axis in cell.traits for cell in drawn):
        raise InputError(f"{axis} applies to none of the cells that have a value for {value.name}")
    is_time = value.method == "median time"
    points = {cell: _point(value, cell) for cell in drawn}
    spread = QUARTILES if value.is_mean else INTERVAL
    y = plots.YAxis(label_of(value, cells), points.__getitem__, value.is_share, is_time, spread)
    beyond = is_time and any(None in value.estimate(cell)[::2] for cell in drawn)
    caption = _caption(
        value,
        cells,
        [axis],
        curves.MEAN_NOTE if value.is_mean else METHODS[value.method],
        "" if value.is_mean else "Bands and bars are 95% intervals.",
        plots.BEYOND_NOTE * beyond,
        plots.REFERENCE_NOTE * any(axis not in cell.traits for cell in drawn),
        note.strip(),
    )
    # Bars would have to stand apart, which moves the places where curves cross or jump.
    panels = [replace(plots.points_panel(x, axis, y, drawn), banded=not is_time) for x in groups]
    return ValueFigure(value, cells, panels, caption)


def _heat(value: StoredValue, cells: list[Sample], x: str, y: str) -> ValueFigure:
    placed = [cell for cell in cells if {x, y} <= cell.traits.keys()]
    if not placed:
        raise InputError(f"no cell has both {x} and {y}: draw {value.name} against one of them")
    varied = [name for name in varying([cell.traits for cell in placed]) if name not in (x, y)]
    # What follows from the two axes, such as a limit for each size, makes no panels.
    tiles = grouped(placed, lambda cell: (cell.traits[x], cell.traits[y])).values()
    others = [n for n in varied if any(len({c.traits.get(n) for c in some}) > 1 for some in tiles)]
    panels = grouped(placed, lambda cell: tuple((n, cell.traits.get(n, "")) for n in others))
    if len(panels) > MAX_PANELS:
        raise InputError(
            f"{value.name} against {x} and {y} needs {len(panels):,} heat maps, one for each "
            f"{' and '.join(others)}, and a figure holds {MAX_PANELS}: choose other axes, or draw "
            "from summary.csv"
        )
    columns, rows = _places(placed, x), _places(placed, y)
    maps = []
    for traits, members in panels.items():
        values = np.full((len(rows), len(columns)), math.nan)
        beyond = np.zeros(values.shape, bool)
        for cell in sorted(members, key=lambda cell: len(cell.runs)):  # twins repeat the same runs
            place = rows[cell.traits[y]], columns[cell.traits[x]]
            height, _, _, beyond[place] = _point(value, cell)
            values[place] = math.nan if beyond[place] else height
        title = name_in_words(describe(dict(traits)), members[0])
        maps.append(HeatMap(title, values, beyond, traits))
    sides = (_side(x, list(columns), cells[0]), _side(y, list(rows), cells[0]))
    is_time = value.method == "median time"
    heat = HeatFigure(maps, *sides, label_of(value, cells), value.is_share, is_time)
    left_out = "Cells that lack one of these settings are only in the table."
    notes = [METHODS[value.method], "A tile is a cell, and the table has its interval."]
    notes.append(left_out * (placed != cells))
    if following := [wording.setting_in_words(name) for name in varied if name not in others]:
        notes.append(f"The tiles also differ in {', '.join(following)}.")
    return ValueFigure(value, cells, heat, _caption(value, cells, [x, y], *notes))


def _places(cells: Sequence[Sample], axis: str) -> dict[Value, int]:
    """Numbers in rising order, and then any names in the study's."""
    values = dict.fromkeys(cell.traits[axis] for cell in cells)
    ordered = sorted(values, key=lambda value: math.inf if isinstance(value, str) else value)
    return {value: place for place, value in enumerate(ordered)}


def _side(axis: str, values: Sequence[Value], cell: Sample) -> Side:
    numeric = not any(isinstance(value, str) for value in values)
    names = [value_in_words(axis, value, cell) for value in values]
    return Side(axis_in_words(axis, cell), names, numeric)
