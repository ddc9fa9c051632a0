"""Compiling a function with Numba, and keeping the result for the next process."""

import hashlib
import marshal
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps
from pathlib import Path
from typing import Any, NoReturn

import numba
import numpy as np

from conv_envs.jit.cache import KernelCache
from conv_envs.jit.garbage import pause_while_compiling
from conv_envs.jit.inlining import OnlyInlined
from conv_envs.origins import file_of_class, is_our_file
from conv_envs.validation import InputError

# Marks a number as one that never counts from the end of an array, which spares the test for it.
index: Any = np.uint32

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_fingerprints = {__name__: zlib.crc32(Path(__file__).read_bytes())}
_imports: dict[str, Any] = {}  # the spec of each of those modules, which a reload replaces

pause_while_compiling()


def kernel(
    function: Callable[..., Any] | None = None, *, checked: bool = True, allocates: bool = True
) -> Any:
    """Compile a function.

    Args:
        function: the function, if the decorator is used without arguments.
        checked: whether indices are checked. Turn it off only where no caller can make them wrong.
        allocates: False if it neither makes nor returns an array. It then needs no reference
            counts, and is quicker to compile and to call.
    """
    if function is None:
        return partial(kernel, checked=checked, allocates=allocates)
    return compiled(function, boundscheck=checked, _nrt=allocates)


def helper(function: Callable[..., Any]) -> Any:
    """Compile a step of a loop over agents into its callers. Every index is checked."""
    return compiled(function, boundscheck=True, **_inlined(function))


def inner(function: Callable[..., Any], checked: bool = False) -> Any:
    """A private helper, quicker to compile because Python must never call it."""
    if is_ours(function):
        function.__qualname__ = f"{function.__code__.co_qualname}_{fingerprint(function):08x}"
    options = _inlined(function) | _OPTIONS
    options |= {"pipeline_class": OnlyInlined} if is_ours(function) else {}
    options.update(boundscheck=checked, no_cpython_wrapper=True)
    return numba.njit(function, **options)


def _inlined(function: Callable[..., Any]) -> dict[str, Any]:
    # Ours never make an array, and without that Numba need not count references.
    return {"forceinline": True, "_nrt": not is_ours(function)}


def compiled(function: Callable[..., Any], *inlined: Callable[..., Any], **options: Any) -> Any:
    """`function` as Numba compiles it. `inlined` are the functions in its closure.

    Only our own code is cached. Numba freezes global values into what it compiles, and no checksum
    of a user's file shows that one of those has changed.
    """
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return wraps(function)(partial(_refuse_to_run))
    sources = (function, *inlined)
    ours = all(map(is_ours, sources))
    if ours:
        # Numba notices edits to a kernel's own file only. It names the cache file after the
        # function, so a fingerprint in the name retires the cache when a helper elsewhere changes.
        checksums = repr([*map(fingerprint, sources)]).encode()
        function.__qualname__ += f"_{hashlib.blake2s(checksums, digest_size=8).hexdigest()}"
    result: Any = numba.njit(function, **_OPTIONS, **options)
    if ours:
        with suppress(RuntimeError):  # no writable cache folder
            result._cache = KernelCache(function)
    return result


def is_kept(function: Any) -> bool:
    """Return whether what Numba compiles of a function is kept for the next process."""
    return isinstance(getattr(function, "_cache", None), KernelCache)


def is_on_disk(function: Any) -> bool:
    """Return whether a function from `compiled` has been kept by an earlier process."""
    return is_kept(function) and function._cache.has_versions()


def _refuse_to_run(*arguments: Any, **keywords: Any) -> NoReturn:
    raise InputError(
        "NUMBA_DISABLE_JIT is set, but the games and learners run only as compiled code: unset "
        "it. To step through a learner in a debugger, write it as an Agent"
    )


def is_ours(function: Callable[..., Any]) -> bool:
    """Return whether a function is written in one of our own packages."""
    return is_our_file(function.__code__.co_filename)


def is_our_class(kind: type) -> bool:
    """Return whether a class is written in one of our own packages."""
    return is_our_file(file_of_class(kind))


def fingerprint(function: Callable[..., Any]) -> int:
    """Return a checksum of the function's code and file, and of what it can take from imports."""
    module, spec = function.__module__, function.__globals__.get("__spec__")
    if module not in _fingerprints or _imports.get(module, spec) is not spec:
        upstream = [*filter(None, map(_frozen, function.__globals__.values()))]
        text = Path(function.__code__.co_filename).read_bytes()
        _fingerprints[module] = zlib.crc32(text + repr(upstream).encode())
        _imports[module] = spec
    # Later versions of the format depend on reference counts, which differ between processes.
    return zlib.crc32(marshal.dumps(function.__code__, 2), _fingerprints[module])


def _frozen(value: Any) -> Any:
    """What compiled code keeps of a global: a number, a named tuple's fields, or other code."""
    if isinstance(value, int | float):
        return value
    module = getattr(value, "__module__", None) or getattr(value, "__name__", "")
    return getattr(value, "_fields", None) or _fingerprints.get(module)


def intrinsic(function: Callable[..., Any]) -> Any:
    """A step written in LLVM's own terms. Callers leave out its first argument."""
    fingerprint(function)
    return numba.extending.intrinsic(function)
