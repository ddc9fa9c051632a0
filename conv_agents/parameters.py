"""A learner's parameters: its annotated class attributes, whose defaults may depend on the game."""

import inspect
from collections.abc import Mapping
from functools import cache
from typing import Any, ClassVar, NamedTuple, get_origin, get_type_hints

from pydantic import BaseModel, create_model

from conv_envs.validation import Checked, check


class _ByGame(NamedTuple):
    coordination: Any
    lexicon: Any


def by_game(*, coordination: Any, lexicon: Any) -> Any:
    """A default that depends on the game."""
    return _ByGame(coordination, lexicon)


# Every default of ours that depends on the game.
ALPHA = by_game(coordination=0.5, lexicon=0.1)
EPSILON = by_game(coordination=0.05, lexicon=0.01)
GAMMA = by_game(coordination=0.9, lexicon=0.3)
PLAIN_Q_GAMMA = by_game(coordination=0.0, lexicon=0.3)
ASPIRATION = by_game(coordination=None, lexicon=1.0)
TOLERANCE = by_game(coordination=0.0, lexicon=None)


@cache
def _model(owner: type, game: str) -> type[BaseModel]:
    fields: dict[str, Any] = {}
    for name, kind in get_type_hints(owner, include_extras=True).items():
        if get_origin(kind) is not ClassVar and hasattr(owner, name) and name[0] != "_":
            default = getattr(owner, name)
            fields[name] = kind, getattr(default, game) if isinstance(default, _ByGame) else default
    return create_model(owner.__name__, __base__=Checked, **fields)


def defaults(owner: type, game: str) -> dict[str, Any]:
    """The declared parameters, and the keywords that a class's own __init__ adds."""
    keywords = {
        name: argument.default
        for name, argument in inspect.signature(owner).parameters.items()
        if argument.default is not argument.empty and name not in ("seed", "agents")
    }
    declared = _model(owner, game).model_fields
    return {name: field.default for name, field in declared.items()} | keywords


def resolve(owner: type, game: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Every declared parameter's checked value. Text is converted, and "none" is None."""
    values = {
        name: None if isinstance(value, str) and value.lower() == "none" else value
        for name, value in given.items()
    }
    return dict(check(_model(owner, game), values, f"{owner.__name__} parameter"))
