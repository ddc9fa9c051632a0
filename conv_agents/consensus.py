"""Consensus: our own learner, for networks on which the published ones freeze.

Agents race. Each proposes a one-to-one lexicon with a confidence from a very heavy-tailed
distribution, and keeps replacing its scores by their weighted mean over its neighbourhood. The
boldest proposal so outweighs the rest that it crosses the narrowest bridge between communities.

A close race is slow, so after each period an agent that is torn between two words draws a new
confidence for the lexicon that it holds. Nobody puts forward any other, so a convention that
everybody holds lasts. Only with `patience` do disappointed agents challenge it.
"""

from typing import Annotated

import numpy as np
from pettingzoo import ParallelEnv

from conv_agents.disappointment import Disappointment
from conv_agents.protocol.agent_table import AgentTable, zeros
from conv_agents.protocol.by_agent import node_parameters
from conv_agents.protocol.choice import best
from conv_agents.protocol.choice_probabilities import population_chances
from conv_agents.protocol.declarations import game_of
from conv_agents.protocol.parameters import unless_the_game_says
from conv_agents.protocol.probabilities import NoProbabilities
from conv_agents.protocol.typed_learner import TypedLearner
from conv_envs.engine.observation import Observation, acting
from conv_envs.game.settings import Weight
from conv_envs.jit import per_agent
from conv_envs.jit.rows import highest
from conv_envs.network import Network
from conv_envs.rng import draw, next_bits
from conv_envs.validation import Count, InputError, Real

# Confidences are 10 ** exponent. The ceiling leaves room in float32 for sums over 1e10 edges.
LOWEST_EXPONENT, HIGHEST_EXPONENT = -30.0, 28.0
# No agent's best score falls below this, which even a timid proposal outweighs.
FAINTEST = 1e-36
# An agent is torn if a second word has more than this share of its best word's score.
CLOSE = 0.01
# What is published now shows in the observation after next.
LAG = 2


