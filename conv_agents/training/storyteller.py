"""Keeps the agents' stories through a run, for `Result.agents()`."""

from collections.abc import Callable

import numpy as np

from conv_agents.protocol.answers import Policies
from conv_agents.protocol.learner import Learner
from conv_agents.training.lull import NO_STORIES
from conv_agents.training.roster import Roster
from conv_agents.training.stories import Stories
from conv_envs.engine.world import World
from conv_envs.rng import Purpose, Stream, generator

_GLANCES = 1000  # a branch of the seed that no learner has


class Storyteller:
    """The stories follow what a run measures. If that is actions, `glance` may give policies."""

    def __init__(self, glance: Callable[[], Policies] | None = None) -> None:
        self.glance = glance
        self._stories: Stories | None = None

    def tell(self, core: World, time: int, choices: Policies) -> None:
        if self._stories is None:
            self._stories = Stories.blank(choices.rows.shape, max(core.settings.shape))
        self._stories.update(time, choices.rows, core.committed)
        self._last_told = choices

    def meet_newcomers(self, core: World) -> None:
        if self._stories is not None and core.arrived is not None:
            self._stories.forget(np.flatnonzero(core.arrived == core.time))

    def for_a_lull(self) -> tuple:
        return NO_STORIES if self._stories is None else tuple(self._stories)

    def roster(self, core: World) -> Roster | None:
        return self._stories and Roster.of(core, self._stories, self._last_told)


def unnoticed(
    ask: Callable[[], Policies], learner: Learner, seed: int | None
) -> Callable[[], Policies]:
    """`ask` with random draws of its own, so that a result is the same with stories or without."""
    rng = generator(seed, Purpose.POLICY, _GLANCES)
    stream, learners = Stream(rng), [*learner.with_parts()]

    def glance() -> Policies:
        theirs = [each.draw_policy_from(rng, stream) for each in learners]
        policies = ask()
        for each, draws in zip(learners, theirs, strict=True):
            each.draw_policy_from(*draws)
        return policies

    return glance
