"""The chances with which the functions of `choice.py` choose, for a `probabilities` rule.

Each writes into `chances`, which may be the very row that it reads.
"""

import math

import numpy as np

from conv_envs.jit import helper, kernel
from conv_envs.jit.rows import highest
from conv_envs.validation import InputError


@helper
def best_chances(chances: np.ndarray, values: np.ndarray, mask: np.ndarray) -> None:
    """Set `chances` to those of `best`: equal among the allowed actions of highest value.

    Args:
        chances: the row to fill in.
        values: one for each action.
        mask: 1 where an action is allowed.
    """
    top = highest(values, mask)
    for action in range(len(chances)):
        chances[action] = values[action] == top
    if not in_proportion_chances(chances, chances, mask):
        raise InputError("no action to choose: every allowed value is NaN, or the mask allows none")


@helper
def epsilon_greedy_chances(
    chances: np.ndarray, values: np.ndarray, mask: np.ndarray, epsilon: float
) -> None:
    """Set `chances` to those of `epsilon_greedy`.

    Args:
        chances: the row to fill in.
        values: one for each action.
        mask: 1 where an action is allowed.
        epsilon: the chance of exploring.
    """
    best_chances(chances, values, mask)
    add_exploration(chances, mask, epsilon)


@helper
def softmax_chances(
    chances: np.ndarray, values: np.ndarray, mask: np.ndarray, temperature: float
) -> None:
    """Set the allowed actions' `chances` in proportion to exp(value / temperature).

    Args:
        chances: the row to fill in.
        values: one for each action.
        mask: 1 where an action is allowed.
        temperature: 0 gives the `best_chances`.
    """
    if temperature == 0:
        best_chances(chances, values, mask)
        return
    top = np.float64(highest(values, mask))
    for action in range(len(chances)):
        chances[action] = math.exp((values[action] - top) / temperature) if mask[action] else 0.0
    in_proportion_chances(chances, chances, mask)


@helper
def any_allowed_chances(chances: np.ndarray, mask: np.ndarray) -> None:
    """Set `chances` to those of `any_allowed`."""
    in_proportion_chances(chances, mask, mask)


@helper
def in_proportion_chances(chances: np.ndarray, weights: np.ndarray, mask: np.ndarray) -> bool:
    """Set `chances` to those of `in_proportion`, and return whether any action has weight."""
    total = 0.0
    for action in range(len(chances)):
        total += weights[action] if mask[action] else 0.0
    for action in range(len(chances)):
        chances[action] = weights[action] / total if mask[action] and total > 0 else 0.0
    return total > 0


@helper
def add_exploration(chances: np.ndarray, mask: np.ndarray, epsilon: float) -> None:
    """Spread the share `epsilon` of the chances evenly over the allowed actions."""
    allowed = 0
    for flag in mask:
        allowed += flag != 0
    for action in range(len(chances)):
        chances[action] = (1 - epsilon) * chances[action] + epsilon * (mask[action] != 0) / allowed


@kernel
def population_chances(
    values: np.ndarray, mask: np.ndarray, temperature: float, epsilon: float
) -> np.ndarray:
    """Return every agent's `softmax_chances`, with exploration: (agents, actions)."""
    chances = np.empty(values.shape)
    for i in range(len(values)):
        softmax_chances(chances[i], values[i], mask[i], temperature)
        add_exploration(chances[i], mask[i], epsilon)
    return chances
