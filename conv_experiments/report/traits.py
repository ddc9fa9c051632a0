"""What tells a study's cells apart: the few settings, among dozens, that name and group them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from conv_envs.settings import SETTINGS
from conv_experiments.store import Cell
from conv_experiments.store.cell import as_text, shown_settings

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)
Value = float | str

# These leave the game as it is, so they are named only where nothing else tells two cells apart.
INCIDENTAL = ("limit", "max_cycles", "play_on", "study_seed", "max_neighbours", "render_mode")
SEEN_BY_LEARNER = ("observe", "masks")
GENERATOR_SETTINGS = ("n_agents", "mean_degree", "rewire")
RULES = "rules version"


class Traits(dict[str, Value]):
    """A cell's learner, and its values of the settings that the study varies."""

    def __init__(self) -> None:
        self.condition: list[str] = []  # the names that describe the game, not how it is played

    @property
    def method(self) -> list[str]:
        return [name for name in self if name not in self.condition]

    def part(self, names: Iterable[str]) -> tuple[tuple[str, Value], ...]:
        """These traits as a key to group by."""
        return tuple((name, self[name]) for name in names if name in self)


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def value_text(value: Value) -> str:
    return value if isinstance(value, str) else f"{value:.12g}"


def describe(traits: Mapping[str, Value]) -> str:
    return ", ".join(
        value_text(value) if name in ("learner", "label") else f"{name}={value_text(value)}"
        for name, value in traits.items()
    )


def plain_value(value: Any) -> Value:
    return value if type(value) in (int, float) else as_text(value) or "none"


def traits_of(cells: Sequence[Cell]) -> list[Traits]:
    """The traits of each of one game's cells. No two cells have the same."""
    of_game = {*SETTINGS[cells[0].game].model_fields, "hold", RULES}
    of_game -= {*SEEN_BY_LEARNER, *INCIDENTAL}
    values = list(map(_values, cells, shown_settings(cells)))
    traits = [Traits() for _ in cells]
    everyone = range(len(cells))

    def add_where_it_varies(name: str, groups: Iterable[Sequence[int]]) -> None:
        for group in groups:
            holders = [n for n in group if name in values[n]]
            if len({values[n][name] for n in holders}) > 1:
                for n in holders:
                    traits[n][name] = values[n][name]

    for n in everyone:
        traits[n]["learner"] = values[n]["learner"]
    by_learner = grouped(everyone, lambda n: values[n]["learner"]).values()
    last_resorts = (*INCIDENTAL, "label", "cell")
    for name in dict.fromkeys(name for each in values for name in each):
        if name not in last_resorts:
            add_where_it_varies(name, [everyone] if name in of_game else by_learner)
    for name in last_resorts:
        add_where_it_varies(name, grouped(everyone, lambda n: tuple(traits[n].items())).values())
    for each in traits:
        each.condition = [name for name in each if name in of_game]
    _merge_twins(traits)
    return traits


def _values(cell: Cell, settings: Mapping[str, Any]) -> dict[str, Value]:
    values = {name: plain_value(value) for name, value in settings.items() if name != "advice"}
    values["learner"] = f"{values['learner']}{' + advice' if cell.settings.get('advice') else ''}"
    if cell.identity.get("network"):  # a given network's size is no setting
        values = {name: value for name, value in values.items() if name not in GENERATOR_SETTINGS}
    if "rules" in cell.identity:
        values[RULES] = str(cell.identity["rules"])
    return values | {"label": cell.label, "cell": cell.id}


def _merge_twins(traits: Sequence[Traits]) -> None:
    """Settings that are always equal, such as n_concepts and n_words, make one axis."""
    names = dict.fromkeys(name for each in traits for name in each if name != "label")
    for twins in grouped(names, lambda name: tuple(each.get(name) for each in traits)).values():
        for each in traits:
            if len(twins) > 1 and twins[0] in each:
                joint = "=".join(twins)
                each[joint] = each[twins[0]]
                if any(name in each.condition for name in twins):
                    each.condition = [name for name in each.condition if name not in twins]
                    each.condition.append(joint)
                for name in twins:
                    del each[name]


def varying(traits: Sequence[Traits]) -> list[str]:
    names = dict.fromkeys(name for each in traits for name in each)
    return [name for name in names if len({each.get(name) for each in traits}) > 1]


def names_of(cells: Sequence[Cell], traits: Sequence[Traits]) -> list[str]:
    """A cell's label, followed by whatever varies among the cells of that label."""
    names = [""] * len(cells)
    for label, group in grouped(range(len(cells)), lambda n: cells[n].label).items():
        telling = varying([traits[n] for n in group])
        for n in group:
            own = dict(traits[n].part(telling)) if label else traits[n]
            names[n] = ", ".join(filter(None, [label, describe(own)]))
    return names
