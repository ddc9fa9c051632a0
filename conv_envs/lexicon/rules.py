"""The lexicon game's rules (sections 3 and 4 of the lexicon paper)."""

import numpy as np

from conv_envs.game import metrics
from conv_envs.game.rules import MATCHING, Rules
from conv_envs.jit import compilable, index, kernel, per_agent
from conv_envs.jit.marks import mark_either
from conv_envs.lexicon.concepts import Concepts, smallest_type
from conv_envs.lexicon.spec import LexiconSettings
from conv_envs.network import Network
from conv_envs.networks.alias_table import drawn_place
from conv_envs.networks.gists import share_by_count, share_by_weight
from conv_envs.networks.rates import rates_of
from conv_envs.rng import draw, next_bits, normal, randint

# In place of the concept that an agent has given a word to in this episode.
UNUSED, SEVERAL = -1, -2


class LexiconRules(Rules):
    """`lexicons` is what agents answer from: their last word for each concept, an episode ago."""

    settings: LexiconSettings

    def __init__(
        self, settings: LexiconSettings, network: Network, rng: np.random.Generator
    ) -> None:
        super().__init__(settings, network, rng)
        n_agents, n_words = self.n_agents, self.n_actions
        self.lexicons = rng.integers(n_words, size=(n_agents, self.n_concepts), dtype=np.int32)
        self._spoken = self.lexicons.astype(smallest_type(n_words))
        self._concepts = Concepts(settings, n_agents, rng)
        self.concept = np.empty(n_agents, np.int32)
        self._concepts.draw(self.concept)
        self._given_to = np.full((n_agents, n_words), UNUSED, smallest_type(self.n_concepts))
        self._unmasked = np.full(n_agents, settings.homonyms)  # no word is ever barred for these
        self._mask = np.ones((n_agents, n_words), np.int8)
        self.convention_array, self.mask_array = (
            self.lexicons,
            None if settings.homonyms else self._mask,
        )
        self._rounds, self._matches = np.zeros(1, np.int64), np.zeros(n_agents, np.int32)
        self._efficacies = np.zeros(network.n_worlds)
        # For relinking: in each round of the episode, the listener who had another word, or -1.
        shape = settings.rounds_per_episode, n_agents
        self._misheard_by = np.full(shape, -1, np.int32) if settings.relink else None
        self.rewired(network)

    def play(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rewards, played = np.empty(self.n_agents, np.float32), np.empty(self.n_agents, bool)
        self.play_round(self.stream.tick(), actions, rewards, played)
        return rewards, played

    def has_compiled_round(self) -> bool:
        return not self.overrides(LexiconRules)

    @compilable
    def play_round(
        self, tick: int, actions: np.ndarray, rewards: np.ndarray, played: np.ndarray
    ) -> None:
        """Let every agent speak once, and then draw the next concepts."""
        noise, rounds = self.settings.noise, self._rounds[0] + 1
        self._speak(tick, actions, noise, self._alias_table, self._misheard_by, rewards, played)
        self._rounds[0] = rounds % self.settings.rounds_per_episode
        if self._rounds[0] == 0:
            self._end_episode()
            _score_episode(rounds, self._matches, self._speakers, self._efficacies)
        self._concepts.draw(self.concept)
        if not self.settings.homonyms:
            self._bar_words()

    @classmethod
    def payoff_matrices(cls, settings: LexiconSettings) -> np.ndarray:
        return MATCHING

    def mask(self) -> np.ndarray | None:
        return None if self.mask_array is None else self.mask_array.copy()

    def conventions(self) -> np.ndarray:
        return self.lexicons.copy()

    def gist(self, concept: np.ndarray) -> np.ndarray:
        gist = np.empty((self.n_agents, self.n_actions), np.float32)
        self.fill_gist(concept, gist)
        return gist

    @compilable
    def fill_gist(self, concept: np.ndarray, gist: np.ndarray) -> None:
        """Do what `gist` does, into an array."""
        self._share_out(self._weights, concept, gist)

    def efficacy(self) -> float:
        return float(self._efficacies.mean())

    @compilable
    def unit_efficacy(self) -> float:
        """Do what `efficacy` does, for one world."""
        return self._efficacies[0]

    def efficacies(self) -> np.ndarray:
        return self._efficacies.copy()

    def bars(self, convention: tuple[int, ...]) -> bool:
        """The mask lets a word serve a second concept only once every word is in use."""
        return not self.settings.homonyms and len(set(convention)) < min(self.settings.shape)

    def metrics(self, convention: tuple[int, ...]) -> dict[str, float]:
        return {"specificity": metrics.specificity_of_words(convention)}

    def begin_with(self, choices: np.ndarray) -> None:
        np.copyto(self.lexicons, choices, where=choices >= 0)
        np.copyto(self._spoken, self.lexicons)

    def committed(self, agents: np.ndarray, choice: tuple[int, ...]) -> None:
        self.lexicons[agents] = self._spoken[agents] = choice
        self._unmasked[agents] = True

    def released(self, agents: np.ndarray) -> None:
        self._unmasked[agents] = self.settings.homonyms

    def forget(self, agents: np.ndarray) -> None:
        """A newcomer answers at random through its first episode, as a founder does."""
        size = len(agents), self.n_concepts
        self.lexicons[agents] = self._spoken[agents] = self.rng.integers(self.n_actions, size=size)

    def failures(self) -> np.ndarray:
        """A barred word is no fault of the listener's."""
        assert self._misheard_by is not None
        rounds, speakers = np.nonzero(self._misheard_by >= 0)
        return np.column_stack([speakers, self._misheard_by[rounds, speakers]])

    def rewired(self, network: Network) -> None:
        super().rewired(network)
        self._offsets, self._neighbours = network.offsets, network.neighbours
        self._speakers, rates = network.degree > 0, rates_of(network)
        self._weights = None if rates is None else rates.felt
        self._alias_table = None if rates is None else rates.edge_alias_table

    @per_agent(checked=False)
    def _end_episode(self, i: int) -> None:
        for s in range(self.n_concepts):
            self.lexicons[i, s] = self._spoken[i, s]
        for word in range(self.n_actions):
            self._given_to[i, word] = UNUSED

    @per_agent(checked=False)
    def _speak(
        self,
        i: int,
        tick: int,
        words: np.ndarray,
        noise: float,
        alias_table: tuple | None,
        misheard_by: np.ndarray | None,
        rewards: np.ndarray,
        played: np.ndarray,
    ) -> None:
        """Only the speaker is paid. A barred word fails, and isn't recorded."""
        s, word = index(self.concept[i]), index(words[i])
        degree = self._offsets[i + 1] - self._offsets[i]
        if misheard_by is not None:
            misheard_by[self._rounds[0], i] = -1
        played[i] = degree > 0
        if degree == 0:
            rewards[i] = 0
            return
        allowed = (self._mask[i, word] != 0) | self._unmasked[i]
        if allowed:
            owner = self._given_to[i, word]
            self._given_to[i, word] = s if (owner == UNUSED) | (owner == s) else SEVERAL
            self._spoken[i, s] = word
        bits = draw(tick, i)
        if alias_table is None:
            edge = self._offsets[i] + randint(bits, degree)
        else:
            edge = drawn_place(alias_table, i, bits)
        listener = index(self._neighbours[np.uint64(edge)])
        matched = allowed & (self.lexicons[listener, s] == word)
        self._matches[i] += matched
        if misheard_by is not None and allowed and not matched:
            misheard_by[self._rounds[0], i] = listener
        rewards[i] = 2 * matched - 1 + noise * normal(next_bits(bits))

    @per_agent(checked=False)
    def _bar_words(self, i: int) -> None:
        """Bar the paper's set RA: the words given to other concepts. If that is all, bar none."""
        mask = self._mask[i]
        if not mark_either(self._given_to[i], UNUSED, self.concept[i], mask):
            for word in range(len(mask)):
                mask[word] = 1

    @per_agent(checked=False)
    def _share_out(
        self, i: int, weights: np.ndarray | None, concept: np.ndarray, gist: np.ndarray
    ) -> None:
        edges = slice(self._offsets[i], self._offsets[i + 1])
        if weights is None:
            share_by_count(self._neighbours[edges], self.lexicons, concept[i], gist[i])
        else:
            share_by_weight(
                self._neighbours[edges], weights[edges], self.lexicons, concept[i], gist[i]
            )


@kernel(checked=False, allocates=False)
def _score_episode(
    rounds: int, matches: np.ndarray, speakers: np.ndarray, efficacies: np.ndarray
) -> None:
    """Turn the agents' matches into each world's efficacy, and count them from 0 again."""
    size = len(matches) // len(efficacies)
    for world in range(len(efficacies)):
        matched = speaking = 0
        for i in range(world * size, (world + 1) * size):
            matched, speaking, matches[i] = matched + matches[i], speaking + speakers[i], 0
        efficacies[world] = matched / (rounds * speaking)
