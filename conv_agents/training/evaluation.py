"""Measures a policy that was trained elsewhere, as `train` measures a learner."""

import inspect
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from pettingzoo import ParallelEnv

from conv_agents.protocol.learner import Learner, game_of
from conv_agents.training.loop import Adoption, train
from conv_agents.training.result import Result
from conv_envs.engine.observation import Observation
from conv_envs.engine.world import World
from conv_envs.rng import Seed
from conv_envs.validation import InputError

PolicyFunction = Callable[..., ArrayLike]


def evaluate(
    env: ParallelEnv,
    function: PolicyFunction,
    seed: Seed = None,
    *,
    limit: int = 100,
    hold: int = 50,
    play_on: bool = False,
    adoption: Adoption | None = None,
    tables: ArrayLike | None = None,
) -> Result:
    """Play one run with a fixed policy. The keywords are those of `train`.

    `function(observations, masks)` gets float32 (agents, size) and bool (agents, actions), and
    gives each agent's action without exploring. It gets masks only if its second parameter is
    required or has "mask" in its name. In the lexicon game it is also asked, after each episode,
    for every agent's word for every concept. `tables` are published throughout, for a policy that
    reads its neighbours' values.
    """
    fixed = _Fixed(env, function, tables)
    result = train(env, fixed, seed, limit=limit, hold=hold, play_on=play_on, adoption=adoption)
    return replace(result, evaluated=True)


class OutsidePolicy:
    """A user's function of flat observations, and the lexicons that it stands for."""

    def __init__(self, core: World, function: PolicyFunction) -> None:
        if not callable(function):
            raise InputError(
                f"the policy should be a function of (observations, masks) (got {function!r:.60})"
            )
        self._core, self._function, self._takes_masks = core, function, _wants_masks(function)

    def actions(self, flat: np.ndarray, mask: np.ndarray) -> np.ndarray:
        core, given = self._core, (flat, mask.astype(bool))
        answer = self._function(*given[: 1 + self._takes_masks])
        wanted = f"the policy should give {core.n_agents} whole numbers, one action for each agent"
        if isinstance(answer, tuple) and len(answer) != core.n_agents:
            raise InputError(f"{wanted} (got a tuple of {len(answer)}: pick out the actions)")
        actions = np.array(np.asarray(answer))
        if actions.shape not in [(core.n_agents,), (core.n_agents, 1)]:
            raise InputError(f"{wanted} (got shape {actions.shape})")
        if actions.dtype.kind not in "iu":
            raise InputError(f"{wanted} (got {actions.dtype})")
        if (outside := actions[(actions < 0) | (actions >= core.n_actions)]).size:
            raise InputError(f"{wanted}, from 0 to {core.n_actions - 1} (got {outside[0]})")
        return actions.ravel().astype(np.int32)

    def lexicons(self, shown: np.ndarray, current: bool) -> np.ndarray:
        """Every agent's action for every concept, with none barred: (agents, concepts).

        `shown` is what the agents were last shown. These questions bypass wrappers, so they would
        mislead a policy whose observations a wrapper changes. That can be seen from their values
        only if they are `current`: a table may have been published since.
        """
        core = self._core
        if not core.settings.shows_concept:  # one concept, which is the one on show
            return self.actions(shown, np.ones((core.n_agents, core.n_actions), bool))[:, None]
        words, genuine = [], np.zeros(core.n_agents, bool)
        for concept in range(core.n_concepts):
            probe = core.probe(concept)
            flat = core.layout.flatten(probe)
            if flat.shape == shown.shape:
                genuine |= np.isclose(flat, shown, atol=1e-5).all(axis=1) if current else True
            last = concept == core.n_concepts - 1
            if flat.shape != shown.shape or (last and not genuine.all()):
                raise InputError(
                    "a wrapper changes the observations, so the policy can't be asked for its "
                    "lexicons: make that change inside the policy function"
                )
            words.append(self.actions(flat, probe.mask))
        return np.column_stack(words)


def _wants_masks(function: PolicyFunction) -> bool:
    """Whether its second parameter is required, or is named like a mask."""
    try:
        _, second, *_ = inspect.signature(function).parameters.values()
    except ValueError:  # it has no second one, or no signature to read
        return False
    positional = second.kind in (second.POSITIONAL_ONLY, second.POSITIONAL_OR_KEYWORD)
    return positional and (second.default is second.empty or "mask" in second.name.lower())


class _Fixed(Learner):
    obeys_masks = False

    def __init__(
        self, env: ParallelEnv, function: PolicyFunction, tables: ArrayLike | None
    ) -> None:
        super().__init__(env)
        self._core = core = game_of(env).core
        self._policy, self._flatten = OutsidePolicy(core, function), core.layout.flatten
        self._tables = tables
        self.publishes = None if tables is None else "fixed"  # type: ignore[misc]

    def act(self, observation: Observation) -> np.ndarray:
        self._latest = observation
        return self._policy.actions(self._flatten(observation), observation.mask)

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        self._latest = next_observation

    def policy(self) -> np.ndarray:
        return self._policy.lexicons(self._flatten(self._latest), current=self._core.round > 0)

    def table(self) -> np.ndarray:
        return np.asarray(self._tables)
