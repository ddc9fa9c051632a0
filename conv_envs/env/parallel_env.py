"""The PettingZoo API: it turns a world's arrays into per-agent dicts, and holds no rule."""

import pkgutil
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial, wraps
from itertools import repeat
from operator import itemgetter
from typing import Any, ParamSpec

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils import parallel_to_aec

from conv_envs.engine.batch import Batch
from conv_envs.engine.observation import Observation
from conv_envs.engine.requirements import require_not_a_setting
from conv_envs.engine.world import World
from conv_envs.env.in_use import InUse
from conv_envs.game.registry import as_game, find_game
from conv_envs.game.rules import Rules
from conv_envs.game.spec import GameSpec
from conv_envs.keywords import Keyword, SignatureWith, documented, settings_as_keywords
from conv_envs.network import Network
from conv_envs.processes.changes import Rewire
from conv_envs.rendering import Renderer
from conv_envs.rng import Seed
from conv_envs.summaries import env_summary, shown_as
from conv_envs.validation import InputError, require_memory

ByAgent = dict[str, Any]
Settings = ParamSpec("Settings")


def metadata(game: GameSpec) -> dict[str, Any]:
    """Return PettingZoo's `metadata` for a game."""
    return {
        "name": f"{game.name}_v0",
        "render_modes": ["ansi", "rgb_array", "human"],
        "render_fps": 10,
        "is_parallelizable": True,
    }


def parallel_env_of(name: str) -> Callable[..., "GameEnv"]:
    """Return what makes the installed game of this name from its settings."""
    game = find_game(name)
    return pkgutil.resolve_name(game.env) if game.env else partial(GameEnv, game)


def aec_env(parallel_env: Callable[Settings, ParallelEnv]) -> Callable[Settings, AECEnv]:
    """Return a function that makes the same game as `parallel_env`, on PettingZoo's AEC API."""

    @wraps(parallel_env, assigned=(), updated=())  # for its signature
    def env(*arguments: Settings.args, **settings: Settings.kwargs) -> AECEnv:
        """Return the game on PettingZoo's AEC API. It takes the keywords of `parallel_env`."""
        return parallel_to_aec(parallel_env(*arguments, **settings))

    return env


def _keywords_of(env: "type[GameEnv]") -> list[Keyword] | None:
    return settings_as_keywords(env.game.settings) if hasattr(env, "game") else None


