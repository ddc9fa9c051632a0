"""Statistics of times that some runs never reach. Every interval is a 95% interval.

A few runs in a hundred may stall, and a small sample often has none of them. So nothing here
assumes that the runs are normally distributed, or that those seen show how far the rest can stray.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from conv_envs.validation import InputError

TAIL = 0.025  # the chance left out on each side of an interval
MIN_RUNS = 6  # with fewer, all runs fall on one side of the true median over 5% of the time
MIN_RUNS_WITH_OWN_LIMITS = 20  # for a test of runs that are censored at different times
DRAWS = 9_999  # for each interval or p-value that is found by simulation
NORMAL_FROM = 200  # runs that differ from the rest, before the log-rank statistic is near normal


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

    def counts(self, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How many runs were still going at each of these times, and how many arrived then."""
        ends, arrivals = np.sort(self.time), np.sort(self.time[self.reached])
        at_risk = len(self) - np.searchsorted(ends, at)
        arrived = np.searchsorted(arrivals, at, side="right") - np.searchsorted(arrivals, at)
        return at_risk.astype(float), arrived.astype(float)  # products of these overflow integers

    @cached_property
    def curve(self) -> Curve:
        """The Kaplan-Meier share of runs that have reached the goal, with a beta product band.

        That is the band of Fay, Brittain and Proschan (2013), by their method of moments. Until a
        run is censored it is the exact binomial interval.
        """
        time = np.unique(self.time)
        at_risk, arrived = self.counts(time)
        left = at_risk - arrived
        # The share still going is at most a product of Beta(left + 1, arrived) variables.
        mean = np.cumprod((left + 1) / (at_risk + 1))
        log_spread = np.cumsum(np.log1p(arrived / ((left + 1) * (at_risk + 2))))
        most = _beta_quantile(1 - TAIL, mean, mean**2 * np.expm1(log_spread))
        # It is at least what it would be if one more run were just about to arrive.
        going = np.append(at_risk[1:], left[-1])
        mean = mean * going / (going + 1)
        log_spread += np.log1p(1 / np.maximum(1, going * (going + 2)))
        least = _beta_quantile(TAIL, mean, mean**2 * np.expm1(log_spread))
        return Curve(time, 1 - np.cumprod(left / at_risk), 1 - most, 1 - least)


