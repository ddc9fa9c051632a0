"""Each benchmark still runs. At these sizes its figures mean nothing, and none is looked at."""

import os
import runpy
import sys
from concurrent import futures
from pathlib import Path

import pytest

from conv_envs import jit

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"
TINY = {
    "speed.py": ("--n-agents 30 --episodes 1 --turns 1", "multiple-r, hand-written Numba"),
    "matrix.py": ("coordination..q, --plays 1000 --turns 1", "coordination, q, plain, 24 agents"),
    "meetings.py": (
        "--networks random --sizes 50 --meetings 100 --turns 1 --largest 100",
        "NamingGame, 10 agents",
    ),
    "live_view.py": ("--agents 25 --frames 2", "lexicon, ring"),
    "task_rules.py": ("results --runs 1", "trained-apart-v1, optimist"),
    "revisions.py": ("--units 1 --turns 1", "ising, random"),
    "scale.py": ("--sizes 50 --tables 2 --plays 1000 --turns 1", "2 actions"),
    "sweeps.py": ("--runs 2 --repeats 1 --turns 1 --cold 0", "spent playing"),
    "networks.py": ("--n-agents 50 --mean-degree 4 --repeats 1", "`load_network`, named nodes"),
    "batches.py": (
        "--n-worlds 2 --n-agents 30 --rounds 2 --turns 1 --torchrl-rounds 0",
        "| lexicon |",
    ),
}


def test_every_benchmark_is_listed():
    scripts = {path.name for path in BENCHMARKS.glob("*.py") if "argparse" in path.read_text()}
    assert scripts == TINY.keys()


WITH_TORCH = pytest.param(
    "batches.py",
    TINY["batches.py"][0] + " --torchrl-rounds 2 --torchrl-agents 30",
    "`PettingZooWrapper`",
    marks=pytest.mark.trainers,
    id="batches.py with torch",
)


@pytest.mark.parametrize(
    ("script", "arguments", "row"),
    [*(pytest.param(script, *TINY[script], id=script) for script in TINY), WITH_TORCH],
)
@pytest.mark.slow
def test_benchmark(script, arguments, row, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(BENCHMARKS)
    monkeypatch.setattr(sys, "argv", [script, *arguments.split()])
    # Starting a process for each row would take most of the time. Nor may ours stay on one core.
    monkeypatch.setattr(futures, "ProcessPoolExecutor", lambda *_: futures.ThreadPoolExecutor(1))
    monkeypatch.setattr(jit.threading, "_threads", jit.threads())
    monkeypatch.delattr(os, "sched_setaffinity", raising=False)
    runpy.run_path(str(BENCHMARKS / script), run_name="__main__")
    assert row in capsys.readouterr().out
