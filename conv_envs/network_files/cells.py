"""The value that a cell's text stands for."""

import re

import numpy as np
import polars as pl

MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "."]

_NUMBER = re.compile(r"[-+]?(?:[0-9]++(?:[.,][0-9]*+)?|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")


def number(cell: str) -> float | None:
    """The cell's value, with a decimal point or comma, or None if it is no number."""
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def is_word(cell: str) -> bool:
    return number(cell) is None and cell.lower() not in MISSING


def counts_up(cells: list[str], first: int) -> bool:
    return cells == [str(first + place) for place in range(len(cells))]


def numbers(cells: pl.Series) -> pl.Series:
    """The same for a column, where TRUE is 1. A missing value is NaN, and other text is null."""
    values = cells.cast(pl.Float64, strict=False)
    if not values.has_nulls():
        return values
    others = values.is_null().arg_true()
    words = cells.gather(others).fill_null("").str.strip_chars().str.to_lowercase()
    words = words.replace(dict.fromkeys(MISSING, "nan") | {"true": "1", "false": "0"})
    # A comma is a decimal point, unless points are in use too or it may always mark thousands.
    commas = words.filter(words.str.contains(","))
    may_be_thousands = commas.str.contains(r"^-?[1-9]\d?\d?,\d{3}$").all()
    if not may_be_thousands and not cells.str.contains(r"\.\d").any():
        words = words.str.replace(",", ".")
    return values.scatter(others, words.cast(pl.Float64, strict=False))


def plain_length(cells: pl.Series) -> int:
    """The bytes in these texts, or in these whole numbers if they are written as bare digits."""
    if cells.dtype == pl.String:
        return int(cells.str.len_bytes().sum())
    values = cells.to_numpy()
    powers = range(1, len(str(values.max(initial=0))))
    return len(values) + sum(int(np.count_nonzero(values >= 10**power)) for power in powers)


def typed(text: str) -> str | int | float:
    """A number if the text is plainly one. A code such as 007 stays text."""
    if re.fullmatch(r"0|-?[1-9][0-9]{0,18}", text):
        return int(text)
    return float(text) if _NUMBER.fullmatch(text) and re.fullmatch("[^,]*[.eE].*", text) else text
