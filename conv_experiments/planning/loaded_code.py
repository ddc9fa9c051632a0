"""A user's code as this process has it in memory, which may no longer be what its files say."""

import dis
import sys
import zlib
from bisect import bisect_left
from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
from numba.extending import is_jitted

from conv_envs.jit.constants import update_helper
from conv_envs.jit.inspection import instructions, outside_values
from conv_envs.origins import is_our_file, is_users
from conv_envs.validation import InputError

# These depend on how a function came to be compiled, and not on what it does.
_IDLE_INSTRUCTIONS = ("PUSH_NULL", "NOP", "EXTENDED_ARG")
_CLOCK_SECONDS = 2  # by which a file's time and a process's may be off


class LoadedCode:
    """The user's functions and classes that a class or function reaches, and their numbers.

    Of an installed package, only the class and its bases count, or the function itself. The
    class attributes that are named in `parameters` don't, since a cell's settings have those.
    """

    def __init__(self, root: Any, parameters: Collection[str] = ()) -> None:
        self._parameters = {
            (id(cls), x) for cls in getattr(root, "__mro__", ()) for x in parameters
        }
        self._functions: list[FunctionType] = []
        self._classes: list[type] = []
        self._helpers: list[Any] = []  # compiled by Numba; each comes after those that it calls
        self._numbers: list[tuple[str, Any]] = []
        self._seen: dict[int, Any] = {}  # it keeps each object, so that the id stays its own
        self._roots = {each.__module__ for each in getattr(root, "__mro__", [root])}
        self._visit("", root)

    def description(self) -> str:
        """Return text that changes if the code or a number does, or "" if none is the user's."""
        if not (self._functions or self._classes):
            return ""
        # A counter that the code itself keeps is not part of its version.
        assigned = {
            step.argval
            for function in self._functions
            for step in instructions(function.__code__)
            if step.opname in ("STORE_GLOBAL", "STORE_ATTR", "STORE_DEREF")
        }
        numbers = [(name, value) for name, value in self._numbers if name not in assigned]
        return repr([[_steps(each.__code__) for each in self._functions], numbers])

    def update_helpers(self) -> None:
        """Compile the user's Numba functions again, wherever they may hold old values."""
        for helper in self._helpers:
            update_helper(helper)

    def require_as_written(self) -> None:
        """Raise an InputError if an imported file has been edited, and its old code would play."""
        for function in self._functions:
            code = function.__code__
            is_imported = function.__module__ != "__main__"
            if is_imported and (written := _edited_code(code.co_filename)) is not None:
                alike = [each for each in written if each.co_name == code.co_name]
                if _steps(code) not in map(_steps, alike):
                    raise _not_reloaded(code.co_filename, code.co_qualname)
        for cls in self._classes:
            file = cls.__module__ != "__main__" and file_of(sys.modules.get(cls.__module__))
            for code in (file and _edited_code(file)) or ():
                owner, _, name = code.co_qualname.rpartition(".")
                is_method = owner == cls.__qualname__ and name.isidentifier()
                if is_method and name[:2] != "__" and name not in vars(cls):
                    raise _not_reloaded(code.co_filename, code.co_qualname)

    def _visit(self, name: str, value: Any) -> None:
        if (number := _as_number(value)) is not None:
            self._numbers.append((name, number))
        elif id(value) not in self._seen and not isinstance(value, ModuleType):
            self._seen[id(value)] = value
            for inner_name, inner in self._inside(name, value):
                self._visit(inner_name, inner)
            if is_jitted(value) and self._counts(value.py_func.__module__):
                self._helpers.append(value)

    def _inside(self, name: str, value: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(value, type):
            yield from self._inside_class(value)
        elif isinstance(value, FunctionType) and self._counts(value.__globals__.get("__name__")):
            self._functions.append(value)
            yield from ((each, lookup()) for each, lookup in outside_values(value))
            yield from (value.__kwdefaults__ or {}).items()
        elif isinstance(value, tuple):
            yield from ((name, each) for each in value)
        elif isinstance(value, property):
            yield name, (value.fget, value.fset)
        elif isinstance(value, partial | cached_property):
            yield name, value.func
        elif isinstance(value, MethodType | classmethod | staticmethod):
            yield name, value.__func__
        elif is_jitted(value):
            yield name, value.py_func
        elif self._counts(type(value).__module__):
            yield name, type(value)
        else:  # a rule, a table or a cached function may hold some of the user's code
            held = getattr(value, "__dict__", {}).items()
            yield from ((name, each) for _, each in held if isinstance(each, FunctionType))

    def _inside_class(self, cls: type) -> Iterator[tuple[str, Any]]:
        if self._counts(cls.__module__):
            self._classes.append(cls)
            for name, value in vars(cls).items():
                if callable(value) or (
                    name[:2] != "__" and (id(cls), name) not in self._parameters
                ):
                    yield name, value
        elif cls.__module__ in self._roots:  # the user may have replaced one of our methods
            yield from (x for x in vars(cls).items() if isinstance(x[1], FunctionType))
        yield from (("", base) for base in cls.__bases__)

    def _counts(self, module: str | None) -> bool:
        if not isinstance(module, str) or module.partition(".")[0] in sys.stdlib_module_names:
            return False
        if (file := file_of(sys.modules.get(module))) is None or module == "__main__":
            return module in self._roots or module == "__main__"
        return is_users(module, file) or (module in self._roots and not is_our_file(file))


def _as_number(value: Any) -> Any:
    """Text is left out, since it is often a log's folder or another name that changes each time."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        return value.shape, value.dtype.str, zlib.crc32(value.tobytes())
    return value if isinstance(value, int | float) else None


def _steps(code: CodeType) -> list[Any]:
    """What the code does, without its line numbers, since the rest of a script may change."""
    steps = [step for step in dis.get_instructions(code) if step.opname not in _IDLE_INSTRUCTIONS]
    offsets = [step.offset for step in steps]

    def argument(step: dis.Instruction) -> Any:
        if step.opcode in dis.hasjrel:
            return bisect_left(offsets, step.argval)
        if isinstance(step.argval, CodeType):
            return _steps(step.argval)
        is_set = isinstance(step.argval, frozenset)  # its order differs between processes
        return sorted(map(repr, step.argval)) if is_set else repr(step.argval)

    return [(step.opname.replace("LOAD_METHOD", "LOAD_ATTR"), argument(step)) for step in steps]


def _edited_code(file: str) -> list[CodeType] | None:
    """All the code that a file now holds, if it was changed after this process began."""
    import psutil

    try:
        status = Path(file).stat()
        if max(status.st_mtime, status.st_ctime) < psutil.Process().create_time() - _CLOCK_SECONDS:
            return None
        return _compiled(Path(file).read_bytes(), file)
    except OSError:  # it was typed at a prompt
        return None


@lru_cache(maxsize=32)
def _compiled(source: bytes, file: str) -> list[CodeType]:
    try:
        found = [compile(source, file, "exec", dont_inherit=True)]
    except (SyntaxError, ValueError):
        return []
    for code in found:  # the list grows
        found += [each for each in code.co_consts if isinstance(each, CodeType)]
    return found


def _not_reloaded(file: str, name: str) -> InputError:
    return InputError(
        f"{file} has been edited since it was imported, so {name} would not play as it is "
        "written: restart Python, or reload the module and import your names from it again"
    )


def file_of(module: Any) -> str | None:
    """Return a module's file, or None if it has none."""
    return vars(module).get("__file__") if issubclass(type(module), ModuleType) else None
