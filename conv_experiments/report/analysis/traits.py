"""What tells a study's cells apart: the few settings, among dozens, that name and group them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from conv_experiments.naming import sharing
from conv_experiments.planning.cell import as_text, digest, shown_settings
from conv_experiments.planning.outline import GameOutline
from conv_experiments.planning.relevance import idle_in_cell
from conv_experiments.store import Cell

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)
Value = float | str
Traits = dict[str, Value]

# These leave the game as it is, so they are named only where nothing else tells two cells apart.
INCIDENTAL = (
    *("limit", "max_cycles", "play_on", "study_seed", "max_neighbours", "render_mode"),
    *("record", "every"),
)
SEEN_BY_LEARNER = ("observe", "masks")
RULES = "rules version"
# These say what a time, or a mean over time, stands for.
MEASURING = ("hold", "threshold", "target", "burn_in", "measured_on", "evaluated", "resumed", RULES)
NAME_JOINER = "="  # joins the names of settings that are always equal, such as n_concepts=n_words


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Return the items in lists by their `key`, in the order in which the keys first come."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def value_text(value: Value) -> str:
    """Return a setting's value as text, without a float's rounding noise."""
    return value if isinstance(value, str) else f"{value:.12g}"


def describe(traits: Mapping[str, Value]) -> str:
    """Return traits as a name, such as "q, alpha=0.2"."""
    return ", ".join(
        value_text(value) if name in ("learner", "label") else f"{name}={value_text(value)}"
        for name, value in traits.items()
        if value != ""
    )


def part(traits: Traits, names: Iterable[str]) -> Traits:
    """Return those of the traits that have one of these names."""
    return {name: traits[name] for name in names if name in traits}


def varying(traits: Sequence[Traits]) -> list[str]:
    """Return the names that have several values among the cells to which they apply."""
    names = dict.fromkeys(name for each in traits for name in each)
    return [name for name in names if len({each[name] for each in traits if name in each}) > 1]


def numbers_of(traits: Sequence[Traits]) -> dict[str, list[float]]:
    """Return the numbers that each trait has among these cells, in rising order."""
    numbers = defaultdict(set)
    for name, value in (pair for each in traits for pair in each.items()):
        if not isinstance(value, str):
            numbers[name].add(value)
    return {name: sorted(values) for name, values in numbers.items()}


def condition_of(game: GameOutline, traits: Traits) -> Traits:
    """Return the traits that describe the game and its measurement.

    The others describe the learner.
    """
    names = {*game.settings, "start", "tested_among", *MEASURING}
    names -= {*SEEN_BY_LEARNER, *INCIDENTAL}
    return {name: value for name, value in traits.items() if names & set(name.split(NAME_JOINER))}


def values_of(cells: Sequence[Cell]) -> list[Traits]:
    """Return the settings that apply to each of one game's cells, as numbers or text."""
    starts = grouped((cell for cell in cells if "start" in cell.identity), _start_of)
    unclear = {x for x, some in starts.items() if len({c.identity["start"] for c in some}) > 1}
    found = []
    for cell, settings in zip(cells, shown_settings(cells), strict=True):
        left_out = {"advice", "passes_messages", *idle_in_cell(cell, settings)}
        values: Traits = {n: _plain(value) for n, value in settings.items() if n not in left_out}
        values["learner"] = f"{values['learner']}{' + advice' if settings.get('advice') else ''}"
        values |= {"threshold": cell.threshold, "start": values.get("start", "none")}
        if _start_of(cell) in unclear:  # one attribute's name, with other values on the same edges
            values["start"] = f"{values['start']} ({cell.identity.get('start', '')[-8:]})"
        values[RULES] = as_text(cell.identity.get("rules"))
        flags = {"evaluated": cell.evaluated, "resumed": cell.resumed}
        found.append(values | {name: "true" for name, is_on in flags.items() if is_on})
    return found


def _start_of(cell: Cell) -> tuple[Any, Any]:
    return cell.settings.get("start"), cell.identity.get("network")


def _plain(value: Any) -> Value:
    return value if type(value) in (int, float) else as_text(value) or "none"


def with_sharing(values: Traits, is_shared: bool) -> Traits:
    """Return a cell's values with `shared=true` among them, however its sharing was declared."""
    if not is_shared or any(name.endswith("shared") for name in sharing(values)):
        return values
    others = {name: value for name, value in values.items() if name not in sharing(values)}
    return others | {"policy.shared" if "shared" in values else "shared": "true"}


def traits_of(cells: Sequence[Cell], values: Sequence[Traits], axes: Sequence[str]) -> list[Traits]:
    """Return what tells each cell apart: its learner, its place on the axes and more if need be."""
    varied = varying(values)
    telling = [
        name
        for name in (*axes, "start", "threshold", RULES)
        if name in varied and name not in INCIDENTAL
    ]
    traits = [
        part(each, ["learner", *telling, *sharing(each), "evaluated", "resumed"]) for each in values
    ]
    last_resorts = [
        part(own, INCIDENTAL) | {"label": cell.label, "version": digest([cell.identity, own])[:8]}
        for cell, own in zip(cells, values, strict=True)
    ]
    for name in (*INCIDENTAL, "label", "version"):
        for alike in grouped(range(len(cells)), lambda n: tuple(traits[n].items())).values():
            if len({last_resorts[n].get(name) for n in alike}) > 1:
                for n in alike:
                    traits[n] |= part(last_resorts[n], [name])
    return _with_equal_settings_joined(traits)


def _with_equal_settings_joined(traits: Sequence[Traits]) -> list[Traits]:
    apart = {"label", *(name for each in traits for name in sharing(each))}
    names = dict.fromkeys(name for each in traits for name in each if name not in apart)
    columns = grouped(names, lambda name: tuple(each.get(name) for each in traits))
    joint = {name: NAME_JOINER.join(joined) for joined in columns.values() for name in joined}
    return [{joint.get(name, name): value for name, value in each.items()} for each in traits]


def names_of(cells: Sequence[Cell], traits: Sequence[Traits]) -> list[str]:
    """Return each cell's label, followed by what varies within that label, and by any sharing."""
    names = [""] * len(cells)
    for label, group in grouped(range(len(cells)), lambda n: cells[n].label).items():
        common = set.intersection(*(set(traits[n].items()) for n in group)) if label else set()
        for n in group:
            marks = sharing(traits[n])
            own = {x: v for x, v in traits[n].items() if (x, v) not in common or x in marks}
            names[n] = ", ".join(filter(None, [label, describe(own)]))
    return names
