"""What a header's names mean, and whether a table has one."""

import re
from collections.abc import Iterable, Sequence

from conv_envs.network_files.cells import is_word, number
from conv_envs.network_files.table import Row, Table

Pair = tuple[int, int]

WEIGHTS = ("weight", "weights", "w", "value", "count", "freq", "strength", "tie", "sign")
TIMES = ("time", "timestamp", "datetime", "date", "ts", "t")
NODES = {"id", "node", "nodeid", "vertex", "name", "label", "index"}
_PEOPLE = {"user", "person", "author", "actor", "agent", "member", "student", "player", "character"}
_THINGS = {"item", "movie", "film", "product", "event", "group", "club", "paper", "book", "artist"}
_DIRECTED = """source/target source/destination source/dest src/dst src/dest src/tgt src/trg from/to
    sender/receiver sender/recipient ego/alter head/tail origin/destination origin/dest parent/child
    caller/callee follower/followee citing/cited person/friend user/friend node/neighbor"""

_ENDS = {
    (one + ending, other + ending)
    for one, other in (pair.split("/") for pair in _DIRECTED.split())
    for ending in ("", "id", "node", "nodeid", "name")
}
_NUMBERED = {(stem + a, stem + b) for stem in NODES | _PEOPLE for a, b in ("12", "ab")}
_NUMBERED |= {("i", "j"), ("u", "v"), ("v1", "v2")}
TWO_KINDS = {(a + end, b + end) for a in _PEOPLE for b in _THINGS for end in ("", "id")}


def plain(names: Sequence[str]) -> Row:
    """Names without case, spaces or punctuation. pandas' "Unnamed: 0" is no name."""
    return [re.sub(r"^unnamed: \d+|[\W_]", "", name.lower()) for name in names]


def known_pairs(names: Row) -> list[Pair]:
    """The places of the likeliest kind of pair among these names."""
    place = {name: place for place, name in enumerate(plain(names))}
    for name in [name for name in place if name.endswith("3")]:
        place.pop(name[:-1] + "2", None)  # V1, V2, V3 only number the columns
    if {"h", "k"} <= place.keys():  # as letters do
        return []
    for pairs in (_ENDS, _NUMBERED, TWO_KINDS):
        if found := [(place[a], place[b]) for a, b in pairs if a in place and b in place]:
            return found
    return []


def find_header(table: Table, wanted: Sequence[str]) -> tuple[Row, int]:
    """The columns' names, if any, and how many rows stand above the edges.

    `wanted` are names that the user gave.
    """

    def is_named(row: Row) -> bool:
        return bool(known_pairs(row)) or not set(plain(row)).isdisjoint(plain(wanted))

    def header(place: int) -> tuple[Row, int]:
        row = table.head[place]
        return [""] * _has_row_names(row, table.head[place + 1 :]) + row, place + 1

    for place, row in enumerate(table.head[:10]):
        is_below_titles = all(len(other) != len(row) for other in table.head[:place])
        if is_named(row) and is_below_titles:
            below = (cell for other in table.head[place:] if other != row for cell in other)
            if not resembles(row, below):
                return header(place)
    if _heads_numbers(table.head[table.titles], table.head[table.titles + 1 :]):
        return header(table.titles)
    named = (row for row in table.commented_names if len(row) == table.width and is_named(row))
    return next(named, []), 0


def resembles(row: Row, cells: Iterable[str]) -> bool:
    """Whether a row's words are like the labels below, as node1 is like node7, or u like w."""

    def shape(word: str) -> tuple[str, bool]:
        stem = "" if len(word) == 1 and word.islower() else word.rstrip("0123456789")
        return stem, stem == word

    return {*map(shape, filter(is_word, row))} <= {*map(shape, filter(is_word, cells))}


def _heads_numbers(row: Row, below: list[Row]) -> bool:
    """Whether it is a row of words above a column of numbers, such as R's row numbers."""
    if not row[0] and len(row) > 2:
        return True
    if any(number(cell) is not None for cell in row):
        return False
    for place, name in enumerate(row, _has_row_names(row, below)):
        column = [other[place] for other in below if len(other) > place]
        n_numbers = sum(number(cell) is not None for cell in column)
        if is_word(name) and name not in column and n_numbers > sum(map(is_word, column)):
            return True
    return False


def _has_row_names(header: Row, rows: list[Row]) -> bool:
    """R's write.table puts a number before each row, and nothing above it."""
    is_one_longer = all(len(row) == len(header) + 1 and row[0].isdecimal() for row in rows)
    return bool(header[0]) and is_one_longer and len({row[0] for row in rows}) == len(rows) > 0
