"""What the text in a table's cell looks like."""

import re
from collections.abc import Iterable
from typing import Literal

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "."}

NUMBER = r"[-+]?(?:[0-9]++(?:[.,][0-9]*+)?|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"
_NUMBER = re.compile(NUMBER)
_TIME = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}([ T].*)?|\d\d?:\d\d(:[\d.]+)?( ?[AP]M)?")

Kind = Literal["whole", "fraction", "time", "text"]


def number(cell: str) -> float | None:
    """The cell's value, with a decimal point or comma, or None if it is no number."""
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def kind_of(cells: Iterable[str]) -> Kind:
    """The narrowest kind that fits all the cells, missing values aside."""
    kind: Kind = "whole"
    for cell in set(cells):
        if cell.isdecimal() or cell.lower() in MISSING:
            continue
        if (value := number(cell)) is None:
            if not _TIME.fullmatch(cell):
                return "text"
            kind = "time"
        elif kind == "whole" and not value.is_integer():
            kind = "fraction"
    return kind


def counts_up(cells: Iterable[str]) -> bool:
    """Whether the cells read 0, 1, 2... or 1, 2, 3..., as row numbers do."""
    found = list(cells)
    return len(found) > 1 and any(
        found == [str(first + i) for i in range(len(found))] for first in (0, 1)
    )
