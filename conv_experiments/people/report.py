"""The report of `convzoo fit`. It holds no answer and no participant's id, only sums by group."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from conv_agents import Learner
from conv_envs.validation import counted
from conv_experiments.csv_files import write_csv
from conv_experiments.people import curves
from conv_experiments.people.fitting import MAX_FOLDS, ChoiceScore, fitted, mean_over_groups
from conv_experiments.people.free_parameters import MARGIN
from conv_experiments.people.plays import RecordedPlays
from conv_experiments.people.rerunning import RerunOptions, rerun_answers
from conv_experiments.people.views import RATES
from conv_experiments.planning.cell import as_text
from conv_experiments.report.figures.drawing import Line, Panel, SavedFigure, save
from conv_experiments.report.figures.layout import evenly_spaced
from conv_experiments.report.pages.document import Document, ReportTable, Section, write_document
from conv_experiments.report.pages.replacing import PAGE, new_report
from conv_experiments.report.wording import with_interval
from conv_experiments.statistics import MIN_RUNS, TAIL, Estimate

FILES = PAGE, "scores.csv", "estimates.csv", "curves.csv"
MOST_PANELS = 24
LEAST_RATE = 0.005  # of lapses and inventions together, for reruns with them
RECORDED = "recorded"
_MODELS = {"repeat_last": "repeat my last name", "uniform": "uniform over the names known"}
_MEASURES: dict[str, tuple[curves.Measure, str]] = {
    "matched": (curves.matched, "Share of answered plays that matched"),
    "followed": (curves.followed, "Share of others who gave the committed name"),
}


class FitReport(NamedTuple):
    """What a fit and its reruns found."""

    name: str  # the learner's
    defaults: dict[str, Any]  # of its parameters
    score: ChoiceScore
    labels: dict[str, str]  # what each group is called here
    curves: pl.DataFrame
    runs: int


def fit_and_rerun(
    name: str,
    kind: type[Learner],
    plays: RecordedPlays,
    free: Sequence[str] | None,
    given: Mapping[str, Any],
    options: RerunOptions,
    done: Counter[str],
) -> FitReport:
    """Fit a learner, and rerun the groups with and without its lapses and inventions.

    `done` counts the replays, folds and reruns so far.
    """
    plays.steps_by_meeting  # noqa: B018  # refuse now what can't be rerun, and not after the fit
    score, labels = fitted(kind, plays, free, given, done), _labels(plays)
    rates, versions = {rate: getattr(score, rate) for rate in RATES}, {name: options}
    if sum(rates.values()) >= LEAST_RATE:
        versions[f"{name}, with lapses and inventions"] = options.model_copy(update=rates)
    answers = {RECORDED: [plays.said]}
    for source, version in versions.items():
        for said in rerun_answers(kind, plays, score.parameters, version):
            answers.setdefault(source, []).append(said)
            done["rerun"] += 1
    frames = [
        _curve(plays, measure, [*labels.values()], source, runs)
        for measure in _MEASURES
        for source, runs in answers.items()
    ]
    return FitReport(
        name, kind.defaults("pairwise"), score, labels, pl.concat(frames), options.runs
    )


def write_fit_report(report: FitReport, folder: Path) -> Path:
    """Write report.html, the CSV files and the figures into `folder`, and return the page."""
    by_group = report.score.by_group.with_columns(pl.col("group").replace_strict(report.labels))
    estimates = [(name, *each) for name, each in report.score.estimates.items()]
    columns = {"name": pl.String, **dict.fromkeys(Estimate._fields, pl.Float64)}
    with new_report(folder) as draft:
        write_csv(by_group, draft / "scores.csv")
        write_csv(pl.DataFrame(estimates, columns, orient="row"), draft / "estimates.csv")
        write_csv(report.curves, draft / "curves.csv")
        tables = [scores_table(report), values_table(report), _groups_table(by_group)]
        sections = [
            Section("Single choices", _score_notes(report.score), tables),
            Section("Whole groups", _rerun_notes(report), pictures=_figures(report, draft)),
        ]
        write_document(Document(f"{report.name} and the recorded choices", sections), draft / PAGE)
    return folder / PAGE


def scores_table(report: FitReport) -> ReportTable:
    """Set the learner's log-loss beside those of the two simple models."""
    by_group = report.score.by_group

    def mean(losses: pl.Series) -> str:
        return with_interval(mean_over_groups(losses, by_group["n_choices"]), 3)

    rows = [
        {
            "Model": model,
            "Log-loss": mean(by_group[column]),
            "Worse than the learner by": mean(by_group[column] - by_group["log_loss"])
            * (place > 0),
        }
        for place, (column, model) in enumerate({"log_loss": report.name, **_MODELS}.items())
    ]
    caption = "Log-loss on groups held out" if report.score.held_out else "Log-loss, not held out"
    note = f"Lower is better. Brackets hold 95% intervals over groups, given {MIN_RUNS} or more."
    return ReportTable(caption, rows, note)


