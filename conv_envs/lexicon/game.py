"""The lexicon game's array core (sections 3 and 4 of the lexicon paper)."""

import numpy as np

from conv_envs import lanes, metrics
from conv_envs.chance import again, below, draw, normal
from conv_envs.core import Game, one_hot
from conv_envs.jit import index, per_agent_unchecked
from conv_envs.lexicon.concepts import Concepts
from conv_envs.observation import Observation, constant
from conv_envs.settings import LexiconSettings
from conv_envs.validation import InputError

# In place of the concept that an agent has given a word to in this episode.
UNUSED, SEVERAL = -1, -2


class LexiconGame(Game):
    """`lexicons` is what agents answer from: their last word for each concept, an episode ago."""

    settings: LexiconSettings

    def _begin(self, rng: np.random.Generator) -> None:
        n_agents, n_words = self.n_agents, self.n_actions
        self.lexicons = rng.integers(n_words, size=(n_agents, self.n_concepts), dtype=np.int32)
        self._spoken = self.lexicons.copy()
        self._concepts = Concepts(self.settings, n_agents, rng)
        self._given_to = np.full((n_agents, n_words), UNUSED, np.int32)
        self._unbarred = np.ones(n_agents, bool)  # no word is barred for this agent now
        self._all_words = constant(np.ones((n_agents, n_words), np.int8))
        self._speakers = constant(self.network.degree > 0)
        self._matched = np.zeros(n_agents, bool)
        self._matches, self._efficacy = 0, 0.0
        self._leader: metrics.Leader | None = None

    def _play(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        concept, network = self._concepts.current, self.network
        if self.commitment.choice is not None:
            committed = self.commitment.agents
            actions[committed] = self.lexicons[committed, concept[committed]]
            self._unbarred[committed] = True
        rewards = np.empty(self.n_agents, np.float32)
        _speak(
            self.n_agents, self._stream.tick(), network.offsets, network.neighbours, concept,
            actions, self._unbarred, self.lexicons, self.settings.noise, self._given_to,
            self._spoken, self._matched, rewards,
        )  # fmt: skip
        self._matches += int(np.count_nonzero(self._matched))
        self._concepts.advance()
        if (self.round + 1) % self.settings.rounds_per_episode == 0:
            self._end_episode()
        return rewards, self._speakers

    def _end_episode(self) -> None:
        plays = self.settings.rounds_per_episode * int(np.count_nonzero(self._speakers))
        self._matches, self._efficacy, self._leader = 0, self._matches / plays, None
        np.copyto(self.lexicons, self._spoken)
        self._given_to.fill(UNUSED)

    def _observe(self, played: np.ndarray) -> Observation:
        concept, mask = self._concepts.current.copy(), self._all_words
        if not self.settings.homonyms:
            mask = np.empty(mask.shape, np.int8)
            _bar_words(self.n_agents, concept, self._given_to, mask, self._unbarred)
        hidden = self.settings.masks == "off"  # barred words still fail
        return self._view(concept, self._all_words if hidden else mask, played)

    def probe(self, concept: int) -> Observation:
        """What every agent would see now if this were its concept and no word were barred."""
        if not 0 <= concept < self.n_concepts:
            raise InputError(f"concept should be from 0 to {self.n_concepts - 1} (got {concept})")
        concepts = np.full(self.n_agents, concept, np.int32)
        return self._view(concepts, self._all_words, self._speakers)

    def _view(self, concept: np.ndarray, mask: np.ndarray, played: np.ndarray) -> Observation:
        gist, network = None, self.network
        if "gist" in self.settings.observe:
            gist = np.zeros(mask.shape, np.float32)
            _gist(self.n_agents, network.offsets, network.neighbours, concept, self.lexicons, gist)
        return Observation(
            concept, mask, played, self.committed, network.offsets, gist, **self._published(concept)
        )

    def _commit(self) -> None:
        super()._commit()
        choice = np.array(self.commitment.choice)
        self.lexicons[self.committed] = self._spoken[self.committed] = choice
        self._leader = None

    def _rewired(self) -> None:
        self._speakers = constant(self.network.degree > 0)

    def judged(self, leader: metrics.Leader) -> metrics.Leader:
        """The mask lets a word serve a second concept only once every word is in use."""
        words = len(set(leader.convention))
        barred = not self.settings.homonyms and words < min(self.settings.shape)
        return leader._replace(barred=barred)

    def leader(self) -> metrics.Leader:
        if self._leader is None:
            self._leader = self.judged(metrics.leader(self.lexicons, self.measured))
        return self._leader

    def conventions(self) -> np.ndarray:
        return self.lexicons.copy()

    def efficacy(self) -> float:
        return self._efficacy

    def scores(self) -> dict[str, float]:
        leader = self.leader()
        return {
            "spoken_adoption": leader.adoption,
            "specificity": metrics.specificity_of_words(leader.convention),
            "efficacy": self._efficacy,
        }

    def state(self) -> np.ndarray:
        concept = one_hot(self._concepts.current, self.n_concepts)
        words = one_hot(self.lexicons, self.n_actions).reshape(self.n_agents, -1)
        return np.hstack([concept, words]).ravel()

    @property
    def state_size(self) -> int:
        return self.n_agents * self.n_concepts * (1 + self.n_actions)


@per_agent_unchecked
def _speak(
    first: int, last: int, tick: int, offsets: np.ndarray, neighbours: np.ndarray,
    concept: np.ndarray, words: np.ndarray, unbarred: np.ndarray, lexicons: np.ndarray,
    noise: float, given_to: np.ndarray, spoken: np.ndarray, matched: np.ndarray,
    rewards: np.ndarray,
) -> None:  # fmt: skip
    """Only the speaker is paid. A barred word fails, and isn't recorded."""
    for i in range(first, last):
        s, word, degree = index(concept[i]), index(words[i]), offsets[i + 1] - offsets[i]
        if degree == 0:
            matched[i], rewards[i] = False, 0
            continue
        free = (given_to[i, word] == UNUSED) | (given_to[i, word] == s)
        allowed = free | unbarred[i]
        if allowed:
            given_to[i, word], spoken[i, s] = s if free else SEVERAL, word
        bits = draw(tick, i)
        listener = index(neighbours[offsets[i] + below(bits, degree)])
        matched[i] = allowed & (lexicons[listener, s] == word)
        rewards[i] = 2 * matched[i] - 1 + noise * normal(again(bits))


@per_agent_unchecked
def _bar_words(
    first: int, last: int, concept: np.ndarray, given_to: np.ndarray, mask: np.ndarray,
    unbarred: np.ndarray,
) -> None:  # fmt: skip
    """Bar the paper's set RA: the words given to other concepts. If that is all, bar none."""
    for i in range(first, last):
        any_free = 0
        for start in range(0, mask.shape[1], lanes.WIDTH):
            owners = lanes.load(given_to[i], start, SEVERAL)
            free = lanes.add(lanes.equals(owners, UNUSED), lanes.equals(owners, concept[i]))
            lanes.store(mask[i], start, free)
            any_free |= lanes.positions(free, 1)
        unbarred[i] = any_free == 0
        if unbarred[i]:
            mask[i] = 1


@per_agent_unchecked
def _gist(
    first: int, last: int, offsets: np.ndarray, neighbours: np.ndarray, concept: np.ndarray,
    lexicons: np.ndarray, gist: np.ndarray,
) -> None:  # fmt: skip
    for i in range(first, last):
        around, shares = neighbours[offsets[i] : offsets[i + 1]], gist[i]
        for j in around:
            shares[lexicons[j, concept[i]]] += 1
        for word in range(len(shares)):
            shares[word] = shares[word] / len(around) if len(around) else 1 / len(shares)
