"""Any stored value of the runs as one estimate for each cell, by the method that suits it."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import polars as pl

from conv_agents.training.result import share_name
from conv_envs.validation import InputError, unknown
from conv_experiments import statistics
from conv_experiments.columns import RUN_COLUMNS
from conv_experiments.means import action_of
from conv_experiments.report.analysis.samples import Sample
from conv_experiments.report.analysis.traits import NAME_JOINER, varying
from conv_experiments.report.analysis.wins import win_columns
from conv_experiments.statistics import Estimate, Times

TIMES = ("time", "t80", "t90", "t_takeover", "committed_at")
# These are no columns of the runs, but are what a phase diagram often shows.
SHARES_OF_RUNS = ("converged_share", "takeover_share", "won_share")
_OF_AGENTS = ("adoption", "efficacy", "specificity", "agreement", "largest_component")
_BOUNDED = (*_OF_AGENTS, "measured_share", "largest_group_share")
_NO_RESULTS = ("run", "seed", "evaluated", "resumed", "shares_a_policy", "spoken", "planned_limit")


class StoredValue(NamedTuple):
    """A column of the runs, and how a cell's runs are made into one number."""

    name: str
    method: Literal["median time", "share of runs", "bounded mean", "mean"]

    @property
    def is_share(self) -> bool:
        """Whether it lies between 0 and 1."""
        return self.method in ("share of runs", "bounded mean")

    @property
    def is_mean(self) -> bool:
        """Whether a cell's number is a mean across its runs."""
        return self.method in ("bounded mean", "mean")

    def times(self, sample: Sample) -> Times | None:
        """Return a cell's censored times, if this value is a time."""
        if self.method != "median time":
            return None
        if self.name == "committed_at":  # agents who wait for a convention may never begin
            settings = sample.cell.settings
            has_any = settings.get("committed_share") or settings.get("committed_agents")
            runs = sample.runs if has_any else sample.runs.clear()
            return Times.of(runs[self.name].to_numpy(), runs["limit"].to_numpy())
        times: Times = getattr(sample, self.name.removeprefix("t_"))
        return times

    def estimate(self, sample: Sample) -> Estimate:
        """Return a cell's estimate, which is empty if none of its runs has this value."""
        if (times := self.times(sample)) is not None:
            return statistics.median(times)
        if self.name not in sample.runs.columns:
            return sample.estimates.get(self.name, Estimate())
        values = sample.runs[self.name].drop_nulls()
        if self.method == "share of runs":
            return statistics.share(int(values.sum()), len(values))
        if self.method == "bounded mean":
            return statistics.mean(values.to_numpy(), most=1)
        return statistics.student_mean(values.to_numpy())

    def is_in(self, sample: Sample) -> bool:
        """Return whether any run of a cell has it. A censored time counts."""
        if (times := self.times(sample)) is not None:
            return len(times) > 0
        value = self.estimate(sample).value
        return value is not None and math.isfinite(value)


def find_value(name: str, samples: Sequence[Sample]) -> StoredValue:
    """Return the value of this name, or raise an `InputError` that lists those that runs have."""
    values = _values(samples)
    if name not in values:
        name = share_by_number(name, samples)

    def is_stored(value: StoredValue) -> bool:
        return any(map(value.is_in, samples))

    if name in values and is_stored(values[name]):
        return values[name]
    if not any(len(sample.runs) for sample in samples):
        raise InputError(f"there is no finished run to draw {name!r} from")
    stored = sorted(each.name for each in values.values() if is_stored(each))
    if name in values:
        raise InputError(f"no run here has a value for {name}. Those stored: {', '.join(stored)}")
    raise unknown("value", name, stored)


def share_by_number(name: str, samples: Sequence[Sample]) -> str:
    """Turn share_NAME into the column of the action with that name, if it is one in all cells."""
    actions = {
        action
        for sample in samples
        for action, each in enumerate(sample.cell.action_names)
        if name == f"share_{each}"
    }
    if len(actions) > 1:
        raise InputError(f"{name} is another action from cell to cell: give its number")
    return share_name(actions.pop()) if actions else name


def _values(samples: Sequence[Sample]) -> dict[str, StoredValue]:
    settings = {name for sample in samples for name in sample.cell.settings}
    wins = (name for sample in samples for name in win_columns(sample.cell))
    found = [StoredValue(name, "share of runs") for name in (*SHARES_OF_RUNS, *wins)]
    found.append(StoredValue("largest_group_share", "bounded mean"))
    for name, kind in samples[0].runs.schema.items() if samples else ():
        # A spoken cell's sample has its spoken_ columns under their plain names.
        is_copy = name.startswith("spoken_") and name.removeprefix("spoken_") in RUN_COLUMNS
        if name in settings or name in _NO_RESULTS or is_copy:
            continue
        if name in TIMES:
            found.append(StoredValue(name, "median time"))
        elif kind == pl.Boolean:
            found.append(StoredValue(name, "share of runs"))
        elif kind.is_numeric():
            is_bounded = name in _BOUNDED or action_of(name) is not None
            found.append(StoredValue(name, "bounded mean" if is_bounded else "mean"))
    return {value.name: value for value in found}


def axes_among(samples: Sequence[Sample]) -> list[str]:
    """Return the traits that these cells vary over: in the study's order, numbers first."""
    names = varying([sample.traits for sample in samples])
    return sorted(names, key=lambda x: any(type(s.traits.get(x)) is str for s in samples))


def find_axis(name: str, axes: Sequence[str]) -> str | None:
    """Return the axis of this name, which may be joined with others that are always equal."""
    return next((axis for axis in axes if name == axis or name in axis.split(NAME_JOINER)), None)
