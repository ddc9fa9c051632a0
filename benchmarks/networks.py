"""Generate and load a network of a million agents, beside a data-frame library reading its edges.

Usage: python benchmarks/networks.py [--n-agents N] [--mean-degree K] [--repeats R]

Each row is measured in a fresh process, after a smaller warm-up that loads the compiled code.
Times are the best of the repeats. pandas is measured if it is installed.
"""

import argparse
import importlib.util
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from conv_envs.generators import generate
from conv_envs.network_files import load_network


@dataclass(frozen=True)
class Job:
    n_agents: int
    mean_degree: int
    folder: Path

    def file(self, prefix: str) -> Path:
        return self.folder / f"{prefix}{self.n_agents}.txt"


def write_files(job: Job) -> None:
    """A random network's edges in random order, the hardest for a loader, by number and by name."""
    import polars

    rng = np.random.default_rng(0)
    edges = generate("random", job.n_agents, job.mean_degree, 0, rng).edges()
    frame = polars.DataFrame(edges[rng.permutation(len(edges))], orient="row")
    for prefix in ("", "user"):
        labelled = frame.select(
            polars.format(prefix + "{}", name).alias(name) for name in frame.columns
        )
        labelled.write_csv(job.file(prefix), separator=" ", include_header=False)


def read_with_polars(prefix: str, job: Job) -> object:
    import polars

    return polars.read_csv(job.file(prefix), separator=" ", has_header=False)


def read_with_pandas(prefix: str, job: Job) -> object:
    import pandas

    return pandas.read_csv(job.file(prefix), sep=" ", header=None)


def load(prefix: str, job: Job) -> object:
    return load_network(job.file(prefix))


def draw(name: str, job: Job) -> object:
    return generate(name, job.n_agents, job.mean_degree, 0.5, np.random.default_rng(0))


def measure(work: Callable[[Job], object], warm_up: Job, job: Job, repeats: int) -> list[float]:
    """Seconds on the clock, seconds of CPU, and the process's peak memory in bytes."""
    work(warm_up)
    times = []
    for _ in range(repeats):
        clock, cpu = time.perf_counter(), time.process_time()
        work(job)
        times.append((time.perf_counter() - clock, time.process_time() - cpu))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return [*min(times), peak if sys.platform == "darwin" else peak * 1024]


def in_fresh_process(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def print_table(warm_up: Job, job: Job, repeats: int) -> None:
    readers = {"polars": read_with_polars, "pandas": read_with_pandas}
    peers = [name for name in readers if importlib.util.find_spec(name)]
    print("| Work | Seconds | CPU seconds | Peak GB |", " | ".join(f"x {p}" for p in peers), "|")
    print("|---" + "|--:" * (3 + len(peers)) + "|")
    for prefix, ids in [("", "numeric ids"), ("user", "named nodes")]:
        works = {f"`{peer}.read_csv`, {ids}": partial(readers[peer], prefix) for peer in peers}
        works[f"`load_network`, {ids}"] = partial(load, prefix)
        if not prefix:
            names = ("random", "small-world", "scale-free", "ring")
            works |= {f"generate `{name}`": partial(draw, name) for name in names}
        rows = {
            title: in_fresh_process(measure, work, warm_up, job, repeats)
            for title, work in works.items()
        }
        references = [row[0] for row in rows.values()][: len(peers)]
        for title, (clock, cpu, peak) in rows.items():
            figures = [clock, cpu, peak / 1e9, *(clock / reference for reference in references)]
            print(f"| {title} |", " | ".join(f"{figure:.2f}" for figure in figures), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--n-agents", type=int, default=1_000_000)
    parser.add_argument("--mean-degree", type=int, default=20)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        warm_up = Job(30_001, 10, Path(folder))
        job = Job(options.n_agents, options.mean_degree, Path(folder))
        for each in (warm_up, job):
            in_fresh_process(write_files, each)
        print(f"{job.n_agents:,} agents of mean degree {job.mean_degree}\n")
        print_table(warm_up, job, options.repeats)


if __name__ == "__main__":
    main()
