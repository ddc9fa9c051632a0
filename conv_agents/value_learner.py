"""The part that all learners with a table of action values share."""

from typing import ClassVar

import numpy as np

from conv_agents.choice import choose, greedy_policy
from conv_agents.learner import Learner
from conv_agents.parameters import EPSILON
from conv_envs.network import Network
from conv_envs.observation import Observation
from conv_envs.validation import Share


class ValueLearner(Learner):
    """Acts epsilon-greedily on `q`, a table of (agents, concepts, actions) that starts at 0.

    A subclass only has to write `learn`.
    """

    precision: ClassVar[type] = np.float32  # of q

    epsilon: Share = EPSILON

    def reset(self, network: Network) -> None:
        super().reset(network)
        self.q = self.zeros(*self.shape, dtype=self.precision)

    def act(self, observation: Observation) -> np.ndarray:
        actions = np.empty(self.n_agents, np.int32)
        choose(
            self.n_agents, self.stream.tick(), self.q, observation.concept, observation.mask,
            self.epsilon, actions,
        )  # fmt: skip
        return actions

    def policy(self) -> np.ndarray:
        return greedy_policy(self.q, self.policy_stream.tick())

    def action_values(self) -> np.ndarray:
        return self.q

    def table(self) -> np.ndarray:
        return self.q
