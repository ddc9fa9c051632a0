"""The part that rules with one current action for each concept share."""

import numpy as np

from conv_agents.choice import any_allowed
from conv_agents.learner import Learner
from conv_envs.chance import draw
from conv_envs.jit import per_agent
from conv_envs.network import Network
from conv_envs.observation import Observation


class HabitLearner(Learner):
    """Plays `habit`, (agents, concepts), random at first; if that is barred, any allowed action."""

    def reset(self, network: Network) -> None:
        super().reset(network)
        self.habit = self.rng.integers(self.n_actions, size=self.shape[:2], dtype=np.int32)

    def act(self, observation: Observation) -> np.ndarray:
        actions = np.empty(self.n_agents, np.int32)
        _repeat(
            self.n_agents, self.stream.tick(), self.habit, observation.concept, observation.mask,
            actions,
        )  # fmt: skip
        return actions

    def policy(self) -> np.ndarray:
        return self.habit.copy()


@per_agent
def _repeat(
    first: int, last: int, tick: int, habit: np.ndarray, concept: np.ndarray, mask: np.ndarray,
    actions: np.ndarray,
) -> None:  # fmt: skip
    for i in range(first, last):
        action = habit[i, concept[i]]
        actions[i] = action if mask[i, action] else any_allowed(mask[i], draw(tick, i))