class Consensus(TypedLearner):
    """Averages heavy-tailed scores with its neighbours, until the boldest proposal is everybody's.

    `spread` is the mean of a confidence's exponent, and `period` the passes through the concepts
    between draws. Rewards count only with `patience`: an agent proposes other words after that many
    plays in a period's second half paid more than `tolerance` (None: four deviations of the noise,
    as it estimates them) below `aspiration` (None: its best reward so far). The lexicon game sets
    those to None and 1. Elsewhere, a better payoff is sought only once some agent has earned it.

    With fewer words than concepts, an agent uses every word, and repeats as few as it must. Some
    plays then fail unless `homonyms` is on, since the mask bars a shared word.
    """

    needs = ("values",)
    publishes = "score"
    same_for_all = ("period",)

    spread: Annotated[Weight, "mean of x, where a proposal's confidence is 10^x"] = 5.0
    period: Annotated[Count, "passes through the concepts between two draws of proposals"] = 40
    patience: Annotated[Count | None, "poor plays before an agent proposes other words"] = None
    aspiration: Annotated[Real | None, "a good reward"] = unless_the_game_says(None)
    tolerance: Annotated[Weight | None, "an excused shortfall"] = unless_the_game_says(0.0)

    scores = AgentTable("n_concepts", "n_actions")

    def require_fit(self, env: ParallelEnv) -> None:
        super().require_fit(env)
        if self.n_concepts > 1 and "partner" in game_of(env).game.blocks:
            raise InputError(
                "Consensus gives each concept a word of its own, whatever the payoffs: "
                "it needs roles=False"
            )

    def reset(self, network: Network) -> None:
        super().reset(network)
        self._plays = 0
        self._period_rounds = self.period * self.n_concepts
        self._disappointment = None
        if self.patience is not None:
            self._disappointment = Disappointment(
                self, self.patience, self.aspiration, self.tolerance
            )
        self._sureness = zeros(self, self.n_agents, self.n_concepts)
        self._free = zeros(self, self.n_agents, self.n_actions, dtype=np.int8)
        self.lexicon = self._best_lexicon()
        self._start_race(self._draw_confidences())

    def start_from(self, choices: np.ndarray) -> None:
        self.lexicon = choices
        self._start_race(self._draw_confidences())

    def resumed(self, network: Network) -> None:
        super().resumed(network)
        self._rounds = self._plays = 0  # the scores have yet to reach the neighbours again
        if self._disappointment is not None and self.patience is not None and node_parameters(self):
            self._disappointment.expect(self.patience, self.aspiration, self.tolerance)

    def forget(self, agents: np.ndarray) -> None:
        """A newcomer proposes nothing, and guesses until it has listened."""
        super().forget(agents)
        self.lexicon[agents] = self._best_lexicon()[agents]
        if self._disappointment is not None:
            self._disappointment.forget(agents)

    def act(self, observation: Observation) -> np.ndarray:
        concept, mask = observation.concept, observation.mask
        if self._rounds >= LAG:
            own, due = self.run_context.own, acting(observation)
            due = due if own is None else due & own
            self._listen(due, concept, observation.values, observation.own_weight)
        if (self._rounds + 1) % self.n_concepts == 0:
            previous, self.lexicon = self.lexicon, self._best_lexicon()
            if self._disappointment is not None:
                self._disappointment.excuse(self.lexicon != previous)
        actions = np.empty(self.n_agents, np.int32)
        self._speak(self.stream.tick(), concept, mask, actions)
        return actions

    def probabilities(self, observation: Observation) -> np.ndarray:
        """With one concept, an agent says a word of the highest score once it has listened."""
        if self.n_concepts > 1:
            raise NoProbabilities(
                "Consensus states its chances only in a game of one concept: with more, they rest "
                "on the order in which the concepts take their words"
            )
        scores = self.scores[:, 0]
        if self._rounds >= LAG:
            scores = np.asarray(observation.own_weight)[:, None] * scores + observation.values
        return population_chances(scores, observation.mask, temperature=0.0, epsilon=0.0)

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        # Where few agents meet in a step, a round lasts until each has played once on average.
        ended, self._plays = divmod(self._plays + acting(observation).sum(), self.n_agents)
        self._rounds += int(ended)
        if self._disappointment is None:
            if ended and self._period_is_over():
                self._insist()
            return
        self._disappointment.adapt(rewards, next_observation.played)
        if self._rounds > self._period_rounds / 2:  # the first half is left to the race
            self._disappointment.count(observation.concept, rewards, next_observation.played)
        if ended and self._period_is_over():
            tick = self.stream.tick()
            self.lexicon, challengers = self._disappointment.revised(self.lexicon, tick)
            self._start_race(np.where(challengers[:, None], self._draw_confidences(), FAINTEST))

    def policy(self) -> np.ndarray:
        return self.lexicon.copy()

    def table(self) -> np.ndarray:
        return self.scores

    @property
    def changes_one_row(self) -> bool:  # type: ignore[override]
        """Whether the last round changed one row, as all do but for the last of a period."""
        return not self._period_is_over()

    def _period_is_over(self) -> bool:
        return self._rounds % self._period_rounds == 0

    def _best_lexicon(self) -> np.ndarray:
        lexicon = np.empty(self.shape[:2], np.int32)
        self._assign(self.stream.tick(), lexicon)
        return lexicon

    def _draw_confidences(self) -> np.ndarray:
        """One for each agent, as a column."""
        exponents = LOWEST_EXPONENT + self.rng.exponential(self.spread, self.n_agents)[:, None]
        return (10 ** np.minimum(exponents, HIGHEST_EXPONENT)).astype(np.float32)

    def _start_race(self, confidences: np.ndarray) -> None:
        self._rounds = 0
        self.scores[:] = 0
        np.put_along_axis(self.scores, self.lexicon[..., None], confidences[..., None], axis=2)

    def _insist(self) -> None:
        """A torn agent raises the scores of its own words to a new confidence."""
        contenders = self.scores > CLOSE * self.scores.max(axis=2, keepdims=True)
        torn = np.flatnonzero((contenders.sum(axis=2) > 1).any(axis=1))
        own_words = torn[:, None], np.arange(self.n_concepts), self.lexicon[torn]
        scores, confidences = self.scores[own_words], self._draw_confidences()[torn]
        # A word without a score is a guess, which must not spread.
        self.scores[own_words] = np.where(scores > 0, np.maximum(scores, confidences), 0)

    @per_agent
    def _listen(
        self,
        i: int,
        due: np.ndarray,
        concept: np.ndarray,
        values: np.ndarray,
        own_weight: np.ndarray,
    ) -> None:
        """The weighted mean over the neighbourhood, with the weights of equation 4."""
        if not due[i]:
            return
        scores = self.scores[i, concept[i]]
        for word in range(len(scores)):
            scores[word] = own_weight[i] * scores[word] + values[i, word]
        top = highest(scores, None)
        # Silent neighbours count as zeros, and would drain the scores until all words tie.
        if 0 < top < FAINTEST:
            for word in range(len(scores)):
                scores[word] *= np.float32(FAINTEST / top)

    @per_agent
    def _assign(self, i: int, tick: int, lexicon: np.ndarray) -> None:
        """The surest concept takes its best word, the next surest its best free word, and so on.

        With fewer words than concepts, just so many concepts may take a word that is not free.
        """
        scores, sureness, free = self.scores[i], self._sureness[i], self._free[i]
        bits, homonyms_left = draw(tick, i), self.n_concepts - self.n_actions
        free[:] = 1
        for s in range(self.n_concepts):
            sureness[s] = highest(scores[s], None)
        for _ in range(self.n_concepts):
            s, bits = best(sureness, None, bits), next_bits(bits)
            if homonyms_left > 0:
                word = best(scores[s], None, bits)
                homonyms_left -= not free[word]
            else:
                word = best(scores[s], free, bits)
            lexicon[i, s], free[word], sureness[s], bits = word, 0, -np.inf, next_bits(bits)

    @per_agent
    def _speak(
        self, i: int, tick: int, concept: np.ndarray, mask: np.ndarray, actions: np.ndarray
    ) -> None:
        s = concept[i]
        word = self.lexicon[i, s]
        actions[i] = word if mask[i, word] else best(self.scores[i, s], mask[i], draw(tick, i))
