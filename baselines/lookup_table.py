"""A table of each name's chance after every history, and the file that holds it."""

import hashlib
import itertools
import json
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from conv_envs.network_files.reading import read_safely
from conv_envs.validation import InputError

SUM_TOLERANCE = 0.002  # so that 0.333 will do for a third
HISTORY_COLUMNS = ("said", "heard")
Words = tuple[str, ...]


class LookupTable(NamedTuple):
    """The chances of a `Lookup`.

    Attributes:
        name: the file's path, as it was given.
        names: those that agents choose from.
        memory: the number of plays in the longest history.
        chances: (histories, names), in the order of `histories`.
    """

    name: str
    names: Words
    memory: int
    chances: np.ndarray

    @property
    def checksum(self) -> str:
        """A hash of what it holds, however the file was saved."""
        return hashlib.sha256(json.dumps(self.names).encode() + self.chances.tobytes()).hexdigest()

    @property
    def settings(self) -> dict[str, Any]:
        """The settings that a study gives the game, unless it names its own."""
        return {"action_names": self.names}


def histories(names: Sequence[str], memory: int) -> Iterator[tuple[Words, Words]]:
    """Yield what was said and heard in every history: the shortest first, as numbers count up."""
    for length in range(memory + 1):
        for words in itertools.product(names, repeat=2 * length):
            yield words[::2], words[1::2]


def read_table(path: str | PathLike[str]) -> LookupTable:
    """Read a table with the columns `said`, `heard`, and one for each name.

    Args:
        path: of delimited text in UTF-8, or of a workbook.
    """
    return LookupTable(str(path), *read_safely(_read, Path(path).expanduser()))


def _read(path: Path) -> tuple[Words, int, np.ndarray]:
    lines, columns, separator = _columns(path)
    said, heard = (_words(columns.pop(name), columns) for name in HISTORY_COLUMNS)
    rows: dict[tuple[Words, Words], int] = {}
    for row, history in enumerate(zip(said, heard, strict=True)):
        if len(history[0]) != len(history[1]):
            raise InputError(f"line {lines[row]} should have as many names in said as in heard")
        if (earlier := rows.setdefault(history, row)) != row:
            raise InputError(f"line {lines[row]} has the same history as line {lines[earlier]}")
    columns = _of_names(columns, [*map(tuple.__add__, said, heard)], lines)
    names, memory = tuple(columns), max(map(len, said))
    chances = _chances(lines, columns, separator)
    try:
        return names, memory, chances[[rows[each] for each in histories(names, memory)]]
    except KeyError as error:
        own, other = map(" ".join, error.args[0])
        raise InputError(
            f"there is no row for said={own!r}, heard={other!r}. The longest history is "
            f"{memory:,} long, so each one up to that length needs a row, the empty one included"
        ) from None


def _columns(path: Path) -> tuple[list[int], dict[str, Any], str]:
    """Return each row's line, the columns that have a heading, and the file's separator."""
    import polars as pl

    from conv_envs.network_files.formats import opened_table
    from conv_envs.network_files.headers import with_corner

    try:
        with opened_table(path, None, HISTORY_COLUMNS, has_free_text=True) as table:
            rows = pl.concat(table.blocks())
    except InputError as error:
        if "--encoding" in str(error):  # which is the network's
            raise InputError("it should be saved as UTF-8 text, or as a workbook") from None
        raise
    tops = (n for n, row in enumerate(table.head) if {*HISTORY_COLUMNS} <= {*map(str.lower, row)})
    if (top := next(tops, None)) is None or not table.head[top + 1 :]:
        raise InputError("it should have a header such as said,heard,Q,M, and rows below that")
    header = with_corner(table.head[top], table.head[top + 1 :])
    header = [x.lower() if x.lower() in HISTORY_COLUMNS else normalize("NFC", x) for x in header]
    if twice := [name for name, count in Counter(header).items() if name and count > 1]:
        raise InputError(f"several columns are named {twice[0]!r:.40}")
    rows = rows.filter(pl.col("line") > table.lines[top])
    rows = rows.with_columns(pl.col(pl.String).str.strip_chars().str.normalize().fill_null(""))
    rows = rows.filter(pl.any_horizontal(pl.col(pl.String) != ""))
    if len(long := rows["line"].filter(rows[str(len(header))] != "")):
        raise InputError(f"line {long[0]} has more cells than the header")
    columns = {name: rows[str(place)] for place, name in enumerate(header) if name}
    return rows["line"].to_list(), columns, table.separator


def _words(cells: Iterable[str], headings: Container[str]) -> list[Words]:
    """R and pandas may write the empty history as NA."""
    from conv_envs.cells.values import MISSING

    return [() if x.lower() in MISSING and x not in headings else tuple(x.split()) for x in cells]


def _of_names(columns: dict[str, Any], words: list[Words], lines: list[int]) -> dict[str, Any]:
    """Return the columns of the names in the rows' `words`. A heading may be in another case."""
    used = dict.fromkeys(itertools.chain(*words))
    by_case = {word.lower(): word for word in used if word not in columns}
    named = {x if x in used else by_case.get(x.lower(), x): cells for x, cells in columns.items()}
    for word in used:
        if word not in named:
            line = next(line for line, own in zip(lines, words, strict=True) if word in own)
            raise InputError(
                f"line {line} has {word!r:.40} in its history, which heads no column "
                f"(those are {', '.join(columns) or 'none':.200})"
            )
    if len(used) < 2:
        raise InputError("it should have every history of one play or more, for two names or more")
    return {name: cells for name, cells in named.items() if name in used}


def _chances(lines: list[int], columns: dict[str, Any], separator: str) -> np.ndarray:
    from conv_envs.cells.values import numbers

    chances = np.column_stack([numbers(cells, separator) for cells in columns.values()])
    if len(bad := np.argwhere(~((chances >= 0) & (chances <= 1 + SUM_TOLERANCE)))):
        row, name = int(bad[0, 0]), [*columns][bad[0, 1]]
        raise InputError(
            f"line {lines[row]} should have a chance from 0 to 1 for {name:.40} "
            f"(got {columns[name][row]!r:.40})"
        )
    sums = chances.sum(axis=1)
    if len(off := np.flatnonzero(abs(sums - 1) > SUM_TOLERANCE)):
        raise InputError(f"the chances in line {lines[off[0]]} sum to {sums[off[0]]:.4g}, not to 1")
    return chances / sums[:, None]
