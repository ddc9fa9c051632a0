"""A cell: the runs that may be pooled, because nothing but their seeds differs."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

from conv_envs.game.action_names import named, names_in
from conv_envs.game.metrics import THRESHOLD
from conv_envs.game.registry import find_game, game_names

# Settings that are younger than some stores, each with the value that changes nothing.
_OF_FORMAT_2 = {
    "weight": None,
    "time_column": None,
    "n_blocks": None,
    "mixing": None,
    "turnover": 0.0,
    "relink": 0.0,
}
_OF_READING = {"nodes": None, "time_format": None, "encoding": None}
_OF_LONG_RUNS = {"target": None, "burn_in": 0, "record": None, "every": None, "events": None}
LATER_SETTINGS: dict[str, Any] = _OF_FORMAT_2 | _OF_READING | _OF_LONG_RUNS
_OF_SOME_GAMES = {"updating": "synchronous", "action_names": None}  # no older than long runs


@dataclass(frozen=True)
class Cell:
    label: str  # the variant's label, or ""
    game: str
    settings: dict[str, Any]  # flat and JSON-valued
    identity: dict[str, Any]  # what else decides the results: the rules' version and file hashes
    planned: int  # how many runs it should have
    current: bool = True  # False once the study has moved on: kept, but left out of reports
    axes: list[str] = field(default_factory=list)  # the settings that its study's grid gave it
    fixed_key: str | None = None  # for a cell whose settings changed after its key was made

    @property
    def spoken(self) -> bool:
        """Whether its runs measured spoken lexicons, which is another measure than policies."""
        return self.settings.get("measured_on") == "spoken"

    @property
    def threshold(self) -> float:
        """The adoption that decides its runs. Cells from before that was a choice don't name it."""
        return self.settings.get("threshold", THRESHOLD)

    @property
    def target(self) -> tuple[int, ...] | None:
        """The convention whose arrival its runs timed, if not just any."""
        target = self.settings.get("target")
        return None if target is None else tuple(np.ravel(target).tolist())

    @property
    def action_names(self) -> tuple[str, ...]:
        """The user's name for each action, if they have any."""
        return names_in(self.settings)

    def named(self, choice: Iterable[int] | str) -> str:
        """Return a convention as text, by its `action_names` if it has any."""
        return named(choice, self.action_names)

    @property
    def evaluated(self) -> bool:
        """Whether a fixed policy played its runs, whose times are then not those of learning."""
        return bool(self.identity.get("evaluated"))

    @property
    def resumed(self) -> bool:
        """Whether its learner came to each run with what it had learned before."""
        return bool(self.identity.get("resumed"))

    @cached_property
    def key(self) -> str:
        """Runs are stored under this. It leaves out the label, so relabelling repeats nothing."""
        return self.fixed_key or digest([self.game, key_settings(self.settings), self.identity])

    @cached_property
    def id(self) -> str:
        """What names it in a folder: a hash of its key and its label."""
        return digest([self.key, self.label])


def target_setting(target: tuple[int, ...] | None) -> int | list[int] | None:
    """Return a target as a cell's setting. A single action is a number, so it can be an axis."""
    return None if target is None else target[0] if len(target) == 1 else list(target)


def key_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Return the settings without later ones that change nothing, so an old cell keeps its key."""
    later = [*LATER_SETTINGS.items(), *_OF_SOME_GAMES.items()]
    is_alone = settings.get("learner") == "best-response"  # whose epsilon came later too
    later.append(("epsilon" if is_alone else "best-response.epsilon", 0))
    return {name: x for name, x in settings.items() if (name, x) not in later}


def with_later_settings(cell: Cell) -> Cell:
    """Return a stored cell as it is described today, under the key that it was stored with."""
    own = find_game(cell.game).settings.model_fields if cell.game in game_names() else {}
    later = LATER_SETTINGS | {name: x for name, x in _OF_SOME_GAMES.items() if name in own}
    if LATER_SETTINGS.keys() <= cell.settings.keys():  # its key leaves out the others too
        missing = {name: x for name, x in later.items() if name not in cell.settings}
        return replace(cell, settings=cell.settings | missing) if missing else cell
    # The version that stored it knew each of these groups as a whole, or not at all.
    groups: list[dict[str, Any]] = [_OF_FORMAT_2, _OF_READING, _OF_LONG_RUNS]
    known = [group for group in groups if group.keys() <= cell.settings.keys()]
    left_out = [item for group in known for item in group.items()]
    keyed = {name: x for name, x in cell.settings.items() if (name, x) not in left_out}
    key = cell.fixed_key or digest([cell.game, keyed, cell.identity])
    of_learner = () if _OF_LONG_RUNS in known else _OF_LONG_RUNS  # such a name was a parameter
    settings = {f"learner.{x}" if x in of_learner else x: y for x, y in cell.settings.items()}
    missing = {name: x for name, x in later.items() if name not in settings}
    return replace(cell, settings=settings | missing, fixed_key=key)


def shown_settings(cells: Sequence[Cell]) -> list[dict[str, Any]]:
    """Return each cell's settings, with one name for each network and one network for each name."""
    first: dict[str, dict[str, Any]] = {}  # the settings of each network's first cell
    for cell in cells:
        name = as_text(cell.settings.get("network"))
        first.setdefault(cell.identity.get("network") or name, cell.settings | {"network": name})
    # One file is several networks if its weights or times are read, and those settings say so.
    readings = {
        hashed: (settings["network"], settings.get("weight"), settings.get("time_column"))
        for hashed, settings in first.items()
    }
    uses = Counter(readings.values())

    def source(hashed: str) -> dict[str, Any]:
        name = first[hashed]["network"]
        unique = f"{name} ({hashed[:8]})" if uses[readings[hashed]] > 1 else name
        return {"network": unique, "columns": first[hashed].get("columns")}

    return [
        cell.settings | source(hashed)
        if (hashed := cell.identity.get("network"))
        else cell.settings
        for cell in cells
    ]


def digest(value: Any) -> str:
    """Return a short hash of a value that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def plain(value: Any) -> Any:
    """Return `value` in the types that JSON has."""
    return to_jsonable_python(value, inf_nan_mode="strings", fallback=_unusual)


def _unusual(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else repr(value)


def as_text(value: Any) -> str:
    """Return a setting's value as it is typed on the command line."""
    if isinstance(value, list | tuple) and any(isinstance(item, dict) for item in value):
        return json.dumps(value)
    if isinstance(value, list | tuple):
        nested = any(isinstance(item, list | tuple) for item in value)
        return ";".join(map(as_text, value)) if nested else ",".join(map(_quoted, value))
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def _quoted(item: Any) -> str:
    text = as_text(item)
    return '"' + text.replace('"', '""') + '"' if "," in text else text
