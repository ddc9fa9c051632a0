"""Different learners on different agents of one game."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from conv_agents.protocol import answers
from conv_agents.protocol.context import RunContext
from conv_agents.protocol.learner import Learner
from conv_agents.protocol.lifecycle import begin_run, with_parts
from conv_agents.protocol.probabilities import checked_probabilities
from conv_agents.protocol.wrapper import Composite
from conv_envs.arrays import in_exact_counts
from conv_envs.engine.observation import Observation
from conv_envs.network import Network
from conv_envs.rng import Seed
from conv_envs.validation import InputError


class Mixed(Composite):
    """Shares a population among learners, each of which plays and learns for its own agents.

    A method that the mix lacks goes to the learners that have it, and an answer with a row for each
    agent takes each row from that agent's learner.

    Args:
        env: the game to play.
        learners: learners built with `agents=`, which between them cover every agent once, or
            pairs of (learner, share), whose agents are dealt at random in each run.
        seed: for the dealing, and for learners that have none of their own.

    Attributes:
        owner: for each agent, the place of its learner in the list.
    """

    _branch = 2
    reads_only_needs = True
    not_saved = ("shares", "_by_share", "_members", "_table")

    def __init__(
        self,
        env: ParallelEnv,
        learners: Sequence[Learner] | Sequence[tuple[Learner, float]],
        seed: Seed = None,
    ) -> None:
        super().__init__(env, seed)
        pairs = [part if isinstance(part, tuple) else (part, None) for part in learners]
        self.parts = [part for part, _ in pairs]
        if not pairs or len({id(part) for part in self.parts}) < len(pairs):
            raise InputError("a mixed population needs one or more learners, each listed once")
        if any(isinstance(part, Mixed) or not isinstance(part, Learner) for part in self.parts):
            raise InputError("a mix takes learners, or (learner, share) tuples, and no other mix")
        self.shares = [None if share is None else float(share) for _, share in pairs]
        self._by_share = any(share is not None for share in self.shares)
        self.owner = self._owners_by_share() if self._by_share else self._owners_by_list()
        self._find_members()
        self._declare_from_parts()
        self.require_fit(env)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        parts = () if name.startswith("_") else vars(self).get("parts", ())
        if not any(callable(getattr(part, name, None)) for part in parts):
            raise AttributeError(f"Mixed has no attribute {name!r}", name=name)
        return partial(self._ask_parts, name)

    def reset(self, network: Network) -> None:
        Learner.reset(self, network)
        if self._by_share:
            self.owner = self.rng.permutation(np.sort(self.owner))
        self._begin_parts(network, replace(self.run_context, seed=self.seed_in_use))
        if self.publishes:
            self._table = np.zeros(self.shape, np.float32)

    def load_state_dict(self, state: Any) -> None:
        super().load_state_dict(state)
        self._find_members()

    def act(self, observation: Observation) -> np.ndarray:
        return self._joined(lambda part, own: part.act(_view(observation, own)))

    def probabilities(self, observation: Observation) -> np.ndarray:
        return self._joined(lambda part, own: checked_probabilities(part, _view(observation, own)))

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        for part, own in self._members:
            part.learn(_view(observation, own), actions, rewards, _view(next_observation, own))

    def policy(self, *observation: Observation) -> np.ndarray:
        if not observation:
            return self._joined(lambda part, _: answers.checked_policy(part))
        (seen,) = observation
        return self._joined(lambda part, own: answers.checked_choices(part, _view(seen, own)))

    def table(self) -> np.ndarray:
        for part, own in self._members:
            if part.publishes:
                rows = answers.checked_table(part, scan=False)
                np.copyto(self._table, rows, "same_kind", where=own[:, None, None])
        return self._table

    def meanings(self) -> np.ndarray | None:
        return self._joined(lambda part, _: answers.checked_meanings(part))

    def rewiring(self) -> tuple[list[tuple[int, int]], list[tuple[int, int]]] | None:
        # One learner at a time, so that two never claim the same edge.
        wishes = [wish for part in self.parts if (wish := part.rewiring())]
        return wishes[self.rng.integers(len(wishes))] if wishes else None

    def frozen(self) -> Learner:
        """Freeze the mix, and first each learner if some are asked before they act."""
        if not self.policy_observes:
            return super().frozen()
        mix = deepcopy(self, {id(part): part.frozen() for part in self.parts})
        mix._declare_from_parts()
        return super(Mixed, mix).frozen()

    def _begin_parts(self, network: Network, context: RunContext) -> None:
        self._find_members()
        for part, own in self._members:
            begin_run(part, network, context.restricted_to(own))

    def _find_members(self) -> None:
        self._members = [(part, self.owner == place) for place, part in enumerate(self.parts)]

    def _joined(self, ask: Callable[[Learner, np.ndarray], Any]) -> Any:
        """Return each agent's row from its own learner's answer, or None if any answer is None."""
        joined = None
        for part, own in self._members:
            if (answer := ask(part, own)) is None:
                return None
            rows = np.asarray(answer)
            if rows.shape[:1] != own.shape:
                raise InputError(
                    f"in a mix, {type(part).__name__} should answer with a row for each of the "
                    f"{self.n_agents} agents (got shape {rows.shape})"
                )
            joined = rows if joined is None else np.where(own, rows.T, joined.T).T
        return np.array(joined, order="C")

    def _ask_parts(self, name: str, *arguments: Any, **keywords: Any) -> Any:
        replies = {}
        for part, own in self._members:
            if callable(method := getattr(part, name, None)):
                seen = (_view(x, own) if isinstance(x, Observation) else x for x in arguments)
                replies[id(part)] = method(*seen, **keywords)
        if all(isinstance(reply, dict) for reply in replies.values()):
            return {key: value for reply in replies.values() for key, value in reply.items()}
        return self._joined(lambda part, _: replies.get(id(part)))

    def _owners_by_share(self) -> np.ndarray:
        shares = np.array(self.shares, float)
        if any(part.agents is not None for part in self.parts):
            raise InputError("give each learner of a mix a share or its agents, not both")
        if not (shares >= 0).all() or abs(shares.sum() - 1) > 1e-6:
            raise InputError(f"the shares of a mix should add up to 1 (got {self.shares})")
        return in_exact_counts(shares, self.n_agents)

    def _owners_by_list(self) -> np.ndarray:
        owner, learners = np.zeros(self.n_agents, int), np.zeros(self.n_agents, int)
        for place, part in enumerate(self.parts):
            agents = slice(None) if part.agents is None else part.agents
            owner[agents] = place
            learners[agents] += 1
        if len(bad := np.flatnonzero(learners != 1)):
            raise InputError(
                f"each agent of a mix needs one learner, and agent_{bad[0]} has "
                f"{learners[bad[0]]}: set the learners' agents, or give shares"
            )
        return owner


def _view(observation: Observation, own: np.ndarray) -> Observation:
    """Return the observation for one learner, to which only its own agents have played."""
    return observation._replace(played=observation.played & own)


def mix_in(learner: Learner) -> Mixed | None:
    """Return the mix that a learner is or wraps, if there is one."""
    return next((each for each in with_parts(learner) if isinstance(each, Mixed)), None)
