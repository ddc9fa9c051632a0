"""Consensus: our own learner, for networks on which the published ones freeze.

Agents race. Each proposes a one-to-one lexicon with a confidence from a very heavy-tailed
distribution, and keeps replacing its scores by their weighted mean over its neighbourhood. The
boldest proposal so outweighs the rest that it crosses the narrowest bridge between communities.

Rewards decide who races again. After every `period` passes through the concepts, an agent that is
content falls back to the lowest confidence, and one that was disappointed proposes anew. Only a
convention that disappoints nobody lasts.
"""

from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from conv_agents.choice import any_allowed, best
from conv_agents.learner import Learner, game_of
from conv_agents.parameters import ASPIRATION, TOLERANCE
from conv_envs import lanes
from conv_envs.chance import Seed, again, draw, uniform
from conv_envs.jit import helper, per_agent, per_agent_with_scratch
from conv_envs.network import Network
from conv_envs.observation import Observation
from conv_envs.settings import Weight
from conv_envs.validation import Count, Real

# Confidences are 10 ** exponent. The ceiling leaves room in float32 for sums over 1e10 edges.
LOWEST, HIGHEST = -36.0, 28.0
# Silent neighbours count as zeros, and so drain the scores. They stop here, short of all ties.
FAINTEST = float(np.finfo(np.float32).tiny)
# What is published now shows in the observation after next.
LAG = 2


class Consensus(Learner):
    """Averages heavy-tailed scores with its neighbours, and challenges what pays badly.

    A play disappoints if it pays more than `tolerance` (None: four deviations of the game's noise)
    below `aspiration` (None: the agent's best reward so far). `patience` disappointments in the
    second half of a period make an agent propose again; with None, rewards don't count. `spread` is
    the mean number of decades in a confidence.
    """

    needs = ("values",)
    publishes = "score"
    changes_one_row = True  # except when it proposes

    spread: Weight = 5.0
    period: Count = 40
    patience: Count | None = 3
    aspiration: Real | None = ASPIRATION
    tolerance: Weight | None = TOLERANCE

    def __init__(self, env: ParallelEnv, seed: Seed = None, **parameters: Any) -> None:
        super().__init__(env, seed, **parameters)
        noise = getattr(game_of(env).settings, "noise", 0.0)
        self._tolerance = 4 * noise if self.tolerance is None else self.tolerance

    def reset(self, network: Network) -> None:
        super().reset(network)
        self.scores = self.zeros(*self.shape)
        self.lexicon = self.zeros(*self.shape[:2], dtype=np.int32)
        self.disappointments = self.zeros(*self.shape[:2], dtype=np.int32)
        aspiration = -np.inf if self.aspiration is None else self.aspiration
        self.aspirations = np.full(self.n_agents, aspiration, np.float32)
        _assign(self.n_agents, self.stream.tick(), self.scores, self.lexicon, self.disappointments)
        self._propose(0)

    def act(self, observation: Observation) -> np.ndarray:
        if self._rounds >= LAG:
            _listen(
                self.n_agents, self.scores, observation.concept, observation.values,
                observation.own_weight,
            )  # fmt: skip
        if (self._rounds + 1) % self.n_concepts == 0:
            _assign(
                self.n_agents, self.stream.tick(), self.scores, self.lexicon, self.disappointments
            )
        actions = np.empty(self.n_agents, np.int32)
        _speak(
            self.n_agents, self.stream.tick(), self.scores, self.lexicon, observation.concept,
            observation.mask, actions,
        )  # fmt: skip
        return actions

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        self._rounds += 1
        if self.patience is None:
            return
        period = self.period * self.n_concepts
        _judge(
            self.n_agents, observation.concept, rewards, next_observation.played,
            self._rounds > period / 2, self.aspiration is None, self._tolerance, self.aspirations,
            self.disappointments,
        )  # fmt: skip
        if self._rounds == period:
            self._propose(self.patience)

    def policy(self) -> np.ndarray:
        return self.lexicon.copy()

    def table(self) -> np.ndarray:
        return self.scores

    def changed_rows(self, observation: Observation) -> np.ndarray | None:
        return super().changed_rows(observation) if self._rounds else None

    def _propose(self, patience: int) -> None:
        self._rounds = 0
        _propose(
            self.n_agents, self.stream.tick(), patience, self.spread, self.disappointments,
            self.lexicon, self.scores,
        )  # fmt: skip


