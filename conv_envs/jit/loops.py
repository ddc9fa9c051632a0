"""A method written for one agent, compiled into a loop over all of them."""

import dis
from collections import namedtuple
from collections.abc import Callable
from functools import cached_property, partial, wraps
from itertools import pairwise
from operator import attrgetter
from typing import Any

import numpy as np

from conv_envs.jit import threading
from conv_envs.jit.compiler import compiled, fingerprint, index, inner, is_ours
from conv_envs.validation import InputError

_named_tuple: Any = namedtuple  # mypy would want its fields spelt out

# Given the type of `self` and the compiled method, gives `loop(first, last, attributes, ...)`.
LoopFactory = Callable[[Any, Any], Callable[..., None]]


def per_agent(
    method: Callable[..., None] | None = None, *, checked: bool = True, in_order: bool = False
) -> Any:
    """Turn `method(self, i, ...)` into `method(self, ...)`, which runs it for each agent i.

    It is compiled, so it can read those attributes of `self` that are arrays, numbers or tuples of
    them, and write into the arrays. Unless it is `in_order`, a large population is split among
    threads, and it must write only to agent i's rows. `self.n_agents` is the number of agents.
    """
    if method is None:
        return partial(per_agent, checked=checked, in_order=in_order)
    loop = AgentLoop(method, _each_agent, checked, in_order)

    @wraps(method)
    def for_all_agents(self: Any, *arguments: Any) -> None:
        loop(self, arguments)

    return for_all_agents


def _each_agent(self_type: Any, method: Any) -> Callable[..., None]:
    def loop(first: int, last: int, attributes: tuple, arguments: tuple) -> None:
        self = self_type(*attributes)
        for i in range(index(first), index(last)):
            method(self, i, *arguments)

    return loop


class AgentLoop:
    """Compiles on first use. In compiled code, `self` is a named tuple of the attributes read."""

    def __init__(
        self,
        method: Callable[..., Any],
        factory: LoopFactory,
        checked: bool = True,
        in_order: bool = False,
    ) -> None:
        self._method, self._factory = method, factory
        self._checked, self._in_order = checked, in_order
        self._loop: Any = None
        if is_ours(method):
            fingerprint(method)  # now, so that it doesn't depend on what else has run by then

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._method, self._factory, self._checked, self._in_order)

    def __call__(self, owner: Any, *arguments: Any) -> None:
        attributes = self._attributes_of(owner)
        if self._loop is None:
            self._require_compilable(attributes)
            self._loop = self._compiled()
        if self._in_order or owner.n_agents < threading.MIN_AGENTS_FOR_THREADS:
            self._loop(0, owner.n_agents, attributes, *arguments)
        else:
            threading.in_parts(self._loop, owner.n_agents, attributes, *arguments)

    @cached_property
    def _attributes_of(self) -> Callable[[Any], tuple]:
        getter = attrgetter(*self._names)
        return getter if len(self._names) > 1 else lambda owner: (getter(owner),)

    @cached_property
    def _names(self) -> tuple[str, ...]:
        """The `name` of each `self.name` in the method."""
        own = self._method.__code__.co_varnames[0]
        names = [
            use.argval
            for load, use in pairwise(dis.get_instructions(self._method))
            # From Python 3.13, one instruction may load two variables.
            if own in (load.argval[-1:] if isinstance(load.argval, tuple) else [load.argval])
            and use.opname in ("LOAD_ATTR", "LOAD_METHOD")
        ]
        return tuple(dict.fromkeys(["n_agents", *names]))

    def _require_compilable(self, attributes: tuple) -> None:
        for name, value in zip(self._names, attributes, strict=True):
            if not isinstance(value, np.ndarray | np.generic | int | float | tuple | None):
                raise InputError(
                    f"{self._method.__qualname__} is compiled, so it can use only arrays and "
                    f"numbers, and self.{name} is a {type(value).__name__}"
                )

    def _compiled(self) -> Any:
        self_type = _named_tuple("self", self._names, rename=True)
        self_type._fields = self._names  # a named tuple refuses private names, and Numba doesn't
        name = f"loop_of_{self._method.__qualname__}"
        loop = self._factory(self_type, inner(self._method, self._checked))
        loop.__qualname__ = name
        return compiled(loop, self._method, _nrt=False)


fingerprint(_each_agent)
