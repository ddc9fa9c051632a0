"""Watch a run as it is played, and steer it: in a window, or in a notebook."""

import secrets
from collections.abc import Mapping
from functools import partial
from time import perf_counter
from typing import Any
from weakref import WeakSet

from matplotlib import pyplot, rc_context
from matplotlib.backend_bases import TimerBase
from matplotlib.figure import Figure
from matplotlib.widgets import Button, Slider
from pettingzoo import ParallelEnv

from conv_agents.protocol.declarations import game_of
from conv_agents.protocol.learner import Learner
from conv_agents.saving.copying import deep_copy
from conv_agents.training.resuming import last_seed
from conv_agents.training.run import require_whole_population
from conv_agents.viewing.live_panels import LivePanels
from conv_agents.viewing.live_run import LiveRun
from conv_agents.viewing.screens import FRAME_SECONDS, dots_an_inch
from conv_agents.viewing.sliders import ParameterRange, ranges_for, set_parameter
from conv_envs.rendering.figure import PLAIN_TEXT
from conv_envs.rendering.picture import require_drawable
from conv_envs.rng import Seed, check_seed
from conv_envs.validation import InputError

MOST_UNITS_A_FRAME = 100
NO_SCREEN = (
    "there is no screen for the live view. On a desktop, Matplotlib needs Tk or Qt (pip install "
    "pyside6). In a notebook, pip install ipympl and run `%matplotlib widget` first. Without a "
    "screen, film the run with --animate or conv_agents.Animation"
)
_ROW = 0.045  # of the figure's height, for one slider

_views: "WeakSet[LiveView]" = WeakSet()


def explore(
    env: ParallelEnv,
    learner: Learner,
    sliders: Mapping[str, tuple[float, float]] | None = None,
    *,
    seed: Seed = None,
    **options: Any,
) -> "LiveView":
    """Show a run as it is played, with buttons, and sliders for the learner's parameters.

    It plays copies, so `env` and `learner` stay as they are. In a script it returns once the window
    is closed. In a notebook it needs `%matplotlib widget`, and pauses any earlier view.

    Args:
        env: the game, wrapped or not.
        learner: plays for all its agents.
        sliders: the lowest and highest value of each parameter. By default, those that are real
            numbers get one. A whole number may be the size of a table, so it restarts the run.
        seed: that of the first run. Until a slider is moved, it is the run that `train` plays.
        options: keywords of `train`. By default the run plays on, for a million units of time.

    Returns:
        The view.
    """
    try:
        figure = pyplot.figure(figsize=(10, 5.2), dpi=dots_an_inch())
    except ImportError as error:  # the backend that was asked for can't start
        raise InputError(f"{NO_SCREEN} ({error})") from None
    try:
        if type(figure.canvas.new_timer()) is TimerBase:  # no event loop would drive it
            raise InputError(NO_SCREEN)
        view = LiveView(figure, env, learner, sliders, seed, options)
    except BaseException:
        pyplot.close(figure)
        raise
    for earlier in _views:
        earlier.pause()
    _views.add(view)
    view.play()
    pyplot.show()
    if view.error:
        raise view.error
    return view


