"""Each agent's own stream of concepts."""

import numpy as np

from conv_envs.chance import Stream, below, draw, uniform
from conv_envs.jit import index, per_agent_unchecked
from conv_envs.settings import LexiconSettings


class Concepts:
    """`current` is each agent's concept: by random orderings, frequencies or transitions."""

    def __init__(self, settings: LexiconSettings, n_agents: int, rng: np.random.Generator) -> None:
        self._stream, self._drawn = Stream(rng), 0
        # Under a transition matrix, the concept before the first is uniform.
        self.current = rng.integers(settings.n_concepts, size=n_agents, dtype=np.int32)
        weights = settings.concept_frequencies or settings.concept_transitions
        self._cumulative = None if weights is None else np.atleast_2d(weights).cumsum(axis=1)
        if weights is None:
            self._order = np.tile(np.arange(settings.n_concepts, dtype=np.int32), (n_agents, 1))
        self.advance()

    def advance(self) -> None:
        n_agents, tick = len(self.current), self._stream.tick()
        if self._cumulative is None:
            place = self._drawn % self._order.shape[1]
            _next_in_ordering(n_agents, tick, place, self._order, self.current)
        else:
            _next_by_weight(n_agents, tick, self._cumulative, self.current)
        self._drawn += 1


@per_agent_unchecked
def _next_in_ordering(
    first: int, last: int, tick: int, place: int, order: np.ndarray, concept: np.ndarray
) -> None:
    """One step of a Fisher-Yates shuffle."""
    for i in range(first, last):
        pick = index(place + below(draw(tick, i), order.shape[1] - place))
        concept[i] = order[i, pick]
        order[i, pick], order[i, place] = order[i, place], concept[i]


@per_agent_unchecked
def _next_by_weight(
    first: int, last: int, tick: int, cumulative: np.ndarray, concept: np.ndarray
) -> None:
    for i in range(first, last):
        row = cumulative[concept[i] if len(cumulative) > 1 else 0]
        point = uniform(draw(tick, i)) * row[-1]
        concept[i] = 0
        for bound in row[:-1]:
            concept[i] += bound <= point
