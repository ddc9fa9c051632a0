"""Telling versions of a user's class apart, and sending one that has no file of its own."""

import hashlib
import inspect
import pickle
import site
import sys
import sysconfig
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

OUR_PACKAGES = {"conv_envs", "conv_agents", "conv_experiments", "baselines"}
_OUR_FOLDERS = [Path(__file__).parents[1] / package for package in OUR_PACKAGES]


def source_hash(cls: type) -> str | None:
    """A hash of the files that define an installed class and its bases, leaving out our own."""
    files = dict.fromkeys(_file_of(base.__module__) for base in cls.__mro__)
    standard = {_file_of(name) for name in ("abc", "typing")}
    theirs = [f for f in files if f and f not in standard and not _within(f, _OUR_FOLDERS)]
    return hashlib.sha256(b"".join(map(Path.read_bytes, theirs))).hexdigest() if theirs else None


class PackedClass:
    """A class from a script or a notebook. Workers get it by value, and import no script.

    Its hash covers its code and the user's functions and constants that the code names, so
    that an edit elsewhere in the script, such as asking for more runs, keeps the stored runs.
    """

    def __init__(self, cls: type) -> None:
        self._cls: type | None = cls
        self._pickled = b""
        self._modules: set[str] = set()
        self.hash = hashlib.sha256(repr(self._outline(cls, {})).encode()).hexdigest()

    def load(self) -> type:
        return self._cls or pickle.loads(self._pickled)

    def __getstate__(self) -> dict[str, Any]:
        import cloudpickle

        if not self._pickled:
            names = self._modules - cloudpickle.list_registry_pickle_by_value()
            modules = [sys.modules[name] for name in names if name in sys.modules]
            try:
                for module in modules:
                    cloudpickle.register_pickle_by_value(module)
                self._pickled = cloudpickle.dumps(self._cls)
            finally:
                for module in modules:
                    cloudpickle.unregister_pickle_by_value(module)
        return vars(self) | {"_cls": None}

    def _outline(self, value: Any, seen: dict[int, Any]) -> Any:
        """What `value` does, without the line numbers and addresses that change for no reason."""
        if value is None or isinstance(value, str | bytes | int | float | complex | Path):
            return value
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        if isinstance(value, list | tuple):
            return [self._outline(item, seen) for item in value]
        if isinstance(value, set | frozenset):
            return sorted(repr(self._outline(item, seen)) for item in value)
        if isinstance(value, CodeType):
            return value.co_code, value.co_names, self._outline(value.co_consts, seen)
        if id(value) in seen:
            return getattr(value, "__qualname__", "seen")
        seen[id(value)] = value  # held, so that its id is not used again
        return self._outline(self._parts(value), seen)

    def _parts(self, value: Any) -> Any:
        if isinstance(value, dict):
            return list(value.items())
        if isinstance(value, property):
            return value.fget, value.fset
        if isinstance(value, ModuleType):
            file = _file_of(value.__name__)
            return file.read_bytes() if file and self._claim(value.__name__) else value.__name__
        if isinstance(value, type):
            if not self._claim(value.__module__):
                return value.__module__, value.__qualname__
            skipped = ("__module__", "__doc__", "__firstlineno__", "__slotnames__", "_abc_impl")
            return value.__bases__, [item for item in vars(value).items() if item[0] not in skipped]
        if isinstance(value, FunctionType) and self._claim(value.__globals__.get("__name__", "")):
            used = [value.__globals__.get(name) for name in _names_in(value.__code__)]
            enclosed = inspect.getclosurevars(value).nonlocals
            return value.__code__, value.__defaults__, value.__kwdefaults__, used, enclosed
        if hasattr(value, "__wrapped__"):  # a static or class method, or a decorated function
            return value.__wrapped__
        if hasattr(value, "__qualname__"):
            return value.__qualname__
        if hasattr(value, "func"):  # a partial or a cached property
            return value.func, getattr(value, "args", ()), getattr(value, "keywords", {})
        is_users = self._claim(type(value).__module__) or type(value).__module__ == "types"
        return type(value), getattr(value, "__dict__", None) if is_users else None

    def _claim(self, module: str) -> bool:
        """Whether the module is the user's own and not installed. If so, it travels by value."""
        file = _file_of(module)
        installed = module.partition(".")[0] in sys.stdlib_module_names or (
            file and module != "__main__" and _within(file, _installed_folders())
        )
        if not installed:
            self._modules.add(module)
        return not installed


def _names_in(code: CodeType) -> list[str]:
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return [*code.co_names, *(name for each in inner for name in _names_in(each))]


def _file_of(module: str) -> Path | None:
    file = getattr(sys.modules.get(module), "__file__", None)
    return Path(file) if file else None


def _within(file: Path, folders: list[Path]) -> bool:
    return any(file.is_relative_to(folder) for folder in folders)


@cache
def _installed_folders() -> list[Path]:
    places = [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
    return [*map(Path, places), *_OUR_FOLDERS]
