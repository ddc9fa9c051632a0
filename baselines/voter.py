"""The voter rule."""

import numpy as np

from baselines.habit import HabitLearner
from conv_envs.chance import draw, uniform
from conv_envs.jit import per_agent
from conv_envs.observation import Observation


class Voter(HabitLearner):
    """Copies a random neighbour, which is a draw from the gist, among those it may copy."""

    needs = ("gist",)

    def act(self, observation: Observation) -> np.ndarray:
        _copy(
            self.n_agents, self.stream.tick(), observation.gist, observation.concept,
            observation.mask, self.habit,
        )  # fmt: skip
        return super().act(observation)

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        """Rewards play no part."""


@per_agent
def _copy(
    first: int, last: int, tick: int, gist: np.ndarray, concept: np.ndarray, mask: np.ndarray,
    habit: np.ndarray,
) -> None:  # fmt: skip
    for i in range(first, last):
        total = 0.0
        for action in range(gist.shape[1]):
            total += gist[i, action] * mask[i, action]
        point = uniform(draw(tick, i)) * total
        for action in range(gist.shape[1]):
            point -= gist[i, action] * mask[i, action]
            if point < 0:
                habit[i, concept[i]] = action
                break
