"""Fictitious play (Brown, 1951)."""

import numpy as np

from baselines.replying import Replier, expected_payoffs
from conv_agents.protocol.rule import Step, rule
from conv_envs.rng import Bits


class FictitiousPlay(Replier):
    """Plays the best reply to all the actions that it has seen in this role."""

    reads_only_needs = True

    def start_from(self, choices: np.ndarray) -> None:
        self.start_with_recall(choices, times=1)

    @rule
    def learn(self, i: int, step: Step, bits: Bits) -> None:
        role, seen = step.seen.concept, step.next.partner_action
        if seen < 0:  # silence
            return
        self.counts[i, role, seen] += 1
        expected_payoffs(self.worth[i, role], self.counts[i, role], self._payoffs, role)
