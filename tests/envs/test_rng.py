"""The random numbers of kernels, and the splitting of seeds."""

import numpy as np
import pytest
from reference.support import assert_as_likely, assert_drawn_from
from scipy import stats

from conv_envs.jit import kernel
from conv_envs.rng import Purpose, Stream, draw, generator, next_bits, normal, randint, uniform

TICK = 2**61 + 12345


@kernel
def sample(first_tick, ticks, agents):
    """Planes of uniform, normal, randint(7) and the next decision's uniform, by tick and agent."""
    planes = np.empty((4, ticks, agents))
    for tick in range(ticks):
        for agent in range(agents):
            bits = draw(first_tick + tick, agent)
            planes[0, tick, agent] = uniform(bits)
            planes[1, tick, agent] = normal(bits)
            planes[2, tick, agent] = randint(bits, 7)
            planes[3, tick, agent] = uniform(next_bits(bits))
    return planes


@pytest.fixture(scope="module")
def planes():
    return sample(TICK, 1000, 2000)


def test_uniform_numbers_are_uniform_and_never_repeat(planes):
    numbers = planes[0, :200].ravel()
    assert stats.kstest(numbers, "uniform").pvalue > 1e-3
    assert len(np.unique(numbers)) == len(numbers)


def test_randint_is_uniform(planes):
    assert_drawn_from(planes[2].astype(int), [1 / 7] * 7)


def test_the_extreme_bits_stay_in_range():
    lowest, highest = np.uint64(0), np.uint64(2**64 - 1)
    assert uniform(lowest) == 0 and uniform(highest) < 1
    assert (randint(lowest, 2**31 - 1), randint(highest, 2**31 - 1)) == (0, 2**31 - 2)


def test_draws_are_independent_across_ticks_agents_and_decisions(planes):
    first, second = (planes[[0, 3]] * 16).astype(int)
    for one, other in [
        (first[::2], first[1::2]),
        (first[:, ::2], first[:, 1::2]),
        (first[::2, 1:], first[1::2, :-1]),
        (first, second),
        (first[:, 1:], second[:, :-1]),
    ]:
        assert_drawn_from(16 * one + other, [1 / 256] * 256)


def test_the_ziggurat_is_normal(planes):
    cells = (stats.norm.cdf(planes[1]) * 1000).astype(int)
    assert_drawn_from(cells, [1 / 1000] * 1000)
    assert planes[1].var() == pytest.approx(1, abs=0.004)


@pytest.mark.parametrize("side", [1, -1])
def test_the_ziggurats_tails_are_normal(planes, side):
    numbers = side * planes[1].ravel()
    for edge in (3, 3.66):  # the second is past the last layer
        tail = numbers[numbers > edge]
        assert_as_likely(len(tail), np.full(len(numbers), stats.norm.sf(edge)))
        assert stats.kstest(tail, stats.truncnorm(edge, np.inf).cdf).pvalue > 1e-3


def test_one_seed_gives_each_purpose_and_branch_a_stream_of_its_own():
    def ticks():
        return [Stream(generator(0, use, branch)).tick() for use in Purpose for branch in range(3)]

    assert ticks() == ticks()
    assert np.diff(sorted(ticks())).min() > 2**40  # no run is long enough to reach the next
