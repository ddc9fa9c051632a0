"""A run that is played a few units at a time, and keeps what the live view draws of it."""

from contextlib import ExitStack
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from conv_agents.measurement.measurement import Measurement
from conv_agents.measurement.moments import Moment
from conv_agents.measurement.tracker import Tracker, checked_trackers
from conv_agents.protocol.learner import Learner
from conv_agents.training.loop import play, train
from conv_agents.training.run import Run
from conv_envs.game.action_names import named
from conv_envs.game.metrics import Leader
from conv_envs.rendering.picture import OTHER, Palette

LIMIT = 1_000_000
EFFICACY_COLUMN = OTHER + 1  # those before it are the colours' shares


class Envelope:
    """Keeps the lowest and highest value of several series in each of a fixed number of bins.

    A long run is then as quick to draw as a short one, and shows all of its noise.
    """

    def __init__(self, n_series: int, n_bins: int = 256) -> None:
        self._bounds = np.full((n_bins, 2, n_series), np.nan)
        self.length, self._width = 0, 1

    def append(self, values: np.ndarray) -> None:
        """Add the next value of each series."""
        bounds = self._bounds
        if self.length == len(bounds) * self._width:  # join the bins in pairs
            half, self._width = len(bounds) // 2, 2 * self._width
            bounds[:half, 0] = np.fmin(bounds[::2, 0], bounds[1::2, 0])
            bounds[:half, 1] = np.fmax(bounds[::2, 1], bounds[1::2, 1])
            bounds[half:] = np.nan
        low, high = bounds[self.length // self._width]
        np.fmin(low, values, low), np.fmax(high, values, high)
        self.length += 1

    def forget(self, series: int) -> None:
        """Wipe the past of one series."""
        self._bounds[..., series] = np.nan

    def points(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the place of each bin twice, and the series' two bounds there, in columns."""
        bounds = self._bounds[: -(-self.length // self._width)]
        falls = np.diff(bounds.sum(axis=1), axis=0, prepend=np.nan) < 0
        in_order = np.where(falls[:, None], bounds[:, ::-1], bounds)  # or a drop is drawn thrice
        return self._width * np.arange(len(bounds)).repeat(2), np.concatenate(in_order)


class LiveRun(Tracker):
    """Opens a run, and as one of its trackers lets it go only as far as `advance` asks.

    Args:
        env: the game.
        learner: plays for its agents.
        seed: decides the run.
        options: keywords of `train`.

    Attributes:
        moment: the latest.
        colours: each agent's place in the pictures' colours, at that moment.
        shares: over time, those of the measured agents that have each colour, and efficacy.
    """

    def __init__(
        self, env: ParallelEnv, learner: Learner, seed: int, options: dict[str, Any]
    ) -> None:
        self.env, self.learner, self.seed = env, learner, seed
        usual = {"limit": LIMIT, "play_on": True, "stories": False}
        given: dict[str, Any] = (train.__kwdefaults__ or {}) | usual | options
        start, watch = given.pop("start"), given.pop("watch")
        trackers = [*checked_trackers(given.pop("trackers")), self]
        self._units_left, self._stack = 0, ExitStack()
        self._run = self._stack.enter_context(
            Run(env, learner, seed, start, given, trackers, watch)
        )

    def advance(self, units: int) -> None:
        """Play so many more units of time, unless the run ends first."""
        self._units_left = units
        play(self._run)

    @property
    def has_ended(self) -> bool:
        """Whether the run stopped short of what was asked."""
        return self._units_left > 0

    def close(self) -> None:
        """End the run."""
        self._stack.close()

    def names(self) -> dict[int, str]:
        """Return the name of the convention that each colour stands for."""
        world, names = self.measurement.world, {}
        for colour, row in self._conventions.items():
            words = self.measurement.in_words(Leader(row, 0)).convention
            name = named(words, world.settings.names_of_actions)
            # A lexicon's words need all the room.
            names[colour] = name if words[1:] else f"{world.game.convention} {name}"
        return names

    def begin(self, measurement: Measurement) -> None:
        super().begin(measurement)
        self._palette, self.shares = Palette(measurement.world.settings), Envelope(OTHER + 2)
        self._conventions = self._palette.conventions()

    def units_to_play(self) -> int:
        return self._units_left

    def update(self, moment: Moment) -> None:
        self._units_left -= 1
        self.moment, self.colours = moment, self._palette.slots(moment.lexicons)
        before, self._conventions = self._conventions, self._palette.conventions()
        for colour, convention in before.items():
            if self._conventions.get(colour) != convention:
                self.shares.forget(colour)
        measured = self.colours[self.measurement.world.measured]
        shares = np.bincount(measured, minlength=OTHER + 1) / len(measured)
        self.shares.append(np.append(shares, moment.efficacy))
