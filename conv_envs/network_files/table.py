"""Delimited text as rows of cells: separators, quotes, comments and titles."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from conv_envs.network_files.cells import NUMBER, number
from conv_envs.network_files.source import text_lines
from conv_envs.validation import InputError

MAX_LINE = 2**22  # characters
_HEAD_ROWS = 200
_HEAD_SIZE = 2**20  # characters
_SAMPLE_ROWS = 5_000

Row = list[str]

_QUOTED = re.compile(r'"[^"]*"')
_WORD = re.compile(r'"((?:[^"]|"")*+)"(?!\S)|(\S+)')
_TAIL = re.compile(r"""(?<=\s)(#(\s|$)|\{(['"]|\}))""")  # a remark, or networkx's attribute dict
_SPACED_NUMBERS = re.compile(rf"{NUMBER} +{NUMBER} ")
_SPACED_DECIMAL = re.compile(r"[^\s,]+ +[^\s,]+ +-?\d+,\d+$")
_LINE = re.compile(rb"[\r\n]+([^\r\n]*)")


class Table:
    """Rows are stripped of spaces round their cells, and of empty cells at their ends."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.line = 0  # the number of the last line read
        self.marks = "#%"  # that start a comment even where no space follows
        self.comments: list[str] = []  # those above the first row
        self.cells = 0  # in the last row read, empty ones included
        self.has_tails = False
        lines = self._first_lines()
        self.separator = _separator(lines)  # "" for runs of blanks
        self.head: list[Row] = []
        self.head_lines: list[int] = []
        for row in itertools.islice(self.rows(), len(lines)):
            self.head.append(row)
            self.head_lines.append(self.line)
        if not self.head:
            raise InputError("there are no edges, only comments or nothing")
        if self.head[0][0].startswith("sep=") and len(self.head) > 1:  # a hint for Excel
            del self.head[0], self.head_lines[0]
        self.titles = self._count_titles()
        del self.head[: self.titles], self.head_lines[: self.titles]

    def _first_lines(self) -> list[str]:
        lines: list[str] = []
        size = 0
        for line in self._lines():
            if line.lstrip()[0] not in self.marks:
                lines.append(line.strip(" \n"))
                size += len(line)
            elif not lines and len(self.comments) < _HEAD_ROWS:
                self.comments.append(line.strip())
            if len(lines) == _HEAD_ROWS or size > _HEAD_SIZE:
                break
        return lines

    def _count_titles(self) -> int:
        """Lone cells of text above a row of names, as a spreadsheet's title is."""
        for count, row in enumerate(self.head[:10]):
            if len(row) > 1:
                return count if all(number(cell) is None for cell in row) or not row[0] else 0
            if number(row[0]) is not None or not self.separator or _looks_numeric(row[0]):
                break
        return 0

    def _lines(self) -> Iterator[str]:
        text = text_lines(self.data)
        for self.line, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), 1):
            if len(line) == MAX_LINE:
                raise InputError(f"line {self.line} is over the limit of {MAX_LINE:,} characters")
            if not line.isspace():
                yield line

    def is_comment(self, line: str) -> bool:
        start = line.lstrip()
        return start[0] in self.marks or (start[0] in "#%" and not start[1:2].strip(" \t\n#%"))

    def rows(self, after: int = 0, comments: list[str] | None = None) -> Iterator[Row]:
        """The rows below line number `after`. Comments on the way are added to `comments`."""

        def lines() -> Iterator[str]:
            for line in self._lines():
                if self.line > after:
                    if line.lstrip()[0] not in "#%" or not self.is_comment(line):
                        yield line
                    elif comments is not None:
                        comments.append(line.strip())

        try:
            yield from self.split(lines())
        except csv.Error as error:
            raise InputError(f"line {self.line} or one above has a stray quote ({error})") from None

    def split(self, lines: Iterable[str]) -> Iterator[Row]:
        if not self.separator:
            for row in filter(None, map(self._words, lines)):
                self.cells = len(row)
                yield row
            return
        for cells in csv.reader(
            lines, delimiter=self.separator, skipinitialspace=True, strict=True
        ):
            row, self.cells = [cell.strip() for cell in cells], len(cells)
            while row and not row[-1]:
                row.pop()
            if row:
                yield row

    def _words(self, line: str) -> Row:
        if "#" in line or "{" in line:
            tail = _TAIL.search(_QUOTED.sub(lambda quoted: '"' * len(quoted[0]), line))
            if tail:
                line = line[: tail.start()]
                self.has_tails |= tail[0] != "{}"
        if '"' not in line:
            return line.split()
        return [bare or quoted.replace('""', '"').strip() for quoted, bare in _WORD.findall(line)]

    def split_line(self, line: str) -> Row:
        """One line's cells, or none if it isn't a whole row."""
        try:
            return next(self.split([line]), [])
        except csv.Error:
            return []

    @cached_property
    def sample(self) -> list[Row]:
        """The rows below the first or, if they are many, some from all through the file."""
        if len(self.data) < 50 * _SAMPLE_ROWS:
            return list(self.rows(after=self.head_lines[0]))
        step = len(self.data) // _SAMPLE_ROWS
        places = range(step, len(self.data), step)
        found = (_LINE.search(self.data, place, place + step + 2**12) for place in places)
        lines = {line.start(): line[1].decode(errors="ignore") for line in found if line}
        rows = (line for line in lines.values() if line.strip() and not self.is_comment(line))
        return [row for row in map(self.split_line, rows) if row]


def _looks_numeric(cell: str) -> bool:
    return all(number(word) is not None for word in cell.split())


def _separator(lines: list[str]) -> str:
    """The mark that splits most lines, unless it sits within cells that something else divides."""
    lines = [_QUOTED.sub("_", line) for line in lines if line.strip(",;\t ")]
    lines = [line if "\t" in line else _TAIL.split(line, 1)[0] for line in lines]
    words = [line.split() for line in lines]
    is_even = len(set(map(len, words))) == 1 and len(words[0]) > 1
    if is_even and all("," not in line and _looks_numeric(line) for line in lines):
        return ""  # numbers, lined up with any mix of tabs and spaces

    def most(findings: Iterable[object]) -> bool:
        return 2 * sum(map(bool, findings)) >= max(1, len(lines))

    def unevenness(mark: str) -> int:
        counts = {line.count(mark) for line in lines}
        return 2 if 0 in counts else int(len(counts) > 1 and mark != "\t")

    for mark in sorted("\t;,|", key=unevenness):
        if not most(mark in line for line in lines) or not any(
            mark in line.rstrip() for line in lines
        ):
            continue
        firsts = [line.partition(mark)[0].strip() for line in lines]
        if most(_SPACED_NUMBERS.match(first + " " * (mark == "\t")) for first in firsts):
            return ""  # 1 2<tab>0.5
        if mark == "," and most(map(_SPACED_DECIMAL.match, lines)):
            return ""  # a b 0,5
        if (
            is_even
            and all(mark in word.strip(mark) for row in words for word in row[:2])
            and ({row[0] for row in words} & {row[1] for row in words})
        ):
            return ""  # (0,0) (0,1)
        if mark in "\t;" and all(re.search(r",$|,[^ ].*,", first) for first in firsts):
            continue  # a,b,red;blue
        return mark
    return ""
