"""Which cells share a panel, and which share a line."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from conv_experiments.naming import marked
from conv_experiments.report.analysis.samples import Sample
from conv_experiments.report.analysis.traits import describe, grouped, part
from conv_experiments.report.figures.colours import Shade
from conv_experiments.report.figures.drawing import MAX_LINES, Line
from conv_experiments.report.figures.grid import Key, subgrid
from conv_experiments.report.figures.grid import evenly_spaced as evenly_spaced
from conv_experiments.report.labels import axis_in_words, name_in_words, value_in_words

FEW_CELLS = 6  # this many share a panel, unless they form a grid
FEW_PANELS = 12
MAX_PANELS = 24
ROOM_NOTE = " There is room for only some of the cells. The tables have all."


class Group(NamedTuple):
    """The cells of one panel, by the label of their line."""

    title: str
    lines: dict[str, list[Sample]]
    key: Key  # the traits that make it a panel
    shades: dict[str, Shade]  # for the lines that stand for a number

    def shaded(self, lines: Iterable[Line]) -> list[Line]:
        """Return the lines of its cells, each with its shade."""
        return [replace(line, shade=self.shades.get(line.label)) for line in lines]


def arrange(samples: Sequence[Sample], along: str | None = None) -> list[Group]:
    """Return the cells in panels and lines: a line for each learner, and few panels.

    Cells that differ only `along` an axis share both.
    """
    traits = [sample.traits for sample in samples]
    names = list(dict.fromkeys(name for each in traits for name in each if name != along))
    names = [name for name in names if len(_split(samples, [name])) > 1]
    of_line = _of_line(samples, names)
    of_panel = [name for name in names if name not in of_line]
    title, label = _namer(samples, of_panel), _namer(samples, of_line)
    shades = _shades(_split(samples, of_line), label)
    groups = []
    for heading, members in _shared_out(_split(samples, of_panel)).items():
        lines = _shared_out(_split(members, of_line)) if along else _split(members, of_line)
        labelled = {label(key): line for key, line in lines.items()}
        groups.append(Group(title(heading), labelled, heading, shades))
    return groups


def _of_line(samples: Sequence[Sample], names: Sequence[str]) -> Sequence[str]:
    """Those of the traits that tell a panel's lines apart. Of a grid, that is one axis."""

    def count(some: Collection[str]) -> int:
        return len(_split(samples, some))

    def axis(name: str) -> list[str]:
        return [other for other in names if count([name, other]) == count([name])]

    labelled = len({sample.cell.label for sample in samples}) == count(names)
    if count(names) <= (MAX_LINES if labelled else 1 if _is_grid(samples, names) else FEW_CELLS):
        return names
    method = [name for name in names if not any(name in each.condition for each in samples)]
    if _is_grid(samples, method):
        method = axis("learner") if "learner" in method else []
    if (
        1 < count(method) <= MAX_LINES
        and count([x for x in names if x not in method]) <= FEW_PANELS
    ):
        return method
    choices = [method, *map(axis, names)]
    return max(choices, key=lambda some: (1 < count(some) <= MAX_LINES, count(some)))


def _is_grid(samples: Sequence[Sample], names: Sequence[str]) -> bool:
    """Whether two of these traits are crossed, and not just varied together or one at a time."""
    for pair in combinations(names, 2):
        keys = [key for key in _split(samples, pair) if len(key) == 2]
        if keys and len(keys) >= len({value for key in keys for value in key}):
            return True
    return False


def _shades(lines: dict[Key, list[Sample]], label: Callable[[Key], str]) -> dict[str, Shade]:
    """Lines that differ in a number, and in no word, get colours in the order of that number."""
    sample = next(iter(lines.values()))[0]
    for name, numbers in sample.numbers.items():
        own = {key: x for key in lines if not isinstance(x := dict(key).get(name, ""), str)}
        words = {tuple(pair for pair in key if isinstance(pair[1], str)) for key in own}
        if len(set(own.values())) == len(own) > 1 and len(words) == 1:
            shades = {}
            for key, value in own.items():
                says_no_more = label(key) == name_in_words(describe({name: value}), lines[key][0])
                text = value_in_words(name, value, sample) if says_no_more else ""
                rank = numbers.index(value)
                shades[label(key)] = Shade(axis_in_words(name, sample), rank, len(numbers), text)
            return shades
    return {}


def _split(samples: Sequence[Sample], names: Collection[str]) -> dict[Key, list[Sample]]:
    return grouped(samples, lambda sample: tuple(part(sample.traits, names).items()))


def _shared_out(groups: dict[Key, list[Sample]]) -> dict[Key, list[Sample]]:
    """Cells to which a trait doesn't apply join the groups of all that trait's values."""
    groups, most = dict(groups), max(map(len, groups))
    for key in sorted((key for key in groups if len(key) < most), key=len):
        if fuller := [other for other in groups if set(key) < set(other)]:
            members = groups.pop(key)
            groups |= {other: groups[other] + members for other in fuller}
    return groups


def _namer(samples: Sequence[Sample], names: Collection[str]) -> Callable[[Key], str]:
    """Name groups by these traits, or by the user's labels where those make the same groups."""
    groups = _split(samples, names)
    labels = [sample.cell.label for sample in samples]
    one_each = all(len({each.cell.label for each in group}) == 1 for group in groups.values())
    by_label = names and all(labels) and one_each and len(set(labels)) == len(groups)

    def name(key: Key) -> str:
        cells = groups[key]
        text = cells[0].cell.label if by_label else describe(dict(key))
        shares = (by_label or "learner" in names) and all(each.shares_a_policy for each in cells)
        return name_in_words(marked(text, shares), cells[0])

    return name


def thinned(groups: Sequence[Group], most: int = MAX_PANELS) -> tuple[list[Group], str]:
    """Return as many panels and lines as a figure holds, and a note if that isn't all."""
    panels = subgrid(groups, [group.key for group in groups], most)
    labels = list(dict.fromkeys(label for group in panels for label in group.lines))
    kept = evenly_spaced(labels, MAX_LINES)
    shown = [x._replace(lines={y: x.lines[y] for y in kept if y in x.lines}) for x in panels]
    all_shown = len(panels) == len(groups) and len(kept) == len(labels)
    return [group for group in shown if group.lines], "" if all_shown else ROOM_NOTE
