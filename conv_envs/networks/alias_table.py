"""Drawing in proportion to weight in constant time, by Walker's alias method as Vose builds it."""

from typing import NamedTuple, Self

import numpy as np

from conv_envs.jit import helper, kernel
from conv_envs.rng import Bits, draw, randint, uniform


class AliasTable(NamedTuple):
    """Row r has the places from `offsets[r]` up to `offsets[r + 1]`.

    A draw takes a uniform place of a row, and either keeps it or goes on to its alias. No running
    total is searched, so a small weight is never lost beside a large one.
    """

    offsets: np.ndarray
    kept: np.ndarray  # the chance of keeping each place
    alias: np.ndarray  # counted from the start of the row

    @classmethod
    def of(cls, weights: np.ndarray, offsets: np.ndarray | None = None) -> Self:
        """Without `offsets`, all the weights are row 0."""
        rows = np.array([0, len(weights)] if offsets is None else offsets)
        kept, alias = np.array(weights, np.float64), np.zeros(len(weights), np.int32)
        _pair_up(rows, kept, alias, *np.empty((2, np.diff(rows).max()), np.int32))
        return cls(rows, kept, alias)


@helper
def drawn_place(alias_table: tuple, row: int, bits: Bits) -> int:
    """With equal weights it is the place that `randint` would give. `next_bits` stays unused."""
    offsets, kept, alias = alias_table
    first = offsets[row]
    place = first + randint(bits, offsets[row + 1] - first)
    return place if uniform(draw(bits, row)) < kept[place] else first + alias[place]


@kernel(allocates=False)
def _pair_up(
    offsets: np.ndarray,
    weights: np.ndarray,
    aliases: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
) -> None:
    """Turn weights into chances. A place above its row's mean fills up those below it."""
    for row in range(len(offsets) - 1):
        first, last = offsets[row], offsets[row + 1]
        kept, alias, n_lows, n_highs = weights[first:last], aliases[first:last], 0, 0
        total = 0.0
        for weight in kept:
            total += weight
        for place in range(len(kept)):
            kept[place], alias[place] = kept[place] * len(kept) / total, place
            if kept[place] < 1:
                lows[n_lows], n_lows = place, n_lows + 1
            else:
                highs[n_highs], n_highs = place, n_highs + 1
        while n_lows and n_highs:
            low, high = lows[n_lows - 1], highs[n_highs - 1]
            alias[low] = high
            kept[high] -= 1 - kept[low]
            if kept[high] < 1:
                lows[n_lows - 1], n_highs = high, n_highs - 1
            else:
                n_lows -= 1
