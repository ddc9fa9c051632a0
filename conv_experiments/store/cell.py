"""A cell: the runs that may be pooled, because nothing but their seeds differs."""

import hashlib
import json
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
        return (";" if nested else ",").join(map(as_text, value))
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)
