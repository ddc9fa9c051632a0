"""`start=`: each agent's first choice, from an array, from shares or from a node attribute."""

import hashlib
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from conv_envs.engine.world import World
from conv_envs.network import Attributes
from conv_envs.rng import Purpose, Seed, generator
from conv_envs.validation import InputError, counted, unknown

_FORMS = "a choice for each agent, a share for each action, or the name of a node attribute"


class Start(NamedTuple):
    """Either `choices`, (agents,) or (agents, concepts), or `shares`. In the game's numbering.

    With neither, `name` is a node attribute of the network that each run draws.
    """

    name: str  # how results describe it
    choices: np.ndarray | None = None
    shares: np.ndarray | None = None

    def dealt(self, core: World, seed: Seed) -> np.ndarray:
        """The choices in a run that has just been reset: int32 (agents, concepts)."""
        choices = self.choices
        if choices is None and self.shares is None:
            choices = _from_attribute(self.name, core.starting_network.node_attributes, core)
        elif choices is None:
            choices, rng = np.empty(core.n_agents, int), generator(seed, Purpose.GAME, branch=1)
            # The game plays for committed agents, so the counts must be exact without them.
            for group in core.committed, ~core.committed:
                choices[group] = rng.permutation(in_exact_counts(self.shares, group.sum()))
        if choices.ndim == 1:
            # One action serves for every concept, unless the rules want a word for each.
            actions, kind = np.unique(choices, return_inverse=True)
            barred = np.array([core.rules.bars((a,) * core.n_concepts) for a in actions.tolist()])
            steps = np.arange(core.n_concepts) * barred[kind, None]
            choices = (choices[:, None] + steps) % core.n_actions
        return choices.astype(np.int32, order="C")


def in_exact_counts(shares: Any, count: int) -> np.ndarray:
    """`count` numbers in order, of which `shares[k]` are k, as nearly as whole numbers allow."""
    ends = np.round(np.cumsum(shares) / np.sum(shares) * count)
    return np.searchsorted(ends, np.arange(count), side="right")


def read_start(start: Any, core: World) -> Start:
    """Check a user's `start` against a game. Text is an attribute's name, or "0.7,0.3"."""
    if isinstance(start, Start):
        return start
    if isinstance(start, str):
        attributes = core.source.sample_attributes()
        if start in attributes or (typed := _typed_numbers(start)) is None:
            choices = _from_attribute(start, attributes, core)
            return Start(start, None if core.source.given is None else choices)
        start = typed
    try:
        values = np.array(start)
    except ValueError:  # ragged
        values = np.array(None)
    if values.dtype.kind not in "biuf" or values.ndim not in (1, 2):
        raise InputError(f"start should be {_FORMS} (got {start!r:.60})")
    are_shares = values.ndim == 1 and len(values) <= core.n_actions
    are_shares = are_shares and bool((values >= 0).all()) and abs(values.sum() - 1) < 1e-6
    are_choices = len(values) == core.n_agents and bool((values == np.round(values + 0.0)).all())
    if are_shares and are_choices and values.dtype.kind != "f":
        raise InputError(
            f"start={values.tolist()} could be choices or shares: write choices as a column, "
            "such as [[0], [1]], and shares with a decimal point"
        )
    if are_shares:
        return Start(",".join(f"{share:.12g}" for share in values + 0.0), shares=values + 0.0)
    if not are_choices:
        raise InputError(
            f"start should be a whole number for each of the {core.n_agents} agents, or up to "
            f"{core.n_actions} shares that add up to 1 (got {start!r:.60})"
        )
    choices = _checked_choices(values, core)
    return Start(f"choices {fingerprint(choices)[:8]}", choices)


def fingerprint(choices: np.ndarray) -> str:
    return hashlib.sha256(choices.astype("<i8").tobytes()).hexdigest()


def _typed_numbers(text: str) -> list[float] | None:
    try:
        return [int(part) if part.strip().isdecimal() else float(part) for part in text.split(",")]
    except ValueError:
        return None


def _from_attribute(name: str, attributes: Attributes, core: World) -> np.ndarray:
    """Numbers are actions, and "2 0 1" is a lexicon, as an export has it.

    Other values, such as two clubs' names, are numbered in sorted order.
    """
    if not attributes:
        raise InputError(f"start should be {_FORMS}, and the network has none (got {name!r:.60})")
    if name not in attributes:
        raise unknown("node attribute for start", name, attributes)
    values: Sequence[Any] = attributes[name]
    for agent, value in enumerate(values):
        if value is None:
            raise InputError(f"start: agent_{agent} has no value for the attribute {name!r}")
    if all(isinstance(value, str) and re.fullmatch(r" *\d+( +\d+)+ *", value) for value in values):
        values = [value.split() for value in values]
        for agent, words in enumerate(values):
            if len(words) != core.n_concepts:
                raise InputError(
                    f"start: the attribute {name!r} gives agent_{agent} {len(words)} words, "
                    f"and the game has {counted(core.n_concepts, 'concept')}"
                )
    try:
        numbers = np.array(values, float)
    except (TypeError, ValueError):
        kinds, numbers = np.unique([str(value) for value in values], return_inverse=True)
        if len(kinds) > core.n_actions:
            raise InputError(
                f"start: the attribute {name!r} has {len(kinds):,} different values, "
                f"and the game has {core.n_actions} actions"
            ) from None
    if numbers.max() >= core.n_actions:
        raise InputError(
            f"start: the attribute {name!r} should go from 0 to {core.n_actions - 1} "
            f"(got {numbers.max():g}), or else the game needs more actions"
        )
    return _checked_choices(numbers, core)


def _checked_choices(values: np.ndarray, core: World) -> np.ndarray:
    if values.shape[1:] not in [(), (core.n_concepts,)]:
        raise InputError(
            f"start should have shape (agents,) or (agents, concepts) = "
            f"{core.n_agents, core.n_concepts} (got {values.shape})"
        )
    fits = (values >= 0) & (values < core.n_actions) & (values == np.round(values + 0.0))
    for place in np.argwhere(~fits)[:1]:
        raise InputError(
            f"the start of agent_{place[0]} should be a whole number from 0 to "
            f"{core.n_actions - 1} (got {values[tuple(place)]:g})"
        )
    return values.astype(np.int32)
