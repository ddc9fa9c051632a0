"""Building, editing and searching a graph in compressed sparse row form."""

import itertools

import numpy as np

from conv_envs.jit import helper, index, kernel
from conv_envs.jit.arrays import copy_into
from conv_envs.jit.threading import for_each
from conv_envs.validation import InputError


def build(size: int, one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The offsets and neighbours of these edges, without self-loops and repeats.

    The ends are not checked again here: they must be from 0 to `size - 1`.
    """
    # Sorting blocks of rows that fit the cache is several times faster than sorting them all.
    bits = max(size - 1, 1).bit_length()
    keys = np.empty(2 * len(one), np.uint32)
    cuts, offsets = np.zeros((size >> 32 - bits) + 3, np.int64), np.zeros(size + 1, np.int64)
    _deal(one, other, bits, keys, cuts)
    cuts = cuts[:-1]
    blocks = [keys[start:stop] for start, stop in itertools.pairwise(cuts.tolist())]
    for_each(np.ndarray.sort, blocks, size)
    _unpack(keys, cuts, bits, offsets)
    neighbours = keys[: offsets[-1]].view(np.int32)
    if len(neighbours) < 0.9 * len(keys):  # don't hold on to the room left by repeats
        neighbours = neighbours.copy()
    return offsets, neighbours


@kernel(checked=False, allocates=False)
def _deal(
    one: np.ndarray, other: np.ndarray, bits: int, keys: np.ndarray, cuts: np.ndarray
) -> None:
    """Deal both directions of each edge to blocks of rows, and fill in where the blocks are cut.

    A key holds the neighbour in its low `bits`, and the row within the block in the others.
    """
    shift = 32 - bits
    for edge in range(len(one)):
        cuts[index((np.int64(one[edge]) >> shift) + 2)] += 1
        cuts[index((np.int64(other[edge]) >> shift) + 2)] += 1
    for block in range(1, len(cuts)):
        cuts[block] += cuts[block - 1]
    for edge in range(len(one)):
        i, j = np.int64(one[edge]), np.int64(other[edge])
        for row, neighbour in (i, j), (j, i):
            block = index((row >> shift) + 1)
            keys[np.uint64(cuts[block])] = row << bits | neighbour
            cuts[block] += 1


@kernel(checked=False, allocates=False)
def _unpack(keys: np.ndarray, cuts: np.ndarray, bits: int, offsets: np.ndarray) -> None:
    """Turn sorted keys into neighbours in place, without loops and repeats, and set offsets."""
    kept = 0
    for block in range(len(cuts) - 1):
        previous = -1
        for key in keys[cuts[block] : cuts[block + 1]]:
            row, neighbour = block << 32 - bits | key >> bits, key & (1 << bits) - 1
            if key != previous and row != neighbour:
                keys[np.uint64(kept)] = neighbour
                kept += 1
                offsets[index(row + 1)] = kept
            previous = key
    for row in range(len(offsets) - 1):
        offsets[row + 1] = max(offsets[row], offsets[row + 1])


def rewire(
    offsets: np.ndarray, neighbours: np.ndarray, dropped: np.ndarray, added: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """New offsets and neighbours, without the `dropped` edges and with the `added` ones."""
    changes, fault = _changes(offsets, neighbours, dropped, added)
    if fault:
        raise InputError(f"can't rewire: the edge ({changes[0]}, {changes[1]}) {_FAULTS[fault]}")
    changes.sort()
    if (changes[1:] == changes[:-1]).any():
        raise InputError("can't rewire: an edge is given twice")
    return _splice(offsets, neighbours, changes)


_FAULTS = (
    "",
    "should link two different agents of the network",
    "is to be dropped but doesn't exist",
    "is to be added but exists already",
)


@kernel
def _changes(
    offsets: np.ndarray, neighbours: np.ndarray, dropped: np.ndarray, added: np.ndarray
) -> tuple[np.ndarray, int]:
    """Each change to a row as one number, and 0; or a bad edge, and its place in _FAULTS."""
    changes = np.empty(2 * (len(dropped) + len(added)), np.int64)
    for edge in range(len(changes) // 2):
        adding = int(edge >= len(dropped))
        edges, row = (added, edge - len(dropped)) if adding else (dropped, edge)
        i, j = edges[row, 0], edges[row, 1]
        if i == j or min(i, j) < 0 or max(i, j) >= len(offsets) - 1:
            return edges[row], 1
        place = _place(offsets, neighbours, i, j)
        if adding == (place < offsets[i + 1] and neighbours[place] == j):
            return edges[row], 2 + adding
        changes[2 * edge] = i << 32 | j << 1 | adding
        changes[2 * edge + 1] = j << 32 | i << 1 | adding
    return changes, 0


@kernel
def _splice(
    offsets: np.ndarray, neighbours: np.ndarray, changes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Copy the stretches between sorted changes into new offsets and neighbours."""
    new_offsets = np.zeros(len(offsets), np.int64)
    new = np.empty(len(neighbours) + len(changes), np.int32)
    read = shift = 0
    for change in changes:
        i, j, adding = change >> 32, change >> 1 & 0x7FFFFFFF, change & 1 == 1
        place = _place(offsets, neighbours, i, j)
        copy_into(neighbours[read:place], new[read + shift :])
        if adding:
            new[place + shift] = j
        step = 1 if adding else -1
        read, shift = place + (not adding), shift + step
        new_offsets[i + 1] += step
    copy_into(neighbours[read:], new[read + shift :])
    shift = 0
    for agent in range(len(offsets)):
        shift += new_offsets[agent]
        new_offsets[agent] = offsets[agent] + shift
    return new_offsets, new[: len(neighbours) + shift]


@helper
def _place(offsets: np.ndarray, neighbours: np.ndarray, agent: int, other: int) -> int:
    """Where `other` stands, or would stand, in the agent's row."""
    place = offsets[agent]
    while place < offsets[agent + 1] and neighbours[place] < other:
        place += 1
    return place


def groups(offsets: np.ndarray, neighbours: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """For each agent, the first of those that it reaches along edges whose ends are of one kind."""
    group = np.full(len(offsets) - 1, -1, np.int32)
    _search(offsets, neighbours, kinds, group, np.empty_like(group))
    return group


@kernel(allocates=False)
def _search(
    offsets: np.ndarray,
    neighbours: np.ndarray,
    kinds: np.ndarray,
    group: np.ndarray,
    queue: np.ndarray,
) -> None:
    unreached = len(group)
    for first in range(len(group)):
        if group[first] >= 0:
            continue
        group[first], queue[0] = first, first
        head, tail = 0, 1
        while head < tail < unreached:  # most edges need no look once everybody is reached
            i = queue[head]
            head += 1
            for j in neighbours[offsets[i] : offsets[i + 1]]:
                if group[j] < 0 and kinds[j] == kinds[first]:
                    group[j], queue[tail] = first, j
                    tail += 1
        unreached -= tail
