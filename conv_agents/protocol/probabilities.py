"""Keeps a learner's `probabilities` and its `act` in step, and draws actions from the former."""

import inspect
from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from conv_agents.protocol.agent_table import AgentTable
from conv_agents.protocol.choice import in_proportion
from conv_agents.protocol.declarations import Method, takes_observation
from conv_agents.protocol.rule import ActRule, Rule, Seen
from conv_envs.engine.observation import Observation, acting
from conv_envs.jit import helper, kernel
from conv_envs.jit.compiler import is_our_class
from conv_envs.rng import Bits, draw
from conv_envs.validation import InputError

TOLERANCE = 1e-4  # of a sum of chances, which may have been worked out in float32
SCRATCH = "_drawn_from"  # a learner's table, into which `act` has a rule write the chances


class NoProbabilities(InputError):
    """Reports that a learner can't state the chances with which it acts."""


def refusal(learner: Any) -> NoProbabilities:
    """Return the error for a learner that has no probabilities."""
    return NoProbabilities(
        f"{type(learner).__name__} doesn't state the chances with which it acts: "
        "it needs probabilities(observation), written for its own act()"
    )


def has_probabilities(kind: type) -> bool:
    """Return whether a class states probabilities, and has not overridden `act` since."""
    last = _last_to_choose(kind)
    return _states_them(last) and last is _nearest_with(kind, "probabilities")


def only_draws(kind: type) -> bool:
    """Return whether a class's `act` does nothing but draw from its probabilities."""
    return not _writes_act(_last_to_choose(kind))


def keep_in_step(kind: Any, root: Any, drawing: Any) -> None:
    """Give a new class that writes only one of `act` and `probabilities` the other to match.

    Args:
        kind: the class.
        root: `Learner` or `Agent`, whose `probabilities` refuses.
        drawing: the `act` that draws from probabilities in ordinary Python.
    """
    last, writer = _last_to_choose(kind), _nearest_with(kind, "probabilities")
    if not _writes_act(last):
        is_rule = isinstance(vars(last)["probabilities"], Rule)
        if kind.act is not (act := _DRAWING_RULE if is_rule else drawing):
            kind.act = act
        if is_rule:
            setattr(kind, SCRATCH, _SCRATCH_TABLE)
    # A user's own method is left alone, since the new `act` may call it.
    elif not _states_them(last) and _states_them(writer) and is_our_class(writer):
        kind.probabilities = root.probabilities


def _last_to_choose(kind: type) -> type:
    """Return the nearest class that writes `act` or `probabilities`."""
    return next(base for base in kind.__mro__ if _writes_act(base) or _states_them(base))


def _nearest_with(kind: type, name: str) -> type:
    return next(base for base in kind.__mro__ if name in vars(base))


def _writes_act(base: type) -> bool:
    """One that only draws from the probabilities doesn't count."""
    return "act" in vars(base) and getattr(vars(base)["act"], "__module__", None) != __name__


def _states_them(base: type) -> bool:
    """A class may also have given the name to something else, such as a table."""
    method = vars(base).get("probabilities")
    is_method = inspect.isfunction(method) and takes_observation(method)
    return isinstance(method, Rule) or (is_method and not hasattr(method, "refuses"))


def refuses(method: Method) -> Method:
    """Mark the `probabilities` of a base class, which only raises."""
    vars(method)["refuses"] = True
    return method


def abstract_unless_drawn(act: Method) -> Method:
    """Make `act` abstract, but not to type checkers, which can't see `keep_in_step` write it."""
    return abstractmethod(act)


def checked_probabilities(learner: Any, observation: Observation) -> np.ndarray:
    """Return `probabilities(observation)`: float64 (agents, actions), checked for those who act.

    Raises `NoProbabilities` if the learner has none.
    """
    if not (has_probabilities(type(learner)) and callable(learner.probabilities)):
        raise refusal(learner)
    shape = learner.n_agents, learner.n_actions
    return as_chances(learner, learner.probabilities(observation), shape, due(learner, observation))


def due(learner: Any, observation: Observation) -> np.ndarray:
    """Mark the learner's own agents whose next action counts."""
    own = learner.run_context.own
    return acting(observation) if own is None else acting(observation) & own


def as_chances(
    learner: Any, answer: ArrayLike, shape: tuple[int, ...], counted: np.ndarray
) -> np.ndarray:
    """Return an answer of this shape as rows of float64, whose `counted` ones are chances."""
    name, chances = type(learner).__name__, np.asarray(answer)
    if chances.shape != shape or chances.dtype.kind not in "biuf":
        raise InputError(
            f"{name}.probabilities() should give a chance for each action, in the shape {shape} "
            f"(got {chances.dtype} of shape {chances.shape})"
        )
    chances = np.ascontiguousarray(chances, np.float64).reshape(-1, shape[-1])
    if (i := _first_faulty(chances, counted)) >= 0:
        raise InputError(
            f"{name}.probabilities() should give chances from 0 up that sum to 1 "
            f"(got {np.array2string(chances[i], precision=4, threshold=10)})"
        )
    return chances


def draw_actions(self: Any, observation: Observation) -> np.ndarray:
    """Draw each agent's action from `probabilities(observation)`."""
    shape, counted = (self.n_agents, self.n_actions), due(self, observation)
    chances = as_chances(self, self.probabilities(observation), shape, counted)
    return _draw_rows(chances, counted, self.stream.tick())


def draw_action(self: Any, observation: Observation) -> int:
    """Draw an `Agent`'s action from `probabilities(observation)`."""
    counted = np.ones(1, bool)
    chances = as_chances(self, self.probabilities(observation), (self.n_actions,), counted)
    return _draw_rows(chances, counted, self.rng.integers(2**62)).item()


def _draw_by_rule(self: Any, i: int, seen: Seen, bits: Bits) -> int:
    """Draw agent i's action from its `probabilities`."""
    chances = self._drawn_from[i]
    for action in range(len(chances)):
        chances[action] = 0
    self.probabilities(i, seen, chances)
    if not _are_chances(chances):
        raise InputError("probabilities() should give chances from 0 up that sum to 1")
    return in_proportion(chances, None, bits)


_DRAWING_RULE = ActRule(_draw_by_rule, in_order=False, before=None)
_SCRATCH_TABLE = AgentTable("n_actions", dtype=np.float64)
_SCRATCH_TABLE.__set_name__(object, SCRATCH)


@helper
def _are_chances(row: np.ndarray) -> bool:
    total = least = 0.0
    for chance in row:
        total, least = total + chance, min(least, chance)
    return least == 0 and abs(total - 1) <= TOLERANCE


@kernel
def _first_faulty(chances: np.ndarray, counted: np.ndarray) -> int:
    for i in range(len(chances)):
        if counted[i] and not _are_chances(chances[i]):
            return i
    return -1


@kernel
def _draw_rows(chances: np.ndarray, counted: np.ndarray, tick: int) -> np.ndarray:
    actions = np.zeros(len(chances), np.int32)
    for i in range(len(chances)):
        if counted[i]:
            actions[i] = in_proportion(chances[i], None, draw(tick, i))
    return actions
