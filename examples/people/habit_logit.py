"""A rule for people in name games, as an example of a learner that states its probabilities.

It was devised on the 21 groups of docs/guides/people.md, and its defaults were fitted to them.
From this folder: convzoo fit FILE --learner habit_logit:HabitLogit --out fit
"""

from math import log, log1p

import numpy as np

from conv_agents import AgentTable, Learner, Seen, Step, rule
from conv_agents.protocol.choice_probabilities import softmax_chances
from conv_envs.validation import Share

HEARD, SAID, MATCHED = range(3)
PLAYS, INVENTIONS, STAYS, SWITCHES = range(4)


class HabitLogit(Learner):
    """Chooses by a softmax of fading traces, and of its own habits of staying and inventing."""

    needs = ("partner",)
    games = ("pairwise",)

    decay: Share = 0.76
    heard: float = 2.98  # these three weigh ln(1 + trace)
    said: float = 2.31
    matched: float = -1.14
    just_heard: float = 1.51
    just_said: float = 1.27
    overlap: float = -0.75  # adds to `heard`, for each of the last two
    heard_again: float = 0.19  # for a second hearing, and again for a third
    heard_most: float = -0.04
    stubborn: float = 0.45  # adds to `just_said`, by the log-odds of having stayed after a miss
    new: float = 4.03  # for all unknown names together
    inventive: float = 0.84  # adds to `new`, by the log of the share of plays with an invention

    traces = AgentTable("n_actions", 3, dtype=np.float64)
    hearings = AgentTable("n_actions", dtype=np.int32)
    known = AgentTable("n_actions", dtype=np.bool_)
    last = AgentTable(3, begin=-1, dtype=np.int32)
    counts = AgentTable(4, begin=lambda *_: (1, 0.5, 1, 1), dtype=np.float64)

    @rule
    def probabilities(self, i, seen: Seen, chances):
        counts, hearings, most, unknown = self.counts[i], self.hearings[i], 2, 0
        for name in range(self.n_actions):
            most = max(most, hearings[name])
            unknown += seen.mask[name] and not self.known[i, name]
        new = self.new + self.inventive * log(counts[INVENTIONS] / counts[PLAYS])
        stay = self.just_said + self.stubborn * log(counts[STAYS] / counts[SWITCHES])
        for name in range(self.n_actions):
            if self.known[i, name]:
                traces = self.traces[i, name]
                just_heard, just_said = name == self.last[i, HEARD], name == self.last[i, SAID]
                chances[name] = (
                    (self.heard + self.overlap * (just_heard + just_said)) * log1p(traces[HEARD])
                    + self.said * log1p(traces[SAID])
                    + self.matched * log1p(traces[MATCHED])
                    + self.just_heard * just_heard
                    + stay * just_said
                    + self.heard_again * min(max(hearings[name] - 1, 0), 2)
                    + self.heard_most * (hearings[name] == most)
                )
            elif seen.mask[name]:
                chances[name] = new - log(unknown)
        softmax_chances(chances, chances, seen.mask, 1.0)

    @rule
    def learn(self, i, step: Step, bits):
        heard, said = step.next.partner_action, step.action  # each is -1 for silence
        counts, last = self.counts[i], self.last[i]
        counts[PLAYS] += 1
        if said >= 0 and last[SAID] >= 0:
            counts[INVENTIONS] += not self.known[i, said]
            counts[STAYS if said == last[SAID] else SWITCHES] += last[MATCHED] < 0
        last[HEARD], last[MATCHED] = heard, said if said == heard else -1
        last[SAID] = said if said >= 0 else last[SAID]
        for kind in range(3):
            for name in range(self.n_actions):
                self.traces[i, name, kind] *= self.decay
            if (name := said if kind == SAID else last[kind]) >= 0:
                self.traces[i, name, kind] += 1
                self.known[i, name] = True
                self.hearings[i, name] += kind == HEARD


class EagerLogit(HabitLogit):
    """Gives up a little likelihood, so that groups who mix freely agree sooner, as people's did."""

    decay, heard, said, matched = 0.73, 2.96, 2.24, -0.93
    just_heard, just_said, overlap = 1.55, 1.22, -0.89
    heard_again, heard_most, stubborn, new, inventive = 0.43, 0.17, 0.41, 3.7, 0.81
