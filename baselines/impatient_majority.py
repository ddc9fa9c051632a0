"""Local majority with impatience, which dissolves local conventions. The rule is ours."""

from typing import Annotated

import numpy as np
from pydantic import Field

from baselines.habit import HabitLearner
from baselines.opening import OpensWithItsOwn
from conv_agents.protocol.agent_table import AgentTable
from conv_agents.protocol.choice_probabilities import best_chances
from conv_agents.protocol.rule import Seen, Step, rule
from conv_envs.rng import Bits
from conv_envs.validation import Index, Real


class ImpatientMajority(OpensWithItsOwn, HabitLearner):
    """Follows the majority, but handicaps an action that it has held for longer than `patience`.

    So agents at the border between two local conventions cross it, and don't at once cross back.
    The border then keeps moving until it meets another. Rewards play no part.

    `held` counts the plays of the current action, `habit`, for each concept.
    """

    needs = ("gist",)
    reads_only_needs = True

    patience: Annotated[Index, "units of time before an action is handicapped"] = 4
    handicap: Annotated[Real, Field(ge=0, lt=1), "what is then taken off its share"] = 0.62

    held = AgentTable("n_concepts", dtype=np.int64)

    @rule
    def probabilities(self, i: int, seen: Seen, chances: np.ndarray) -> None:
        habit, held = self.habit[i, seen.concept], self.held[i, seen.concept]
        units = held / max(self.rounds_per_unit // self.n_concepts, 1)
        # Within an episode the gist stands still, and would undo a switch before anybody heard it.
        if seen.mask[habit] and (self._opening[i] or 0 < units < 1):
            chances[habit] = 1
            return
        for action in range(len(chances)):
            chances[action] = seen.gist[action]
        if units > self.patience:
            chances[habit] -= self.handicap
        best_chances(chances, chances, seen.mask)

    @rule
    def learn(self, i: int, step: Step, bits: Bits) -> None:
        s = step.seen.concept
        self.held[i, s] = self.held[i, s] + 1 if step.action == self.habit[i, s] else 1
        self.habit[i, s] = step.action
        self._opening[i] = False
