"""A cell with the runs that count towards its statistics, and the estimates that they give."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np
import polars as pl

from conv_agents.training.result import History
from conv_experiments import statistics
from conv_experiments.means import LEARNED, across_runs
from conv_experiments.naming import shares_a_policy, sharing
from conv_experiments.planning.outline import GameOutline, common_outline, outline_of
from conv_experiments.planning.population import read_population
from conv_experiments.planning.registry import find_learner, registered
from conv_experiments.planning.relevance import chance_of_winning
from conv_experiments.report.analysis.histories import for_curves
from conv_experiments.report.analysis.kinds import Kind
from conv_experiments.report.analysis.traits import (
    Traits,
    condition_of,
    describe,
    grouped,
    names_of,
    numbers_of,
    traits_of,
    values_of,
    with_sharing,
)
from conv_experiments.report.analysis.wins import win_shares
from conv_experiments.statistics import Estimate, Times
from conv_experiments.store import Cell, Results
from conv_experiments.store.reading import SPOKEN_COLUMNS

_SHARES = ("adoption", "efficacy", "specificity", "agreement", "largest_component")
MAX_HISTORIES = 1000  # more would not move a mean curve by the width of its line


@dataclass(frozen=True, eq=False)
class Sample:
    results: Results
    cell: Cell
    game: GameOutline
    name: str  # tells it from the game's other cells
    values: Traits  # all the settings that apply to it
    traits: Traits  # those that tell it from the others
    runs: pl.DataFrame  # those that count
    failed: int
    waiting: int  # finished, but not counted until an earlier run has finished too
    numbers: Mapping[str, list[float]]  # each trait's numeric values among all the cells, rising
    labels: Mapping[str, str] = field(default_factory=dict)  # the user's words for figures

    @cached_property
    def kind(self) -> Kind:
        """What sort of times its runs have, which decides what they may be compared with."""
        cell = self.cell
        described = outline_of(cell).settings <= cell.settings.keys()
        described &= not self.runs["evaluated"].has_nulls()
        return Kind(
            self.game,
            cell.settings["measured_on"],
            cell.evaluated,
            cell.resumed,
            cell.threshold,
            described,
            cell.target,
            cell.named(cell.target or ()) if cell.action_names else "",
        )

    @property
    def complete(self) -> bool:
        """Whether every planned run has a result that counts."""
        return len(self.runs) == self.cell.planned

    @property
    def unfinished(self) -> int:
        """How many planned runs have no outcome yet."""
        return self.cell.planned - len(self.runs) - self.waiting - self.failed

    @property
    def limit(self) -> int:
        """The time at which its runs were censored."""
        return self.cell.settings["limit"]

    @property
    def unit(self) -> str:
        """The game's unit of time, in the plural."""
        return self.kind.unit

    @property
    def observed(self) -> str:
        """Its observation blocks, as text."""
        return ", ".join(self.cell.settings["observe"]) or "none"

    @cached_property
    def passes_messages(self) -> bool | None:
        """Older cells don't say. Where their learners are ours, those still can."""
        settings, identity = self.cell.settings, self.cell.identity
        if "passes_messages" in settings:
            return bool(settings["passes_messages"])
        if identity.get("learner") or "results" in identity:
            return None
        names = {name for name, _ in read_population(settings["learner"])}
        if not names <= registered().keys():
            return None
        return any(find_learner(name).cls.passes_messages for name in names)

    @property
    def information(self) -> str:
        """Its observation blocks, and any other way in which its agents hear of each other."""
        settings = self.cell.settings
        extras = {"messages": self.passes_messages, "advice": settings.get("advice")}
        parts = [*settings["observe"], *(name for name, present in extras.items() if present)]
        return (", ".join(parts) or "none") + (
            "; no mask" if settings.get("masks") == "off" else ""
        )

    @property
    def shares_a_policy(self) -> bool:
        """Whether some of its agents play one policy."""
        return bool(sharing(self.values))

    @cached_property
    def measured_share(self) -> float | None:
        """The mean share of the uncommitted agents that were measured, if its runs say."""
        shares = self.runs["measured_share"].drop_nulls().to_numpy()
        return float(shares.mean()) if len(shares) else None

    @cached_property
    def condition(self) -> Traits:
        """Those of its traits that describe the game and its measurement."""
        return condition_of(self.game, self.traits)

    @property
    def method(self) -> str:
        """The learner, with those of its parameters that the study varies."""
        return describe({n: value for n, value in self.traits.items() if n not in self.condition})

    @property
    def agreed(self) -> int:
        """How many runs agreed at the start. They are neither converged nor censored."""
        return int(self.runs["agreed_at_start"].sum())

    @property
    def hidden_by_exploration(self) -> int:
        """In how many runs exploration alone kept adoption below the threshold."""
        return int(self.runs["hidden_by_exploration"].sum())

    @property
    def contradicted_by_play(self) -> int:
        """In how many runs the policies agreed, and play didn't follow them."""
        return int(self.runs["contradicted_by_play"].sum())

    @property
    def won_below_threshold(self) -> int:
        """In how many runs committed agents won only as the choice of a lasting majority."""
        return int(self.runs["won_below_threshold"].sum())

    @cached_property
    def time(self) -> Times:
        """To the cell's own threshold."""
        return self._times("time", self.cell.threshold)

    @cached_property
    def t80(self) -> Times:
        """The times to 80% adoption."""
        return self._times("t80", 0.8)

    @cached_property
    def t90(self) -> Times:
        """The times to 90% adoption."""
        return self._times("t90", 0.9)

    def _times(self, column: str, adoption: float) -> Times:
        runs = self.runs.remove("agreed_at_start")
        if adoption > self.cell.threshold and not self.cell.settings.get("play_on"):
            runs = runs.clear()  # they stopped at their threshold, and so were not watched for this
        return Times.of(runs[column].to_numpy(), runs["limit"].to_numpy())

    @cached_property
    def takeover(self) -> Times:
        """Counted from when the committed agents began, in runs where another convention stood."""
        runs = self.runs.filter("convention_stood")
        return Times.of(runs["t_takeover"].to_numpy(), runs["takeover_limit"].to_numpy())

    @cached_property
    def unopposed(self) -> pl.DataFrame:
        """The runs in which committed agents began with no other convention known to stand."""
        return self.runs.drop_nulls("committed_at").remove("convention_stood")

    @property
    def won(self) -> int:
        """How many of the `unopposed` runs ended on the committed agents' choice."""
        return int(self.unopposed["committed_won"].sum())

    @property
    def chance(self) -> float | None:
        """The share of those runs that their choice would win without them."""
        known = self.kind.described and len(self.unopposed)
        return chance_of_winning(self.cell) if known else None

    @property
    def rewired(self) -> bool:
        """Whether the network could change during its runs."""
        return self.runs["largest_component"].count() > 0

    @cached_property
    def converged(self) -> pl.DataFrame:
        """The runs that formed a convention."""
        return self.runs.drop_nulls("time")

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """Each of its statistics, by the name of its column in summary.csv."""
        found = {}
        for name, times, share_name in (
            ("time", self.time, "converged_share"),
            ("t90", self.t90, "t90_share"),
            ("t80", self.t80, "t80_share"),
            ("takeover", self.takeover, "takeover_share"),
        ):
            found[share_name] = statistics.converged_share(times)
            found[f"{name}_median"] = statistics.median(times)
            found[f"{name}_restricted_mean"] = statistics.restricted_mean(times)
            found[f"{name}_converged_mean"] = statistics.converged_mean(times)
        for name in _SHARES:
            found[name] = statistics.mean(self.runs[name].to_numpy(), most=1)
        for name in self.game.metrics:
            values = self.runs.get_column(name, default=pl.Series(dtype=pl.Float64))
            found.setdefault(name, statistics.mean(values.to_numpy()))
        return found | {
            "won_share": statistics.share(self.won, len(self.unopposed)),
            "switches": statistics.mean(self.runs["switches"].to_numpy()),
            "groups": statistics.mean(self.runs["groups"].to_numpy()),
            "largest_group_share": statistics.mean(self.of_runs("largest_group_share"), most=1),
            **win_shares(self.cell, self.converged),
        }

    def of_runs(self, name: str) -> np.ndarray:
        """Return each run's number in a column, or its `largest_group_share`. NaN is none."""
        if name == "largest_group_share":
            return (self.runs["largest_group"] / self.runs["measured_agents"].clip(1)).to_numpy()
        return self.runs[name].cast(pl.Float64).to_numpy()

    @cached_property
    def means(self) -> dict[str, Estimate]:
        """Its runs' means over time, such as `share_1`, across the runs that have them."""
        return self._across_runs(self.results.means)

    @cached_property
    def findings(self) -> dict[str, Estimate]:
        """Its learner's findings, each as the mean of the column learned.NAME."""
        return self._across_runs(name for name in self.runs.columns if name.startswith(LEARNED))

    def _across_runs(self, names: Iterable[str]) -> dict[str, Estimate]:
        columns = (self.runs[name] for name in names if self.runs.schema[name] != pl.String)
        return {
            column.name: across_runs(column.name, column.cast(pl.Float64).to_numpy())
            for column in columns
            if column.count() and not column.dtype.is_nested()
        }

    @property
    def without_interval(self) -> set[str]:
        """The `estimates` that have no upper bound, and so never an interval."""
        return {"switches", "groups", *self.game.metrics} - {*_SHARES}

    def histories(self) -> Iterator[History]:
        """Yield the histories of the runs that count, up to MAX_HISTORIES of them.

        Whole series are thinned, since a figure holds all of a cell's at once.
        """
        stored = islice(self.results.histories(self.cell.id), min(len(self.runs), MAX_HISTORIES))
        return map(for_curves, stored)


