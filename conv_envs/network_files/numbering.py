"""Number an edge list's ids in order of first appearance. polars takes several times longer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import polars as pl

from conv_envs.jit import kernel
from conv_envs.jit.prefetch import fetch
from conv_envs.network_files.source import check_nodes


def number_nodes(ids: pl.DataFrame) -> tuple[pl.Series, np.ndarray]:
    """The distinct ids in two columns without nulls, and two rows of the ids' numbers."""
    column = pl.concat(ids.get_columns())
    ends = column.to_numpy(writable=True) if column.dtype == pl.Int32 else None
    if ends is None or ends.view(np.uint32).max() > 4 * len(ends):  # no table can be that long
        hashes = column.hash()  # two of a million ids share 63 bits in one file in 18 million
        ends = _slots(hashes.to_numpy(), 3 * cast(int, hashes.approx_n_unique()) + 100)
    firsts = _renumber(ends.reshape(2, -1), ends.max() + 1)
    check_nodes(len(firsts))
    return column.gather(firsts), ends.reshape(2, -1)


def as_labels(ids: pl.Series) -> Sequence[str]:
    is_quick = ids.dtype == pl.String or len(ids) < 100_000
    return ids.cast(pl.String).to_list() if is_quick else _Numerals(ids.to_numpy())


@dataclass(eq=False)
class _Numerals(Sequence[str]):
    """Numbers that become text on demand, since spelling them all takes a tenth of a load."""

    numbers: np.ndarray

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, place: Any) -> Any:
        return self.numbers[place].astype(str).tolist()

    def __iter__(self) -> Iterator[str]:
        return map(str, self.numbers.tolist())

    def __eq__(self, other: object) -> bool:
        return list(self) == other


@kernel(checked=False)
def _slots(hashes: np.ndarray, size: int) -> np.ndarray:
    """Give each distinct hash a slot of its own, out of `size`."""
    table, slots = np.zeros((size, 1), np.uint64), np.empty(len(hashes), np.int32)
    for place in range(len(hashes)):
        key = hashes[place] | np.uint64(1)  # 0 marks a free slot
        later = hashes[min(place + 16, len(hashes) - 1)]
        fetch(table, np.int64(later >> 33) * size >> 31, 0)
        slot = np.int64(key >> 33) * size >> 31
        while table[slot, 0] and table[slot, 0] != key:
            slot = (slot + 1) % size
        table[slot, 0], slots[place] = key, slot
    return slots


@kernel(checked=False)
def _renumber(ends: np.ndarray, size: int) -> np.ndarray:
    """Replace values below `size` by their numbers. Returns where each first stands."""
    numbers, firsts, count = np.full(size, -1, np.int32), np.empty(size, np.int64), 0
    for edge in range(ends.shape[1]):
        for side in range(2):
            end = np.uint32(ends[side, edge])
            if numbers[end] < 0:
                numbers[end], firsts[count] = count, side * ends.shape[1] + edge
                count += 1
            ends[side, edge] = numbers[end]
    return firsts[:count]
