"""Matrices in formats of their own: Matrix Market, MATLAB's .mat and NumPy's .npz."""

import io
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from conv_envs.network_files.isolation import in_new_process
from conv_envs.network_files.labels import numbered, two_mode_note
from conv_envs.network_files.report import Listing, listed
from conv_envs.network_files.source import check_nodes, check_size, not_read, text_lines
from conv_envs.validation import InputError


def from_matrix(format: str, matrix: Any, labels: Sequence[str] | None = None) -> Listing:
    """The ties in a dense or sparse matrix. One that isn't square links two kinds of node."""
    import scipy.sparse

    n_rows, n_columns = matrix.shape
    check_nodes(n_rows if n_rows == n_columns else n_rows + n_columns)
    entries = scipy.sparse.coo_array(matrix, dtype=np.float64)
    entries.data[np.isnan(entries.data)] = 0
    entries.eliminate_zeros()
    is_symmetric = n_rows == n_columns and not (entries != entries.T).nnz
    if is_symmetric:
        entries = scipy.sparse.triu(entries)
    listing = Listing(format, labels or numbered(range(1, n_rows + 1)), entries.row, entries.col)
    listing.weights = entries.data if (entries.data != 1).any() else None
    if n_rows != n_columns:
        on_right = np.arange(n_rows + n_columns) >= n_rows
        listing.labels = numbered(np.r_[1 : n_rows + 1, 1 : n_columns + 1], on_right)
        listing.targets = entries.col + n_rows
        listing.notes.append(two_mode_note(on_right))
    elif not is_symmetric:
        listing.ignored.append("direction")
    return listing


@contextmanager
def damage_reported(format: str) -> Iterator[None]:
    """Libraries raise errors of every type for a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        reason = " ".join(str(error).partition(";")[0].split())
        raise InputError(f"the {format} is damaged or cut short ({reason:.120})") from None


def read_matrix_market(data: bytes) -> Listing:
    """scipy refuses Network Repository's banners, and allocates whatever a header claims."""
    import scipy.sparse

    text = text_lines(data).read()
    banner = set(text.lstrip().partition("\n")[0].lower().split())
    is_dense = "array" in banner
    shape, count, start = _sizes(text, 2 if is_dense else 3)
    is_mirrored = bool(banner & {"symmetric", "skew-symmetric", "hermitian"})
    if is_mirrored and shape[0] != shape[1]:
        raise InputError(f"a symmetric matrix should be square (got {shape[0]} x {shape[1]})")
    if not re.search(r"(?m)^[ \t]*[^\s%#]", text[start:]):
        raise InputError("the matrix has no entries")
    with damage_reported("Matrix Market file"):
        entries = np.loadtxt(io.BytesIO(text[start:].encode()), comments="%", ndmin=2)
    skip = int("skew-symmetric" in banner)
    if is_dense:
        count = (shape[0] - skip) * (shape[0] - skip + 1) // 2 if is_mirrored else count
    if len(entries) != count:
        raise InputError(f"the size line promises {count:,} entries, and has {len(entries):,}")
    if is_dense:  # values run down the columns; a mirrored matrix gives only its lower triangle
        columns, rows = np.triu_indices(shape[0], skip) if is_mirrored else np.indices(shape[::-1])
        places, values = np.stack([rows.ravel(), columns.ravel()], axis=1), entries
    else:
        places, values = entries[:, :2] - 1, entries[:, 2:]
    if (
        places.shape[1] < 2
        or not ((places >= 0) & (places < shape) & (places == places.round())).all()
    ):
        raise InputError(f"rows are numbered from 1 to {shape[0]}, and columns to {shape[1]}")
    weights = np.linalg.norm(values, axis=1) if "complex" in banner else values[:, :1].prod(axis=1)
    matrix = scipy.sparse.coo_array((weights, tuple(places.T.astype(np.int32))), shape)
    listing = from_matrix("Matrix Market", matrix)
    if is_mirrored:
        listing.ignored.clear()
    return listing


def _sizes(text: str, wanted: int) -> tuple[tuple[int, int], int, int]:
    """The shape, the number of entries, and where they start."""
    comments = re.match(r"(?:\s++|[%#].*+)*+", text)[0]  # type: ignore[index]
    sizes = re.compile(rf"^[% \t]*((?:[0-9]{{1,30}}\b[ \t]*){{{wanted}}})$", re.MULTILINE)
    start = comments.rfind("\n") + 1
    line, commented = sizes.match(text, start), sizes.search(comments)
    if commented:  # it counts if there are just as many entries as it says
        entries = len(re.findall(r"(?m)^[ \t]*[0-9]", text))
        line = commented if not line or entries == int(commented[1].split()[-1]) else line
    if not line:
        raise InputError("the size line should give the numbers of rows, columns and any entries")
    n_rows, n_columns, *count = map(int, line[1].split())
    check_nodes(max(n_rows, n_columns))
    return (n_rows, n_columns), count[0] if count else n_rows * n_columns, line.end()


def read_mat(data: bytes) -> Listing:
    if data.startswith(b"MATLAB 7.3"):
        raise not_read("MATLAB's format 7.3 (save it with -v7)")
    with damage_reported(".mat file"):
        _check_unpacked_size(data)
        return in_new_process(_load_mat, data)  # one wrong byte can crash scipy's reader


def _load_mat(data: bytes) -> Listing:
    import scipy.io

    variables = scipy.io.whosmat(io.BytesIO(data))
    others = ("cell", "struct", "object", "char", "function", "opaque")
    name = _only_square({name: shape for name, shape, kind in variables if kind not in others})
    matrix = scipy.io.loadmat(io.BytesIO(data), variable_names=[name])[name]
    return from_matrix("MATLAB matrix", _checked(matrix))


def _check_unpacked_size(data: bytes) -> None:
    """scipy unpacks a compressed variable whatever its size."""
    place, unpacked = 128, 0
    while place < len(data):
        kind, size = np.frombuffer(data, "<u4" if data[126:128] == b"IM" else ">u4", 2, place)
        start, place = place + 8, place + 8 + int(size)
        stream = zlib.decompressobj()
        for piece in range(start, min(place, len(data)), 2**12) if kind == 15 else ():
            unpacked += len(stream.decompress(data[piece : min(piece + 2**12, place)]))
            check_size(unpacked, len(data))


def read_npz(data: bytes) -> Listing:
    import scipy.sparse

    with damage_reported(".npz file"), np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        if "format" in arrays:
            matrix = scipy.sparse.load_npz(io.BytesIO(data))
        else:
            matrix = arrays[_only_square({name: array.shape for name, array in arrays.items()})]
        return from_matrix("NumPy matrix", _checked(matrix))


def _only_square(shapes: dict[str, tuple[int, ...]]) -> str:
    names = [name for name, shape in shapes.items() if len(shape) == 2 and shape[0] == shape[1] > 1]
    if len(names) != 1:
        raise InputError(f"it should hold one square matrix, and holds {listed(names) or 'none'}")
    return names[0]


def _checked(matrix: Any) -> Any:
    """scipy's compiled code trusts a sparse matrix's indices."""
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    return abs(matrix) if matrix.dtype.kind == "c" else matrix
