"""Three ways to draw who meets. On a complete network, none of them reads an edge."""

from functools import cached_property

import numpy as np

from conv_envs.game.schedule import Schedule, Steps
from conv_envs.jit import index, kernel
from conv_envs.jit.compiler import inner
from conv_envs.networks.alias_table import drawn_place
from conv_envs.networks.rates import Rates, rates_of
from conv_envs.rng import Bits, draw, next_bits, other_half, randint, uniform


class Sequential(Schedule):
    """One meeting at a time: a random agent initiates with a random neighbour."""

    @cached_property
    def _linked(self) -> np.ndarray:
        return np.flatnonzero(self.network.degree).astype(np.int32)

    def draw(self, tick: int, wanted: int) -> np.ndarray:
        network, players = self.network, np.empty(2 * wanted, np.int32)
        if network.is_complete:
            _any_two(tick, network.n_agents, players)
        elif rates := rates_of(network):
            self._weighted_initiators(tick, rates, players)
            _partner_by_weight(tick, rates.edge_alias_table, network.neighbours, players)
        else:
            _one_and_neighbour(
                tick, self._initiators(), network.offsets, network.neighbours, players
            )
        return players.reshape(-1, 2)

    def _initiators(self) -> np.ndarray:
        """A uniform entry of this is the initiator."""
        return self._linked

    def _weighted_initiators(self, tick: int, rates: Rates, players: np.ndarray) -> None:
        _any_initiator(tick, self._linked, players)


class ByEdge(Sequential):
    """One meeting at a time: a random edge, with roles by a coin.

    That is an initiator in proportion to its degree, or its strength, and then a random neighbour.
    """

    def _initiators(self) -> np.ndarray:
        return self.network.neighbours

    def _weighted_initiators(self, tick: int, rates: Rates, players: np.ndarray) -> None:
        _initiator_by_strength(tick, rates.agent_alias_table, players)


class Matching(Schedule):
    """All at once: in a random order, each free agent takes a random free neighbour."""

    one_at_a_time = False

    def draw(self, tick: int, wanted: int) -> np.ndarray:
        return self.draw_steps(tick, 1).players.reshape(-1, 2)

    def draw_steps(self, first_tick: int, most: int) -> Steps:
        network = self.network
        weights = rates.weights if (rates := rates_of(network)) else None
        edges = None if network.is_complete else (network.offsets, network.neighbours)
        players, cuts = np.empty(most * network.n_agents, np.int32), np.zeros(most + 1, np.int64)
        room = np.empty(network.n_agents, np.int32), np.empty(network.n_agents, bool)
        _matchings(first_tick, edges, weights, *room, players, cuts)
        return Steps(players[: cuts[-1]], cuts)


@kernel(checked=False, allocates=False)
def _any_two(tick: int, n_agents: int, players: np.ndarray) -> None:
    for m in range(len(players) // 2):
        bits = draw(tick, m)
        i, other = randint(bits, index(n_agents)), randint(other_half(bits), index(n_agents - 1))
        players[2 * m], players[2 * m + 1] = i, other + (other >= i)


@kernel(checked=False, allocates=False)
def _one_and_neighbour(
    tick: int, agents: np.ndarray, offsets: np.ndarray, neighbours: np.ndarray, players: np.ndarray
) -> None:
    for m in range(len(players) // 2):  # apart from the lookups, the draws can be vectorised
        bits = draw(tick, m)
        players[2 * m] = int(uniform(bits) * len(agents))
        players[2 * m + 1] = next_bits(bits) >> np.uint64(32)
    for m in range(len(players) // 2):
        i, bits = (
            index(agents[index(players[2 * m])]),
            other_half(np.uint64(index(players[2 * m + 1]))),
        )
        edge = offsets[i] + randint(bits, offsets[i + 1] - offsets[i])
        players[2 * m], players[2 * m + 1] = i, neighbours[np.uint64(edge)]


@kernel(checked=False, allocates=False)
def _any_initiator(tick: int, linked: np.ndarray, players: np.ndarray) -> None:
    for m in range(len(players) // 2):
        players[2 * m] = linked[randint(draw(tick, m), len(linked))]


@kernel(checked=False, allocates=False)
def _initiator_by_strength(tick: int, alias_table: tuple, players: np.ndarray) -> None:
    for m in range(len(players) // 2):
        players[2 * m] = drawn_place(alias_table, 0, draw(tick, m))


@kernel(checked=False, allocates=False)
def _partner_by_weight(
    tick: int, alias_table: tuple, neighbours: np.ndarray, players: np.ndarray
) -> None:
    for m in range(len(players) // 2):
        edge = drawn_place(alias_table, players[2 * m], next_bits(draw(tick, m)))
        players[2 * m + 1] = neighbours[edge]


@kernel(checked=False, allocates=False)
def _matchings(
    first_tick: int,
    edges: tuple[np.ndarray, np.ndarray] | None,
    weights: np.ndarray | None,
    order: np.ndarray,
    taken: np.ndarray,
    players: np.ndarray,
    cuts: np.ndarray,
) -> None:
    """Fill in `players` and `cuts` with a matching for each tick from the first."""
    count = 0
    for step in range(len(cuts) - 1):
        tick = first_tick + step
        for i in range(len(order)):  # Fisher and Yates's shuffle
            place = index(randint(draw(tick, i), i + 1))
            order[i], order[place], taken[i] = order[place], i, False
        if edges is None:
            for k in range(len(order) // 2 * 2):
                players[count + k] = order[k]
            count += len(order) // 2 * 2
        else:
            for i in order:
                if not taken[index(i)]:
                    bits = draw(tick, len(order) + i)
                    j = _free_neighbour(i, edges, weights, taken, bits)
                    if j >= 0:
                        role = randint(next_bits(bits), 2)
                        players[count + role], players[count + 1 - role] = i, j
                        taken[index(i)], taken[index(j)], count = True, True, count + 2
        cuts[step + 1] = count


@inner
def _free_neighbour(
    i: int, edges: tuple, weights: np.ndarray | None, taken: np.ndarray, bits: Bits
) -> int:
    offsets, neighbours = edges
    own = slice(offsets[i], offsets[i + 1])
    if weights is None:
        return _any_free(neighbours[own], taken, bits)
    return _free_by_weight(neighbours[own], weights[own], taken, bits)


@inner
def _any_free(agents: np.ndarray, taken: np.ndarray, bits: Bits) -> int:
    """One of those that are not taken, uniformly; -1 if there is none."""
    free = 0
    for j in agents:
        free += not taken[index(j)]
    to_skip = randint(bits, free)
    for j in agents:
        to_skip -= not taken[index(j)]
        if to_skip < 0:
            return j
    return -1


@inner
def _free_by_weight(agents: np.ndarray, weights: np.ndarray, taken: np.ndarray, bits: Bits) -> int:
    """Or -1. A chooser's heaviest edge has weight 1, and if less than that is free it may sit out.

    Otherwise those who are left over would have to meet across their weakest ties.
    """
    free = 0.0
    for k, j in enumerate(agents):
        free += weights[k] * (not taken[index(j)])
    to_skip = uniform(bits) * max(free, 1)
    for k, j in enumerate(agents):
        to_skip -= weights[k] * (not taken[index(j)])
        if to_skip < 0:
            return j
    return -1
