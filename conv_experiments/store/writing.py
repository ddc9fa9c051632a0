"""Putting cells and runs into a folder's store."""

import json
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from queue import Queue
from typing import Any, Literal

import numpy as np

from conv_envs.validation import InputError
from conv_experiments.store.cell import Cell
from conv_experiments.store.database import StoreError, transaction
from conv_experiments.store.reading import read_cells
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
        """Add a cell beside the study's. It supersedes one with its label, settings and network."""
        with transaction(self.folder, write=True) as database:
            for other in read_cells(database):
                if _slot(other) == _slot(cell) and other.id != cell.id:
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

    def column(self, cell: Cell, name: Literal["t90", "specificity", "t_takeover"]) -> list[Any]:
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


def _slot(cell: Cell) -> tuple[Any, ...]:
    return cell.label, cell.game, cell.settings, cell.identity.get("network")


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
