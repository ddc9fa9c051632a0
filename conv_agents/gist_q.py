"""Gist-based Q-learning: section 3 of the gist paper (Hu, Leung, Leung and Liu)."""

from typing import Annotated

import numpy as np

from conv_agents.protocol.agent_table import AgentTable
from conv_agents.protocol.choice import epsilon_greedy
from conv_agents.protocol.choice_probabilities import epsilon_greedy_chances
from conv_agents.protocol.parameters import unless_the_game_says
from conv_agents.protocol.rule import Seen, Step, rule
from conv_agents.protocol.value_learner import ValueLearner
from conv_envs.jit import helper
from conv_envs.rng import Bits
from conv_envs.validation import Share


class GistQ(ValueLearner):
    """Gist-based Q-learning, the gist paper's own learner.

    An action's value is linear in the share of neighbours that use each other action.

    There is one model (b, c) for each concept s. `c[i, s, j, k]` is the effect of action k's share
    on action j's value. It stays 0 where k is j, which leaves entry j of the gist out. `q` holds
    the values under the gist that was last seen for each concept.

    A negative c means that an action seems worse the more neighbours play another. The finding
    `negative_c` is the share of agents whose c sums below zero, among those that have learned any.
    """

    needs = ("gist",)
    reads_only_needs = True

    alpha: Annotated[Share, "learning rate"] = unless_the_game_says(0.5)

    b = AgentTable("n_concepts", "n_actions")
    c = AgentTable("n_concepts", "n_actions", "n_actions")

    def start_from(self, choices: np.ndarray) -> None:
        super().start_from(choices)
        self.b[:] = self.q

    @rule
    def act(self, i: int, seen: Seen, bits: Bits) -> int:
        s = seen.concept
        evaluate(self.q[i, s], self.b[i, s], self.c[i, s], seen.gist)
        return epsilon_greedy(self.q[i, s], seen.mask, self.epsilon, bits)

    @rule
    def probabilities(self, i: int, seen: Seen, chances: np.ndarray) -> None:
        evaluate(chances, self.b[i, seen.concept], self.c[i, seen.concept], seen.gist)
        epsilon_greedy_chances(chances, chances, seen.mask, self.epsilon)

    @rule
    def learn(self, i: int, step: Step, bits: Bits) -> None:
        """One step of gradient descent on the squared error of the action played."""
        s, a = step.seen.concept, step.action
        q, b, c = self.q[i, s], self.b[i, s], self.c[i, s]
        # The gist that explains the reward. The next one may be about another concept.
        p = step.next.gist if self.simultaneous and step.next.concept == s else step.seen.gist
        evaluate(q, b, c, p)
        d = self.alpha * (step.reward - q[a])
        b[a] += d
        for k in range(len(p)):
            c[a, k] += d * p[k] * (k != a)
        q[a] = value(b[a], c[a], p)

    def findings(self) -> dict[str, float]:
        """The share of agents whose c sums below zero, among those that have learned any."""
        sums = self.c.reshape(self.n_agents, -1).sum(axis=1)
        return {"negative_c": float(np.count_nonzero(sums < 0) / (np.count_nonzero(sums) or 1))}


@helper
def value(b_j: float, c_j: np.ndarray, p: np.ndarray) -> float:
    """Equation 1: Q[j] = b[j] + c[j] . p[-j]."""
    for k in range(len(p)):
        b_j += c_j[k] * p[k]
    return b_j


@helper
def evaluate(q: np.ndarray, b: np.ndarray, c: np.ndarray, p: np.ndarray) -> None:
    for j in range(len(q)):
        q[j] = value(b[j], c[j], p)
