"""Kinds of run whose times mean different things, and so never share a table, curve or test."""

import re
from typing import Any, NamedTuple

from conv_envs.game.metrics import THRESHOLD
from conv_experiments.planning.cell import digest
from conv_experiments.planning.outline import GameOutline

COLUMNS: dict[str, type] = {
    "measured_on": str,
    "evaluated": bool,
    "resumed": bool,
    "threshold": float,
}
MEASURES = {
    "actions": "the actions played",
    "policy": "the policies",
    "spoken": "spoken lexicons",
}
SPOKEN_NOTE = (
    "These runs were recorded without their policies, so adoption, its times and specificity are "
    "those of the words last spoken. Exploration makes those less alike than policies: don't "
    "compare them with the figures of other runs. Their CSV columns begin with spoken_."
)
EVALUATED_NOTE = (
    "These runs come from evaluate. Their times are those that a fixed policy needs to agree, and "
    "are not compared with the times of learning."
)
RESUMED_NOTE = (
    "In these runs the learner kept what it had learned before. Their times leave that earlier "
    "training out, and are not compared with those of learners that began afresh."
)
UNDESCRIBED_NOTE = (
    "These results were saved without a full record of their game's settings and of how they were "
    "played, so they are compared with nothing, not even with each other."
)


class Kind(NamedTuple):
    outline: GameOutline
    measured_on: str
    evaluated: bool
    resumed: bool
    threshold: float
    described: bool = True  # its runs' settings are all known
    target: tuple[int, ...] | None = None  # the convention that was timed, if not just any
    target_name: str = ""  # that convention by the names of its actions, if they have any

    @property
    def game(self) -> str:
        """The name of the game."""
        return self.outline.name

    @property
    def unit(self) -> str:
        """The game's unit of time, in the plural."""
        return f"{self.outline.time_unit}s"

    @property
    def goal(self) -> str:
        """The threshold, such as "90%"."""
        return f"{100 * self.threshold:.10g}%"

    @property
    def columns(self) -> dict[str, Any]:
        """What says in a data frame's row which kind it is of."""
        return {name: getattr(self, name) for name in COLUMNS}

    @property
    def _usual_measure(self) -> bool:
        return self.measured_on == self.outline.usual_measure

    @property
    def qualifier(self) -> str:
        """What sets it apart from training in its game with the defaults, if anything does."""
        parts = [
            "" if self._usual_measure else f"measured on {MEASURES[self.measured_on]}",
            "" if self.threshold == THRESHOLD else f"threshold of {self.goal}",
            "" if self.target is None else f"timed until {self._target_words}",
            "fixed policies evaluated" if self.evaluated else "",
            "training resumed" if self.resumed else "",
            "" if self.described else "settings unknown",
        ]
        return ", ".join(filter(None, parts))

    @property
    def on_target(self) -> str:
        """Such words as " on action 1" if one convention was timed, and otherwise ""."""
        return "" if self.target is None else f" on {self._target_words}"

    @property
    def _target_words(self) -> str:
        name = self.target_name
        return f"{self.outline.convention} {name}" if name else self._target_text(" ")

    def _target_text(self, separator: str) -> str:
        text = separator.join(map(str, self.target or ()))
        return self.outline.convention + separator + (text if len(text) < 40 else digest(text)[:8])

    @property
    def title(self) -> str:
        """The game, and its `qualifier`."""
        return ", ".join(filter(None, [f"The {self.game} game", self.qualifier]))

    @property
    def preface(self) -> str:
        """Its `qualifier`, as a sentence to begin a caption with."""
        return f"{text[0].upper()}{text[1:]}. " if (text := self.qualifier) else ""

    @property
    def file_prefix(self) -> str:
        """How the names of its figures' files begin."""
        parts = [
            self.game,
            "" if self._usual_measure else self.measured_on,
            "" if self.threshold == THRESHOLD else f"to-{self.goal[:-1].replace('.', '_')}",
            "" if self.target is None else f"until-{self._target_text('-')}",
            self.target_name and digest(self.target_name)[:6],
            "evaluated" if self.evaluated else "",
            "resumed" if self.resumed else "",
            "" if self.described else "unknown",
        ]
        # A store may name any game, and a name must not lead out of the report's folder.
        return re.sub(r"[^\w-]", "_", "-".join(filter(None, parts)), flags=re.ASCII)

    @property
    def notes(self) -> list[str]:
        """What a reader must know about such runs, as paragraphs."""
        notes = [
            SPOKEN_NOTE if self.measured_on == "spoken" else "",
            EVALUATED_NOTE if self.evaluated else "",
            RESUMED_NOTE if self.resumed else "",
            "" if self.described else UNDESCRIBED_NOTE,
        ]
        return list(filter(None, notes))
