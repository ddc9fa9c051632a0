"""Adjacency matrices in delimited text, and telling them from edge lists."""

import itertools
import re
from functools import lru_cache

import numpy as np

from conv_envs.network_files.cells import MISSING, counts_up, kind_of, number
from conv_envs.network_files.headers import named_pairs
from conv_envs.network_files.labels import Numbered
from conv_envs.network_files.report import Listing, listed
from conv_envs.network_files.table import Row, Table
from conv_envs.validation import InputError

_WORDS = dict.fromkeys(MISSING, 0.0) | {"true": 1.0, "false": 0.0}
_TOTAL = re.compile(r"\(?(grand total|totals?|sum|all)\)?", re.IGNORECASE)
_OR_EDGES = "If it is an edge list, choose the id columns with --columns, as in --columns 1,2"


def read_adjacency(table: Table) -> Listing | None:
    """The matrix, or None if the table is no matrix."""
    top = table.head[0]
    width = max(map(len, table.head))
    if width < 3 or len(table.head) < 2 or named_pairs(top, weak=False):
        return None
    firsts, body = [], []  # of the rows below the top one; an edge list soon has too many
    shortest = width + 1
    for row in itertools.islice(table.rows(after=table.head_lines[0]), width + 20):
        values = np.array([_value(cell) for cell in row[1:]])
        if np.isnan(values).any():
            if not _names_rows(top, [row[0] for row in table.head[1:]]):
                return None
            cell = row[1 + np.isnan(values).argmax()]
            raise InputError(f"line {table.line}: a matrix holds numbers (got {cell!r:.40})")
        firsts.append(row[0])
        body.append(values)
        shortest = min(shortest, table.cells)

    listing = _labelled(top, firsts, body) or _bare(top, firsts, body)
    # An empty cell is no tie, but it must be there: a short row may be a damaged one.
    if listing and shortest < max(len(listing.labels), width):
        size = len(listing.labels)
        raise InputError(f"each row of this matrix should have {size} cells. {_OR_EDGES}")
    if listing is None and _TOTAL.fullmatch(top[-1]) and len(set(top[1:]) & set(firsts)) > 1:
        raise _totals_in_doubt(top[-1])
    if listing is None and _is_rectangle(top, firsts, body):
        raise InputError(
            "this looks like a matrix whose rows and columns aren't the same nodes. "
            f"Save two-mode data as an edge list. {_OR_EDGES}"
        )
    return listing


@lru_cache(maxsize=1024)
def _value(cell: str) -> float:
    value = number(cell)
    return _WORDS.get(cell.lower(), np.nan) if value is None else value


def _names_rows(top: Row, firsts: Row) -> bool:
    return (
        not top[0]
        and len(firsts) > 2
        and top[1 : len(firsts) + 1] == firsts
        and not counts_up(firsts)
    )


def _labelled(top: Row, firsts: Row, body: list[np.ndarray]) -> Listing | None:
    """Names both above the columns and before the rows. R leaves out the corner between them."""
    size = len(firsts)
    names = top[-size:]
    if len(top) - size not in (0, 1) or max(map(len, body)) > size:
        return None
    has_corner = len(top) > size
    if has_corner and number(top[0]) is not None and (size < 3 or len(set(top)) <= size):
        return None
    if not has_corner and max(map(len, body)) < size:
        return None
    if sorted(names) == sorted(firsts):
        place = {name: node for node, name in enumerate(firsts)}
        order = [place[name] for name in names]
    elif list(map(_r_name, firsts)) == list(map(_r_name, names)) or (
        counts_up(firsts) and counts_up(name.lstrip("VX") for name in names)
    ):
        order = list(range(size))
    elif counts_up(firsts) and kind_of(names) == "text" and not top[0] and size > 2:
        firsts, order = names, list(range(size))  # a data frame with default row names
        if not _is_adjacency(_square(body)):
            return None
    else:
        return None
    _check_distinct(firsts)
    matrix = _square(body)[:, np.argsort(order)]
    if kind_of(firsts) != "text" and size <= 4 and not _is_adjacency(matrix):
        return None  # a few edges under default column names
    return _listing(firsts, matrix)


