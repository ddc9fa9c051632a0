"""The compiled path for long edge lists. It gives up on anything irregular, for Python to read."""

import itertools
import re
from collections.abc import Sequence

import numpy as np

from conv_envs.jit import helper, kernel
from conv_envs.network_files.labels import Packed
from conv_envs.network_files.layout import Layout
from conv_envs.network_files.source import check_nodes
from conv_envs.network_files.table import Table

BLOCK_ROWS = 4096  # rows are split and then numbered in blocks that stay in the cache
_MAX_DIRECT = 2**25  # numeric ids below this index a plain array; other labels are hashed

_LINE_END = re.compile(rb"\r\n?|\n")
_TAB, _LF, _CR, _SPACE, _QUOTE, _HASH, _PERCENT, _ZERO, _BRACE, _CLOSE = b'\t\n\r "#%0{}'


def scan(table: Table, layout: Layout) -> tuple[Sequence[str], np.ndarray] | None:
    """The labels in order of first appearance, and their numbers in two rows."""
    data = table.data
    lines = itertools.islice(_LINE_END.finditer(data), layout.after)
    place = max((line.end() for line in lines), default=0)
    text = np.frombuffer(data, np.uint8)
    shape = ord(table.separator or " "), layout.width, *layout.pair
    cells = np.empty((2 * BLOCK_ROWS, 3), np.int64)  # start, stop and numeric value
    # These are as long as they could ever need to be. Pages that stay unused cost nothing.
    ends = np.empty((2, len(data) // 4 + 1), np.int32)
    direct = np.zeros(min(_MAX_DIRECT, len(data)), np.int32)
    spans = np.empty((4 * BLOCK_ROWS, 2), np.int64)
    hashed = np.zeros(0, np.int64)
    rows = size = n_hashed = 0
    while place < len(data):
        place, count = _split(text, place, shape, cells)
        if place < 0:
            return None
        if size + count > len(spans):
            spans = np.concatenate([spans, np.empty_like(spans)])
        if 2 * (n_hashed + count) > len(hashed):
            hashed = _rehash(hashed, 1 << (2 * (n_hashed + count)).bit_length())
        size, more = _number(text, cells[:count], direct, hashed, spans, size, ends, rows)
        rows, n_hashed = rows + count // 2, n_hashed + more
        check_nodes(size)
    offsets = np.append(0, np.cumsum(spans[:size, 1] - spans[:size, 0]))
    labels = Packed(_gather(text, spans[:size], offsets[-1]).tobytes(), offsets)
    if not labels.text.isascii() and re.search(r"[^\S ]", labels.text.decode()):
        return None  # Python takes no-break spaces and their like for blanks
    if layout.header and _has_label(
        labels, layout.names[min(layout.pair[0], len(layout.names) - 1)]
    ):
        return None  # the header may be repeated
    return labels.listed_if_few(), ends[:, :rows]


def _has_label(labels: Packed, label: str) -> bool:
    typed = label.encode()
    starts = labels.offsets[:-1][np.diff(labels.offsets) == len(typed)]
    text = np.frombuffer(labels.text, np.uint8)
    for step, byte in enumerate(typed):
        starts = starts[text[starts + step] == byte]
    return len(starts) > 0


@helper
def _byte(text: np.ndarray, place: int) -> int:
    """The byte at a place, as if the text ended in a line break."""
    index = np.uint64(place)
    return np.int64(text[index]) if index < np.uint64(len(text)) else _LF  # type: ignore[return-value]


@helper
def _ends_line(byte: int) -> bool:
    return (byte == _LF) | (byte == _CR)


@helper
def _skip_blanks(text: np.ndarray, place: int, separator: int) -> int:
    while _byte(text, place) == _SPACE or (_byte(text, place) == _TAB and separator == _SPACE):
        place += 1
    return place


@helper
def _run(text: np.ndarray, start: int, end_mark: int) -> tuple[int, int, int]:
    """Up to a mark or a control byte: where the text stops, its value or -1, and where we are."""
    place, value = start, 0
    while np.uint64(_byte(text, place) - _ZERO) <= 9:
        value = 10 * value + _byte(text, place) - _ZERO
        place += 1
    stop = place
    if not 0 < stop - start < 10 or (stop - start > 1 and _byte(text, start) == _ZERO):
        value = -1
    while _byte(text, place) >= _SPACE and _byte(text, place) != end_mark:
        if _byte(text, place) != _SPACE:
            stop, value = place + 1, -1
        place += 1
    return stop, value, place


@helper
def _row(
    text: np.ndarray, place: int, shape: tuple[int, int, int, int], cells: np.ndarray, count: int
) -> int:
    """Note a row's two ids in `cells`. Returns where its line ends, or -1 if it is irregular."""
    separator, width, one, other = shape
    for column in range(width):
        first = _byte(text, place)
        is_quoted = first == _QUOTE
        start = place + is_quoted
        stop, value, end = _run(text, start, _QUOTE if is_quoted else separator)
        if is_quoted and (_byte(text, end) != _QUOTE or _byte(text, start) == _SPACE):
            return -1
        if separator == _SPACE and (first == _HASH or first == _BRACE):
            return -1
        if column == one or column == other:
            slot = count + (column == other)
            cells[slot, 0], cells[slot, 1], cells[slot, 2] = start, stop, value
        if start == stop and (column == one or column == other or column == width - 1):
            return -1
        place = end + is_quoted
        byte = _byte(text, place)
        if byte == separator or (byte == _TAB and separator == _SPACE):
            place = _skip_blanks(text, place + 1, separator)
        elif column < width - 1 or not _ends_line(byte):
            return -1
    if separator == _SPACE and _byte(text, place) == _BRACE and _byte(text, place + 1) == _CLOSE:
        place += 2  # networkx's empty attributes
    return place if _ends_line(_byte(text, place)) else -1


@helper
def _split(
    text: np.ndarray, place: int, shape: tuple[int, int, int, int], cells: np.ndarray
) -> tuple[int, int]:
    """Fill `cells` with the next rows' ids. Returns where it stopped, or -1, and how many."""
    count = 0
    while 0 <= place < len(text) and count < len(cells):
        place = _skip_blanks(text, place, shape[0])
        byte = _byte(text, place)
        if _ends_line(byte):
            place += 1
        elif byte != _HASH and byte != _PERCENT:
            place = _row(text, place, shape, cells, count)
            count += 2
        elif _byte(text, place + 1) == _SPACE:
            while not _ends_line(_byte(text, place)):
                place += 1
        else:  # maybe a hashtag
            place = -1
    return place, count


@helper
def _number(
    text: np.ndarray,
    cells: np.ndarray,
    direct: np.ndarray,
    hashed: np.ndarray,
    spans: np.ndarray,
    size: int,
    ends: np.ndarray,
    row: int,
) -> tuple[int, int]:
    """Number the cells' labels. Returns how many are now known, and how many more are hashed.

    Both tables hold a label's number plus 1; in `hashed`, below 31 bits of its hash.
    """
    n_hashed = 0
    for cell in range(len(cells)):
        start, stop, value = cells[cell, 0], cells[cell, 1], cells[cell, 2]
        if 0 <= value < len(direct):
            if not direct[value]:
                direct[value] = size + 1
            node = direct[value] - 1
        else:
            code = _hash(text, start, stop)
            slot = code & len(hashed) - 1
            while hashed[slot] and not (
                hashed[slot] >> 32 == code
                and _same(text, start, stop, spans, (hashed[slot] & 0xFFFFFFFF) - 1)
            ):
                slot = slot + 1 & len(hashed) - 1
            if not hashed[slot]:
                hashed[slot] = code << 32 | size + 1
                n_hashed += 1
            node = (hashed[slot] & 0xFFFFFFFF) - 1
        if node == size:
            spans[node, 0], spans[node, 1] = start, stop
            size += 1
        ends[cell & 1, row + (cell >> 1)] = node
    return size, n_hashed


@helper
def _hash(text: np.ndarray, start: int, stop: int) -> int:
    code = 0
    for place in range(start, stop):
        code = (code ^ _byte(text, place)) * 0x1E3779B97F4A7C15
    return (code ^ code >> 29) * 0x1E3779B97F4A7C15 >> 33 & 0x7FFFFFFF


@helper
def _same(text: np.ndarray, start: int, stop: int, spans: np.ndarray, node: int) -> bool:
    known = spans[node, 0]
    if spans[node, 1] - known != stop - start:
        return False
    differences = 0
    for step in range(stop - start):
        differences |= _byte(text, start + step) ^ _byte(text, known + step)
    return differences == 0


@kernel
def _rehash(hashed: np.ndarray, length: int) -> np.ndarray:
    larger = np.zeros(length, np.int64)
    for entry in hashed:
        if entry:
            slot = entry >> 32 & length - 1
            while larger[slot]:
                slot = slot + 1 & length - 1
            larger[slot] = entry
    return larger


@kernel
def _gather(text: np.ndarray, spans: np.ndarray, length: int) -> np.ndarray:
    packed = np.empty(length, np.uint8)
    filled = 0
    for node in range(len(spans)):
        for place in range(spans[node, 0], spans[node, 1]):
            packed[filled] = text[place]
            filled += 1
    return packed
