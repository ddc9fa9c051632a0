"""The values that every run has, which a store keeps and no setting may be named after."""

from dataclasses import fields
from functools import cache
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin, get_type_hints

from conv_agents.training.result import Result

_KEPT_ELSEWHERE = ("game", "network_name", "reward")  # by the cell, or among the means


@cache
def single_values(result_type: type[Result]) -> dict[str, type]:
    """Return the name and type of each field of a result that is a number, a flag or a word."""
    hints, found = get_type_hints(result_type), {}
    for field in fields(result_type):
        hint = hints[field.name]
        choices = get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]
        kinds = {str if get_origin(each) is Literal else each for each in choices} - {NoneType}
        if kinds <= {bool, int, float, str} and field.name not in _KEPT_ELSEWHERE:
            found[field.name] = kinds.pop() if len(kinds) == 1 else float
    return found


RUN_COLUMNS: dict[str, type] = {
    **{"cell": str, "label": str, "run": int, "seed": int, "version": str},
    **single_values(Result),
    **{"convention": str, "agreement": float, "groups": int, "largest_group": int},
}
