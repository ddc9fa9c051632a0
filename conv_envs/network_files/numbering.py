"""Number a long file's labels in order of first appearance, without making Python strings."""

import numpy as np

from conv_envs.jit import helper, kernel
from conv_envs.network_files.labels import Packed
from conv_envs.network_files.source import check_nodes

_MAX_DIRECT = 2**25  # numeric labels below this index a plain array; all others are hashed
_NUMBER_BITS = 2**32 - 1


class Numbering:
    """Labels come as cells: rows of a start and a stop in `text`, and a numeric value or -1."""

    def __init__(self, text: np.ndarray) -> None:
        self.text = text
        self.size = self.n_hashed = 0
        self.spans = np.empty((0, 2), np.int64)  # where each label first appears
        # Both tables hold a label's number plus 1. In `hashed` it shares a row with 96 bits of
        # hash, which stand for the text: 50 million labels clash in under one file in 10^13.
        self.direct = np.zeros(min(_MAX_DIRECT, len(text)), np.int32)
        self.hashed = np.zeros((1, 2), np.int64)

    def number(self, cells: np.ndarray) -> np.ndarray:
        if self.size + len(cells) > len(self.spans):
            self.spans = np.concatenate(
                [self.spans, np.empty((self.size + len(cells), 2), np.int64)]
            )
        if 2 * (self.n_hashed + len(cells)) > len(self.hashed):
            self.hashed = _rehash(self.hashed, 1 << (2 * (self.n_hashed + len(cells))).bit_length())
        nodes, hashes = np.empty(len(cells), np.int32), np.empty((len(cells), 2), np.int64)
        tables = self.direct, self.hashed
        _recall(self.text, cells, hashes, *tables, nodes)
        self.size, more = _settle(cells, hashes, *tables, nodes, self.spans, self.size)
        self.n_hashed += more
        check_nodes(self.size)
        return nodes

    def labels(self) -> Packed:
        spans = self.spans[: self.size]
        offsets = np.append(0, np.cumsum(spans[:, 1] - spans[:, 0]))
        return Packed(_gather(self.text, spans, offsets[-1]).tobytes(), offsets)


@helper
def _recall(
    text: np.ndarray,
    cells: np.ndarray,
    hashes: np.ndarray,
    direct: np.ndarray,
    hashed: np.ndarray,
    nodes: np.ndarray,
) -> None:
    """Number the labels that one look finds, and give the rest -1.

    The looks have a short loop of their own, so that their reads from memory overlap.
    """
    for cell in range(len(cells)):
        if not 0 <= cells[cell, 2] < len(direct):
            hashes[cell, 0], hashes[cell, 1] = _hash(text, cells[cell, 0], cells[cell, 1])
            cells[cell, 2] = -1
    for cell in range(len(cells)):
        if cells[cell, 2] >= 0:
            nodes[cell] = direct[np.uint64(cells[cell, 2])] - 1
        else:
            slot = hashes[cell, 0] & len(hashed) - 1
            is_found = _holds(hashed, slot, hashes[cell, 0], hashes[cell, 1])
            nodes[cell] = is_found * (hashed[slot, 1] & _NUMBER_BITS) - 1


@helper
def _settle(
    cells: np.ndarray,
    hashes: np.ndarray,
    direct: np.ndarray,
    hashed: np.ndarray,
    nodes: np.ndarray,
    spans: np.ndarray,
    size: int,
) -> tuple[int, int]:
    """Find or add the rest. Returns how many labels are known, and how many more are hashed."""
    n_hashed = 0
    for cell in range(len(cells)):
        if nodes[cell] >= 0:
            continue
        value = cells[cell, 2]
        if value >= 0:
            direct[value] = direct[value] or size + 1
            nodes[cell] = direct[value] - 1
        else:
            first, second = hashes[cell, 0], hashes[cell, 1]
            slot = _probe(hashed, first, second)
            if not hashed[slot, 1]:
                hashed[slot, 0], hashed[slot, 1] = first, second | size + 1
                n_hashed += 1
            nodes[cell] = (hashed[slot, 1] & _NUMBER_BITS) - 1
        if nodes[cell] == size:
            spans[size, 0], spans[size, 1] = cells[cell, 0], cells[cell, 1]
            size += 1
    return size, n_hashed


@helper
def _hash(text: np.ndarray, start: int, stop: int) -> tuple[int, int]:
    first = second = stop - start
    for place in range(start, stop):
        byte = text[np.uint64(place)]
        first = _fold((first ^ byte) * 0x1E3779B97F4A7C15)
        second = _fold((second + byte) * 0x3F58476D1CE4E5B9)
    return _fold(first * 0x14D049BB133111EB), second * 0x14D049BB133111EB & ~_NUMBER_BITS


@helper
def _fold(code: int) -> int:
    return code ^ code >> 32 & 0xFFFFFFFF


@helper
def _holds(hashed: np.ndarray, slot: int, first: int, second: int) -> bool:
    return (hashed[slot, 0] == first) & (hashed[slot, 1] & ~_NUMBER_BITS == second)


@helper
def _probe(hashed: np.ndarray, first: int, second: int) -> int:
    """The slot that holds this hash, or the empty one where it belongs."""
    slot = first & len(hashed) - 1
    while hashed[slot, 1] and not _holds(hashed, slot, first, second):
        slot = slot + 1 & len(hashed) - 1
    return slot


@kernel
def _rehash(hashed: np.ndarray, length: int) -> np.ndarray:
    larger = np.zeros((length, 2), np.int64)
    for old in range(len(hashed)):
        if hashed[old, 1]:
            slot = _probe(larger, hashed[old, 0], hashed[old, 1] & ~_NUMBER_BITS)
            larger[slot, 0], larger[slot, 1] = hashed[old, 0], hashed[old, 1]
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
