"""The rules that say which columns of an edge list hold the ids, the weights and the times."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

from conv_envs.network_files import headers
from conv_envs.network_files.cells import counts_up, is_word, number
from conv_envs.network_files.headers import Pair, plain
from conv_envs.network_files.table import Row, Table
from conv_envs.validation import InputError, unknown

Columns = tuple[str, str]

_KONECT = re.compile(r"%\s*(sym|asym|bip)\b", re.IGNORECASE)
_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{2,4}([ T].*)?|\d\d?:\d\d(:[\d.]+)?")


@dataclass
class Layout:
    """Columns are given by their places, from 0."""

    names: Row  # from a header or a comment
    rows: list[Row]  # the first few edges
    first_line: int
    konect: str  # "sym", "asym" or "bip" if the file begins as KONECT's do
    is_chosen: bool  # the user chose the ids
    ids: Pair = 0, 1
    weight: int | None = None
    time: int | None = None

    @property
    def width(self) -> int:
        return len(self.names) or max(map(len, self.rows))

    def column(self, place: int) -> Row:
        return [row[place] if place < len(row) else "" for row in self.rows]

    def named(self, names: Sequence[str]) -> int | None:
        """The place of the likeliest column with one of these names, other than the ids."""
        places = {name: i for i, name in enumerate(plain(self.names)) if i not in self.ids}
        return next((places[name] for name in names if name in places), None)

    def refusal(self, cause: str) -> InputError:
        """An error that shows the first rows under numbered columns."""
        numbers = [f"[{place + 1}]" for place in range(max(map(len, [self.names, *self.rows[:4]])))]
        rows = [row[:12] for row in (numbers, self.names, *self.rows[:4]) if row]
        rows = [[repr(cell[:20])[1:-1] for cell in row] for row in rows]
        width = max(len(cell) for row in rows for cell in row)
        lines = ["  " + "  ".join(cell.ljust(width) for cell in row).rstrip() for row in rows]
        advice = "If two columns hold the ids, choose them with --columns (columns= in Python)"
        return InputError("\n".join([f"{cause}. {advice}:", *lines]))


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


def find_layout(table: Table, columns: Columns | None) -> Layout:
    names, above = headers.find_header(table, [c for c in columns or () if number(c) is None])
    if above == len(table.head):
        raise InputError("there is a header but no edges")
    konect = next((found[1].lower() for found in map(_KONECT.match, table.comments) if found), "")
    layout = Layout(names, table.head[above:], table.lines[above], konect, bool(columns))
    if len(layout.rows[0]) < 2:
        raise InputError(
            f"line {layout.first_line} should hold two node ids, separated by spaces, a tab, "
            f"a comma, a semicolon or a bar (got {layout.rows[0][0]!r:.40})"
        )
    if columns:
        layout.ids = _place(columns[0], names, table.width), _place(columns[1], names, table.width)
        if layout.ids[0] == layout.ids[1]:
            raise InputError(f"--columns should be two different columns (got {columns})")
    elif pairs := headers.known_pairs(names):
        if len(pairs) > 1:
            raise layout.refusal("the header names more than one pair of columns")
        layout.ids = pairs[0]
    elif not konect and not table.text.has_dicts:
        _choose_by_place(layout)
    if not columns and any(_DATE.fullmatch(layout.column(place)[0]) for place in layout.ids):
        raise layout.refusal("there are dates or times where the node ids should be")
    if names:
        layout.weight, layout.time = layout.named(headers.WEIGHTS), layout.named(headers.TIMES)
    elif max(layout.ids) < 2 and (table.text.has_dicts or (konect and layout.width > 2)):
        layout.weight, layout.time = 2, 3 if layout.width > 3 else None
    elif layout.width == 3 and layout.time is None and not columns:
        layout.weight = 2
    return layout


def _place(column: str, names: Row, width: int) -> int:
    """The place of a column that the user chose. Digits always count places."""
    if re.fullmatch(r"-?[0-9]{1,9}", column):
        if not 1 <= int(column) <= width:
            raise InputError(f"--columns counts from 1 to {width} here (got {column})")
        return int(column) - 1
    if not names:
        raise InputError(f"no header names {column!r}: give --columns numbers from 1 to {width}")
    places = [i for i, name in enumerate(names) if name == column]
    places = places or [i for i, name in enumerate(names) if name.casefold() == column.casefold()]
    if len(places) > 1:
        raise InputError(f"several columns are named {column!r}: give --columns numbers")
    if not places:
        raise unknown("--columns name", column, (" ".join(n[:40].split()) for n in names[:30] if n))
    return places[0]


def _choose_by_place(layout: Layout) -> None:
    """Two columns are the ids, and so are the first two of three, unless it is `time i j`."""
    names = plain(layout.names) or ["?"] * layout.width
    places = [  # leaving out the row numbers of R and pandas
        place
        for place, name in enumerate(names)
        if name or not all(cell.isdecimal() for cell in layout.column(place) if cell)
    ]
    names = [names[place] for place in places]
    if len(places) < 2 or not all(names[:2]):
        raise layout.refusal("this is no edge list, and no matrix whose rows and columns match")
    first, second, *others = map(layout.column, places)
    layout.ids = places[0], places[1]
    if others and _is_contact_list(layout, first, second, others[0]):
        layout.time, layout.ids = places[0], (places[1], places[2])
    elif layout.names and _is_node_table(names, first, second):
        raise layout.refusal("this is a table of nodes, with a row for each, and not of edges")
    elif (
        len(others) > 1
        or not set(names[:2]).isdisjoint(headers.WEIGHTS + headers.TIMES)
        or (others and names[0][:-1] != names[1][:-1] == names[2][:-1])  # name, friend1, friend2
    ):
        raise layout.refusal("no rule says which columns hold the node ids")
    elif others and any(map(is_word, set(others[0]).intersection(first + second))):
        raise layout.refusal("the third column holds nodes too")


def _is_node_table(names: Row, first: Row, second: Row) -> bool:
    if len(set(first)) < len(first) or names[0][:-1] == names[1][:-1]:
        return False
    is_weighted = len(names) == 3 and names[2] in headers.WEIGHTS
    is_attribute = set(second).isdisjoint(first) and len(set(second)) < len(second)
    return names[0] in headers.NODES or (is_attribute and not is_weighted)


def _is_contact_list(layout: Layout, first: Row, second: Row, third: Row) -> bool:
    """Whether it is SocioPatterns' `time i j`, in steps of 20 seconds. Its likes are refused."""
    is_numeric = all(time.isdecimal() and len(time) < 20 for time in first)
    if not is_numeric or any(i == j for i, j in zip(second, third, strict=True)):
        return False
    times = list(map(int, first))
    steps = len(set(times)) - 1 if len({time % 20 for time in times}) == 1 else 0
    usual, later = _overlap(first, second), _overlap(second, third)
    if steps and later > 2 * usual:
        return True
    # A weight now and then equals an id, by chance. The two ends of an edge never do.
    thirds = Counter(third)
    is_no_weight = sum(thirds[node] for node in second) > 10 * len(second)
    is_clock = times == sorted(times) and all((number(i) or 0) < times[-1] for i in second + third)
    is_clock &= later > max(2 * usual, 1 / 3) and len(thirds.keys() & second) > 4
    is_path = first[1:] == second[:-1]
    is_index = len(first) > 3 and counts_up(first, 0) and later > 0 and not is_path
    if is_no_weight or is_clock or is_index or (steps > 1 and not usual):
        raise layout.refusal("the first column may hold times, layers or row numbers")
    return False


def _overlap(one: Row, other: Row) -> float:
    return len(set(one) & set(other)) / len({*one, *other})
