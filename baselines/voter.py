"""The voter rule."""

from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from baselines.habit import HabitLearner
from baselines.opening import OpensWithItsOwn
from conv_agents.protocol.choice import any_allowed, in_proportion
from conv_agents.protocol.choice_probabilities import in_proportion_chances
from conv_agents.protocol.declarations import game_of
from conv_agents.protocol.learner import Learner
from conv_agents.protocol.rule import Seen, Step, learns_nothing, rule
from conv_envs.game.spec import GameSpec
from conv_envs.rng import Bits
from conv_envs.validation import InputError


class Voter(OpensWithItsOwn, HabitLearner):
    """Copies a random neighbour, which is a draw from the gist, among those it may copy.

    In a game with the `partner` block, `Voter(env)` gives a `PairwiseVoter`.
    """

    needs = ("gist",)
    reads_only_needs = True

    def __new__(cls, *arguments: Any, **keywords: Any) -> Any:
        env = arguments[0] if arguments else keywords.get("env")  # a copy is made without one
        return object.__new__(cls if env is None else cls.for_game(game_of(env).game))

    @classmethod
    def for_game(cls, game: GameSpec) -> type[Learner]:
        return PairwiseVoter if cls is Voter and "partner" in game.blocks else cls

    @rule
    def act(self, i: int, seen: Seen, bits: Bits) -> int:
        habit, opening = self.habit[i, seen.concept], self._opening[i]
        self._opening[i] = False
        if opening:
            return habit
        copied = in_proportion(seen.gist, seen.mask, bits)
        if copied >= 0:
            self.habit[i, seen.concept] = copied
            return copied
        # Every neighbour's action is barred.
        return habit if seen.mask[habit] else any_allowed(seen.mask, bits)

    @rule
    def probabilities(self, i: int, seen: Seen, chances: np.ndarray) -> None:
        if self._opening[i]:
            chances[self.habit[i, seen.concept]] = 1
        elif not in_proportion_chances(chances, seen.gist, seen.mask):
            super().probabilities(i, seen, chances)

    learn = learns_nothing


class PairwiseVoter(Voter):
    """The initiator takes its partner's action."""

    needs = ("partner",)
    reads_only_needs = True

    def require_fit(self, env: ParallelEnv) -> None:
        super().require_fit(env)
        if self.n_concepts > 1:
            raise InputError("a voter has one action for both roles: it needs roles=False")

    act, probabilities = HabitLearner.act, HabitLearner.probabilities

    @rule
    def learn(self, i: int, step: Step, bits: Bits) -> None:
        if step.seen.initiates and step.next.partner_action >= 0:  # -1 is silence
            self.habit[i, 0] = step.next.partner_action
