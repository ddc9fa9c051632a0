"""Intervals cover the truth and tests hold their level, in simulations where some runs stall."""

import math

import numpy as np
import pytest

from conv_experiments import statistics
from conv_experiments.report.figures import curves
from conv_experiments.statistics import Times, medians, significance

LIMIT = 5000
STUDIES = 300
CASES = [(6, 0.06), (7, 0), (20, 0.06), (20, 0.4), (100, 0.01)]  # runs, and the share that stall


@pytest.fixture(autouse=True)
def fewer_draws(monkeypatch):
    monkeypatch.setattr(medians, "DRAWS", 499)
    monkeypatch.setattr(significance, "DRAWS", 499)


def censored(times, limit=LIMIT):
    return Times.of(np.where(times <= limit, times, np.nan), limit)


def simulate(shape, stall_rate, seed):
    """Times near 20, with ties. Half of the stalled runs end very late, and half never do."""
    rng = np.random.default_rng(seed)
    stalled = rng.choice([4000, math.inf], shape)
    return np.where(rng.random(shape) < stall_rate, stalled, np.ceil(rng.lognormal(3, 0.5, shape)))


def coverage(estimates, truth):
    return np.mean([low <= truth <= (high or math.inf) for _, low, high in estimates])


@pytest.mark.parametrize(("runs", "stall_rate"), CASES)
@pytest.mark.parametrize(
    ("estimator", "truth"),
    [
        (statistics.median, np.median),
        (statistics.converged_share, lambda times: np.mean(times <= LIMIT)),
        (statistics.restricted_mean, lambda times: np.minimum(times, LIMIT).mean()),
    ],
    ids=["median", "share", "restricted mean"],
)
def test_intervals_of_one_cell(estimator, truth, runs, stall_rate):
    estimates = [estimator(censored(times)) for times in simulate((STUDIES, runs), stall_rate, 0)]
    assert coverage(estimates, truth(simulate(200_000, stall_rate, 1))) >= 0.9


def test_the_mean_of_the_runs_that_converged():
    everyone = simulate(200_000, 0.06, 1)
    estimates = [statistics.converged_mean(censored(x)) for x in simulate((STUDIES, 20), 0.06, 0)]
    assert coverage(estimates, everyone[everyone <= LIMIT].mean()) >= 0.9


def test_students_interval_fails_these_simulations():
    times = np.minimum(simulate((STUDIES, 20), 0.06, 0), LIMIT)
    truth = np.minimum(simulate(200_000, 0.06, 1), LIMIT).mean()
    margin = 2.093 * times.std(axis=1, ddof=1) / math.sqrt(20)
    assert np.mean(abs(times.mean(axis=1) - truth) <= margin) < 0.8


@pytest.mark.parametrize(("runs", "stall_rate"), CASES)
def test_comparisons_of_medians(runs, stall_rate):
    first, second = simulate((2, STUDIES, runs), stall_rate, 0)
    steady = censored(np.full(runs, 2.0))
    half_median = np.median(simulate(200_000, stall_rate, 1)) / 2
    pairs = list(zip(first, second, strict=True))
    assert coverage((statistics.speed_up(censored(a), censored(b)) for a, b in pairs), 1) >= 0.9
    assert coverage((statistics.speed_up(censored(a), steady) for a in first), half_median) >= 0.9
    gaps = (statistics.median_difference(1 / a + 1, 1 / b) for a, b in pairs)
    assert coverage(gaps, 1) >= 0.9


@pytest.mark.parametrize(("runs", "stall_rate"), CASES)
def test_the_converged_share_is_covered_at_each_time(runs, stall_rate):
    time = np.array([0, 8, 15, 30, 100])
    shares = (simulate((200_000, 1), stall_rate, 1) <= time).mean(axis=0)
    share_covered = []
    for times in simulate((STUDIES, runs), stall_rate, 0):
        line = curves.converged_line("", censored(times), LIMIT)
        step = np.searchsorted(line.x, time, side="right") - 1
        share_covered.append((line.low[step] <= shares) & (shares <= line.high[step]))
    assert np.mean(share_covered, axis=0).min() >= 0.9


def test_the_median_of_runs_with_different_limits():
    rng = np.random.default_rng(0)
    times, limits = rng.exponential(100, (STUDIES, 15)), rng.uniform(0, 400, (STUDIES, 15))
    estimates = map(statistics.median, map(censored, times, limits))
    assert coverage(estimates, 100 * math.log(2)) >= 0.9


def false_alarms(sizes, limits, rounding=1, studies=600):
    rng = np.random.default_rng(0)

    def cell(runs, limit):
        return censored(np.ceil(rng.exponential(100, runs) / rounding) * rounding, limit)

    p_values = [statistics.log_rank(*map(cell, sizes, limits)) for _ in range(studies)]
    return np.mean([p is not None and p <= 0.05 for p in p_values])


@pytest.mark.parametrize(
    ("sizes", "limits", "rounding"),
    [
        ((3, 3), (LIMIT, LIMIT), 1),
        ((6, 6), (LIMIT, LIMIT), 1),
        ((6, 200), (LIMIT, LIMIT), 1),
        ((8, 300), (1, 1), 1),
        ((8, 300), (LIMIT, LIMIT), 450),
        ((6, 100), (30, 300), 1),
        ((300, 900), (LIMIT, LIMIT), 1),
    ],
    ids=["tiny", "small", "unequal", "nearly all censored", "nearly all tied", "limits", "large"],
)
def test_the_log_rank_test_holds_its_level(sizes, limits, rounding):
    assert false_alarms(sizes, limits, rounding) <= 0.065  # 0.05, and the simulation's own error


def test_the_normal_approximation_alone_does_not(monkeypatch):
    monkeypatch.setattr(significance, "NORMAL_FROM", 0)
    assert false_alarms((8, 300), (1, 1), studies=2000) > 0.065
