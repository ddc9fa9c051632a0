"""Node labels: text as typed, made on demand where there are very many."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from conv_envs.network_files.report import Listing
from conv_envs.validation import InputError, counted

MAX_LISTED = 100_000


class _OnDemand(Sequence[str]):
    def label(self, node: int) -> str:
        raise NotImplementedError

    def __getitem__(self, index: Any) -> Any:
        nodes = range(len(self))[index]
        return list(map(self.label, nodes)) if isinstance(nodes, range) else self.label(nodes)

    def __iter__(self) -> Iterator[str]:
        return map(self.label, range(len(self)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | _OnDemand) and list(self) == list(other)

    def listed_if_few(self) -> Sequence[str]:
        return list(self) if len(self) <= MAX_LISTED else self


@dataclass(eq=False, repr=False)
class Numbered(_OnDemand):
    """The labels "1", "2", "3"..., except for nodes that have a name."""

    size: int
    names: dict[int, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.size

    def label(self, node: int) -> str:
        return self.names.get(node) or str(node + 1)

    def are_distinct(self) -> bool:
        names = [name for name in self.names.values() if name]
        namesakes = (int(name) - 1 for name in names if re.fullmatch("[1-9][0-9]{0,9}", name))
        return len(set(names)) == len(names) and all(
            node >= self.size or self.names.get(node) for node in namesakes
        )


@dataclass(eq=False, repr=False)
class Packed(_OnDemand):
    """Labels that lie end to end in one string of bytes."""

    text: bytes
    offsets: np.ndarray

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def label(self, node: int) -> str:
        return self.text[self.offsets[node] : self.offsets[node + 1]].decode()


@dataclass(eq=False, repr=False)
class TwoMode(_OnDemand):
    """Labels for two kinds of node whose ids overlap: "left:7" isn't "right:7"."""

    ids: Sequence[str]
    codes: np.ndarray  # twice the place in `ids`, plus 1 on the right

    def __len__(self) -> int:
        return len(self.codes)

    def label(self, node: int) -> str:
        place, side = divmod(int(self.codes[node]), 2)
        return f"{('left', 'right')[side]}:{self.ids[place]}"


def two_mode_note(left: int, right: int) -> str:
    return f"two kinds of node, {left:,} labelled left:ID and {right:,} labelled right:ID"


class Declared:
    """Gathers a file that declares nodes, each with an id and maybe a name, and links their ids."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self.groups: set[str] = set()  # boxes drawn round other nodes
        self.ends: list[str] = []
        self.ignored: dict[str, None] = {}

    def add_node(self, node: str | None, name: str = "") -> str:
        if node is None:
            raise InputError(f"node number {len(self.names) + 1} has no id")
        if node in self.names:
            raise InputError(f"two nodes have the id {node!r:.40}")
        self.names[node] = name
        return node

    def add_edge(self, source: str | None, target: str | None) -> None:
        if source is None or target is None:
            raise InputError(f"edge number {len(self.ends) // 2 + 1} lacks a source or a target")
        self.ends += source, target

    def ignore(self, what: str) -> None:
        self.ignored[what] = None

    def listing(self, format: str, use_names: bool = True) -> Listing:
        """Nodes go by their names if those tell them apart, and otherwise by their ids."""
        if boxes := self.groups.difference(self.ends):
            self.ignore(counted(len(boxes), "group node") + " without edges")
        number = {node: i for i, node in enumerate(n for n in self.names if n not in boxes)}
        try:
            ends = np.array([number[node] for node in self.ends], np.int32)
        except KeyError as error:
            raise InputError(f"an edge names the undeclared node {error!s:.40}") from None
        labels = [self.names[node] or node for node in number] if use_names else list(number)
        notes = []
        if len(set(labels)) < len(labels):
            labels, notes = list(number), ["nodes go by their ids, since some share a label"]
        return Listing(format, labels, ends[::2], ends[1::2], list(self.ignored), notes)
