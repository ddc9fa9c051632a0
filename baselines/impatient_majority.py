"""Local majority with impatience, which dissolves local conventions. The rule is ours."""

from typing import Annotated

import numpy as np
from pydantic import Field

from baselines.habit import HabitLearner
from baselines.opening import OpensWithItsOwn
from conv_agents.protocol.agent_table import AgentTable
from conv_agents.protocol.choice import best
from conv_agents.protocol.choice_probabilities import best_chances
from conv_agents.protocol.rule import Seen, learns_nothing, rule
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
    _scores = AgentTable("n_actions", dtype=np.float64)

    @rule
    def act(self, i: int, seen: Seen, bits: Bits) -> int:
        s = seen.concept
        self._score(i, seen, self._scores[i])
        action = best(self._scores[i], seen.mask, bits)
        self.held[i, s] = self.held[i, s] + 1 if action == self.habit[i, s] else 1
        self.habit[i, s], self._opening[i] = action, False
        return action

    @rule
    def probabilities(self, i: int, seen: Seen, chances: np.ndarray) -> None:
        self._score(i, seen, chances)
        best_chances(chances, chances, seen.mask)

    learn = learns_nothing

    def _score(self, i: int, seen: Seen, scores: np.ndarray) -> None:
        """Set `scores` to the gist, but for that of the agent's current action."""
        for action in range(len(scores)):
            scores[action] = seen.gist[action]
        habit = self.habit[i, seen.concept]
        units_held = self.held[i, seen.concept] / max(self.rounds_per_unit // self.n_concepts, 1)
        # Within an episode the gist stands still, and would undo a switch before anybody heard it.
        if self._opening[i] or 0 < units_held < 1:
            scores[habit] = np.inf
        elif units_held > self.patience:
            scores[habit] -= self.handicap
