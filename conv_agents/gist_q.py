"""Gist-based Q-learning: section 3 of the gist paper (Hu, Leung, Leung and Liu)."""

import numpy as np

from conv_agents.parameters import ALPHA
from conv_agents.value_learner import ValueLearner
from conv_envs import lanes
from conv_envs.jit import helper, index, per_agent
from conv_envs.network import Network
from conv_envs.observation import Observation
from conv_envs.validation import Share


class GistQ(ValueLearner):
    """An action's value is linear in the share of neighbours that use each other action.

    There is one model (b, c) for each concept. `c[i, s, j, j]` stays 0, which leaves entry j of the
    gist out. `q` holds the values under the gist that was last seen for each concept.
    """

    needs = ("gist",)

    alpha: Share = ALPHA

    def reset(self, network: Network) -> None:
        super().reset(network)
        self.b = self.zeros(*self.shape)
        self._c = self.zeros(*self.shape, self.n_actions)  # [i, s, k, j], to sum over k by rows

    @property
    def c(self) -> np.ndarray:
        """`c[i, s, j, k]` is the effect of action k's share on action j's value."""
        return self._c.swapaxes(2, 3)

    def act(self, observation: Observation) -> np.ndarray:
        _evaluate(self.n_agents, self.b, self._c, observation.concept, observation.gist, self.q)
        return super().act(observation)

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        # The gist that explains the reward: this step's actions, or the lexicons that answered.
        gist = next_observation.gist if self.game == "coordination" else observation.gist
        _update(
            self.n_agents, self.b, self._c, observation.concept, actions, rewards,
            next_observation.played, gist, self.alpha, self.q,
        )  # fmt: skip

    def findings(self) -> dict[str, float]:
        """The share of agents whose c sums below zero, among those that have learned any."""
        sums = self.c.sum(axis=(1, 2, 3))
        return {"negative_c": float((sums < 0).sum() / max(np.count_nonzero(sums), 1))}


@helper
def _values(b: np.ndarray, c: np.ndarray, p: np.ndarray, q: np.ndarray) -> None:
    """Equation 1: Q[j] = b[j] + c[j] . p[-j]."""
    if len(p) <= lanes.WIDTH:
        total = lanes.load(b, 0, 0)
        for k in range(len(p)):
            total = lanes.add(total, lanes.scale(lanes.load(c[k], 0, 0), p[k]))
        lanes.store(q, 0, total)
        return
    lanes.copy_row(b, q)
    for k in range(len(p)):
        if p[k] != 0:  # with many actions, most of the gist is 0
            lanes.add_row(c[k], p[k], q)


@per_agent
def _evaluate(
    first: int, last: int, b: np.ndarray, c: np.ndarray, concept: np.ndarray, gist: np.ndarray,
    q: np.ndarray,
) -> None:  # fmt: skip
    for i in range(first, last):
        s = index(concept[i])
        _values(b[i, s], c[i, s], gist[i], q[i, s])


@per_agent
def _update(
    first: int, last: int, b: np.ndarray, c: np.ndarray, concept: np.ndarray, actions: np.ndarray,
    rewards: np.ndarray, played: np.ndarray, gist: np.ndarray, alpha: float, q: np.ndarray,
) -> None:  # fmt: skip
    """One step of gradient descent on the squared error of the action played."""
    for i in range(first, last):
        if not played[i]:
            continue
        s, a, p = index(concept[i]), index(actions[i]), gist[i]
        _values(b[i, s], c[i, s], p, q[i, s])
        d = alpha * (rewards[i] - q[i, s, a])
        b[i, s, a] += d
        q[i, s, a] += d
        for k in range(len(p)):
            if k != a and p[k] != 0:
                c[i, s, k, a] += d * p[k]
                q[i, s, a] += d * p[k] * p[k]
