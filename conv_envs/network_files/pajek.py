"""Pajek. networkx misreads its lists and matrices, and needs a line for every vertex."""

import re
from array import array
from typing import Any

import numpy as np

from conv_envs.network_files.cells import number, typed
from conv_envs.network_files.labels import numbered
from conv_envs.network_files.report import Listing
from conv_envs.network_files.source import check_nodes, text_lines
from conv_envs.validation import InputError

_VERTEX = re.compile(r'\s*\S+\s*(?:"(.*?)"(?!\S)|(\S*))')
_PAIRS = ("*arcs", "*edges", "*links")
_LISTS = ("*arcslist", "*edgeslist")
_VERTEX_DATA = ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")


def read_pajek(data: bytes) -> Listing:
    reader = _Reader()
    for line_number, line in enumerate(text_lines(data), 1):
        words = line.split()
        try:
            if words and words[0][0] == "*":
                reader.begin(words[0].lower().partition(":")[0], words[1:])
            elif words and words[0][0] not in "%#":
                reader.read(words, line)
        except InputError as error:
            raise InputError(f"line {line_number}: {error}") from None
    return reader.listing()


class _Reader:
    def __init__(self) -> None:
        self.section = ""
        self.size = 0
        self.first_mode = 0  # a two-mode network lists this many vertices of one kind first
        self.cells = 0  # of the open matrix, whose rows may wrap
        self.names: dict[int, str] = {}
        self.ends, self.weights = array("i"), array("d")
        self.vertex_data: list[tuple[str, list[Any]]] = []
        self.ignored: dict[str, None] = {}

    def begin(self, section: str, words: list[str]) -> None:
        self._end_matrix()
        if section == "*vertices" and self.section in _VERTEX_DATA:
            return
        if section in ("*vertices", "*network") and self.size:
            raise InputError("a second network begins. Save the one that you want alone")
        if section == "*vertices":
            sizes = [int(word) for word in words[:2] if re.fullmatch("[0-9]{1,30}", word)]
            if not sizes or sizes[-1] > sizes[0]:
                raise InputError("*Vertices should give their number, then maybe one mode's")
            check_nodes(sizes[0])
            self.size, self.first_mode = sizes[0], sizes[-1] % max(1, sizes[0])
        elif section in _VERTEX_DATA:
            self.vertex_data.append((" ".join(words) or section[1:], []))
        elif section not in (*_PAIRS, *_LISTS, "*matrix", "*network"):
            raise InputError(f"{section:.40} is no Pajek section that can be read")
        self.section = section

    def read(self, words: list[str], line: str) -> None:
        if self.section == "*vertices":
            vertex, match = self._vertex(words[0]), _VERTEX.match(line)
            if vertex in self.names:
                raise InputError(f"vertex {words[0]} is declared twice")
            self.names[vertex] = (match[1] or match[2] or "") if match else ""
        elif self.section in _PAIRS:
            if len(words) < 2:
                raise InputError("an edge needs two vertices")
            weight = number(words[2]) if len(words) > 2 else None
            self._link(*map(self._vertex, words[:2]), weight=1 if weight is None else weight)
            if "[" in line:
                self.ignored["times"] = None
        elif self.section in _LISTS:
            source, *targets = (self._vertex(word.removeprefix("-")) for word in words)
            for target in targets:
                self._link(source, target, weight=1)
        elif self.section == "*matrix":
            self._read_cells(words)
        elif self.section in _VERTEX_DATA:
            self.vertex_data[-1][1].append(typed(words[0]))
        if self.section.startswith(("*arcs", "*matrix")):
            self.ignored["direction"] = None

    def _link(self, *ends: int, weight: float) -> None:
        self.ends.extend(ends)
        self.weights.append(weight)

    def _vertex(self, word: str) -> int:
        if not self.size:
            raise InputError("*Vertices and their number should come first")
        if not (word.isdecimal() and len(word) < 20 and 1 <= int(word) <= self.size):
            raise InputError(f"vertices are numbered from 1 to {self.size} (got {word!r:.40})")
        return int(word) - 1

    def _read_cells(self, words: list[str]) -> None:
        for word in words:
            if (value := number(word)) is None or not self.size:
                raise InputError(f"*Matrix needs *Vertices and then numbers (got {word!r:.40})")
            row, column = divmod(self.cells, self.size - self.first_mode)
            self.cells += 1
            if value:
                self._link(row, self.first_mode + column, weight=value)

    def _end_matrix(self) -> None:
        rows, columns = self.first_mode or self.size, self.size - self.first_mode
        if self.section == "*matrix" and self.cells != rows * columns:
            raise InputError(f"*Matrix should have {rows} x {columns} numbers (got {self.cells})")
        self.cells = 0

    def listing(self) -> Listing:
        self._end_matrix()
        vertices, weights = range(1, self.size + 1), np.array(self.weights)
        labels = numbered(vertices)
        listing = Listing("Pajek", labels, self.ends[::2], self.ends[1::2], list(self.ignored))
        listing.weights = weights if (weights != 1).any() else None
        listing.node_attributes = {k: v for k, v in self.vertex_data if len(v) == self.size}
        if self._names_differ():
            listing.labels = numbered(vertices, names=self.names)
        else:
            listing.notes.append("nodes go by number, since some share a label")
        if self.first_mode:
            listing.notes.append(f"two kinds of node, the first {self.first_mode:,} of one kind")
        return listing

    def _names_differ(self) -> bool:
        """Whether they differ from each other, and from the numbers of the unnamed vertices."""
        names = [name for name in self.names.values() if name]
        namesakes = (int(name) - 1 for name in names if re.fullmatch("[1-9][0-9]{0,9}", name))
        return len(set(names)) == len(names) and all(
            vertex >= self.size or self.names.get(vertex) for vertex in namesakes
        )
