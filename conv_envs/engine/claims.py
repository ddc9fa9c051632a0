"""One user at a time for an environment or a learner, each of which holds the state of one run.

Claims are kept here and not on the objects, so that a copy made in mid-run is free.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from conv_envs.validation import InputError

_lock = threading.Lock()
_threads: dict[int, int] = {}  # by the id of a claimed object, the thread that claimed it


@contextmanager
def claimed(*objects: object) -> Iterator[None]:
    """Have these to ourselves, or raise if any is in use."""
    claims = dict.fromkeys(map(id, objects), threading.get_ident())
    with _lock:
        for each in objects:
            if is_claimed(each):
                raise _in_use(each)
        _threads.update(claims)
    try:
        yield
    finally:
        for key in claims:
            del _threads[key]


def is_claimed(item: object) -> bool:
    return id(item) in _threads


def require_free(item: object) -> None:
    """Raise if another thread has claimed it."""
    if _threads.get(id(item)) not in (None, threading.get_ident()):
        raise _in_use(item)


def _in_use(item: object) -> InputError:
    return InputError(
        f"this {type(item).__name__} is already in use by a run in progress: "
        "give each thread, and each run inside another, an environment and a learner of its own"
    )
