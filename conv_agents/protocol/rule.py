"""`@rule`: a learner's method written for one agent, and compiled for the whole population."""

import inspect
from collections.abc import Callable
from functools import partial, update_wrapper
from types import MethodType
from typing import Any, NamedTuple

import numpy as np

from conv_agents.protocol import rule_logs, rule_loops
from conv_agents.protocol.rule_loops import Seen, Step
from conv_envs.engine.observation import Observation
from conv_envs.jit.linking import ForOneAgent, Linked
from conv_envs.jit.loops import AgentLoop
from conv_envs.rng import Bits
from conv_envs.validation import InputError, require_memory

__all__ = ["Rule", "Seen", "Step", "learns_nothing", "rule", "rule_of"]

_ARGUMENTS = {
    "act": ("self", "i", "seen", "bits"),
    "probabilities": ("self", "i", "seen", "chances"),
    "learn": ("self", "i", "step", "bits"),
    "policy": ("self", "i", "concept", "bits"),
}
_WHOLE_NUMBERS = int, np.integer
Before = Callable[[Any], int | None]


def rule(
    method: Callable[..., Any] | None = None,
    *,
    in_order: bool = False,
    before: Before | None = None,
    draws: bool = True,
) -> Any:
    """Compile one of these methods, written for agent `i` in the Python that Numba takes.

        act(self, i, seen: Seen, bits) -> its action, unless it is to meet nobody
        probabilities(self, i, seen: Seen, chances), which fills in that row of zeros
        learn(self, i, step: Step, bits), only if it played
        policy(self, i, concept, bits) -> its action, without exploring
        policy(self, i, seen: Seen, bits) -> the same, if it rests on what the agent sees

    `self` has the learner's arrays and numbers, and its other methods that are written for one
    agent. `super()` reaches a base class's rule. `bits` are 64 random bits, for `conv_envs.rng`.
    Read and write only agent i's rows, since a large population is split among threads.

    Args:
        method: the method, if the decorator is used without arguments.
        in_order: keep it on one thread, in the order of the agents' numbers. It may then read and
            write any row.
        before: `before(self)` runs in Python ahead of each compiled call, and may grow arrays. Each
            agent then plays about once in a call, unless it returns how many plays they now have
            room for: `n_agents + 1`, or more. A rule takes on the `in_order` and `before` of any
            rule that it calls.
        draws: False for a policy that never uses its `bits`, and so takes none from the stream.

    Returns:
        A method that can be called as it is written, for one agent, or as `Learner` has it, for
        the whole population.
    """
    if method is None:
        return partial(rule, in_order=in_order, before=before, draws=draws)
    if method.__name__ not in _ARGUMENTS:
        raise InputError(
            f"@rule goes on act, learn or policy, or on probabilities (got {method.__name__}). "
            "A method that a rule calls needs no decorator"
        )
    if len(_ARGUMENTS[method.__name__]) != method.__code__.co_argcount:
        arguments = ", ".join(_ARGUMENTS[method.__name__])
        raise InputError(f"with @rule, {method.__qualname__} should take ({arguments})")
    observes = method.__name__ == "policy" and method.__code__.co_varnames[2] == "seen"
    kind = ObservingPolicyRule if observes else _RULES[method.__name__]
    return kind(method, in_order, before, ticks=int(draws or method.__name__ != "policy"))


class ClassRule(NamedTuple):
    """A rule as one class has it, with the methods that it calls there."""

    linked: Linked
    in_order: bool
    before: tuple[Before, ...]
    ticks: int  # that a call takes from the learner's stream
    loop: AgentLoop
    fields: Callable[[Observation], tuple]  # gives the part of an observation that the loop takes
    names: frozenset[str]  # of every attribute and global in its code
    logs: bool


class Rule(ForOneAgent):
    """The method that `rule` makes."""

    _loop: Callable[..., Any]

    def __init__(
        self, method: Callable[..., Any], in_order: bool, before: Before | None, ticks: int = 1
    ) -> None:
        update_wrapper(self, method)
        self.method, self.in_order, self.before, self.ticks = method, in_order, before, ticks
        self._by_class: dict[type, ClassRule] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.method, self.in_order, self.before, self.ticks)

    def __get__(self, learner: Any, owner: type | None = None) -> Any:
        return self if learner is None else MethodType(self, learner)

    def __call__(self, learner: Any, *arguments: Any, **named: Any) -> Any:
        own = self._by_class.get(type(learner))
        if own is None or own.linked.is_outdated():
            own = self.for_class(type(learner))
        for before in own.before:
            before(learner)
        if own.logs:
            rule_logs.totals_of(learner)
        if "i" in named or (arguments and isinstance(arguments[0], _WHOLE_NUMBERS)):
            return _for_one_agent(learner, own, *arguments, **named)
        return self._for_all(learner, own, *arguments, **named)

    def for_class(self, kind: type) -> ClassRule:
        """Return the rule as a class has it. It takes on the options of any rule that it calls."""
        if (own := self._by_class.get(kind)) is None or own.linked.is_outdated():
            linked = Linked(self.method, kind)
            rules = [self, *(each for each in linked.members if isinstance(each, Rule))]
            logs = any(getattr(each, "__name__", "") == "log" for each in linked.members)
            in_order = any(each.in_order for each in rules)
            before = tuple(dict.fromkeys(each.before for each in rules if each.before))
            # Its agents' logs add to the same totals.
            loop = AgentLoop(self.method, kind, type(self)._loop, in_order=in_order or logs)
            names = frozenset[str]().union(*(each.__code__.co_names for each in linked.functions))
            fields = rule_loops.fields_for(linked, names)
            own = self._by_class[kind] = ClassRule(
                linked, in_order, before, self.ticks, loop, fields, names, logs
            )
        return own

    def _for_all(self, learner: Any, own: ClassRule, *arguments: Any, **named: Any) -> Any:
        raise NotImplementedError


