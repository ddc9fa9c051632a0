"""The part that all learners with a table of action values share."""

from typing import Annotated

import numpy as np

from conv_agents.protocol.agent_table import AgentTable
from conv_agents.protocol.choice import best, epsilon_greedy
from conv_agents.protocol.choice_probabilities import epsilon_greedy_chances
from conv_agents.protocol.parameters import unless_the_game_says
from conv_agents.protocol.rule import Seen, rule
from conv_agents.protocol.typed_learner import TypedLearner
from conv_envs.rng import Bits
from conv_envs.validation import Share

# The value that a start gets. It breaks the tie, and any real reward outweighs it.
HEAD_START = 1e-6


class ValueLearner(TypedLearner):
    """Acts epsilon-greedily on `q`, a table of (agents, concepts, actions) that starts at 0.

    A subclass only has to write `learn`.
    """

    epsilon: Annotated[Share, "chance of a random allowed action"] = unless_the_game_says(0.05)

    q = AgentTable("n_concepts", "n_actions")

    def start_from(self, choices: np.ndarray) -> None:
        np.put_along_axis(self.q, choices[..., None], HEAD_START, axis=2)

    @rule
    def act(self, i: int, seen: Seen, bits: Bits) -> int:
        return epsilon_greedy(self.q[i, seen.concept], seen.mask, self.epsilon, bits)

    @rule
    def probabilities(self, i: int, seen: Seen, chances: np.ndarray) -> None:
        epsilon_greedy_chances(chances, self.q[i, seen.concept], seen.mask, self.epsilon)

    @rule
    def policy(self, i: int, concept: int, bits: Bits) -> int:
        return best(self.q[i, concept], None, bits)

    def action_values(self) -> np.ndarray:
        return self.q

    def table(self) -> np.ndarray:
        return self.q
