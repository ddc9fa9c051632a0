"""Putting cells and runs into a folder's store."""

import json
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from queue import Queue
from typing import Any, Literal

import numpy as np

from conv_agents.result import Result
from conv_envs.validation import InputError
from conv_experiments.store.cell import Cell, digest, plain
from conv_experiments.store.database import StoreError, transaction
from conv_experiments.store.reading import RUN_COLUMNS, read_cells
from conv_experiments.store.records import Failure, Record


class Store:
    """A folder's store, opened for writing. The folder and the file are made if need be."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with transaction(self.folder, write=True):
                pass
        except StoreError as error:
            raise InputError(str(error)) from None
        except OSError as error:
            raise InputError(f"can't make the folder {folder}: {error.strerror}") from None

    @contextmanager
    def only_sweep(self) -> Iterator[None]:
        """Refuse a second sweep here. The system frees the lock however this process ends."""
        import filelock

        try:
            held = filelock.FileLock(self.folder / ".sweep.lock").acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(f"another sweep is running in {self.folder}") from None
        with held:
            yield

    def plan(self, cells: Sequence[Cell]) -> None:
        """Make these the folder's study. Cells of earlier studies are kept, but not current."""
        with transaction(self.folder, write=True) as database:
            database.execute("UPDATE cells SET current = 0 WHERE NOT added")
            for position, cell in enumerate(cells):
                _put_cell(database, cell, position, added=False)
            database.execute(  # cells that were only relabelled
                "DELETE FROM cells WHERE NOT current AND key IN "
                "(SELECT key FROM cells WHERE current)"
            )

    def add(self, cell: Cell, records: Iterable[Record] = ()) -> None:
        """Add a cell beside the study's. It supersedes one with the same label and settings."""
        with transaction(self.folder, write=True) as database:
            for other in read_cells(database):
                alike = (other.label, other.game, other.settings)
                if alike == (cell.label, cell.game, cell.settings) and other.id != cell.id:
                    database.execute(
                        "UPDATE cells SET current = 0, added = 0 WHERE id = ?", [other.id]
                    )
            (position,) = database.execute("SELECT count(*) FROM cells").fetchone()
            _put_cell(database, cell, position, added=True)
            _put_records(database, cell, records)

    def finished(self, cell: Cell) -> np.ndarray:
        """True for each of the cell's planned runs that is stored."""
        done = np.zeros(cell.planned, bool)
        with transaction(self.folder) as database:
            query = "SELECT run FROM runs WHERE key = ? AND run < ?"
            for (run,) in database.execute(query, [cell.key, cell.planned]):
                done[run] = True
        return done

    def column(self, cell: Cell, name: Literal["t90", "specificity"]) -> list[Any]:
        """One figure of each stored run."""
        query = f"SELECT {name} FROM runs WHERE key = ? AND run < ?"
        with transaction(self.folder) as database:
            return [value for (value,) in database.execute(query, [cell.key, cell.planned])]

    def records(self, cell: Cell, histories: bool = False) -> list[Record]:
        """The cell's stored runs in order, with empty histories unless these are asked for."""
        columns = ", ".join(f'"{name}"' for name in Record._fields[:-1])
        history = "history" if histories else "x''"
        query = f"SELECT {columns}, {history} FROM runs WHERE key = ? AND run < ? ORDER BY run"
        with transaction(self.folder) as database:
            return [Record(*row) for row in database.execute(query, [cell.key, cell.planned])]

    @contextmanager
    def saving(self) -> Iterator[Callable[[Cell, Sequence[Record], Sequence[Failure]], None]]:
        """A function that saves runs. A thread does the writing, so no worker waits for the disk.

        Whatever arrives during one write goes into the next. A write's error is raised by the
        next call, or on leaving.
        """
        waiting: Queue[tuple[Cell, Sequence[Record], Sequence[Failure]]] = Queue(1000)
        writes: deque[Future[None]] = deque()

        def write() -> None:
            if arrived := [waiting.get() for _ in range(waiting.qsize())]:
                with transaction(self.folder, write=True) as database:
                    for cell, records, failures in arrived:
                        _put_records(database, cell, records)
                        _put_failures(database, cell, records, failures)

        def save(cell: Cell, records: Sequence[Record], failures: Sequence[Failure]) -> None:
            while writes and writes[0].done():
                writes.popleft().result()
            waiting.put((cell, records, failures))
            writes.append(writer.submit(write))

        with ThreadPoolExecutor(1) as writer:
            yield save
        for last in writes:
            last.result()


