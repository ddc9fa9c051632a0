"""Each agent's own stream of concepts."""

import numpy as np

from conv_envs.jit import index, per_agent
from conv_envs.lexicon.spec import LexiconSettings
from conv_envs.rng import Stream, draw, randint, uniform


def smallest_type(count: int) -> np.dtype:
    """Return the smallest signed integer that holds each of so many concepts or words."""
    return np.min_scalar_type(-count)


class Concepts:
    """Draws concepts by random orderings, frequencies or transitions."""

    def __init__(self, settings: LexiconSettings, n_agents: int, rng: np.random.Generator) -> None:
        self.n_agents, self._n_concepts = n_agents, settings.n_concepts
        self._first_tick, self._drawn = Stream(rng).tick(), np.zeros(1, np.int64)
        # Under a transition matrix, the concept before the first is uniform.
        self._last = rng.integers(settings.n_concepts, size=n_agents, dtype=np.int32)
        weights = settings.concept_frequencies or settings.concept_transitions
        self._order: np.ndarray | None = None
        self._cumulative: np.ndarray | None = None
        if weights is None:
            concepts = np.arange(settings.n_concepts, dtype=smallest_type(settings.n_concepts))
            self._order = np.tile(concepts, (n_agents, 1))
        else:
            self._cumulative = np.atleast_2d(weights).cumsum(axis=1)

    def draw(self, concept: np.ndarray) -> None:
        """Fill in each agent's next concept."""
        drawn = self._drawn[0]
        self._drawn[0] = drawn + 1
        place = drawn % self._n_concepts
        self._next(self._first_tick + drawn, place, self._order, self._cumulative, concept)

    @per_agent(checked=False)
    def _next(
        self,
        i: int,
        tick: int,
        place: int,
        order: np.ndarray | None,
        cumulative: np.ndarray | None,
        concept: np.ndarray,
    ) -> None:
        if order is not None:  # one step of a Fisher-Yates shuffle
            own = order[i]
            pick = index(place + randint(draw(tick, i), len(own) - place))
            concept[i] = own[pick]
            own[pick], own[index(place)] = own[index(place)], concept[i]
        if cumulative is not None:
            row = cumulative[self._last[i] if len(cumulative) > 1 else 0]
            point, passed = uniform(draw(tick, i)) * row[-1], 0
            for bound in row[:-1]:
                passed += bound <= point
            concept[i] = self._last[i] = passed
