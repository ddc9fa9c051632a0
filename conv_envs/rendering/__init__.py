"""A game as text, as a picture, or in a window."""

import contextlib
from typing import Any

import numpy as np

from conv_envs.engine.world import World
from conv_envs.game.action_names import named
from conv_envs.game.metrics import unique_row_ids
from conv_envs.rendering.picture import Palette, Picture
from conv_envs.validation import unknown


class Renderer:
    """Draws a world as text, as a frame or in a window."""

    def __init__(self, core: World) -> None:
        self._core = core
        self._picture: Picture | None = None
        self._palette = Palette(core.settings)
        self._window: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_window": None, "_picture": None}

    def render(self, mode: str) -> np.ndarray | str | None:
        """Draw the world in this `mode`, and return the text or the frame, if it has one."""
        if mode == "ansi":
            return self._text()
        if mode == "rgb_array":
            return self._frame()
        if mode != "human":
            raise unknown("render mode", mode, ("ansi", "rgb_array", "human"))
        if self._window is None:
            self._window = _open_window()
        if not (self._window and _show(self._window, self._frame())):
            print(self._text())
        return None

    def close(self) -> None:
        """Close the window, if one is open."""
        if self._window:
            with contextlib.suppress(Exception):  # the user may have closed it already
                self._window.master.destroy()
        self._window = None

    def _frame(self) -> np.ndarray:
        core = self._core
        if self._picture is None or self._picture.network is not core.starting_network:
            self._picture = Picture(core.starting_network)
        colours = self._palette.slots(core.conventions())
        return self._picture.draw(core.network, colours, core.committed)

    def _text(self) -> str:
        core, conventions = self._core, self._core.conventions()
        scores = ", ".join(f"{name} {value:.2f}" for name, value in core.scores().items())
        lines = [f"round {core.round}: {scores}"]
        holders = np.bincount(unique_row_ids(conventions)[conventions.min(axis=1) >= 0])
        for agent in np.argsort(-holders, kind="stable")[: min(3, np.count_nonzero(holders))]:
            held = named(conventions[agent], core.settings.names_of_actions)
            lines.append(f"{holders[agent]:>8} agents: {held}")
        return "\n".join(lines)


def _open_window() -> Any:
    """A Tk label that fills a window, or False where there is no Tk or no screen."""
    try:
        import tkinter
    except ImportError:
        return False
    try:
        label = tkinter.Label(tkinter.Tk(className="Convention Zoo"))
    except tkinter.TclError:
        return False
    label.pack()
    return label


def _show(label: Any, frame: np.ndarray) -> bool:
    import tkinter

    ppm = b"P6 %d %d 255 " % frame.shape[1::-1] + frame.tobytes()
    try:
        label.image = tkinter.PhotoImage(master=label, data=ppm)
        label.configure(image=label.image)
        label.update()
    except tkinter.TclError:  # closed by the user
        return False
    return True
