"""Draw the results of `train`, with no store."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from conv_agents.training.result import Result
from conv_envs.game.action_names import named, shared_action_names
from conv_envs.validation import InputError, counted, unknown
from conv_experiments.naming import SHARED_IN_WORDS, measured_text
from conv_experiments.planning.outline import outline_by_name
from conv_experiments.report.analysis.kinds import Kind
from conv_experiments.report.figures import curves, drawing
from conv_experiments.report.figures.drawing import Panel

MAX_LOGS = 10  # recorded or logged series, unless they are asked for by name

Runs = Result | Iterable[Result]


def plot_runs(
    results: Runs | Mapping[str, Runs],
    path: str | PathLike[str] | None = None,
    title: str = "",
    *,
    value: str | Sequence[str] = (),
    ax: Axes | None = None,
) -> Figure:
    """Draw runs over time: adoption, efficacy, shares, and what was recorded or logged.

    Runs get separate lines if they were measured differently, were resumed, come from `evaluate`,
    or agreed at the start.

    Args:
        results: a run, the runs of one setting, or a dict of such under their names in the legend.
            All must be of one game.
        path: a file to write, whose suffix gives the format. Without it, the figure is shown as
            pyplot's are: in a notebook, or by `plt.show()`.
        title: goes above the panels.
        value: the panel or panels to draw: "adoption", "efficacy", "shares", or a recorded or
            logged name. By default all, with at most ten such names.
        ax: Matplotlib axes on which to draw one panel, by default that of adoption.

    Returns:
        The figure.
    """
    panels = _panels(list(_groups(results)))
    names = [value] if isinstance(value, str) else list(value)
    if not names:
        names = ["adoption"] if ax else list(panels)[: 2 + ("shares" in panels) + MAX_LOGS]
    if missing := [name for name in names if name not in panels]:
        raise unknown("value", missing[0], panels)
    chosen = [panel for name in names for panel in panels[name]]
    with drawing.writing_to(path) as files:
        if ax is None:
            return drawing.draw(chosen, 3 if len(chosen) == 3 else 2, files, title)
        panel = replace(chosen[0], title=title or chosen[0].title)
        return drawing.figure_of(ax, len(chosen), files, lambda: drawing.draw_on(ax, panel))


Group = tuple[str, Kind, list[Result]]  # runs that share a line, with its label


def _groups(results: Runs | Mapping[str, Runs]) -> Iterator[Group]:
    groups: dict[tuple[str, Kind, bool], list[Result]] = {}
    for name, runs in (results if isinstance(results, Mapping) else {"": results}).items():
        for run in runs if isinstance(runs, Iterable) else [runs]:
            if not isinstance(run, Result):
                raise InputError(f"results should be those of train (got {run!r:.60})")
            if len(run.history.time):
                key = str(name), _kind_of(run), bool(run.agreed_at_start)
                groups.setdefault(key, []).append(run)
    if not groups:
        raise InputError("there is nothing to plot: results should hold a run with a history")
    if len({kind.game for _, kind, _ in groups}) > 1:
        raise InputError("results should all come from one game, whose unit of time they share")
    for (name, kind, agreed), some in groups.items():
        yield _label(name, some, kind, agreed), kind, some


def _kind_of(run: Result) -> Kind:
    outline = outline_by_name(run.game, run.measured_on, run.settings or {})
    flags = bool(run.evaluated), bool(run.resumed)
    name = named(run.target or (), run.action_names) if run.action_names else ""
    return Kind(
        outline, run.measured_on, *flags, run.threshold, target=run.target, target_name=name
    )


def _panels(groups: Sequence[Group]) -> dict[str, list[Panel]]:
    """Every panel that these runs have, under the names by which they are asked for."""
    unit = groups[0][1].unit
    histories = {label: [run.history for run in runs] for label, _, runs in groups}
    means = [curves.mean_lines(*each) for each in histories.items()]
    panels = {
        x: [y] for x, y in zip(curves.MEASURES, curves.measure_panels(means, unit), strict=True)
    }
    for label, kind, runs in groups:
        title, action_names = label if groups[1:] else "", shared_action_names(runs)
        for panel in curves.share_panels(histories[label], title, kind, action_names):
            panels.setdefault("shares", []).append(panel)
    for series, heading in (curves.RECORDED, "{}"), (curves.LOGS, "Learner's {}"):
        lines = [curves.log_lines(*each, series) for each in histories.items()]
        names = dict.fromkeys(name for each in lines for name in each)
        own = curves.log_panels(lines, "Median over runs", unit, heading)
        for name, panel in zip(names, own, strict=True):
            panels.setdefault(name, []).append(panel)
    if len(groups) == 1:  # then only the actions need colours
        return {name: [_neutral(x, groups[0][0]) for x in some] for name, some in panels.items()}
    return panels


def _neutral(panel: Panel, label: str) -> Panel:
    return replace(panel, lines=[replace(x, neutral=x.label == label) for x in panel.lines])


def _label(name: str, runs: Sequence[Result], kind: Kind, agreed_at_start: bool) -> str:
    label = "1 run" if len(runs) == 1 else f"mean of {len(runs):,} runs"
    if agreed_at_start:
        label += " that agreed at the start"
    if name:
        label = name if label == "1 run" else f"{name} ({label})"
    shares = [run.measured_share for run in runs if run.measured_share is not None]
    remarks = [kind.qualifier, measured_text(float(np.mean(shares))) if shares else ""]
    remarks.append(SHARED_IN_WORDS if any(run.shares_a_policy for run in runs) else "")
    if hidden := sum(bool(run.hidden_by_exploration) for run in runs):
        remarks.append(
            f"exploration alone kept {counted(hidden, 'run')} below {kind.goal}: "
            'try adoption="policy"'
        )
    if contradicted := sum(bool(run.contradicted_by_play) for run in runs):
        remarks.append(f"play didn't follow the policies in {counted(contradicted, 'run')}")
    if below := sum(bool(run.won_below_threshold) for run in runs):
        remarks.append(f"committed agents won {counted(below, 'run')} below {kind.goal}")
    return "; ".join(filter(None, [label, *remarks]))
