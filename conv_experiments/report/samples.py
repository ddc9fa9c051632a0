"""A cell with the runs that count towards its statistics, and the estimates that they give."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import polars as pl

from conv_agents.result import History
from conv_envs.settings import SETTINGS
from conv_experiments import statistics
from conv_experiments.report.traits import Traits, describe, names_of, traits_of
from conv_experiments.statistics import Estimate, Times
from conv_experiments.store import Cell, Results
from conv_experiments.store.reading import SPOKEN_COLUMNS

MAX_HISTORIES = 1000  # more would not move a mean curve by the width of its line


@dataclass(frozen=True, eq=False)
class Sample:
    results: Results
    cell: Cell
    name: str  # tells it from the game's other cells
    traits: Traits
    runs: pl.DataFrame  # those that count
    failed: int
    waiting: int  # finished, but not counted until an earlier run has finished too

    @property
    def complete(self) -> bool:
        return len(self.runs) == self.cell.planned

    @property
    def unfinished(self) -> int:
        return self.cell.planned - len(self.runs) - self.waiting - self.failed

    @property
    def limit(self) -> int:
        return self.cell.settings["limit"]

    @property
    def unit(self) -> str:
        return f"{SETTINGS[self.cell.game].time_unit}s"

    @property
    def observed(self) -> str:
        return ", ".join(self.cell.settings["observe"]) or "none"

    @property
    def method(self) -> str:
        """The learner, with those of its parameters that the study varies."""
        return describe({name: self.traits[name] for name in self.traits.method})

    @cached_property
    def t80(self) -> Times:
        return Times.of(self.runs["t80"].to_numpy(), self.runs["limit"].to_numpy())

    @cached_property
    def t90(self) -> Times:
        return Times.of(self.runs["t90"].to_numpy(), self.runs["limit"].to_numpy())

    @cached_property
    def takeover(self) -> Times:
        """Counted from when the committed agents began, in the runs where they did."""
        runs = self.runs.drop_nulls("committed_at")
        left = (runs["limit"] - runs["committed_at"]).clip(0)
        return Times.of(runs["t_takeover"].to_numpy(), left.to_numpy())

    @cached_property
    def converged(self) -> pl.DataFrame:
        return self.runs.drop_nulls("t90")

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        found = {}
        for name, times, share_name in (
            ("t90", self.t90, "converged_share"),
            ("t80", self.t80, "t80_share"),
            ("takeover", self.takeover, "takeover_share"),
        ):
            found[share_name] = statistics.converged_share(times)
            found[f"{name}_median"] = statistics.median(times)
            found[f"{name}_restricted_mean"] = statistics.restricted_mean(times)
            found[f"{name}_converged_mean"] = statistics.converged_mean(times)
        for name in ("adoption", "efficacy", "specificity", "agreement"):
            found[name] = statistics.mean(self.runs[name].to_numpy(), most=1)
        largest = self.runs["largest_group"] / self.runs["measured_agents"].clip(1)
        return found | {
            "groups": statistics.mean(self.runs["groups"].to_numpy()),
            "largest_group_share": statistics.mean(largest.to_numpy(), most=1),
        }

    def histories(self) -> Iterator[History]:
        return islice(self.results.histories(self.cell.id), min(len(self.runs), MAX_HISTORIES))


def samples_of(results: Results) -> list[Sample]:
    """A sample for each current cell, game by game."""
    runs = results.runs.partition_by("cell", as_dict=True)
    failures = results.failures.partition_by("cell", as_dict=True)
    current = [cell for cell in results.cells if cell.current]
    samples = []
    for game in dict.fromkeys(cell.game for cell in current):
        cells = [cell for cell in current if cell.game == game]
        traits = traits_of(cells)
        for cell, own, name in zip(cells, traits, names_of(cells, traits), strict=True):
            finished = runs.get((cell.id,), results.runs.clear())
            if cell.spoken:
                finished = finished.with_columns(
                    pl.col(f"spoken_{column}").alias(column) for column in SPOKEN_COLUMNS
                )
            failed = failures.get((cell.id,), results.failures.clear())
            counted = finished.filter(pl.col("run") < _first_gap(finished["run"], failed["run"]))
            waiting = len(finished) - len(counted)
            samples.append(Sample(results, cell, name, own, counted, len(failed), waiting))
    return samples


def _first_gap(finished: pl.Series, failed: pl.Series) -> int:
    """The first run without an outcome.

    Runs that overtook it are the fast ones, so counting them would flatter an unfinished cell.
    """
    numbers = np.union1d(finished.to_numpy(), failed.to_numpy())
    return int(np.count_nonzero(numbers == np.arange(len(numbers))))
