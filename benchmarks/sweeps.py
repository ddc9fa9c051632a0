"""What a sweep costs beyond its runs: scheduling, storage, memory, a second core and start-up.

    python benchmarks/sweeps.py [--runs 100000]

It prints a Markdown table. Run it on a quiet machine with at least two cores.
"""

import argparse
import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

from conv_experiments import load

CONVZOO = [sys.executable, "-m", "conv_experiments"]
IMPORTS = [sys.executable, "-c", "import pettingzoo, gymnasium, numpy, networkx, numba, scipy"]
STUDY = 'game = "coordination"\n[settings]\nn_agents = 100\nmean_degree = 10\nlimit = 100\n'


class Sweep(NamedTuple):
    seconds: float
    parent_cpu: float
    peak_bytes: int  # of the parent and its workers together
    store_bytes: int
    playing: float  # the sum of the runs' own `seconds`


def sweep(study: Path, runs: int, jobs: int) -> Sweep:
    with tempfile.TemporaryDirectory() as out:
        command = [*CONVZOO, "sweep", study, "--out", out, "--runs", str(runs), "--jobs", str(jobs)]
        started, peak, cpu = time.perf_counter(), 0, 0.0
        process = psutil.Popen(command, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                cpu = sum(process.cpu_times()[:2])
            with contextlib.suppress(psutil.TimeoutExpired):
                process.wait(1)  # looking more often takes time from the workers
        seconds = time.perf_counter() - started
        results = load(out).runs
        if len(results) != runs:
            raise SystemExit(f"the sweep stored {len(results)} of {runs} runs")
        size = sum(file.stat().st_size for file in Path(out).iterdir())
        return Sweep(seconds, cpu, peak, size, results["seconds"].sum())


def start_up_seconds(commands: list[list[str]], repeats: int) -> list[float]:
    """Medians, taken in turns. The first turn fills the caches and is not counted."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(repeats + 1):
        for command, own in zip(commands, times, strict=True):
            started = time.perf_counter()
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment)
            own.append(time.perf_counter() - started)
    return [statistics.median(own[1:]) for own in times]


def first_run_seconds() -> float:
    """The README's first command, with nothing compiled yet."""
    with tempfile.TemporaryDirectory() as cache:
        command, started = [*CONVZOO, "run", "coordination", "--runs", "20"], time.perf_counter()
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        subprocess.run(command, check=True, capture_output=True, env=environment)
        return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100_000, help="size of the large sweep")
    parser.add_argument("--repeats", type=int, default=7, help="of each start-up time")
    parser.add_argument("--turns", type=int, default=3, help="of one core against two")
    parser.add_argument("--cold", type=int, default=3, help="first runs with an empty cache")
    options = parser.parse_args()
    runs, fewer = options.runs, max(2, options.runs // 5)

    imports, run, help_ = start_up_seconds(
        [IMPORTS, [*CONVZOO, "run", "coordination"], [*CONVZOO, "--help"]], options.repeats
    )
    with tempfile.TemporaryDirectory() as folder:
        study = Path(folder) / "short.toml"
        study.write_text(STUDY)
        # In turns, since a shared machine's speed drifts.
        turns = [(sweep(study, fewer, 1), sweep(study, fewer, 2)) for _ in range(options.turns)]
        small, two = turns[0][1], sweep(study, runs, 2)

    core_seconds = 2 * two.seconds
    rows = {
        f"{fewer:,} of them on 1 core": ", ".join(f"{a.seconds:.1f} s" for a, _ in turns),
        f"{fewer:,} of them on 2 cores": ", ".join(f"{b.seconds:.1f} s" for _, b in turns),
        "2 cores against 1": f"{statistics.median(a.seconds / b.seconds for a, b in turns):.2f}",
        f"{runs:,} of them on 2 cores": f"{two.seconds:.1f} s",
        "Share of the 2 cores' time spent playing rounds": f"{two.playing / core_seconds:.0%}",
        "The parent process's use of a core": f"{two.parent_cpu / two.seconds:.1%}",
        f"Peak memory of all processes, {fewer:,} runs": f"{small.peak_bytes / 1e6:,.0f} MB",
        f"Peak memory of all processes, {runs:,} runs": f"{two.peak_bytes / 1e6:,.0f} MB",
        "Stored for each run": f"{two.store_bytes / runs:,.0f} bytes",
        "Importing the core dependencies": f"{imports:.2f} s",
        "`convzoo run coordination`": f"{run:.2f} s ({run / imports:.2f} times that)",
        "`convzoo --help`": f"{help_:.2f} s",
    }
    if cold := [first_run_seconds() for _ in range(options.cold)]:
        rows["`convzoo run coordination --runs 20`, compiling"] = f"{statistics.median(cold):.1f} s"
    print("| Measure | Result |\n|---|---|")
    for name, value in rows.items():
        print(f"| {name} | {value} |")


if __name__ == "__main__":
    main()
