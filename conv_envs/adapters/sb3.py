"""Our games for Stable-Baselines3 and sb3-contrib, through SuperSuit. Needs the `sb3` extra."""

from typing import Any

import numpy as np
import supersuit
from pettingzoo import ParallelEnv
from stable_baselines3.common.vec_env import VecEnv

from conv_envs.validation import InputError


class AgentsVecEnv(VecEnv):
    """Shows each agent as one environment, so all share one policy: a convention by construction.

    Unlike SuperSuit's own SB3 wrapper it takes the model's seed, marks truncation so that values
    are bootstrapped, gives MaskablePPO its masks, and plays `env` itself rather than a copy.
    """

    def __init__(self, env: ParallelEnv) -> None:
        if not isinstance(env, ParallelEnv):
            raise InputError(f"env should be on the parallel API (got {type(env).__name__})")
        self.env = env
        self._agents = supersuit.pettingzoo_env_to_vec_env_v1(env)
        agents = self._agents
        super().__init__(agents.num_envs, agents.observation_space, agents.action_space)

    def reset(self) -> Any:
        observations, self.reset_infos = self._agents.reset(seed=self._seeds[0])
        self._reset_seeds()
        self._shown = observations, self.reset_infos
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._agents.step_async(actions)

    def step_wait(self) -> tuple[Any, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, infos = self._agents.step_wait()
        for number in np.flatnonzero(truncated > terminated):
            infos[number]["TimeLimit.truncated"] = True
        self._shown = observations, infos
        return observations, rewards, (terminated | truncated).astype(bool), infos

    def action_masks(self) -> np.ndarray:
        """Where each agent's next action is allowed: bool (agents, actions)."""
        observations, infos = self._shown
        if isinstance(observations, dict):
            return observations["action_mask"].astype(bool)
        everything = np.ones(self.action_space.n, bool)
        return np.array([info.get("action_mask", everything) for info in infos], bool)

    def has_attr(self, attr_name: str) -> bool:
        return attr_name == "action_masks" or hasattr(self.env, attr_name)

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.env.unwrapped, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self.env.unwrapped, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list:
        """The agents share one game, so its method is called once."""
        numbers = list(self._get_indices(indices))
        if method_name == "action_masks":
            return list(self.action_masks()[numbers])
        return [getattr(self.env, method_name)(*args, **kwargs)] * len(numbers)

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def render(self, mode: str | None = None) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()