class ActRule(Rule):
    _loop = rule_loops.choosing

    def _for_all(self, learner: Any, own: ClassRule, observation: Observation) -> np.ndarray:
        actions, agents = np.empty(learner.n_agents, np.int32), learner.run_context.own
        own.loop.run(learner, learner.stream.tick(), own.fields(observation), agents, None, actions)
        return actions


class ProbabilitiesRule(Rule):
    _loop = rule_loops.stating_chances

    def _for_all(self, learner: Any, own: ClassRule, observation: Observation) -> np.ndarray:
        shape = learner.n_agents, learner.n_actions
        require_memory(8 * shape[0] * shape[1], f"probabilities of (agents, actions) = {shape}")
        chances = np.zeros(shape)
        own.loop.run(learner, own.fields(observation), learner.run_context.own, chances)
        return chances


class LearnRule(Rule):
    _loop = rule_loops.learning

    def _for_all(
        self,
        learner: Any,
        own: ClassRule,
        observation: Observation,
        actions: np.ndarray,
        rewards: np.ndarray,
        next_observation: Observation,
    ) -> None:
        if self.method is not _learn_nothing:
            experience = own.fields(observation), actions, rewards, own.fields(next_observation)
            own.loop.run(learner, learner.stream.tick(self.ticks), experience)


class PolicyRule(Rule):
    _loop = rule_loops.asking

    def _for_all(self, learner: Any, own: ClassRule) -> np.ndarray:
        choices = np.empty((learner.n_agents, learner.n_concepts), np.int32)
        own.loop.run(
            learner, learner.policy_stream.tick(self.ticks), learner.run_context.own, choices
        )
        return choices


class ObservingPolicyRule(Rule):
    """Without an observation, the `policy` rule of a base class answers, if there is one."""

    _loop = rule_loops.choosing

    __signature__ = inspect.signature(lambda self, observation: None)

    def _for_all(self, learner: Any, own: ClassRule, observation: Any = None) -> np.ndarray:
        if observation is None:
            if (unprompted := self.unprompted(type(learner))) is None:
                raise TypeError(f"{own.linked.name} needs an observation")
            return unprompted(learner)
        choices, tick = np.empty(learner.n_agents, np.int32), learner.policy_stream.tick(self.ticks)
        own.loop.run(learner, tick, own.fields(observation), learner.run_context.own, True, choices)
        return choices

    def unprompted(self, kind: type) -> PolicyRule | None:
        """Return the rule that answers for this class without an observation, if any does."""
        policies = (vars(base).get("policy") for base in kind.__mro__)
        return next((each for each in policies if isinstance(each, PolicyRule)), None)


_RULES: dict[str, type[Rule]] = {
    "act": ActRule,
    "probabilities": ProbabilitiesRule,
    "learn": LearnRule,
    "policy": PolicyRule,
}


def _for_one_agent(learner: Any, own: ClassRule, *arguments: Any, **named: Any) -> Any:
    names = own.linked.function.__code__.co_varnames[1:4]
    given = dict(zip(names, arguments, strict=False)) | named
    if given.keys() != {*names} or len(arguments) > len(names):
        raise TypeError(f"for one agent, {own.linked.name} takes ({', '.join(names)})")
    i, argument, last = (given[name] for name in names)  # the last is `bits` or `chances`
    if learner._parameters_by_agent and not 0 <= i < learner.n_agents:
        raise IndexError(f"{own.linked.name}: there is no agent {i}")
    loop = AgentLoop(own.linked.function, type(learner), rule_loops.calling, in_order=True)
    return loop.run(learner, int(i), argument, last if np.ndim(last) else np.uint64(last))


def rule_of(learner: Any, name: str) -> ClassRule | None:
    """Return a learner's method of this name as a rule, or None if it is ordinary Python."""
    method = getattr(getattr(learner, name), "__func__", None)
    return method.for_class(type(learner)) if isinstance(method, Rule) else None


def _learn_nothing(self: Any, i: int, step: Step, bits: Bits) -> None:
    """Learn nothing: rewards play no part."""


learns_nothing: Any = LearnRule(_learn_nothing, in_order=False, before=None, ticks=0)
