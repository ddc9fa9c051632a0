"""Numbers and estimates as the tables show them."""

import math

from conv_experiments.report.samples import Sample
from conv_experiments.statistics import Estimate, Times, median

NOTHING = "n/a"


def number(value: float | None, decimals: int | None = None) -> str:
    """To `decimals` places, or else to three figures, but never short of the whole number."""
    if value is None:
        return NOTHING
    if math.isinf(value):
        return "∞"
    if decimals is not None:
        return f"{value:.{decimals}f}"
    return f"{value:,.0f}" if value >= 99.95 else f"{value:.3g}"


def with_interval(estimate: Estimate, decimals: int | None = None) -> str:
    value, low, high = (number(part, decimals) for part in estimate)
    return value if estimate.low is None else f"{value} [{low}, {high}]"


def median_time(times: Times) -> str:
    if not len(times):
        return NOTHING
    if not times.reached.any():
        return f">{times.time.min():,.0f}"
    value, low, high = median(times)
    past = f">{times.time.max():,.0f}"
    middle, upper = (past if part is None else number(part) for part in (value, high))
    if low is None or (value is None and low == times.time.max()):
        return middle
    return f"{middle} [{number(low)}, {upper}]"


def ratio(estimate: Estimate) -> str:
    """A ratio of medians, of which only a bound is left when one of them is past its limit."""
    value, low, high = estimate
    if value is not None:
        return with_interval(estimate)
    if low:
        return "∞" if math.isinf(low) else f">{number(low)}"
    return NOTHING if high is None or math.isinf(high) else f"<{number(high)}"


def reached(times: Times) -> str:
    return f"{times.reached.sum():,}/{len(times):,}"


def p_value(p: float | None) -> str:
    return NOTHING if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def run_count(sample: Sample) -> str:
    count = f"{len(sample.runs):,}"
    return count if sample.complete else f"{count} of {sample.cell.planned:,}"


def specificity(sample: Sample) -> str:
    return number(sample.estimates["specificity"].value, 3)
