"""Delimited text as rows of cells."""

import codecs
import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from conv_envs.network_files.source import plain_text
from conv_envs.validation import InputError, require_memory

MAX_LINE = 2**22  # bytes
MAX_COLUMNS = 50_000

_COMMENT = r"(%|#[A-Z]*([^A-Z/!?]|$))"  # but not Excel's #N/A or #REF!
_SPACED_COMMENT = r"[#%](\s|[#%]|$)"
_PREAMBLE = re.compile(rf"(?m)(?:[ \t]*+(?:(?={_COMMENT}).*+|sep=.)?\n)*+".encode())
_QUOTED = r'("[^"]*")'
_DICT = r"""\{(?:(?:['"].*)?'weight': (?:np\.\w+\()?([^,})]*).*|['"].*)?\}$"""  # networkx's
_ENCLOSED = r'"[^"]*+"|\([^()]*+\)|\{.*| # .*'  # quotes, brackets and remarks
_WITHIN_CELLS = r"""(?x)
    (?<=,)\t | (?<=,)[^ ,;\t]+,.*              # as in "Ann,<tab>Bo" and "Ann,Bo,red;blue"
    | ^\d+[ ]\d+\s.* | ^(\w+[ ]){2}\d+,\d+$    # as in "1 2 red,blue" and "Ann Bo 0,5"
    | ^\w+\|\w+[ ]\w+\|\w+$                    # as in "gi|1 gi|2"
"""

Row = list[str]


