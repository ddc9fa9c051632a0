"""Telling versions of a user's class apart, and sending it to workers as it now is."""

import hashlib
import inspect
import sys
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

OUR_PACKAGES = {"conv_envs", "conv_agents", "conv_experiments", "baselines"}
_OUR_FOLDERS = [Path(__file__).parents[2] / package for package in OUR_PACKAGES]


def source_hash(cls: type) -> str | None:
    """A hash of the source of a class and its bases. None if all of it is ours or Python's."""
    sources = [source for base in cls.__mro__ if (source := _source(base)) is not None]
    return hashlib.sha256(b"".join(sources)).hexdigest() if sources else None


def _source(cls: type) -> bytes | None:
    file = _file_of(sys.modules.get(cls.__module__))
    if cls.__module__.partition(".")[0] in sys.stdlib_module_names or (file and _is_ours(file)):
        return None
    if file and cls.__module__ != "__main__":
        return Path(file).read_bytes()
    # The rest of a script may change freely, as when it asks for more runs.
    methods = []
    for method in filter(inspect.isfunction, map(inspect.unwrap, vars(cls).values())):
        with suppress(OSError):  # typed at a prompt
            methods.append(inspect.getsource(method))
    return "".join(methods).encode()


def pickled_with_users_code(value: Any) -> bytes:
    """Classes and functions that aren't installed travel whole, with the values that they use."""
    import cloudpickle

    with ExitStack() as registered:
        already = cloudpickle.list_registry_pickle_by_value()
        for name, module in list(sys.modules.items()):
            file = _file_of(module)
            if file and _is_users(name, file) and module.__name__ == name and name not in already:
                cloudpickle.register_pickle_by_value(module)
                registered.callback(cloudpickle.unregister_pickle_by_value, module)
        return cloudpickle.dumps(value)


def _file_of(module: Any) -> str | None:
    return vars(module).get("__file__") if issubclass(type(module), ModuleType) else None


def _is_ours(file: str) -> bool:
    return any(Path(file).is_relative_to(folder) for folder in _OUR_FOLDERS)


@cache
def _is_users(module: str, file: str) -> bool:
    is_standard = module.partition(".")[0] in sys.stdlib_module_names
    is_installed = {"site-packages", "dist-packages"} & set(Path(file).parts)
    return file.endswith(".py") and not (is_standard or is_installed or _is_ours(file))
