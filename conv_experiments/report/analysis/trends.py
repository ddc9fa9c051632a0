"""Estimates that take a series of cells: the tipping point, and how time scales with size."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from conv_experiments import statistics
from conv_experiments.report.analysis import kinds
from conv_experiments.report.analysis.frames import Source, frame, samples_in
from conv_experiments.report.analysis.samples import Sample, least_measured
from conv_experiments.report.analysis.series import Series, series_along
from conv_experiments.report.analysis.traits import NAME_JOINER, value_text
from conv_experiments.statistics import MIN_RUNS, Estimate

SHARE, SIZE = "committed_share", "n_agents"
FEW_RUNS = f"an interval needs {MIN_RUNS} runs a cell"
_COLUMNS: dict[str, type] = {
    **{"name": str, "game": str, "value": float, "low": float, "high": float, "remark": str},
    **{"smallest": float, "largest": float, "measured_share": float},
    **dict.fromkeys(["cells", "runs", "left_out", "failed", "unfinished"], int),
    **kinds.COLUMNS,
}


class Trend(NamedTuple):
    series: Series
    estimate: Estimate
    runs: int  # those that it rests on
    remark: str  # why a part of the estimate is missing, if one is

    @property
    def left_out(self) -> int:
        """Finished runs to which the question doesn't apply."""
        return sum(len(sample.runs) for sample in self.series.cells.values()) - self.runs


def tipping_point(results: Source) -> pl.DataFrame:
    """Estimate the committed share at which half of the runs are taken over.

    There is a row for each series of cells that differ only in `committed_share`. Runs count if
    another convention stood when the committed agents began, and `left_out` counts the others. What
    the runs cannot tell is null, and `remark` says why.

    Args:
        results: a folder of results, or what `load` read from one.

    Returns:
        A row for each series, with the estimate in `value`, `low` and `high`.
    """
    return trend_frame(tipping_points(samples_in(results)))


def scaling_exponent(results: Source) -> pl.DataFrame:
    """Estimate the slope of log median time against log `n_agents`.

    There is a row for each series of cells that differ only in size, and perhaps in their limit.
    What the runs cannot tell, as when a median lies past the limit, is null, and `remark` says why.
    `left_out` counts the runs that agreed at the start.

    Args:
        results: a folder of results, or what `load` read from one.

    Returns:
        A row for each series, with the estimate in `value`, `low` and `high`.
    """
    return trend_frame(scaling_exponents(samples_in(results)))


def tipping_points(samples: Sequence[Sample]) -> list[Trend]:
    """Return the tipping point of each series of cells along `committed_share`."""
    # A takeover counts if it comes within the limit, so another limit has another tipping point.
    every = series_along(SHARE, (each for each in samples if each.values.get(SHARE)), True)
    return [_tipping_point(series) for series in every if any(map(_began, series.cells.values()))]


def _began(sample: Sample) -> bool:
    return len(sample.takeover) + len(sample.unopposed) > 0


def _tipping_point(series: Series) -> Trend:
    cells = series.cells.values()
    taken_over = [int(sample.takeover.reached.sum()) for sample in cells]
    runs = [len(sample.takeover) for sample in cells]
    failed = [sample.failed for sample in cells]
    estimate = statistics.tipping_point(list(series.cells), taken_over, runs, failed)
    if not any(runs):
        remark = 'no convention stood to be taken over: try committed_from="convention"'
    elif max(runs) < MIN_RUNS:
        remark = FEW_RUNS
    else:
        ends = {"smaller": estimate.low, "larger": estimate.high}
        missing = " and ".join(side for side, end in ends.items() if end is None)
        remark = f"to close the interval, add {missing} shares, or more runs" if missing else ""
    return Trend(series, estimate, sum(runs), remark)


def scaling_exponents(samples: Sequence[Sample]) -> list[Trend]:
    """Return the scaling exponent of each series of cells along `n_agents`."""
    # A size whose runs all failed stays in, and stops the estimate: the slow ones may have failed.
    timed = [sample for sample in samples if len(sample.time) or sample.failed]
    return [_scaling_exponent(series) for series in series_along(SIZE, timed)]


def _scaling_exponent(series: Series) -> Trend:
    runs = [len(sample.time) for sample in series.cells.values()]
    # A failed run could have taken any time, like one that is censored at 0.
    times = [each.time.with_more(each.failed, 0, False) for each in series.cells.values()]
    estimate = statistics.scaling_exponent(list(series.cells), times)
    remark = ""
    if estimate.value is None:
        remark = next(filter(None, map(_why_no_median, series.cells.values())))
    elif min(runs) < MIN_RUNS:
        estimate, remark = Estimate(estimate.value), FEW_RUNS
    elif None in estimate:
        remark = "too many runs are censored, failed or took no time to close the interval"
    return Trend(series, estimate, sum(runs), remark)


def _why_no_median(sample: Sample) -> str:
    where, median = f"at {value_text(sample.values[SIZE])} agents", sample.estimates["time_median"]
    if not len(sample.time):
        return f"no run {where} gave a time"
    if median.value is None:
        return f"most runs {where} are censored: raise the limit"
    return "" if median.value else f"the median time {where} is 0, which has no logarithm"


def trend_frame(trends: Sequence[Trend]) -> pl.DataFrame:
    """Return trends as the rows of tipping_points.csv or scaling_exponents.csv."""
    rows = []
    for trend in trends:
        series, kind = trend.series, trend.series.first.kind
        row: dict[str, Any] = {
            "name": series.name,
            "game": kind.game,
            **trend.estimate._asdict(),
            "remark": trend.remark,
            "smallest": min(series.cells),
            "largest": max(series.cells),
            "measured_share": least_measured(series.cells.values()),
            "cells": len(series.cells),
            "runs": trend.runs,
            "left_out": trend.left_out,
            "failed": series.failed,
            "unfinished": series.unfinished,
            **kind.columns,
        }
        for names, value in series.traits.items():
            for name in set(names.split(NAME_JOINER)) - set(kind._fields):
                row[f"setting.{name}" if name in _COLUMNS else name] = value
        rows.append(row)
    return frame(rows, _COLUMNS)
