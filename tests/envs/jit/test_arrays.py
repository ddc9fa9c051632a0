"""Copying arrays in compiled code."""

import numba
import numpy as np
import pytest

from conv_envs.jit.arrays import copy_into


@numba.njit
def copy(source, target):
    copy_into(source, target)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (np.float32([1, 2]), [1, 2, 0, 0]),
        (np.float32([1, 2, 3, 4, 5]), [1, 2, 3, 0]),
        (np.float32([]), [0, 0, 0, 0]),
        (np.float64([1, 2, 3]), [1, 2, 3, 0]),
        (np.float32([1, 2, 3, 4, 5])[::2], [1, 3, 5, 0]),
    ],
)
def test_it_copies_as_many_entries_as_both_have(source, expected):
    room = np.zeros(4, np.float32)
    copy(source, room[:3])
    assert room.tolist() == expected
