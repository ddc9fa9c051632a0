"""Plain Q-learning (Watkins and Dayan, 1992)."""

import numpy as np

from conv_agents.parameters import ALPHA, PLAIN_Q_GAMMA
from conv_agents.value_learner import ValueLearner
from conv_envs.jit import per_agent
from conv_envs.lanes import row_max
from conv_envs.observation import Observation
from conv_envs.prefetch import fetch_ahead
from conv_envs.validation import Share


class QLearning(ValueLearner):
    """Learns from its own rewards alone."""

    # Where every game is lost, all values creep up to -1 and only their last digits remember a
    # win. float32 forgets it in half the plays, and then never reaches unanimity (quorum=1).
    precision = np.float64

    alpha: Share = ALPHA
    gamma: Share = PLAIN_Q_GAMMA

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        _update(
            self.n_agents, self.q, observation.concept, actions, rewards, next_observation.played,
            next_observation.concept, self.alpha, self.gamma,
        )  # fmt: skip


@per_agent
def _update(
    first: int, last: int, q: np.ndarray, concept: np.ndarray, actions: np.ndarray,
    rewards: np.ndarray, played: np.ndarray, next_concept: np.ndarray, alpha: float, gamma: float,
) -> None:  # fmt: skip
    """Equation 5 of the lexicon paper, on the agent's own values."""
    for i in range(first, last):
        fetch_ahead(q, next_concept, i)
        if played[i]:
            s, a, v = concept[i], actions[i], row_max(q[i, next_concept[i]])
            q[i, s, a] += alpha * (rewards[i] + gamma * v - q[i, s, a])
