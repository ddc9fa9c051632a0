"""Whom a student asks: equation 10 of the lexicon paper, without storing every pair.

Each agent within reach is asked independently, with probability P = (1/d) / sum(1/d), d being its
distance. That is the same as calling it a Poisson number of times, of mean -ln(1 - P), and counting
it once. So a question is a Poisson number of calls, each an independent draw of one agent, and one
search of the network can lay in a stock of such draws for many questions.
"""

from typing import NamedTuple

import numpy as np

from conv_agents.advice.chances import p_asked
from conv_agents.advice.hubs import FAR, Groups, Rings, group_by_hubs, spread
from conv_envs.jit import helper, in_parts, index, kernel
from conv_envs.jit.arrays import copy_into
from conv_envs.jit.compiler import inner
from conv_envs.jit.prefetch import AHEAD, fetch
from conv_envs.network import Network
from conv_envs.rng import Bits, draw, next_bits, randint, uniform

MOST_CALLS = 20  # in one question; more have a chance below 1e-16
_STOCK_IN_ALL = 2**26
_STOCK_PER_AGENT = 64, 2000
_STEPS_AT_ONCE = 2**24  # Python sees Ctrl-C only between kernels


class Stock(NamedTuple):
    """`draws[i, :left[i]]` are for student i's coming calls, and `rate[i]` is its mean calls."""

    draws: np.ndarray
    left: np.ndarray
    rate: np.ndarray
    no_call: np.ndarray  # exp(-rate)
    point: np.ndarray  # uniform, and new in each round: it decides the number of calls


