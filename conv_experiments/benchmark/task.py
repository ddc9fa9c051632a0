"""The benchmark's tasks, which are the variants of the shipped study."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from conv_envs.game.registry import find_game
from conv_envs.game.settings import GameSettings
from conv_envs.validation import InputError, check, unknown
from conv_experiments.planning.options import Options
from conv_experiments.planning.study import SHIPPED, Study
from conv_experiments.planning.trial import run_seed


@dataclass(frozen=True)
class BenchmarkTask:
    """One game, and how a run of it is measured."""

    name: str
    game: str
    keywords: dict[str, Any]  # the game's settings that differ from its defaults
    options: Options

    @cached_property
    def settings(self) -> GameSettings:
        """All the game's settings."""
        return check(find_game(self.game).settings, self.keywords)

    @property
    def limit(self) -> int:
        """The units of time in a run."""
        assert self.options.limit is not None
        return self.options.limit

    @property
    def payoffs(self) -> np.ndarray:
        """The payoff matrix of a bilateral coordination game."""
        return np.array(self.keywords.get("payoffs", 2 * np.eye(self.settings.shape[1]) - 1))


@cache
def study() -> Study:
    """Return the shipped study."""
    return Study.load(SHIPPED / "benchmark.toml")


def held_out_seeds(runs: int) -> list[int]:
    """Return the seeds of the first `runs` runs, which both tracks play."""
    return [run_seed(study().seed, run) for run in range(runs)]


@cache
def all_tasks() -> dict[str, BenchmarkTask]:
    """Return the tasks by name."""
    found = {}
    for variant in study().variants:
        values = {**study().settings, **variant}
        name, game = values.pop("label"), values.pop("game", study().game)
        options = {x: values.pop(x) for x in Options.model_fields if x in values}
        found[name] = BenchmarkTask(name, game, values, Options(**options))
    return found


def tasks(labels: str | None = None) -> list[str]:
    """Return the names of the benchmark's tasks.

    Args:
        labels: "private" for only those that can test a shared or a pretrained policy, or "common"
            for the others.
    """
    if labels not in (None, "private", "common"):
        raise InputError(f"labels should be 'private', 'common' or None (got {labels!r:.60})")
    return [name for name, task in all_tasks().items() if labels in (None, task.settings.labels)]


def find_task(name: str) -> BenchmarkTask:
    """Return the task of this name, or raise an `InputError`."""
    if not isinstance(name, str) or name not in all_tasks():
        raise unknown("task", str(name), all_tasks())
    return all_tasks()[name]


def find_tasks(names: str | Iterable[str]) -> list[BenchmarkTask]:
    """Return the tasks that have this name or these names, each once."""
    listed = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not listed:
        raise InputError("name one or more tasks: benchmark.tasks() lists them")
    return list({task.name: task for task in map(find_task, listed)}.values())
