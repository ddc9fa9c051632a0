"""Which figures a game's cells call for, and which cells share a panel."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from conv_experiments.report import curves
from conv_experiments.report.document import Picture
from conv_experiments.report.drawing import MAX_LINES, Line, Panel, draw, spans_decades
from conv_experiments.report.samples import Sample
from conv_experiments.report.traits import Value, describe, grouped, value_text, varying

MAX_PANELS = 12  # in one file
MAX_PAGES = 3  # files for one figure
FEW_CELLS = 6  # this many share a panel, however they differ

Y_LABELS = {
    "t90_median": "Median time to 90% ({unit})",
    "converged_share": "Share of runs converged",
    "takeover_share": "Share of runs taken over",
    "takeover_median": "Median time to takeover ({unit})",
    "agreement": "Agreement along edges",
    "groups": "Number of groups",
    "largest_group_share": "Largest group (share of agents)",
}
POINT_NOTE = "Bars are 95% intervals."
BEYOND_NOTE = "An open triangle is a median past the limit, and a bar that ends there goes on."


class Group(NamedTuple):
    """The cells of one panel, by the label of their line."""

    title: str
    lines: dict[str, list[Sample]]


def save(panels: Sequence[Panel], columns: int, stem: Path, caption: str) -> Picture:
    png, pdf = (stem.with_name(f"{stem.name}.{kind}") for kind in ("png", "pdf"))
    draw(panels, columns, [png, pdf])
    return Picture(png, caption)


def game_figures(samples: Sequence[Sample], folder: Path) -> list[Picture]:
    """Every figure for one game's cells."""
    started = [sample for sample in samples if len(sample.runs)]
    if not started:
        return []
    prefix = folder / (started[0].cell.game + "-spoken" * started[0].cell.spoken)
    names = varying([sample.traits for sample in started])
    settings = [name for name in names if name != "learner"]
    numeric = [x for x in settings if not any(type(s.traits.get(x)) is str for s in started)]
    # Any one axis shows every cell, so the less telling kinds are only a fallback.
    for axes in (numeric, [name for name in settings if name not in numeric], ["learner"]):
        if pictures := [picture for axis in axes for picture in _swept(started, axis, prefix)]:
            break
    return pictures + list(_over_time(started, prefix))


def _arrange(samples: Sequence[Sample], along: str | None = None) -> list[Group]:
    """Give each cell a panel and a line. Cells that differ only `along` an axis share both."""
    names = [name for name in varying([sample.traits for sample in samples]) if name != along]

    def count(some: Iterable[str]) -> int:
        return len({sample.traits.part(some) for sample in samples})

    method = [name for name in names if any(name in each.traits.method for each in samples)]
    condition = [name for name in names if name not in method]
    labelled = len({sample.cell.label for sample in samples}) == count(names)
    if count(names) <= (MAX_LINES if labelled else FEW_CELLS):
        of_line = names
    elif 1 < count(method) <= MAX_LINES and count(condition) <= MAX_PANELS:
        of_line = method
    else:
        of_line = max(method, *([name] for name in names), key=count)
    title = _namer(samples, [name for name in names if name not in of_line])
    label = _namer(samples, of_line)
    groups = []
    for heading, members in grouped(samples, title).items():
        lines = list(grouped(members, label).items())
        for start in range(0, len(lines), MAX_LINES):
            groups.append(Group(heading, dict(lines[start : start + MAX_LINES])))
    return groups


def _namer(samples: Sequence[Sample], names: Collection[str]) -> Callable[[Sample], str]:
    """Name cells by these traits, or by the user's labels where those draw the same line."""
    pairs = {(sample.traits.part(names), sample.cell.label) for sample in samples}
    parts, labels = map(set, zip(*pairs, strict=True))
    if names and all(labels) and len(pairs) == len(parts) == len(labels):
        return lambda sample: sample.cell.label
    return lambda sample: describe(dict(sample.traits.part(names)))


def _pages(groups: Sequence[Group], most: int) -> Iterator[tuple[str, str, list[Group]]]:
    """Split a figure into files that can be read. Each has a suffix and a note for its caption."""
    pages: list[list[Group]] = [[]]
    for group in groups:
        labels = {label for each in (*pages[-1], group) for label in each.lines}
        if len(pages[-1]) == most or len(labels) > MAX_LINES:
            pages.append([])
        pages[-1].append(group)
    for number, page in enumerate(pages[:MAX_PAGES], 1):
        note = f" Part {number} of {len(pages)}." if len(pages) > 1 else ""
        if number == MAX_PAGES < len(pages):
            note += " Later parts are not drawn: their cells are in the tables."
        yield f"-{number}" if number > 1 else "", note, page


def _cells(page: Iterable[Group]) -> list[Sample]:
    return [sample for group in page for line in group.lines.values() for sample in line]


def _columns(panels: int) -> int:
    return 4 if panels > 9 or panels in (7, 8) else 2 if panels == 4 else 3


