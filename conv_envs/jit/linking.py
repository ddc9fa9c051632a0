"""Lets a compiled method call other methods, as `self.name()`, `super().name()` or a part's.

In compiled code `self` is a named tuple, which has no methods. So each such call is looked up
beforehand, and turned into a call of a plain function with `self` as its first argument. An
attribute of a part, such as `self.part.size`, becomes a field with that dotted name. That is done
in a copy of the bytecode, since a notebook's method may have no source.
"""

import dis
import zlib
from collections.abc import Callable, Iterator
from operator import attrgetter
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from conv_envs.jit import inspection
from conv_envs.jit.compiler import index, inner
from conv_envs.validation import InputError

COMPILABLE = np.ndarray | np.generic | int | float | tuple | None


class ForOneAgent:
    """A member of a class that stands for `method`, which is written for one agent."""

    method: Callable[..., Any]


class _Use(NamedTuple):
    """A place where a method reads `self.a.b`, or calls it."""

    names: tuple[str, ...]
    spans: tuple[slice, ...]  # the bytes that look up each name
    is_call: bool
    is_super: bool = False


class _Call(NamedTuple):
    use: _Use
    kind: type  # in which the method is looked up
    member: Any  # what that class has under its name
    callee: "Linked"


class Linked:
    """A method, with the methods that it calls in one class.

    Args:
        function: the method.
        kind: the class. Without one, the method calls no others.
        owner: an instance of it, if the method may reach into the objects that this holds.
        checked: whether to check its indices, if not as its caller's are.

    Attributes:
        functions: the method, and every one that it reaches.
        members: what their classes have for each of the others.
    """

    def __init__(
        self,
        function: Any,
        kind: type | None = None,
        owner: Any = None,
        checked: bool | None = None,
        *,
        _path: str = "",
        _callers: tuple = (),
    ) -> None:
        self.function, self.name = function, function.__code__.co_qualname
        if function in _callers:
            raise InputError(f"{self.name} is compiled, so it can't call itself")
        self._kind, self._path, self._checked = kind, _path, checked
        self._calls: list[_Call] = []
        self._reads: list[_Use] = []
        for use in _uses_in(function):
            self._link(use, owner, (*_callers, function))
        self._code = function.__code__
        self.functions: tuple[Any, ...] = (function,)
        self.members: tuple[Any, ...] = ()
        for _, _, member, callee in self._calls:
            self.functions += callee.functions
            self.members += (member, *callee.members)

    def __reduce__(self) -> tuple[Any, ...]:
        return Linked, (self.function, self._kind, None, self._checked)

    def is_outdated(self) -> bool:
        """Return whether a class now has other code for any method that this one reaches."""
        for use, kind, member, callee in self._calls:  # in every round, so without a generator
            is_replaced = callee.function.__code__ is not callee._code
            if is_replaced or self._member(use, kind) is not member or callee.is_outdated():
                return True
        return False

    def attributes_read(self) -> Iterator[str]:
        """Yield the name of each attribute of `self` that it reaches, with dots for a part's."""
        yield from (self._path + ".".join(use.names) for use in self._reads)
        for call in self._calls:
            yield from call.callee.attributes_read()

    def compiled(self, checked: bool) -> Any:
        """Return it as a function that compiled code can call."""
        function, code = self.function, self.function.__code__
        checked = checked if self._checked is None else self._checked
        renamed = [use for use in self._reads if self._path or len(use.names) > 1]
        if not (self._calls or renamed):
            return inner(function, checked)
        steps, names, callees = bytearray(code.co_code), list(code.co_names), dict[str, Any]()
        for use in renamed:
            _read_field(steps, use, _place_in(names, self._path + ".".join(use.names)))
        for use, _, member, callee in self._calls:
            name = f"method {len(callees)}"
            callees[name] = callee.compiled(checked)
            if hasattr(member, "loop"):  # it is `per_agent`, and runs for all as it does in Python
                callees[name] = _for_each_agent(callees[name])
            _call_global(steps, use, _place_in(names, name))
        # Numba's symbols are named after the function, and must differ where its callees do.
        reached = [each.__code__.co_qualname for each in self.functions]
        code = code.replace(
            co_code=bytes(steps),
            co_names=tuple(names),
            co_qualname=f"{self.name}_{zlib.crc32(repr(reached).encode()):08x}",
            co_stacksize=code.co_stacksize + 1,
        )
        namespace = function.__globals__ | callees
        copy = FunctionType(code, namespace, None, function.__defaults__, function.__closure__)
        return inner(copy, checked)

    def _link(self, use: _Use, owner: Any, callers: tuple) -> None:
        """Note a use as the call of a method, or as the reading of an attribute."""
        kind, depth = self._kind, 0
        while owner is not None and depth < len(use.names) - 1:
            if isinstance(part := attrgetter(use.names[depth])(owner), COMPILABLE):
                break
            owner, kind, depth = part, type(part), depth + 1
        is_method = use.is_call and depth == len(use.names) - 1 and kind is not None
        member = self._member(use, kind) if is_method and kind else None
        method, checked = _written_method(member, self.function)
        if method is not None and kind is not None:
            path = self._path + "".join(f"{name}." for name in use.names[:-1])
            callee = Linked(method, kind, owner, checked, _path=path, _callers=callers)
            self._calls.append(_Call(use, kind, member, callee))
        elif use.is_super:
            raise InputError(f"{self.name} calls super().{use.names[0]}, which no base class has")
        else:
            self._reads.append(_Use(use.names[: depth + 1], use.spans[: depth + 1], False))

    def _member(self, use: _Use, kind: type) -> Any:
        bases, name = kind.__mro__, use.names[-1]
        if use.is_super:
            bases = bases[1 + self._own_place(bases) :]
        for base in bases:
            if name in base.__dict__:
                return base.__dict__[name]
        return None

    def _own_place(self, bases: tuple[type, ...]) -> int:
        """Find the method's own class by its name, since autoreload keeps the old class in use."""
        function = self.function
        cells = dict(zip(function.__code__.co_freevars, function.__closure__, strict=True))
        own = cells["__class__"].cell_contents
        names = [(base.__module__, base.__qualname__) for base in bases]
        return bases.index(own) if own in bases else names.index((own.__module__, own.__qualname__))