def _put_cell(database: sqlite3.Connection, cell: Cell, position: int, added: bool) -> None:
    described = [cell.label, cell.game, json.dumps(cell.settings), json.dumps(cell.identity)]
    database.execute(
        """INSERT INTO cells VALUES (?, ?, ?, ?, ?, ?, ?, ?, 1, ?) ON CONFLICT (id) DO UPDATE SET
            planned = max(excluded.planned, planned * (added OR excluded.added)),
            position = CASE WHEN excluded.added THEN position ELSE excluded.position END,
            current = 1,
            added = added OR excluded.added""",
        [cell.id, cell.key, *described, cell.planned, position, added],
    )


def _put_records(database: sqlite3.Connection, cell: Cell, records: Iterable[Record]) -> None:
    database.executemany(
        f"INSERT OR IGNORE INTO runs VALUES (?{', ?' * len(Record._fields)})",
        ((cell.key, *record) for record in records),
    )


def _put_failures(
    database: sqlite3.Connection, cell: Cell, mended: Sequence[Record], failures: Sequence[Failure]
) -> None:
    database.executemany(
        "DELETE FROM failures WHERE key = ? AND run = ?", [(cell.key, each.run) for each in mended]
    )
    database.executemany(
        "INSERT OR REPLACE INTO failures VALUES (?, ?, ?, ?)",
        [(cell.key, *failure) for failure in failures],
    )


def save_results(
    folder: str | PathLike[str],
    label: str,
    results: Iterable[Result],
    settings: Mapping[str, Any] | None = None,
    seeds: Iterable[int] | None = None,
) -> Cell:
    """Add results from `train` or an outside trainer to a folder, as a cell of their own.

    `settings` describe them in the report, and `learner` is the label unless it is among them.
    Hand over all the cell's runs at once: a later call with the same label and settings
    supersedes this one, whose runs are then kept but no longer reported.
    """
    results = list(results)
    if not results or not all(isinstance(result, Result) for result in results):
        raise InputError("results should be a list of one or more Result objects")
    if not isinstance(label, str) or not label.strip():
        raise InputError(f"label should be some text (got {label!r})")
    if len({(result.game, result.observed, result.limit) for result in results}) > 1:
        raise InputError("results of one cell should share their game, observed blocks and limit")
    if len({result.spoken for result in results}) > 1:
        raise InputError("results of one cell should all measure policies, or all spoken lexicons")
    known = [None] * len(results) if seeds is None else [int(seed) for seed in seeds]
    if len(known) != len(results) or any(not 0 <= (seed or 0) < 2**63 for seed in known):
        raise InputError(f"seeds should be {len(results)} numbers from 0 to 2**63 - 1")
    if taken := sorted(set(settings or ()) & set(RUN_COLUMNS) - {"limit"}):
        raise InputError(f"settings can't be named {', '.join(taken)}: each run has that column")

    first = results[0]
    records = [Record.of(result, run, known[run]) for run, result in enumerate(results)]
    described = {"learner": label, "advice": False, **(settings or {})}
    described |= {"observe": first.observed, "limit": first.limit}
    cell = Cell(label, first.game, plain(described), {}, len(records))
    content = digest([repr(record._replace(seconds=0)) for record in records])
    identity: dict[str, Any] = {"results": content}
    cell = replace(cell, identity=identity | {"spoken": True} if first.spoken else identity)
    Store(folder).add(cell, records)
    return cell
