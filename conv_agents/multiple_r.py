"""Multiple-R: section 4.2 of the lexicon paper (Wang, Lu, Hao, Wei and Leung, 2018)."""

from typing import ClassVar

import numpy as np

from conv_agents.parameters import ALPHA
from conv_agents.value_learner import ValueLearner
from conv_envs.jit import index, per_agent
from conv_envs.network import Network
from conv_envs.observation import Observation
from conv_envs.prefetch import fetch_ahead
from conv_envs.validation import Count, Share

LIFETIME = 2**31 - 1


class MultipleR(ValueLearner):
    """Moves Q towards the neighbourhood's weighted mean reward for the action played.

    `memory` caps the count in equation 7, so that old rewards fade; None is the lifetime mean.
    """

    needs: ClassVar[tuple[str, ...]] = ("values",)
    publishes: ClassVar[str | None] = "R"
    changes_one_row = True

    alpha: Share = ALPHA
    memory: Count | None = None

    def reset(self, network: Network) -> None:
        super().reset(network)
        self.r = self.zeros(*self.shape)
        self.n = self.zeros(*self.shape, dtype=np.int32)

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        _update(
            self.n_agents, self.q, self.r, self.n, observation.concept, actions, rewards,
            next_observation.played, *self._neighbourhood(observation), self.alpha,
            self.memory or LIFETIME,
        )  # fmt: skip

    def table(self) -> np.ndarray:
        return self.r

    def _neighbourhood(self, observation: Observation) -> tuple[np.ndarray | None, ...]:
        return observation.values, observation.own_weight


@per_agent
def _update(
    first: int, last: int, q: np.ndarray, r: np.ndarray, n: np.ndarray, concept: np.ndarray,
    actions: np.ndarray, rewards: np.ndarray, played: np.ndarray, values: np.ndarray,
    own_weight: np.ndarray, alpha: float, memory: int,
) -> None:  # fmt: skip
    for i in range(first, last):
        fetch_ahead(q, concept, i)
        fetch_ahead(r, concept, i)
        fetch_ahead(n, concept, i)
        if not played[i]:
            continue
        s, a = index(concept[i]), index(actions[i])
        n[i, s, a] = min(n[i, s, a] + 1, memory)
        r[i, s, a] += (rewards[i] - r[i, s, a]) / n[i, s, a]  # equation 7
        r_bar = values[i, a] + own_weight[i] * r[i, s, a]  # equation 8
        q[i, s, a] += alpha * (r_bar - q[i, s, a])  # equation 9
