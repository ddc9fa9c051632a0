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
_TAB, _LF, _CR, _SPACE, _QUOTE, _HASH, _PERCENT, _ZERO, _BRACE = b'\t\n\r "#%0{'


def scan(table: Table, layout: Layout) -> tuple[Sequence[str], np.ndarray] | None:
    """The labels in order of first appearance, and their numbers in two rows."""
    data = table.data
    lines = itertools.islice(_LINE_END.finditer(data), layout.after)
    place = max((line.end() for line in lines), default=0)
    text = np.frombuffer(data, np.uint8)
    separator = ord(table.separator or "\0")
    cells = np.empty((2 * BLOCK_ROWS, 3), np.int64)  # start, stop and numeric value
    # These are as long as they could ever need to be. Pages that stay unused cost nothing.
    ends = np.empty((2, len(data) // 4 + 1), np.int32)
    direct = np.zeros(min(_MAX_DIRECT, len(data)), np.int32)
    spans = np.empty((4 * BLOCK_ROWS, 2), np.int64)
    hashed = np.zeros(0, np.int64)
    rows = size = n_hashed = 0
    while place < len(data):
        place, count = _split(text, place, separator, layout.width, *layout.pair, cells)
        if count < 0:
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
def _skip_blanks(text: np.ndarray, place: int, separator: int) -> int:
    while _byte(text, place) == _SPACE or (_byte(text, place) == _TAB and not separator):
        place += 1
    return place


@helper
def _cell(text: np.ndarray, start: int, separator: int) -> tuple[int, int, int, int]:
    """A cell's start and stop, its value or -1 if not plain digits, and the place after it."""
    place, value = start, 0
    while 0 <= (digit := _byte(text, place) - _ZERO) <= 9:
        value = 10 * value + digit
        place += 1
    is_plain = 0 < place - start < 10 and (_byte(text, start) != _ZERO or place - start == 1)
    if _byte(text, start) == _QUOTE:
        place += 1
        while _byte(text, place) >= _SPACE and _byte(text, place) != _QUOTE:
            place += 1
        is_padded = _byte(text, start + 1) == _SPACE or _byte(text, place - 1) == _SPACE
        if _byte(text, place) != _QUOTE or is_padded:
            return start, start, -1, -1
        after = _byte(text, place + 1)
        is_closed = after == (separator or _SPACE) or after in (_LF, _CR)
        return start + 1, place, _value(text, start + 1, place), place + 1 if is_closed else -1
    digits_stop = stop = place
    while (byte := _byte(text, place)) >= _SPACE and byte != (separator or _SPACE):
        place += 1
        if byte != _SPACE:
            stop = place
    return start, stop, value if is_plain and stop == digits_stop else -1, place


@helper
def _value(text: np.ndarray, start: int, stop: int) -> int:
    if not 0 < stop - start < 10 or (_byte(text, start) == _ZERO and stop - start > 1):
        return -1
    value = 0
    for place in range(start, stop):
        digit = _byte(text, place) - _ZERO
        if not 0 <= digit <= 9:
            return -1
        value = 10 * value + digit
    return value


@kernel
def _split(
    text: np.ndarray,
    place: int,
    separator: int,
    width: int,
    one: int,
    other: int,
    cells: np.ndarray,
) -> tuple[int, int]:
    """Fill `cells` with the ids of the next rows. Returns where it stopped and how many, or -1."""
    count = 0
    while place < len(text) and count < len(cells):
        place = _skip_blanks(text, place, separator)
        byte = _byte(text, place)
        if byte in (_HASH, _PERCENT):
            if _byte(text, place + 1) > _SPACE:
                return place, -1
            while (byte := _byte(text, place)) != _LF and byte != _CR:
                place += 1
        column = found = 0
        while byte != _LF and byte != _CR:
            if not separator and byte in (_HASH, _BRACE):
                if byte == _HASH or _byte(text, place + 1) != _BRACE + 2:  # networkx writes {}
                    return place, -1
                place += 2
                if (byte := _byte(text, place)) != _LF and byte != _CR:
                    return place, -1
                break
            start, stop, value, place = _cell(text, place, separator)
            if place < 0 or (start < stop and column >= width):
                return place, -1
            if start < stop and (column == one or column == other):
                slot = count + (column == other)
                cells[slot, 0], cells[slot, 1], cells[slot, 2] = start, stop, value
                found += 1
            if start < stop:
                filled = column + 1
            column += 1
            byte = _byte(text, place)
            if byte == (separator or _SPACE) or (byte == _TAB and not separator):
                place = _skip_blanks(text, place + 1, separator)
                byte = _byte(text, place)
            elif byte != _LF and byte != _CR:
                return place, -1
        if column and (found != 2 or filled != width):
            return place, -1
        count += found
        place += 1
    return place, count


@kernel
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
