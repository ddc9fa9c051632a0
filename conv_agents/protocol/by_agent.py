"""Numeric parameters with a value for each agent, given in order or as "node:NAME".

`learner.parameters` keeps what was given. The attribute of that name is an array, which for a node
attribute is read as each run begins.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from conv_agents.protocol import parameters as declared
from conv_agents.protocol.agent_table import declared_tables
from conv_envs.network import Attributes, Network
from conv_envs.validation import InputError, counted, unknown

NODE = "node:"


def take_parameters(learner: Any, given: Mapping[str, Any]) -> None:
    """Check a learner's parameters, and give it them as attributes and as `parameters`."""
    owner = declared.owner_of(type(learner))
    several = {name: value for name, value in given.items() if _is_several(value)}
    varied = {
        name: _checked(learner, name, value)
        for name, value in several.items()
        if declared.is_numeric(owner, name)
    }
    single = {name: value for name, value in given.items() if name not in varied}
    learner.parameters = declared.resolve(owner, learner.game_defaults, single) | varied
    for name, value in learner.parameters.items():
        # A run may change an array in place, as in `self.epsilon *= 0.99`.
        is_array = name in varied and not isinstance(value, str)
        setattr(learner, name, value.copy() if is_array else value)
    inside = (name for part in learner.parts for name in part._parameters_by_agent)
    shown = [name for name in inside if name not in learner.parameters]  # as a wrapper shows them
    learner._parameters_by_agent = (*varied, *shown)


def node_parameters(learner: Any) -> dict[str, str]:
    """Return the node attribute's name for each parameter that was given as one."""
    given = ((name, learner.parameters.get(name)) for name in learner._parameters_by_agent)
    return {name: value.removeprefix(NODE) for name, value in given if isinstance(value, str)}


def read_nodes(learner: Any, network: Network) -> None:
    """Read parameters from a run's network. While it has the same values, they stay as they are."""
    read = {
        name: node_values(learner, name, network.labels, network.node_attributes)
        for name in node_parameters(learner)
        if isinstance(getattr(learner, name), str | np.ndarray)  # else a number has replaced it
    }
    for name, values in read.items():
        before = vars(learner).setdefault("_read_from_nodes", {})
        if not np.array_equal(values, before.get(name, ())):
            setattr(learner, name, values.copy())
            before[name] = values


def node_values(
    learner: Any, name: str, labels: Sequence[Hashable], attributes: Attributes
) -> np.ndarray:
    """Return the checked values of a parameter that was given as "node:NAME"."""
    attribute = node_parameters(learner)[name]
    if not attributes:
        raise InputError(f"{name} is '{NODE}{attribute}', and the network has no node attributes")
    if attribute not in attributes:
        raise unknown(f"node attribute for {name}", attribute, attributes)

    def whose(i: int) -> str:
        return f"the attribute {attribute!r} of the node {labels[i]!r:.40}"

    values = attributes[attribute]
    for i, value in enumerate(values):
        if value is None or (isinstance(value, float) and np.isnan(value)):
            raise InputError(f"{name} needs a number from {whose(i)}, which has no value")
    return _numbers(learner, name, values, whose)


def values_for(parameter: Any, agents: Any) -> Any:
    """Return a parameter's values for these agents, or its one value for all."""
    return parameter[agents] if isinstance(parameter, np.ndarray) else parameter


def _is_several(value: Any) -> bool:
    if isinstance(value, str):
        return value.startswith(NODE) or "," in value
    return isinstance(value, list | tuple | range | Mapping) or getattr(value, "ndim", 0) > 0


def _checked(learner: Any, name: str, value: Any) -> np.ndarray | str:
    """Return the checked array, or "node:NAME" as it is."""
    kind = type(learner)
    if reason := why_same_for_all(kind, name):
        raise InputError(f"{name} should be one number for all agents, since {reason}")
    if isinstance(value, str) and value.startswith(NODE):
        return value
    if hasattr(value, "keys"):  # a mapping or a Series, whose order may not be the agents'
        raise InputError(
            f"{name} should be a number, an array in the order of the agents, or '{NODE}NAME' "
            f"(got a {type(value).__name__})"
        )
    values = value.split(",") if isinstance(value, str) else value
    if len(values) != learner.n_agents:
        raise InputError(
            f"{name} should be one number, or one for each of the {learner.n_agents:,} agents "
            f"(got {counted(len(values), 'value')}: {value!r:.40})".replace("\n", "")
        )
    return _numbers(learner, name, values, "agent {}".format)


def _numbers(learner: Any, name: str, values: Any, whose: Callable[[int], str]) -> np.ndarray:
    values = values.tolist() if hasattr(values, "tolist") else list(values)
    return declared.checked_numbers(declared.owner_of(type(learner)), name, values, whose)


def why_same_for_all(kind: type, name: str) -> str | None:
    if any(table.is_sized_by(name) for table in declared_tables(kind).values()):
        return f"it is the size of a table of {kind.__name__}"
    if any(name in vars(base).get("same_for_all", ()) for base in declared.owner_of(kind).__mro__):
        return f"{kind.__name__} can't give each its own"
    return None
