"""The chances of ties, masks and exploration, on small rows."""

import math

import numpy as np
import pytest

from conv_agents import epsilon_greedy_chances, softmax_chances
from conv_envs import InputError

MASK = np.array([1, 1, 0, 1], np.int8)


def chances_of(form, values, parameter, mask=MASK):
    row = np.array(values, float)
    form(row, row, mask, parameter)
    return row.tolist()


def test_tied_allowed_actions_share_what_exploration_leaves():
    chances = chances_of(epsilon_greedy_chances, [2, 1, 9, 2], 0.3)
    assert chances == pytest.approx([0.45, 0.1, 0, 0.45])
    assert chances_of(epsilon_greedy_chances, [math.nan, 1, 9, 0], 0.0) == [0, 1, 0, 0]
    with pytest.raises(InputError, match="no action to choose"):
        chances_of(epsilon_greedy_chances, [1, 2, 3, 4], 0.0, 0 * MASK)


def test_a_softmax_of_large_values_and_at_no_temperature():
    values = 1e4 + 2 * np.log([1, 2, 50, 5])
    assert chances_of(softmax_chances, values, 2.0) == pytest.approx([1 / 8, 2 / 8, 0, 5 / 8])
    assert chances_of(softmax_chances, values, 0.0) == [0, 0, 0, 1]
