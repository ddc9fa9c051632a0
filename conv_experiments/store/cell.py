"""A cell: the runs that may be pooled, because nothing but their seeds differs."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python


@dataclass(frozen=True)
class Cell:
    label: str  # the variant's label, or ""
    game: str
    settings: dict[str, Any]  # flat and JSON-valued
    identity: dict[str, Any]  # what else decides the results: the rules' version and file hashes
    planned: int  # how many runs it should have
    current: bool = True  # False once the study has moved on: kept, but left out of reports

    @property
    def spoken(self) -> bool:
        """Whether its runs measured spoken lexicons, which is another measure than policies."""
        return bool(self.identity.get("spoken"))

    @cached_property
    def key(self) -> str:
        """Runs are stored under this. It leaves out the label, so relabelling repeats nothing."""
        return digest([self.game, self.settings, self.identity])

    @cached_property
    def id(self) -> str:
        return digest([self.key, self.label])


def shown_settings(cells: Sequence[Cell]) -> list[dict[str, Any]]:
    """Each cell's settings, with one name for each network, and one network for each name."""
    networks = [cell.identity.get("network") for cell in cells]
    names: dict[str, str] = {}
    for cell, hashed in zip(cells, networks, strict=True):
        name = as_text(cell.settings.get("network"))
        names.setdefault(hashed or name, name)
    uses = Counter(names.values())
    shown = {key: f"{name} ({key[:8]})" if uses[name] > 1 else name for key, name in names.items()}
    return [
        cell.settings | {"network": shown[hashed]} if hashed else cell.settings
        for cell, hashed in zip(cells, networks, strict=True)
    ]


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def plain(value: Any) -> Any:
    """`value` in the types that JSON has."""
    return to_jsonable_python(value, inf_nan_mode="strings", fallback=_unusual)


def _unusual(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else repr(value)


def as_text(value: Any) -> str:
    """A setting's value as it is typed on the command line."""
    if isinstance(value, list | tuple):
        nested = any(isinstance(item, list | tuple) for item in value)
        return ";".join(map(as_text, value)) if nested else ",".join(map(_quoted, value))
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def _quoted(item: Any) -> str:
    text = as_text(item)
    return '"' + text.replace('"', '""') + '"' if "," in text else text
