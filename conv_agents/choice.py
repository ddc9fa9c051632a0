"""Choosing an action: masks, ties and exploration, for every compiled learner."""

import numpy as np

from conv_envs import lanes
from conv_envs.chance import again, below, draw, uniform
from conv_envs.jit import helper, index, per_agent
from conv_envs.prefetch import fetch_ahead
from conv_envs.validation import InputError


@helper
def _allowed_values(values: np.ndarray, mask: np.ndarray | None, start: int) -> object:
    row = lanes.load(values, start, np.nan)
    if mask is None:
        return row
    return lanes.where(lanes.load(mask, start, 0), row)


@helper
def _nth_bit(bits: int, n: int) -> int:
    for _ in range(n):
        bits &= bits - 1
    return lanes.lowest_bit(bits)


@helper
def any_equal(values: np.ndarray, mask: np.ndarray | None, value: float, bits: np.uint64) -> int:
    """An allowed action that has this value, at random; -1 if there is none."""
    if len(values) <= lanes.WIDTH:
        ties = lanes.positions(_allowed_values(values, mask, 0), value)
        if lanes.count_bits(ties) == 1:
            return lanes.lowest_bit(ties)
        return _nth_bit(ties, below(bits, lanes.count_bits(ties))) if ties else -1
    n_ties = 0
    for start in range(0, len(values), lanes.WIDTH):
        n_ties += lanes.count_bits(lanes.positions(_allowed_values(values, mask, start), value))
    pick = below(bits, n_ties)
    for start in range(0, len(values), lanes.WIDTH):
        ties = lanes.positions(_allowed_values(values, mask, start), value)
        if pick < lanes.count_bits(ties):
            return start + _nth_bit(ties, pick)
        pick -= lanes.count_bits(ties)
    return -1


@helper
def best(values: np.ndarray, mask: np.ndarray | None, bits: np.uint64) -> int:
    """The allowed action of highest value; with no mask all are allowed. Ties go at random."""
    top = lanes.largest(_allowed_values(values, mask, 0))
    for start in range(lanes.WIDTH, len(values), lanes.WIDTH):
        top = max(top, lanes.largest(_allowed_values(values, mask, start)))
    action = any_equal(values, mask, top, bits)
    if action < 0:
        raise InputError("no action to choose: every allowed value is NaN, or the mask allows none")
    return action


@helper
def any_allowed(mask: np.ndarray, bits: np.uint64) -> int:
    """An allowed action, uniformly."""
    return any_equal(mask, None, 1, bits)


@helper
def epsilon_greedy(values: np.ndarray, mask: np.ndarray, epsilon: float, bits: np.uint64) -> int:
    """Equation 6 of the lexicon paper."""
    if uniform(bits) < epsilon:
        return any_allowed(mask, again(bits))
    return best(values, mask, again(bits))


@per_agent
def choose(
    first: int, last: int, tick: int, q: np.ndarray, concept: np.ndarray, mask: np.ndarray,
    epsilon: float, actions: np.ndarray,
) -> None:  # fmt: skip
    for i in range(first, last):
        fetch_ahead(q, concept, i)
        actions[i] = epsilon_greedy(q[i, index(concept[i])], mask[i], epsilon, draw(tick, i))


def greedy_policy(q: np.ndarray, tick: int) -> np.ndarray:
    """Each agent's best action for each concept."""
    policy = np.empty(q.shape[:2], np.int32)
    _greedy_policy(len(q), tick, q, policy)
    return policy


@per_agent
def _greedy_policy(first: int, last: int, tick: int, q: np.ndarray, policy: np.ndarray) -> None:
    n_concepts = q.shape[1]
    for i in range(first, last):
        for s in range(n_concepts):
            policy[i, s] = best(q[i, s], None, draw(tick, i * n_concepts + s))
