"""Reading what a learner is given, and what its methods take."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from conv_envs.validation import InputError


def takes_observation(policy: Callable[..., Any]) -> bool:
    """Whether it is `policy(self, observation)`. A compiled rule has more arguments than that."""
    _, *others = inspect.signature(policy).parameters.values()
    named = [each for each in others if each.kind <= each.POSITIONAL_OR_KEYWORD]
    return len(named) == 1 and (
        named[0].default is named[0].empty or named[0].name == "observation"
    )


def require_marked_rules(learner: type) -> None:
    """Only a method that is written for one agent takes `i` and `bits`."""
    for name in "act", "learn", "policy":
        method = vars(learner).get(name)
        if inspect.isfunction(method) and {"i", "bits"} <= {*inspect.getfullargspec(method).args}:
            raise InputError(f"{learner.__name__}.{name} is written for one agent: add @rule")


def agent_numbers(agents: ArrayLike, n_agents: int) -> np.ndarray:
    numbers = np.asarray(agents)
    if numbers.dtype == bool and numbers.shape == (n_agents,):
        return np.flatnonzero(numbers)
    whole = numbers.ndim == 1 and numbers.size and numbers.dtype.kind in "iu"
    if not whole or not 0 <= numbers.min() <= numbers.max() < n_agents:
        raise InputError(f"agents should be a list of agent numbers from 0 to {n_agents - 1}")
    return np.unique(numbers)
