"""A learner's parameters: its annotated class attributes, whose defaults may depend on the game."""

import inspect
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import MISSING, dataclass
from functools import partial, reduce
from operator import or_
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Union, get_args, get_origin, get_type_hints
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    PlainValidator,
    PydanticUserError,
    TypeAdapter,
    ValidationError,
    create_model,
)
from pydantic.fields import FieldInfo
from pydantic_core import SchemaError

from conv_envs.keywords import Keyword
from conv_envs.validation import Checked, InputError, check

_NUMBERS = {int}, {float}, {int, float}


class _ParameterModel(Checked):
    model_config = ConfigDict(arbitrary_types_allowed=True)


@dataclass(frozen=True)
class _UnlessTheGameSays:
    default: Any

    def __repr__(self) -> str:
        return f"unless_the_game_says({self.default!r})"


def unless_the_game_says(default: Any) -> Any:
    """A default that gives way to the one of that name in the game's `learner_defaults`."""
    return _UnlessTheGameSays(default)


def owner_of(learner: type) -> type:
    """Return the class that declares a learner's parameters: itself, or its class for one agent."""
    return getattr(learner, "agent_type", learner)


def keywords(owner: type) -> list[Keyword]:
    """The declared parameters. The text in `Annotated[float, "..."]` is the line of help.

    A class is asked this while it is being made, so annotations in quotes are left as they are.
    """
    return [
        Keyword(name, kind, getattr(owner, name), text)
        for name, kind, text in _declarations(owner).parameters
        if hasattr(owner, name)
    ]


class _Declarations:
    """What a class's annotations say. It holds no defaults, since those may be changed."""

    def __init__(self, owner: type, written: list[dict[str, Any]]) -> None:
        self.written = list(map(dict, written))
        self.models: dict[tuple[str, ...], type[BaseModel]] = {}  # by the names with a default
        self.lists: dict[str, TypeAdapter] = {}  # what checks a value for each agent
        kinds, helps = {}, {}
        for base in reversed(owner.__mro__):
            for name, kind in inspect.get_annotations(base).items():
                kinds[name] = kind
                for note in getattr(kind, "__metadata__", ()):
                    if isinstance(note, str):
                        helps[name] = note
        self.parameters = [
            (name, kind, helps.get(name, ""))
            for name, kind in kinds.items()
            if name[0] != "_" and not _is_class_variable(kind)
        ]


_known: WeakKeyDictionary[type, _Declarations] = WeakKeyDictionary()


def _declarations(owner: type) -> _Declarations:
    """Read again if the annotations have changed, as they may under autoreload."""
    written = [getattr(base, "__annotations__", {}) for base in owner.__mro__]
    if (known := _known.get(owner)) is None or known.written != written:
        known = _known[owner] = _Declarations(owner, written)
    return known


def _is_class_variable(kind: Any) -> bool:
    return "ClassVar" in kind if isinstance(kind, str) else get_origin(kind) is ClassVar


def own_keywords(owner: type[Any]) -> dict[str, Any]:
    """The keywords that a class's own __init__ adds, with their defaults."""
    return {
        name: argument.default
        for name, argument in inspect.signature(owner.__init__).parameters.items()
        if argument.default is not argument.empty and name not in ("seed", "agents")
    }


def _model(owner: type, names: tuple[str, ...]) -> type[BaseModel]:
    """What checks the values that are given for these parameters."""
    models = _declarations(owner).models
    if names not in models:
        kinds, fields = get_type_hints(owner, include_extras=True), dict[str, Any]()
        for name in names:
            field = getattr(owner, name)
            fields[name] = _with_arrays(kinds[name]), field if type(field) is FieldInfo else None
        try:
            model = create_model(owner.__name__, __base__=_ParameterModel, **fields)
            model.model_rebuild()
        except (PydanticUserError, SchemaError) as error:
            raise InputError(
                f"a parameter of {owner.__name__} has a type that can't be checked: annotate it "
                "as Any, or as a ClassVar if it is no parameter"
            ) from error
        models[names] = model
    return models[names]


