"""The compiled path for long edge lists. It gives up on anything irregular, for Python to read."""

import itertools
import re
from collections.abc import Sequence

import numpy as np

from conv_envs.jit import helper
from conv_envs.network_files.labels import Packed
from conv_envs.network_files.layout import Layout
from conv_envs.network_files.numbering import Numbering
from conv_envs.network_files.table import Table

BLOCK_ROWS = 4096  # rows are split and then numbered in blocks that stay in the cache

_LINE_END = re.compile(rb"\r\n?|\n")
_TAB, _LF, _CR, _SPACE, _QUOTE, _HASH, _PERCENT, _ZERO, _BRACE, _CLOSE = b'\t\n\r "#%0{}'


def scan(table: Table, layout: Layout) -> tuple[Sequence[str], np.ndarray] | None:
    """The labels in order of first appearance, and their numbers in two rows."""
    data = table.data
    lines = itertools.islice(_LINE_END.finditer(data), layout.after)
    place = max((line.end() for line in lines), default=0)
    text = np.frombuffer(data, np.uint8)
    shape = ord(table.separator or " "), layout.width, *layout.pair
    cells = np.empty((2 * BLOCK_ROWS, 3), np.int64)
    ends = np.empty((2, len(data) // 4 + 1), np.int32)  # pages that stay unused cost nothing
    numbering, rows = Numbering(text), 0
    while place < len(data):
        place, count = _split(text, place, shape, cells)
        if place < 0:
            return None
        ends[:, rows : rows + count // 2] = numbering.number(cells[:count]).reshape(-1, 2).T
        rows += count // 2
    labels = numbering.labels()
    if not labels.text.isascii() and re.search(r"[^\S ]", labels.text.decode()):
        return None  # Python takes no-break spaces and their like for blanks
    if layout.header and _has_label(
        labels, layout.header[min(*layout.pair, len(layout.header) - 1)]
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
        if separator == _SPACE and ((first == _HASH) | (first == _BRACE)):
            return -1
        is_id = (column == one) | (column == other)
        if is_id:
            slot = count + (column == other)
            cells[slot, 0], cells[slot, 1], cells[slot, 2] = start, stop, value
        if start == stop and (is_id or column == width - 1):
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
    """Fill `cells` with the next rows' ids. Returns where it stopped, or -1, and how many.

    `shape` is the separator, the number of columns and the two id columns.
    """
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
