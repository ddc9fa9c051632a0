"""Who earns what in a step of the coordination game (section 2 of the gist paper).

An agent's reward is the mean over the games that it was in.
"""

import numpy as np

from conv_envs.jit import helper, index, per_agent_unchecked, per_agent_with_scratch

UNANIMOUS, QUORATE, DIVIDED = 1.0, 0.5, -1.0


@per_agent_unchecked
def bilateral(
    first: int, last: int, offsets: np.ndarray, neighbours: np.ndarray, actions: np.ndarray,
    initiators: np.ndarray, matrix: np.ndarray, rewards: np.ndarray, played: np.ndarray,
) -> None:  # fmt: skip
    """An initiator plays each neighbour, so adjacent initiators play twice."""
    for i in range(first, last):
        payoff_against, total, games = matrix[actions[i]], 0.0, 0
        for neighbour in neighbours[offsets[i] : offsets[i + 1]]:
            j = index(neighbour)
            meetings = int(initiators[i]) + int(initiators[j])
            total += meetings * payoff_against[index(actions[j])]
            games += meetings
        rewards[i], played[i] = total / max(games, 1), games > 0


@per_agent_unchecked
def bilateral_of_all(
    first: int, last: int, actions: np.ndarray, using: np.ndarray, matrix: np.ndarray,
    rewards: np.ndarray, played: np.ndarray,
) -> None:  # fmt: skip
    """When everybody initiates, all edges weigh the same, and the neighbours' counts suffice."""
    for i in range(first, last):
        payoff_against, around, total, games = matrix[actions[i]], using[i], 0.0, 0
        for action in range(len(around)):
            total += around[action] * payoff_against[action]
            games += around[action]
        rewards[i], played[i] = total / max(games, 1), games > 0


@per_agent_unchecked
def bilateral_by_edge(
    first: int, last: int, offsets: np.ndarray, neighbours: np.ndarray, actions: np.ndarray,
    initiators: np.ndarray, matrix: np.ndarray, payoffs: np.ndarray, shared: np.ndarray,
) -> None:  # fmt: skip
    for i in range(first, last):
        for edge in range(offsets[i], offsets[i + 1]):
            j = neighbours[edge]
            if initiators[i] or initiators[j]:
                payoffs[edge], shared[edge] = matrix[actions[i], actions[j]], True


@per_agent_unchecked
def settle_groups(
    first: int, last: int, offsets: np.ndarray, neighbours: np.ndarray, actions: np.ndarray,
    initiators: np.ndarray, using: np.ndarray, quorum: float, minority_payoff: float,
    outcomes: np.ndarray,
) -> None:  # fmt: skip
    """Each initiator's one game with all its neighbours.

    An outcome is (the commonest action, the payoff for playing it, the payoff for the rest).
    """
    for host in range(first, last):
        if not initiators[host]:
            continue
        players, commonest, most = offsets[host + 1] - offsets[host] + 1, 0, 0
        for action in range(using.shape[1]):
            count = using[host, action] + (action == actions[host])
            if count > most:
                commonest, most = action, count
        if most == players:
            inside, outside = UNANIMOUS, UNANIMOUS
        elif most / players >= quorum:
            inside, outside = QUORATE, minority_payoff
        else:
            inside, outside = DIVIDED, DIVIDED
        outcomes[host, 0], outcomes[host, 1], outcomes[host, 2] = commonest, inside, outside


@helper
def _payoff(outcome: np.ndarray, action: int) -> float:
    return outcome[1 + (action != outcome[0])]


@per_agent_unchecked
def multilateral(
    first: int, last: int, offsets: np.ndarray, neighbours: np.ndarray, actions: np.ndarray,
    initiators: np.ndarray, outcomes: np.ndarray, rewards: np.ndarray, played: np.ndarray,
) -> None:  # fmt: skip
    for i in range(first, last):
        games = int(initiators[i] and offsets[i + 1] > offsets[i])
        total = games * _payoff(outcomes[i], actions[i])
        for neighbour in neighbours[offsets[i] : offsets[i + 1]]:
            host = index(neighbour)
            total += initiators[host] * _payoff(outcomes[host], actions[i])
            games += initiators[host]
        rewards[i], played[i] = total / max(games, 1), games > 0


@per_agent_with_scratch
def multilateral_by_edge(
    first: int, last: int, offsets: np.ndarray, neighbours: np.ndarray, actions: np.ndarray,
    initiators: np.ndarray, outcomes: np.ndarray, payoffs: np.ndarray, shared: np.ndarray,
) -> None:  # fmt: skip
    """Two neighbours share the games that either of them, or a common neighbour, hosts."""
    total: np.ndarray = np.zeros(len(actions))
    games: np.ndarray = np.zeros(len(actions), np.int64)
    for i in range(first, last):
        around = neighbours[offsets[i] : offsets[i + 1]]
        for j in around:
            games[j] = initiators[i]
            total[j] = initiators[i] * _payoff(outcomes[i], actions[i])
        for host in around:
            if initiators[host]:
                payoff = _payoff(outcomes[host], actions[i])
                total[host] += payoff
                games[host] += 1
                for edge in range(offsets[host], offsets[host + 1]):
                    total[neighbours[edge]] += payoff
                    games[neighbours[edge]] += 1
        for edge in range(offsets[i], offsets[i + 1]):
            j = neighbours[edge]
            payoffs[edge], shared[edge] = total[j] / max(games[j], 1), games[j] > 0