class Teachers:
    def __init__(self, network: Network, reach: int) -> None:
        n_agents = network.n_agents
        self._network, self._reach = network, min(reach, n_agents)
        self.groups = group_by_hubs(network, self._reach)
        self._students = np.argsort(self.groups.of_agent, kind="stable")
        size = int(np.clip(_STOCK_IN_ALL // n_agents, *_STOCK_PER_AGENT))
        self.stock = Stock(
            draws=np.empty((n_agents, size), np.int32),
            left=np.zeros(n_agents, np.int32),
            rate=np.zeros(n_agents),
            no_call=np.ones(n_agents),
            point=np.zeros(n_agents),
        )

    def draw_calls(self, restock_tick: int, tick: int) -> None:
        """Decide each student's number of calls in this round, and see that it has the draws."""
        if _draw_points(tick, self.stock.point, self.stock.left) < MOST_CALLS:
            self.restock(restock_tick)

    def restock(self, tick: int) -> None:
        """Give every student enough draws for one question."""
        network, left = self._network, self.stock.left
        if len(self.groups.hubs):  # the shared searches are costly, so serve all who are low
            left[left < self.stock.draws.shape[1] // 2] = 0
        steps = max(_STEPS_AT_ONCE, len(network.neighbours))
        search = network.offsets, network.neighbours, self._reach, steps
        fields = search, tuple(self.groups), tuple(self.stock)  # named tuples are slow to pass
        while left.min() < MOST_CALLS:
            in_parts(_restock, network.n_agents, tick, self._students, fields)


@kernel(checked=False, allocates=False)
def _draw_points(tick: int, point: np.ndarray, left: np.ndarray) -> int:
    """Draw for all at once, so that no question waits for it. Returns the least of `left`."""
    least = left[0]
    for i in range(len(point)):
        point[i], least = uniform(draw(draw(tick, i), 0)), min(least, left[i])
    return least


@helper
def teachers_asked(i: int, stock: Stock, asked: np.ndarray) -> int:
    """Draw the teachers of one question of student i's into `asked`. Returns how many they are."""
    if i + AHEAD < len(stock.left):
        fetch(stock.draws, i + AHEAD, stock.left[i + AHEAD] - 1)
    point, chance, count = stock.point[i], stock.no_call[i], 0
    for calls in range(1, MOST_CALLS + 1):
        if point < chance:
            break
        point, chance = point - chance, chance * stock.rate[i] / calls
        stock.left[i] -= 1
        teacher, place = stock.draws[i, index(stock.left[i])], 0
        while place < count and asked[index(place)] != teacher:
            place += 1
        asked[index(place)], count = teacher, max(count, place + 1)
    return count


class _Search(NamedTuple):
    offsets: np.ndarray
    neighbours: np.ndarray
    reach: int
    steps: int  # after about this many, the kernel leaves the other students to its next call


class _Reached(NamedTuple):
    """The agents within a student's reach: those that it shares with its group, and its own."""

    shared: Rings
    through_hubs: np.ndarray  # the distance of each agent in `shared`, or FAR
    own: Rings  # those to whom it has a shorter path
    distance: np.ndarray  # by the shorter of the two
    sizes: np.ndarray  # how many agents are at each distance


@kernel(checked=False)
def _restock(first: int, last: int, tick: int, students: np.ndarray, fields: tuple) -> None:
    search, groups, stock = _Search(*fields[0]), Groups(*fields[1]), Stock(*fields[2])
    offsets, neighbours, reach, steps = search
    n_agents = len(students)
    through_hubs, distance = np.empty(n_agents, np.int32), np.empty(n_agents, np.int32)
    own = Rings(np.empty(n_agents + 1, np.int32), np.zeros(reach + 2, np.int64))
    sizes, calls_within = np.zeros(reach + 1, np.int64), np.zeros(reach + 1)
    group = -1
    for i in students[first:last]:
        if stock.left[i] >= MOST_CALLS:
            continue
        if steps < 0:
            return
        if groups.of_agent[i] != group:
            group = groups.of_agent[i]
            to_hubs, through_hubs[:] = groups.to_hubs[group], FAR
            shared = spread(offsets, neighbours, groups.hubs, to_hubs, reach, through_hubs)
            copy_into(through_hubs, distance)
            steps -= len(neighbours) // 4
        reached = _Reached(shared, through_hubs, own, distance, sizes)
        rings, edges = _find_own(i, search, reached)
        _lay_in(i, draw(tick, i), reached, rings, calls_within, stock)
        _forget_own(reached, rings)
        steps -= edges + rings * stock.draws.shape[1]


@inner
def _find_own(i: int, search: _Search, reached: _Reached) -> tuple[int, int]:
    """Fill in `own`, `distance` and `sizes`. Returns the number of rings, and of edges followed."""
    offsets, neighbours, reach, _ = search
    shared, through_hubs, (found, starts), distance, sizes = reached
    shared_rings = len(shared.starts) - 1
    for d in range(shared_rings):
        sizes[d] = shared.starts[d + 1] - shared.starts[d]
    found[0], distance[i], starts[1] = i, 0, 1
    count, unplaced, edges = 1, len(distance) - 1, 0
    for d in range(1, reach + 1):
        if d >= shared_rings:
            sizes[d] = 0
        nearer = found[starts[d - 1] : starts[d]]
        for j in nearer:
            if through_hubs[j] != FAR:
                sizes[through_hubs[j]] -= 1
        for j in nearer:
            if count - starts[d] + sizes[d] == unplaced:  # nobody is left to find
                break
            edges += offsets[j + 1] - offsets[j]
            for edge in range(np.uint64(offsets[j]), np.uint64(offsets[j + 1])):
                k = index(neighbours[edge])
                known = distance[k]
                found[index(count)], distance[k] = k, min(known, d)
                count += known > d
        starts[d + 1] = count
        sizes[d] += count - starts[d]
        unplaced -= sizes[d]
        if sizes[d] == 0:
            return d - 1, edges
    return reach, edges


@inner
def _forget_own(reached: _Reached, rings: int) -> None:
    own = reached.own.agents[: reached.own.starts[rings + 1]]
    if 8 * len(own) > len(reached.distance):
        copy_into(reached.through_hubs, reached.distance)
    else:
        for j in own:
            reached.distance[index(j)] = reached.through_hubs[index(j)]


@inner
def _lay_in(
    i: int, bits: Bits, reached: _Reached, rings: int, calls_within: np.ndarray, stock: Stock
) -> None:
    """Fill student i's stock with independent draws."""
    sizes, own, closeness = reached.sizes, reached.own, 0.0
    for d in range(1, rings + 1):
        closeness += sizes[d] / d
    for d in range(1, rings + 1):
        asked = min(p_asked(d, closeness), 1 - 1e-16)  # it is 1 if only one is in reach
        calls_within[d] = calls_within[d - 1] - sizes[d] * np.log1p(-asked)
    rate, draws = calls_within[rings], stock.draws[i]
    stock.rate[i], stock.no_call[i], stock.left[i] = rate, np.exp(-rate), len(draws)
    for slot in range(len(draws) if rings else 0):
        both = draw(bits, slot)  # the high bits pick a ring, and the low bits one of its agents
        point, d = uniform(both) * rate, 1
        for nearer in range(1, rings):
            d += calls_within[index(nearer)] <= point
        member = own.starts[index(d)] + randint(both << np.uint64(32), sizes[index(d)])
        if member < own.starts[index(d + 1)]:
            draws[slot] = own.agents[index(member)]
        else:
            draws[slot] = _shared_agent(reached, d, both)


@inner
def _shared_agent(reached: _Reached, d: int, bits: Bits) -> int:
    """Any agent of the group's ring d to whom the student has no shorter path."""
    agents, starts = reached.shared
    while True:
        bits = next_bits(bits)
        j = agents[index(starts[d] + randint(bits, starts[d + 1] - starts[d]))]
        if reached.distance[index(j)] == d:
            return j
