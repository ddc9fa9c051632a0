"""Times a run without its start-up."""

import threading
from time import perf_counter
from typing import Any, Self

from numba.core import event


class Stopwatch(event.Listener):
    """Runs inside a `with` block, except while Numba compiles or loads a kernel."""

    def __enter__(self) -> Self:
        self.seconds, self._pauses, self._lock = 0.0, 1, threading.Lock()
        event.register("numba:compiler_lock", self)
        self.resume()
        return self

    def __exit__(self, *error: object) -> None:
        self.pause()
        event.unregister("numba:compiler_lock", self)

    def pause(self, cause: Any = None) -> None:
        with self._lock:
            if self._pauses == 0:
                self.seconds += perf_counter() - self._since
            self._pauses += 1

    def resume(self, cause: Any = None) -> None:
        with self._lock:
            self._pauses = max(self._pauses - 1, 0)
            self._since = perf_counter()

    on_start, on_end = pause, resume
