"""The compiled loops that run a rule for every agent, and what a rule is shown."""

import operator
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from numba import types

from conv_envs.engine.observation import Observation
from conv_envs.jit import index
from conv_envs.jit.compiler import inner, intrinsic, is_ours
from conv_envs.jit.linking import Linked
from conv_envs.jit.own_values import own_values
from conv_envs.jit.prefetch import fetch_ahead
from conv_envs.rng import draw
from conv_envs.validation import InputError

_OFF: Any = None


class Seen(NamedTuple):
    """One agent's part of an `Observation`. A block that is off is None.

    A test of a rule needs to give only the fields that the rule reads.
    """

    concept: int = 0
    mask: np.ndarray = _OFF
    played: bool = True
    committed: bool = False
    edges: slice = _OFF  # the agent's rows in an array that is kept by edge
    gist: np.ndarray = _OFF
    values: np.ndarray = _OFF
    own_weight: float = _OFF
    neighbour_values: np.ndarray = _OFF
    neighbour_weights: np.ndarray = _OFF
    neighbour_payoffs: np.ndarray = _OFF
    neighbour_played: np.ndarray = _OFF
    partner_action: int = _OFF
    meets: int = _OFF
    initiates: bool = _OFF


class Step(NamedTuple):
    """One agent's round: what it saw, did and earned, and what it sees next."""

    seen: Seen
    action: int
    reward: float
    next: Seen


def fields_for(linked: Linked, names: frozenset[str]) -> Callable[[Observation], tuple]:
    """Return what turns an observation into the plain tuple that a rule's loop takes.

    A loop is compiled anew for each choice of blocks. So ours, which hand no `Seen` to a function
    outside the class, get None for every block that they don't name.
    """
    if not all(map(is_ours, linked.functions)):
        return tuple
    unread = Observation._field_defaults.keys() - names - {"meets"}
    pick = operator.itemgetter(
        *(-1 if x in unread else k for k, x in enumerate(Observation._fields))
    )
    none: tuple = (None,)
    return lambda observation: pick(observation + none)


def choosing(self_type: Any, choose: Any) -> Callable[..., None]:
    """Return the loop that fills in each agent's choice for what it observes.

    In play, it asks only those that are due, and the rest get 0. In a policy, those unasked get -1.
    """

    def loop(
        first: int,
        last: int,
        attributes: tuple,
        tick: int,
        fields: tuple,
        own: np.ndarray | None,
        of_policy: Literal[True] | None,  # None is known when compiling, and False wouldn't be
        choices: np.ndarray,
    ) -> None:
        observation = Observation(*fields)
        _require_rows(observation, last)
        unasked = 0 if of_policy is None else -1
        for i in range(index(first), index(last)):
            fetch_ahead(attributes, i, observation.concept)
            self, seen = self_type(*own_values(attributes, i)), seen_by(i, observation)
            is_asked = (of_policy is not None or _is_due(seen.meets)) and is_own(own, i)
            choices[i] = whole(choose(self, i, seen, draw(tick, i))) if is_asked else unasked

    return loop


def learning(self_type: Any, learn: Any) -> Callable[..., None]:
    """Return the loop that lets each agent learn, if it played."""

    def loop(first: int, last: int, attributes: tuple, tick: int, experience: tuple) -> None:
        before, actions, rewards, after = experience
        before, after = Observation(*before), Observation(*after)
        _require_rows(before, last)
        _require_rows(after, last)
        if min(len(actions), len(rewards)) < last:
            raise IndexError("actions and rewards should have an entry for each agent")
        for i in range(index(first), index(last)):
            fetch_ahead(attributes, i, before.concept)
            fetch_ahead(attributes, i, after.concept)
            if after.played[i]:
                action = _action_or_silence(actions[i], after.partner_action)
                step = Step(seen_by(i, before), action, rewards[i], seen_by(i, after))
                learn(self_type(*own_values(attributes, i)), i, step, draw(tick, i))

    return loop


