"""Cost a play and peak memory, from 1,000 to 1,000,000 agents and with large tables.

Prints Markdown, and with --plot draws the curve. Each row runs in a process of its own, whose peak
memory includes the interpreter and making the network.
"""

import argparse
import os
import resource
import tempfile
import time
import zlib

import numba
import numpy as np
from networks import in_fresh_process

from conv_agents import GistQ, MultipleQ, TeacherStudent, train
from conv_envs import LexiconGameEnv, NetworkCoordinationEnv
from conv_envs.jit import set_threads

WORK = {
    "coordination, gist-Q": (NetworkCoordinationEnv, GistQ),
    "lexicon, multiple-Q": (LexiconGameEnv, MultipleQ),
    "lexicon, multiple-Q with advice": (
        LexiconGameEnv,
        lambda env: TeacherStudent(MultipleQ(env), env),
    ),
}


def _play(work, threads, plays, settings):
    set_threads(threads)
    game, make_learner = WORK[work]
    env = game(**settings)
    limit = max(1, plays // env.core.n_agents // env.settings.rounds_per_unit)
    result = train(env, make_learner(env), seed=0, limit=limit, hold=0, play_on=True)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return 1e9 * result.seconds / result.plays, peak, zlib.crc32(result.history.efficacy)


def play(work, threads, plays, **settings):
    """(nanoseconds a play, peak GB, a checksum of the history)."""
    return in_fresh_process(_play, work, threads, plays, settings)


@numba.njit
def _gather(table, rows):
    total = 0.0
    for row in rows:
        total += table[row, 0] + table[row, -1]
    return total


def fetch_cost(n_agents, count):
    """Nanoseconds to fetch 20 random rows of a lexicon board, with no other work."""
    table = np.ones((10 * n_agents, 10), np.float32)
    rows = np.random.default_rng(0).integers(len(table), size=count, dtype=np.int32)
    _gather(table, rows[:100_000])
    start = time.perf_counter()
    _gather(table, rows)
    return 20e9 * (time.perf_counter() - start) / len(rows)


def write_edge_list(path, n_agents):
    import polars

    env = NetworkCoordinationEnv(n_agents=n_agents)
    env.core.reset(0)
    polars.DataFrame(env.network.edges()).write_csv(path, separator=" ", include_header=False)


def plot(sizes, curves, path):
    from matplotlib.figure import Figure

    axes = Figure(figsize=(6.4, 3.8), layout="constrained").subplots()
    for label, costs in curves.items():
        axes.loglog(sizes, costs, "o--" if "cores" in label else "o-", label=label)
    axes.set(xlabel="agents", ylabel="nanoseconds a play")
    axes.figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize="small")
    axes.figure.savefig(path, dpi=120)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", metavar="FILE")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10**3, 10**4, 10**5, 10**6])
    parser.add_argument("--tables", type=int, nargs="*", default=[10, 30, 100], help="actions")
    parser.add_argument("--plays", type=int, default=20_000_000, help="in each run")
    parser.add_argument("--turns", type=int, default=3, help="of one core against all")
    options, cores, curves = parser.parse_args(), os.cpu_count(), {}
    sizes, plays, largest = options.sizes, options.plays, options.sizes[-1]
    coordination, lexicon, advice = WORK
    print(f"| Work | Agents | ns a play, 1 core | {cores} cores | Speed-up (range) | Peak GB |")
    print("|---|--:|--:|--:|--:|--:|")
    for work in (coordination, lexicon):
        for size in sizes:
            runs = np.array(
                [
                    [play(work, threads, plays, n_agents=size) for threads in (1, cores)]
                    for _ in range(options.turns)
                ]
            )
            costs, peaks, checksums = np.moveaxis(runs, 2, 0)
            assert len({*checksums.flat}) == 1, "the result should not depend on the threads"
            (one, every), gains = np.median(costs, axis=0), costs[:, 0] / costs[:, 1]
            curves.setdefault(f"{work}, 1 core", []).append(one)
            curves.setdefault(f"{work}, {cores} cores", []).append(every)
            gain = f"{np.median(gains):.2f} ({gains.min():.2f}-{gains.max():.2f})"
            print(f"| {work} | {size:,} | {one:.0f} | {every:.0f} | {gain} | {peaks.max():.2f} |")
    with tempfile.TemporaryDirectory() as folder:
        in_fresh_process(write_edge_list, path := f"{folder}/edges.txt", largest)
        for work in (coordination, lexicon):
            cost, peak, _ = play(work, cores, plays, network=path)
            print(f"| {work}, from a file | {largest:,} | | {cost:.0f} | | {peak:.2f} |")
    cost, peak, _ = play(advice, cores, plays, n_agents=(size := min(largest, 100_000)))
    print(f"| {advice} | {size:,} | | {cost:.0f} | | {peak:.2f} |")
    curves["fetching 20 random rows, and nothing else"] = floor = [
        in_fresh_process(fetch_cost, size, plays) for size in sizes
    ]
    print("\nFetching 20 random rows, ns:", ", ".join(f"{cost:.0f}" for cost in floor))

    print("\n| Work, 1,000 agents | Table | ns a play, 1 core |\n|---|--:|--:|")
    for size in options.tables:
        shape = {"n_concepts": size, "n_words": size, "rounds_per_episode": 2 * size}
        print(f"| {lexicon} | {size} x {size} | {play(lexicon, 1, plays // 5, **shape)[0]:.0f} |")
    for size in options.tables:
        cost = play(coordination, 1, plays // 20, n_agents=1000, n_actions=size)[0]
        print(f"| {coordination} | {size} actions | {cost:.0f} |")
    if options.plot:
        plot(sizes, curves, options.plot)


if __name__ == "__main__":
    main()
