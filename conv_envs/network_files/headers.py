"""What column names say: whether a row is a header, and which two columns hold ids."""

import itertools
import re
from collections.abc import Sequence

from conv_envs.network_files.cells import MISSING, counts_up, kind_of, number
from conv_envs.network_files.table import Row


def _set(text: str) -> set[str]:
    return set(text.split())


def _pairs(text: str) -> set[frozenset[str]]:
    return {frozenset(pair.split("/")) for pair in text.split()}


# Two names that differ only in one of these pairs are the two ends of an edge.
_ENDS = _pairs(
    """source/target source/destination source/dest source/sink src/dst src/dest src/tgt src/trg
    src/target from/to sender/receiver sender/recipient ego/alter head/tail origin/destination
    origin/dest start/end parent/child caller/callee follower/followee follower/followed
    citing/cited"""
)
# The same, though nodes are often named like this too.
_SUFFIXES = _pairs("1/2 0/1 a/b i/j u/v x/y")
_ID_WORDS = _set("id ids node nodes vertex name label")
_MEASURES = _set(
    """weight weights w value count freq frequency strength score rating sign distance duration
    time times timestamp datetime ts t date day year type kind class role group sex gender age
    status layer relation interaction lat lon lng latitude longitude port index unnamed key"""
)
_PEOPLE = _set("user person people author actor member customer student director employee")
_THINGS = _set(
    """item movie film product event group club paper book artist song track page tag company
    board course project"""
)
_CHOSEN = _set("friend neighbor neighbour contact choice nominee nomination alter")
_VOCABULARY = _ID_WORDS | _PEOPLE | _THINGS | _CHOSEN
_VOCABULARY |= {word for word in _MEASURES.union(*_ENDS) if len(word) > 1}


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|\w(?<!_)", name)]


def named_pairs(names: Row, weak: bool = True) -> list[tuple[int, int]]:
    """The likeliest pairs of columns, judged by name alone."""
    words = [_words(name[:100]) for name in names[:100]]
    ranks = {}
    for (i, one), (j, other) in itertools.combinations(enumerate(words), 2):
        if len(one) != len(other):
            continue
        differences = [
            frozenset(pair) for pair in zip(one, other, strict=True) if len(set(pair)) > 1
        ]
        shared = set(one) & set(other)
        if len(differences) != 1 or shared & _MEASURES:
            continue
        if differences[0] in _ENDS:
            is_vague = differences[0] == {"start", "end"} and not shared  # more often times
            ranks[i, j] = 4 if is_vague else 1 if shared - {"id", "node"} else 0
        elif weak and differences[0] in _SUFFIXES and number(names[i]) is None:
            ranks[i, j] = 2 if shared & (_ID_WORDS | _PEOPLE) else 3
    best = min(ranks.values(), default=0)
    return [pair for pair, rank in ranks.items() if rank == best]


def is_measure(name: str) -> bool:
    """Whether a column of this name holds something other than nodes."""
    words = set(_words(name))
    return not words or (bool(words & _MEASURES) and words.isdisjoint(_THINGS))


def names_two_kinds(one: str, other: str) -> bool:
    """Whether the columns hold people and things, as user_id and movie_id do."""
    first, second = (set(_words(name)) - _ID_WORDS for name in (one, other))
    return any(
        a and b and a <= _PEOPLE and b <= _THINGS for a, b in [(first, second), (second, first)]
    )


def names_chooser(name: str, one: str, other: str) -> bool:
    """Whether a column names who chose the other two, as name does for friend1 and friend2."""
    stem, nodes = set(_words(one)) & set(_words(other)), _ID_WORDS | _PEOPLE | {"v"}
    return bool(stem & _CHOSEN or (stem - nodes and nodes.intersection(_words(name))))


def is_header(first: Row, rest: Sequence[Row]) -> bool | None:
    """Whether the first row names the columns. None if it might as well be an edge."""
    if not first[0] and (counts_up(first[1:]) or kind_of(first) == "text"):
        return True  # above the row numbers of R or pandas
    if named_pairs(first, weak=False):
        return True
    if first[0] == "0" and counts_up(first) and rest:  # pandas' default names, or an edge
        ids = {cell for row in rest for cell in row[:2]}
        if ids.isdisjoint("0123"):
            return all(number(cell) is None for cell in ids) or None
    if any(number(cell) is not None for cell in first):
        return False
    if not rest:
        return bool(named_pairs(first)) and any(map(is_measure, first))
    for column, name in enumerate(first):
        below = [row[column] for row in rest if column < len(row)]
        below = [cell for cell in below if cell.lower() not in MISSING]
        if below and name.lower() not in MISSING and kind_of([name]) == "text" != kind_of(below):
            return True
    cells = {cell for row in rest for cell in row}
    if cells.issuperset(first[:2]) and first not in rest:
        return False
    shapes = set(map(_shape, cells))
    if any(_shape(name) in shapes and _shape(name) != name for name in first[:2]):
        return False  # such as "n1" above "n2", or "a" above "b"
    if not cells.isdisjoint(first[:2]) and first not in rest:
        return None
    are_plain = all(word in _VOCABULARY for name in first for word in _words(name))
    return True if are_plain or named_pairs(first) else None


def _shape(cell: str) -> str:
    """The cell with its digits, or its one or last lone letter, blanked out."""
    return re.sub(r"\d+|(?<![^\W_])[^\W\d_]$", "?", cell)
