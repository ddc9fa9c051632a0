"""Each agent's story: what it holds, since when, and how often it has switched."""

from typing import NamedTuple, Self

import numpy as np

from conv_agents.protocol.answers import NO_CONVENTION
from conv_envs.jit import in_parts, index, kernel
from conv_envs.jit.compiler import inner


class Stories(NamedTuple):
    """A unit of time in which an agent holds no convention leaves its story as it was."""

    held: np.ndarray  # (agents, entries): the last choice that it held, or -1
    adopted_at: np.ndarray
    switches: np.ndarray

    @classmethod
    def blank(cls, shape: tuple[int, ...], n_choices: int) -> Self:
        held = np.full(shape, NO_CONVENTION, np.int8 if n_choices < 128 else int)
        return cls(held, *np.zeros((2, len(held)), np.int32))

    def update(self, time: int, choices: np.ndarray, committed: np.ndarray) -> None:
        """A committed agent's learner goes on choosing, but that is no part of its story."""
        if choices.shape != self.held.shape or len(committed) < len(choices):
            raise IndexError(f"choices should keep the shape {self.held.shape} all through a run")
        follow = _follow_one if choices.shape[1] == 1 else _follow
        in_parts(follow, len(choices), tuple(self), time, choices, committed)

    def forget(self, agents: np.ndarray) -> None:
        """Newcomers have taken these places."""
        self.held[agents], self.switches[agents] = NO_CONVENTION, 0


@inner
def note_choice(stories: Stories, i: int, time: int, choice: int, committed: bool) -> None:
    """For a choice of one entry."""
    held = stories.held[i, 0]
    if (choice != held) & (choice >= 0) & (not committed):
        stories.held[i, 0], stories.adopted_at[i] = choice, time
        stories.switches[i] += held >= 0


@kernel(checked=False)
def _follow_one(
    first: int, last: int, fields: tuple, time: int, choices: np.ndarray, committed: np.ndarray
) -> None:
    stories = Stories(*fields)
    for i in range(index(first), index(last)):
        note_choice(stories, i, time, choices[i, 0], committed[i])


@kernel(checked=False)
def _follow(
    first: int, last: int, fields: tuple, time: int, choices: np.ndarray, committed: np.ndarray
) -> None:
    held, adopted_at, switches = fields
    for i in range(index(first), index(last)):
        differs, holds_one = False, True
        for entry in range(choices.shape[1]):
            differs |= choices[i, entry] != held[i, entry]
            holds_one &= choices[i, entry] >= 0
        if differs and holds_one and not committed[i]:
            adopted_at[i] = time
            switches[i] += held[i, 0] >= 0
            for entry in range(choices.shape[1]):
                held[i, entry] = choices[i, entry]
