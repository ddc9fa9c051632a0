"""Local majority."""

import numpy as np

from baselines.opening import OpensWithItsOwn
from conv_agents.protocol.choice import best, epsilon_greedy
from conv_agents.protocol.choice_probabilities import best_chances, epsilon_greedy_chances
from conv_agents.protocol.rule import Seen, learns_nothing, rule
from conv_agents.protocol.value_learner import ValueLearner
from conv_envs.rng import Bits


class Majority(OpensWithItsOwn, ValueLearner):
    """Plays the commonest action among the neighbours or, with chance `epsilon`, a random one.

    `q` holds the gist that was last seen for each concept.
    """

    needs = ("gist",)
    reads_only_needs = True

    @rule
    def act(self, i: int, seen: Seen, bits: Bits) -> int:
        last_seen, opening = self.q[i, seen.concept], self._opening[i]
        self._opening[i] = False
        if opening:
            return best(last_seen, seen.mask, bits)
        for action in range(len(last_seen)):
            last_seen[action] = seen.gist[action]
        return epsilon_greedy(seen.gist, seen.mask, self.epsilon, bits)

    @rule
    def probabilities(self, i: int, seen: Seen, chances: np.ndarray) -> None:
        if self._opening[i]:
            best_chances(chances, self.q[i, seen.concept], seen.mask)
        else:
            epsilon_greedy_chances(chances, seen.gist, seen.mask, self.epsilon)

    learn = learns_nothing

    @rule
    def policy(self, i: int, seen: Seen, bits: Bits) -> int:
        """Return the commonest action in the gist. Unprompted, that is the gist last acted on."""
        if self._opening[i]:
            return best(self.q[i, seen.concept], None, bits)
        return best(seen.gist, None, bits)
