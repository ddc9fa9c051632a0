"""`@rule`: a learner's method written for one agent, and compiled for the whole population."""

import operator
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, NamedTuple

import numpy as np
from numba import types

from conv_agents.protocol.learner import Learner
from conv_envs.engine.observation import Observation
from conv_envs.jit import index
from conv_envs.jit.compiler import inner, intrinsic, is_ours
from conv_envs.jit.loops import AgentLoop
from conv_envs.jit.prefetch import AHEAD, fetch_rows
from conv_envs.rng import Bits, draw
from conv_envs.validation import InputError


class Seen(NamedTuple):
    """One agent's part of an `Observation`. A block that is off is None."""

    concept: int
    mask: np.ndarray
    played: bool
    committed: bool
    edges: slice  # the agent's rows in an array that is kept by edge
    gist: np.ndarray
    values: np.ndarray
    own_weight: float
    neighbour_values: np.ndarray
    neighbour_weights: np.ndarray
    neighbour_payoffs: np.ndarray
    neighbour_played: np.ndarray
    partner_action: int
    meets: int
    initiates: bool


class Step(NamedTuple):
    """One agent's round: what it saw, did and earned, and what it sees next."""

    seen: Seen
    action: int
    reward: float
    next: Seen


def _nothing(*arguments: Any) -> None:
    pass


class Rule(NamedTuple):
    """A method for one agent, with the options of `rule`."""

    method: Callable[..., Any]
    in_order: bool = False
    before: Callable[[Any], None] = _nothing
    ticks: int = 1  # that a call takes from the learner's stream

    @property
    def needs_python(self) -> bool:
        """Whether something has to run before each compiled call."""
        return self.before is not _nothing


def rule(
    method: Callable[..., Any] | None = None,
    *,
    in_order: bool = False,
    before: Callable[[Any], None] = _nothing,
) -> Any:
    """Write `act`, `learn` or `policy` for agent `i`, in the Python that Numba compiles.

        act(self, i, seen: Seen, bits) -> its action, unless it is to meet nobody
        learn(self, i, step: Step, bits), only if it played
        policy(self, i, concept, bits) -> its action, without exploring

    `self` has the learner's arrays and numbers. Write only to agent i's rows, since a large
    population is split among threads. `bits` are 64 random bits, for `conv_envs.rng`.

    A rule that is `in_order` stays on one thread, and may write anywhere. `before(self)` runs in
    Python ahead of each compiled call, which has at most `n_agents + 1` plays, and may grow arrays.
    """
    if method is None:
        return partial(rule, in_order=in_order, before=before)
    if method.__name__ not in _FOR_ALL_AGENTS:
        raise InputError(f"@rule goes on act, learn or policy (got {method.__name__})")
    if len(_ARGUMENTS[method.__name__]) != method.__code__.co_argcount:
        arguments = ", ".join(_ARGUMENTS[method.__name__])
        raise InputError(f"with @rule, {method.__qualname__} should take ({arguments})")
    return wraps(method, ("__module__", "__name__", "__qualname__", "__doc__"))(
        _FOR_ALL_AGENTS[method.__name__](Rule(method, in_order, before))
    )


def rule_behind(method: Callable[..., Any]) -> Rule | None:
    """It is kept as a keyword's default, which a user's wrapper doesn't copy."""
    found = (getattr(method, "__kwdefaults__", None) or {}).get("rule")
    return found if isinstance(found, Rule) else None


def _learn_nothing(self: Any, i: int, step: Step, bits: Bits) -> None:
    pass


_NO_LEARNING = Rule(_learn_nothing, ticks=0)


def learns_nothing(self: Any, *experience: Any, rule: Rule = _NO_LEARNING, **named: Any) -> None:
    """The `learn` of a learner in which rewards play no part."""


def _fields_for(method: Callable[..., Any], *wanted: str) -> Callable[[Observation], tuple]:
    """An observation as a plain tuple.

    A rule is compiled anew for each choice of blocks. So ours, which hand no `Seen` to a helper,
    get None for every block that they don't name.
    """
    if not is_ours(method):
        return tuple
    unread = Observation._field_defaults.keys() - {*method.__code__.co_names, *wanted}
    pick = operator.itemgetter(
        *(-1 if x in unread else k for k, x in enumerate(Observation._fields))
    )
    none: tuple = (None,)
    return lambda observation: pick(observation + none)


def _act(rule: Rule) -> Callable[..., np.ndarray]:
    loop = AgentLoop((rule.method,), _acting, in_order=rule.in_order)
    fields = _fields_for(rule.method, "meets")

    def act(self: Learner, observation: Observation, *, rule: Rule = rule) -> np.ndarray:
        rule.before(self)
        actions = np.empty(self.n_agents, np.int32)
        loop.run(self, self.stream.tick(), fields(observation), actions)
        return actions

    return act


