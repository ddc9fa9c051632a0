"""Our games for Stable-Baselines3 and sb3-contrib. Needs the `sb3` extra.

Each agent is shown as one environment, so all share one policy. That is a convention by
construction, unless the game has `labels="private"`.
"""

from abc import abstractmethod
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv
from stable_baselines3.common.vec_env import VecEnv

from conv_envs.adapters.episodes import Episodes, Shown
from conv_envs.validation import InputError

Infos = list[dict[str, Any]]


class _SharedGame(VecEnv):
    """What SB3 asks of each of its environments is asked once, of the game that they share."""

    _game: Any

    @abstractmethod
    def action_masks(self) -> np.ndarray:
        """Return where each agent's next action is allowed: bool (environments, actions)."""

    def has_attr(self, attr_name: str) -> bool:
        return attr_name == "action_masks" or super().has_attr(attr_name)

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._holder_of(attr_name), attr_name)] * len(self._numbers(indices))

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self._holder_of(attr_name), attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list:
        numbers = self._numbers(indices)
        if method_name == "action_masks":
            return list(self.action_masks()[numbers])
        return [getattr(self._game, method_name)(*args, **kwargs)] * len(numbers)

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False] * len(self._numbers(indices))

    @abstractmethod
    def _holder_of(self, attr_name: str) -> Any: ...

    def _numbers(self, indices: Any) -> list[int]:
        return list(self._get_indices(indices))

    def _take_seed_and_options(self) -> tuple[int | None, dict[str, Any]]:
        """They serve for one reset."""
        taken = self._seeds[0], self._options[0]
        self._reset_seeds()
        self._reset_options()
        return taken


class BatchVecEnv(_SharedGame):
    """Shows Stable-Baselines3 each agent of a batch as one environment, and plays on arrays.

    Agent i of world w is environment `w * n_agents + i`. Each episode has new networks, which are
    in the attribute `batch`. Its last step has its own infos, and the next one's first are in
    `reset_infos`.

    Args:
        env: a game, or a batch.
        n_worlds: how many worlds of a game to play; by default one.
    """

    def __init__(self, env: Any, n_worlds: int | None = None) -> None:
        self._episodes = Episodes(env, n_worlds)
        self.batch = self._game = batch = self._episodes.batch
        self.render_mode = None
        space: spaces.Space = batch.layout.space()
        if batch.settings.masks == "observation":
            mask = spaces.Box(0, 1, (batch.n_actions,), np.int8)
            space = spaces.Dict({"observation": space, "action_mask": mask})
        super().__init__(batch.n_worlds * batch.n_agents, space, spaces.Discrete(batch.n_actions))

    def reset(self) -> Any:
        shown = self._episodes.reset(*self._take_seed_and_options())
        observations, self.reset_infos = self._by_environment(shown)
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        if np.size(actions) != self.num_envs:
            raise InputError(
                f"actions should be one for each of {self.num_envs} environments "
                f"(got shape {np.shape(actions)})"
            )
        self._actions = np.reshape(actions, self._episodes.shape)

    def step_wait(self) -> tuple[Any, np.ndarray, np.ndarray, Infos]:
        """At an episode's end the infos are its own, and the next one's are in `reset_infos`."""
        shown, rewards = self._episodes.step(self._actions)
        observations, infos = self._by_environment(shown)
        dones = np.full(self.num_envs, self._episodes.truncated)
        if self._episodes.truncated:
            lasts = _rows(observations) if isinstance(observations, dict) else observations
            for info, last in zip(infos, lasts, strict=True):
                info |= {"terminal_observation": last, "TimeLimit.truncated": True}
            observations = self.reset()
        return observations, rewards.ravel(), dones, infos

    def action_masks(self) -> np.ndarray:
        return self._allowed.copy()

    def close(self) -> None:
        """A batch holds nothing but arrays."""

    def _holder_of(self, attr_name: str) -> Any:
        return {"max_cycles": self._episodes, "render_mode": self}.get(attr_name, self.batch)

    def _by_environment(self, shown: Shown) -> tuple[Any, Infos]:
        observations = shown.observations.reshape(self.num_envs, -1)
        masks, place = shown.masks.reshape(self.num_envs, -1), self.batch.settings.masks
        self._allowed = masks != 0
        infos = {name: info.ravel().tolist() for name, info in shown.infos.items()}
        if place == "observation":
            return {"observation": observations, "action_mask": masks}, _rows(infos)
        return observations, _rows(infos | {"action_mask": masks} if place == "info" else infos)


class AgentsVecEnv(_SharedGame):
    """Shows Stable-Baselines3 each agent of one world as one environment.

    Unlike SuperSuit's own SB3 wrapper it takes the model's seed, marks truncation so that values
    are bootstrapped, gives MaskablePPO its masks, and plays `env` itself rather than a copy.
    `set_options` reaches the next reset.

    Args:
        env: a game on PettingZoo's parallel API, wrapped or not.
    """

    def __init__(self, env: ParallelEnv) -> None:
        if not isinstance(env, ParallelEnv):
            raise InputError(f"env should be on the parallel API (got {type(env).__name__})")
        self.env = self._game = env
        self._agents = env.possible_agents
        first = self._agents[0]
        self._all_allowed = np.ones(env.action_space(first).n, bool)
        super().__init__(len(self._agents), env.observation_space(first), env.action_space(first))

    def reset(self) -> Any:
        seed, options = self._take_seed_and_options()
        outcome = self.env.reset(seed=seed, options=options or None)
        observations, self.reset_infos = map(self._in_order, outcome)
        self._shown = _stacked(observations), self.reset_infos
        return self._shown[0]

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = dict(zip(self._agents, actions, strict=True))

    def step_wait(self) -> tuple[Any, np.ndarray, np.ndarray, Infos]:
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
        observations, infos = self._shown
        if isinstance(observations, dict):
            return observations["action_mask"].astype(bool)
        return np.array([info.get("action_mask", self._all_allowed) for info in infos], bool)

    def has_attr(self, attr_name: str) -> bool:
        return super().has_attr(attr_name) or hasattr(self.env, attr_name)

    def render(self, mode: str | None = None) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()

    def _holder_of(self, attr_name: str) -> Any:
        return self.env.unwrapped

    def _in_order(self, by_agent: dict[str, Any]) -> list[Any]:
        return [by_agent[agent] for agent in self._agents]


def _rows(columns: dict[str, Any]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _stacked(observations: list[Any]) -> Any:
    if isinstance(observations[0], dict):
        return {key: np.stack([each[key] for each in observations]) for key in observations[0]}
    return np.stack(observations)
