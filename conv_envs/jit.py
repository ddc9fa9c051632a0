"""How our loops are compiled, cached and spread over cores."""

import itertools
import os
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba import extending

from conv_envs.kernel_cache import KernelCache

# Below this many agents, handing work to threads costs more than it saves.
MIN_AGENTS_FOR_THREADS = 16_384

# Marks a number as one that never counts from the end of an array, which spares the test for it.
index: Any = np.uint32

_threads: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
_fingerprints = {__name__: zlib.crc32(Path(__file__).read_bytes())}


def threads() -> int:
    """How many threads one large run uses. Results don't depend on it."""
    return _threads


def set_threads(count: int) -> None:
    global _threads
    _threads = max(1, count)


def _fingerprint(function: Callable[..., Any]) -> int:
    """A checksum of the function's file and of every compiled module that the file imports."""
    module = function.__module__
    if module not in _fingerprints:
        used = {
            getattr(value, "__module__", None) or getattr(value, "__name__", None)
            for value in function.__globals__.values()
        }
        upstream = sorted(value for name, value in _fingerprints.items() if name in used)
        source = Path(function.__code__.co_filename).read_bytes()
        _fingerprints[module] = zlib.crc32(source + repr(upstream).encode())
    return _fingerprints[module]


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    # Numba notices edits to a kernel's own file only. It names the cache file after the
    # function, so a fingerprint in the name retires the cache when a helper elsewhere changes.
    function.__qualname__ += f"_{_fingerprint(function):08x}"
    compiled: Any = numba.njit(function, nogil=True, error_model="numpy", **options)
    with suppress(RuntimeError):  # no writable cache folder
        compiled._cache = KernelCache(function)
    return compiled


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that may allocate arrays. Every index is checked."""
    return _compile(function, boundscheck=True)


def helper(function: Callable[..., Any]) -> Any:
    """Compile a step of a hot loop into its callers. It can't allocate; every index is checked."""
    return _compile(function, boundscheck=True, forceinline=True, _nrt=False)


def intrinsic(function: Callable[..., Any]) -> Any:
    """A step written in LLVM's own terms. Callers leave out its first argument."""
    return extending.intrinsic(function)


def per_agent(function: Callable[..., None]) -> Callable[..., None]:
    """Compile `function(first, last, ...)`, a loop over agents, to be called as `(n_agents, ...)`.

    A large population is split among threads, so the loop must write only to its own agents'
    rows. Every index is checked. It can't allocate, which spares it all reference counting.
    """
    return _split(_compile(function, boundscheck=True, _nrt=False))


def per_agent_unchecked(function: Callable[..., None]) -> Callable[..., None]:
    """Like `per_agent`, but cheaper, for loops that see only a game's own checked state."""
    return _split(_compile(function, _nrt=False))


def unchecked(function: Callable[..., Any]) -> Any:
    """Like `kernel`, for loops that see only a game's own checked state."""
    return _compile(function)


def per_agent_with_scratch(function: Callable[..., None]) -> Callable[..., None]:
    """Like `per_agent`, for a loop that allocates working arrays."""
    return _split(kernel(function))


def _split(loop: Any) -> Callable[..., None]:
    @wraps(loop.py_func)
    def over_agents(n_agents: int, *arguments: Any) -> None:
        if n_agents < MIN_AGENTS_FOR_THREADS or _threads == 1:
            loop(*_whole(n_agents), *arguments)
            return
        parts = 4 * _threads  # several each, since hubs make some parts slower
        cuts = itertools.pairwise(n_agents * part // parts for part in range(parts + 1))
        pool = _pool(_threads, os.getpid())
        list(pool.map(lambda cut: loop(*np.array(cut, np.uint64), *arguments), cuts))

    return over_agents


@cache
def _whole(n_agents: int) -> tuple[np.uint64, np.uint64]:
    """Unsigned bounds, so that the loop's agent number is an `index` too."""
    return np.uint64(0), np.uint64(n_agents)


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """One pool a process: a forked child can't use its parent's threads."""
    return ThreadPoolExecutor(threads)
