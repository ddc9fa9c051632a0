"""The statistics, on data with known answers."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conv_envs.validation import InputError
from conv_experiments import statistics
from conv_experiments.statistics import Estimate, Times

# Weeks of remission in Freireich et al. (1963), the textbook example of survival analysis.
PLACEBO = Times.of([1, 1, 2, 2, 3, 4, 4, 5, 5, 8, 8, 8, 8, 11, 11, 12, 12, 15, 17, 22, 23], 35)
TREATED = Times.of(
    [6, 6, 6, 7, 10, 13, 16, 22, 23] + [None] * 12,
    [35] * 9 + [6, 9, 10, 11, 17, 19, 20, 25, 32, 32, 34, 35],
)
CENSORED = Times.of([None] * 10, 100)

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)
samples = st.lists(st.none() | st.integers(0, 100), min_size=1, max_size=30)


def test_textbook_curve_and_medians():
    curve = TREATED.curve
    at_23 = curve.time == 23
    surviving = [1 - part[at_23][0] for part in (curve.value, curve.high, curve.low)]
    assert surviving == pytest.approx([0.448, 0.188, 0.680], abs=1e-3)
    assert statistics.median(TREATED) == (23, 13, None)
    assert statistics.median(PLACEBO) == (8, 4, 11)


def test_textbook_log_rank():
    assert statistics.log_rank(PLACEBO, TREATED) == pytest.approx(4.17e-5, rel=0.01)


def test_the_three_averages_of_a_censored_cell():
    times = Times.of([10, 20, 30, None, None], 100)
    assert statistics.converged_share(times) == pytest.approx((0.6, 0.1466, 0.9473), abs=1e-4)
    assert statistics.median(times).value == 30
    assert statistics.restricted_mean(times).value == 52
    assert statistics.converged_mean(times) == pytest.approx((20, 0, 44.84), abs=0.01)


def test_all_censored():
    assert statistics.converged_share(CENSORED) == pytest.approx((0, 0, 0.3085), abs=1e-4)
    assert statistics.median(CENSORED) == (None, 100, None)
    assert statistics.restricted_mean(CENSORED) == (100, None, None)
    assert statistics.converged_mean(CENSORED) == Estimate()
    assert statistics.log_rank(CENSORED, CENSORED) is None
    assert statistics.speed_up(CENSORED, CENSORED) == (None, 0, math.inf)


def test_a_single_run_has_a_value_and_no_interval():
    one = Times.of([7], 100)
    for average in (statistics.median, statistics.restricted_mean, statistics.converged_mean):
        assert average(one) == (7, None, None)
    assert statistics.speed_up(Times.of([21], 100), one) == (3, None, None)
    assert statistics.log_rank(Times.of([21], 100), one) is None


def test_no_runs():
    none = Times.of([], 100)
    for figure in (statistics.median, statistics.restricted_mean, statistics.converged_share):
        assert figure(none) == Estimate()
    assert statistics.speed_up(none, PLACEBO) == Estimate()


def test_runs_that_all_tie():
    tied = Times.of([4] * 20, 100)
    assert statistics.median(tied) == (4, 4, 4)
    assert statistics.speed_up(tied, tied) == (1, 1, 1)
    assert statistics.log_rank(tied, tied) is None


def test_a_censored_median_bounds_the_speed_up_from_one_side():
    fast = Times.of([10] * 10, 100)
    assert statistics.speed_up(CENSORED, fast) == (None, 10, math.inf)
    assert statistics.speed_up(fast, CENSORED) == (None, 0, 0.1)


def test_negative_times_are_refused():
    with pytest.raises(InputError, match="0 or more"):
        Times.of([-1], 10)


@pytest.mark.parametrize("count", [15, 40])
def test_speed_up_agrees_with_a_plain_bootstrap(count):
    rng = np.random.default_rng(0)
    slow, fast = rng.gamma(9, 30, count), rng.gamma(9, 10, count)
    slow_medians, fast_medians = (
        np.median(rng.choice(sample, (20_000, count)), axis=1) for sample in (slow, fast)
    )
    plain = np.quantile(slow_medians / fast_medians, [0.025, 0.975])
    ratio = statistics.speed_up(Times.of(slow, 1e6), Times.of(fast, 1e6))
    assert ratio == pytest.approx((np.median(slow) / np.median(fast), *plain), rel=0.02)
    assert ratio == statistics.speed_up(Times.of(slow, 1e6), Times.of(fast, 1e6))


def test_intervals_cover_the_truth():
    rng = np.random.default_rng(1)

    def draw(scale):
        times = rng.exponential(scale, 30)
        return Times.of(np.where(times <= 200, times, np.nan), 200)

    covered = []
    for _ in range(200):
        slow, fast = draw(100), draw(50)
        truths = [
            (statistics.median(slow), 100 * math.log(2)),
            (statistics.restricted_mean(slow), 100 * (1 - math.exp(-2))),
            (statistics.speed_up(slow, fast), 2),
        ]
        covered.append([low <= truth <= (high or math.inf) for (_, low, high), truth in truths])
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 3, abs=0.04)


def test_holm():
    assert statistics.holm([0.04, None, 0.01, 0.03]) == [0.06, None, 0.03, 0.06]


@quick
@given(samples)
def test_median_is_the_plain_one_where_that_is_known(values):
    plain = np.median([math.inf if value is None else value for value in values])
    value, low, high = statistics.median(Times.of(values, 100))
    if plain < math.inf:
        assert value == plain
        assert (low or 0) <= value <= (math.inf if high is None else high)
    elif values.count(None) > len(values) / 2:
        assert value is None


@quick
@given(samples)
def test_restricted_mean_is_the_area_above_the_curve(values):
    times = Times.of(values, 100)
    widths = np.diff([0, *times.curve.time, 100])
    area = widths @ (1 - np.append(0, times.curve.value))
    assert statistics.restricted_mean(times).value == pytest.approx(area)
