"""What a method reads, found from its bytecode, since a notebook's may have no source."""

import dis
from collections.abc import Callable, Hashable, Iterator
from functools import cache
from itertools import pairwise
from types import CodeType, ModuleType
from typing import Any

import numpy as np


def attributes_read(method: Callable[..., Any]) -> list[str]:
    """The `name` of each `self.name`."""
    own = method.__code__.co_varnames[0]
    return [
        use.argval
        for load, use in pairwise(_instructions(method.__code__))
        # From Python 3.13, one instruction may load two variables.
        if own in (load.argval[-1:] if isinstance(load.argval, tuple) else [load.argval])
        and use.opname in ("LOAD_ATTR", "LOAD_METHOD")
    ]


def attributes_assigned(method: Callable[..., Any]) -> list[str]:
    return [step.argval for step in _instructions(method.__code__) if step.opname == "STORE_ATTR"]


def constants(method: Callable[..., Any]) -> Hashable:
    """The values from outside the method as they are now. Compiled code keeps them for good."""
    values = [cell.cell_contents for cell in method.__closure__ or ()]
    for name, attribute in _globals_read(method.__code__):
        value = method.__globals__.get(name)
        values.append(getattr(value, attribute, None) if isinstance(value, ModuleType) else value)
    return _snapshot((*values, *(method.__defaults__ or ())))


def _snapshot(value: Any) -> Hashable:
    if isinstance(value, np.ndarray | np.generic):
        return value.shape, value.dtype, value.tobytes()
    if isinstance(value, tuple):
        return tuple(map(_snapshot, value))
    if isinstance(value, int | float):
        return repr(value)
    return value if isinstance(value, Hashable) else id(value)


@cache
def _globals_read(code: CodeType) -> list[tuple[str, str]]:
    """Each global's name, with the attribute that is read from it, if any."""
    return [
        (load.argval, use.argval if use.opname in ("LOAD_ATTR", "LOAD_METHOD") else "")
        for load, use in pairwise(_instructions(code))
        if load.opname == "LOAD_GLOBAL"
    ]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):  # a comprehension
            yield from _instructions(constant)
