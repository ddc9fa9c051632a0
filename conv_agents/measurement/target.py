"""When did one given convention arrive?"""

import re
from typing import Any

import numpy as np

from conv_agents.measurement.crossing import CrossingTracker
from conv_agents.measurement.measurement import Measurement
from conv_agents.measurement.moments import Moments
from conv_agents.measurement.play_check import PlayCheck
from conv_envs.engine.world import World
from conv_envs.game.action_names import numbered
from conv_envs.validation import InputError


def read_target(target: Any, world: World) -> tuple[int, ...]:
    """Return a user's `target` with an action for each concept. Text is "1", "2,0,1" or "2 0 1"."""
    given, concepts, actions = target, world.n_concepts, world.n_actions
    target = numbered(target, world.settings.names_of_actions, "target")
    if isinstance(target, str) and re.fullmatch(r" *\d{1,18}([ ,]+\d{1,18})* *", target):
        target = [*map(int, target.replace(",", " ").split())]
    if isinstance(target, np.ndarray):
        target = target.tolist()
    choice = tuple(target) if isinstance(target, list | tuple | range) else (target,)
    are_actions = all(
        isinstance(x, int | np.integer) and not isinstance(x, bool) and 0 <= x < actions
        for x in choice
    )
    if not are_actions or len(choice) not in (1, concepts):
        several = f", or {concepts} of them: one for each concept or role" * (concepts > 1)
        raise InputError(
            f"target should be a whole number from 0 to {actions - 1}{several} (got {given!r:.60})"
        )
    return tuple(map(int, choice)) * (concepts // len(choice))


def require_reachable(target: tuple[int, ...], world: World) -> None:
    """Raise if the rules of a game that has been reset don't let this be a convention."""
    if world.rules.bars(target):
        raise InputError(
            f"target {' '.join(map(str, target)):.60} can never arrive: the rules of the "
            f"{world.game.name} game bar it from being a convention"
        )


class TargetTracker(CrossingTracker):
    """Finds the crossings of one convention, whatever stood at the start.

    Its times replace those of the first convention, so it comes after the trackers that give them.
    """

    def __init__(self, play_check: PlayCheck, target: tuple[int, ...]) -> None:
        super().__init__(play_check)
        self.target: tuple[int, ...] = target

    def begin(self, measurement: Measurement) -> None:
        super().begin(measurement)
        require_reachable(self.target, measurement.world)

    def update_many(self, moments: Moments) -> None:
        super().update_many(moments._replace(barred=~self.measurement.led_by(self.target, moments)))

    def result(self) -> dict[str, Any]:
        return super().result() | {"target": self.target, "agreed_at_start": False}
