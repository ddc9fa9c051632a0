"""Bilateralism: an initiator plays each neighbour, so adjacent initiators play twice."""

from functools import lru_cache

import numpy as np

from conv_envs.coordination.spec import CoordinationSettings
from conv_envs.coordination.step import Step
from conv_envs.engine.observation import constant
from conv_envs.jit import index, per_agent
from conv_envs.validation import require_memory


class Bilateral:
    def __init__(self, settings: CoordinationSettings, n_agents: int) -> None:
        self.n_agents, self._matrix = n_agents, _payoff_matrix(settings.payoffs, settings.n_actions)

    @per_agent(checked=False)
    def pay(self, i: int, step: Step, rewards: np.ndarray, played: np.ndarray) -> None:
        payoff_against, total, games = self._matrix[index(step.actions[i])], 0.0, 0
        first, last = step.offsets[i], step.offsets[i + 1]
        if step.everybody_initiates and len(payoff_against) < last - first:
            # All edges weigh the same, so the neighbours' counts suffice.
            games = last - first
            for action in range(len(payoff_against)):
                total += step.neighbour_action_counts[i, action] * payoff_against[action]
        else:
            for edge in range(np.uint64(first), np.uint64(last)):
                j = index(step.neighbours[edge])
                meetings = int(step.initiators[i]) + int(step.initiators[j])
                total += meetings * payoff_against[index(step.actions[j])]
                games += meetings
        rewards[i], played[i] = total / max(games, 1), games > 0

    @per_agent(checked=False)
    def pay_by_edge(self, i: int, step: Step, payoffs: np.ndarray, shared: np.ndarray) -> None:
        for edge in range(step.offsets[i], step.offsets[i + 1]):
            j = step.neighbours[edge]
            if step.initiators[i] or step.initiators[j]:
                payoffs[edge], shared[edge] = self._matrix[step.actions[i], step.actions[j]], True


@lru_cache(maxsize=1)
def _payoff_matrix(payoffs: tuple | None, n_actions: int) -> np.ndarray:
    require_memory(16 * n_actions**2, f"the payoff matrix of n_actions={n_actions}")
    return constant(np.array(payoffs or 2 * np.eye(n_actions) - 1))
