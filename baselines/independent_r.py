"""Independent-R (Liu, Leung and Hao)."""

import numpy as np

from conv_agents.multiple_r import MultipleR
from conv_envs.network import Network
from conv_envs.observation import Observation
from conv_envs.validation import Count


class IndependentR(MultipleR):
    """Multiple-R over recent rewards, with all the weight on the agent itself."""

    needs = ()
    publishes = None

    memory: Count | None = 20

    def reset(self, network: Network) -> None:
        super().reset(network)
        self._alone = self.zeros(self.n_agents, self.n_actions), np.ones(self.n_agents, np.float32)

    def _neighbourhood(self, observation: Observation) -> tuple[np.ndarray, np.ndarray]:
        return self._alone
