"""The figures of a report: estimates against each axis, and curves over time."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from conv_experiments.naming import SHARED_IN_WORDS
from conv_experiments.report import wording
from conv_experiments.report.analysis.kinds import Kind
from conv_experiments.report.analysis.samples import Sample
from conv_experiments.report.analysis.traits import Value, varying
from conv_experiments.report.figures import curves
from conv_experiments.report.figures.drawing import Line, Panel, SavedFigure, save, spans_decades
from conv_experiments.report.figures.grid import columns_for as columns_for
from conv_experiments.report.figures.grid import subgrid
from conv_experiments.report.figures.layout import MAX_PANELS, ROOM_NOTE, Group, arrange, thinned
from conv_experiments.report.figures.panels import INTERVAL, QUARTILES
from conv_experiments.report.labels import axis_in_words, name_in_words, value_in_words
from conv_experiments.statistics import Estimate, Times

Y_LABELS = {
    "time_median": "Median time to {goal}{target} ({unit})",
    "t90_median": "Median time to 90%{target} ({unit})",
    "converged_share": "Share of runs converged",
    "takeover_share": "Share of runs taken over",
    "takeover_median": "Median time to takeover ({unit})",
    "won_share": "Share of runs won",
    "adoption": "Adoption",
    "agreement": "Agreement along edges",
    "groups": "Number of groups",
    "largest_group_share": "Largest group (share of agents)",
    "largest_component": "Largest component (share of agents)",
}
MEANS = ("adoption", "agreement", "groups", "largest_group_share", "largest_component")
POINT_NOTE = "Bars are 95% intervals."
BEYOND_NOTE = (
    "An open triangle is a median past the limit. "
    "If a bar reaches the limit, its upper end is unknown."
)
REFERENCE_NOTE = "A dotted line is a cell to which this setting doesn't apply, with its interval."
CHANCE = "chance level"
SHARE_PANELS = 12

Point = tuple[float, float, float, bool]  # a value, its bar, and whether it lies past the limit


class YAxis(NamedTuple):
    """What a panel of points shows of each cell."""

    label: str
    point: Callable[[Sample], Point]
    shares: bool  # it runs from 0 to 1
    counts: bool  # it runs from 0, or is logarithmic if the values span decades
    spread: str  # what a point's bar spans
    with_chance: bool = False


def figures_of(samples: Sequence[Sample], folder: Path) -> list[SavedFigure]:
    """Draw the figures for cells of one kind into `folder`, and return them."""
    started = [sample for sample in samples if len(sample.runs)]
    if not started:
        return []
    prefix = folder / started[0].kind.file_prefix
    settings = [name for name in varying([s.traits for s in started]) if name != "learner"]
    numeric = [x for x in settings if not any(type(s.traits.get(x)) is str for s in started)]
    # Any one axis shows every cell, so the less telling kinds are only a fallback.
    for axes in (numeric, [name for name in settings if name not in numeric], ["learner"]):
        if pictures := [picture for axis in axes for picture in _swept(started, axis, prefix)]:
            break
    return [*pictures, *_over_time(started, prefix), *_shares(started, prefix)]


def cells_of(groups: Iterable[Group]) -> list[Sample]:
    """Return the cells of these panels."""
    return [sample for group in groups for line in group.lines.values() for sample in line]


def _over_time(samples: Sequence[Sample], prefix: Path) -> Iterator[SavedFigure]:
    groups, note = thinned(arrange(samples))
    cells = cells_of(groups)
    reached = f"Share of runs that have reached {samples[0].kind.goal} (Kaplan-Meier)."
    captions = {x: f"{x.capitalize()} over time. {curves.CURVE_NOTE}" for x in curves.MEASURES}
    if _any_converged(cells):
        captions["converged"] = f"{reached} {curves.INTERVAL_NOTE}"
    if any(sample.agreed for sample in samples):
        for name in captions:
            counted = "left out" if name == "converged" else "included"
            captions[name] += f" Runs that agreed at the start are {counted}."
    captions["recorded"] = f"What was recorded. {curves.LOG_NOTE}"
    captions["logs"] = f"What the learners logged. {curves.LOG_NOTE}"
    end = 1.1 * max(sample.time.time.max(initial=0) for sample in cells) + 1
    of_groups = [_time_panels(group, end) for group in groups]
    for name, caption in captions.items():
        panels = [
            replace(
                x, lines=group.shaded(x.lines), title=group.title, key=(*group.key, ("", x.y_label))
            )
            for group, own in zip(groups, of_groups, strict=True)
            for x in own.get(name, ())
        ]
        if shown := subgrid(panels, [panel.key for panel in panels], MAX_PANELS):
            fewer = " There is room for only some of the series." * (len(shown) < len(panels))
            stem = Path(f"{prefix}-{name}")
            yield save(shown, columns_for(len(shown)), stem, caption + fewer + note)


def _time_panels(group: Group, end: float) -> dict[str, list[Panel]]:
    """A group's panels over time, by the name of their figure."""
    means, logged, recorded, converged = [], [], [], []
    # A line has several cells only if they differ in settings that do nothing.
    for name, (sample, *_) in group.lines.items():
        label, histories = name or name_in_words(sample.name, sample), list(sample.histories())
        means.append(curves.mean_lines(label, histories))
        logged.append(curves.log_lines(label, histories))
        recorded.append(curves.log_lines(label, histories, curves.RECORDED))
        if len(sample.time):
            converged.append(curves.converged_line(label, sample.time, end))
    lines = {name: [each[name] for each in means if each] for name in curves.MEASURES}
    lines["converged"], unit = converged, sample.unit
    return {x: [curves.time_panel(x, some, "", unit)] for x, some in lines.items() if some} | {
        "recorded": curves.log_panels(recorded, "", unit, "{}"),
        "logs": curves.log_panels(logged, "", unit),
    }


