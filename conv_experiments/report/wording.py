"""Numbers, estimates and settings as the tables and figures show them."""

import math
import re
from collections.abc import Callable, Iterable, Mapping

from conv_experiments.naming import measured_text
from conv_experiments.report.analysis.samples import Sample, least_measured
from conv_experiments.report.analysis.traits import NAME_JOINER, value_text
from conv_experiments.report.analysis.trends import Trend
from conv_experiments.statistics import Estimate, Times, median

NOTHING = "n/a"
UNCLEAR_NAMES = {"rewire": "share of edges rewired"}


def number(value: float | None, decimals: int | None = None) -> str:
    """Return a number to `decimals` places, or else to three figures or as a whole number."""
    if value is None:
        return NOTHING
    if math.isinf(value):
        return "∞"
    if decimals is not None:
        return f"{value:.{decimals}f}"
    return f"{value:,.0f}" if value >= 99.95 else f"{value:.3g}"


def with_interval(estimate: Estimate, decimals: int | None = None) -> str:
    """Return an estimate as "value [low, high]", or as its value if it has no interval."""
    value, low, high = (number(part, decimals) for part in estimate)
    return value if estimate.low is None else f"{value} [{low}, {high}]"


def with_open_interval(estimate: Estimate, text: Callable[[float], str]) -> str:
    """Return an estimate of which any part may be missing, with `text` for each number.

    A missing end of the interval is open.
    """
    value, low, high = (None if part is None else text(part) for part in estimate)
    if low and high:
        return f"{value or NOTHING} [{low}, {high}]"
    bound = f">{low}" if low else f"<{high}" if high else ""
    return f"{value} [{bound}]" if value and bound else value or bound or NOTHING


def median_time(times: Times) -> str:
    """Return the median of these times with its interval, and ">limit" for a part past that."""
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
    """Return a ratio of medians, or only a bound on it if one of them is past its limit."""
    value, low, high = estimate
    if value is not None:
        return with_interval(estimate)
    if low:
        return "∞" if math.isinf(low) else f">{number(low)}"
    return NOTHING if high is None or math.isinf(high) else f"<{number(high)}"


def probability(p: float | None) -> str:
    """Return a probability to three decimals, or as "<0.001"."""
    return NOTHING if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def run_count(sample: Sample) -> str:
    """Return the number of runs with an outcome, and how many failed or are still to count."""
    counts = {"failed": sample.failed, "more to come": sample.unfinished + sample.waiting}
    return f"{len(sample.runs) + sample.failed:,}{remarks(counts)}"


def out_of(count: int, runs: int, sample: Sample) -> str:
    """Return "`count` of `runs`", with the failed runs that might have belonged to those."""
    failed, measured = {"failed": sample.failed}, measured_text(sample.measured_share)
    return f"{count:,} of {runs + sample.failed:,}{remarks(failed, measured)}"


def reached(sample: Sample, times: Times | None = None) -> str:
    """Return how many of a cell's runs converged, or reached the goal of these other `times`."""
    count = (sample.time if times is None else times).reached.sum()
    apart = {"failed": sample.failed, "agreed at the start": sample.agreed}
    measured = measured_text(sample.measured_share)
    return f"{count:,} of {len(sample.runs) + sample.failed:,}{remarks(apart, measured)}"


def taken_over(sample: Sample) -> str:
    """Return how many runs were taken over, out of those in which a convention stood."""
    return out_of(sample.takeover.reached.sum(), len(sample.takeover), sample)


def won(sample: Sample) -> str:
    """Return how many runs committed agents won, out of those in which no convention stood."""
    return out_of(sample.won, len(sample.unopposed), sample)


def remarks(counts: dict[str, int], last: str = "") -> str:
    """Return the counts that aren't 0, and a `last` remark, in brackets after a space."""
    parts = [f"{count:,} {what}" for what, count in counts.items() if count]
    parts += [last] if last else []
    return f" ({', '.join(parts)})" if parts else ""


def least_measured_text(samples: Iterable[Sample]) -> str:
    """Return how few agents any of these cells measured, or "" if they measured all."""
    text = measured_text(least_measured(samples))
    return text and f"as few as {text}"


def measured_note(samples: Iterable[Sample]) -> str:
    """Return a sentence to end a figure's caption, or "" if these cells measured all agents."""
    text = least_measured_text(samples)
    return text and f" Some cells leave agents out, with {text}."


def metric(sample: Sample, name: str) -> str:
    """Return a cell's mean of the game's metric of this name."""
    return number(sample.estimates[name].value, 3)


def heading(name: str) -> str:
    """Return a metric's name as a column's heading."""
    return name.replace("_", " ").capitalize()


def setting_in_words(name: str, labels: Mapping[str, str] = {}) -> str:
    """Return a setting's name as the user `labels` it, or as in "alpha of gist-q"."""
    parts = []
    for setting in name.split(NAME_JOINER):
        owner, _, own = setting.rpartition(".")
        words = UNCLEAR_NAMES.get(own) or re.sub("^n_", "number of ", own).replace("_", " ")
        parts.append(labels.get(setting, f"{words} of {owner}" if owner else words))
    return " = ".join(dict.fromkeys(parts))


def tipping_text(trend: Trend) -> str:
    """Return a tipping point with its interval.

    The ends are shares that the user chose, and so are not rounded.
    """
    return with_open_interval(
        trend.estimate,
        lambda share: f"{share:.3g}" if share == trend.estimate.value else value_text(share),
    )


def scaling_text(trend: Trend) -> str:
    """Return a scaling exponent with its interval."""
    return with_open_interval(trend.estimate, lambda slope: f"{slope:z.2f}")