class Table:
    """`head` has the first rows, without empty cells at their ends, and `lines` their numbers."""

    def __init__(self, data: bytes) -> None:
        data = plain_text(data)
        _check_line_lengths(data)
        top = _PREAMBLE.match(data)[0]  # type: ignore[index]
        self.comments = [line.strip() for line in top.decode().split("\n") if line.strip()][-100:]
        first = data[len(top) : len(top) + MAX_LINE].decode(errors="ignore").split("\n", 50)[:50]
        sample = [x.strip(" ") for x in first if x.strip() and not re.match(_SPACED_COMMENT, x)]
        self.separator = _separator(sample)
        self.has_dicts = any(re.search(_DICT, line[-1000:]) for line in sample)
        self.data = data.replace(b"\t", b" ") if self.separator == " " else data
        if self.has_dicts:  # far quicker than tidying the empty ones away
            self.data = top + self.data[len(top) :].replace(b" {}\n", b"\n")
        self.is_plain = _is_plain(self.data, len(top), self.separator)
        if not self.is_plain:
            self.data = top + _tidy(self.data[len(top) :], self.separator, sample)
        self.width = max((len(re.split(f"[\t{self.separator}]", x)) for x in sample), default=1)
        rows = self.collect(self.rows(top.count(b"\n") + 1).head(20 + 3_000 // self.width))
        head = {line: row for line, *cells in rows.iter_rows() if (row := _trimmed(cells))}
        if not head:
            raise InputError("there are no edges, only comments or nothing")
        self.lines, self.head = list(head), list(head.values())
        self.width = max(map(len, self.head))
        # A spreadsheet's title stands alone in its row.
        self.titles = next((i for i, row in enumerate(self.head) if sum(map(bool, row)) > 1), 0)

    def rows(self, first_line: int, integers: Sequence[int] = ()) -> pl.LazyFrame:
        """The rows from that line on: their "line", columns "0", "1"... and a spare."""
        if self.width > 10:  # short rows below a long one take as much room as it does
            n_cells = self.width * self.data.count(b"\n")
            if self.width > MAX_COLUMNS or n_cells > 50 * len(self.data) + 10**6:
                raise InputError(f"a row has {self.width:,} cells, which is far too many")
            require_memory(24 * n_cells, "reading it")
        kinds = [pl.Int32 if i in integers else pl.String for i in range(self.width + 1)]
        rows = pl.scan_csv(
            # polars would try to unzip text that begins as zlib's data does, such as "x^2".
            codecs.BOM_UTF8 + self.data if self.data.startswith(b"x") else self.data,
            has_header=False,
            separator=self.separator,
            schema={str(place): kind for place, kind in enumerate(kinds)},
            skip_lines=first_line - 1,
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
            raise_if_empty=False,
        )
        is_filled = pl.any_horizontal(pl.exclude("line").is_not_null())
        return rows.with_row_index("line", first_line).filter(is_filled)

    def collect(self, rows: pl.LazyFrame) -> pl.DataFrame:
        try:
            return rows.collect(engine="streaming")
        except pl.exceptions.ComputeError:
            lines = enumerate(self.data.split(b"\n"), 1)
            odd = next((f" in line {n}" for n, line in lines if line.count(b'"') % 2), "")
            raise InputError(f"there is a stray quote{odd}. Quote only whole cells") from None

    def commented_rows(self) -> list[Row]:
        """The comments at the top as rows of cells, last first, in case one names the columns."""
        texts = [comment.lstrip("#% \t") for comment in reversed(self.comments)]
        return [_trimmed(re.split(r"[\t,;|]", text)) for text in texts] + [t.split() for t in texts]


def _trimmed(cells: list[str]) -> Row:
    row = [(cell or "").strip() for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row


def _separator(lines: list[str]) -> str:
    """The mark that most lines hold outside quotes, brackets and remarks, or else the space."""
    if all(re.fullmatch(r"[-+.\de\s]*", line) for line in lines):  # numbers, maybe lined up
        return " " if any(" " in line for line in lines) else "\t"
    lines = [re.sub(_ENCLOSED, "", line) for line in lines]
    outside = "".join(re.sub(_WITHIN_CELLS, "", line) for line in lines)
    counts = {mark: sum(mark in x for x in lines) if mark in outside else 0 for mark in "\t;,|"}
    mark = max(counts, key=counts.__getitem__)
    return mark if 2 * counts[mark] >= len(lines) else " "


def _is_plain(data: bytes, start: int, separator: str) -> bool:
    """Whether there are no comments or dicts, and no cell is padded, as " 7", 007 and +7 are.

    Such text needs no tidying, which takes several times longer than reading.
    """
    text = np.frombuffer(data, np.uint8)
    for place in range(max(start - 1, 0), len(text), 2**17):  # blocks that fit the cache
        block = text[place : place + 2**17 + 2]
        is_edge, is_space = (block == ord(separator)) | (block == ord("\n")), block == ord(" ")
        is_spaced = is_edge[:-1] & is_space[1:] | is_space[:-1] & is_edge[1:]
        is_zero_first = (block[1:-1] == ord("0")) & (block[2:] - ord("0") < 10)
        if is_spaced.any() or ((is_edge | (block == ord('"')))[:-2] & is_zero_first).any():
            return False
    return b" " not in (data[:1], data[-1:]) and all(data.find(m, start) < 0 for m in b"#%{+")


def _tidy(data: bytes, separator: str, sample: list[str]) -> bytes:
    """The same lines without comments or spare spaces, and with weights in place of dicts."""
    line = pl.col("line").str.strip_chars(" ")
    # Among named nodes, #cats may be one of them.
    is_numeric = 2 * sum(row[0].isdigit() for row in sample) >= len(sample)
    is_comment = line.str.contains("^" + (_COMMENT if is_numeric else _SPACED_COMMENT))
    if is_numeric or separator == " ":  # a remark may end the line
        line = line.str.replace_all(rf"{_QUOTED}|\s#(?:\s.*)?$", "$1")
    line = line.str.replace(f"([{separator}]) *{_DICT}", "$1$2")
    padding = " ( )+" if separator == " " else f" +([{separator}]) *|([{separator}]) +"
    line = line.str.replace_all(f"{_QUOTED}|{padding}", "$1$2$3")
    lines = pl.read_lines(b"\n" + data)[1:].select(pl.when(~is_comment).then(line))
    return lines.to_series().fill_null("").str.join("\n").item().encode()


def _check_line_lengths(data: bytes) -> None:
    start = 0
    while start + MAX_LINE < len(data):
        if not (start := data.rfind(b"\n", start, start + MAX_LINE) + 1):
            raise InputError(f"a line is over the limit of {MAX_LINE:,} bytes")
