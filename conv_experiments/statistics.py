"""Statistics of times that some runs never reach. Every interval is a 95% interval."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from conv_envs.validation import InputError

TAIL = 0.025  # the chance left out on each side of an interval
MIN_RUNS = 6  # with fewer, all runs fall on one side of the true median over 5% of the time
RESAMPLES = 10_000


class Estimate(NamedTuple):
    """A value and its interval. None stands for whatever the runs cannot tell."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


class Curve(NamedTuple):
    """Values over time, with a pointwise interval."""

    time: np.ndarray
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True, eq=False)
class Times:
    """For each run, when it reached its goal, or else the limit at which it was censored."""

    time: np.ndarray
    reached: np.ndarray
    limit: np.ndarray

    @classmethod
    def of(cls, times: Sequence[float | None] | np.ndarray, limit: ArrayLike) -> Self:
        """`times` has None or NaN for a censored run. `limit` is one number, or one a run."""
        values = np.asarray(times, dtype=float)
        limits = np.broadcast_to(np.asarray(limit, dtype=float), values.shape)
        if (values < 0).any() or not (limits >= 0).all():
            raise InputError("times and their limit should be 0 or more")
        reached = ~np.isnan(values)
        return cls(np.where(reached, values, limits), reached, limits)

    def __len__(self) -> int:
        return len(self.time)

    @property
    def censored_data(self) -> stats.CensoredData:
        return stats.CensoredData.right_censored(self.time, ~self.reached)

    @cached_property
    def curve(self) -> Curve:
        """Kaplan-Meier share of runs that have reached the goal, with Greenwood's log-log band."""
        estimate = stats.ecdf(self.censored_data).cdf
        time, value = estimate.quantiles, estimate.probabilities
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            band = estimate.confidence_interval(1 - 2 * TAIL, method="log-log")
        low, high = band.low.probabilities.copy(), band.high.probabilities.copy()
        # The band is undefined at shares of 0 and 1, where the exact binomial bound applies.
        none, every = value == 0, value == 1
        at_risk = len(self) - np.searchsorted(np.sort(self.time), time[none])
        low[none], high[none] = 0, 1 - TAIL ** (1 / at_risk)
        low[every], high[every] = TAIL ** (1 / max(1, self.reached.sum())), 1
        return Curve(time, value, low, high)


def share(successes: int, trials: int) -> Estimate:
    """A share with its exact (Clopper-Pearson) interval."""
    if not trials:
        return Estimate()
    failures = trials - successes
    low = stats.beta.ppf(TAIL, successes, failures + 1) if successes else 0
    high = stats.beta.isf(TAIL, successes + 1, failures) if failures else 1
    return Estimate(successes / trials, float(low), float(high))


def margin(deviation: ArrayLike, count: int) -> np.ndarray:
    """Half the width of Student's interval for a mean of `count` values."""
    return stats.t.isf(TAIL, count - 1) * np.asarray(deviation) / math.sqrt(count)


def mean(values: ArrayLike, least: float = 0, most: float = math.inf) -> Estimate:
    """The mean of the values that aren't NaN, with Student's interval cut to [least, most]."""
    known = np.asarray(values, dtype=float)
    known = known[~np.isnan(known)]
    if len(known) < 2:
        return Estimate(float(known[0]) if len(known) else None)
    centre, width = float(known.mean()), float(margin(known.std(ddof=1), len(known)))
    return Estimate(centre, max(least, centre - width), min(most, centre + width))


def converged_share(times: Times) -> Estimate:
    return share(int(times.reached.sum()), len(times))


def converged_mean(times: Times) -> Estimate:
    """The mean that papers print. It leaves out censored runs, so it flatters a slow learner."""
    return mean(times.time[times.reached])


def restricted_mean(times: Times) -> Estimate:
    """The mean of min(time, limit): the area above the curve, up to the smallest limit."""
    if not len(times):
        return Estimate()
    horizon = float(times.limit.min())
    if not times.reached.any():
        return Estimate(horizon)
    return mean(np.minimum(times.time, horizon), most=horizon)


def median(times: Times) -> Estimate:
    """The Kaplan-Meier median, with the times at which the band crosses one half as its interval.

    That is Brookmeyer and Crowley's interval. A value or upper end of None lies past the limit.
    """
    if not len(times):
        return Estimate()
    curve = times.curve

    def first(crossed: np.ndarray) -> float | None:
        return float(curve.time[crossed.argmax()]) if crossed.any() else None

    at, past = first(curve.value > 0.5 - 1e-10), first(curve.value > 0.5 + 1e-10)
    value = at if at is None or past is None else (at + past) / 2
    if len(times) < MIN_RUNS:
        return Estimate(value)
    low = first(curve.high >= 0.5)
    return Estimate(value, float(curve.time[-1]) if low is None else low, first(curve.low > 0.5))


def speed_up(baseline: Times, other: Times, seed: int = 0) -> Estimate:
    """How many times sooner `other` converges than `baseline`: the ratio of their medians."""
    return median_ratio([baseline], [other], seed)


def median_ratio(above: Sequence[Times], below: Sequence[Times], seed: int = 0) -> Estimate:
    """A product of medians over another, with a percentile bootstrap interval.

    A median past its limit may be anything from that limit up. The value is then None, and the
    interval takes the worst case at each end, so it may reach 0 or infinity.
    """
    samples = [*above, *below]
    if not all(map(len, samples)):
        return Estimate()
    rng = np.random.default_rng(seed)
    medians = [median(times).value for times in samples]
    values = np.array(medians, dtype=float)
    bounds = np.array([_resampled_medians(times, rng) for times in samples])
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = values[: len(above)].prod() / values[len(above) :].prod()
        least, most = bounds[: len(above)].prod(axis=0) / bounds[len(above) :].prod(axis=0)[::-1]
    value = None if np.isnan(ratio) else float(ratio)
    if min(map(len, samples)) < MIN_RUNS:
        return Estimate(value)
    low = np.quantile(np.where(np.isnan(least), 0, least), TAIL, method="lower")
    high = np.quantile(np.where(np.isnan(most), np.inf, most), 1 - TAIL, method="higher")
    return Estimate(value, float(low), float(high))


def _resampled_medians(times: Times, rng: np.random.Generator) -> np.ndarray:
    """The least and the most that the median of each bootstrap resample could be."""
    count = len(times)
    # The middle two of `count` uniform draws have a known law, so no resample need be built.
    rank = (count + 1) // 2
    lower = rng.beta(rank, count - rank + 1, RESAMPLES)
    upper = lower if count % 2 else lower + (1 - lower) * rng.beta(1, count - rank, RESAMPLES)
    middle = np.minimum((np.array([lower, upper]) * count).astype(int), count - 1)
    cases = np.sort([times.time, np.where(times.reached, times.time, np.inf)])
    return cases[:, middle].mean(axis=1)


def log_rank(first: Times, second: Times) -> float | None:
    """The two-sided log-rank p-value, or None where the runs allow no comparison."""
    if min(len(first), len(second)) < 2 or not (first.reached.any() or second.reached.any()):
        return None
    with np.errstate(divide="ignore", invalid="ignore"):
        p_value = float(stats.logrank(first.censored_data, second.censored_data).pvalue)
    return None if math.isnan(p_value) else p_value


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's correction for making all of these tests at once."""
    tests = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, place) in enumerate(tests):
        adjusted[place] = highest = max(highest, min(1.0, p * (len(tests) - rank)))
    return adjusted
