"""A model of how people choose a name: a logit on fading traces of what they said and heard."""

import math
from typing import Annotated

import numpy as np
from pettingzoo import ParallelEnv

from baselines.inventories import NONE, add, empty_inventories, empty_out, holds, room_in, with_room
from conv_agents.protocol.agent_table import AgentTable
from conv_agents.protocol.by_agent import values_for
from conv_agents.protocol.rule import Seen, Step, rule
from conv_agents.protocol.typed_learner import TypedLearner
from conv_envs.jit import helper
from conv_envs.network import Network
from conv_envs.rng import Bits, draw, next_bits, randint, uniform
from conv_envs.validation import InputError, Real, Share, require_memory

HEARD, SAID, MATCHED = range(3)
FADED = 1e-12  # a trace below this becomes 0, since arithmetic on tiny numbers is slow
START_PLAYS = 20  # a start counts as so many matches in a row
GUESSES = 8  # at a new name, before the whole vocabulary is searched


class RecencyLogit(TypedLearner):
    """Chooses by a softmax among the names that an agent has said or heard, and a new one.

    A known name has three traces, x <- `decay` x + 1 if it was heard, said or matched in a play.
    Its utility is their weighted sum, plus `last_said_bonus` if the agent said it last.

    The defaults were fitted to the choices of 21 groups of people, recorded by Centola and
    Baronchelli (2015) and Centola and others (2018), and published by Guilbeault, Caplan and Yang
    in the repository scaplan/name-game.
    """

    needs = ("partner",)
    reads_only_needs = True

    heard_weight: Annotated[Real, "utility of the trace of hearing a name"] = 2.041
    said_weight: Annotated[Real, "utility of the trace of saying it"] = 1.801
    matched_weight: Annotated[Real, "utility of the trace of both at once"] = -1.343
    last_said_bonus: Annotated[Real, "added to the utility of the name said last"] = 0.050
    new_name_utility: Annotated[Real, "utility of all unknown names together"] = 1.848
    decay: Annotated[Share, "share of a trace that is left after a play"] = 0.668

    last_said = AgentTable(begin=NONE, dtype=np.int32)

    def require_fit(self, env: ParallelEnv) -> None:
        super().require_fit(env)
        if self.n_concepts > 1:
            raise InputError("RecencyLogit has one memory for both roles: it needs roles=False")

    def reset(self, network: Network) -> None:
        super().reset(network)
        self.known = empty_inventories(self.n_agents, self.n_actions)
        self.traces = np.zeros((*self.known.words.shape, 3))  # of each entry of `known.words`

    def forget(self, agents: np.ndarray) -> None:
        super().forget(agents)
        empty_out(self.known, agents)

    def start_from(self, choices: np.ndarray) -> None:
        self.start_some(np.arange(self.n_agents), choices)

    def start_some(self, agents: np.ndarray, choices: np.ndarray) -> None:
        """Leave each of these agents with one long established name, from its row of `choices`."""
        empty_out(self.known, agents)
        self.last_said[agents] = self.known.words[agents, 0] = choices[agents, 0]
        self.known.size[agents] = 1
        decay = np.reshape(values_for(self.decay, agents), (-1, 1))
        self.traces[agents, 0] = (decay ** np.arange(START_PLAYS)).sum(axis=1, keepdims=True)

    def utility(self, i: int, page: int | np.int64, place: int) -> float:
        """Return the utility to agent i of the name in this place of `known.words`."""
        traces = self.traces[page, place]
        return (
            self.heard_weight * traces[HEARD]
            + self.said_weight * traces[SAID]
            + self.matched_weight * traces[MATCHED]
            + self.last_said_bonus * (self.known.words[page, place] == self.last_said[i])
        )

    @rule
    def probabilities(self, i: int, seen: Seen, chances: np.ndarray) -> None:
        log_total, n_new = self._log_total(i, seen.mask), 0
        for name in range(len(chances)):
            chances[name] = seen.mask[name] and not holds(self.known, i, name)
            n_new += chances[name] > 0
        of_new = self._chance_of_new(log_total) if n_new else 0.0
        for name in range(len(chances)):
            chances[name] *= of_new / max(n_new, 1)
        page = np.int64(i)
        while page != NONE:
            for place, name in enumerate(self.known.words[page]):
                if name != NONE and seen.mask[name]:
                    share = math.exp(self.utility(i, page, place) - log_total)
                    chances[name] = (1 - of_new) * share
            page = self.known.following[page]

    @rule
    def act(self, i: int, seen: Seen, bits: Bits) -> int:
        """Draw by the `probabilities`, without a row as long as the vocabulary."""
        log_total = self._log_total(i, seen.mask)
        if uniform(bits) < self._chance_of_new(log_total):
            new = self._new_name(i, seen.mask, draw(bits, 0))
            if new != NONE:
                return new
        point, of_faded = uniform(next_bits(bits)), math.exp(-log_total)
        page, choice = np.int64(i), NONE
        while page != NONE:
            for place, name in enumerate(self.known.words[page]):
                if name != NONE and seen.mask[name]:
                    utility, choice = self.utility(i, page, place), name
                    point -= math.exp(utility - log_total) if utility else of_faded
                    if point < 0:
                        return name
            page = self.known.following[page]
        return choice  # rounding has left a little over

    def _make_room(self) -> int:
        self.known = with_room(self.known, 2 * (self.n_agents + 1))  # a play brings two names
        if more := len(self.known.words) - len(self.traces):
            size = 8 * 3 * self.known.words.size + self.traces.nbytes
            require_memory(size, f"keeping the traces of {self.known.size.sum():,} names")
            self.traces = np.pad(self.traces, [(0, more), (0, 0), (0, 0)])
        return room_in(self.known) // 2

    @rule(in_order=True, before=_make_room)
    def learn(self, i: int, step: Step, bits: Bits) -> None:
        if step.seen.committed:
            return
        known, said, heard = self.known, step.action, np.int64(step.next.partner_action)
        n_old, page = known.size[i], np.int64(i)
        for word in said, heard:
            if word >= 0 and not holds(known, i, word):  # -1 is silence
                add(known, i, word)
        if said >= 0:
            self.last_said[i] = said
        while page != NONE:
            for place, name in enumerate(known.words[page]):
                if name == NONE:
                    break
                # A new name's place may hold the traces of an agent who has left.
                x, decay = self.traces[page, place], self.decay if place < n_old else 0.0
                x[HEARD] = _unless_faded(decay * x[HEARD]) + (name == heard)
                x[SAID] = _unless_faded(decay * x[SAID]) + (name == said)
                x[MATCHED] = _unless_faded(decay * x[MATCHED]) + (name == said == heard)
            page, n_old = known.following[page], n_old - known.words.shape[1]

    @rule
    def policy(self, i: int, concept: int, bits: Bits) -> int:
        """Return the known name of highest utility, with ties at random."""
        page, choice, top, ties = np.int64(i), NONE, -math.inf, 0
        while page != NONE:
            for place, name in enumerate(self.known.words[page]):
                if name == NONE:
                    break
                utility = self.utility(i, page, place)
                if utility > top:
                    choice, top, ties = name, utility, 1
                elif utility == top:
                    ties, bits = ties + 1, next_bits(bits)
                    choice = name if randint(bits, ties) == 0 else choice
            page = self.known.following[page]
        return choice

    def _log_total(self, i: int, mask: np.ndarray) -> float:
        """Return the logarithm of the sum of exp(utility) over the allowed names that it knows."""
        page, top, total, n_faded = np.int64(i), -math.inf, 0.0, 0
        while page != NONE:
            for place, name in enumerate(self.known.words[page]):
                if name != NONE and mask[name]:
                    utility = self.utility(i, page, place)
                    if utility == 0:  # as most are in a long run
                        n_faded += 1
                    elif utility > top:  # the total is kept relative to this, so it can't overflow
                        top, total = utility, total * math.exp(top - utility) + 1
                    else:
                        total += math.exp(utility - top)
            page = self.known.following[page]
        log_total = top + math.log(total)
        return np.logaddexp(log_total, math.log(n_faded)) if n_faded else log_total

    def _chance_of_new(self, log_total: float) -> float:
        return 1 / (1 + math.exp(log_total - self.new_name_utility))

    def _new_name(self, i: int, mask: np.ndarray, bits: Bits) -> int:
        """Return an allowed name that it doesn't know, drawn uniformly, or NONE."""
        if self.known.size[i] == len(mask):
            return NONE
        for guess in range(GUESSES):
            name = randint(draw(bits, guess), len(mask))
            if mask[name] and not holds(self.known, i, name):
                return name
        choice, found = NONE, 0
        for name in range(len(mask)):
            if mask[name] and not holds(self.known, i, name):
                found += 1
                choice = name if randint(draw(bits, GUESSES + name), found) == 0 else choice
        return choice


@helper
def _unless_faded(trace: float) -> float:
    return trace if trace > FADED else 0.0
