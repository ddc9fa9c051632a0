"""Local majority."""

import numpy as np

from conv_agents.choice import epsilon_greedy
from conv_agents.value_learner import ValueLearner
from conv_envs.chance import draw
from conv_envs.jit import per_agent
from conv_envs.lanes import copy_row
from conv_envs.observation import Observation


class Majority(ValueLearner):
    """Plays the commonest action among the neighbours or, with chance `epsilon`, a random one.

    `q` holds the gist that was last seen for each concept.
    """

    needs = ("gist",)

    def act(self, observation: Observation) -> np.ndarray:
        actions = np.empty(self.n_agents, np.int32)
        _follow(
            self.n_agents, self.stream.tick(), observation.gist, observation.concept,
            observation.mask, self.epsilon, self.q, actions,
        )  # fmt: skip
        return actions

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        """Rewards play no part."""


@per_agent
def _follow(
    first: int, last: int, tick: int, gist: np.ndarray, concept: np.ndarray, mask: np.ndarray,
    epsilon: float, last_seen: np.ndarray, actions: np.ndarray,
) -> None:  # fmt: skip
    for i in range(first, last):
        actions[i] = epsilon_greedy(gist[i], mask[i], epsilon, draw(tick, i))
        copy_row(gist[i], last_seen[i, concept[i]])
