"""The minimal naming game (Baronchelli, Felici, Loreto, Caglioti and Steels, 2006)."""

from typing import Annotated

import numpy as np
from pettingzoo import ParallelEnv

from baselines.inventories import (
    NONE,
    add,
    all_words,
    distinct_words,
    empty_inventories,
    empty_out,
    holds,
    keep_only,
    room_in,
    slots_for,
    with_room,
    word_at,
)
from conv_agents.protocol.agent_table import AgentTable, any_action
from conv_agents.protocol.rule import Seen, Step, rule
from conv_agents.protocol.typed_learner import TypedLearner
from conv_envs.jit import compilable
from conv_envs.network import Network
from conv_envs.rng import Bits, next_bits, randint, uniform
from conv_envs.validation import InputError, Share


class NamingGame(TypedLearner):
    """The initiator says one of its words. If the partner has it, then with chance `beta` both keep
    only that word. If not, the partner adds it.

    The two act at once, so each agent draws beforehand the `word` that it would say, and the
    partner repeats it if it has it. An outsider, which is committed or another learner's, announces
    nothing: it is answered as if it said what it said last time, and is heard afterwards.

    Its findings are the most words in all inventories together, `peak_words`, and the most
    different ones, `peak_distinct_words`, at the end of any unit of time.
    """

    needs = ("partner",)
    reads_only_needs = passes_words = heeds_weights = True

    beta: Annotated[Share, "chance that after a success both keep only that word"] = 1.0

    not_saved = ("_slots",)

    word = AgentTable(begin=any_action, dtype=np.int32)

    def require_fit(self, env: ParallelEnv) -> None:
        super().require_fit(env)
        if self.n_concepts > 1:
            raise InputError("NamingGame has one inventory for both roles: it needs roles=False")

    def reset(self, network: Network) -> None:
        super().reset(network)
        self.inventories = empty_inventories(self.n_agents, self.n_actions)
        self._begin()

    def resumed(self, network: Network) -> None:
        super().resumed(network)
        self._begin()

    def forget(self, agents: np.ndarray) -> None:
        super().forget(agents)
        empty_out(self.inventories, agents)
        self._outsider_said[agents] = NONE

    def _begin(self) -> None:
        self._agrees = np.zeros(self.n_agents, bool)
        self._is_anothers = self.run_context.not_its_own(np.zeros(self.n_agents, bool))
        self._is_outsider = self._is_anothers.copy()
        self._outsider_said = np.full(self.n_agents, NONE, np.int32)
        self._word_came_in = np.ones(1, bool)
        self._slots = slots_for(self.inventories, self.n_actions)
        self._peaks = np.zeros(2, int)  # of all words, and of different ones

    def start_from(self, choices: np.ndarray) -> None:
        self.start_some(np.arange(self.n_agents), choices)

    def start_some(self, agents: np.ndarray, choices: np.ndarray) -> None:
        """Leave each of these agents with one word, from its row of `choices`."""
        empty_out(self.inventories, agents)
        self.word[agents] = self.inventories.words[agents, 0] = choices[agents, 0]
        self.inventories.size[agents] = 1

    def _make_room(self) -> int:
        old, self.inventories = self.inventories, with_room(self.inventories, self.n_agents + 1)
        if self.inventories is not old:
            self._slots = slots_for(self.inventories, self.n_actions)
        return room_in(self.inventories)

    @rule(in_order=True)
    def act(self, i: int, seen: Seen, bits: Bits) -> int:
        self._is_outsider[i] = seen.committed
        if seen.initiates:
            self._agrees[i] = uniform(bits) < self.beta  # one coin for the two of them
            return self.word[i]
        if self._is_anothers[seen.meets]:  # and so has tossed no coin
            self._agrees[seen.meets] = uniform(next_bits(bits)) < self.beta
        heard = self._expected_from(seen.meets)
        if holds(self.inventories, i, heard):
            return heard
        if self.word[i] == heard:  # it has no word at all, and must not match by luck
            return (heard + 1 + randint(bits, self.n_actions - 1)) % self.n_actions
        return self.word[i]

    @rule
    def probabilities(self, i: int, seen: Seen, chances: np.ndarray) -> None:
        answers = not seen.initiates and seen.meets >= 0
        heard = self._expected_from(seen.meets) if answers else NONE
        if answers and holds(self.inventories, i, heard):
            chances[heard] = 1
        elif self.word[i] == heard:
            for word in range(len(chances)):
                chances[word] = (word != heard) / (len(chances) - 1)
        else:
            chances[self.word[i]] = 1

    def _expected_from(self, initiator: int) -> int:
        """Return the word that an initiator has drawn or, if it is an outsider, said last."""
        said = self._outsider_said[initiator]
        return self.word[initiator] if said == NONE else said

    @rule(in_order=True, before=_make_room)
    def learn(self, i: int, step: Step, bits: Bits) -> None:
        inventories, other, theirs = self.inventories, step.seen.meets, step.next.partner_action
        if self._is_outsider[other] and theirs >= 0:
            self._outsider_said[other] = theirs
        word = step.action if step.seen.initiates else theirs
        if step.seen.committed or word < 0:  # -1 is silence
            return
        if step.seen.initiates:
            if inventories.size[i] == 0:  # it has invented the word
                add(inventories, i, step.action)
                self._word_came_in[0] = True
            if theirs == step.action and self._agrees[i]:
                keep_only(inventories, i, theirs)
        elif not holds(inventories, i, theirs):
            add(inventories, i, theirs)
            self._word_came_in[0] |= self._is_outsider[other]
        elif self._agrees[other]:
            keep_only(inventories, i, theirs)
        self.word[i] = word_at(inventories, i, randint(bits, inventories.size[i]))

    @rule(draws=False)
    def policy(self, i: int, concept: int, bits: Bits) -> int:
        return self.word[i] if self.inventories.size[i] == 1 else NONE

    @compilable
    def unit_ended(self) -> None:
        self._peaks[0] = max(self._peaks[0], all_words(self.inventories))
        # Telling words apart is slow, and passing them on can't add a different one.
        if self._word_came_in[0] and self._peaks[1] < self.n_actions:
            self._peaks[1] = max(self._peaks[1], distinct_words(self.inventories, self._slots))
        self._word_came_in[0] = False

    def findings(self) -> dict[str, float]:
        """The most words in all inventories together, and the most different ones."""
        self._slots = slots_for(self.inventories, self.n_actions)  # it may have been loaded
        self.unit_ended()
        return dict(zip(("peak_words", "peak_distinct_words"), self._peaks.tolist(), strict=True))
