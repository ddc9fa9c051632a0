"""Whom a student asks: equation 10 of the lexicon paper, without storing every pair.

Each agent within reach is asked independently, with probability P = (1/d) / sum(1/d), d being its
distance. That is the same as calling it a Poisson number of times, of mean -ln(1 - P), and counting
it once. So a question is a Poisson number of calls, each an independent draw of one agent, and one
search of the network can lay in a stock of such draws for many questions.
"""

import numpy as np

from conv_envs.chance import below, draw, uniform
from conv_envs.jit import index, per_agent_with_scratch
from conv_envs.network import Network

MOST_CALLS = 20  # in one question; more have a chance below 1e-16
_STOCK_IN_ALL = 2**26
_STOCK_PER_AGENT = 64, 2000


class Teachers:
    """`stock[i, :left[i]]` are draws for student i's coming calls, and `rate[i]` its mean calls."""

    def __init__(self, network: Network, reach: int) -> None:
        self._network, self._reach = network, reach
        size = int(np.clip(_STOCK_IN_ALL // network.n_agents, *_STOCK_PER_AGENT))
        self.stock = np.empty((network.n_agents, size), np.int32)
        self.left = np.zeros(network.n_agents, np.int32)
        self.rate = np.zeros(network.n_agents)
        self.no_call = np.ones(network.n_agents)  # exp(-rate)

    def restock(self, tick: int) -> None:
        """Make sure that every student has enough draws for one question."""
        if self.left.min() < MOST_CALLS:
            network = self._network
            _restock(
                network.n_agents, tick, network.offsets, network.neighbours,
                min(self._reach, network.n_agents), self.stock, self.left, self.rate, self.no_call,
            )  # fmt: skip


@per_agent_with_scratch
def _restock(
    first: int, last: int, tick: int, offsets: np.ndarray, neighbours: np.ndarray, reach: int,
    stock: np.ndarray, left: np.ndarray, rate: np.ndarray, no_call: np.ndarray,
) -> None:  # fmt: skip
    n_agents = len(left)
    found_by = np.full(n_agents, -1, np.int32)
    found = np.empty(n_agents + 1, np.int32)  # by distance: ring d is found[ends[d - 1]:ends[d]]
    ends, calls_within = np.ones(reach + 1, np.int64), np.zeros(reach + 1)
    for i in range(first, last):
        if left[i] >= MOST_CALLS:
            continue
        found_by[i], found[0] = i, i
        count, searched, rings, closeness = 1, 0, 0, 0.0
        while rings < reach and searched < count:
            while searched < ends[rings] and count < n_agents:
                for edge in range(offsets[found[searched]], offsets[found[searched] + 1]):
                    j = index(neighbours[edge])
                    found[count] = j
                    count += found_by[j] != i
                    found_by[j] = i
                searched += 1
            if count == ends[rings]:
                break
            rings += 1
            ends[rings] = count
            closeness += (count - ends[rings - 1]) / rings
        left[i] = stock.shape[1]
        if rings == 0:
            continue
        for d in range(1, rings + 1):
            asked = min(1 / d / closeness, 1 - 1e-16)  # equation 10; 1 if only one is in reach
            calls_within[d] = calls_within[d - 1] - (ends[d] - ends[d - 1]) * np.log1p(-asked)
        rate[i], no_call[i] = calls_within[rings], np.exp(-calls_within[rings])
        bits = draw(tick, i)
        for slot in range(stock.shape[1]):
            both = draw(bits, slot)  # the high bits pick a ring, and the low bits one of its agents
            point, d = uniform(both) * rate[i], 1
            for nearer in range(1, rings):
                d += calls_within[nearer] <= point
            member = below(both << np.uint64(32), ends[d] - ends[d - 1])
            stock[i, slot] = found[ends[d - 1] + member]