def _acting(self_type: Any, act: Any) -> Callable[..., None]:
    def loop(
        first: int, last: int, attributes: tuple, tick: int, fields: tuple, actions: np.ndarray
    ) -> None:
        self, observation = self_type(*attributes), Observation(*fields)
        _require_rows(observation, last)
        for i in range(index(first), index(last)):
            fetch_rows(attributes, i + AHEAD, observation.concept[min(i + AHEAD, last - 1)])
            seen = _seen_by(i, observation)
            actions[i] = whole(act(self, i, seen, draw(tick, i))) if _is_due(seen.meets) else 0

    return loop


def _learn(rule: Rule) -> Callable[..., None]:
    loop = AgentLoop((rule.method,), _learning, in_order=rule.in_order)
    fields = _fields_for(rule.method)

    def learn(
        self: Learner,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
        *,
        rule: Rule = rule,
    ) -> None:
        rule.before(self)
        experience = fields(observation), actions, rewards, fields(next_observation)
        loop.run(self, self.stream.tick(), experience)

    return learn


def _learning(self_type: Any, learn: Any) -> Callable[..., None]:
    def loop(first: int, last: int, attributes: tuple, tick: int, experience: tuple) -> None:
        self = self_type(*attributes)
        before, actions, rewards, after = experience
        before, after = Observation(*before), Observation(*after)
        _require_rows(before, last)
        _require_rows(after, last)
        if min(len(actions), len(rewards)) < last:
            raise IndexError("actions and rewards should have an entry for each agent")
        for i in range(index(first), index(last)):
            later = min(i + AHEAD, last - 1)
            fetch_rows(attributes, later, before.concept[later])
            fetch_rows(attributes, later, after.concept[later])
            if after.played[i]:
                step = Step(
                    _seen_by(i, before), as_place(actions[i]), rewards[i], _seen_by(i, after)
                )
                learn(self, i, step, draw(tick, i))

    return loop


def _policy(rule: Rule) -> Callable[..., np.ndarray]:
    loop = AgentLoop((rule.method,), _asking, in_order=rule.in_order)

    def policy(self: Learner, *, rule: Rule = rule) -> np.ndarray:
        rule.before(self)
        choices = np.empty((self.n_agents, self.n_concepts), np.int32)
        loop.run(self, self.policy_stream.tick(), choices)
        return choices

    return policy


def _asking(self_type: Any, policy: Any) -> Callable[..., None]:
    def loop(first: int, last: int, attributes: tuple, tick: int, choices: np.ndarray) -> None:
        self, n_concepts = self_type(*attributes), choices.shape[1]
        i, concept = index(first), 0
        for entry in range(first * n_concepts, last * n_concepts):  # short inner loops are slow
            choices[i, index(concept)] = whole(
                policy(self, i, as_place(concept), draw(tick, entry))
            )
            is_last = concept + 1 == n_concepts
            i, concept = index(i + is_last), 0 if is_last else concept + 1

    return loop


_FOR_ALL_AGENTS: dict[str, Callable[..., Any]] = {"act": _act, "learn": _learn, "policy": _policy}
_ARGUMENTS = {
    "act": ("self", "i", "seen", "bits"),
    "learn": ("self", "i", "step", "bits"),
    "policy": ("self", "i", "concept", "bits"),
}


@intrinsic
def whole(typing: Any, action: Any) -> Any:
    """The action. Storing it would silently cut off a fraction, or wrap a huge number round."""
    if not isinstance(getattr(action, "type", action), types.Integer | types.Boolean):
        raise InputError(f"it should return an action, which is a whole number (got {action})")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (number,) = arguments
        fits = builder.icmp_unsigned("<", number, number.type(2**31))
        return builder.select(fits, number, number.type(-1))

    return types.int64(types.int64), generate


@intrinsic
def part(typing: Any, block: Any, where: Any) -> Any:
    """`block[where]`, or None for a block that is off."""
    if block == types.none:
        return types.none(block, where), lambda context, *_: context.get_dummy_value()

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_function(operator.getitem, signature)(builder, arguments)

    return typing.resolve_function_type(operator.getitem, (block, where), {}), generate


@inner
def _is_due(meets: int | None) -> bool:
    if meets is None:
        return True
    return meets >= 0


@inner
def as_place(number: int) -> Any:
    """An ordinary integer, which the compiler knows not to count from the end of an array."""
    return np.int64(index(number))


@inner
def _require_rows(observation: Observation, n_agents: int) -> None:
    """Checks once what `_seen_by` would otherwise check for each agent."""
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
def _seen_by(i: int, observation: Observation) -> Seen:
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