def _any_converged(samples: Iterable[Sample]) -> bool:
    return any(sample.time.reached.any() for sample in samples)


def _shares(samples: Sequence[Sample], prefix: Path) -> Iterator[SavedFigure]:
    """A panel for each cell, since its lines are the actions."""
    kept = [each for each in samples if "share_0" in each.means]
    shown = subgrid(kept, [tuple(each.traits.items()) for each in kept], SHARE_PANELS)
    panels = [
        replace(panel, title=name_in_words(each.name, each), key=tuple(each.traits.items()))
        for each in shown
        for panel in curves.share_panels(
            list(each.histories()), "", each.kind, each.cell.action_names
        )
    ]
    if panels:
        what = samples[0].game.convention
        caption = f"The share of agents on each {what}, over time. {curves.CURVE_NOTE}"
        if any(f"share_{curves.ACTIONS_DRAWN}" in sample.means for sample in shown):
            caption += f" Only the {curves.ACTIONS_DRAWN} most played are drawn."
        caption += ROOM_NOTE * (len(shown) < len(kept))
        yield save(panels, columns_for(len(panels)), Path(f"{prefix}-shares"), caption)


def _swept(samples: Sequence[Sample], axis: str, prefix: Path) -> Iterator[SavedFigure]:
    """Time against a swept setting; committed agents and local conventions where they apply."""
    timed = [sample for sample in samples if len(sample.time)]
    opposed = [sample for sample in samples if len(sample.takeover)]
    unopposed = [sample for sample in samples if len(sample.unopposed)]
    rewired = [sample for sample in samples if sample.rewired]
    turned_over = samples if axis == "turnover" else []
    stalled = not all(sample.time.reached.all() for sample in timed)
    taken_over = any(sample.takeover.reached.any() for sample in opposed)
    shapes_network = axis in ("rewire", "mean_degree", "mixing")
    local = shapes_network or (stalled and not opposed and not unopposed)
    ending = "-by-" + re.sub(r"\W+", "-", axis, flags=re.ASCII)[:60]
    for name, title, cells, measures in (
        ("takeover", "Takeover", opposed, ["takeover_share"] + ["takeover_median"] * taken_over),
        (
            "won",
            "Runs won by committed agents where no convention stood,",
            unopposed,
            ["won_share"],
        ),
        (
            "time",
            "Time to convention",
            timed if _any_converged(timed) else [],
            ["time_median"] + ["converged_share"] * stalled,
        ),
        (
            "local",
            "Local conventions at the end of a run",
            samples if local else [],
            ["agreement", "groups", "largest_group_share"],
        ),
        ("adoption", "Adoption at the end of a run", turned_over, ["adoption"]),
        ("network", "The network at the end of a run", rewired, ["largest_component"]),
    ):
        yield from against(cells, axis, measures, Path(f"{prefix}-{name}{ending}"), title)


