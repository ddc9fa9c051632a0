"""Win-stay, lose-probabilistic-shift (Mihaylov, Tuyls and Nowé), reconstructed."""

import numpy as np

from baselines.habit import HabitLearner
from conv_envs.chance import again, below, draw, uniform
from conv_envs.jit import per_agent
from conv_envs.observation import Observation
from conv_envs.validation import Real, Share


class WinStayLoseShift(HabitLearner):
    """After a reward below `aspiration`, moves to a random other action with chance `shift`."""

    shift: Share = 0.5
    aspiration: Real = 0.0

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        _update(
            self.n_agents, self.stream.tick(), self.habit, observation.concept, actions, rewards,
            next_observation.played, self.n_actions, self.shift, self.aspiration,
        )  # fmt: skip


@per_agent
def _update(
    first: int, last: int, tick: int, habit: np.ndarray, concept: np.ndarray, actions: np.ndarray,
    rewards: np.ndarray, played: np.ndarray, n_actions: int, shift: float, aspiration: float,
) -> None:  # fmt: skip
    for i in range(first, last):
        if played[i]:
            action, bits = actions[i], draw(tick, i)
            if rewards[i] < aspiration and uniform(bits) < shift:
                action = (action + 1 + below(again(bits), n_actions - 1)) % n_actions
            habit[i, concept[i]] = action