def _over_time(samples: Sequence[Sample], prefix: Path) -> Iterator[Picture]:
    unit = samples[0].unit
    for suffix, note, page in _pages(_arrange(samples), MAX_PANELS):
        panels: dict[str, list[Panel]] = {name: [] for name in (*curves.MEASURES, "converged")}
        end = 1.1 * max(sample.t90.time.max() for sample in _cells(page)) + 1
        for title, lines in page:
            cells = {label or sample.name: sample for label, (sample,) in lines.items()}
            means = [curves.mean_lines(label, cells[label].histories()) for label in cells]
            drawn = {name: [each[name] for each in means if each] for name in curves.MEASURES}
            drawn["converged"] = [curves.converged_line(x, cells[x].t90, end) for x in cells]
            for name, some in drawn.items():
                if some:
                    panels[name].append(curves.time_panel(name, some, title, unit))
        for name, some_panels in panels.items():
            caption = f"{name.capitalize()} over time. {curves.CURVE_NOTE}"
            if name == "converged":
                caption = "Share of runs that have reached 90% (Kaplan-Meier), with its 95% band."
            if some_panels:
                stem = Path(f"{prefix}-{name}{suffix}")
                yield save(some_panels, _columns(len(some_panels)), stem, caption + note)


def _swept(samples: Sequence[Sample], axis: str, prefix: Path) -> Iterator[Picture]:
    """Time against a swept setting; takeover and local conventions too, where they apply."""
    holders = [sample for sample in samples if axis in sample.traits]
    committed = [sample for sample in holders if len(sample.takeover)]
    stalled = any(len(sample.converged) < len(sample.runs) for sample in holders)
    local = axis in ("rewire", "mean_degree") or (stalled and not committed)
    ending = "-by-" + re.sub(r"\W+", "-", axis, flags=re.ASCII)[:60]
    for name, title, cells, measures in (
        ("takeover", "Takeover", committed, ["takeover_share", "takeover_median"]),
        ("time", "Time to convention", holders, ["t90_median"] + ["converged_share"] * stalled),
        (
            "local",
            "Local conventions at the end of a run",
            holders if local else [],
            ["agreement", "groups", "largest_group_share"],
        ),
    ):
        yield from against(cells, axis, measures, Path(f"{prefix}-{name}{ending}"), title)


def against(
    samples: Sequence[Sample], axis: str, measures: Sequence[str], stem: Path, title: str
) -> Iterator[Picture]:
    """Draw `measures` against the trait `axis`, for cells that differ in nothing else."""
    started = [sample for sample in samples if len(sample.runs)]
    groups = _arrange(started, axis) if started else []
    groups = [group for group in groups if any(len(line) > 1 for line in group.lines.values())]
    if not groups:
        return
    values = list(dict.fromkeys(sample.traits[axis] for sample in started))
    for suffix, note, page in _pages(groups, MAX_PANELS // len(measures)):
        panels = [_points(group, axis, values, name, page) for group in page for name in measures]
        beyond = any(x.beyond is not None and x.beyond.any() for p in panels for x in p.lines)
        caption = f"{title} against {axis}. {POINT_NOTE}{f' {BEYOND_NOTE}' * beyond}{note}"
        columns = len(measures) if len(measures) > 1 else _columns(len(panels))
        yield save(panels, columns, Path(f"{stem}{suffix}"), caption)


def _points(
    group: Group, axis: str, values: list[Value], measure: str, page: Sequence[Group]
) -> Panel:
    numbers = [value for value in values if not isinstance(value, str)]
    numeric = len(numbers) == len(values)
    place = dict(zip(values, numbers if numeric else range(len(values)), strict=True))
    lines = [
        points_line(label, {place[each.traits[axis]]: each for each in cells}, measure)
        for label, cells in group.lines.items()
    ]
    on_page = _cells(page)
    shares = not measure.endswith(("median", "groups"))
    return Panel(
        "points",
        lines,
        group.title,
        x_label=axis.replace("=", " = "),
        y_label=Y_LABELS[measure].format(unit=on_page[0].unit),
        log_x=numeric and _geometric(numbers),
        log_y=not shares and spans_decades(_point(sample, measure)[0] for sample in on_page),
        shares=shares,
        categories=() if numeric else [value_text(value) for value in values],
    )


def points_line(label: str, cells: Mapping[float, Sample], measure: str) -> Line:
    """The estimate named `measure` for the cell at each x."""
    rows = [(x, *_point(cells[x], measure)) for x in sorted(cells)]
    x, y, low, high, beyond = np.array(rows, dtype=float).reshape(-1, 5).T
    return Line(label, x, y, low, high, beyond=beyond > 0)


def _geometric(values: Sequence[float]) -> bool:
    """Whether the values were chosen by ratio, like 0.01, 0.1, 1, and not by even steps."""
    steps = np.diff(sorted(values))
    return min(values) >= 0 and spans_decades(values) and steps.max() > 8 * steps.min()


def _point(sample: Sample, measure: str) -> tuple[float, float, float, bool]:
    """A value, its bar, and whether it lies past the limit, at which it is then drawn."""
    value, low, high = (math.nan if part is None else part for part in sample.estimates[measure])
    if not measure.endswith("_median"):
        return value, low, high, False
    times = sample.takeover if measure == "takeover_median" else sample.t90
    limit, beyond = float(times.limit.max()), math.isnan(value)
    open_ended = math.isnan(high) and not math.isnan(low)
    return limit if beyond else value, low, limit if open_ended else high, beyond
