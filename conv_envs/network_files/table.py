"""Delimited text as rows of cells. polars splits it, once comments and padding are gone."""

import codecs
import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import polars as pl

from conv_envs.jit import unchecked
from conv_envs.network_files.source import check_text
from conv_envs.validation import InputError, require_memory

MAX_LINE = 2**22  # bytes
MAX_COLUMNS = 50_000
_HEAD_ROWS = 1_000

Row = list[str]

_PREAMBLE = re.compile(rb"(?:[ \t]*+(?:[#%].*+|sep=.*+|\r)?\n)*+")
_QUOTED = r'("[^"]*")'
_REMARK = r"\s#(?:\s.*)?$"
_DICT = r"""\{(?:(?:['"].*)?'weight': (?:np\.\w+\()?([^,})]*).*|['"].*)?\}$"""  # networkx's
_LF, _CR, _SPACE, _QUOTE, _HASH, _PERCENT, _PLUS, _ZERO, _NINE, _BRACE = b'\n\r "#%+09{'


class Table:
    """`head` has the first rows, without empty cells at their ends, and `lines` their numbers."""

    def __init__(self, data: bytes) -> None:
        check_text(data)
        if b"\r" in data and _has_lone_cr(np.frombuffer(data, np.uint8)):
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        _check_line_lengths(data)
        above = _PREAMBLE.match(data)[0]  # type: ignore[index]
        self.comments = [line.strip() for line in above.decode().split("\n") if line.strip()][-100:]
        start = len(above)
        sample = _sample(data[start : start + MAX_LINE])
        self.separator = _separator(sample)
        self.has_dicts = any(line.endswith("{}") for line in sample)
        if self.separator == " " and b"\t" in data:
            data = data.translate(bytes.maketrans(b"\t", b" "))
        text, mark = np.frombuffer(data, np.uint8)[start:], np.uint8(ord(self.separator))
        self.n_lines, is_untidy, self._has_padded_numbers = _survey(text, mark)
        if is_untidy:
            data = above + _tidy(data[start:], self.separator, sample)
        # polars would try to unzip text that begins like zlib's header, such as "x^2".
        self._data = codecs.BOM_UTF8 + data if data.startswith(b"x") else data
        self.width = self._typed_width = 1 + max(line.count(self.separator) for line in sample)
        head = self.read(above.count(b"\n"), max(20, min(_HEAD_ROWS, 10**5 // self.width)))
        rows = {line: row for line, *cells in head.iter_rows() if (row := _trimmed(cells))}
        if not rows:
            raise InputError("there are no edges, only empty cells")
        self.lines, self.head = list(rows), list(rows.values())
        self.width = max(map(len, self.head))
        # A spreadsheet's title stands alone in its row.
        self.titles = next((i for i, row in enumerate(self.head) if sum(map(bool, row)) > 1), 0)

    def read(self, after: int, n_rows: int | None = None) -> pl.DataFrame:
        """The rows below line `after` as text: their "line", columns "0", "1"... and a spare."""
        try:
            return self._read([pl.String] * (self.width + 1), after, n_rows, is_strict=False)
        except pl.exceptions.ComputeError:
            lines = enumerate(self._data.split(b"\n")[after:], after + 1)
            odd = next((f" in line {n}" for n, line in lines if line.count(b'"') % 2), "")
            raise InputError(
                f"there is a stray quote{odd}. Quote whole cells, and double any quote inside"
            ) from None

    def read_integers(self, after: int, places: Collection[int]) -> pl.DataFrame | None:
        """The same but quicker, if all cells in these places are whole numbers, plainly written."""
        if self._has_padded_numbers:
            return None
        width = max(self.width, self._typed_width)
        types = [pl.Int32 if place in places else pl.String for place in range(width)]
        try:
            return self._read(types, after, None, is_strict=True)
        except pl.exceptions.PolarsError:
            return None

    def _read(
        self, types: Sequence[Any], after: int, n_rows: int | None, is_strict: bool
    ) -> pl.DataFrame:
        cells = len(types) * min(self.n_lines, n_rows or self.n_lines)
        if len(types) > MAX_COLUMNS or cells > 50 * len(self._data) + 10**6:
            raise InputError(f"a row has {self.width:,} cells, which is far too many")
        require_memory(24 * cells, "reading it")
        frame = pl.read_csv(
            self._data,
            has_header=False,
            separator=self.separator,
            schema={str(place): type_ for place, type_ in enumerate(types)},
            skip_lines=after,
            n_rows=n_rows,
            missing_columns="insert",
            extra_columns="raise" if is_strict else "ignore",
            truncate_ragged_lines=not is_strict,
        ).with_row_index("line", after + 1)
        is_filled = pl.any_horizontal(pl.exclude("line").is_not_null())
        return frame.filter(is_filled) if frame["0"].has_nulls() else frame

    @property
    def n_separators(self) -> int:
        return self._data.count(self.separator.encode())

    @property
    def commented_names(self) -> list[Row]:
        """The last comments as rows of cells, in case they name the columns."""
        texts = [comment.lstrip("#% \t") for comment in reversed(self.comments)]
        splits = (text.split(self.separator) for text in texts)
        return [_trimmed(row) for row in splits] + [re.split(r"[\s,]+", text) for text in texts]


def _trimmed(cells: Collection[str | None]) -> Row:
    row = [(cell or "").strip() for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row


def _sample(data: bytes) -> list[str]:
    """The first lines, with whatever is quoted or follows the cells blanked out."""
    lines = (line.decode(errors="ignore").strip("\r") for line in data.split(b"\n", 50)[:50])
    lines = (re.sub(_QUOTED, "_", line) for line in lines if not re.match(r" *[#%]\W", line + " "))
    lines = (re.sub(r"""\{('.*|_.*)?\}$""", "{}", line).split(" # ")[0] for line in lines)
    if sample := [line for line in lines if line.strip()]:
        return sample
    raise InputError("there are no edges, only comments or nothing")


def _separator(lines: list[str]) -> str:
    """The mark that most lines hold, unless it only occurs inside cells that blanks divide."""
    lines = [line.strip(" ") for line in lines]
    if all(re.fullmatch(r"[-+.\de\s]*", line) for line in lines):
        return " " if any(" " in line or "\t\t" in line[:-2] for line in lines) else "\t"
    for mark in sorted("\t;,|", key=lambda mark: not all(mark in line for line in lines)):
        inside = rf"[^\s{mark}]+[{mark}][^\s{mark}]+"
        spaced = rf"{inside} {inside}( \S+)?|[^\s{mark}]+ \S+ -?\d+,\d+|\d+ \d+[ \t].*"
        if mark in "\t;":  # or that commas divide
            spaced += rf"|[^{mark}]*(,{mark}|,[^ {mark}]+,).*"
        is_common = 2 * sum(mark in line.rstrip() for line in lines) >= len(lines)
        if is_common and not all(re.fullmatch(spaced, line) for line in lines):
            return mark
    return " "


@unchecked
def _has_lone_cr(text: np.ndarray) -> bool:
    found = False
    for place in range(len(text) - 1):
        found |= (text[place] == _CR) & (text[place + 1] != _LF)
    return found


@unchecked
def _survey(text: np.ndarray, mark: np.uint8) -> tuple[int, bool, bool]:
    """The number of lines, whether to tidy them, and whether any cell is like 07 or +7.

    The loop has no branches, so it runs in vectors, many times faster than tidying does.
    """
    lines = np.uint32(1)
    is_untidy = (text[0] == _SPACE) | (text[-1] == _SPACE)
    is_padded = (text[0] == _PLUS) | (len(text) > 1 and text[0] == _ZERO <= text[1] <= _NINE)
    for place in range(len(text) - 2):
        a, b, c = text[place], text[place + 1], text[place + 2]
        opens, is_comment = (a == mark) | (a == _LF), (b == _HASH) | (b == _PERCENT)
        lines = np.uint32(lines + (a == _LF))
        is_untidy |= opens & ((b == _SPACE) | (b == _BRACE)) | (a == _SPACE) & (b == mark)
        is_untidy |= ((a == _LF) | (a == _SPACE)) & is_comment | (b == _LF) & (c == _HASH)
        is_untidy |= (b == _SPACE) & ((c == _LF) | (c == _CR)) & (mark != _SPACE)
        is_zero_first = (b == _ZERO) & (c >= _ZERO) & (c <= _NINE)
        is_padded |= (opens | (a <= _QUOTE)) & (is_zero_first | (b == _PLUS))
    return int(lines), is_untidy, is_padded


def _tidy(data: bytes, separator: str, sample: list[str]) -> bytes:
    """The same lines without comments or padding, and with only the weight of networkx's dicts."""
    is_numeric = 2 * sum(line.lstrip()[0].isdigit() for line in sample) > len(sample)
    line = pl.col("line").str.strip_chars(" ")
    is_comment = line.str.contains("^[#%]" if is_numeric else r"^[#%]([\s#%]|$)")
    is_comment &= ~line.str.contains("^#(N/A|[A-Z/0]+[!?])")  # Excel's errors
    if b"#" in data and (is_numeric or separator == " "):
        line = line.str.replace_all(f"{_QUOTED}|{_REMARK}", "$1")
    if b"{" in data:
        line = line.str.replace(f"([{separator}]) *{_DICT}", "$1$2")
    padding = " ( )+" if separator == " " else f" +([{separator}]) *|([{separator}]) +"
    line = line.str.replace_all(f"{_QUOTED}|{padding}", "$1$2$3")
    lines = pl.read_lines(b"\n" + data)[1:].select(pl.when(~is_comment).then(line))
    return lines.to_series().fill_null("").str.join("\n").item().encode()


def _check_line_lengths(data: bytes) -> None:
    start = 0
    while start + MAX_LINE < len(data):
        if (end := data.rfind(b"\n", start, start + MAX_LINE)) < 0:
            line = data.count(b"\n", 0, start) + 1
            raise InputError(f"line {line} is over the limit of {MAX_LINE:,} bytes")
        start = end + 1
