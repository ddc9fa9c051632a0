"""What a trial takes besides the game's settings and the learners' parameters."""

from typing import Any

from conv_envs.validation import Checked, Count, Index, Threshold


class Options(Checked):
    learner: Any = None
    advice: bool = False
    tested_among: str | None = None  # the partners that play for most of the agents
    limit: Count | None = None
    hold: Index = 50
    threshold: Threshold = 0.9
    start: Any = None
    play_on: bool = False
    adoption: Any = None  # one of the game's measures. None is the game's default
    target: Any = None
    burn_in: Index = 0
    record: Any = None
    every: Count | None = None  # None thins a stored history ever more as time goes on
