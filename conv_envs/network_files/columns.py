"""Which two columns of an edge list hold the node ids."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from numbers import Integral

from conv_envs.network_files.cells import MISSING, counts_up, kind_of, number
from conv_envs.network_files.headers import is_measure, named_pairs, names_chooser
from conv_envs.network_files.report import listed
from conv_envs.network_files.table import Row
from conv_envs.validation import InputError, unknown

Columns = tuple[str, str]
Pair = tuple[int, int]

_MAX_COMPARED = 12  # columns


def check_columns(columns: Sequence[str | int] | None) -> Columns | None:
    if columns is None:
        return None
    given = columns.split(",") if isinstance(columns, str) else columns
    if (
        not isinstance(given, Sequence)
        or len(given) != 2
        or any(isinstance(item, bool) or not isinstance(item, str | Integral) for item in given)
    ):
        raise InputError(f"--columns should be two names, or numbers from 1 (got {columns!r:.80})")
    return str(given[0]).strip(), str(given[1]).strip()


def find_columns(columns: Columns, names: Row, width: int) -> Pair:
    """The places of the columns that the user chose. Digits always count places."""
    folded = [name.casefold() for name in names]
    places = []
    for column in columns:
        if re.fullmatch(r"-?[0-9]{1,9}", column):
            if not 1 <= int(column) <= width:
                raise InputError(f"--columns counts from 1 to {width} here (got {column})")
            places.append(int(column) - 1)
        elif not names:
            raise InputError(
                f"no header names {column!r}: give --columns numbers from 1 to {width}"
            )
        elif names.count(column) == 1:
            places.append(names.index(column))
        elif folded.count(column.casefold()) == 1:
            places.append(folded.index(column.casefold()))
        elif column.casefold() in folded:
            raise InputError(f"several columns are named {column!r}: give --columns numbers")
        else:
            raise unknown(
                "--columns name",
                column,
                (" ".join(name[:40].split()) for name in names[:30] if name),
            )
    if places[0] == places[1]:
        raise InputError(f"--columns should be two different columns (got {', '.join(columns)})")
    return places[0], places[1]


class _Column:
    def __init__(self, rows: Sequence[Row], place: int) -> None:
        self.cells = [row[place] if place < len(row) else "" for row in rows]
        self.counts = Counter(filter(None, self.cells))
        self.kind = kind_of(self.counts)
        self.may_be_ids = self.kind in ("whole", "text") and bool(self.counts)

    @cached_property
    def values(self) -> list[float]:
        return [number(cell) or 0 for cell in self.cells]

    def rises(self) -> bool:
        """Whether it is sorted, as times, layers and row numbers are."""
        if self.kind == "text":
            return False
        return self.kind == "time" or self.values == sorted(self.values)

    def numbers_rows(self) -> bool:
        """Whether it grows with every row, as an index or a step does."""
        is_long = len(self.counts) == len(self.cells) >= 4
        return counts_up(self.cells) or (is_long and self.rises())

    def walks_to(self, other: "_Column") -> bool:
        """Whether each row ends where the next begins, as along a path or a ring."""
        return (
            len(self.cells) > 1
            and self.cells[1:] == other.cells[:-1]
            and other.values[-1] <= 2 * self.values[-1] - self.values[-2]
        )


class _Match:
    """How much two columns look like the two ends of edges."""

    def __init__(self, one: _Column, other: _Column) -> None:
        shared = one.counts.keys() & other.counts.keys()
        sizes = len(one.counts), len(other.counts)
        self.loops = sum(a == b != "" for a, b in zip(one.cells, other.cells, strict=True))
        self.overlap = len(shared) / max(1, sum(sizes) - len(shared))
        self.is_plausible = (
            one.may_be_ids
            and other.may_be_ids
            and 10 * min(sizes) >= max(sizes)
            and 4 * self.loops <= len(one.cells)
        )
        # Unrelated columns agree now and then by chance; the two ends of an edge don't.
        by_chance = sum(one.counts[cell] * other.counts[cell] for cell in shared) / len(one.cells)
        self.shuns_loops = self.loops == 0 and by_chance >= 5


def guess_columns(names: Row, head: Sequence[Row], sample: Sequence[Row], width: int) -> Pair:
    """The id columns by their names or else their values, unless that leaves a doubt."""
    named = named_pairs(
        ["" if _Column(head, p).kind == "time" else name for p, name in enumerate(names[:100])]
    )
    if len(named) == 1 and not _is_positional(names, named[0]):
        _check_survey(names, sample, width, named[0])
        return named[0]
    if [name.lower() for name in names[:2]] in (["id", "label"], ["id", "name"]) and not named:
        raise InputError("this looks like a table of nodes. Give the table of edges, or --columns")
    places = [p for p in range(width) if p >= len(names) or not is_measure(names[p])]
    if len(places) < 2 or (len(named) > 1 and not _is_positional(names, named[0])):
        raise _doubt(names, width, named[0] if named else None)
    places = places[:_MAX_COMPARED]
    columns = [_Column(sample, p) for p in places]
    first, second = (_Column(head, p) for p in places[:2])
    is_numbered = first.numbers_rows() and not first.walks_to(second)
    (one, other), is_sure = _by_values(columns, is_numbered)
    pair = places[one], places[other]
    _check_survey(names, sample, width, named[0] if named and named[0][0] else pair)
    if one == 0 and _may_count_rows(columns, is_numbered):
        cause = f"column {places[0] + 1} counts up, as a row number or a step does, so "
        raise _doubt(names, width, (places[1], places[2]), cause)
    if not is_sure:
        raise _doubt(names, width, pair)
    return pair


def _may_count_rows(columns: list[_Column], is_numbered: bool) -> bool:
    """Whether the first column may be no node, since the ids could follow it."""
    first, second, *others = columns
    if not any(c.may_be_ids and c.kind == second.kind and set(c.counts) != {"1"} for c in others):
        return False
    if is_numbered or len(first.cells) < 4 or len(first.counts) < 2 or not first.rises():
        return is_numbered
    # Steps may repeat, as sorted ids do. But sorted edges tend to be in order within a source too,
    # and their sources, rather than their weights, reach as far as their targets.
    pairs = list(zip(first.values, second.values, strict=True))
    last, top, third = (max(column.values) for column in columns[:3])
    is_odd = pairs != sorted(pairs) or abs(top - last) > 2 * abs(top - third) + 2
    after = _Match(second, others[0])
    return is_odd and top / 2 < third < 3 * top and after.is_plausible and not after.loops


def _check_survey(names: Row, rows: Sequence[Row], width: int, pair: Pair) -> None:
    """A row such as name, friend1, friend2 holds more than one edge."""
    if named_pairs(names, weak=False):
        return
    one, other = (_Column(rows, place) for place in pair)
    ids = {cell for cell in one.counts | other.counts if cell.lower() not in MISSING}
    for place in range(min(width, _MAX_COMPARED)):
        if place in pair or (place < len(names) and is_measure(names[place])):
            continue
        third = _Column(rows, place)
        rest = {
            c for c, *ends in zip(third.cells, one.cells, other.cells, strict=True) if c not in ends
        }
        holds_ids = third.kind == "text" and 4 * len(rest & ids) > len(rest)
        if holds_ids or (
            place < pair[0] < pair[1] < len(names)
            and third.kind == one.kind
            and names_chooser(names[place], names[pair[0]], names[pair[1]])
        ):
            raise InputError(
                "more than two columns seem to hold nodes, as in a survey that lists each "
                "person's friends. Save one edge a row, or keep just two columns with --columns"
            )


def _is_positional(names: Row, pair: Pair) -> bool:
    """Names such as V1, V2, V3 only number the columns."""
    stem = names[pair[0]].rstrip("0123456789")
    return sum(name.rstrip("0123456789") == stem for name in names) > 2 or (
        len(names[pair[0]]) == 1 and names[pair[0]] not in "iu" and len(names) > 2
    )


def _by_values(columns: list[_Column], is_numbered: bool) -> tuple[Pair, bool]:
    """The likeliest pair, and whether it is beyond doubt. The first two get the benefit of it."""
    first, second, *others = columns
    matches = {
        (i, j): _Match(columns[i], columns[j])
        for i, j in itertools.combinations(range(len(columns)), 2)
    }
    usual = matches.pop((0, 1))
    are_ids = usual.overlap > 0 or (first.may_be_ids and second.may_be_ids)
    if not others:
        return (0, 1), are_ids
    rivals = [
        pair
        for pair, match in matches.items()
        if match.is_plausible
        and (
            match.overlap > 2 * usual.overlap
            or (match.shuns_loops and usual.loops > 0 and 2 * match.overlap > usual.overlap)
        )
    ]
    # Row numbers, layers and early times overlap with ids too, so a smaller lead will do here.
    after = matches[1, 2]
    needed = usual.overlap * (0.5 if is_numbered or usual.loops else 1)
    if len(first.cells) > 200 and not is_numbered:  # in a sample, slight overlaps are noise
        needed = max(needed, 0.25)
    if after.is_plausible and not after.loops and after.overlap > needed:
        rivals.append((1, 2))
    if rivals:
        best = max(rivals, key=lambda pair: (matches[pair].shuns_loops, matches[pair].overlap))
        is_time_first = best == (1, 2) and first.rises() and matches[best].shuns_loops
        return best, is_time_first and matches[best].overlap > 2 * usual.overlap
    if usual.overlap > 0:
        return (0, 1), 2 * usual.loops <= len(first.cells)
    alike = [
        c
        for c in others
        if c.may_be_ids and len(c.counts) > 1 and c.kind in (first.kind, second.kind)
    ]
    return (0, 1), are_ids and not alike


def _doubt(names: Row, width: int, likeliest: Pair | None, cause: str = "") -> InputError:
    one, other = likeliest or (0, 1)
    among = listed(names) if names else f"the {width} columns"
    return InputError(
        f"{cause}can't tell which two of {among} hold node ids. Choose them with --columns "
        f"(columns= in Python), as in --columns {one + 1},{other + 1}"
    )
