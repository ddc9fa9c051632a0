"""Best response to a short memory, as in Centola, Becker, Brackbill and Baronchelli (2018)."""

from typing import Annotated, Literal

import numpy as np
from pettingzoo import ParallelEnv

from baselines.replying import Replier, expected_payoffs
from conv_agents.protocol.agent_table import AgentTable
from conv_agents.protocol.choice import best, epsilon_greedy
from conv_agents.protocol.choice_probabilities import epsilon_greedy_chances
from conv_agents.protocol.rule import Seen, Step, rule
from conv_envs.network import Network
from conv_envs.rng import Bits
from conv_envs.validation import Count, InputError, Share


class BestResponse(Replier):
    """Plays the best reply to the last `memory` actions that it recorded.

    With the chance `epsilon`, it plays a random action instead.
    With `records="partner"`, the initiator of a meeting records nothing, as in the paper.
    """

    reads_only_needs = True

    memory: Annotated[Count, "how many of its partners' actions an agent recalls"] = 12
    records: Annotated[Literal["both", "partner"], "who records a meeting"] = "both"
    epsilon: Annotated[Share, "chance of a random allowed action"] = 0.0

    recalled = AgentTable("n_concepts", "memory", begin=-1, dtype=np.int32)
    _oldest = AgentTable("n_concepts", dtype=np.int32)

    def require_fit(self, env: ParallelEnv) -> None:
        super().require_fit(env)
        if self.n_concepts > 1 and self.records == "partner":
            raise InputError(
                "with records='partner', nobody learns what to do as initiator: "
                "it needs roles=False"
            )

    def reset(self, network: Network) -> None:
        super().reset(network)
        self._initiator_records = self.records == "both"

    def start_from(self, choices: np.ndarray) -> None:
        """With a full memory, as where a convention is long established."""
        self.recalled[:] = self.start_with_recall(choices, times=self.memory)[..., None]

    @rule
    def act(self, i: int, seen: Seen, bits: Bits) -> int:
        worth = self.worth[i, seen.concept]
        if self.epsilon == 0:  # this spares a draw
            return best(worth, seen.mask, bits)
        return epsilon_greedy(worth, seen.mask, self.epsilon, bits)

    @rule
    def probabilities(self, i: int, seen: Seen, chances: np.ndarray) -> None:
        epsilon_greedy_chances(chances, self.worth[i, seen.concept], seen.mask, self.epsilon)

    @rule
    def learn(self, i: int, step: Step, bits: Bits) -> None:
        role, seen = step.seen.concept, step.next.partner_action
        if seen < 0 or (step.seen.initiates and not self._initiator_records):  # -1 is silence
            return
        recalled, counts, oldest = self.recalled[i, role], self.counts[i, role], self._oldest[i]
        forgotten = recalled[oldest[role]]
        if forgotten >= 0:
            counts[forgotten] -= 1
        counts[seen] += 1
        recalled[oldest[role]] = seen
        oldest[role] = (oldest[role] + 1) % self.memory
        expected_payoffs(self.worth[i, role], counts, self._payoffs, role)