def _with_arrays(kind: Any) -> Any:
    """The same type, but that an array may also be given as a list or as text."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return Annotated[_with_arrays(parts[0]), *parts[1:]]
    if np.ndarray in (kind, origin) or NDArray in (kind, origin) or kind == ArrayLike:
        number = (get_args(parts[-1]) or parts)[-1] if parts else None
        dtype = number if number in np.sctypeDict.values() else None
        return Annotated[Any, PlainValidator(partial(_as_array, dtype=dtype))]
    if kind == ArrayLike | None:
        return _with_arrays(ArrayLike) | NoneType
    return reduce(or_, map(_with_arrays, parts)) if origin in (Union, UnionType) else kind


def _as_array(value: Any, dtype: type | None) -> np.ndarray:
    """A copy. Text has commas between numbers and semicolons between rows, as `payoffs` has."""
    try:
        if isinstance(value, str):
            rows = [[_number(text) for text in row.split(",")] for row in value.split(";")]
            value = rows if len(rows) > 1 else rows[0]
        array = np.array(value)
    except ValueError:
        array = np.array(None)
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise ValueError("should be an array of finite numbers, such as 1,2 or 1,2;3,4")
    converted = array.astype(dtype or array.dtype)
    if converted.dtype.kind != "f" and (converted != array).any():
        raise ValueError(f"should be an array of {converted.dtype}")
    return converted


def _number(text: str) -> float:
    return int(text) if text.strip().lstrip("+-").isdigit() else float(text)


def _declared_defaults(owner: type, game_defaults: Mapping[str, Any]) -> dict[str, Any]:
    values = {}
    for name, _, _ in _declarations(owner).parameters:
        default: Any = getattr(owner, name, MISSING)
        if type(default) is _UnlessTheGameSays:
            values[name] = game_defaults.get(name, default.default)
        elif type(default) is FieldInfo:
            values[name] = default.get_default(call_default_factory=True)
        elif default is not MISSING:
            values[name] = default
    return values


def defaults(owner: type, game_defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Return the defaults of the declared parameters, and of the keywords of its own __init__."""
    return _declared_defaults(owner, game_defaults) | own_keywords(owner)


def resolve(
    owner: type, game_defaults: Mapping[str, Any], given: Mapping[str, Any]
) -> dict[str, Any]:
    """Return every declared parameter's checked value. Text is converted, and "none" is None."""
    declared = _declared_defaults(owner, game_defaults)
    values = {
        name: None if isinstance(value, str) and value.lower() == "none" else value
        for name, value in given.items()
        if not isinstance(value, _UnlessTheGameSays)  # a default, copied from the signature
    }
    checked = vars(check(_model(owner, tuple(declared)), values, f"{owner.__name__} parameter"))
    return {
        name: checked[name] if name in values else _own_copy(default)
        for name, default in declared.items()
    }


def is_numeric(owner: type, name: str) -> bool:
    """Return whether `name` is a parameter that is declared as a number, or a number or None."""
    field = _field(owner, name)
    return field is not None and _plain_types(field.annotation) - {NoneType} in _NUMBERS


def is_whole(owner: type, name: str) -> bool:
    """Return whether a numeric parameter takes only whole numbers."""
    return float not in _plain_types(_field(owner, name).annotation)


def limits_of(owner: type, name: str, kind: str) -> list[float]:
    """Return a parameter's declared limits of one kind: "ge", "gt", "le" or "lt"."""

    def within(part: Any) -> list[float]:
        inner = [part.annotation, *part.metadata] if type(part) is FieldInfo else get_args(part)
        own = [] if (limit := getattr(part, kind, None)) is None else [limit]
        return own + [limit for each in inner for limit in within(each)]

    return within(_field(owner, name))


def checked_numbers(
    owner: type, name: str, values: list[Any], whose: Callable[[int], str]
) -> np.ndarray:
    """Check several values of a numeric parameter. `whose(i)` says where a bad one came from."""
    lists, field = _declarations(owner).lists, _field(owner, name)
    if name not in lists:
        one: Any = Annotated[field.annotation, *field.metadata, AfterValidator(_fits_an_array)]
        lists[name] = TypeAdapter(list[one], config=ConfigDict(allow_inf_nan=False))
    try:
        return np.array(lists[name].validate_python(values))
    except ValidationError as error:
        problem = error.errors()[0]
    i, reason = int(problem["loc"][0]), problem["msg"].removeprefix("Value error, ")
    raise InputError(
        f"{name} {reason.removeprefix('Input ')} (got {values[i]!r:.40} for {whose(i)})"
    )


def _fits_an_array(number: float | None) -> float:
    if number is None or (isinstance(number, int) and abs(number) >= 2**63):
        raise ValueError("should be a number that an array can hold")
    return number


def _field(owner: type, name: str) -> Any:
    return _model(owner, tuple(_declared_defaults(owner, {}))).__pydantic_fields__.get(name)


def _plain_types(kind: Any) -> set[Any]:
    """Return the types in a union, without their annotations."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _plain_types(parts[0])
    return (
        set().union(*map(_plain_types, parts)) if origin in (Union, UnionType) else {origin or kind}
    )


def _own_copy(default: Any) -> Any:
    """A run that writes into a list or an array must not change the class's."""
    return default if type(default).__hash__ is not None else deepcopy(default)
