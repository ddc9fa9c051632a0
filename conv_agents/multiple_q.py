"""Multiple-Q: section 4.1 of the lexicon paper (Wang, Lu, Hao, Wei and Leung, 2018)."""

import numpy as np

from conv_agents.choice import best
from conv_agents.parameters import ALPHA, GAMMA
from conv_agents.value_learner import ValueLearner
from conv_envs.chance import draw
from conv_envs.jit import index, per_agent
from conv_envs.observation import Observation
from conv_envs.prefetch import fetch_ahead
from conv_envs.validation import Share


class MultipleQ(ValueLearner):
    """Q-learning whose target is the neighbourhood's weighted value of the agent's best action."""

    needs = ("values",)
    publishes = "Q"
    changes_one_row = True

    alpha: Share = ALPHA
    gamma: Share = GAMMA

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        after = next_observation
        _update(
            self.n_agents, self.stream.tick(), self.q, observation.concept, actions, rewards,
            after.played, after.concept, after.values, after.own_weight, self.alpha, self.gamma,
        )  # fmt: skip


@per_agent
def _update(
    first: int, last: int, tick: int, q: np.ndarray, concept: np.ndarray, actions: np.ndarray,
    rewards: np.ndarray, played: np.ndarray, next_concept: np.ndarray, values: np.ndarray,
    own_weight: np.ndarray, alpha: float, gamma: float,
) -> None:  # fmt: skip
    for i in range(first, last):
        fetch_ahead(q, next_concept, i)
        fetch_ahead(q, concept, i)
        if not played[i]:
            continue
        s, a, r, s_next = index(concept[i]), index(actions[i]), rewards[i], index(next_concept[i])
        a_star = best(q[i, s_next], None, draw(tick, i))  # equation 2
        if s_next == s and q[i, s, a] == q[i, s, a_star]:  # a tie goes to the action played
            a_star = a
        v = values[i, a_star] + own_weight[i] * q[i, s_next, a_star]  # equations 3 and 4
        q[i, s, a] += alpha * (r + gamma * v - q[i, s, a])  # equation 5
