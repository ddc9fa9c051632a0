"""Reading a store, finished or not. Nothing here writes to its folder."""

import json
import shutil
import tempfile
import warnings
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from conv_agents.training.result import History
from conv_envs.summaries import shown_as
from conv_envs.validation import InputError, unknown
from conv_experiments.columns import RUN_COLUMNS
from conv_experiments.planning.cell import Cell, as_text, shown_settings
from conv_experiments.store.axes import axes_of
from conv_experiments.store.database import FILE_NAME, Database, NeedsRecovery, Reading
from conv_experiments.store.histories import shares_apart, unpack_history
from conv_experiments.store.records import Record, with_threshold
from conv_experiments.store.recovery import recover
from conv_experiments.store.series import series_frame
from conv_experiments.store.summaries import results_summary
from conv_experiments.store.tables import (
    RunList,
    numbers_in,
    read_contents,
    read_outcomes,
    read_run_list,
)

if TYPE_CHECKING:
    import polars as pl

# A cell that measured spoken lexicons has these as spoken_NAME, and null under the plain name.
SPOKEN_COLUMNS = (
    *("time", "t80", "t90", "adoption", "specificity"),
    *("agreement", "groups", "largest_group", "t_takeover"),
)
_FAILURE_COLUMNS = {"cell": str, "run": int, "error": str, "traceback": str}
_ROWS_AT_ONCE = 5000
_HISTORIES_AT_ONCE = 500


