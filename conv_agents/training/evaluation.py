"""Measures a fixed policy, as `train` measures a learner."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pettingzoo import ParallelEnv
from pettingzoo.utils import BaseParallelWrapper

from conv_agents.protocol.learner import Learner, game_of
from conv_agents.training import probing
from conv_agents.training.loop import Adoption, train
from conv_agents.training.result import Result
from conv_envs.engine.metrics import THRESHOLD
from conv_envs.engine.observation import Observation
from conv_envs.engine.parallel_env import ByAgent
from conv_envs.rng import Seed
from conv_envs.validation import InputError

PolicyFunction = Callable[..., ArrayLike]


def evaluate(
    env: ParallelEnv,
    function: PolicyFunction | Learner,
    seed: Seed = None,
    *,
    limit: int = 100,
    hold: int = 50,
    threshold: float = THRESHOLD,
    play_on: bool = False,
    adoption: Adoption | None = None,
    tables: ArrayLike | None = None,
) -> Result:
    """Play one run with a fixed policy, or a learner's `frozen()`. The keywords are `train`'s.

    `function(observations, masks)` gets float32 (agents, size) and bool (agents, actions), and
    gives each agent's action without exploring. It gets masks only if its second parameter is
    required or has "mask" in its name. In the lexicon game it is also asked, after each episode,
    for every agent's word for every concept. `tables` are published throughout, for a policy that
    reads its neighbours' values. Under turnover a newcomer plays the same function, which is told
    through its `forget(agents)`, if it has one.
    """
    if isinstance(function, Learner) and tables is not None:
        raise InputError("tables are for a policy function: a learner publishes its own")
    if seed is None:
        require_no_labels_at_stake(env, [function])
    env, (fixed,) = fixed_learners(env, [function], tables)
    return train(
        env,
        fixed,
        seed,
        limit=limit,
        hold=hold,
        threshold=threshold,
        play_on=play_on,
        adoption=adoption,
    )


def require_no_labels_at_stake(
    env: ParallelEnv, policies: Iterable[PolicyFunction | Learner]
) -> None:
    """Without a seed, it is unclear whether agents should keep the labels that they learned in."""
    if game_of(env).settings.labels == "private":
        for each in policies:
            if isinstance(each, Learner) and (seed := each.last_seed()) is not None:
                raise InputError(
                    f"under private labels a trained learner needs a seed: give {seed}, its last "
                    "run's, for the labels that it has learned in, or another for new labels"
                )


def fixed_learners(
    env: ParallelEnv, policies: Sequence[PolicyFunction | Learner], tables: ArrayLike | None = None
) -> tuple[ParallelEnv, list[Learner]]:
    """The environment in which to play these, and for each a learner that learns nothing."""
    if probing.is_wrapped(env) and not any(isinstance(each, Learner) for each in policies):
        env = _Tap(env)
    return env, [
        each.frozen() if isinstance(each, Learner) else _Fixed(env, each, tables)
        for each in policies
    ]


class CheckedPolicy:
    """A user's function of flat observations, whose answers are checked."""

    def __init__(self, function: PolicyFunction) -> None:
        if not callable(function) or isinstance(function, type):
            raise InputError(
                f"the policy should be a function of (observations, masks) (got {function!r:.60})"
            )
        self._function, self._takes_masks = function, _wants_masks(function)

    def actions(self, flat: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """An action for each row of `mask`."""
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


class OutsidePolicy(CheckedPolicy):
    """A policy in a game on PettingZoo's API, and the lexicons that it stands for."""

    def __init__(self, env: ParallelEnv, function: PolicyFunction) -> None:
        super().__init__(function)
        self._core, self._is_wrapped = game_of(env).core, probing.is_wrapped(env)

    def lexicons(self, shown: np.ndarray, current: bool = True) -> np.ndarray:
        """Every agent's action for every concept, with none barred: (agents, concepts).

        `shown` is what the agents were last shown. Whether a wrapper changes observations can be
        seen from their values only if they are `current`: a table may have been published since.
        """
        core = self._core
        allowed = np.ones((core.n_agents, core.n_actions), bool)
        if core.n_concepts == 1:  # it is the one on show
            return self.actions(shown, allowed)[:, None]
        unchanged = not self._is_wrapped or (
            probing.is_the_games_own(core, shown)
            if current
            else shown.shape[1:] == (core.layout.size,)
        )
        probe = self._plain_probe if unchanged else self._wrapped_probe
        return np.column_stack([self.actions(probe(s), allowed) for s in range(core.n_concepts)])

    def _plain_probe(self, concept: int) -> np.ndarray:
        return self._core.layout.flatten(self._core.probe(concept))

    def _wrapped_probe(self, concept: int) -> np.ndarray:
        raise InputError(
            "a wrapper changes the observations, so the policy can't be asked for its lexicons: "
            "make that change inside the policy function"
        )


def rows_of(observations: ByAgent, agents: Sequence[str]) -> np.ndarray:
    """The agents' observations as one array, without any masks."""
    rows = [observations[agent] for agent in agents]
    if isinstance(rows[0], dict) and "observation" not in rows[0]:
        raise InputError(f"a dict observation needs the key 'observation' (got {list(rows[0])})")
    return np.array([row["observation"] if isinstance(row, dict) else row for row in rows])


def _wants_masks(function: PolicyFunction) -> bool:
    """Whether its second parameter is required, or is named like a mask."""
    try:
        _, second, *_ = inspect.signature(function).parameters.values()
    except ValueError:  # it has no second one, or no signature to read
        return False
    positional = second.kind in (second.POSITIONAL_ONLY, second.POSITIONAL_OR_KEYWORD)
    return positional and (second.default is second.empty or "mask" in second.name.lower())


class _Tap(BaseParallelWrapper):
    """Keeps what the wrappers show, of whatever shape, and gives `train` blanks in its place."""

    shown: np.ndarray

    def __init__(self, env: ParallelEnv) -> None:
        super().__init__(env)
        self._game = game_of(env)
        self._blank = np.zeros(self._game.core.layout.size, np.float32)

    def reset(self, seed: Seed = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        observations, infos = self.env.reset(seed=seed, options=options)
        self.actions = dict.fromkeys(self._game.possible_agents, 0)
        return self._kept(observations), infos

    def step(self, actions: ByAgent) -> Any:
        self.actions = dict(actions)
        observations, *rest = self.env.step(actions)
        return self._kept(observations), *rest

    def _kept(self, observations: ByAgent) -> ByAgent:
        self.shown = rows_of(observations, self._game.possible_agents).astype(np.float32)
        if self._game.settings.masks != "observation":
            return dict.fromkeys(observations, self._blank)
        return {agent: row | {"observation": self._blank} for agent, row in observations.items()}


class _BehindWrappers(OutsidePolicy):
    """A policy that is asked through the wrappers that it was trained behind."""

    def __init__(self, tap: _Tap, function: PolicyFunction) -> None:
        super().__init__(tap.env, function)
        self._tap = tap

    def _wrapped_probe(self, concept: int) -> np.ndarray:
        actions = dict(self._tap.actions)
        observations = probing.in_a_copy(self._tap.env, concept, lambda twin: twin.step(actions)[0])
        return rows_of(observations, list(self._tap.actions)).astype(np.float32)


class _Fixed(Learner):
    obeys_masks = learns = False
    shares_a_policy = True

    def __init__(
        self, env: ParallelEnv, function: PolicyFunction, tables: ArrayLike | None
    ) -> None:
        super().__init__(env)
        self._layout, self._tables, self._function = game_of(env).core.layout, tables, function
        self._tap = env if isinstance(env, _Tap) else None
        self._policy = (
            OutsidePolicy(env, function)
            if self._tap is None
            else _BehindWrappers(self._tap, function)
        )
        self.publishes = None if tables is None else "fixed"  # type: ignore[misc]

    def forget(self, agents: np.ndarray) -> None:
        super().forget(agents)
        if forget := getattr(self._function, "forget", None):
            forget(agents)

    def act(self, observation: Observation) -> np.ndarray:
        self._latest = observation
        return self._policy.actions(self._shown(), observation.mask)

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        self._latest = next_observation

    def policy(self) -> np.ndarray:
        return self._policy.lexicons(self._shown())

    def table(self) -> np.ndarray:
        return np.asarray(self._tables)

    def _shown(self) -> np.ndarray:
        return self._layout.flatten(self._latest) if self._tap is None else self._tap.shown.copy()