def asking(self_type: Any, policy: Any) -> Callable[..., None]:
    """Return the loop that fills in each agent's choice for each concept."""

    def loop(
        first: int,
        last: int,
        attributes: tuple,
        tick: int,
        own: np.ndarray | None,
        choices: np.ndarray,
    ) -> None:
        n_concepts = choices.shape[1]
        i, concept = index(first), 0
        for entry in range(first * n_concepts, last * n_concepts):  # short inner loops are slow
            self, bits = self_type(*own_values(attributes, i)), draw(tick, entry)
            choice = whole(policy(self, i, as_place(concept), bits)) if is_own(own, i) else -1
            choices[i, index(concept)] = choice
            is_last = concept + 1 == n_concepts
            i, concept = index(i + is_last), 0 if is_last else concept + 1

    return loop


def stating_chances(self_type: Any, probabilities: Any) -> Callable[..., None]:
    """Return the loop that has each agent fill in its row of chances."""

    def loop(
        first: int,
        last: int,
        attributes: tuple,
        fields: tuple,
        own: np.ndarray | None,
        chances: np.ndarray,
    ) -> None:
        observation = Observation(*fields)
        _require_rows(observation, last)
        for i in range(index(first), index(last)):
            if is_own(own, i):
                self = self_type(*own_values(attributes, i))
                probabilities(self, i, seen_by(i, observation), chances[i])

    return loop


def calling(self_type: Any, method: Any) -> Callable[..., Any]:
    """Return what calls a rule for agent i alone."""

    def call(_first: int, _last: int, attributes: tuple, i: int, given: Any, last: Any) -> Any:
        return method(self_type(*own_values(attributes, i)), i, given, last)

    return call


@intrinsic
def whole(typing: Any, action: Any) -> Any:
    """Return the action, or -1 for a huge one. Storing it would cut off a fraction, or wrap it."""
    if not isinstance(getattr(action, "type", action), types.Integer | types.Boolean):
        raise InputError(f"it should return an action, which is a whole number (got {action})")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (number,) = arguments
        fits = builder.icmp_unsigned("<", number, number.type(2**31))
        return builder.select(fits, number, number.type(-1))

    return types.int64(types.int64), generate


@intrinsic
def part(typing: Any, block: Any, where: Any) -> Any:
    """Return `block[where]`, or None for a block that is off."""
    if block == types.none:
        return types.none(block, where), lambda context, *_: context.get_dummy_value()

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_function(operator.getitem, signature)(builder, arguments)

    return typing.resolve_function_type(operator.getitem, (block, where), {}), generate


@inner
def is_own(own: np.ndarray | None, i: int) -> bool:
    """Return whether the learner plays for agent i."""
    if own is None:
        return True
    return own[i]


@inner
def _is_due(meets: int | None) -> bool:
    if meets is None:
        return True
    return meets >= 0


@inner
def as_place(number: int) -> Any:
    """Return an ordinary integer, which the compiler knows not to count from an array's end."""
    return np.int64(index(number))


@inner
def _action_or_silence(action: int, partner_actions: np.ndarray | None) -> Any:
    """Return an action. Recorded play shows -1, for no answer, to those who see their partner's."""
    if partner_actions is None:
        return as_place(action)
    return np.int64(action)


@inner
def _require_rows(observation: Observation, n_agents: int) -> None:
    """Check once what `seen_by` would otherwise check for each agent."""
    concept, mask, played, committed, offsets, gist, values, own_weight = observation[:8]
    rows = min(len(concept), len(mask), len(played), len(committed), len(offsets) - 1)
    rows = min(rows, _rows(gist, rows), _rows(values, rows), _rows(own_weight, rows))
    partner_action, meets, initiates = observation[12:15]
    if (
        min(rows, _rows(partner_action, rows), _rows(meets, rows), _rows(initiates, rows))
        < n_agents
    ):
        raise IndexError("an observation should have a row for each agent")


@inner
def _rows(block: np.ndarray | None, if_off: int) -> int:
    return if_off if block is None else len(block)


@inner
def seen_by(i: int, observation: Observation) -> Seen:
    """Return agent i's part of an observation."""
    edges = slice(observation.offsets[i], observation.offsets[i + 1])
    return Seen(
        as_place(observation.concept[i]),
        observation.mask[i],
        observation.played[i],
        observation.committed[i],
        edges,
        part(observation.gist, i),
        part(observation.values, i),
        part(observation.own_weight, i),
        part(observation.neighbour_values, edges),
        part(observation.neighbour_weights, edges),
        part(observation.neighbour_payoffs, edges),
        part(observation.neighbour_played, edges),
        part(observation.partner_action, i),
        part(observation.meets, i),
        part(observation.initiates, i),
    )