class _Source:
    """A folder's store or, once that can't be read as it is, a recovered copy elsewhere."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._database = folder, Database(folder / FILE_NAME)
        self.damage: list[str] = []
        if not self._database.path.is_file():
            raise InputError(f"{folder} holds no results: it has no {FILE_NAME}")

    def read(self, reading: Callable[[Database], Reading]) -> Reading:
        try:
            return reading(self._database)
        except NeedsRecovery:
            scratch = Path(tempfile.mkdtemp(prefix="convzoo-"))
            weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
            self._database, self.damage = recover(self._database, scratch)
        return reading(self._database)


@dataclass(frozen=True, eq=False)
class Results:
    """The stored runs of a study, as they were when `load` read its folder."""

    folder: Path
    cells: list[Cell]  # the study's in its order, then added ones, then those not current
    axes: list[str]  # the settings that the current cells vary over, the study's grid first
    runs: "pl.DataFrame"  # a row for each finished run of a current cell, with its settings
    failures: "pl.DataFrame"  # cell, run, error and traceback of the runs that raised or were lost
    earlier_runs: "pl.DataFrame"  # like `runs`, for the cells that are not current
    damage: list[str]  # sentences on what is wrong with the file, if anything
    _source: _Source = field(repr=False)
    means: list[str] = field(default_factory=list)  # the columns of `runs` that are means over time

    __repr__, __str__, _repr_mimebundle_ = shown_as(results_summary)

    def histories(self, cell_id: str) -> Iterator[History]:
        """Yield the thinned history of each run of a cell, in the order of its rows.

        Args:
            cell_id: the `id` of one of `cells`.
        """
        cell = {cell.id: cell for cell in self.cells}[cell_id]
        frame = self.runs if cell.current else self.earlier_runs
        runs = frame["run"].filter(frame["cell"] == cell_id).to_list()
        at_once = 1 if cell.settings.get("every") else _HISTORIES_AT_ONCE  # whole ones may be large
        for start in range(0, len(runs), at_once):
            some = runs[start : start + at_once]
            yield from self._source.read(partial(_histories, cell, some))

    def series(self, settings: Iterable[str] | None = None) -> "pl.DataFrame":
        """Return the stored histories of `runs`, with a row for each run and stored `time`.

        The columns are `cell`, `label`, `run`, `seed`, `time`, each series and the settings. The
        series are `adoption`, `efficacy`, `specificity` if the game has it, the shares, the
        recorded quantities, and `logged.NAME` for each figure that the learner logs.

        Args:
            settings: the names of those to include, such as `axes`, if not all. Fewer save memory.
        """
        cells = [cell for cell in self.cells if cell.current]
        first = ["cell", "label", "run", "seed"]
        of_cells = _settings(cells, first)
        if settings is not None:
            names = [settings] if isinstance(settings, str) else list(settings)
            if missing := [name for name in names if name not in of_cells.columns[1:]]:
                raise unknown("setting", missing[0], of_cells.columns[1:])
            of_cells = of_cells.select("cell", *dict.fromkeys(names))
        about = self.runs.select(first).join(of_cells, on="cell", maintain_order="left")
        histories = (history for cell in cells for history in self.histories(cell.id))
        return series_frame(about, histories, first)


def load(folder: str | PathLike[str]) -> Results:
    """Read the results in a folder. A sweep may be running there.

    If the file is damaged, this warns, and returns the runs that are not. The folder may be
    read-only: a store that is damaged, half-written or of an older format is read from a copy in
    the system's temporary folder.

    Args:
        folder: the folder that holds the store.

    Returns:
        Its cells, runs and failures as they are now.
    """
    source = _Source(Path(folder))
    results = source.read(partial(_results, source))
    if results.damage:
        warnings.warn(" ".join(results.damage), stacklevel=2)
    return results


def _results(source: _Source, database: Database) -> Results:
    import polars as pl

    listings, run_lists = database.read(read_contents)
    cells = [listing.cell for listing in listings]
    current = [cell for cell in cells if cell.current]
    earlier = [cell for cell in cells if not cell.current]
    failures = [row for cell in current for row in _failures(database, cell, run_lists[cell.key])]
    runs, means = _frame(_runs(database, current, run_lists), current)
    return Results(
        folder=source.folder,
        cells=cells,
        axes=axes_of(current),
        runs=runs,
        failures=pl.DataFrame(failures, _FAILURE_COLUMNS),
        earlier_runs=_frame(_runs(database, earlier, run_lists), earlier)[0],
        damage=source.damage,
        _source=source,
        means=means,
    )


def read_records(folder: Path, cell: Cell, histories: bool = False) -> Iterator[Record]:
    """Yield a cell's runs in order, from a store that is known to be sound.

    Histories may be left out.
    """
    database = Database(folder / FILE_NAME)
    stored = database.read(partial(read_run_list, key=cell.key))["runs"]
    for entry in read_outcomes(database, "runs", cell.key, numbers_in(stored, below=cell.planned)):
        yield Record.stored(entry.values, entry.history if histories else b"")


def _histories(cell: Cell, runs: list[int], database: Database) -> list[History]:
    return [unpack_history(x.history) for x in read_outcomes(database, "runs", cell.key, runs)]


def _failures(database: Database, cell: Cell, run_list: RunList) -> Iterator[dict[str, Any]]:
    if failed := set(numbers_in(run_list["failures"], below=cell.planned)):
        unmended = sorted(failed.difference(numbers_in(run_list["runs"])))
        for entry in read_outcomes(database, "failures", cell.key, unmended):
            yield {"cell": cell.id} | entry.values


def _runs(
    database: Database, cells: Sequence[Cell], run_lists: dict[str, RunList]
) -> Iterator[dict[str, Any]]:
    for cell in cells:
        runs = numbers_in(run_lists[cell.key]["runs"], below=cell.planned)
        for entry in read_outcomes(database, "runs", cell.key, runs):
            row = with_threshold(entry.values)
            row.setdefault("burn_in", 0)
            largest = int(row.pop("largest_groups").partition(" ")[0] or 0)
            row.update(cell=cell.id, label=cell.label, largest_group=largest)
            if cell.action_names:
                row["convention"] = cell.named(row["convention"])
            if (learned := row.pop("learned")) != "{}":
                row.update((f"learned.{name}", x) for name, x in json.loads(learned).items())
            yield row


def _frame(
    rows: Iterator[dict[str, Any]], cells: Sequence[Cell]
) -> tuple["pl.DataFrame", list[str]]:
    """Return the runs with their settings, and the names of their means over time."""
    import polars as pl

    parts = [pl.DataFrame(schema=RUN_COLUMNS)]
    found: dict[str, Any] = {}
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        for row in some:
            row |= (own := row.pop("means", {}))
            found |= own
        parts.append(pl.DataFrame(some, infer_schema_length=None))
    runs = pl.concat(parts, how="diagonal_relaxed")
    shares, recorded = shares_apart({name: name for name in found})
    means = [*shares, *recorded]
    others = sorted(set(runs.columns) - {*RUN_COLUMNS, *means})
    runs = runs[[*RUN_COLUMNS, *means, *others]]
    for name in means:
        if runs.schema[name] == pl.Null:  # every run ended within its burn-in
            runs = runs.cast({name: pl.Float64})

    if spoken := [cell.id for cell in cells if cell.spoken]:
        is_spoken = pl.col("cell").is_in(spoken)
        runs = runs.with_columns(
            pl.when(~is_spoken).then(pl.col(SPOKEN_COLUMNS)).name.keep(),
            is_spoken.alias("spoken"),
            *(pl.when(is_spoken).then(name).alias(f"spoken_{name}") for name in SPOKEN_COLUMNS),
        )
    return runs.join(_settings(cells, RUN_COLUMNS), on="cell", maintain_order="left"), means


def _settings(cells: Sequence[Cell], taken: Collection[str]) -> "pl.DataFrame":
    """Return a row for each cell, with its id and those settings whose names aren't `taken`."""
    import polars as pl

    described = [
        {"game": c.game} | own for c, own in zip(cells, shown_settings(cells), strict=True)
    ]
    names = dict.fromkeys(name for each in described for name in each if name not in taken)
    return pl.DataFrame(
        [
            pl.Series("cell", [cell.id for cell in cells], pl.String),
            *(_column(name, [each.get(name) for each in described]) for name in names),
        ]
    )


def _column(name: str, values: list[Any]) -> "pl.Series":
    """Numbers and flags keep their type. Lists, and columns of mixed types, become text."""
    import polars as pl

    kinds = {type(value) for value in values if value is not None}
    if kinds in ({bool}, {int}, {float}, {int, float}):
        return pl.Series(name, values, strict=False)
    return pl.Series(name, [None if v is None else as_text(v) for v in values], pl.String)
