"""Data frames with a row for each cell, and for each comparison of two."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import polars as pl

from conv_experiments import statistics
from conv_experiments.naming import marked
from conv_experiments.planning.cell import as_text, shown_settings
from conv_experiments.report.analysis import kinds
from conv_experiments.report.analysis.frames import Source, estimate_columns, frame, samples_in
from conv_experiments.report.analysis.samples import Sample, by_game_played
from conv_experiments.report.analysis.traits import condition_of, describe, varying
from conv_experiments.statistics import Estimate

ALL_PAIRS_UP_TO = 6  # learners in one setting; more are each compared with the first


class Comparison(NamedTuple):
    setting: str
    baseline: Sample
    other: Sample
    speed_up: Estimate
    p_value: float | None
    p_holm: float | None

    @property
    def names(self) -> tuple[str, str]:
        """Of the baseline and the other: their labels, if those tell them apart."""
        labels = self.baseline.cell.label, self.other.cell.label
        first, second = (
            marked(label, each.shares_a_policy) if label and labels[0] != labels[1] else each.method
            for label, each in zip(labels, (self.baseline, self.other), strict=True)
        )
        return first, second


def summarise(results: Source) -> pl.DataFrame:
    """Compute the statistics of each current cell.

    Each estimate has a 95% interval in the columns NAME_low and NAME_high. What the runs cannot
    tell, such as a median past the limit, is null. `planned`, `runs` and `converged` count runs,
    and `seconds` is the time spent playing them. Like `time`, `takeover` has a median, a restricted
    mean and a converged mean. A recorded quantity whose name is taken is `recorded.NAME`.

    Args:
        results: a folder of results, or what `load` read from one.

    Returns:
        A row for each cell, with its statistics and then its settings.
    """
    return summary_frame(samples_in(results))


def compare(results: Source) -> pl.DataFrame:
    """Compare the learners that played the same game settings.

    `speed_up` is the baseline's median time over the other's: above 1, `other` is faster. Cells are
    compared only if adoption was measured alike, and `evaluate` played both or neither.

    Args:
        results: a folder of results, or what `load` read from one.

    Returns:
        A row for each pair, with its speed-up and log-rank test.
    """
    return comparison_frame(comparisons(samples_in(results)))


def comparisons(samples: Sequence[Sample]) -> list[Comparison]:
    """Return the comparisons of learners that played the same game, with Holm's correction."""
    found = []
    for alike in by_game_played(sample for sample in samples if len(sample.time)):
        few = len(alike) <= ALL_PAIRS_UP_TO
        pairs = list(combinations(alike, 2)) if few else [(alike[0], each) for each in alike[1:]]
        p_values = [statistics.log_rank(first.time, second.time) for first, second in pairs]
        for (first, second), *tests in zip(pairs, p_values, statistics.holm(p_values), strict=True):
            speed_up = statistics.speed_up(first.time, second.time)
            found.append(Comparison(describe(first.condition), first, second, speed_up, *tests))
    return found


def why_uncompared(samples: Sequence[Sample]) -> list[str]:
    """Return a note, if some learners of one kind of run stand in no comparison with the others."""
    groups = by_game_played(samples)
    compared = {each.values["learner"] for cells in groups if cells[1:] for each in cells}
    learners = {each.values["learner"]: each.shares_a_policy for cells in groups for each in cells}
    alone = [marked(str(name), shares) for name, shares in learners.items() if name not in compared]
    differences = varying([condition_of(each.game, each.values) for each in samples])
    if len(learners) < 2 or not (alone and differences):
        return []
    return [
        f"Compared with no other learner: {', '.join(alone)}. A comparison needs the same game "
        f"settings and the same measurement, and these cells differ in {', '.join(differences)}."
    ]


def summary_frame(samples: Sequence[Sample]) -> pl.DataFrame:
    """Return the rows of summary.csv for these cells."""
    rows = []
    for sample, settings in zip(samples, shown_settings([s.cell for s in samples]), strict=True):
        cell, measure = sample.cell, "spoken_" if sample.cell.spoken else ""
        row: dict[str, Any] = {
            "cell": cell.id,
            "name": sample.name,
            "label": cell.label,
            "game": cell.game,
            "evaluated": cell.evaluated if sample.kind.described else None,
            "resumed": cell.resumed,
            "shares_a_policy": sample.shares_a_policy,
            "measured_share": sample.measured_share,
            "planned": cell.planned,
            "runs": len(sample.runs),
            "failed": sample.failed,
            "waiting": sample.waiting,
            f"{measure}converged": len(sample.converged),
            "agreed_at_start": sample.agreed,
            "hidden_by_exploration": sample.hidden_by_exploration,
            "contradicted_by_play": sample.contradicted_by_play,
            "won_below_threshold": sample.won_below_threshold,
            "committed_runs": len(sample.takeover) + len(sample.unopposed),
            "convention_stood": len(sample.takeover),
        }
        for name, estimate in sample.estimates.items():
            column = name if name == "efficacy" else measure + name
            is_bare = name in sample.without_interval
            row |= {column: estimate.value} if is_bare else estimate_columns(column, estimate)
        row["chance_of_winning"] = sample.chance
        row["seconds"] = float(sample.runs["seconds"].sum())
        for name, estimate in (sample.means | sample.findings).items():
            is_taken = row.keys() & estimate_columns(name, estimate)
            row |= estimate_columns(f"recorded.{name}" if is_taken else name, estimate)
        for name, value in (settings | {"threshold": cell.threshold}).items():
            column = f"setting.{name}" if name in row else name
            row[column] = as_text(value) if isinstance(value, list | dict) else value
        rows.append(row)
    return frame(rows)


def comparison_frame(found: Sequence[Comparison]) -> pl.DataFrame:
    """Return comparisons of learners as the rows of comparisons.csv."""
    sides = ("baseline", "other")
    texts = ["game", "setting", *(s + end for s in sides for end in ("", "_cell", "_observe"))]
    numbers = [*estimate_columns("speed_up", Estimate()), "log_rank_p", "log_rank_p_holm"]
    numbers += [f"{side}_measured_share" for side in sides]
    rows = [
        (
            each.other.cell.game,
            each.setting,
            *(each.names[0], each.baseline.cell.id, each.baseline.observed),
            *(each.names[1], each.other.cell.id, each.other.observed),
            *(*each.speed_up, each.p_value, each.p_holm),
            *(each.baseline.measured_share, each.other.measured_share),
            *each.other.kind.columns.values(),
        )
        for each in found
    ]
    schema = {**dict.fromkeys(texts, str), **dict.fromkeys(numbers, float)}
    return pl.DataFrame(rows, schema | kinds.COLUMNS, orient="row")
