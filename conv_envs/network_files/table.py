"""Delimited text as rows of cells. It is read in blocks, so that a long file takes little room."""

import io
import re
from collections.abc import Callable, Iterator
from typing import BinaryIO

import numpy as np
import polars as pl

from conv_envs.jit import kernel
from conv_envs.network_files.plain_numbers import plain_numbers
from conv_envs.network_files.source import line_blocks, plain_text
from conv_envs.validation import InputError, require_memory

BLOCK = 2**21  # bytes
MAX_COLUMNS = 50_000

_COMMENT = r"(%|#[A-Z]*([^A-Z/!?]|$))"  # but not Excel's #N/A or #REF!
_SPACED_COMMENT = r"[#%](\s|[#%]|$)"
_PREAMBLE = re.compile(rf"(?m)(?:[ \t]*+(?:(?={_COMMENT}).*+|sep=.)?\n)*+")
_DICT = r"""\{(?:(?:['"].*)?'weight': (?:np\.\w+\()?([^,})]*).*|['"].*)?\}$"""  # networkx's
_WITHIN_CELLS = r"""(?xm)
    \([^()\n]*+\) | \{.* | [ ]\#[ ].*                # brackets and remarks
    | (?<=,)\t | (?<=,)[^\s,;"]+,.*                  # as in "Ann,<tab>Bo" and "Ann,Bo,red;blue"
    | ^\d+[ ]\d+[ \t].* | ^\w+\|\w+[ ]\w+\|\w+$      # as in "1 2 red,blue" and "gi|1 gi|2"
    | ^(\w+[ ]\w+[ ] | (?:[^|,\n]+\|){2}) \d+,\d+$   # a decimal comma. The first cells stay
"""

Row = list[str]


