"""A user's function from flat observations to actions, and the learner that plays it."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pettingzoo import ParallelEnv
from pettingzoo.utils import BaseParallelWrapper

from conv_agents.protocol.declarations import game_of
from conv_agents.protocol.learner import Learner
from conv_agents.saving.copying import deep_copy
from conv_envs.engine.observation import Observation
from conv_envs.env.parallel_env import ByAgent
from conv_envs.network import Network
from conv_envs.rng import Seed
from conv_envs.validation import InputError

PolicyFunction = Callable[..., ArrayLike]


class CheckedPolicy:
    """Calls a user's function of flat observations, and checks its answers."""

    def __init__(self, function: PolicyFunction) -> None:
        if not callable(function) or isinstance(function, type):
            raise InputError(
                f"the policy should be a function of (observations, masks) (got {function!r:.60})"
            )
        self._function, self._takes_masks = function, _wants_masks(function)

    def for_measuring(self) -> "CheckedPolicy":
        """Return itself or, if the function has a memory, a copy that may be advanced freely."""
        if not any(hasattr(self._function, name) for name in ("reset", "forget")):
            return self
        with suppress(TypeError, RuntimeError):
            if (copy := deep_copy(self))._function is not self._function:
                return copy
        raise InputError(
            "the policy has a memory, which asking would advance, and it can't be copied: make it "
            "an object with __call__ that copy.deepcopy takes, or record without it"
        )

    def tell(self, event: str, *arguments: Any) -> None:
        """Call the function's method of this name, such as "reset", if it has one."""
        if callable(method := getattr(self._function, event, None)):
            method(*arguments)

    def actions(self, flat: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """Return the function's action for each row of `mask`."""
        agents, n_actions, given = mask.shape[:-1], mask.shape[-1], (flat, mask.astype(bool))
        answer = self._function(*given[: 1 + self._takes_masks])
        count = " x ".join(map(str, agents))
        wanted = f"the policy should give {count} whole numbers, one action for each agent"
        if isinstance(answer, tuple) and len(answer) != agents[0]:
            raise InputError(f"{wanted} (got a tuple of {len(answer)}: pick out the actions)")
        actions = np.array(np.asarray(answer))
        if actions.shape not in [agents, (*agents, 1)]:
            raise InputError(f"{wanted} (got shape {actions.shape})")
        if actions.dtype.kind not in "iu":
            raise InputError(f"{wanted} (got {actions.dtype})")
        if (outside := actions[(actions < 0) | (actions >= n_actions)]).size:
            raise InputError(f"{wanted}, from 0 to {n_actions - 1} (got {outside[0]})")
        return actions.reshape(agents).astype(np.int32)


class ShownObservations(BaseParallelWrapper):
    """Keeps what the wrappers show, of whatever shape, and gives `train` blanks in its place."""

    shown: np.ndarray

    def __init__(self, env: ParallelEnv) -> None:
        super().__init__(env)
        self._game = game_of(env)
        self._blank = np.zeros(self._game.core.layout.size, np.float32)

    def reset(self, seed: Seed = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        observations, infos = self.env.reset(seed=seed, options=options)
        return self._kept(observations), infos

    def step(self, actions: ByAgent) -> Any:
        observations, *rest = self.env.step(actions)
        return self._kept(observations), *rest

    def _kept(self, observations: ByAgent) -> ByAgent:
        self.shown = rows_of(observations, self._game.possible_agents).astype(np.float32)
        if self._game.settings.masks != "observation":
            return dict.fromkeys(observations, self._blank)
        return {agent: row | {"observation": self._blank} for agent, row in observations.items()}


class FixedPolicy(Learner):
    """Plays a function, which it calls once a round and at no other time.

    So the function may have a memory, and an agent's policy is what it last answered.
    """

    obeys_masks = learns = False
    answers_for_all = True  # also for agents that meet nobody

    def __init__(
        self, env: ParallelEnv, function: PolicyFunction, tables: ArrayLike | None
    ) -> None:
        super().__init__(env)
        self._policy, self._tables = CheckedPolicy(function), tables
        self._layout = game_of(env).core.layout
        self._wrapper = env if isinstance(env, ShownObservations) else None
        own: Any = self  # elsewhere these are declared on the class
        own.publishes = None if tables is None else "fixed"
        own.shares_a_policy = getattr(function, "shares_a_policy", None)
        own.passes_messages = hasattr(function, "connected")

    def reset(self, network: Network) -> None:
        super().reset(network)
        self._policy.tell("reset")
        self.rewired(network)

    def rewired(self, network: Network) -> None:
        super().rewired(network)
        if self.passes_messages:
            edges = np.stack([np.arange(self.n_agents).repeat(network.degree), network.neighbours])
            own = self.run_context.own  # other learners' agents neither send nor receive
            self._policy.tell("connected", edges if own is None else edges[:, own[edges].all(0)])

    def forget(self, agents: np.ndarray) -> None:
        super().forget(agents)
        self._policy.tell("forget", agents)

    def act(self, observation: Observation) -> np.ndarray:
        flat = self._layout.flatten(observation) if self._wrapper is None else self._wrapper.shown
        return self._policy.actions(flat, observation.mask)

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        """Learn nothing. A function with a memory may note its rewards."""
        self._policy.tell("rewarded", rewards.copy(), next_observation.played.copy())

    def table(self) -> np.ndarray:
        return np.asarray(self._tables)


def rows_of(observations: ByAgent, agents: Sequence[str]) -> np.ndarray:
    """Return the agents' observations as one array, without any masks."""
    rows = [observations[agent] for agent in agents]
    if isinstance(rows[0], dict) and "observation" not in rows[0]:
        raise InputError(f"a dict observation needs the key 'observation' (got {list(rows[0])})")
    return np.array([row["observation"] if isinstance(row, dict) else row for row in rows])


def _wants_masks(function: PolicyFunction) -> bool:
    """Return whether its second parameter is required, or is named like a mask."""
    try:
        _, second, *_ = inspect.signature(function).parameters.values()
    except ValueError:  # it has no second one, or no signature to read
        return False
    positional = second.kind in (second.POSITIONAL_ONLY, second.POSITIONAL_OR_KEYWORD)
    return positional and (second.default is second.empty or "mask" in second.name.lower())