def against(
    samples: Sequence[Sample], axis: str, measures: Sequence[str], stem: Path, title: str
) -> Iterator[SavedFigure]:
    """Draw `measures` against the trait `axis`, and yield the figure if there is one.

    A line joins cells that differ in nothing else. The files are named after `stem`, and the
    caption begins with `title`.
    """

    def longest_line(group: Group) -> int:
        return max(len(_values(line, axis)) for line in group.lines.values())

    started = [sample for sample in samples if len(sample.runs)]
    groups = arrange(started, axis) if started else []
    if max(map(longest_line, groups), default=0) < 2:
        return
    telling = [group for group in groups if longest_line(group) > 1]
    if not any(axis in sample.condition for sample in started):
        # Learners without this parameter may have panels of their own, and are still to compare.
        telling += [group for group in groups if longest_line(group) == 0]
    groups, note = thinned(telling, MAX_PANELS // len(measures))
    cells = cells_of(groups)
    panels = [_points(group, axis, name, cells) for group in groups for name in measures]
    caption = [f"{title} against {wording.setting_in_words(axis, cells[0].labels)}."]
    caption.append(curves.MEAN_NOTE if measures[0] in MEANS else POINT_NOTE)
    medians = [x.estimates[name] for x in cells for name in measures if name.endswith("_median")]
    if any(value is None or (high is None and low is not None) for value, low, high in medians):
        caption.append(BEYOND_NOTE)
    if any(axis not in sample.traits for sample in cells):
        caption.append(REFERENCE_NOTE)
    columns = columns_for(len(panels))
    if len(measures) > 1:  # a row for each group, and a column for each measure
        columns, panels = len(measures), [replace(panel, key=()) for panel in panels]
    yield save(panels, columns, stem, " ".join(caption) + note)


def _values(samples: Iterable[Sample], axis: str) -> list[Value]:
    return list(dict.fromkeys(sample.traits[axis] for sample in samples if axis in sample.traits))


def _points(group: Group, axis: str, measure: str, in_figure: Sequence[Sample]) -> Panel:
    shares = not measure.endswith(("median", "groups"))
    label = y_label(measure, in_figure[0].kind)
    point = partial(_point, measure=measure)
    y = YAxis(label, point, shares, not shares, _spread(measure), measure == "won_share")
    return points_panel(group, axis, y, in_figure)


def points_panel(group: Group, axis: str, y: YAxis, in_figure: Sequence[Sample]) -> Panel:
    """Return the panel of a group's cells against the trait `axis`, scaled for all `in_figure`."""
    values = _values(in_figure, axis)
    numbers = [value for value in values if not isinstance(value, str)]
    numeric = len(numbers) == len(values)
    place = dict(zip(values, numbers if numeric else range(len(values)), strict=True))
    ends = (min(numbers), max(numbers)) if numeric else (-0.4, len(values) - 0.6)
    lines, chances = [], []
    for label, cells in group.lines.items():
        if points := {place[each.traits[axis]]: each for each in cells if axis in each.traits}:
            lines.append(_line(label, points, y.point, y.spread))
            chances.append(tuple((x, points[x].chance) for x in sorted(points)))
        if others := [each for each in cells if axis not in each.traits]:
            lines.append(_line(label, dict.fromkeys(ends, others[0]), y.point, y.spread, True))
    if y.with_chance:
        lines += filter(None, map(_chance_line, dict.fromkeys(chances)))
    heights = (x for value, _, high, _ in map(y.point, in_figure) for x in (value, high))
    return Panel(
        "points",
        group.shaded(lines),
        group.title,
        x_label=axis_in_words(axis, in_figure[0]),
        y_label=y.label,
        log_x=numeric and chosen_by_ratio(numbers),
        log_y=y.counts and spans_decades(heights),
        shares=y.shares,
        from_zero=y.shares or y.counts,
        categories=() if numeric else [_category(value, axis, in_figure) for value in values],
        key=group.key,
    )


def _category(value: Value, axis: str, samples: Sequence[Sample]) -> str:
    shares = all(each.shares_a_policy for each in samples if each.traits.get(axis) == value)
    text = value_in_words(axis, value, samples[0])
    return f"{text}, {SHARED_IN_WORDS}" if axis == "learner" and shares else text


def y_label(measure: str, kind: Kind) -> str:
    """Return the label of a measure's axis, with the unit and threshold of this kind of run."""
    return Y_LABELS[measure].format(unit=kind.unit, goal=kind.goal, target=kind.on_target)


def points_line(
    label: str, cells: Mapping[float, Sample], measure: str, reference: bool = False
) -> Line:
    """Return a line with the estimate named `measure` for the cell at each x."""
    return _line(label, cells, partial(_point, measure=measure), _spread(measure), reference)


def _spread(measure: str) -> str:
    return QUARTILES if measure in MEANS else INTERVAL


def _line(
    label: str,
    cells: Mapping[float, Sample],
    point: Callable[[Sample], Point],
    spread: str,
    reference: bool = False,
) -> Line:
    rows = [(x, *point(cells[x])) for x in sorted(cells)]
    x, y, low, high, beyond = np.array(rows, dtype=float).reshape(-1, 5).T
    return Line(label, x, y, low, high, beyond=beyond > 0, reference=reference, spread=spread)


def _chance_line(chances: Sequence[tuple[float, float | None]]) -> Line | None:
    x, y = np.array(chances, dtype=float).T
    no_band = np.full(len(x), np.nan)
    line = Line(CHANCE, x, y, no_band, no_band, reference=True, neutral=True)
    return None if np.isnan(y).all() else line


def chosen_by_ratio(values: Sequence[float]) -> bool:
    """Return whether the values go like 100, 200, 400 or 0, 0.01, 0.1, and not by even steps."""

    def unevenness(points: np.ndarray) -> float:
        return float(np.diff(points).max() / np.diff(points).min())

    ordered = np.unique(values)
    if len(ordered) < 3 or ordered[0] < 0:
        return False
    if spans_decades(ordered) and unevenness(ordered) > 8:
        return True
    return bool(ordered[0] > 0) and unevenness(ordered) > 1.5 * unevenness(np.log(ordered))


def _point(sample: Sample, measure: str) -> Point:
    if measure in MEANS:
        return mean_point(sample.estimates[measure], sample.of_runs(measure))
    medians = {
        "time_median": sample.time,
        "t90_median": sample.t90,
        "takeover_median": sample.takeover,
    }
    return point_of(sample.estimates[measure], medians.get(measure))


def mean_point(mean: Estimate, of_runs: np.ndarray) -> Point:
    """Return a mean across runs as a point, with their quartiles as its bar."""
    finite = of_runs[np.isfinite(of_runs), None]
    if mean.value is None or not len(finite):
        return math.nan, math.nan, math.nan, False
    low, high = curves.quartiles(finite)[:, 0]
    return mean.value, low, high, False


def point_of(estimate: Estimate, times: Times | None) -> Point:
    """Return an estimate as a point. A median of `times` that is past the limit is drawn there."""
    value, low, high = (math.nan if part is None else part for part in estimate)
    if not times:
        return value, low, high, False
    limit, beyond = float(times.limit.max()), math.isnan(value)
    open_ended = math.isnan(high) and not math.isnan(low)
    return limit if beyond else value, low, limit if open_ended else high, beyond
