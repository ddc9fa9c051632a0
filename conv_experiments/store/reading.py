"""Reading a store, finished or not."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from conv_agents.result import History
from conv_experiments.store.cell import Cell, as_text, shown_settings
from conv_experiments.store.database import transaction
from conv_experiments.store.records import unpack_history

if TYPE_CHECKING:
    import polars as pl

RUN_COLUMNS: dict[str, type] = {
    "cell": str,
    "label": str,
    "run": int,
    "seed": int,
    "version": str,
    "t80": int,
    "t90": int,
    "limit": int,
    "adoption": float,
    "efficacy": float,
    "specificity": float,
    "convention": str,
    "measured_agents": int,
    "agreement": float,
    "groups": int,
    "largest_group": int,
    "committed_at": int,
    "t_takeover": int,
    "plays": int,
    "seconds": float,
}
# A cell that measured spoken lexicons has these as spoken_NAME, and null under the plain name.
SPOKEN_COLUMNS = (
    "t80", "t90", "adoption", "specificity", "agreement", "groups", "largest_group", "t_takeover",
)  # fmt: skip
_SQL_FOR = {"cell": "id", "largest_group": "CAST(largest_groups AS INTEGER)"}  # its first number
_HISTORIES_AT_ONCE = 500


@dataclass(frozen=True, eq=False)
class Results:
    """What a folder held when it was loaded."""

    folder: Path
    cells: list[Cell]  # the study's in its order, then added ones, then those not current
    runs: "pl.DataFrame"  # a current cell's finished runs: RUN_COLUMNS, learned.NAME, settings
    failures: "pl.DataFrame"  # cell, run, error and traceback of the runs that raised
    earlier_runs: "pl.DataFrame"  # like `runs`, for the cells that are not current

    def histories(self, cell_id: str) -> Iterator[History]:
        """The thinned history of each of the cell's runs, in the order of its rows."""
        cell = {cell.id: cell for cell in self.cells}[cell_id]
        frame = self.runs if cell.current else self.earlier_runs
        runs = frame["run"].filter(frame["cell"] == cell_id).to_list()
        query = "SELECT run, history FROM runs WHERE key = ? AND run BETWEEN ? AND ?"
        for start in range(0, len(runs), _HISTORIES_AT_ONCE):
            some = runs[start : start + _HISTORIES_AT_ONCE]
            with transaction(self.folder) as database:
                packed = dict(database.execute(query, [cell.key, some[0], some[-1]]))
            yield from (unpack_history(packed[run]) for run in some)


def load(folder: str | PathLike[str]) -> Results:
    """Read the results in `folder`. A sweep may be running there."""
    import polars as pl

    columns = ", ".join(_SQL_FOR.get(name, f'"{name}"') for name in RUN_COLUMNS)
    planned = "USING (key) WHERE run < planned AND current = ? ORDER BY added, position, id, run"
    with transaction(Path(folder)) as database:
        cells = read_cells(database)
        query = f"SELECT {columns}, learned FROM cells JOIN runs {planned}"
        current, earlier = (database.execute(query, [flag]).fetchall() for flag in (True, False))
        query = f"SELECT id, run, error, traceback FROM cells JOIN failures {planned}"
        failed = database.execute(query, [True]).fetchall()
    failure_columns = {"cell": str, "run": int, "error": str, "traceback": str}
    return Results(
        folder=Path(folder),
        cells=cells,
        runs=_frame(current, [cell for cell in cells if cell.current]),
        failures=pl.DataFrame(failed, failure_columns, orient="row"),
        earlier_runs=_frame(earlier, [cell for cell in cells if not cell.current]),
    )


def read_cells(database: sqlite3.Connection) -> list[Cell]:
    rows = database.execute(
        "SELECT label, game, settings, identity, planned, current FROM cells "
        "ORDER BY NOT current, added, position, id"
    )
    return [
        Cell(label, game, json.loads(settings), json.loads(identity), planned, bool(current))
        for label, game, settings, identity, planned, current in rows
    ]


def _frame(rows: list[Any], cells: Sequence[Cell]) -> "pl.DataFrame":
    import polars as pl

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
    runs = pl.DataFrame(rows, RUN_COLUMNS | {"learned": str}, orient="row")
    findings = [json.loads(text) for text in runs["learned"]]
    runs = runs.drop("learned").with_columns(
        pl.Series(f"learned.{name}", [each.get(name) for each in findings], pl.Float64)
        for name in sorted({name for each in findings for name in each})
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
