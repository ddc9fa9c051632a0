"""Number an edge list's ids in order of first appearance. polars takes several times longer."""

import numpy as np
import polars as pl

from conv_envs.jit import helper, kernel
from conv_envs.jit.prefetch import AHEAD, fetch
from conv_envs.network_files.source import check_nodes

_BLOCK = 2**17  # rows
# A row of the hash table has 96 bits of hash, which stand for an id, and 32 for its number plus 1.
# Two of 50 million ids clash in under one file in 10^13.
_NUMBER = np.uint64(2**32 - 1)


def number_integers(one: pl.Series, other: pl.Series) -> tuple[np.ndarray, np.ndarray] | None:
    """The distinct ids, and two rows of their numbers. None unless the ids can index a table."""
    if one.has_nulls() or other.has_nulls():
        return None
    ends = np.empty((2, len(one)), np.int32)
    for row, column in zip(ends, (one, other), strict=True):
        np.concatenate([chunk.to_numpy() for chunk in column.get_chunks()], out=row)
    size = int(ends.view(np.uint32).max()) + 1
    return None if size > 2**16 + 4 * ends.size else (_renumber(ends, size), ends)


def number_texts(one: pl.Series, other: pl.Series) -> tuple[pl.Series, np.ndarray]:
    """The distinct ids, and two rows of their numbers."""
    ends = np.empty((2, len(one)), np.int32)
    table, firsts, count = np.zeros((2**16, 2), np.uint64), np.empty(ends.size, np.int64), 0
    for start in range(0, len(one), _BLOCK):
        block = [column.slice(start, _BLOCK) for column in (one, other)]
        hashes = np.array([[column.hash(seed).to_numpy() for seed in (0, 1)] for column in block])
        if 2 * (count + 2 * len(block[0])) > len(table):
            table = _rehash(table, 1 << (2 * (count + 2 * len(block[0]))).bit_length())
        count = _look_up(hashes, table, ends, start, firsts, count)
        check_nodes(count)
    return pl.concat([one, other]).gather(firsts[:count]), ends


@kernel(checked=False)
def _renumber(ends: np.ndarray, size: int) -> np.ndarray:
    numbers, ids = np.full(size, -1, np.int32), np.empty(size, np.int32)
    count = 0
    for edge in range(ends.shape[1]):
        for side in range(2):
            node = np.uint32(ends[side, edge])
            if numbers[node] < 0:
                numbers[node], ids[count] = count, node
                count += 1
            ends[side, edge] = numbers[node]
    return ids[:count].copy()


@kernel(checked=False)
def _look_up(
    hashes: np.ndarray,
    table: np.ndarray,
    ends: np.ndarray,
    start: int,
    firsts: np.ndarray,
    count: int,
) -> int:
    """Number a block of `ends`, noting where each new id stands. Returns how many are known."""
    for row in range(hashes.shape[2]):
        for side in range(2):
            key, check = hashes[side, 0, row], hashes[side, 1, row] & ~_NUMBER
            later = hashes[side, 0, min(row + AHEAD, hashes.shape[2] - 1)]
            fetch(table, np.int64(later) & len(table) - 1, 0)
            slot = _slot(table, key, check)
            if not table[slot, 1]:
                firsts[count] = side * ends.shape[1] + start + row
                count += 1
                table[slot, 0], table[slot, 1] = key, check | np.uint64(count)
            ends[side, start + row] = np.int64(table[slot, 1] & _NUMBER) - 1
    return count


@helper
def _slot(table: np.ndarray, key: np.uint64, check: np.uint64) -> np.int64:
    """The row that holds this hash, or the empty one where it belongs."""
    slot = np.int64(key) & len(table) - 1
    while table[slot, 1] and (table[slot, 0] != key or table[slot, 1] & ~_NUMBER != check):
        slot = slot + 1 & len(table) - 1
    return slot


@kernel(checked=False)
def _rehash(table: np.ndarray, length: int) -> np.ndarray:
    larger = np.zeros((length, 2), np.uint64)
    for row in table:
        if row[1]:
            larger[_slot(larger, row[0], row[1] & ~_NUMBER)] = row
    return larger
