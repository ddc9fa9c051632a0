"""Notes and a progress bar, on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

REDRAW_SECONDS = 0.25
LOG_SECONDS = 30  # between lines, where standard error is a file


class Progress:
    """A terminal gets a bar, and a log gets a line now and then."""

    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet
        self._said: set[str] = set()
        self._bar: Any = None
        self.has_bar = not quiet and sys.stderr.isatty()
        self._interval = REDRAW_SECONDS if self.has_bar else LOG_SECONDS
        self._next = 0.0

    def note(self, text: str, once: bool = False) -> None:
        if not self._quiet and not (once and text in self._said):
            print(text, file=sys.stderr, flush=True)  # a live bar catches this and moves down
        if once:
            self._said.add(text)

    def compiling(self) -> None:
        self.note("Compiling for this machine. Later runs start from the cached code.", once=True)

    @contextmanager
    def working(self) -> Iterator[None]:
        """`show` may be called inside. The bar is cleared on leaving."""
        self._next = time.monotonic() + self._interval
        try:
            yield
        finally:
            if self._bar is not None:
                self._bar.stop()
                self._bar = None

    def is_due(self) -> bool:
        """Ask before `show`: most calls would come too soon to be seen."""
        return not self._quiet and time.monotonic() >= self._next

    def show(self, done: int, total: int, unit: str, detail: str = "") -> None:
        self._next = time.monotonic() + self._interval
        text = f"{done:,}/{total:,} {unit}  {detail}".strip()
        if not self.has_bar:
            self.note(text)
            return
        if self._bar is None:
            self._bar = _new_bar()
        self._bar.update(self._bar.task_ids[0], completed=done, total=total, description=text)
        self._bar.start()


def _new_bar() -> Any:
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.SpinnerColumn(),
        progress.BarColumn(bar_width=20),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=1 / REDRAW_SECONDS,
    )
    bar.add_task("")
    return bar


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