class LiveView:
    """The figure that `explore` shows. Its methods do what its buttons do.

    Attributes:
        figure: Matplotlib's.
        sliders: Matplotlib's, by parameter.
        speed: the slider of the units of time in a frame.
        run: has the copies that are playing, as `env` and `learner`, and the latest `moment`.
        error: what the run has raised, if anything.
    """

    def __init__(
        self,
        figure: Figure,
        env: ParallelEnv,
        learner: Learner,
        sliders: Mapping[str, tuple[float, float]] | None = None,
        seed: Seed = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        world = game_of(env).core
        require_drawable(world.n_agents)
        require_whole_population(learner)
        self._ranges = ranges_for(learner, sliders)
        self._originals, self._options = deep_copy((env, learner)), dict(options or {})
        self._values: dict[str, float] = {}  # of the sliders that have been moved
        self.figure, self.is_playing = figure, False
        self._canvas: Any = figure.canvas
        self._timer = figure.canvas.new_timer(interval=int(1000 * FRAME_SECONDS))
        self._timer.add_callback(self._next_frame)
        with rc_context(PLAIN_TEXT):
            self._panels = LivePanels(figure, world, self._add_controls(world.time_unit))
        seed = last_seed(learner) if seed is None and self._options.get("resume") else seed
        self._begin(secrets.randbelow(10**6) if (seed := check_seed(seed)) is None else seed)
        # Matplotlib keeps a lambda alive, and so this view, but not a method.
        figure.canvas.mpl_connect("close_event", lambda _: self._close())

    def __repr__(self) -> str:
        return f"<LiveView of {self.run.learner!r}>"

    def play(self) -> None:
        """Go on, frame by frame."""
        self._set_playing(True)

    def pause(self) -> None:
        """Stop."""
        self._set_playing(False)

    def step(self, units: int = 1) -> None:
        """Pause, and play so many units of time."""
        self.pause()
        self._advance(units)

    def reset(self, seed: Seed = None) -> None:
        """Begin again, with the sliders as they stand, and with the same seed or this one."""
        seed = check_seed(seed)
        self.run.close()
        self._begin(self.run.seed if seed is None else seed)

    def _add_controls(self, unit: str) -> float:
        """Add the buttons and sliders, and return the share of the height that they take."""
        actions = {
            "Play": lambda: self._set_playing(not self.is_playing),
            "Step": self.step,
            "Reset": self.reset,
            "Next seed": lambda: self.reset(self.run.seed + 1),
        }
        self.buttons = {}
        for place, (name, action) in enumerate(actions.items()):
            ax = self.figure.add_axes((0.56 + 0.107 * place, 0.02, 0.1, 0.06))
            self.buttons[name] = Button(ax, name, color="0.9", hovercolor="0.9", useblit=False)
            self.buttons[name].on_clicked(lambda _, action=action: action())  # type: ignore[misc]
        speeds = ParameterRange(1, MOST_UNITS_A_FRAME, 1, is_whole=True, restarts=False)
        self.speed, self.sliders = self._add_slider(f"{unit}s a frame", speeds, 0), {}
        for row, (name, values) in enumerate(reversed(self._ranges.items()), 1):
            self.sliders[name] = self._add_slider(name, values, row)
            self.sliders[name].on_changed(partial(self._slide, name))
        return 0.11 + _ROW * (1 + len(self.sliders))

    def _add_slider(self, label: str, values: ParameterRange, row: int) -> Slider:
        ax = self.figure.add_axes((0.65, 0.1 + _ROW * row, 0.28, 0.8 * _ROW))
        step, form = (1, "%d") if values.is_whole else (None, "%.3g")
        label += " (restarts)" * values.restarts
        slider = Slider(ax, label, *values[:2], valinit=values.first, valstep=step, valfmt=form)
        slider.label.set_x(-0.04)  # clear of the handle
        return slider

    def _slide(self, name: str, value: float) -> None:
        self._values[name] = round(value) if self._ranges[name].is_whole else float(value)
        if self._ranges[name].restarts:
            self.reset()
        else:
            set_parameter(self.run.learner, name, self._values[name])

    def _begin(self, seed: int) -> None:
        env, learner = deep_copy(self._originals)
        for name, value in self._values.items():
            set_parameter(learner, name, value)
        self.run = LiveRun(env, learner, seed, self._options)
        self.error: BaseException | None = None
        self._advance(1)

    def _next_frame(self) -> None:
        began = perf_counter()
        if self._is_closed:
            self._close()
        elif self.is_playing and not self._panels.screen.is_behind:
            self._advance(int(self.speed.val))
        # The wait begins now. Some of it always stays, for the buttons.
        wait = self._panels.screen.frame_seconds - (perf_counter() - began)
        self._timer.interval = max(round(1000 * wait), 5)

    def _advance(self, units: int) -> None:
        if self.error or self._is_closed:
            return
        try:
            self.run.advance(units)
        except BaseException as error:
            self.error = error
            self.run.close()
            self.pause()
            raise
        if self.run.has_ended:
            self.pause()
        self._show()

    def _set_playing(self, is_playing: bool) -> None:
        if is_playing != self.is_playing:
            self.is_playing = is_playing
            (self._timer.start if is_playing else self._timer.stop)()
            self.buttons["Play"].label.set_text("Pause" if is_playing else "Play")
            self._show()
            self.figure.canvas.draw_idle()

    def _show(self) -> None:
        state = "ended" if self.run.has_ended else "" if self.is_playing else "paused"
        if self.run.shares.length and not self._is_closed:
            self._panels.show(self.run, f"failed: {self.error!r:.30}" if self.error else state)

    @property
    def _is_closed(self) -> bool:
        # pyplot takes a window's canvas away before it tells us, and says nothing in a notebook.
        return self.figure.canvas is not self._canvas or not getattr(self._canvas, "comm", True)

    def _close(self) -> None:
        self.is_playing, self._canvas = False, None
        self._timer.stop()
        self.run.close()
