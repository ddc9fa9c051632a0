"""Means over time and a learner's findings, as the terminal and `--json` show them."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from conv_experiments.means import LEARNED, across_runs, action_of, in_words, is_long_run
from conv_experiments.planning.outline import outline_of
from conv_experiments.store import Cell
from conv_experiments.store.records import Record

SHARES_SHOWN = 4  # the largest ones

Figures = dict[str, dict[str, float | None]]  # for each name, its mean, low and high


def summarise_means(records: Sequence[Record]) -> dict[str, Figures]:
    """Return the runs' `means` over time and what was `learned`, each across the runs."""
    return {
        "means": _across_runs((record.means for record in records), ""),
        "learned": _across_runs((json.loads(record.learned) for record in records), LEARNED),
    }


def _across_runs(runs: Iterable[Mapping[str, Any]], prefix: str) -> Figures:
    columns: dict[str, list[float]] = {}
    for run in runs:
        for name, value in run.items():
            if isinstance(value, int | float) and not math.isnan(value):
                columns.setdefault(name, []).append(value)
    figures = {}
    for name, values in columns.items():
        parts = across_runs(prefix + name, values) if values[1:] else (values[0], None, None)
        figures[name] = dict(zip(("mean", "low", "high"), parts, strict=True))
    return figures


def mean_texts(cell: Cell, summary: Mapping[str, Any]) -> dict[str, str]:
    """Return a long run's largest shares and its recorded means, by their headings."""
    if not is_long_run(cell):
        return {}
    means = summary["means"]
    shares = [name for name in means if action_of(name) is not None]
    smallest = sorted(shares, key=lambda name: -means[name]["mean"])[SHARES_SHOWN:]
    return {
        _heading(name, cell): _text(figures, ".3f" if name in shares else ".4g")
        for name, figures in means.items()
        if name not in smallest
    }


def _heading(name: str, cell: Cell) -> str:
    words = in_words(name, outline_of(cell).convention, cell.action_names)
    return f"Recorded {name}" if words == name else words


def mean_rows(cell: Cell, summary: Mapping[str, Any]) -> list[list[str]]:
    """Return the heading and the text of a line for each mean over time, and each finding."""
    since = f" from {summary['time_unit']} {t:,}" if (t := cell.settings.get("burn_in")) else ""
    mean = " (mean)" if summary["runs"] > 1 else ""
    rows = [[x + mean, f"{text} over time{since}"] for x, text in mean_texts(cell, summary).items()]
    for name, figures in summary["learned"].items():
        rows.append([in_words(LEARNED + name, "") + mean, _text(figures, ".4g")])
    return rows


def _text(figures: Mapping[str, float | None], form: str) -> str:
    mean, low, high = (
        None if x is None else format(x, ",.0f" if 1000 <= abs(x) < 1e12 else form)
        for x in figures.values()
    )
    return f"{mean}" if low is None else f"{mean} [{low}, {high}]"
