"""What the rest of the library needs to know of a game."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from conv_envs.game.settings import Block, GameSettings, items_of
from conv_envs.validation import InputError, check

if TYPE_CHECKING:
    from conv_envs.game.rules import Rules


@dataclass(frozen=True)
class GameSpec:
    """Describes a game, by joining its settings and its rules under a name.

    An entry point in the group `convention_zoo.games` makes it known by that name.
    """

    name: str
    summary: str  # one sentence, for the command line's help
    settings: type[GameSettings]
    rules: "type[Rules] | str"  # or "module:Class", so that reading the settings imports no Numba

    env: str | None = None  # "module:Class" of its own subclass of `GameEnv`, if it has one
    time_unit: str = "step"  # what its times are counted in, as messages and figures call it
    # Other words for it, by the setting and value under which a unit of time is something else.
    other_time_units: Mapping[tuple[str, Any], str] = field(default_factory=dict, kw_only=True)
    convention: str = "action"  # what agents come to agree on, as summaries call it
    # What adoption can be measured on, the default first.
    measures: tuple[Literal["actions", "policy"], ...] = ("actions", "policy")
    metrics: tuple[str, ...] = ()  # the names that `Rules.metrics` gives
    blocks: tuple[Block, ...] = ("gist", "values", "neighbour_values")  # what agents may observe
    # Whether partners choose at the same time, so that the gist after a round explains its rewards.
    # Otherwise they answer as the gist before it showed.
    simultaneous: bool = True
    # A promise that one `Rules` on the union of several worlds' networks keeps the worlds
    # independent, and gives `efficacies`. A batch then costs no more than one large world.
    plays_unions: bool = False

    default_learner: str = "q"  # plays unless a command or a study names another
    # By parameter: they replace the defaults that learners declare with `unless_the_game_says`.
    learner_defaults: Mapping[str, Any] = field(default_factory=dict)
    test_settings: Mapping[str, Any] = field(default_factory=dict)  # a tiny game, for the checks

    def __hash__(self) -> int:
        return hash(self.name)

    def checked_settings(self, values: Mapping[str, Any]) -> GameSettings:
        """Return the game's settings with these values, or raise an `InputError`."""
        asked = items_of(values.get("observe"))
        for block in asked if isinstance(asked, list | tuple | set) else ():
            if block not in self.blocks:
                raise InputError(
                    f"observe: the {self.name} game has no {block!s:.60} block. "
                    f"It has {', '.join(self.blocks) or 'none'}"
                )
        return check(self.settings, values)

    def time_unit_for(self, settings: Mapping[str, Any]) -> str:
        """Return the word for a unit of time under these settings."""
        for (name, value), word in self.other_time_units.items():
            if settings.get(name) == value:
                return word
        return self.time_unit

    @cached_property
    def rules_type(self) -> "type[Rules]":
        """The class of its rules, imported if it was given by name."""
        return pkgutil.resolve_name(self.rules) if isinstance(self.rules, str) else self.rules