class GameEnv(ParallelEnv):
    """Plays any game on PettingZoo's parallel API.

    One step is one round, and one PettingZoo episode is one whole run. `core` is the same game on
    arrays, for trainers that batch over agents. A subclass that names its `game` as a class
    attribute shows that game's settings in `help()`.

    Args:
        game: its `GameSpec`, or the name of an installed game.
        settings: the game's, as keywords. Only `max_cycles` and `render_mode` can be changed later.
    """

    game: GameSpec
    __signature__ = SignatureWith(_keywords_of)
    __repr__, _, _repr_mimebundle_ = shown_as(env_summary)  # `str` is PettingZoo's name for it

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        cls.__doc__ = documented(cls.__doc__, _keywords_of(cls) or ())

    def __init__(self, game: GameSpec | str, /, **settings: Any) -> None:
        self.game = as_game(game)
        self.metadata = metadata(self.game)
        self.settings = self.game.checked_settings(settings)
        self.core = World(self.game, self.settings)
        self._truncated: Rules | None = None  # those of the last run that reached max_cycles
        self.max_cycles = self.settings.max_cycles
        self.render_mode = self.settings.render_mode
        self._renderer = Renderer(self.core)
        self._action_spaces: dict[str, spaces.Space] = {}
        self.in_use = InUse(type(self).__name__)

    def __setattr__(self, name: str, value: Any) -> None:
        if "in_use" in self.__dict__ and name != "render_mode":
            require_not_a_setting(self.settings, name, value)
        super().__setattr__(name, value)

    # The per-agent objects are made on first use: the array route never needs them.
    @cached_property
    def possible_agents(self) -> list[str]:
        """`agent_0`, `agent_1` and so on, in the order of the rows of every array."""
        return [f"agent_{number}" for number in range(self.core.n_agents)]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {agent: number for number, agent in enumerate(self.possible_agents)}

    @cached_property
    def _live_agents(self) -> list[str]:
        return self.possible_agents.copy()

    @property
    def _running(self) -> bool:
        return self.core.is_reset and self.core.rules is not self._truncated

    @property
    def agents(self) -> list[str]:
        """All of them while a run is in progress, and otherwise none."""
        return self._live_agents if self._running else []

    @property
    def network(self) -> Network:
        """The run's network. `network.labels[i]` is the user's name for `agent_i`."""
        if not hasattr(self.core, "network"):
            raise InputError("a generated network exists once the environment is reset")
        return self.core.network

    @property
    def observation_slices(self) -> dict[str, slice]:
        """Where each block lies in an observation."""
        return dict(self.core.layout.slices)

    @cached_property
    def _observation_space(self) -> spaces.Space:
        self._require_observation_memory()
        flat = self.core.layout.space()
        if self.settings.masks != "observation":
            return flat
        mask = spaces.Box(0, 1, (self.core.n_actions,), np.int8)
        return spaces.Dict({"observation": flat, "action_mask": mask})

    def observation_space(self, agent: str) -> spaces.Space:
        """Return an agent's space: a flat `Box`, or a `Dict` with `masks="observation"`."""
        self._number(agent)
        return self._observation_space

    def action_space(self, agent: str) -> spaces.Space:
        """Return an agent's space: a `Discrete` over the actions or the words."""
        # One for each agent, since a space holds the generator that samples it.
        if agent not in self._action_spaces:
            self._number(agent)
            self._action_spaces[agent] = spaces.Discrete(self.core.n_actions)
        return self._action_spaces[agent]

    @cached_property
    def observation_spaces(self) -> dict[str, spaces.Space]:
        """`observation_space` by agent."""
        return {agent: self.observation_space(agent) for agent in self.possible_agents}

    @cached_property
    def action_spaces(self) -> dict[str, spaces.Space]:
        """`action_space` by agent."""
        return {agent: self.action_space(agent) for agent in self.possible_agents}

    @cached_property
    def state_space(self) -> spaces.Box:
        """The space of `state()`."""
        require_memory(10 * self.core.state_size, f"the state of n_agents={self.core.n_agents}")
        return spaces.Box(0, 1, (self.core.state_size,), np.float32)

    def reset(self, seed: Seed = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        """Begin a run.

        Args:
            seed: decides all that is random in it, and draws a generated network anew.
            options: `{"network": graph}` plays this run on another network of as many agents.

        Returns:
            The observations and the infos, by agent.
        """
        self.in_use.require_free()
        self._require_observation_memory()
        network = options.get("network") if isinstance(options, Mapping) else None
        return self._by_agent(self.core.reset(seed, network))

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """Play one round.

        Args:
            actions: a whole number for every agent, by its name. One that is missing or out of
                range raises `InputError`, and leaves the game as it was.

        Returns:
            The observations, rewards, terminations, truncations and infos, by agent.
        """
        self.in_use.require_free()
        self.require_running("step")
        seen, rewards = self.core.step(self._action_array(actions))
        agents = self.possible_agents
        # `train` ends the run by its own limit and hold.
        truncated = self.core.round >= self.max_cycles and self.in_use.thread is None
        observations, infos = self._by_agent(seen)
        if self.render_mode == "human":
            self.render()
        self._truncated = self.core.rules if truncated else None
        return (
            observations,
            self._keyed(rewards.tolist()),
            self._never.copy(),
            dict.fromkeys(agents, True) if truncated else self._never.copy(),
            infos,
        )

    def publish(self, tables: ArrayLike | Mapping[str, ArrayLike]) -> None:
        """Show Q or R tables to the neighbours from the next observation on.

        The game takes a copy. Through a wrapper, call `env.unwrapped.publish`. SuperSuit's vector
        environments don't pass the call on.

        Args:
            tables: one array of (agents, concepts, actions), or a table by agent, with zeros for
                those that are left out. With one concept, (agents, actions) will do.
        """
        rows: Any = tables
        if isinstance(tables, Mapping):
            for agent in tables:
                self._number(agent)
            first = next(iter(tables.values()), np.zeros(self.settings.shape))
            zeros = np.zeros(np.asarray(first, object).shape)
            rows = [tables.get(agent, zeros) for agent in self.possible_agents]
        self.core.publish(rows)

    def rewire(self, dropped: ArrayLike, added: ArrayLike) -> None:
        """Change the network for the rest of this run. Call it between two units of time.

        The next observation is the first to show the change, and a resumed run keeps it. A meeting
        that was announced on a dropped edge doesn't take place. Your own graph is never changed.
        A game with `weight`, or with a schedule of contacts, refuses the call.

        Args:
            dropped: the edges to remove, as pairs of agent numbers.
            added: the edges to add, in the same form.
        """
        self.core.apply(Rewire(dropped, added))

    @property
    def batched(self) -> Callable[[int], Batch]:
        """`env.batched(n_worlds)` gives so many independent worlds of this game, on arrays."""
        # A wrapper hands on what it doesn't know, and the batch would then play without it.
        if sys._getframe(1).f_code.co_name == "__getattr__" or not is_unchanged(self):
            raise InputError(
                "a batch plays the bare game on arrays, and would skip this wrapper or subclass: "
                "make its changes to the batch's arrays, or use PettingZoo's API"
            )
        return partial(Batch, self.core, self.max_cycles)

    def state(self) -> np.ndarray:
        """Return every agent's concept and conventions, one-hot and flat, for a central critic."""
        return self.core.state()

    def render(self, mode: str | None = None) -> np.ndarray | str | None:
        """Draw the game, and return the frame or the text, if the mode has one.

        Args:
            mode: for RLlib. Everybody else sets `render_mode`.
        """
        self.core.require_run("render")
        return self._renderer.render(self.render_mode or mode or "ansi")

    def close(self) -> None:
        """Close the window, if `render` has opened one."""
        self._renderer.close()

    def require_running(self, call: str) -> None:
        """Raise an error that names `call`, unless a run is in progress."""
        if not self._running:
            raise InputError(f"{call}() needs a run in progress: call reset() first")

    @cached_property
    def _never(self) -> dict[str, bool]:
        return dict.fromkeys(self.possible_agents, False)

    def _number(self, agent: str) -> int:
        if agent not in self._numbers:
            last = self.core.n_agents - 1
            raise InputError(f"unknown agent {agent!r}: agents are agent_0 to agent_{last}")
        return self._numbers[agent]

    def _action_array(self, actions: ByAgent) -> np.ndarray:
        if not isinstance(actions, Mapping):
            raise InputError("actions should be a dict by agent; for an array, use env.core.step")
        is_in_order = list(actions) == self.possible_agents  # as usual, and then nothing is hashed
        chosen = list(actions.values()) if is_in_order else self._in_order(actions)
        try:
            array = np.array(chosen)
        except ValueError:
            raise InputError("each action should be one whole number") from None
        return array[:, 0] if array.shape[1:] == (1,) else array

    def _in_order(self, actions: ByAgent) -> Sequence[Any]:
        try:
            chosen = itemgetter(*self.possible_agents)(actions)
        except KeyError as missing:
            raise InputError(f"the action of {missing.args[0]} is missing") from None
        if len(actions) > len(chosen):
            for agent in actions:
                self._number(agent)
        return chosen

    def _by_agent(self, seen: Observation) -> tuple[ByAgent, ByAgent]:
        """Observations and infos, in fresh dicts and arrays."""
        agents, masks = self.possible_agents, self.settings.masks
        observations: Any = self.core.layout.flatten(seen)
        # Copying a ready dict is the quickest way to make one.
        common: dict[str, Any] = {"played": 1, "committed": 0, **self.core.scores()}
        if masks == "info":
            common["action_mask"] = None
        infos = list(map(dict.copy, repeat(common, len(agents))))
        for number in (~seen.played).nonzero()[0].tolist():
            infos[number]["played"] = 0
        for number in seen.committed.nonzero()[0].tolist():
            infos[number]["committed"] = 1
        if seen.new is not None:
            for info, new in zip(infos, seen.new.astype(int).tolist(), strict=True):
                info["new"] = new
        if seen.meets is not None and seen.initiates is not None:
            coming = zip(seen.meets.tolist(), seen.initiates.astype(int).tolist(), strict=True)
            for info, (partner, initiates) in zip(infos, coming, strict=True):
                info["meets"], info["initiates"] = partner, initiates
        if masks == "info":
            for info, mask in zip(infos, seen.mask.copy(), strict=True):
                info["action_mask"] = mask
        elif masks == "observation":
            observations = [
                {"observation": row, "action_mask": mask}
                for row, mask in zip(observations, seen.mask.copy(), strict=True)
            ]
        return self._keyed(observations), self._keyed(infos)

    def _keyed(self, values: Iterable[Any]) -> ByAgent:
        by_agent: ByAgent = self._never.copy()  # it has its keys, so it never has to grow
        by_agent.update(zip(self.possible_agents, values, strict=True))
        return by_agent

    def _require_observation_memory(self) -> None:
        core = self.core
        require_memory(
            core.n_agents * (12 * core.layout.size + 2 * core.n_actions + 1000),
            f"the observation of n_agents={core.n_agents} with observe={self.settings.observe} "
            f"and max_neighbours={core.max_neighbours}",
        )


_BYPASSED = "reset", "step", "publish", "_action_array", "_by_agent"
_OUR_METHODS = {name: getattr(GameEnv, name) for name in _BYPASSED}


def is_unchanged(env: ParallelEnv) -> bool:
    """Return whether it is a bare game whose methods are ours, so that its arrays play the same.

    Wrappers forward unknown attributes, so looking for a `core` would skip them silently.
    """
    return isinstance(env, GameEnv) and all(
        getattr(getattr(env, name), "__func__", None) is method
        for name, method in _OUR_METHODS.items()
    )
