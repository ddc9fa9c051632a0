"""Reading a store, finished or not. Nothing here writes to its folder."""

import json
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from conv_agents.result import History, Result
from conv_envs.validation import InputError
from conv_experiments.store.axes import axes_of
from conv_experiments.store.cell import Cell, as_text, shown_settings
from conv_experiments.store.database import FILE_NAME, Database, NeedsRecovery
from conv_experiments.store.records import single_values, unpack_history
from conv_experiments.store.recovery import recover
from conv_experiments.store.tables import Tally, numbers_in, read_contents, read_outcomes

if TYPE_CHECKING:
    import polars as pl

RUN_COLUMNS: dict[str, type] = {
    **{"cell": str, "label": str, "run": int, "seed": int, "version": str},
    **single_values(Result),
    **{"convention": str, "agreement": float, "groups": int, "largest_group": int},
}
# A cell that measured spoken lexicons has these as spoken_NAME, and null under the plain name.
SPOKEN_COLUMNS = (
    *("t80", "t90", "adoption", "specificity"),
    *("agreement", "groups", "largest_group", "t_takeover"),
)
_FAILURE_COLUMNS = {"cell": str, "run": int, "error": str, "traceback": str}
_ROWS_AT_ONCE = 5000


@dataclass(frozen=True, eq=False)
class Results:
    """What a folder held when it was loaded."""

    folder: Path
    cells: list[Cell]  # the study's in its order, then added ones, then those not current
    axes: list[str]  # the settings that the current cells vary over, the study's grid first
    runs: "pl.DataFrame"  # a current cell's finished runs: RUN_COLUMNS, other values, settings
    failures: "pl.DataFrame"  # cell, run, error and traceback of the runs that raised or were lost
    earlier_runs: "pl.DataFrame"  # like `runs`, for the cells that are not current
    damage: list[str]  # sentences on what is wrong with the file, if anything
    _database: Database = field(repr=False)

    def histories(self, cell_id: str) -> Iterator[History]:
        """The thinned history of each of the cell's runs, in the order of its rows."""
        cell = {cell.id: cell for cell in self.cells}[cell_id]
        frame = self.runs if cell.current else self.earlier_runs
        runs = frame["run"].filter(frame["cell"] == cell_id).to_list()
        for entry in read_outcomes(self._database, "runs", cell.key, runs):
            yield unpack_history(entry.history)


def load(folder: str | PathLike[str]) -> Results:
    """Read the results in `folder`. A sweep may be running there.

    If the file is damaged, this warns, and returns the runs that are not.
    """
    folder = Path(folder)
    database = Database(folder / FILE_NAME)
    if not database.path.is_file():
        raise InputError(f"{folder} holds no results: it has no {FILE_NAME}")
    try:
        return _read(folder, database, [])
    except NeedsRecovery:
        results = _read(folder, *recover(database))
    if results.damage:
        warnings.warn(" ".join(results.damage), stacklevel=2)
    return results


def _read(folder: Path, database: Database, damage: list[str]) -> Results:
    import polars as pl

    listings, tallies = database.read(read_contents)
    cells = [listing.cell for listing in listings]
    current = [cell for cell in cells if cell.current]
    earlier = [cell for cell in cells if not cell.current]
    failures = [row for cell in current for row in _failures(database, cell, tallies[cell.key])]
    return Results(
        folder=folder,
        cells=cells,
        axes=axes_of(current),
        runs=_frame(_runs(database, current, tallies), current),
        failures=pl.DataFrame(failures, _FAILURE_COLUMNS),
        earlier_runs=_frame(_runs(database, earlier, tallies), earlier),
        damage=damage,
        _database=database,
    )


def _planned(cell: Cell, tally: Tally, table: str) -> Iterator[int]:
    return takewhile(lambda run: run < cell.planned, numbers_in(tally[table]))


def _failures(database: Database, cell: Cell, tally: Tally) -> Iterator[dict[str, Any]]:
    if failed := set(_planned(cell, tally, "failures")):
        unmended = sorted(failed.difference(_planned(cell, tally, "runs")))
        for entry in read_outcomes(database, "failures", cell.key, unmended):
            yield {"cell": cell.id} | entry.values


def _runs(
    database: Database, cells: Sequence[Cell], tallies: dict[str, Tally]
) -> Iterator[dict[str, Any]]:
    for cell in cells:
        runs = _planned(cell, tallies[cell.key], "runs")
        for entry in read_outcomes(database, "runs", cell.key, runs):
            row = entry.values
            largest = int(row.pop("largest_groups").partition(" ")[0] or 0)
            row.update(cell=cell.id, label=cell.label, largest_group=largest)
            for name, value in json.loads(row.pop("learned")).items():
                row[f"learned.{name}"] = value
            yield row


def _frame(rows: Iterator[dict[str, Any]], cells: Sequence[Cell]) -> "pl.DataFrame":
    import polars as pl

    parts = [pl.DataFrame(schema=RUN_COLUMNS)]
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        parts.append(pl.DataFrame(some, infer_schema_length=None))
    runs = pl.concat(parts, how="diagonal_relaxed")
    runs = runs[[*RUN_COLUMNS, *sorted(set(runs.columns) - set(RUN_COLUMNS))]]

    described = [
        {"game": c.game} | own for c, own in zip(cells, shown_settings(cells), strict=True)
    ]
    names = dict.fromkeys(name for each in described for name in each if name not in RUN_COLUMNS)
    settings = pl.DataFrame(
        [
            pl.Series("cell", [cell.id for cell in cells], pl.String),
            *(_column(name, [each.get(name) for each in described]) for name in names),
        ]
    )
    if spoken := [cell.id for cell in cells if cell.spoken]:
        is_spoken = pl.col("cell").is_in(spoken)
        runs = runs.with_columns(
            pl.when(~is_spoken).then(pl.col(SPOKEN_COLUMNS)).name.keep(),
            is_spoken.alias("spoken"),
            *(pl.when(is_spoken).then(name).alias(f"spoken_{name}") for name in SPOKEN_COLUMNS),
        )
    return runs.join(settings, on="cell", maintain_order="left")


def _column(name: str, values: list[Any]) -> "pl.Series":
    """Numbers and flags keep their type. Lists, and columns of mixed types, become text."""
    import polars as pl

    kinds = {type(value) for value in values if value is not None}
    if kinds in ({bool}, {int}, {float}, {int, float}):
        return pl.Series(name, values, strict=False)
    return pl.Series(name, [None if v is None else as_text(v) for v in values], pl.String)
