"""Which of a learner's parameters get a slider, and how a value reaches the learner."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from numbers import Real
from typing import Any, NamedTuple

from conv_agents.protocol import parameters as declared
from conv_agents.protocol.by_agent import why_same_for_all
from conv_agents.protocol.learner import Learner
from conv_agents.protocol.lifecycle import learning_parts
from conv_agents.protocol.one_agent import Population
from conv_envs.validation import InputError, unknown

MOST_SLIDERS = 8


class ParameterRange(NamedTuple):
    """The values that a slider offers for a parameter, and the one that it begins on."""

    low: float
    high: float
    first: float
    is_whole: bool
    restarts: bool  # it may be the size of a table, or be read only as a run begins


def ranges_for(learner: Learner, sliders: Any) -> dict[str, ParameterRange]:
    """Check `explore`'s `sliders`. With None, choose the parameters that can change in mid-run."""
    if sliders is None:
        return dict([*_usual_ranges(learner)][:MOST_SLIDERS])
    if not isinstance(sliders, Mapping) or len(sliders) > MOST_SLIDERS:
        raise InputError(
            f"sliders should be a dict of at most {MOST_SLIDERS} parameters, such as "
            f"{{'epsilon': (0, 1)}} (got {sliders!r:.60})"
        )
    return {name: _checked_range(learner, name, ends) for name, ends in sliders.items()}


def set_parameter(learner: Learner, name: str, value: float) -> None:
    """Give the value to each learner within this one that has the parameter."""
    for each in _owners(learner, name):
        each.parameters[name] = value
        agents = getattr(each, "copies", ()) if isinstance(each, Population) else ()
        for holder in (each, *(agent for agent in agents if agent is not None)):
            setattr(holder, name, value)


def _owners(learner: Learner, name: str) -> list[Learner]:
    return [each for each in learning_parts(learner) if name in each.parameters]


def _numbers(learner: Learner) -> dict[str, Any]:
    """The numeric parameters, each with its value in the first learner that has it."""
    found: dict[str, Any] = {}
    for each in learning_parts(learner):
        for name in each.parameters:
            if declared.is_numeric(declared.owner_of(type(each)), name):
                found.setdefault(name, getattr(each, name))
    return found


def _usual_ranges(learner: Learner) -> Iterator[tuple[str, ParameterRange]]:
    for name, value in _numbers(learner).items():
        if isinstance(value, Real):
            with suppress(InputError):
                twice = 2 * float(value)
                ends = min(0, twice), 1 if twice <= 2 else twice
                if not (found := _checked_range(learner, name, ends)).restarts:
                    yield name, found


def _checked_range(learner: Learner, name: str, ends: Any) -> ParameterRange:
    if name not in (numbers := _numbers(learner)):
        raise unknown("parameter for a slider", name, numbers)
    if not isinstance(first := numbers[name], Real):
        raise InputError(f"{name} needs one number to begin its slider on (got {first!r:.40})")
    if not isinstance(ends, tuple | list) or len(ends) != 2:
        raise InputError(f"the slider of {name} should be (lowest, highest) (got {ends!r:.40})")
    kinds = [type(each) for each in _owners(learner, name)]
    for kind in kinds:
        checked = declared.checked_numbers(
            declared.owner_of(kind), name, list(ends), lambda _: "an end of its slider"
        )
    (low, high), is_whole = checked.tolist(), checked.dtype.kind == "i"
    if low >= high:
        raise InputError(f"the slider of {name} should have its lowest value first (got {ends})")
    if not low <= first <= high:
        raise InputError(f"the slider of {name} should include its value, {first} (got {ends})")
    restarts = is_whole or any(why_same_for_all(kind, name) for kind in kinds)
    return ParameterRange(low, high, float(first), is_whole, restarts)