def samples_of(results: Results) -> list[Sample]:
    """Return a sample for each current cell, game by game."""
    runs = results.runs.partition_by("cell", as_dict=True)
    failures = results.failures.partition_by("cell", as_dict=True)
    current = [cell for cell in results.cells if cell.current]
    with_shared_runs = set(results.runs.filter("shares_a_policy")["cell"])
    samples = []
    for game in dict.fromkeys(cell.game for cell in current):
        cells = [cell for cell in current if cell.game == game]
        values = [
            with_sharing(own, shares_a_policy(cell, [cell.id in with_shared_runs]))
            for cell, own in zip(cells, values_of(cells), strict=True)
        ]
        traits = traits_of(cells, values, results.axes)
        outline, numbers = common_outline(cells), numbers_of(traits)
        for n, (cell, name) in enumerate(zip(cells, names_of(cells, traits), strict=True)):
            finished = runs.get((cell.id,), results.runs.clear())
            if cell.spoken:
                finished = finished.with_columns(
                    pl.col(f"spoken_{column}").alias(column) for column in SPOKEN_COLUMNS
                )
            failed = failures.get((cell.id,), results.failures.clear())
            counted = finished.filter(pl.col("run") < _first_gap(finished["run"], failed["run"]))
            waiting = len(finished) - len(counted)
            samples.append(
                Sample(
                    results,
                    cell,
                    outline,
                    name,
                    values[n],
                    traits[n],
                    counted,
                    len(failed),
                    waiting,
                    numbers,
                )
            )
    return samples


def least_measured(samples: Iterable[Sample]) -> float | None:
    """Return the lowest `measured_share` of these cells, or None if none has one."""
    return min((x.measured_share for x in samples if x.measured_share is not None), default=None)


def by_game_played(samples: Iterable[Sample]) -> list[list[Sample]]:
    """Return groups of cells that differ only in their learners, and so may be compared."""

    def game_played(sample: Sample) -> Hashable:
        return sample.kind, frozenset(condition_of(sample.game, sample.values).items())

    groups = grouped((sample for sample in samples if sample.kind.described), game_played)
    # Cells with the same traits differ only in settings that do nothing: they are one.
    return [list({tuple(x.traits.items()): x for x in cells}.values()) for cells in groups.values()]


def _first_gap(finished: pl.Series, failed: pl.Series) -> int:
    """The first run without an outcome.

    Runs that overtook it are the fast ones, so counting them would flatter an unfinished cell.
    """
    numbers = np.union1d(finished.to_numpy(), failed.to_numpy())
    return int(np.count_nonzero(numbers == np.arange(len(numbers))))
