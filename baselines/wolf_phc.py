"""WoLF policy hill climbing (Bowling and Veloso, 2002)."""

from typing import Annotated

import numpy as np

from baselines.q_learning import QLearning
from conv_agents.protocol.agent_table import AgentTable
from conv_agents.protocol.choice import any_allowed, best, in_proportion
from conv_agents.protocol.choice_probabilities import (
    add_exploration,
    any_allowed_chances,
    in_proportion_chances,
)
from conv_agents.protocol.rule import Seen, Step, rule
from conv_envs.rng import Bits, next_bits, uniform
from conv_envs.validation import Share


def _uniform_policy(learner: QLearning, shape: tuple[int, ...]) -> float:
    return 1 / learner.n_actions


class WolfPHC(QLearning):
    """Moves a mixed policy `pi` towards the action of highest Q: "win or learn fast".

    An agent is winning if `pi` is worth more than its average so far. The step is then `delta_win`,
    and otherwise `delta_lose`.
    """

    reads_only_needs = True

    delta_win: Annotated[Share, "step of the policy while winning"] = 0.01
    delta_lose: Annotated[Share, "step of the policy while losing"] = 0.04

    pi = AgentTable("n_concepts", "n_actions", begin=_uniform_policy, dtype=np.float64)
    average_pi = AgentTable("n_concepts", "n_actions", dtype=np.float64)
    visits = AgentTable("n_concepts", dtype=np.int64)

    def start_from(self, choices: np.ndarray) -> None:
        super().start_from(choices)
        self.pi[:] = choices[..., None] == np.arange(self.n_actions)

    @rule
    def act(self, i: int, seen: Seen, bits: Bits) -> int:
        action = -1
        if uniform(bits) >= self.epsilon:
            action = in_proportion(self.pi[i, seen.concept], seen.mask, next_bits(bits))
        return action if action >= 0 else any_allowed(seen.mask, next_bits(bits))

    @rule
    def probabilities(self, i: int, seen: Seen, chances: np.ndarray) -> None:
        if in_proportion_chances(chances, self.pi[i, seen.concept], seen.mask):
            add_exploration(chances, seen.mask, self.epsilon)
        else:
            any_allowed_chances(chances, seen.mask)

    @rule
    def learn(self, i: int, step: Step, bits: Bits) -> None:
        super().learn(i, step, bits)
        s = step.seen.concept
        q, pi, average_pi = self.q[i, s], self.pi[i, s], self.average_pi[i, s]
        self.visits[i, s] += 1
        lead = 0.0
        for b in range(len(pi)):
            average_pi[b] += (pi[b] - average_pi[b]) / self.visits[i, s]
            lead += (pi[b] - average_pi[b]) * q[b]
        delta = self.delta_win if lead > 0 else self.delta_lose

        greedy = best(q, None, bits)
        for b in range(len(pi)):
            if b != greedy:
                moved = min(pi[b], delta / (len(pi) - 1))
                pi[b] -= moved
                pi[greedy] += moved

    @rule
    def policy(self, i: int, concept: int, bits: Bits) -> int:
        """A draw from `pi`, so that agents who only lean one way don't seem to agree."""
        return in_proportion(self.pi[i, concept], None, bits)