@per_agent
def _listen(
    first: int, last: int, scores: np.ndarray, concept: np.ndarray, values: np.ndarray,
    own_weight: np.ndarray,
) -> None:  # fmt: skip
    """The weighted mean over the neighbourhood, with the weights of equation 4."""
    for i in range(first, last):
        row = scores[i, concept[i]]
        if lanes.row_max(values[i]) + own_weight[i] * lanes.row_max(row) < FAINTEST:
            continue
        for start in range(0, len(row), lanes.WIDTH):
            own = lanes.scale(lanes.load(row, start, 0), own_weight[i])
            lanes.store(row, start, lanes.add(own, lanes.load(values[i], start, 0)))


@per_agent_with_scratch
def _assign(
    first: int, last: int, tick: int, scores: np.ndarray, lexicon: np.ndarray,
    disappointments: np.ndarray,
) -> None:  # fmt: skip
    """A one-to-one lexicon: the surest concept takes its best word, then the next, and so on."""
    _, n_concepts, n_words = scores.shape
    sureness, free = np.empty(n_concepts, np.float32), np.empty(n_words, np.int8)
    for i in range(first, last):
        bits = draw(tick, i)
        for s in range(n_concepts):
            sureness[s] = lanes.row_max(scores[i, s])
        for turn in range(n_concepts):
            if turn % n_words == 0:  # with fewer words than concepts, words serve again
                free[:] = 1
            s, bits = best(sureness, None, bits), again(bits)
            word, bits = best(scores[i, s], free, bits), again(bits)
            if word != lexicon[i, s]:
                disappointments[i, s] = 0
            lexicon[i, s], free[word], sureness[s] = word, 0, -np.inf


@per_agent
def _speak(
    first: int, last: int, tick: int, scores: np.ndarray, lexicon: np.ndarray, concept: np.ndarray,
    mask: np.ndarray, actions: np.ndarray,
) -> None:  # fmt: skip
    for i in range(first, last):
        word = lexicon[i, concept[i]]
        actions[i] = word if mask[i, word] else best(scores[i, concept[i]], mask[i], draw(tick, i))


@per_agent
def _judge(
    first: int, last: int, concept: np.ndarray, rewards: np.ndarray, played: np.ndarray,
    counts: bool, rising: bool, tolerance: float, aspirations: np.ndarray,
    disappointments: np.ndarray,
) -> None:  # fmt: skip
    for i in range(first, last):
        if played[i]:
            if rising:
                aspirations[i] = max(aspirations[i], rewards[i])
            if counts and rewards[i] < aspirations[i] - tolerance:
                disappointments[i, concept[i]] += 1


@per_agent_with_scratch
def _propose(
    first: int, last: int, tick: int, patience: int, spread: float, disappointments: np.ndarray,
    lexicon: np.ndarray, scores: np.ndarray,
) -> None:  # fmt: skip
    spare = np.empty(scores.shape[2], np.int8)
    for i in range(first, last):
        bits, exponent = draw(tick, i), LOWEST
        if disappointments[i].sum() >= patience:
            _revise(lexicon[i], disappointments[i], spare, again(bits))
            exponent = min(LOWEST + 6 - spread * np.log(1 - uniform(bits)), HIGHEST)
        scores[i], disappointments[i] = 0, 0
        for s in range(lexicon.shape[1]):
            scores[i, s, lexicon[i, s]] = 10.0**exponent


@helper
def _revise(
    lexicon: np.ndarray, disappointments: np.ndarray, spare: np.ndarray, bits: np.uint64
) -> None:
    """Give each disappointing concept another word, from those that no content concept has."""
    spare[:] = 1
    for s in range(len(lexicon)):
        if disappointments[s] == 0:
            spare[lexicon[s]] = 0
    for s in range(len(lexicon)):
        if disappointments[s]:
            old, bits = lexicon[s], again(bits)
            was_spare, spare[old] = spare[old], 0
            new = any_allowed(spare, bits)
            if new >= 0:
                lexicon[s], spare[new], spare[old] = new, 0, was_spare
