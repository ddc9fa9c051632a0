"""Each agent's own stream of concepts."""

import numpy as np

from conv_envs.jit import index, per_agent
from conv_envs.lexicon.spec import LexiconSettings
from conv_envs.rng import Stream, draw, randint, uniform


def concept_type(n_concepts: int) -> np.dtype:
    """The smallest signed integer that holds every concept."""
    return np.min_scalar_type(-n_concepts)


class Concepts:
    """Draws concepts by random orderings, frequencies or transitions."""

    def __init__(self, settings: LexiconSettings, n_agents: int, rng: np.random.Generator) -> None:
        self.n_agents, self._stream, self._drawn = n_agents, Stream(rng), 0
        # Under a transition matrix, the concept before the first is uniform.
        self._last = rng.integers(settings.n_concepts, size=n_agents, dtype=np.int32)
        weights = settings.concept_frequencies or settings.concept_transitions
        self._in_orderings = weights is None
        if weights is None:
            concepts = np.arange(settings.n_concepts, dtype=concept_type(settings.n_concepts))
            self._order = np.tile(concepts, (n_agents, 1))
        else:
            self._cumulative = np.atleast_2d(weights).cumsum(axis=1)

    def draw(self) -> np.ndarray:
        """Each agent's next concept."""
        concept, tick = np.empty(self.n_agents, np.int32), self._stream.tick()
        if self._in_orderings:
            self._next_in_ordering(tick, self._drawn % self._order.shape[1], concept)
        else:
            self._next_by_weight(tick, concept)
        self._drawn += 1
        return concept

    @per_agent(checked=False)
    def _next_in_ordering(self, i: int, tick: int, place: int, concept: np.ndarray) -> None:
        """One step of a Fisher-Yates shuffle."""
        order = self._order[i]
        pick = index(place + randint(draw(tick, i), len(order) - place))
        concept[i] = order[pick]
        order[pick], order[place] = order[place], concept[i]

    @per_agent(checked=False)
    def _next_by_weight(self, i: int, tick: int, concept: np.ndarray) -> None:
        row = self._cumulative[self._last[i] if len(self._cumulative) > 1 else 0]
        point, passed = uniform(draw(tick, i)) * row[-1], 0
        for bound in row[:-1]:
            passed += bound <= point
        concept[i] = self._last[i] = passed
