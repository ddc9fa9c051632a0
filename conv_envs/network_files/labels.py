"""Labels for nodes that a file only numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

MAX_LISTED = 100_000


def numbered(
    numbers: range | np.ndarray,
    on_right: np.ndarray | None = None,
    names: dict[int, str] | None = None,
) -> Sequence[str]:
    """The numbers as text, but for nodes with `names`. Two kinds are "left:7" and "right:7"."""
    labels = _OnDemand(numbers, on_right, names or {})
    return list(labels) if len(labels) <= MAX_LISTED else labels


@dataclass(eq=False, repr=False)
class _OnDemand(Sequence[str]):
    numbers: range | np.ndarray
    on_right: np.ndarray | None
    names: dict[int, str]

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, node: Any) -> Any:
        if isinstance(node, slice):
            return [self[each] for each in range(len(self))[node]]
        node = range(len(self))[node]
        side = "" if self.on_right is None else "right:" if self.on_right[node] else "left:"
        return self.names.get(node) or f"{side}{self.numbers[node]}"

    def __iter__(self) -> Iterator[str]:
        if self.on_right is None and not self.names:  # several times faster
            return map(str, self.numbers)
        return super().__iter__()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | _OnDemand) and list(self) == list(other)


def two_mode_note(on_right: np.ndarray) -> str:
    left, right = np.sum(~on_right), np.sum(on_right)
    return f"two kinds of node, {left:,} labelled left:ID and {right:,} labelled right:ID"
