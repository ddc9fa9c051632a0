"""Adoption, efficacy, shares, and what was recorded or logged, over time."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np

from conv_agents.training.result import History
from conv_envs.game.action_names import named
from conv_experiments import statistics
from conv_experiments.report.analysis.kinds import Kind
from conv_experiments.report.figures.drawing import Line, Panel, spans_decades, thinned_times
from conv_experiments.report.figures.panels import INTERVAL, QUARTILES
from conv_experiments.statistics import Times

MEASURES = ("adoption", "efficacy")
ACTIONS_DRAWN = 10  # the most played ones
QUARTILE_RUNS = 4  # fewer runs have no quartiles
INTERVAL_NOTE = f"From {statistics.MIN_RUNS} runs, a band or a bar is its 95% interval."
QUARTILE_NOTE = f"From {QUARTILE_RUNS} runs, a band or a bar spans their quartiles."
MEAN_NOTE = f"Mean over runs. {QUARTILE_NOTE} A few distant runs can pull the mean outside those."
CURVE_NOTE = (
    f"{MEAN_NOTE} A run that has stopped keeps its last value, and the line is dashed once half "
    "of the runs have stopped."
)
LARGEST = 1e100  # a value past this has diverged, and is drawn here so that the axis can hold it
LOG_NOTE = (
    f"Median over runs. {QUARTILE_NOTE} A run that logs no more keeps its last value, and the line "
    "is dashed once half of the runs do."
)

Series = Callable[[History], Mapping[str, np.ndarray]]
LOGS: Series = attrgetter("logs")
RECORDED: Series = attrgetter("recorded")


def quartiles(values: np.ndarray) -> np.ndarray:
    """Return the lower and the upper quartile of each column, or NaN if it has too few values.

    Each is the value of a run, so a band reaches nothing that no run did. NaN is no value.
    """
    counts = np.count_nonzero(~np.isnan(values), axis=0)
    outside = (counts - 1).clip(0) // 4  # runs beyond each quartile
    ends = np.take_along_axis(np.sort(values, axis=0), np.array([outside, counts - 1 - outside]), 0)
    return np.where(counts < QUARTILE_RUNS, math.nan, ends)


def mean_lines(label: str, histories: Iterable[History]) -> dict[str, Line]:
    """Return a line for each measure, with its mean over all runs at every time.

    A run that has stopped keeps its last value. Runs stop because they have converged, so dropping
    them would leave the slow ones and bend the curve down.
    """
    played = [history for history in histories if len(history.time)]
    return {
        measure: _mean_line(label, [(each.time, getattr(each, measure)) for each in played])
        for measure in (MEASURES if played else ())
    }


def _mean_line(label: str, runs: Sequence[tuple[np.ndarray, np.ndarray]]) -> Line:
    time = thinned_times(max((times for times, _ in runs), key=lambda times: times[-1]))
    half_stopped = sorted(times[-1] for times, _ in runs)[(len(runs) - 1) // 2]
    values = np.array([np.interp(time, *run) for run in runs])
    low, high = quartiles(values)
    return Line(label, time, values.mean(axis=0), low, high, half_stopped, spread=QUARTILES)


def share_panels(
    histories: Sequence[History], title: str, kind: Kind, action_names: Sequence[str]
) -> list[Panel]:
    """Return a panel with a line for each action's mean share, or none if the runs kept none."""
    kept = [(each.time, each.shares) for each in histories if each.shares is not None]
    if not kept:
        return []
    actions = min(shares.shape[1] for _, shares in kept)
    played = sum(shares[:, :actions].mean(axis=0) for _, shares in kept)
    lines = [
        _mean_line(
            f"{kind.outline.convention} {named([action], action_names)}",
            [(t, x[:, action]) for t, x in kept],
        )
        for action in sorted(np.argsort(-played, kind="stable")[:ACTIONS_DRAWN])
    ]
    return [replace(time_panel("adoption", lines, title, kind.unit), y_label="Share of agents")]


def converged_line(label: str, times: Times, end: float) -> Line:
    """Return the share of runs that have converged, from time 0 until `end` or their limit."""
    curve = times.curve
    last = max(curve.time[-1], min(end, times.limit.max()))
    before = statistics.share(0, len(times))
    share, *band = (np.r_[first, x, x[-1]] for first, x in zip(before, curve[1:], strict=True))
    low, high = band if len(times) >= statistics.MIN_RUNS else np.full_like(band, math.nan)
    return Line(label, np.r_[0, curve.time, last], share, low, high, spread=INTERVAL)


def time_panel(measure: str, lines: Sequence[Line], title: str, unit: str) -> Panel:
    """Return a panel of `lines` over time, for a measure or for the share of runs converged."""
    return Panel(
        "curves" if measure in MEASURES else "steps",
        lines,
        title,
        x_label=f"Time ({unit})",
        y_label=measure.capitalize() if measure in MEASURES else "Share of runs converged",
        shares=True,
    )


def measure_panels(lines: Sequence[Mapping[str, Line]], unit: str) -> list[Panel]:
    """Return a panel of adoption and one of efficacy, with a line for each entry of `lines`."""
    return [time_panel(name, [each[name] for each in lines], "", unit) for name in MEASURES]


def log_lines(label: str, histories: Sequence[History], series: Series = LOGS) -> dict[str, Line]:
    """Return a line for each logged name, with the median of the runs that have it by then.

    A loss has no bounds, so its mean would follow one diverging run.
    With `series=RECORDED`, the lines are those of the recorded quantities.
    """
    logged: dict[str, list[tuple[np.ndarray, np.ndarray]]] = {}
    for history in histories:
        for name, values in series(history).items():
            if (known := ~np.isnan(values)).any():
                run = history.time[known], values[known].clip(-LARGEST, LARGEST)
                logged.setdefault(name, []).append(run)
    return {name: _median_line(label, runs) for name, runs in logged.items()}


def _median_line(label: str, runs: Sequence[tuple[np.ndarray, np.ndarray]]) -> Line:
    time = thinned_times(np.unique(np.concatenate([times for times, _ in runs])))
    values = np.array([np.interp(time, *run, left=math.nan) for run in runs])
    half_stopped = sorted(times[-1] for times, _ in runs)[(len(runs) - 1) // 2]
    median, (low, high) = statistics.column_medians(values)[0], quartiles(values)
    return Line(label, time, median, low, high, half_stopped, spread=QUARTILES)


def log_panels(
    lines: Sequence[Mapping[str, Line]], title: str, unit: str, heading: str = "Learner's {}"
) -> list[Panel]:
    """Return a panel for each name, with a line for each entry of `lines` that has it."""
    panels = []
    for name in dict.fromkeys(name for each in lines for name in each):
        some = [each[name] for each in lines if name in each]
        y = np.concatenate([line.y for line in some])
        drawn = np.concatenate([y, *(line.low for line in some)])
        log_y = not (drawn <= 0).any() and spans_decades(y)
        y_label = heading.format(name)
        panels.append(
            Panel("curves", some, title, f"Time ({unit})", y_label, log_y=log_y, from_zero=False)
        )
    return panels
