"""What a learner has learned, kept as it is."""

from dataclasses import replace
from typing import Any

import numpy as np

from conv_agents.protocol.answers import checked_choices
from conv_agents.protocol.declarations import refuses_a_start
from conv_agents.protocol.learner import Learner, has_no_policy, reseed
from conv_agents.protocol.lifecycle import (
    begin_run,
    policy_draws_from,
    release_committed,
    with_parts,
)
from conv_agents.protocol.probabilities import NoProbabilities
from conv_agents.protocol.state_guard import StateGuard
from conv_agents.protocol.wrapper import LearnerWrapper
from conv_agents.saving.copying import deep_copy
from conv_envs.engine.observation import Observation
from conv_envs.network import Network


class Frozen(LearnerWrapper):
    """Plays the `policy()` of a copy of a learner, which sees the game and is told no reward.

    Every run begins from that same copy, and the learner itself is left alone. A newcomer is as
    blank as it would be in the learner, and stays so.
    """

    learns = False
    reads_only_needs = translates_words = True
    not_saved = ("saved_parts", "_guard", "_has_policy")

    def __init__(self, learner: Learner) -> None:
        super().__init__(deep_copy(learner))
        for each in with_parts(self):
            each.seed = None  # ties follow the seed of the run
        self._branch = 0  # type: ignore[misc]
        self.saved_parts = [self.learner]  # `learner` becomes the copy that plays the current run

    def frozen(self) -> Learner:
        return deep_copy(self)

    def reset(self, network: Network) -> None:
        Learner.reset(self, network)
        self.learner = deep_copy(self.saved_parts[0])
        self.parts, self._guard = [self.learner], StateGuard(self.learner)
        begin_run(self.learner, network, replace(self.run_context, resumes=True))
        for each in with_parts(self.learner):
            reseed(each, self.run_context.seed)
        release_committed(self.learner, network)
        self._has_policy = np.ones(self.n_agents, bool)
        for each in filter(has_no_policy, with_parts(self.learner)):
            own = each.run_context.own
            self._has_policy[slice(None) if own is None else own] = False

    def resumed(self, network: Network) -> None:
        self.reset(network)

    @refuses_a_start("it plays what it has learned")
    def start_from(self, choices: np.ndarray) -> None:
        """Do nothing."""

    def act(self, observation: Observation) -> np.ndarray:
        """Play the policy or, where it has no choice or a barred one, the learner's own action.

        The learner acts once in any case, so that it sees the game and its memory takes one step.
        """
        learner = self.learner
        if _acts_by_policy(learner):
            return learner.act(observation)
        with policy_draws_from(learner, self.rng, self.stream):  # measuring has the other draws
            if learner.policy_observes:  # it starts from the same memory as `act` does
                choices, own = self._guard.choices(observation), learner.act(observation)
            else:  # it may rest on what `act` has just seen
                own, choices = learner.act(observation), checked_choices(learner, observation)
        usable = self._has_policy & (choices >= 0)
        if self.obeys_masks:
            usable &= observation.mask[np.arange(self.n_agents), choices] != 0
        return np.where(usable, choices, own)

    def probabilities(self, observation: Observation) -> np.ndarray:
        """Return the learner's own, if those are what it plays by."""
        if not _acts_by_policy(self.learner):
            raise NoProbabilities(
                f"a frozen {type(self.learner).__name__} plays its policy(), whose chances "
                "probabilities() doesn't state: ask the learner itself, without exploration"
            )
        return super().probabilities(observation)

    def learn(self, *experience: Any, **named: Any) -> None:
        """Learn nothing."""

    def policy(self, *observation: Observation) -> np.ndarray:
        with policy_draws_from(self.learner, self.policy_rng, self.policy_stream):
            return self.learner.policy(*observation)

    def rewiring(self) -> None:
        """Leave the network as it is."""


def _acts_by_policy(learner: Learner) -> bool:
    """Return whether its `act` is its policy, so that freezing leaves its choices alone."""
    return has_no_policy(learner) or not learner.learns
