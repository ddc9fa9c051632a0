"""How a frame of the live view gets from its canvas to the eye."""

import io
import math
from time import perf_counter
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_webagg_core import FigureCanvasWebAggCore
from PIL import Image

FRAME_SECONDS, LONGEST_FRAME_SECONDS = 0.04, 0.25
FRAMES_A_CHECK = 8
NOTEBOOK_DPI = 80  # ipympl has the browser pack every frame as a PNG, at a cost for each pixel


class Window:
    """Copies each frame to the screen.

    Attributes:
        is_behind: whether further frames should wait.
        frame_seconds: the time from one frame to the next.
    """

    is_behind, frame_seconds = False, FRAME_SECONDS

    def __init__(self, canvas: Any) -> None:
        self._canvas = canvas

    def send_frame(self) -> None:
        """Show what has been drawn on the canvas."""
        self._canvas.blit()


class Browser(Window):
    """Sends whole frames to a notebook, and no faster than it takes them.

    Matplotlib would send only what has changed. A busy browser skips images, which leaves holes.
    """

    def __init__(self, canvas: Any) -> None:
        super().__init__(canvas)
        canvas.figure.patch.set_alpha(0.99)  # Matplotlib sends a translucent figure whole
        canvas.handle_draw = self._answer
        self._unconfirmed, self._checked_at, self._least_delay = 0, 0.0, math.inf

    def send_frame(self) -> None:
        self._unconfirmed += 1
        self.is_behind = self._unconfirmed >= 2 * FRAMES_A_CHECK
        if self._unconfirmed == FRAMES_A_CHECK:
            self._checked_at = perf_counter()
            self._canvas.draw_idle()  # the browser asks for that drawing once it has got this far
        self._send_canvas()

    def _answer(self, _: Any) -> None:
        """Give the browser the drawing that it asks for, unless a frame is on its way as that."""
        if is_on_its_way := self._unconfirmed >= FRAMES_A_CHECK:
            self._keep_pace(perf_counter() - self._checked_at)
        self._unconfirmed, self.is_behind = 0, False
        if self._canvas.figure.stale:
            self._canvas.draw()
        elif not is_on_its_way:
            self._send_canvas()

    def _keep_pace(self, delay: float) -> None:
        """Slow down if frames queue up, since the browser drops each that has another behind it."""
        # That of the connection alone. It creeps up, or one early answer would count for ever.
        self._least_delay = min(self._least_delay + 0.01, delay)
        factor = 1.3 if delay > self._least_delay + FRAME_SECONDS else 0.9
        self.frame_seconds = min(
            max(factor * self.frame_seconds, FRAME_SECONDS), LONGEST_FRAME_SECONDS
        )

    def _send_canvas(self) -> None:
        # A PNG takes longer than a frame lasts. Browsers tell the format by the content.
        image, file = Image.fromarray(np.asarray(self._canvas.buffer_rgba())), io.BytesIO()
        image.convert("RGB").save(file, "JPEG", quality=90, subsampling=0)
        for socket in self._canvas.manager.web_sockets:
            socket.send_binary(file.getvalue())


def dots_an_inch() -> float | None:
    """Return the resolution for a new live view, or None for Matplotlib's usual one."""
    backend = matplotlib.get_backend()
    return NOTEBOOK_DPI if backend == "widget" or "ipympl" in backend else None


def screen_of(canvas: Any) -> Window:
    """Return what shows this canvas's frames."""
    return Browser(canvas) if isinstance(canvas, FigureCanvasWebAggCore) else Window(canvas)
