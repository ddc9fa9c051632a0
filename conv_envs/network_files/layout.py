"""Where an edge list's rows begin and which of their cells are ids."""

import re
from collections import Counter
from dataclasses import dataclass

from conv_envs.network_files.cells import kind_of
from conv_envs.network_files.columns import Columns, Pair, find_columns, guess_columns
from conv_envs.network_files.headers import is_header, named_pairs
from conv_envs.network_files.table import Row, Table
from conv_envs.validation import InputError

_KONECT = re.compile(r"%\s*(sym|asym|bip)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    konect: str  # "sym", "asym" or "bip" if the file begins as KONECT's do
    header: Row  # as typed, if it is a row of the table
    names: Row  # of the columns, from the header or from a comment
    header_in_doubt: bool  # the first row was taken for an edge, but may be a header
    after: int  # the number of the line above the first edge
    width: int
    pair: Pair
    is_chosen: bool  # the user or the format fixed the id columns
    edges: list[Row]  # the first few


def find_layout(table: Table, columns: Columns | None) -> Layout:
    konect = next((found[1].lower() for found in map(_KONECT.match, table.comments) if found), "")
    first, *rest = table.head
    verdict = _is_header(table, columns)
    header, edges = (first, rest) if verdict else ([], table.head)
    if header and table.separator:
        table.marks = ""  # below a header, #metoo is a label
        edges = edges or list(table.rows(after=table.head_lines[0]))
    if not edges:
        raise InputError("there is a header but no edges")
    if table.titles and not header:
        raise InputError(f"line {table.head_lines[0] - 1} or one above has one cell, not two ids")
    width = Counter(map(len, edges)).most_common(1)[0][0]
    names = header or _commented_names(table, width, columns)
    if header and _has_row_names(header, edges):
        names = ["", *header]
    width = len(names) or width
    if width < 2:
        raise InputError(
            f"line {table.head_lines[0]} should hold two node ids, separated by spaces, a tab, "
            f"a comma, a semicolon or a bar (got {first[0]!r:.40})"
        )
    if columns:
        pair = find_columns(columns, names, max(width, *map(len, edges)))
    elif konect:
        pair = 0, 1
    else:
        sample = edges if width == 2 else ([] if header else [first]) + table.sample
        pair = guess_columns(names, edges, sample or edges, width)
    return Layout(
        konect=konect,
        header=header,
        names=names,
        header_in_doubt=verdict is None and not names and not konect,
        after=table.head_lines[0] - (not header),
        width=max(width, max(pair) + 1),
        pair=pair,
        is_chosen=bool(columns or konect),
        edges=edges,
    )


def _is_header(table: Table, columns: Columns | None) -> bool | None:
    first, *rest = table.head
    if _names_any(first, columns):
        return True
    if rest and kind_of(first) == "text" and _has_row_names(first, rest):
        return is_header(["", *first], rest) if len(rest) > 1 or named_pairs(first) else False
    return is_header(first, rest)


def _names_any(row: Row, columns: Columns | None) -> bool:
    wanted = {column.casefold() for column in columns or () if not column.isdecimal()}
    return any(name.casefold() in wanted for name in row)


def _has_row_names(header: Row, rows: list[Row]) -> bool:
    """R's write.table puts a name before each row, and nothing above it."""
    return (
        bool(header[0])
        and all(len(row) == len(header) + 1 and row[0].isdecimal() for row in rows)
        and len({row[0] for row in rows}) == len(rows)
    )


def _commented_names(table: Table, width: int, columns: Columns | None) -> Row:
    """Names in a comment, such as SNAP's "# FromNodeId ToNodeId"."""
    for comment in reversed(table.comments):
        text = comment.lstrip("#% ")
        for names in (table.split_line(text), text.replace(",", " ").split()):
            if len(names) == width and (named_pairs(names) or _names_any(names, columns)):
                return names
    return []