def _beta_quantile(level: float, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """A quantile of the beta distribution that has this mean and variance."""
    with np.errstate(divide="ignore", invalid="ignore"):
        size = mean * (1 - mean) / variance - 1
        quantile = special.betaincinv(mean * size, (1 - mean) * size, level)
    return np.where(variance > 0, quantile, mean)


def share(successes: int, trials: int) -> Estimate:
    """A share with its exact (Clopper-Pearson) interval."""
    if not trials:
        return Estimate()
    failures = trials - successes
    low = special.betaincinv(successes, failures + 1, TAIL) if successes else 0
    high = special.betaincinv(successes + 1, failures, 1 - TAIL) if failures else 1
    return Estimate(successes / trials, float(low), float(high))


def mean(values: ArrayLike, most: float = math.inf) -> Estimate:
    """The mean of the values that aren't NaN, which lie between 0 and `most`.

    Without a finite `most` there is no interval, since one unseen run could outweigh all the rest.
    """
    known = np.asarray(values, dtype=float)
    known = known[~np.isnan(known)]
    if not len(known):
        return Estimate()
    if len(known) < MIN_RUNS or math.isinf(most):
        return Estimate(float(known.mean()))
    return Estimate(float(known.mean()), *map(float, mean_interval(known, most)))


def mean_interval(values: np.ndarray, most: float) -> tuple[np.ndarray, np.ndarray]:
    """Gaffke's interval for the mean along the first axis, of values between 0 and `most`.

    Each end adds one run at that extreme, and is a quantile of the mean under uniformly random
    weights, which we approximate by a beta distribution. For values of 0 and 1 it is `share`'s.
    """

    def end(extreme: float, level: float) -> np.ndarray:
        runs = np.concatenate([values, np.full_like(values[:1], extreme, dtype=float)])
        bottom, span = runs.min(axis=0), np.ptp(runs, axis=0)
        scaled = (runs - bottom) / np.where(span > 0, span, 1)
        variance = scaled.var(axis=0) / (len(runs) + 1)
        return bottom + span * _beta_quantile(level, scaled.mean(axis=0), variance)

    return end(0, TAIL), end(most, 1 - TAIL)


def converged_share(times: Times) -> Estimate:
    return share(int(times.reached.sum()), len(times))


def converged_mean(times: Times) -> Estimate:
    """The mean that papers print. It leaves out censored runs, so it flatters a slow learner."""
    return mean(times.time[times.reached], most=float(times.limit.max(initial=0)))


def restricted_mean(times: Times) -> Estimate:
    """The mean of min(time, limit): the area above the curve, up to the smallest limit."""
    if not len(times):
        return Estimate()
    horizon = float(times.limit.min())
    return mean(np.minimum(times.time, horizon), most=horizon)


def median(times: Times) -> Estimate:
    """The Kaplan-Meier median, with the times at which the band crosses one half as its interval.

    With one limit for all runs, that is the exact interval between two of the sorted times. A value
    or upper end of None lies past the limit.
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
    """A product of medians over another, with the interval that melds the medians' exact ones.

    A median past its limit may be anything from that limit up. The value is then None, and the
    interval takes the worst case at each end, so it may reach 0 or infinity.
    """
    samples = [*above, *below]
    medians = np.array([median(times).value for times in samples], dtype=float)
    if not all(map(len, samples)) or (medians == 0).any():  # no time is a multiple of 0
        return Estimate()
    ratio = medians[: len(above)].prod() / medians[len(above) :].prod()
    value = None if np.isnan(ratio) else float(ratio)
    if min(map(len, samples)) < MIN_RUNS:
        return Estimate(value)
    rng = np.random.default_rng(seed)
    bounds = np.array(
        [_median_bounds(t.time, np.where(t.reached, t.time, np.inf), rng) for t in samples]
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        least, most = bounds[: len(above)].prod(axis=0) / bounds[len(above) :].prod(axis=0)[::-1]
    least[np.isnan(least)], most[np.isnan(most)] = 0, np.inf
    return Estimate(value, *_ends(least, most))


def median_difference(first: np.ndarray, second: np.ndarray, seed: int = 0) -> Estimate:
    """The median of `first` less that of `second`, with an interval like `median_ratio`'s."""
    if not len(first) or not len(second):
        return Estimate()
    value = float(np.median(first) - np.median(second))
    if min(len(first), len(second)) < MIN_RUNS:
        return Estimate(value)
    rng = np.random.default_rng(seed)
    least, most = _median_bounds(first, first, rng) - _median_bounds(second, second, rng)[::-1]
    return Estimate(value, *_ends(least, most))


def _median_bounds(least: np.ndarray, most: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draws of the two runs between which the true median lies, given what each run could be.

    The number of runs below the true median is binomial, whatever their distribution. Combining
    such draws gives the melded interval of Fay, Proschan and Brittain (2015). We stop at the
    first and last run, which MIN_RUNS allows.
    """
    below = rng.binomial(len(least), 0.5, DRAWS)
    lower, upper = np.clip([below - 1, below], 0, len(least) - 1)
    return np.array([np.sort(least)[lower], np.sort(most)[upper]])


def _ends(least: np.ndarray, most: np.ndarray) -> tuple[float, float]:
    low = np.quantile(least, TAIL, method="lower")
    return float(low), float(np.quantile(most, 1 - TAIL, method="higher"))


def log_rank(first: Times, second: Times, seed: int = 0) -> float | None:
    """The two-sided log-rank p-value, or None where the runs allow no comparison.

    The usual normal approximation gives too small a p-value for few runs, and for many of which
    nearly all tie or are censored. There the p-value is no less than the permutation test's.
    """
    smaller = min(len(first), len(second))
    if smaller < MIN_RUNS:
        return None
    horizon = min(first.limit.max(), second.limit.max())  # past it, only one side was watched
    time, reached = np.r_[first.time, second.time], np.r_[first.reached, second.reached]
    both = Times.of(np.where(reached & (time <= horizon), time, np.nan), np.minimum(time, horizon))
    if smaller < MIN_RUNS_WITH_OWN_LIMITS and (both.time[~both.reached] < horizon).any():
        return None  # such runs can't be swapped between the sides, as a permutation test needs
    at, place = np.unique(both.time, return_inverse=True)
    at_risk, arrived = both.counts(at)
    of_first = first.counts(at)[0] / at_risk
    ties = (at_risk - arrived) / np.maximum(1, at_risk - 1)
    variance = np.sum(arrived * of_first * (1 - of_first) * ties)
    if not variance:
        return None
    scores = both.reached - np.cumsum(arrived / at_risk)[place]  # a run's arrivals, less expected
    own = scores[: len(first)] if len(first) == smaller else scores[len(first) :]
    p_value = math.erfc(abs(own.sum()) / math.sqrt(2 * variance))
    commonest = np.unique(scores, return_counts=True)[1].max()
    if smaller * (1 - commonest / len(both)) >= NORMAL_FROM:
        return p_value
    return max(p_value, _permutation_p(own, scores, np.random.default_rng(seed)))


def _permutation_p(own: np.ndarray, scores: np.ndarray, rng: np.random.Generator) -> float:
    """How often as many of all the `scores`, picked at random, have as extreme a sum as `own`."""
    # Whole numbers tie exactly, and take a few hundred values however many runs there are.
    own, scores = np.round(50 * own).astype(int), np.round(50 * scores).astype(int)
    values, counts = np.unique(scores, return_counts=True)
    quicker: Literal["count", "marginals"] = "count" if len(own) < 10 * len(values) else "marginals"
    sums = rng.multivariate_hypergeometric(counts, len(own), DRAWS, method=quicker) @ values
    expected = len(own) * scores.sum() / len(scores)
    as_extreme = np.count_nonzero(abs(sums - expected) >= abs(own.sum() - expected))
    return (1 + int(as_extreme)) / (1 + DRAWS)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's correction for making all of these tests at once."""
    tests = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, place) in enumerate(tests):
        adjusted[place] = highest = max(highest, min(1.0, p * (len(tests) - rank)))
    return adjusted
