"""Our games for Stable-Baselines3 and sb3-contrib. Needs the `sb3` extra."""

from typing import Any

import numpy as np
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
        self._agents = env.possible_agents
        first = self._agents[0]
        super().__init__(len(self._agents), env.observation_space(first), env.action_space(first))

    def reset(self) -> Any:
        observations, self.reset_infos = map(self._in_order, self.env.reset(seed=self._seeds[0]))
        self._reset_seeds()
        self._shown = _stacked(observations), self.reset_infos
        return self._shown[0]

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = dict(zip(self._agents, actions, strict=True))

    def step_wait(self) -> tuple[Any, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        """At an episode's end the infos are its own, and the next one's are in `reset_infos`."""
        outcome = map(self._in_order, self.env.step(self._actions))
        observations, rewards, terminated, truncated, infos = outcome
        dones = np.logical_or(terminated, truncated)
        if dones.all():
            for info, last, ended in zip(infos, observations, terminated, strict=True):
                info |= {"terminal_observation": last, "TimeLimit.truncated": not ended}
            self.reset()
        else:
            self._shown = _stacked(observations), infos
        return self._shown[0], np.array(rewards, np.float32), dones, infos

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

    def _in_order(self, by_agent: dict[str, Any]) -> list[Any]:
        return [by_agent[agent] for agent in self._agents]


def _stacked(observations: list[Any]) -> Any:
    if isinstance(observations[0], dict):
        return {key: np.stack([each[key] for each in observations]) for key in observations[0]}
    return np.stack(observations)
