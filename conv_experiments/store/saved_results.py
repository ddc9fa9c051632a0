"""Adding results that were played outside a sweep."""

import sys
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

from conv_agents.training.result import Result
from conv_envs.validation import InputError
from conv_experiments.columns import RUN_COLUMNS
from conv_experiments.planning.cell import Cell
from conv_experiments.store.records import Record
from conv_experiments.store.saved_cell import RUN_OPTIONS, common_cell, is_version_of, version
from conv_experiments.store.writing import Store


def save_results(
    folder: str | PathLike[str],
    label: str,
    results: Result | Iterable[Result],
    settings: Mapping[str, Any] | None = None,
    seeds: Iterable[int] | None = None,
) -> Cell:
    """Add results from `train`, `evaluate` or a `Recorder` to a folder.

    Runs of one label and the same settings add up over calls, and a run that is saved twice counts
    once. A run without a seed is taken for a saved one if all its measurements are the same.

    If a saved seed gives another result, this warns and begins a new cell, and the old runs move to
    `earlier_runs`. Results of `evaluate` or of a resumed learner never do that without `seeds`,
    since many policies are played with one seed.

    Recordings of different lengths share a cell, and each is censored at its own `limit`. The cell
    takes the limit of its shortest censored run, or of its longest run if none is censored.

    Args:
        folder: the folder of results, which is made if need be.
        label: names these runs in reports.
        results: runs that share their game's settings, which they know themselves.
        settings: adds your own, such as a learning rate. `learner` is the label unless it is among
            them. A value that contradicts the results is an error.
        seeds: one for each result, in place of its own.

    Returns:
        The cell that now holds them.
    """
    results = [results] if isinstance(results, Result) else list(results)
    _require_usable(label, results, settings or {})
    results = [_with_sharing(result, (settings or {}).get("shares_a_policy")) for result in results]
    known = [result.seed for result in results] if seeds is None else list(map(int, seeds))
    if len(known) != len(results) or any(not 0 <= (seed or 0) < 2**63 for seed in known):
        raise InputError(f"seeds should be {len(results)} numbers from 0 to 2**63 - 1")
    cell = common_cell(label, results, settings or {})
    records = [Record.of(result, 0, seed) for result, seed in zip(results, known, strict=True)]

    store = Store(folder)
    with store.alone():
        versions = [each for each in store.cells() if is_version_of(each, cell)]
        latest = max(versions, key=lambda each: each.identity["results"], default=cell)
        stored = _stored(store, latest)
        # Many policies are evaluated or resumed with one seed, so there it doesn't name the run.
        names_runs = seeds is not None or not (cell.evaluated or cell.resumed)
        if names_runs and (seed := _changed_seed(records, stored)) is not None:
            warnings.warn(
                f"seed {seed} of {label!r} gave another result than the one saved in {folder}, so "
                "the learner has changed or doesn't replay. These runs begin a new cell, and the "
                f"{len(stored):,} saved before are kept in load(folder).earlier_runs.",
                stacklevel=2,
            )
            store.retire(latest)
            latest = version(cell, latest.identity["results"] + 1)
            stored = _stored(store, latest)
        new = _numbered(_unsaved(records, stored), stored)
        cell = _holding(latest, stored + new)
        store.add(cell, new)
    return cell


def _require_usable(label: str, results: list[Result], settings: Mapping[str, Any]) -> None:
    if not results or not all(isinstance(result, Result) for result in results):
        raise InputError("results should be a list of one or more Result objects")
    if not isinstance(label, str) or not label.strip():
        raise InputError(f"label should be some text (got {label!r})")
    if any(result.limit < 1 for result in results):
        raise InputError(
            "a recording no longer than its hold can't confirm a convention, and so has no time "
            "to report: record for longer, or give the Recorder a smaller hold"
        )
    if taken := sorted(set(settings) & {*RUN_COLUMNS} - {*RUN_OPTIONS, "shares_a_policy"}):
        raise InputError(f"settings can't be named {', '.join(taken)}: each run has that column")


def _with_sharing(result: Result, declared: Any) -> Result:
    """A recording can't know whether its agents shared a policy, so the settings may say."""
    if declared is None:
        return result
    if not isinstance(declared, bool) or (result.shares_a_policy and not declared):
        raise InputError(
            "shares_a_policy should be True, or False if no agents of these results share one "
            f"(got {declared!r})"
        )
    return replace(result, shares_a_policy=declared)


def _stored(store: Store, cell: Cell) -> list[Record]:
    """All the runs under the cell's key, even if damage took the cell that counted them."""
    return store.records(replace(cell, planned=sys.maxsize), histories=True)


def _changed_seed(records: Sequence[Record], stored: Sequence[Record]) -> int | None:
    """A seed that is saved already, but with none of the outcomes that it has now."""
    now, before = _outcomes_by_seed(records), _outcomes_by_seed(stored)
    return next((seed for seed in now if seed in before and not now[seed] & before[seed]), None)


def _outcomes_by_seed(records: Sequence[Record]) -> dict[int, set[str]]:
    outcomes = defaultdict(set)
    for record in records:
        if record.seed is not None:
            outcomes[record.seed].add(record.outcome())
    return outcomes


def _unsaved(records: Sequence[Record], stored: Sequence[Record]) -> list[Record]:
    """Runs are the same if they measured the same, unless both have seeds and those differ.

    Without seeds, two runs of one call that merely came out alike differ in their seconds.
    """
    unmatched = defaultdict(list)
    for record in stored:
        unmatched[record.outcome()].append(record.seed)
    distinct = {(r.outcome(), r.seed, r.seconds if r.seed is None else 0): r for r in records}
    new = []
    for (outcome, seed, _), record in distinct.items():
        seeds = unmatched[outcome]
        if seed in seeds:
            seeds.remove(seed)
        elif seeds and (seed is None or None in seeds):
            seeds.remove(seeds[0] if seed is None else None)
        else:
            new.append(record)
    return new


def _numbered(new: Sequence[Record], stored: Sequence[Record]) -> list[Record]:
    """The lowest free numbers come first, so that saving again mends runs lost to damage."""
    free = sorted(set(range(len(stored) + len(new))) - {record.run for record in stored})
    return [record._replace(run=run) for record, run in zip(new, free, strict=False)]


def _holding(cell: Cell, records: Sequence[Record]) -> Cell:
    """The cell with room for these runs. Its limit is the time up to which all are known."""
    censored = [r.limit for r in records if r.time is None and not r.agreed_at_start]
    limit = min(censored, default=max(record.limit for record in records))
    planned = max(cell.planned, 1 + max(record.run for record in records))
    return replace(cell, settings=cell.settings | {"limit": limit}, planned=planned, current=True)