def values_table(report: FitReport) -> ReportTable:
    """List the fitted values, and then the others."""
    score = report.score
    values = {name: _signed(each) for name, each in score.estimates.items() if name != "log_loss"}
    for origin, others in ("given", score.parameters), ("default", report.defaults):
        values |= {x: f"{as_text(y)} ({origin})" for x, y in others.items() if x not in values}
    rows = [{"Parameter": name, "Value": value} for name, value in values.items()]
    note = (
        "The intervals come from the fits that leave groups out (the jackknife). A given or "
        "default value is not held out: if it was chosen on these groups, the score flatters it."
    )
    return ReportTable("Parameters, as fitted on all groups", rows, note)


def _signed(estimate: Estimate) -> str:
    value, low, high = (None if part is None else f"{part:z.4g}" for part in estimate)
    return f"{value} [{low}, {high}]" if low else f"{value}"


def _labels(plays: RecordedPlays) -> dict[str, str]:
    """Number the groups if one is named after a member, as a pair may be."""
    group, agent = pl.col("group"), pl.col("agent")
    is_seat = agent.str.contains(r"^(\d{1,4}|.)$")  # such as 1, which "day 1" doesn't give away
    is_inside = group.str.contains(agent, literal=True) & ~is_seat
    hides = plays.frame.select(is_inside.any()).item()
    return {x: f"group {place}" if hides else x for place, x in enumerate(plays.groups, 1)}


def _curve(
    plays: RecordedPlays, measure: str, labels: list[str], source: str, runs: list[np.ndarray]
) -> pl.DataFrame:
    """Return a measure's mean over the runs, and the range of 95% of them, by group and block."""
    shares = np.array([curves.shares(plays, said, _MEASURES[measure][0]) for said in runs])
    group, block = np.nonzero(~np.isnan(shares[0]))
    shares, size = shares[:, group, block], curves.block_size(plays)
    low, high = np.quantile(shares, [TAIL, 1 - TAIL], axis=0)
    frame = pl.DataFrame(
        {
            "measure": pl.repeat(measure, len(group), eager=True),
            "group": pl.Series(labels).gather(group),
            "source": pl.repeat(source, len(group), eager=True),
            "first_play": block * size + 1,
            "last_play": (block + 1) * size,
            "share": shares.mean(axis=0),
            "low": low,
            "high": high,
        }
    )
    return frame.with_columns(pl.when(len(runs) > 1).then(pl.col("low", "high")))


def _figures(report: FitReport, folder: Path) -> list[SavedFigure]:
    figures = []
    size = report.curves.select(pl.max("last_play") - pl.max("first_play") + 1).item()
    for (measure,), points in report.curves.group_by("measure", maintain_order=True):
        groups, text = points.partition_by("group"), _MEASURES[measure][1]
        panels = [
            Panel(
                "curves",
                _lines(each, report.runs),
                each["group"][0],
                "Own plays",
                text,
                shares=True,
            )
            for each in evenly_spaced(groups, MOST_PANELS)
        ]
        caption = (
            f"{text}, in blocks of {size} plays. A rerun's line is the mean "
            f"of {counted(report.runs, 'run')}. The lines end where half of the group had stopped."
        )
        if len(panels) < len(groups):
            caption += f" These are {len(panels)} of {len(groups):,} groups; curves.csv has all."
        figures.append(save(panels, 4, folder / measure, caption))
    return figures


def _lines(points: pl.DataFrame, runs: int) -> list[Line]:
    lines, middle = [], (pl.col("first_play") + pl.col("last_play")) / 2
    spread = f"middle 95% of {counted(runs, 'run')}"
    for (source,), each in points.group_by("source", maintain_order=True):
        x, y, low, high = each.select(middle, "share", "low", "high").to_numpy().T
        lines.append(Line(source, x, y, low, high, spread=spread, neutral=source == RECORDED))
    return lines


def _groups_table(by_group: pl.DataFrame) -> ReportTable:
    headings = "Learner", "Repeat my last name", "Uniform"
    rows = [
        {"Group": group, "Choices": f"{count:,}"}
        | {heading: f"{loss:.3f}" for heading, loss in zip(headings, losses, strict=True)}
        for group, count, *losses in by_group.select(
            "group", "n_choices", "log_loss", *_MODELS
        ).rows()
    ]
    return ReportTable("Log-loss by group", rows, folded=True)


def _score_notes(score: ChoiceScore) -> list[str]:
    n_groups = len(score.by_group)
    how = "Each group was scored with values fitted on all the others."
    if n_groups > MAX_FOLDS:
        how = f"Each of {MAX_FOLDS} sets of groups was scored with values fitted on the others."
    if not score.held_out:
        how = "With one group, the values were fitted on the very choices that they are scored on."
    return [
        "Each person's plays were replayed to the learner, which gave a chance P to each of "
        f"{counted(score.n_choices, 'choice')} in {counted(n_groups, 'group')}. The log-loss is "
        f"the mean of -ln P. {how}",
        "Every model may also lapse into any name that the person knows, or invent a new one, at "
        f"fitted rates, of which {MARGIN:g} is the least. Committed agents are not scored, nor is "
        "anybody who knows no name yet.",
    ]


def _rerun_notes(report: FitReport) -> list[str]:
    return [
        f"Here {report.name} plays the recorded meetings, with the values fitted on all groups. "
        "The silences, the committed agents' answers and each person's first answer stay. A rule "
        "that foretells single choices well may still make groups that differ from the people's.",
        "Beside this page are scores.csv, estimates.csv, curves.csv and the figures.",
    ]
