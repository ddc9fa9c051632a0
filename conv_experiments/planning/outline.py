"""What reading and reporting need to know of a game, without its code.

A cell of a game that isn't installed keeps this as plain values, so its folder opens anywhere.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from conv_envs.game.registry import find_game, game_names
from conv_envs.game.settings import GameSettings
from conv_envs.game.spec import GameSpec
from conv_experiments.planning.cell import Cell


class GameOutline(NamedTuple):
    """The names and words of a `GameSpec`."""

    name: str
    time_unit: str
    convention: str
    usual_measure: str
    metrics: tuple[str, ...]
    settings: frozenset[str]


def _outline(spec: GameSpec, settings: Mapping[str, Any]) -> GameOutline:
    words = spec.time_unit_for(settings), spec.convention, spec.measures[0]
    return GameOutline(
        spec.name, *words, tuple(spec.metrics), frozenset(spec.settings.model_fields)
    )


def stored_outline(spec: GameSpec, settings: GameSettings) -> dict[str, Any]:
    """Return what a cell with these settings keeps of a game that isn't installed.

    What all games share is left out, so that a new shared setting changes no cell's key.
    """
    chance = settings.chance_of_winning() if settings.has_committed else None
    return {
        "time_unit": spec.time_unit_for(dict(settings)),
        "convention": spec.convention,
        "usual_measure": spec.measures[0],
        "metrics": list(spec.metrics),
        "settings": sorted(spec.settings.model_fields.keys() - GameSettings.model_fields),
        "idle": sorted(settings.idle().keys() - GameSettings.idle(settings)),
        "chance_of_winning": None if chance is None else float(chance),
    }


def outline_of(cell: Cell) -> GameOutline:
    """Return the outline of a cell's game: the one that it keeps, or else the installed game's."""
    kept: Mapping[str, Any] | None = cell.identity.get("outline")
    if kept is None:
        return _outline(find_game(cell.game), cell.settings)
    words = kept["time_unit"], kept["convention"], kept["usual_measure"]
    # A shared setting that is younger than the cell is no part of its game.
    shared = GameSettings.model_fields.keys() & cell.settings.keys()
    return GameOutline(
        cell.game, *words, tuple(kept["metrics"]), frozenset({*shared, *kept["settings"]})
    )


def common_outline(cells: Sequence[Cell]) -> GameOutline:
    """Return one outline for cells of one game, which may have been edited between them."""
    outlines = list(dict.fromkeys(map(outline_of, cells)))
    metrics = dict.fromkeys(name for each in outlines for name in each.metrics)
    settings = frozenset(name for each in outlines for name in each.settings)
    unit, *other_units = {each.time_unit for each in outlines}
    unit = "unit" if other_units else unit
    return outlines[-1]._replace(time_unit=unit, metrics=tuple(metrics), settings=settings)


def outline_by_name(name: str, measured_on: str, settings: Mapping[str, Any] = {}) -> GameOutline:
    """Return the outline for a `Result`, which knows only the name of its game."""
    if name in game_names():
        return _outline(find_game(name), settings)
    return GameOutline(name, "unit", "action", measured_on, (), frozenset())
