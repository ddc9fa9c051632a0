"""Matrix Market. scipy refuses Network Repository's banners, and allocates what a header claims."""

import itertools
import re
from collections.abc import Iterator

import numpy as np

from conv_envs.network_files.labels import Numbered, TwoMode, two_mode_note
from conv_envs.network_files.report import Listing
from conv_envs.network_files.source import check_nodes, text_lines
from conv_envs.validation import InputError, counted


def read_matrix_market(data: bytes) -> Listing:
    banner = re.match(rb"\s*(%[^\r\n]*)?", data)
    words = set(banner[0].decode().lower().split()) if banner else set()
    is_dense = "array" in words
    is_mirrored = bool(words & {"symmetric", "skew-symmetric", "hermitian"})
    lines = (line for line in text_lines(data) if line.lstrip()[:1] not in ("", "%", "#"))
    n_rows, n_columns, *declared = _sizes(next(lines, ""), is_dense)
    check_nodes(n_rows if n_rows == n_columns else n_rows + n_columns)
    if is_mirrored and n_rows != n_columns:
        raise InputError(f"a symmetric matrix should be square (got {n_rows} x {n_columns})")

    entries = _numbers(lines)
    if is_dense:
        rows, columns = _dense_places(len(entries), n_rows, n_columns, is_mirrored, words)
        values = entries
    else:
        _check_count(len(entries), declared[0])
        rows, columns = _places(entries, 0, n_rows), _places(entries, 1, n_columns)
        values = entries[:, 2:]
    listing = Listing("Matrix Market", Numbered(n_rows).listed_if_few(), rows, columns)
    if n_rows != n_columns:
        codes = np.append(2 * np.arange(n_rows), 2 * np.arange(n_columns) + 1)
        listing.labels = TwoMode(Numbered(max(n_rows, n_columns)), codes).listed_if_few()
        listing.targets = columns = columns + n_rows
        listing.notes.append(two_mode_note(n_rows, n_columns))
    elif not is_mirrored:
        listing.ignored.append("direction")
    if not np.isin(values, (0, 1)).all():
        listing.ignored.append("weights")
    if values.size and "pattern" not in words:
        ties = np.nan_to_num(values).any(axis=1)
        listing.sources, listing.targets = rows[ties], columns[ties]
        if not is_dense and not ties.all():
            listing.ignored.append(counted(int((~ties).sum()), "stored zero"))
    return listing


def _sizes(line: str, is_dense: bool) -> list[int]:
    if not re.fullmatch(rf"\s*([0-9]{{1,30}}(\s+|$)){{{2 if is_dense else 3}}}", line):
        wanted = "rows and columns" if is_dense else "rows, columns and entries"
        raise InputError(f"the size line should give {wanted} (got {line.strip()!r:.40})")
    return [int(word) for word in line.split()]


def _numbers(lines: Iterator[str]) -> np.ndarray:
    if (first := next(lines, None)) is None:
        raise InputError("the matrix has no entries")
    try:
        return np.loadtxt(itertools.chain([first], lines), comments="%", ndmin=2)
    except ValueError as error:
        reason = str(error).partition(";")[0]
        raise InputError(f"the entries should be even rows of numbers ({reason:.120})") from None


def _check_count(found: int, declared: int) -> None:
    if found != declared:
        raise InputError(f"the size line promises {declared:,} entries, and there are {found:,}")


def _places(entries: np.ndarray, axis: int, size: int) -> np.ndarray:
    if entries.shape[1] < 2:
        raise InputError("an entry should give a row and a column")
    places = entries[:, axis]
    wrong = (places < 1) | (places > size) | (places != np.floor(places))
    if wrong.any():
        raise InputError(
            f"{('rows', 'columns')[axis]} are numbered from 1 to {size} "
            f"(got {places[wrong.argmax()]:g} in entry {wrong.argmax() + 1})"
        )
    return places.astype(np.int32) - 1


def _dense_places(
    count: int, n_rows: int, n_columns: int, is_mirrored: bool, words: set[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Values run down the columns; a mirrored matrix gives only its lower triangle."""
    if is_mirrored:
        skip = int("skew-symmetric" in words)
        _check_count(count, (n_rows - skip) * (n_rows - skip + 1) // 2)
        columns, rows = np.triu_indices(n_rows, skip)
    else:
        _check_count(count, n_rows * n_columns)
        columns, rows = np.divmod(np.arange(count), n_rows)
    return rows, columns
