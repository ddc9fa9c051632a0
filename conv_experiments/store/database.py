"""The file's layout, and how it is opened."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from conv_envs.validation import InputError

FILE_NAME = "results.sqlite"
FORMAT = 1

# SQLite's default journal is kept: its write-ahead log fails on the network disks of clusters
# and in read-only folders.
TABLES = (
    """CREATE TABLE cells (
        id TEXT PRIMARY KEY, key TEXT NOT NULL, label TEXT NOT NULL, game TEXT NOT NULL,
        settings TEXT NOT NULL, identity TEXT NOT NULL, planned INTEGER NOT NULL,
        position INTEGER NOT NULL, current INTEGER NOT NULL, added INTEGER NOT NULL
    )""",
    """CREATE TABLE runs (
        key TEXT NOT NULL, run INTEGER NOT NULL, seed INTEGER, version TEXT NOT NULL,
        t80 INTEGER, t90 INTEGER, "limit" INTEGER NOT NULL,
        adoption REAL, efficacy REAL, specificity REAL, convention TEXT NOT NULL,
        measured_agents INTEGER NOT NULL, agreement REAL, "groups" INTEGER NOT NULL,
        largest_groups TEXT NOT NULL, committed_at INTEGER, t_takeover INTEGER,
        plays INTEGER NOT NULL, seconds REAL NOT NULL, learned TEXT NOT NULL,
        history BLOB NOT NULL,
        PRIMARY KEY (key, run)
    )""",
    """CREATE TABLE failures (
        key TEXT NOT NULL, run INTEGER NOT NULL, error TEXT NOT NULL, traceback TEXT NOT NULL,
        PRIMARY KEY (key, run)
    )""",
)


class StoreError(OSError):
    """The file could not be read or written, as on a full disk. What it held is unharmed."""


@contextmanager
def transaction(folder: Path, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """All or nothing. Keep it short: a reader and a writer wait for each other."""
    path = folder / FILE_NAME
    if not write and not path.is_file():
        raise InputError(f"{folder} holds no results: it has no {FILE_NAME}")
    try:
        with closing(sqlite3.connect(path, timeout=120, isolation_level=None)) as database:
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            _check_format(database, path, create=write)
            yield database
            database.execute("COMMIT")
    except sqlite3.OperationalError as error:
        raise StoreError(f"can't {'write' if write else 'read'} {path}: {error}") from error
    except sqlite3.DatabaseError as error:
        if type(error) is not sqlite3.DatabaseError:  # a fault of ours, not of the file
            raise
        raise InputError(f"{path} is damaged, or is not a result store: {error}") from error


def _check_format(database: sqlite3.Connection, path: Path, create: bool) -> None:
    (found,) = database.execute("PRAGMA user_version").fetchone()
    if found > FORMAT:
        raise InputError(
            f"{path} has format {found}, and this version reads format {FORMAT}: "
            "upgrade convention-zoo"
        )
    if found < FORMAT:
        if database.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise InputError(f"{path} is a database of some other program")
        if not create:
            raise InputError(f"{path} holds no results yet")
        for table in TABLES:
            database.execute(table)
        database.execute(f"PRAGMA user_version = {FORMAT}")
