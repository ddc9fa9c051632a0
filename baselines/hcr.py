"""Highest cumulative reward (Shoham and Tennenholtz), reconstructed."""

import numpy as np

from baselines.habit import HabitLearner
from conv_agents.choice import best
from conv_envs.chance import draw
from conv_envs.jit import per_agent_with_scratch
from conv_envs.network import Network
from conv_envs.observation import Observation
from conv_envs.validation import Count


class HighestCumulativeReward(HabitLearner):
    """Switches when another action earned strictly more in the concept's last `memory` plays.

    An action that wasn't played in that time earned 0.
    """

    memory: Count = 5

    def reset(self, network: Network) -> None:
        super().reset(network)
        self._plays = self.zeros(*self.shape[:2], dtype=np.int64)
        self._actions = self.zeros(*self.shape[:2], self.memory, dtype=np.int32)
        self._rewards = self.zeros(*self.shape[:2], self.memory)

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        _update(
            self.n_agents, self.stream.tick(), self.habit, self._plays, self._actions,
            self._rewards, observation.concept, actions, rewards, next_observation.played,
            self.n_actions,
        )  # fmt: skip


@per_agent_with_scratch
def _update(
    first: int, last: int, tick: int, habit: np.ndarray, plays: np.ndarray,
    past_actions: np.ndarray, past_rewards: np.ndarray, concept: np.ndarray, actions: np.ndarray,
    rewards: np.ndarray, played: np.ndarray, n_actions: int,
) -> None:  # fmt: skip
    earned, memory = np.empty(n_actions, np.float32), past_actions.shape[2]
    for i in range(first, last):
        if not played[i]:
            continue
        s, a = concept[i], actions[i]
        oldest = plays[i, s] % memory
        past_actions[i, s, oldest], past_rewards[i, s, oldest] = a, rewards[i]
        plays[i, s] += 1
        earned[:] = 0
        for play in range(memory):
            earned[past_actions[i, s, play]] += past_rewards[i, s, play]
        richest = best(earned, None, draw(tick, i))
        habit[i, s] = richest if earned[richest] > earned[a] else a