def _written_method(member: Any, caller: Any) -> tuple[Any, bool | None]:
    """Return the function to compile for a class's member, if any, and whether it is checked."""
    if isinstance(member, ForOneAgent):
        return member.method, None
    if not isinstance(member, FunctionType):
        return None, None
    if hasattr(member, "compiled_for"):  # it has another form in compiled code
        return member.compiled_for(caller), None
    if hasattr(member, "loop"):
        return member.loop.method, member.loop.checked
    return member, None


def _for_each_agent(method: Any) -> Any:
    def for_each_agent(self: Any, *arguments: Any) -> None:
        for i in range(index(self.n_agents)):
            method(self, i, *arguments)

    return inner(for_each_agent)


def _uses_in(function: Any) -> Iterator[_Use]:
    code = function.__code__
    steps, own, began = list(dis.get_instructions(code)), code.co_varnames[0], None
    use: _Use | None = None
    for before, step, after in zip(steps, steps[1:], [*steps[2:], steps[-1]], strict=False):
        is_lookup = step.opname in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR")
        is_call = is_lookup and (step.opname == "LOAD_METHOD" or step.argrepr != step.argval)
        span = slice(step.offset, after.offset)
        if use is not None and is_lookup and not (use.is_call or step.is_jump_target):
            use = _Use((*use.names, step.argval), (*use.spans, span), is_call)
            continue
        if use is not None:
            yield use
        use = None
        if step.opname == "LOAD_GLOBAL" and step.argval == "super":
            began = step.offset
        elif is_call and began is not None:
            use, began = _Use((step.argval,), (slice(began, after.offset),), True, True), None
        elif is_lookup and inspection.loads_last(before, own):
            use = _Use((step.argval,), (span,), is_call)
    for nested in code.co_consts:  # a comprehension, whose reads need no other names
        if isinstance(nested, type(code)):
            yield from (
                _Use((name,), (), False) for name in inspection.attributes_read(nested, own)
            )


def _place_in(names: list[str], name: str) -> int:
    if name not in names:
        names.append(name)
    return names.index(name)


def _read_field(steps: bytearray, use: _Use, place: int) -> None:
    """Make a chain of attributes read the one whose name has this place."""
    first, *others = use.spans
    steps[first.start + 1] = place << ("LOAD_SUPER_ATTR" in dis.opmap)  # then a flag comes first
    for span in others:
        steps[span] = _padded(b"", span)


def _call_global(steps: bytearray, use: _Use, place: int) -> None:
    """Make the lookup of a method leave the global whose name has this place, and then `self`."""
    load, after = list(dis.get_instructions((lambda: dis).__code__))[1:3]
    caches, op = bytes(after.offset - load.offset - 2), dis.opmap
    with_self = (op["LOAD_FAST"], 0) if use.is_super else (op["SWAP"], 2)
    span = slice(use.spans[0].start, use.spans[-1].stop)
    steps[span] = _padded(bytes((op["LOAD_GLOBAL"], place << 1)) + caches + bytes(with_self), span)


def _padded(steps: bytes, span: slice) -> bytes:
    return steps + bytes((dis.opmap["NOP"], 0)) * ((span.stop - span.start - len(steps)) // 2)
