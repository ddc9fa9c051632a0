"""Pauses Python's search for garbage while Numba compiles.

The compiler makes millions of small objects, and searching them takes an eighth of its time.
"""

import gc
from typing import Any

from numba.core import event


class _Pause(event.Listener):
    """One compilation sets off others. Numba's lock keeps them all on one thread."""

    def __init__(self) -> None:
        self._was_enabled: list[bool] = []

    def on_start(self, _: Any) -> None:
        self._was_enabled.append(gc.isenabled())
        gc.disable()

    def on_end(self, _: Any) -> None:
        if self._was_enabled and self._was_enabled.pop():
            gc.enable()


def pause_while_compiling() -> None:
    """Pause the garbage collector during every compilation from now on."""
    event.register("numba:compile", _Pause())
