"""Collective learning (Yu, Zhang and Ren, 2013), reconstructed: see docs/baselines.md."""

import numpy as np

from conv_agents.choice import best, greedy_policy
from conv_agents.parameters import ALPHA
from conv_agents.value_learner import ValueLearner
from conv_envs.chance import draw
from conv_envs.jit import per_agent
from conv_envs.network import Network
from conv_envs.observation import Observation
from conv_envs.validation import Share


class Collective(ValueLearner):
    """One Q table for each neighbour. Each votes for its best action, and the majority wins.

    `by_neighbour` holds the tables by edge, and `q` each action's share of the last vote.
    """

    needs = ("neighbour_payoffs",)
    games = ("coordination",)

    alpha: Share = ALPHA

    def reset(self, network: Network) -> None:
        super().reset(network)
        # float64, for the reason given in q_learning.py.
        self.by_neighbour = self.zeros(len(network.neighbours), self.n_actions, dtype=np.float64)

    def rewired(self, network: Network) -> None:
        """A table stays with its edge, and a new neighbour gets a blank one."""
        _, before, after = np.intersect1d(
            _edge_keys(self.network), _edge_keys(network), assume_unique=True, return_indices=True
        )
        tables = np.zeros((len(network.neighbours), self.n_actions))
        tables[after] = self.by_neighbour[before]
        self.by_neighbour = tables
        super().rewired(network)

    def act(self, observation: Observation) -> np.ndarray:
        _vote(self.n_agents, self.stream.tick(), self.network.offsets, self.by_neighbour, self.q)
        return super().act(observation)

    def learn(
        self,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        after = next_observation
        _update(
            self.n_agents, after.offsets, self.by_neighbour, actions, after.played,
            after.neighbour_payoffs, after.neighbour_played, self.alpha,
        )  # fmt: skip

    def policy(self) -> np.ndarray:
        votes, tick = np.empty_like(self.q), self.policy_stream.tick
        _vote(self.n_agents, tick(), self.network.offsets, self.by_neighbour, votes)
        return greedy_policy(votes, tick())


def _edge_keys(network: Network) -> np.ndarray:
    """One number for each (agent, neighbour), in the order of `network.neighbours`."""
    agents = np.repeat(np.arange(network.n_agents), network.degree)
    return agents * network.n_agents + network.neighbours


@per_agent
def _vote(
    first: int, last: int, tick: int, offsets: np.ndarray, tables: np.ndarray, votes: np.ndarray
) -> None:
    for i in range(first, last):
        tally, voters = votes[i, 0], range(offsets[i], offsets[i + 1])
        tally[:] = 0
        for edge in voters:
            tally[best(tables[edge], None, draw(tick, edge))] += 1
        for action in range(len(tally)):
            tally[action] /= max(len(voters), 1)


@per_agent
def _update(
    first: int, last: int, offsets: np.ndarray, tables: np.ndarray, actions: np.ndarray,
    played: np.ndarray, payoffs: np.ndarray, shared: np.ndarray, alpha: float,
) -> None:  # fmt: skip
    for i in range(first, last):
        a = actions[i]
        for edge in range(offsets[i], offsets[i + 1]):
            if played[i] and shared[edge]:
                tables[edge, a] += alpha * (payoffs[edge] - tables[edge, a])
