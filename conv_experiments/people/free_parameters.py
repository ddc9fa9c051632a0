"""Which of a learner's parameters can be fitted, and within what bounds."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

from conv_agents import Learner
from conv_agents.protocol.parameters import is_numeric, is_whole, limits_of, owner_of
from conv_envs.validation import InputError, unknown
from conv_experiments.people.search import Unknown

MARGIN = 1e-6  # from a bound that is itself not allowed


def free_parameters(
    learner: Learner, free: str | Sequence[str] | None, given: Mapping[str, Any]
) -> dict[str, Unknown]:
    """Describe the `free` parameters, or else all the numbers that were not `given`."""
    owner = owner_of(type(learner))
    numbers = {
        name: _described(owner, name, value)
        for name, value in learner.parameters.items()
        if is_numeric(owner, name) and isinstance(value, Real)
    }
    if free is None:
        free = [name for name in numbers if name not in given]
    for name in (free := [free] if isinstance(free, str) else free):
        if name not in learner.parameters:
            raise unknown(f"{owner.__name__} parameter", name, learner.parameters)
        if name not in numbers:
            raise InputError(
                f"{name} can't be fitted: that takes a parameter that is declared as a number, "
                f"and one value to start from (got {learner.parameters[name]!r:.40})"
            )
    return {name: numbers[name] for name in free}


def _described(owner: type, name: str, value: Any) -> Unknown:
    ge, gt, le, lt = (limits_of(owner, name, kind) for kind in ("ge", "gt", "le", "lt"))
    margin = 1 if (whole := is_whole(owner, name)) else MARGIN
    low = max([-math.inf, *ge, *(limit + margin for limit in gt)])
    high = min([math.inf, *le, *(limit - margin for limit in lt)])
    reach = 2 * max(abs(value), 4 if whole else 1)
    return Unknown(value, (low, high), (max(low, value - reach), min(high, value + reach)), whole)
