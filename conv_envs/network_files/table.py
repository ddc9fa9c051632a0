"""Delimited text as rows of cells."""

import codecs
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from conv_envs.network_files.tidying import tidied
from conv_envs.validation import InputError, require_memory

MAX_COLUMNS = 50_000
_HEAD_ROWS = 1_000

Row = list[str]


class Table:
    """`head` has the first rows, without empty cells at their ends, and `lines` their numbers."""

    def __init__(self, data: bytes) -> None:
        self.text = tidied(data)
        self.comments = [line.strip() for line in self.text.preamble if line.strip()][-100:]
        self.width = self.text.width
        head = self.read(len(self.text.preamble), max(20, min(_HEAD_ROWS, 10**5 // self.width)))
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
            lines = enumerate(self.text.data.split(b"\n")[after:], after + 1)
            odd = next((f" in line {n}" for n, line in lines if line.count(b'"') % 2), "")
            raise InputError(
                f"there is a stray quote{odd}. Quote whole cells, and double any quote inside"
            ) from None

    def read_numbers(self, after: int, kinds: Mapping[int, Any]) -> pl.DataFrame | None:
        """The same but quicker, if these columns hold only plain numbers of these kinds."""
        if self.text.has_padded_numbers:
            return None
        types = [kinds.get(place, pl.String) for place in range(max(self.width, self.text.width))]
        try:
            return self._read(types, after, None, is_strict=True)
        except pl.exceptions.PolarsError:
            return None

    def _read(
        self, types: Sequence[Any], after: int, n_rows: int | None, is_strict: bool
    ) -> pl.DataFrame:
        data, n_lines = self.text.data, self.text.n_lines
        cells = len(types) * min(n_lines, n_rows or n_lines)
        if len(types) > MAX_COLUMNS or cells > 50 * len(data) + 10**6:
            raise InputError(f"a row has {self.width:,} cells, which is far too many")
        require_memory(24 * cells, "reading it")
        frame = pl.read_csv(
            # polars would try to unzip text that begins as zlib's data does, such as "x^2".
            codecs.BOM_UTF8 + data if data.startswith(b"x") else data,
            has_header=False,
            separator=self.text.separator,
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
    def commented_names(self) -> list[Row]:
        """The last comments as rows of cells, in case they name the columns."""
        texts = [comment.lstrip("#% \t") for comment in reversed(self.comments)]
        splits = (text.split(self.text.separator) for text in texts)
        return [_trimmed(row) for row in splits] + [re.split(r"[\s,]+", text) for text in texts]


def _trimmed(cells: Iterable[str | None]) -> Row:
    row = [(cell or "").strip() for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row
