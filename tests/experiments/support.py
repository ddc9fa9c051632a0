"""A user's module, and small studies, for the tests of sweeps."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from conv_envs import InputError
from conv_experiments import Study, load
from conv_experiments.store import FILE_NAME

SMALL = {"n_agents": 20, "mean_degree": 4, "limit": 30, "hold": 2}
SMALL_FLAGS = "--n-agents 20 --mean-degree 4 --limit 30 --hold 2"

LEARNERS = '''
import os
import pathlib
import time

import numpy as np

from conv_agents import Learner


class Copier(Learner):
    """Copies the commonest action nearby, but for a little noise."""

    needs = ("gist",)
    games = ("coordination",)
    slip: float = 0.02

    def reset(self, network):
        super().reset(network)
        self.last = np.zeros(self.n_agents, int)

    def act(self, observation):
        scores = observation.gist + 0.01 * self.rng.random(observation.gist.shape)
        slips = self.rng.random(self.n_agents) < self.slip
        self.last = np.where(slips, scores.argmin(1), scores.argmax(1))
        return self.last

    def learn(self, observation, actions, rewards, next_observation):
        pass

    def policy(self):
        return self.last[:, None]


class Moody(Copier):
    """A Copier that, in the run with one seed, does what the files in a folder tell it."""

    at_seed: int = -1
    orders: str = "."

    def reset(self, network):
        super().reset(network)
        orders = pathlib.Path(self.orders)
        if self.seed != self.at_seed:
            return
        if (orders / "wait").exists():
            (orders / f"waiting-{os.getpid()}").touch()
        while (orders / "wait").exists():
            time.sleep(0.02)
        if (orders / "raise").exists():
            raise ZeroDivisionError("out of luck")
        if (orders / "crash-once").exists():
            (orders / "crash-once").unlink()
            os._exit(9)
        if (orders / "crash").exists():
            os._exit(9)


def double(x):
    return 2 * x


class Unkept(Copier):
    def reset(self, network):
        import numba

        super().reset(network)
        numba.njit(double)(1)


class Fresh(Copier):
    def reset(self, network):
        import numba

        from conv_envs.jit.cache import KernelCache

        super().reset(network)
        compiled = numba.njit(double)
        compiled._cache = KernelCache(double)  # as one of ours, that no cache has yet
        compiled._cache.disable()
        compiled(1)


class Keywords(Copier):
    def __init__(self, env, seed=None, flips=0, hold=1.5, **parameters):
        super().__init__(env, seed, **parameters)
        print("a learner's own chatter")
        self.slip += flips / 10
'''


def small(runs=3, seed=0, grid=None, variants=(), **settings):
    return Study("coordination", runs, seed, SMALL | settings, grid or {}, variants)


def write_study(folder, runs, **settings):
    lines = [f"{name} = {value!r}" for name, value in (SMALL | settings).items()]
    path = folder / "study.toml"
    path.write_text("\n".join(['game = "coordination"', f"runs = {runs}", "[settings]", *lines]))
    return path


def stored(folder):
    try:
        return len(load(folder).runs)
    except InputError:
        return 0


def contents(folder):
    """All that a folder's runs measured, without how long they took."""
    results = load(folder)
    curves = [
        (history.time.tolist(), history.adoption.tolist(), history.efficacy.tolist())
        for cell in results.cells
        if cell.current
        for history in results.histories(cell.id)
    ]
    return results.runs.drop("seconds").to_dicts(), curves


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def execute(folder, script):
    with closing(sqlite3.connect(Path(folder) / FILE_NAME)) as database:
        database.executescript(script)


def wait_for(condition, process=None):
    deadline = time.monotonic() + 180  # only so that a fault can't hang the suite
    while not (value := condition()):
        assert process is None or process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value