def _r_name(name: str) -> str:
    """A name as R's data frames respell it, in lower case."""
    return re.sub(r"\W", ".", name).lower().removeprefix("x")


def _bare(top: Row, firsts: Row, body: list[np.ndarray]) -> Listing | None:
    """Names on one side only, or on neither."""
    width = max(len(top), 1 + max(map(len, body)))
    top_values, first_values = (np.array([_value(cell) for cell in row]) for row in (top, firsts))
    has_header, has_index = np.isnan(top_values[1:]).any(), np.isnan(first_values).any()
    if has_index:
        labels, rows = [top[0], *firsts], [top_values[1:], *body]
        if has_header or len(rows) != width - 1 or len(rows) < 3:
            return None
    else:
        rows = [np.append(first, rest) for first, rest in zip(first_values, body, strict=True)]
        if len(rows) == width == len(top) and (has_header or len(set(top)) == width):
            labels = top
        elif len(rows) + 1 == width and not np.isnan(top_values).any():
            labels, rows = list(Numbered(width)), [top_values, *rows]
        else:
            return None
    matrix = _square(rows)
    if _is_adjacency(matrix):
        _check_distinct(labels)
        return _listing(labels, matrix)
    if len(rows) > 4 or not matrix.diagonal().any():
        raise InputError(
            "can't tell whether this is an adjacency matrix or an edge list. If it is a matrix, "
            f"name the nodes in its first row and column. {_OR_EDGES}"
        )
    return None


def _square(rows: list[np.ndarray]) -> np.ndarray:
    matrix = np.zeros((len(rows), len(rows)))
    for node, row in enumerate(rows):
        matrix[node, : len(row)] = row
    return matrix


def _is_adjacency(matrix: np.ndarray) -> bool:
    """Whether a square of numbers can't be a short edge list."""
    signs = [np.array_equal(matrix, matrix.T), not matrix.diagonal().any()]
    return bool(np.isin(matrix, (0, 1)).all()) or (any(signs) if len(matrix) > 4 else all(signs))


def _is_rectangle(top: Row, firsts: Row, body: list[np.ndarray]) -> bool:
    if len(body) < 2 or (
        len(top) < 5 and any(top[i].lower() not in "abxy" for i, _ in named_pairs(top))
    ):
        return False
    cells = np.concatenate(body)
    is_binary = np.isin(cells, (0, 1)).all()
    if kind_of(firsts) == "text":  # named rows of numbers
        return bool(is_binary or not top[0] or len(top) > 3)
    if len(top) == 3:
        return bool(is_binary and set(firsts) <= {"0", "1"})
    seconds = np.concatenate([row[:1] for row in body])
    return bool(
        len(top) > 3
        and all(np.mean(part == 0) > 0.25 for part in (cells, seconds))
        and (is_binary or len(top) > 4 or "0" in firsts[1:])
    )


def _check_distinct(labels: Row) -> None:
    if len(set(labels)) < len(labels) or "" in labels:
        raise InputError(f"each node of a matrix needs a name of its own (got {listed(labels)})")


def _totals_in_doubt(name: str) -> InputError:
    return InputError(
        f"{name!r} seems to hold a matrix's totals. Delete them or, if it is a node, rename it. "
        + _OR_EDGES
    )


def _listing(labels: Row, matrix: np.ndarray) -> Listing:
    ignored = []
    # A pivot table's margins are told by their sums, since their name depends on the language.
    if matrix[-1, -1] > 1 and all(np.allclose(m[:-1].sum(0), m[-1]) for m in (matrix, matrix.T)):
        ignored.append(f"the totals in row and column {listed(labels[-1:])}")
        labels, matrix = labels[:-1], matrix[:-1, :-1]
    for node in np.flatnonzero(matrix.diagonal()):
        if _TOTAL.fullmatch(labels[node]):
            raise _totals_in_doubt(labels[node])
    ties = matrix != 0
    is_symmetric = np.array_equal(ties, ties.T)
    sources, targets = np.nonzero(np.triu(ties) if is_symmetric else ties)
    if not is_symmetric:
        ignored.append("direction")
    if (matrix[ties] != 1).any():
        ignored.append("weights")
    return Listing("adjacency matrix", labels, sources, targets, ignored)
