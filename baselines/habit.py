"""The part that rules with one current action for each concept share."""

import numpy as np

from conv_agents.protocol.agent_table import AgentTable, any_action
from conv_agents.protocol.choice import any_allowed
from conv_agents.protocol.choice_probabilities import any_allowed_chances
from conv_agents.protocol.rule import Seen, rule
from conv_agents.protocol.rule_loops import as_place
from conv_agents.protocol.typed_learner import TypedLearner
from conv_envs.rng import Bits


class HabitLearner(TypedLearner):
    """Plays `habit`, (agents, concepts), random at first; if that is barred, any allowed action."""

    habit = AgentTable("n_concepts", begin=any_action, dtype=np.int32)

    def start_from(self, choices: np.ndarray) -> None:
        self.habit[:] = choices

    @rule
    def act(self, i: int, seen: Seen, bits: Bits) -> int:
        action = as_place(self.habit[i, seen.concept])
        return action if seen.mask[action] else any_allowed(seen.mask, bits)

    @rule
    def probabilities(self, i: int, seen: Seen, chances: np.ndarray) -> None:
        action = self.habit[i, seen.concept]
        if seen.mask[action]:
            chances[action] = 1
        else:
            any_allowed_chances(chances, seen.mask)

    @rule(draws=False)
    def policy(self, i: int, concept: int, bits: Bits) -> int:
        return self.habit[i, concept]