class TextTable:
    """A block of rows has their "line", the columns "0", "1"... and a spare column.

    `first` is the first block, which holds all of a square table. `head` has its first rows,
    without empty cells at their ends, and `lines` their numbers. Text that `is_clean` is CSV that
    a library wrote from cells, with no comments, and it may be known whether it `has_header`.
    In a table that `has_free_text`, a # within a row begins no remark.
    """

    def __init__(
        self,
        file: BinaryIO,
        is_clean: bool = False,
        has_header: bool | None = None,
        has_free_text: bool = False,
    ) -> None:
        self.size, self._blocks = file.seek(0, io.SEEK_END), line_blocks(file, BLOCK)
        self.is_clean, self.has_header, self.has_bare_quotes = is_clean, has_header, False
        text = plain_text(next(self._blocks, b""))
        top = "" if is_clean else _PREAMBLE.match(text)[0]  # type: ignore[index]
        self.comments = [line.strip() for line in top.split("\n") if line.strip()][-100:]
        lines = (line.strip(" ") for line in text[len(top) :].split("\n", 50)[:50])
        sample = [line for line in lines if line.strip()]
        sample = [line for line in sample if is_clean or not re.match(_SPACED_COMMENT, line)]
        self.separator = "," if is_clean else _separator("\n".join(sample))
        self.has_dicts = not is_clean and any(re.search(_DICT, line[-1000:]) for line in sample)
        self._is_numeric = 2 * sum(line[0].isdigit() for line in sample) >= len(sample)
        self._is_numeric &= not has_free_text
        self.width = max((len(re.split(f"[\t{self.separator}]", x)) for x in sample), default=1)
        self.text, self._line = text[len(top) :], top.count("\n") + 1
        n_lines = self.text.count("\n")
        while n_lines < 2 * self.width and (more := next(self._blocks, b"")):
            lines_below = plain_text(more, self._line + n_lines)
            self.text, n_lines = self.text + lines_below, n_lines + lines_below.count("\n")
        self.first = self._numbered(self._split(self.text))
        rows = self.first.head(20 + 3_000 // self.width).iter_rows()
        head = {line: row for line, *cells in rows if (row := trimmed(cells))}
        if not head:
            rows_of = "rows" if has_free_text else "edges"
            raise InputError(f"there are no {rows_of}, only comments or nothing")
        self.lines, self.head = list(head), list(head.values())
        self.width = min(self.width, max(map(len, self.head)))
        # A spreadsheet's title stands alone in its row.
        full = (i for i, row in enumerate(self.head) if sum(map(bool, row)) > 1)
        self.titles = next(full, 0) if has_header is None else 0

    def blocks(self, decimals: Callable[[], int | None] | None = None) -> Iterator[pl.DataFrame]:
        """Yield all the rows, once.

        With `decimals`, which gives that argument of `plain_numbers`, a block may come as numbers.
        """
        yield self.first
        for data in self._blocks:
            rows = plain_numbers(data, self.separator, self.width, decimals()) if decimals else None
            if rows is None:
                rows = self._split(plain_text(data, self._line))
            yield self._numbered(rows)

    def short_lines(self, width: int) -> pl.Series:
        """Find the lines of the latest block of text that end before their cell number `width`."""
        rows = self._cells(self._data.replace(b"\n", f"{self.separator}.\n".encode()))
        return rows[str(width)].is_null().arg_true() + (self._line - len(rows))

    def _numbered(self, rows: pl.DataFrame) -> pl.DataFrame:
        """With the number of each row's line, and without empty rows."""
        rows = rows.with_row_index("line", self._line)
        self._line += len(rows)
        is_filled = pl.any_horizontal(pl.exclude("line").is_not_null())
        return rows.filter(is_filled) if rows["0"].has_nulls() else rows

    def _split(self, text: str) -> pl.DataFrame:
        is_in_quotes = '"' in text and text.count('"') % 2
        while is_in_quotes and (more := next(self._blocks, b"")):
            text += plain_text(more, self._line)
            is_in_quotes = not more.count(b'"') % 2
        if self.width > 10:  # short rows below a long one take as much room as it does
            n_cells = self.width * text.count("\n")
            if self.width > MAX_COLUMNS or n_cells > 50 * len(text) + 10**6:
                raise InputError(f"a row has {self.width:,} cells, which is far too many")
            require_memory(24 * n_cells, "reading it")
        end = "" if text.endswith("\n") else "\n"
        text = f"\n{text}{end}"  # polars would unzip text that begins as "x^2" does
        self._data = text.encode() if self.is_clean else self._tidy(text)
        try:
            return self._cells(self._data)
        except InputError:
            self._data, self.has_bare_quotes = self._quoted_again(self._data), True
            return self._cells(self._data)

    def _quoted_again(self, data: bytes) -> bytes:
        """Put quotes round cells that hold bare ones, as in 5" tall, which polars can't read."""
        end = b"[%b\n]" % self.separator.encode()
        text = b"[^%b\n]" % self.separator.encode()
        whole = b'"(?:[^"]|"")*+"(?=%b)' % end
        bare = b'(?:(?!")%b+?|"(?:(?!")%b)*)"%b*' % (text, text, text)
        return re.sub(
            b"(?<=%b)(?:%b|(%b))" % (end, whole, bare),
            lambda cell: b'"%b"' % cell[1].replace(b'"', b'""') if cell[1] else cell[0],
            data,
        )

    def _cells(self, data: bytes) -> pl.DataFrame:
        try:
            return pl.read_csv(
                data,
                has_header=False,
                separator=self.separator,
                schema={str(place): pl.String for place in range(self.width + 1)},
                missing_columns="insert",
                extra_columns="ignore",
                truncate_ragged_lines=True,
            )[1:]
        except pl.exceptions.ComputeError:
            lines = enumerate(data.split(b"\n"), self._line - 1)
            odd = next((f" in line {n}" for n, line in lines if line.count(b'"') % 2), "")
            raise InputError(f"there is a stray quote{odd}. Quote only whole cells") from None

    def _tidy(self, text: str) -> bytes:
        """The same lines without comments or spare blanks, and with weights in place of dicts."""
        mark, line = self.separator, pl.col("line").str.strip_chars(" ")
        text = text.replace("\t", " ") if mark == " " else text
        data = (text.replace(" {}\n", "\n") if self.has_dicts else text).encode()
        has_spare = b" " in data and _has_spare_blank(np.frombuffer(data, np.uint8), ord(mark))
        lacks_tabs = mark == "\t" and b" " in data and self._is_numeric and self.width > 1
        lacks_tabs = lacks_tabs and data.count(b"\t") < (self.width - 1) * (data.count(b"\n") - 1)
        if not (has_spare or lacks_tabs or any(code in data for code in b"#%{")):  # tidying is slow
            return data
        # Among named nodes, #cats may be one of them.
        is_comment = line.str.contains("^" + (_COMMENT if self._is_numeric else _SPACED_COMMENT))
        if self._is_numeric or mark == " ":  # a remark may end the line
            line = line.str.replace_all(r'("[^"]*")|\s#(?:\s.*)?$', "$1")
        line = line.str.replace(f"([{mark}]) *{_DICT}", "$1$2")
        padding = " ( )+" if mark == " " else f" +([{mark}]) *|([{mark}]) +"
        line = line.str.replace_all(f'("[^"]*")|{padding}', "$1$2$3")
        if lacks_tabs:  # in a row of numbers, a space stands for a tab that is missing
            is_row = line.str.contains(rf"^[\d.]+(\s+[\d.]+){{{self.width - 1}}}$")
            line = pl.when(is_row).then(line.str.replace_all(" +", "\t")).otherwise(line)
        lines = pl.read_lines(data).select(pl.when(~is_comment).then(line)).to_series()
        return (lines.fill_null("").str.join("\n").item() + "\n").encode()


def trimmed(cells: list[str]) -> Row:
    row = [(cell or "").strip() for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row


@kernel(checked=False)
def _has_spare_blank(codes: np.ndarray, mark: int) -> bool:
    found, separator, blank = False, np.uint8(mark), np.uint8(ord(" "))
    for place in range(len(codes) - 1):
        one, other = codes[place], codes[place + 1]
        may_follow = (separator != blank) & ((other < blank) | (other == separator))
        found |= ((one <= blank) | (one == separator)) & ((other == blank) | may_follow)
    return found


def _separator(text: str) -> str:
    """Find the only mark that each row has equally often, or the first that ten rows running hold.

    Without one it is the space, which stands for any blanks.
    """
    if re.fullmatch(r"[-+.\de\s]*", text):  # numbers, maybe lined up
        return " " if " " in text else "\t"
    whole = re.sub(r'"[^"]*+"', "", text)
    text = re.sub(_WITHIN_CELLS, r"\1", whole)
    counts = {m: {row.rstrip(m).count(m) for row in whole.split("\n")} for m in "\t;,|"}
    even = [mark for mark, found in counts.items() if len(found) == 1 and found != {0}]
    if len(even) == 1 and even[0] in text.partition("\n")[0]:
        return even[0]
    lines = [line for line in text.split("\n") if re.search("[\t;,| ]", line)]  # of several cells
    run = min(10, len(lines) // 2 + 1)
    runs = (lines[start : start + run] for start in range(len(lines) - run + 1))
    return next((m for rows in runs for m in "\t;,|" if all(m in row for row in rows)), " ")
