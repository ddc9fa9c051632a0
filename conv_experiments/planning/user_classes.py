"""Telling versions of a user's class apart, and sending it to workers as it now is."""

import hashlib
import io
import sys
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numba
from numba.extending import is_jitted

from conv_envs.origins import is_our_file, is_users
from conv_experiments.planning.loaded_code import LoadedCode, file_of
from conv_experiments.planning.user_modules import UserModule


def source_hash(cls: type, parameters: Collection[str] = ()) -> str | None:
    """Return a hash of a class's files, code and numbers, or None if all is ours or Python's.

    The class is made ready to play just that version: its Numba functions are brought up to date.
    The defaults of its `parameters` are left out.

    Raises:
        InputError: if one of its files has been edited since it was imported.
    """
    loaded = LoadedCode(cls, parameters)
    if not (description := loaded.description()):
        return None
    loaded.require_as_written()
    loaded.update_helpers()
    modules = dict.fromkeys(base.__module__ for base in cls.__mro__)
    return hashlib.sha256(b"".join([description.encode(), *map(_files, modules)])).hexdigest()


def _files(module: str) -> bytes:
    """A script's is left out, so that it may change freely, as when it asks for more runs."""
    file = file_of(sys.modules.get(module))
    if (
        not file
        or is_our_file(file)
        or module.partition(".")[0] in {"__main__", *sys.stdlib_module_names}
    ):
        return b""
    path = Path(file)
    depth = module.count(".") + (path.stem == "__init__")
    has_root = is_users(module, file) and depth < len(path.parents)
    source = UserModule.find(module, path.parents[depth]) if has_root else None
    return source.hash.encode() if source else path.read_bytes()


def pickled_with_users_code(value: Any) -> bytes:
    """Pickle `value` so that classes and functions that aren't installed travel whole.

    They take with them the present values of the variables that they use.
    """
    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            # Numba's own way would have a worker import the function's modules from their files,
            # or reuse what it compiled for an earlier sweep.
            if is_jitted(value) and _travels_whole(value.py_func.__module__):
                helper: Any = value
                signatures = None if helper._can_compile else helper.nopython_signatures
                options = helper.targetoptions | {"locals": helper.locals}
                return _jitted, (helper.py_func, signatures, options)
            return super().reducer_override(value)

    with ExitStack() as registered, io.BytesIO() as file:
        already = cloudpickle.list_registry_pickle_by_value()
        for name, module in list(sys.modules.items()):
            if _travels_whole(name) and name != "__main__" and name not in already:
                cloudpickle.register_pickle_by_value(module)
                registered.callback(cloudpickle.unregister_pickle_by_value, module)
        Pickler(file).dump(value)
        return file.getvalue()


def is_imported_by_workers(cls: type) -> bool:
    """Return whether a class travels as its name alone, because its package is installed."""
    found = getattr(sys.modules.get(cls.__module__), cls.__qualname__, None)
    return found is cls and not _travels_whole(cls.__module__)


def _travels_whole(name: str) -> bool:
    module = sys.modules.get(name)
    file = file_of(module)
    return name == "__main__" or bool(
        file and is_users(name, file) and vars(module)["__name__"] == name
    )


def _jitted(function: Any, signatures: list[Any] | None, options: dict[str, Any]) -> Any:
    return numba.jit(signatures, **options)(function)
