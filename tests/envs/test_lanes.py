"""The vector operations of kernels, against NumPy, on rows shorter and longer than a vector."""

import numpy as np
import pytest

from conv_envs import lanes
from conv_envs.jit import kernel

pytestmark = pytest.mark.parametrize("size", [1, 2, 10, 15, 16, 17, 32, 35])


@kernel
def calculate(row, flags, results):
    for start in range(0, len(row), lanes.WIDTH):
        values, marks = lanes.load(row, start, 0), lanes.load(flags, start, 0)
        lanes.store(results[0], start, lanes.add(values, lanes.repeat(2)))
        lanes.store(results[1], start, lanes.scale(values, 0.3))
        lanes.store(results[2], start, lanes.divide(values, 7))
        lanes.store(results[3], start, lanes.equals(values, row[0]))
        lanes.store(results[4], start, lanes.where(marks, values))


@kernel
def search(row, flags, start):
    """Among the flagged lanes: the largest value, its places as bits, how many, and the first."""
    allowed = lanes.where(lanes.load(flags, start, 0), lanes.load(row, start, 99))
    top = lanes.largest(allowed)
    places = lanes.positions(allowed, top)
    return top, places, lanes.count_bits(places), lanes.lowest_bit(places)


def rows(size):
    """Negative values with ties, amid larger ones that a load past the end would pick up."""
    rng = np.random.default_rng(size)
    for _ in range(20):
        row = np.full(size + 32, 50, np.float32)[16:-16]
        flags = np.ones(size + 32, np.int8)[16:-16]
        row[:], flags[:] = -rng.integers(1, 9, size) / 3, rng.random(size) < 0.6
        yield row, flags


def test_arithmetic(size):
    for row, flags in rows(size):
        results = np.zeros((6, size), np.float32)
        calculate(row, flags, results)
        expected = [row + 2, row * 0.3, row / 7, row == row[0], np.where(flags, row, np.nan)]
        assert np.array_equal(results, [*expected, np.zeros(size)], equal_nan=True)


def test_searching(size):
    for row, flags in rows(size):
        assert lanes.row_max(row) == row.max()
        for start in range(0, size, lanes.WIDTH):
            window = np.where(flags, row, -np.inf)[start : start + lanes.WIDTH]
            found = search(row, flags, start)
            if window.max() == -np.inf:
                assert found[1:3] == (0, 0)
                continue
            places = np.flatnonzero(window == window.max())
            assert found == (window.max(), sum(2**places), len(places), places[0])


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_a_copy_stays_inside_its_row(size, dtype):
    source, around = np.arange(1, 60, dtype=dtype), np.full(size + 32, -1, dtype)
    lanes.copy_row(source, around[16:-16])
    assert around.tolist() == [-1] * 16 + list(range(1, size + 1)) + [-1] * 16
