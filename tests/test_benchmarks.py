"""Each benchmark still runs. At these sizes its figures mean nothing, and none is looked at."""

import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"
TINY = {
    "speed.py": ("--n-agents 30 --episodes 1 --turns 1", "multiple-r, hand-written Numba"),
    "scale.py": ("--sizes 50 --tables 2 --plays 1000", "2 actions"),
    "sweeps.py": ("--runs 2 --repeats 1 --turns 1 --cold 0", "spent playing"),
    "networks.py": ("--n-agents 50 --mean-degree 4 --repeats 1", "`load_network`, named nodes"),
}


def test_every_benchmark_is_listed():
    scripts = {path.name for path in BENCHMARKS.glob("*.py") if "argparse" in path.read_text()}
    assert scripts == TINY.keys()


@pytest.mark.parametrize("script", TINY)
def test_benchmark(script):
    arguments, row = TINY[script]
    command = [sys.executable, BENCHMARKS / script, *arguments.split()]
    assert row in subprocess.check_output(command, text=True)
