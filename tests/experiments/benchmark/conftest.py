import runpy
from pathlib import Path

import pytest

from conv_experiments import save_results
from conv_experiments.benchmark.task import find_task, held_out_seeds


@pytest.fixture(scope="session")
def rules():
    return runpy.run_path(str(Path(__file__).parents[3] / "benchmarks/task_rules.py"))["RULES"]


@pytest.fixture
def store(tmp_path, run):
    """Saves made-up runs of a task with these times. A `training_seed` makes them pretrained."""

    def save(name, method, times, seeds=None, changes=(), **settings):
        task, is_pretrained = find_task(name), "training_seed" in settings
        made = {"settings": dict(task.settings), "evaluated": is_pretrained} | dict(changes)
        results = [run(x, task.limit, switches=None if x is None else 0, **made) for x in times]
        settings |= {"learner": method} | ({"budget": 1000} if is_pretrained else {})
        save_results(tmp_path, name, results, settings, seeds or held_out_seeds(len(times)))
        return tmp_path

    return save
