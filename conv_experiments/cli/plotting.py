"""What `convzoo run` draws: the runs for `--plot`, and the view of `--live`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from conv_agents.training.result import History, Result
from conv_envs.validation import InputError
from conv_experiments.planning.study import PlannedCell
from conv_experiments.planning.trial import Trial
from conv_experiments.store.histories import TIME_GRID, latest_logged, pack_history
from conv_experiments.store.records import Record

POINTS_OF_ALL_RUNS, FEWEST_POINTS = 2_000_000, 1000


class RunsToPlot:
    """Keeps each run's history at even intervals. In a store's ever longer ones, noise would fade.

    Attributes:
        are_thinned: whether some runs came from a store that has only those.
    """

    def __init__(self, planned: PlannedCell) -> None:
        self._trial, self._results = planned.trial, dict[int, Result]()
        self._most_points = max(POINTS_OF_ALL_RUNS // planned.cell.planned, FEWEST_POINTS)
        self.are_thinned = False

    def with_whole_histories(self, planned: PlannedCell) -> PlannedCell:
        """Return the same cell, to be played so that its records have every unit of time."""
        return planned._replace(trial=replace(planned.trial, every=self._trial.every or 1))

    def add_stored(self, record: Record) -> None:
        """Take a run from a store."""
        time = self._add(record).history.time
        self.are_thinned |= not self._trial.every and bool((np.diff(time) > 1).any())

    def add_played(self, record: Record) -> Record:
        """Take a run that has its whole history, and return it as a store keeps it."""
        whole = self._add(record)
        return record if self._trial.every else record._replace(history=pack_history(whole))

    def draw(self, path: Path, title: str) -> None:
        """Write the figure."""
        from conv_experiments.report import plot_runs

        remark = "; stored histories, which hide late noise" * self.are_thinned
        plot_runs([self._results[run] for run in sorted(self._results)], path, title + remark)

    def _add(self, record: Record) -> Result:
        trial = self._trial
        result = record.result(trial.spec, tuple(trial.settings["observe"]), trial.target)
        self._results[record.run] = replace(
            result,
            history=_evenly_thinned(result.history, self._most_points),
            settings=trial.settings,
        )
        return result


def _evenly_thinned(history: History, most: int) -> History:
    """The grid's times stay too, for an early rise. The stride is odd, for a flip in each step."""
    places = np.arange(len(history.time))
    is_kept = (places % (len(places) // most | 1) == 0) | np.isin(history.time, TIME_GRID)
    kept = np.union1d(places[is_kept], places[-1:])
    series: dict[str, Any] = {n: x[kept] for n, x in vars(history).items() if hasattr(x, "shape")}
    series["logs"] = {name: latest_logged(x, kept) for name, x in history.logs.items()}
    series["recorded"] = {name: x[kept] for name, x in history.recorded.items()}
    return replace(history, **series)


def show_live(trial: Trial, seed: int, sliders: Sequence[str], has_limit: bool) -> None:
    """Open the live view of a trial, with the sliders of `--slider`, until it is closed."""
    from conv_agents import explore

    ranges: dict[str, Any] = {}
    for text in sliders:
        name, _, ends = text.partition("=")
        if ends.count(",") != 1:
            raise InputError(f"--slider should be NAME=LOW,HIGH, as in epsilon=0,1 (got {text!r})")
        ranges[name.strip().replace("-", "_")] = ends.split(",")
    options = trial.options | {"play_on": True}
    if not has_limit:
        del options["limit"]
    env = trial.environment()
    explore(env, trial.learner(env), ranges or None, seed=seed, **options)
