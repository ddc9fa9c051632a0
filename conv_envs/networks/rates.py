"""A network's weights as the rates at which neighbours meet, in the forms that games read."""

from functools import cached_property

import numpy as np

from conv_envs.jit import index, kernel, per_agent
from conv_envs.network import Network
from conv_envs.networks.alias_table import AliasTable
from conv_envs.networks.gists import share_by_weight

# An edge with less than this share of its agent's mean weight is left out of the agent's means.
# It would hardly move them, but it would break their ties, and so steer rules such as majority.
FAINT = 1e-4


class Rates:
    """`weights` runs beside `network.neighbours`, and each agent's heaviest edge has weight 1.

    So the scale of the user's weights never matters. Draws and efficacy go by `weights`. Rewards
    and observations go by `felt`, which is the same but for zeros on faint edges.
    """

    def __init__(self, network: Network, weights: np.ndarray) -> None:
        """`weights` has a positive number for each row of `network.edges()`."""
        self.n_agents = network.n_agents
        self.offsets, self.neighbours = network.offsets, network.neighbours
        agents = np.arange(self.n_agents, dtype=np.int32).repeat(network.degree)
        upward = agents < self.neighbours
        self.weights = np.empty(len(agents))
        self.weights[upward] = weights
        self.weights[~upward] = weights[self.neighbours[upward].argsort(kind="stable")]
        heaviest = np.zeros(self.n_agents)
        np.maximum.at(heaviest, agents, self.weights)
        self.weights /= heaviest[agents]
        total, self._scale = (
            np.bincount(agents, self.weights, self.n_agents),
            heaviest / heaviest.max(),
        )
        self.strength = self._scale * total  # in proportion to the sum of the user's weights
        self.felt = self.weights * (self.weights >= FAINT * total[agents] / network.degree[agents])
        self.degree = np.bincount(agents, self.felt, self.n_agents)  # counted by weight

    @cached_property
    def edge_alias_table(self) -> tuple:
        """Row i draws one of agent i's edges. A plain tuple is quicker to hand to compiled code."""
        return tuple(AliasTable.of(self.weights, self.offsets))

    @cached_property
    def agent_alias_table(self) -> tuple:
        """Row 0 draws an agent by its strength."""
        return tuple(AliasTable.of(self.strength))

    def gist(self, choices: np.ndarray, concept: np.ndarray, n_actions: int) -> np.ndarray:
        """Each action's share of an agent's weight, given `choices` of (agents, concepts)."""
        gist = np.empty((self.n_agents, n_actions), np.float32)
        self._share_out(choices, concept, gist)
        return gist

    @property
    def for_agreement(self) -> tuple:
        """The arrays that `weighted_agreement` takes."""
        return self.offsets, self.neighbours, self.weights, self._scale, self.strength

    def agreement(self, actions: np.ndarray, n_worlds: int) -> np.ndarray:
        """Return `weighted_agreement` in each world."""
        size = self.n_agents // n_worlds
        firsts = range(0, self.n_agents, size)
        return np.array(
            [weighted_agreement(self.for_agreement, actions, i, i + size) for i in firsts]
        )

    @per_agent(checked=False)
    def _share_out(
        self, i: int, choices: np.ndarray, concept: np.ndarray, gist: np.ndarray
    ) -> None:
        edges = slice(self.offsets[i], self.offsets[i + 1])
        share_by_weight(self.neighbours[edges], self.felt[edges], choices, concept[i], gist[i])


@kernel(checked=False, allocates=False)
def weighted_agreement(arrays: tuple, actions: np.ndarray, first: int, last: int) -> float:
    """Return the share of these agents' weight that is on edges whose ends play alike."""
    offsets, neighbours, weights, scale, strength = arrays
    agreeing = total = 0.0
    for i in range(index(first), index(last)):
        own = 0.0
        for edge in range(np.uint64(offsets[i]), np.uint64(offsets[i + 1])):
            own += weights[edge] * (actions[index(neighbours[edge])] == actions[i])
        agreeing, total = agreeing + scale[i] * own * (actions[i] >= 0), total + strength[i]
    return agreeing / total


def rates_of(network: Network) -> Rates | None:
    """None unless the game was asked to play by the network's weights."""
    return getattr(network, "rates", None)
