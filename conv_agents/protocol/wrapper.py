"""The base classes for learners that are made of other learners."""

import inspect
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from pettingzoo import ParallelEnv

from conv_agents.protocol.context import RunContext
from conv_agents.protocol.learner import OF_THE_GAME, Learner
from conv_agents.protocol.lifecycle import begin_run, with_parts
from conv_agents.protocol.probabilities import checked_probabilities
from conv_envs.engine.observation import Observation
from conv_envs.network import Network
from conv_envs.rng import Seed
from conv_envs.validation import InputError

FIRST_WRAPPER_BRANCH = 3


class Composite(Learner):
    """Tells the learners in `parts` of everything that happens in a run."""

    not_saved: ClassVar[tuple[str, ...]] = (
        *("needs", "publishes", "obeys_masks", "passes_messages", "shares_a_policy"),
        *("policy_observes", "learns", "_branch"),
    )

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "run_context" not in state:  # from an earlier release, whose parts declared otherwise
            self._declare_from_parts()

    def require_fit(self, env: ParallelEnv) -> None:
        for part in self.parts:
            part.require_fit(env)
        super().require_fit(env)

    def reset(self, network: Network) -> None:
        super().reset(network)
        self._begin_parts(network, replace(self.run_context, seed=self.seed_in_use))

    def resumed(self, network: Network) -> None:
        self._begin_parts(network, replace(self.run_context, resumes=True))
        super().resumed(network)

    def start_from(self, choices: np.ndarray) -> None:
        for part in self.parts:
            part.start_from(choices.copy())

    def rewired(self, network: Network) -> None:
        super().rewired(network)
        for part in self.parts:
            part.rewired(network)

    def forget(self, agents: np.ndarray) -> None:
        super().forget(agents)
        for part in self.parts:
            part.forget(agents)

    def findings(self) -> dict[str, float]:
        return {name: value for part in self.parts for name, value in part.findings().items()}

    def _begin_parts(self, network: Network, context: RunContext) -> None:
        for part in self.parts:
            begin_run(part, network, context)

    def _declare_from_parts(self) -> None:
        """Need, publish, obey and pass what the parts do, besides what the class declares."""
        kind, parts = type(self), self.parts
        kinds = sorted({part.publishes for part in parts if part.publishes})
        if len(kinds) > 1:
            raise InputError(
                f"learners that publish {' and '.join(kinds)} tables can't share a game: "
                "their neighbours would add up unlike values"
            )
        own: Any = self  # elsewhere these are declared on the class
        own.needs = tuple(sorted({*kind.needs}.union(*(part.needs for part in parts))))
        own.publishes = kind.publishes or next(iter(kinds), None)
        own.obeys_masks = kind.obeys_masks and all(part.obeys_masks for part in parts)
        own.passes_messages = kind.passes_messages or any(x.passes_messages for x in parts)
        own.shares_a_policy = kind.shares_a_policy or any(x.shares_a_policy for x in parts)
        own.learns = kind.learns and any(part.learns for part in parts)
        if inspect.getfullargspec(inspect.unwrap(kind.policy)).varargs:  # it hands one on
            own.policy_observes = any(part.policy_observes for part in parts)


class LearnerWrapper(Composite):
    """Forwards everything to the learner inside, so that a subclass overrides only what it changes.

    With nothing overridden it plays the same run. It may have parameters and `AgentTable`s of its
    own, and its `rng` is independent of the inner learner's. A method or an attribute that it
    lacks is looked up in `self.learner`, and a parameter of that learner is set there. It needs and
    publishes what that learner does, and resets it, unless it is frozen or the run is resumed.

    Args:
        learner: the learner inside, which is given the `env` and any `agents`.
        seed: for the wrapper's own draws; by default that of `learner`.
    """

    changes_one_row = reads_only_needs = translates_words = True
    not_saved: ClassVar[tuple[str, ...]] = ("learner",)

    def __init__(self, learner: Learner, seed: Seed = None, **parameters: Any) -> None:
        if not isinstance(learner, Learner):
            raise InputError(
                f"{type(self).__name__} takes a learner first, such as MultipleQ(env) "
                f"(got {learner!r:.60}). Where a class is asked for, give a function of env instead"
            )
        if isinstance(seed, ParallelEnv) or "agents" in parameters:
            raise InputError(
                f"{type(self).__name__} has the game and the agents of the learner inside: "
                "give env and agents= only to that"
            )
        for name in (*OF_THE_GAME, "agents", "run_context"):
            setattr(self, name, getattr(learner, name))
        self.learner, self.parts = learner, [learner]
        self._take_arguments(learner.seed if seed is None else seed, parameters)
        self._declare_from_parts()
        if not self._branch:
            depth = sum(isinstance(each, LearnerWrapper) for each in with_parts(learner))
            self._branch = FIRST_WRAPPER_BRANCH + depth  # type: ignore[misc]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or "learner" not in vars(self):
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}", name=name)
        return getattr(self.learner, name)

    def __setattr__(self, name: str, value: Any) -> None:
        """Set a parameter of the learner inside there, unless the wrapper has one of that name."""
        is_own = "learner" not in vars(self) or name in vars(self) or hasattr(type(self), name)
        if not is_own and any(name in each.parameters for each in with_parts(self.learner)):
            setattr(self.learner, name, value)
        else:
            super().__setattr__(name, value)

    def act(self, observation: Observation) -> np.ndarray:
        return self.learner.act(observation)

    def probabilities(self, observation: Observation) -> np.ndarray:
        return checked_probabilities(self.learner, observation)

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        self.learner.learn(observation, actions, rewards, next_observation)

    def policy(self, *observation: Observation) -> np.ndarray:
        return self.learner.policy(*observation)

    def table(self) -> np.ndarray:
        return self.learner.table()

    def action_values(self) -> np.ndarray | None:
        return self.learner.action_values()

    def meanings(self) -> np.ndarray | None:
        return self.learner.meanings()

    def rewiring(self) -> tuple[list[tuple[int, int]], list[tuple[int, int]]] | None:
        return self.learner.rewiring()
