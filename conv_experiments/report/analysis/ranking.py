"""Learners ranked on each task, among those that observe the same."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from conv_experiments import statistics
from conv_experiments.naming import marked, sharing
from conv_experiments.report.analysis import kinds
from conv_experiments.report.analysis.frames import Source, estimate_columns, frame, samples_in
from conv_experiments.report.analysis.samples import Sample, by_game_played
from conv_experiments.report.analysis.traits import (
    describe,
    grouped,
    names_of,
    part,
    varying,
)
from conv_experiments.statistics import MAX_RANKED, MIN_RUNS, Estimate, Rank

NAMES_SHOWN = 3
_COLUMNS: dict[str, type] = {
    **{"task": str, "game": str, "observes": str, "name": str, "shared": bool},
    **dict.fromkeys(estimate_columns("rank", Estimate()), int),
    **{"ranked": int, "remark": str, "runs": int, "failed": int, "agreed_at_start": int},
    **dict.fromkeys(estimate_columns("converged_share", Estimate()), float),
    **dict.fromkeys(estimate_columns("time_median", Estimate()), float),
    **{"measured_share": float, "cell": str},
    **kinds.COLUMNS,
}


class Task(NamedTuple):
    """Cells that played the same game, and were measured alike."""

    name: str
    label: str  # one that several of its learners have, if any
    cells: list[Sample]


class RankedCell(NamedTuple):
    sample: Sample
    name: str
    rank: Rank | None  # None if it can have none, which the remark explains
    ranked: int  # how many of its class have a rank
    remark: str


class Ranking(NamedTuple):
    task: Task
    entries: list[RankedCell]  # class by class, and the fastest first


def rank(results: Source) -> pl.DataFrame:
    """Rank the learners on each task, among those that observe the same. The fastest is 1.

    `rank_low` and `rank_high` are the best and worst rank that the runs allow, and `remark` names
    the learners from which it is not separated.

    Args:
        results: a folder of results, or what `load` read from one.

    Returns:
        A row for each learner on each task.
    """
    return rank_frame(list(map(ranked_on, tasks_of(samples_in(results)))))


def tasks_of(samples: Sequence[Sample]) -> list[Task]:
    """Return each game that several learners played, in the study's order."""
    place = {cell.id: n for sample in samples[:1] for n, cell in enumerate(sample.results.cells)}
    played = [cells for cells in by_game_played(samples) if len(cells) > 1]
    played.sort(key=lambda cells: place[cells[0].cell.id])
    labels = list(map(_task_label, played))
    firsts = [replace(cells[0].cell, label=x) for cells, x in zip(played, labels, strict=True)]
    names = names_of(firsts, [cells[0].condition for cells in played])
    return list(map(Task, names, labels, played))


def _task_label(cells: Sequence[Sample]) -> str:
    learners = dict.fromkeys((each.cell.label, each.values["learner"]) for each in cells)
    counts = Counter(label for label, _ in learners if label)
    return next((label for label, count in counts.most_common(1) if count > 1), "")


def ranked_on(task: Task) -> Ranking:
    """Return the ranks of a task's learners, class by class."""
    classes, names = grouped(task.cells, class_of), _names(task)
    return Ranking(task, [entry for cells in classes.values() for entry in _ranked(cells, names)])


def _names(task: Task) -> dict[Sample, str]:
    """Each learner, with what tells it from its other cells of this task, and any other label."""
    names = {}
    for cells in grouped(task.cells, lambda sample: sample.values["learner"]).values():
        telling = {"learner", *varying([sample.traits for sample in cells])} - {"label"}
        for sample in cells:
            own = [x for x in sample.traits if x in telling or x in sharing(sample.values)]
            method, label = describe(part(sample.traits, own)), sample.cell.label
            is_redundant = label in ("", task.label) or method in (label, marked(label, True))
            names[sample] = method if is_redundant else f"{label}: {method}"
    return names


def class_of(sample: Sample) -> str:
    """Return the name of the class within which a cell is ranked: what its agents can know."""
    parts = [sample.information, "one shared policy" if sample.shares_a_policy else ""]
    parts.append("messages not recorded" if sample.passes_messages is None else "")
    return "; ".join(filter(None, parts))


def _ranked(cells: Sequence[Sample], names: dict[Sample, str]) -> Iterator[RankedCell]:
    timed = [sample for sample in cells if not _why_unranked(sample)]
    ranks = statistics.ranks([each.time for each in timed], [each.failed for each in timed])
    for sample, own in sorted(zip(timed, ranks, strict=True), key=lambda pair: pair[1].value):
        level = [names[timed[other]] for other in own.level_with]
        yield RankedCell(sample, names[sample], own, len(timed), _remark(sample, level, len(timed)))
    for sample in cells:
        if why := _why_unranked(sample):
            yield RankedCell(sample, names[sample], None, len(timed), f"not ranked: {why}")


def _why_unranked(sample: Sample) -> str:
    if "tested_among" in sample.cell.settings:
        return "among partners its own reward counts, which convzoo table shows"
    if not len(sample.time):
        return "its agents agreed before any play" if sample.agreed else "no run gave a time"
    if sample.shares_a_policy and sample.cell.settings.get("labels") != "private":
        return "a shared policy has a convention built in, unless labels are private"
    return ""


def _remark(sample: Sample, level_with: list[str], ranked: int) -> str:
    if ranked == 1:
        return "alone in its class"
    if ranked > MAX_RANKED:
        return f"not separated: a class of over {MAX_RANKED} is not tested"
    if len(sample.time) + sample.failed < MIN_RUNS:
        return f"not separated: a test needs {MIN_RUNS} timed runs"
    shown, rest = level_with[:NAMES_SHOWN], level_with[NAMES_SHOWN:]
    others = "; ".join(shown) + (f"; and {len(rest)} more" if rest else "")
    return f"not separated from {others}" if others else ""


def rank_frame(rankings: Sequence[Ranking]) -> pl.DataFrame:
    """Return rankings as the rows of ranks.csv."""
    rows = [
        {
            "task": task.name,
            "game": sample.cell.game,
            "observes": class_of(sample),
            "name": name,
            "shared": sample.shares_a_policy,
            **estimate_columns("rank", Estimate(*rank[:3]) if rank else Estimate()),
            "ranked": ranked,
            "remark": remark,
            "runs": len(sample.runs),
            "failed": sample.failed,
            "agreed_at_start": sample.agreed,
            **estimate_columns("converged_share", sample.estimates["converged_share"]),
            **estimate_columns("time_median", sample.estimates["time_median"]),
            "measured_share": sample.measured_share,
            "cell": sample.cell.id,
            **sample.kind.columns,
        }
        for task, ranking in rankings
        for sample, name, rank, ranked, remark in ranking
    ]
    return frame(rows, _COLUMNS)
