"""The cost of one sequential meeting of the pairwise game, beside peers. Prints Markdown.

Contestants take turns on one core. Ours is a whole call of `train`, which measures adoption on the
policies after each unit of time, and so do the hand-written loops. Neither keeps agents' stories.
"""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path

import numba
import numpy as np
from networks import in_fresh_process
from speed import report

from baselines.lookup import Lookup
from baselines.lookup_table import LookupTable
from baselines.naming_game import NamingGame
from baselines.q_learning import QLearning
from baselines.voter import Voter
from conv_agents import train
from conv_envs import PairwiseGameEnv

ALPHA, EPSILON = 0.5, 0.05
CHANCES = np.random.default_rng(0).dirichlet([1, 1], 1365)  # for two names and a memory of 5


def lookup(env):
    """Its agents never agree, so no branch can be predicted."""
    return Lookup(env, file=LookupTable("random", ("Q", "M"), 5, CHANCES))


@numba.njit(forceinline=True)
def pair(offsets, neighbours, rng):
    n = len(offsets) - 1
    i = int(rng.random() * n)
    if neighbours is None:  # the network is complete
        k = int(rng.random() * (n - 1))
        return i, k + (k >= i)
    k = int(rng.random() * (offsets[i + 1] - offsets[i]))
    return i, neighbours[offsets[i] + k]


@numba.njit(inline="always")
def choose(q, i, rng):
    if rng.random() < EPSILON or q[i, 0] == q[i, 1]:
        return int(rng.random() * 2)
    return int(q[i, 1] > q[i, 0])


@numba.njit
def q_by_hand(offsets, neighbours, units, rng):
    n = len(offsets) - 1
    q, adoption = np.zeros((n, 2)), np.zeros(units)
    for unit in range(units):
        for _ in range(n // 2):
            i, j = pair(offsets, neighbours, rng)
            a, b = choose(q, i, rng), choose(q, j, rng)
            reward = 1.0 if a == b else -1.0
            q[i, a] += ALPHA * (reward - q[i, a])
            q[j, b] += ALPHA * (reward - q[j, b])
        ones = 0
        for i in range(n):
            ones += q[i, 1] > q[i, 0]
        adoption[unit] = max(ones, n - ones) / n
    return adoption


@numba.njit
def voter_by_hand(offsets, neighbours, units, rng):
    n = len(offsets) - 1
    opinion, adoption = rng.integers(0, 2, n), np.zeros(units)
    for unit in range(units):
        for _ in range(n // 2):
            i, j = pair(offsets, neighbours, rng)
            opinion[i] = opinion[j]
        ones = opinion.sum()
        adoption[unit] = max(ones, n - ones) / n
    return adoption


@numba.njit(inline="always")
def next_row(row, said, heard):
    kept = row if row < 341 else 85 + (row - 341) % 256
    return 4 * kept + 1 + 2 * said + heard


@numba.njit
def lookup_by_hand(offsets, neighbours, units, rng):
    n = len(offsets) - 1
    row, said, adoption = np.zeros(n, np.int32), np.zeros(n, np.int32), np.zeros(units)
    for unit in range(units):
        for _ in range(n // 2):
            i, j = pair(offsets, neighbours, rng)
            a, b = int(rng.random() < CHANCES[row[i], 1]), int(rng.random() < CHANCES[row[j], 1])
            row[i], row[j], said[i], said[j] = next_row(row[i], a, b), next_row(row[j], b, a), a, b
        ones = said.sum()
        adoption[unit] = max(ones, n - ones) / n
    return adoption


def ours(env, kind, units):
    start = time.perf_counter()
    result = train(env, kind(env), seed=0, limit=units, hold=0, play_on=True, stories=False)
    return 2e9 * (time.perf_counter() - start) / result.plays


def by_hand(loop, network, units):
    start, neighbours = time.perf_counter(), None if network.is_complete else network.neighbours
    loop(network.offsets, neighbours, units, np.random.default_rng(0))
    return 2e9 * (time.perf_counter() - start) / (units * network.n_agents)


def sponet(python, edges, units):
    script = Path(__file__).with_name("peers.py")
    return float(subprocess.check_output([python, script, "sponet", edges, str(units)]).split()[1])


def _alone(kind, limit, settings):
    env = PairwiseGameEnv(network="complete", schedule="sequential", **settings)
    result = train(env, kind(env), seed=0, limit=limit, hold=0, threshold=1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    units, words = len(result.history.time), result.learned.get("peak_words")
    return f"{units:,} | {result.seconds:.1f} | {peak:.2f} | {f'{words:,.0f}' if words else ''}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sponet", metavar="PYTHON", help="an interpreter with SPoNet")
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--networks", nargs="+", default=["random", "complete"])
    parser.add_argument("--sizes", type=int, nargs="+", default=[10**3, 10**4, 10**5])
    parser.add_argument("--meetings", type=int, default=10_000_000, help="in each turn")
    parser.add_argument("--largest", type=int, default=10**6, help="agents, for memory; or 0")
    options = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])

    print("| A, then B | A, ns | B, ns | B / A (range) |\n|---|--:|--:|--:|")
    for name, size in product(options.networks, options.sizes):
        drawn, units = PairwiseGameEnv(network=name, n_agents=size), 2 * options.meetings // size
        drawn.core.reset(0)
        network = drawn.network
        given = name if network.is_complete else network  # so that no turn pays for drawing it
        env = PairwiseGameEnv(network=given, n_agents=size, schedule="sequential")
        for kind, loop in (QLearning, q_by_hand), (Voter, voter_by_hand), (lookup, lookup_by_hand):
            title, own = f"{kind.__name__}, {name}, {size:,}", partial(ours, env, kind, units)
            report(f"by hand, {title}", partial(by_hand, loop, network, units), own, options.turns)
            if options.sponet and not network.is_complete:
                with tempfile.TemporaryDirectory() as folder:
                    np.save(edges := f"{folder}/edges.npy", network.edges())
                    peer = partial(sponet, options.sponet, edges, max(1, units // 10))
                    report(f"{title}, SPoNet's voter", own, peer, options.turns)

    if not options.largest:
        return
    print("\n| On a complete network | Units | Seconds | Peak GB | Peak words |")
    print("|---|--:|--:|--:|--:|")
    large = {"n_agents": options.largest}
    open_vocabulary = {"n_agents": options.largest // 10, "n_actions": 10**6}
    for kind, limit, settings in (QLearning, 100, large), (NamingGame, 5000, open_vocabulary):
        row = in_fresh_process(_alone, kind, limit, settings)
        print(f"| {kind.__name__}, {settings['n_agents']:,} agents | {row} |")


if __name__ == "__main__":
    main()
