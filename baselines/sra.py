"""SRA (Salazar, Rodriguez-Aguilar and Arcos, 2010), reconstructed: see the manual's baselines."""

from typing import Annotated

import numpy as np

from conv_agents.protocol.agent_table import AgentTable, zeros
from conv_agents.protocol.learner import Learner
from conv_agents.protocol.rule import Seen, rule
from conv_agents.protocol.typed_learner import TypedLearner
from conv_envs.engine.observation import Observation
from conv_envs.jit import helper, kernel, per_agent
from conv_envs.jit.rows import any_equal
from conv_envs.network import Network
from conv_envs.rng import Bits, draw, next_bits, randint
from conv_envs.validation import Count, InputError, Share


def _any_concept(learner: Learner, shape: tuple[int, ...]) -> np.ndarray:
    return learner.rng.integers(learner.n_concepts, size=shape, dtype=np.int32)


class SRA(TypedLearner):
    """Agents offer their lexicons to their neighbours, and copy parts of the best offers.

    `meaning[i, w]` is the concept of agent i's word w, so a concept may have several words or none.
    A lexicon's quality is its success rate in the last `window` plays plus its specificity.
    """

    games = ("lexicon",)
    obeys_masks = False
    passes_words = translates_words = True
    reads_only_needs = True
    same_for_all = ("window",)

    p_offer: Annotated[Share, "chance that an agent offers its lexicon to its neighbours"] = 0.01
    p_update: Annotated[Share, "chance that it copies a part of its best offer"] = 0.01
    p_innovate: Annotated[Share, "chance that it draws one word's concept anew"] = 0.0
    window: Annotated[Count, "latest plays over which success is counted"] = 20

    meaning = AgentTable("n_actions", begin=_any_concept, dtype=np.int32)
    fixed = AgentTable(dtype=bool)  # agents that never change their lexicon
    # An inbox keeps what its owner will use: the best offer, in the game's numbering, and who made
    # the worst.
    best_offer = AgentTable("n_actions", dtype=np.int32)
    best_quality = AgentTable(begin=-np.inf, dtype=np.float64)
    worst_quality = AgentTable(begin=np.inf, dtype=np.float64)
    worst_sender = AgentTable(begin=-1, dtype=np.int32)
    _arrived = AgentTable(dtype=np.int64)  # after so many rounds

    def reset(self, network: Network) -> None:
        super().reset(network)
        self._successes = zeros(self, self.window, self.n_agents, dtype=bool)
        self._rounds = 0

    def forget(self, agents: np.ndarray) -> None:
        """An offer that was received stays in its inbox, but no newcomer is blamed for one."""
        super().forget(agents)
        self._successes[:, agents], self._arrived[agents] = False, self._rounds
        blames_a_newcomer = np.isin(self.worst_sender, agents)
        self.worst_sender[blames_a_newcomer], self.worst_quality[blames_a_newcomer] = -1, np.inf

    def start_from(self, choices: np.ndarray) -> None:
        if not np.array_equal(np.unique(np.sort(choices), axis=0), [np.arange(self.n_actions)]):
            raise InputError(
                f"{type(self).__name__} gives every word one meaning, so it can start only from "
                "lexicons that use every word once"
            )
        self.meaning[:] = choices.argsort(axis=1)

    @rule
    def act(self, i: int, seen: Seen, bits: Bits) -> int:
        return _word_for(seen.concept, self.meaning[i], bits)

    @rule
    def probabilities(self, i: int, seen: Seen, chances: np.ndarray) -> None:
        words = 0
        for concept in self.meaning[i]:
            words += concept == seen.concept
        for word, concept in enumerate(self.meaning[i]):
            chances[word] = (concept == seen.concept) / words if words else 1 / len(chances)

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        np.greater(rewards, 0, out=self._successes[self._rounds % self.window])
        self._rounds += 1
        if self._rounds % self.rounds_per_unit == 0:
            self.spread(next_observation.played & ~next_observation.committed)

    @rule
    def policy(self, i: int, concept: int, bits: Bits) -> int:
        return _word_for(concept, self.meaning[i], bits)

    def meanings(self) -> np.ndarray:
        return self.meaning

    def spread(self, active: np.ndarray) -> None:
        """Once an episode: some agents make offers, some update, and some innovate."""
        senders, qualities = self._some(active, self.p_offer), np.full(self.n_agents, np.nan)
        # A speck of noise breaks ties between equal offers.
        qualities[senders] = self.quality(senders) + 1e-9 * self.rng.random(len(senders))
        offers = self.labels.tables_for_game(self.meaning)
        self._offer(qualities, offers, self.network.offsets, self.network.neighbours)
        free = active & ~self.fixed
        self.update(self._some(free & (self.best_quality > -np.inf), self.p_update))
        if np.any(self.p_innovate):
            innovators = self._some(free, self.p_innovate)
            words = self.rng.integers(self.n_actions, size=len(innovators))
            self.meaning[innovators, words] = self.rng.integers(self.n_concepts, size=len(words))

    def quality(self, agents: np.ndarray) -> np.ndarray:
        successes = self._successes[:, agents].sum(axis=0)
        plays = (self._rounds - self._arrived[agents]).clip(1, self.window)
        return successes / plays + self.specificity(agents)

    def specificity(self, agents: np.ndarray) -> np.ndarray:
        return _specificity(self.meaning[agents], self.n_concepts)

    def update(self, agents: np.ndarray) -> None:
        """These agents copy a random run of words from their best offer, and empty their inbox."""
        offers = self.labels.tables_for_agents(self.best_offer)
        _copy_runs(self.stream.tick(), agents, offers, self.meaning)
        self.best_quality[agents], self.worst_quality[agents] = -np.inf, np.inf

    def _some(self, eligible: np.ndarray, chance: float) -> np.ndarray:
        return np.flatnonzero(eligible & (self.rng.random(self.n_agents) < chance))

    @per_agent(in_order=True)
    def _offer(
        self,
        i: int,
        qualities: np.ndarray,
        offers: np.ndarray,
        offsets: np.ndarray,
        neighbours: np.ndarray,
    ) -> None:
        quality = qualities[i]
        if np.isnan(quality):  # it makes no offer
            return
        for j in neighbours[offsets[i] : offsets[i + 1]]:
            if quality > self.best_quality[j]:
                self.best_quality[j] = quality
                for word in range(self.n_actions):
                    self.best_offer[j, word] = offers[i, word]
            if quality < self.worst_quality[j]:
                self.worst_sender[j], self.worst_quality[j] = i, quality


@helper
def _word_for(concept: int, meaning: np.ndarray, bits: Bits) -> int:
    """One of the agent's words for the concept, or any word if it has none."""
    word = any_equal(meaning, None, concept, bits)
    return word if word >= 0 else randint(bits, len(meaning))


@kernel
def _specificity(meanings: np.ndarray, n_concepts: int) -> np.ndarray:
    """Equation 1 of the lexicon paper, for each row."""
    total = np.zeros(len(meanings))
    for row, meaning in enumerate(meanings):
        for words in np.bincount(meaning):
            total[row] += 1 / words if words else 0
    return total / n_concepts


@kernel
def _copy_runs(tick: int, agents: np.ndarray, offers: np.ndarray, meaning: np.ndarray) -> None:
    for i in agents:
        bits = draw(tick, i)
        one, other = randint(bits, meaning.shape[1]), randint(next_bits(bits), meaning.shape[1])
        for word in range(min(one, other), max(one, other) + 1):
            meaning[i, word] = offers[i, word]
