"""Set out panels in the rows and columns of the study's grid."""

from collections.abc import Hashable, Sequence
from typing import TypeVar

import numpy as np

MAX_COLUMNS = 6

Item = TypeVar("Item")
Key = tuple[tuple[str, float | str], ...]  # the settings that a panel stands for, with their values
Place = tuple[int, int]  # a row and a column


def columns_for(panels: int) -> int:
    """Return how many of this many panels go side by side, if they form no grid."""
    return 4 if panels > 9 or panels in (7, 8) else 2 if panels == 4 else 3


def places(keys: Sequence[Key], columns: int) -> list[Place]:
    """Return each panel's place: with a column for each value of one setting, if they form a grid.

    Otherwise they fill `columns` columns in their order.
    """
    grids = []
    for name, across in _values(keys).items():
        rests = [tuple(pair for pair in key if pair[0] != name) for key in keys]
        down = list(dict.fromkeys(rests))
        grid = [
            (down.index(rest), across.index(dict(key).get(name)))
            for rest, key in zip(rests, keys, strict=True)
        ]
        is_filled = len(set(grid)) == len(keys) > 0.8 * len(down) * len(across)
        if is_filled and len(down) > 1 and 1 < len(across) <= MAX_COLUMNS:
            grids.append((abs(len(across) - 3.6), grid))  # three or four columns suit a page
    if grids:
        return min(reversed(grids), key=lambda each: each[0])[1]
    return [divmod(number, columns) for number in range(len(keys))]


def subgrid(items: Sequence[Item], keys: Sequence[Key], room: int) -> list[Item]:
    """Return up to `room` of the items. A grid loses values of its longest axis, and stays one."""
    values, chosen = _values(keys), list(items)
    counts = {name: min(len(some), room + 1) for name, some in values.items()}
    while len(chosen) > room and max(counts.values(), default=0) > 1:
        counts[max(counts, key=counts.__getitem__)] -= 1
        kept = {name: set(evenly_spaced(values[name], count)) for name, count in counts.items()}
        chosen = [
            item
            for item, own in zip(items, map(dict, keys), strict=True)
            if all(own.get(name) in some for name, some in kept.items())
        ]
    return chosen if room / 2 <= len(chosen) <= room else evenly_spaced(items, room)


def evenly_spaced(items: Sequence[Item], room: int) -> list[Item]:
    """Return up to `room` of the items, evenly spaced from the first to the last."""
    numbers = np.linspace(0, len(items) - 1, min(len(items), room)).round().astype(int)
    return [items[number] for number in numbers]


def _values(keys: Sequence[Key]) -> dict[str, list[Hashable]]:
    """Each setting's values, with None for the panels to which it doesn't apply."""
    names = dict.fromkeys(name for key in keys for name, _ in key)
    return {name: list(dict.fromkeys(dict(key).get(name) for key in keys)) for name in names}
