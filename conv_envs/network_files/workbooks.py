"""Excel workbooks, whose one table is read like any other."""

import io
from collections.abc import Sequence

import fastexcel
import polars as pl

from conv_envs.network_files.headers import known_pairs, plain
from conv_envs.network_files.listing import listed
from conv_envs.network_files.source import damage_reported
from conv_envs.network_files.table import TextTable
from conv_envs.validation import InputError


def sheet_table(data: bytes, keys: Sequence[str] = ()) -> TextTable:
    """Read the only sheet that has cells, or else the only one with edges or one of the `keys`."""
    with damage_reported("workbook"):
        book = fastexcel.read_excel(data)
        sheets = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
        }
    filled = [name for name, sheet in sheets.items() if not sheet.is_empty()]
    fitting = [name for name in filled if len(filled) == 1 or _fits(sheets[name], keys)]
    if len(fitting) != 1:
        header = f"a column named {keys[0]}" if keys else "a header such as source and target"
        raise InputError(
            f"the workbook's sheets with cells are {listed(filled) or 'none'}, and exactly one "
            f"should have {header}. Save the table alone, or pass it as a data frame"
        )
    # Excel keeps a clock time as a time of the day before its calendar begins.
    cells = sheets[fitting[0]].select(pl.all().str.strip_prefix("1899-12-31 "))
    return TextTable(io.BytesIO(cells.write_csv(include_header=False).encode()), is_clean=True)


def _fits(sheet: pl.DataFrame, keys: Sequence[str]) -> bool:
    rows = [[cell or "" for cell in row] for row in sheet.head(10).rows()]
    if {*keys} <= {"id"} and any(map(known_pairs, rows)):  # edges may have ids too
        return not keys
    return any({*plain(keys)} & {*plain(row)} for row in rows)
