"""Adjacency matrices in delimited text."""

import re

import numpy as np
import polars as pl

from conv_envs.network_files.cells import counts_up, number, numbers
from conv_envs.network_files.headers import known_pairs
from conv_envs.network_files.matrices import from_matrix
from conv_envs.network_files.report import Listing, listed
from conv_envs.network_files.table import Row, Table
from conv_envs.validation import InputError

_TOTAL = re.compile(r"\(?(grand total|totals?|sum|all)\)?", re.IGNORECASE)


def read_adjacency(table: Table) -> Listing | None:
    """The matrix, or None if the table is none."""
    top, width = table.head[table.titles], table.width
    if width < 3 or table.text.n_lines > 3 * width + 100:
        return None
    frame = table.read(table.lines[table.titles] - 1).drop("line", str(width))
    firsts = frame["0"].fill_null("").str.strip_chars().to_list()[1:]
    values = numbers(pl.concat(frame.get_columns()))
    cells = values.to_numpy().reshape(width, -1).T
    names = top[1:] if len(top) == width else top  # R leaves out the corner
    if _names_rows(top[0], names, firsts):
        if (words := np.argwhere(values.is_null().to_numpy().reshape(width, -1)[1:, 1:])).size:
            column, row = words[0].tolist()
            cell = frame[row + 1, column + 1]
            raise InputError(f"a matrix holds numbers (got {cell!r:.40} for {firsts[row]!r:.40})")
        separators = table.text.data.count(table.text.separator.encode()) + (names == top)
        if len(names) < width - 1 or separators < len(frame) * (width - 1):
            raise InputError(f"each row of this matrix should have a name and {len(names)} cells")
        return _labelled(cells[1:, 1:], firsts, names)
    if width < 5 and known_pairs(top):
        return None
    # Without names on both sides, only a square that can't be a short edge list is a matrix.
    choices = [(cells, None), (cells[1:], top), (cells[:, 1:], [top[0], *firsts])]
    if not top[0] and (counts_up(firsts, 0) or counts_up(firsts, 1)):  # a data frame's row numbers
        choices.append((cells[1:, 1:], firsts if names[0] in ("V1", "X1") else names))
    for matrix, labels in choices:
        if _is_adjacency(matrix) and (labels is None or len(set(labels) - {""}) == len(matrix)):
            return _listing(matrix, labels)
    return None


def _r_name(name: str) -> str:
    """A name as R's data frames respell it, in lower case."""
    return re.sub(r"\W", ".", name).lower().removeprefix("x")


def _names_rows(corner: str, names: Row, firsts: Row) -> bool:
    """Whether most of the names above the columns also stand before the rows."""
    shared = set(map(_r_name, names)) & set(map(_r_name, firsts))
    if any(number(name) is None for name in [corner, *names]) and names[0] != "0":
        return len(shared) > max(1, len(names) / 2, len(firsts) / 3)
    return len(shared - {corner}) == len(names) == len(firsts) > 2  # numbers match by chance too


def _is_adjacency(matrix: np.ndarray) -> bool:
    if not matrix.shape[0] == matrix.shape[1] > 2 or np.isnan(matrix).any():
        return False
    signs = np.array_equal(matrix, matrix.T), not matrix.diagonal().any()
    return bool(np.isin(matrix, (0, 1)).all()) or (any(signs) if len(matrix) > 3 else all(signs))


def _labelled(matrix: np.ndarray, rows: Row, columns: Row) -> Listing:
    if list(map(_r_name, rows)) == list(map(_r_name, columns)):
        columns = rows
    unmatched = [
        f"{listed(odd)} only among the {side}"
        for side, own, other in [("rows", rows, set(columns)), ("columns", columns, set(rows))]
        if (odd := [name for name in own if name not in other])
    ]
    if unmatched:
        raise InputError(f"a matrix needs the same names on both sides: {', '.join(unmatched)}")
    if not len(set(rows) - {""}) == len(rows) == len(columns):
        raise InputError(f"each node of a matrix needs a name of its own (got {listed(rows)})")
    place = {name: place for place, name in enumerate(columns)}
    return _listing(np.nan_to_num(matrix[:, [place[name] for name in rows]]), rows)


def _listing(matrix: np.ndarray, labels: Row | None) -> Listing:
    if labels is None:
        return from_matrix("adjacency matrix", matrix)
    # A pivot table's margins are told by their sums, since their name depends on the language.
    if matrix[-1, -1] > 1 and all(np.allclose(m[:-1].sum(0), m[-1]) for m in (matrix, matrix.T)):
        listing = from_matrix("adjacency matrix", matrix[:-1, :-1], labels[:-1])
        listing.ignored.append(f"the totals in row and column {listed(labels[-1:])}")
        return listing
    if matrix[-1, -1] and _TOTAL.fullmatch(labels[-1]):
        raise InputError(f"{labels[-1]!r} seems to hold totals. Delete them, or rename the node")
    return from_matrix("adjacency matrix", matrix, labels)
