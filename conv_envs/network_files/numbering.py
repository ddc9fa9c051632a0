"""Number a long file's labels in order of first appearance, without making Python strings."""

import numpy as np

from conv_envs.jit import helper, kernel
from conv_envs.network_files.labels import Packed
from conv_envs.network_files.source import check_nodes

_MAX_DIRECT = 2**25  # numeric labels below this index a plain array; all others are hashed
_MIXER = 0x1E3779B97F4A7C15


class Numbering:
    """Labels come as cells: rows of a start and a stop in `text`, and a numeric value or -1."""

    def __init__(self, text: np.ndarray) -> None:
        self.text = text
        self.size = self.n_hashed = 0
        self.spans = np.empty((0, 2), np.int64)  # where each label first appears
        # Both tables hold a label's number plus 1; `hashed` holds 31 bits of its hash above that.
        self.direct = np.zeros(min(_MAX_DIRECT, len(text)), np.int32)
        self.hashed = np.zeros(1, np.int64)

    def number(self, cells: np.ndarray) -> np.ndarray:
        if self.size + len(cells) > len(self.spans):
            self.spans = np.pad(self.spans, [(0, len(self.spans) + len(cells)), (0, 0)])
        if 2 * (self.n_hashed + len(cells)) > len(self.hashed):
            self.hashed = _rehash(self.hashed, 1 << (2 * (self.n_hashed + len(cells))).bit_length())
        nodes = np.empty(len(cells), np.int32)
        tables = self.direct, self.hashed, self.spans
        _recall(self.text, cells, *tables, nodes)
        self.size, more = _settle(self.text, cells, *tables, nodes, self.size)
        self.n_hashed += more
        check_nodes(self.size)
        return nodes

    def labels(self) -> Packed:
        spans = self.spans[: self.size]
        offsets = np.append(0, np.cumsum(spans[:, 1] - spans[:, 0]))
        return Packed(_gather(self.text, spans, offsets[-1]).tobytes(), offsets)


@kernel
def _recall(
    text: np.ndarray,
    cells: np.ndarray,
    direct: np.ndarray,
    hashed: np.ndarray,
    spans: np.ndarray,
    nodes: np.ndarray,
) -> None:
    """Number the labels that one probe finds, and give the rest -1. Hashes replace their values.

    Each loop makes one read from a large table, so that the processor can overlap many of them.
    """
    are_direct = True
    for cell in range(len(cells)):
        if not 0 <= cells[cell, 2] < len(direct):
            cells[cell, 2] = ~_hash(text, cells[cell, 0], cells[cell, 1])
            are_direct = False
    for cell in range(len(cells)):
        value = cells[cell, 2]
        entry = direct[value] if value >= 0 else hashed[~value & len(hashed) - 1]
        nodes[cell] = (entry & 0xFFFFFFFF) - 1
    if are_direct:
        return
    starts = np.empty(len(cells), np.int64)
    for cell in range(len(cells)):
        node = max(0, nodes[cell])
        is_as_long = spans[node, 1] - spans[node, 0] == cells[cell, 1] - cells[cell, 0]
        starts[cell], nodes[cell] = spans[node, 0], nodes[cell] | is_as_long - 1
    for cell in range(len(cells)):
        nodes[cell] |= (text[starts[cell]] == text[cells[cell, 0]]) - 1
    for cell in range(len(cells)):
        if nodes[cell] >= 0 and not _same(text, cells[cell, 0], cells[cell, 1], starts[cell]):
            nodes[cell] = -1


@helper
def _settle(
    text: np.ndarray,
    cells: np.ndarray,
    direct: np.ndarray,
    hashed: np.ndarray,
    spans: np.ndarray,
    nodes: np.ndarray,
    size: int,
) -> tuple[int, int]:
    """Find or add the rest. Returns how many labels are known, and how many more are hashed."""
    n_hashed = 0
    for cell in range(len(cells)):
        if nodes[cell] >= 0:
            continue
        start, stop, value = cells[cell, 0], cells[cell, 1], cells[cell, 2]
        if value >= 0:
            direct[value] = direct[value] or size + 1
            nodes[cell] = direct[value] - 1
        else:
            slot = _probe(text, start, stop, ~value, hashed, spans)
            if not hashed[slot]:
                hashed[slot] = ~value << 32 | size + 1
                n_hashed += 1
            nodes[cell] = (hashed[slot] & 0xFFFFFFFF) - 1
        if nodes[cell] == size:
            spans[size, 0], spans[size, 1] = start, stop
            size += 1
    return size, n_hashed


@helper
def _probe(
    text: np.ndarray, start: int, stop: int, code: int, hashed: np.ndarray, spans: np.ndarray
) -> int:
    """The slot that holds this label, or the empty one where it belongs."""
    slot = code & len(hashed) - 1
    while hashed[slot]:
        node = (hashed[slot] & 0xFFFFFFFF) - 1
        if (
            hashed[slot] >> 32 == code
            and spans[node, 1] - spans[node, 0] == stop - start
            and _same(text, start, stop, spans[node, 0])
        ):
            break
        slot = slot + 1 & len(hashed) - 1
    return slot


@helper
def _hash(text: np.ndarray, start: int, stop: int) -> int:
    code = 0
    for place in range(start, stop):
        code = (code ^ text[np.uint64(place)]) * _MIXER
    return (code ^ code >> 29) * _MIXER >> 33 & 0x7FFFFFFF


@helper
def _same(text: np.ndarray, start: int, stop: int, other_start: int) -> bool:
    differences = 0
    for step in range(stop - start):
        differences |= text[np.uint64(start + step)] ^ text[np.uint64(other_start + step)]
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
