"""`start=`: each agent's first choice, from an array, shares, a mapping or a node attribute."""

import hashlib
import math
import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from conv_envs.arrays import in_exact_counts
from conv_envs.engine.world import World
from conv_envs.game.action_names import numbered
from conv_envs.game.events import payoff_changes
from conv_envs.game.settings import treats_actions_alike
from conv_envs.network import Attributes, logger
from conv_envs.rng import Purpose, Seed, generator
from conv_envs.validation import InputError, counted, unknown

_FORMS = (
    "a choice for each agent, in order or by label, a share for each action, "
    "or the name of a node attribute"
)


class Start(NamedTuple):
    """Either `choices`, (agents,) or (agents, concepts), or `shares`. In the game's numbering.

    With neither, each run draws its own network. Its nodes' choices are then `by_label`, or else
    in their attribute `name`.
    """

    name: str  # how results describe it
    choices: np.ndarray | None = None
    shares: np.ndarray | None = None
    by_label: Mapping[str, Any] | None = None
    note: str = ""  # how words or codes were numbered

    def dealt(self, core: World, seed: Seed) -> np.ndarray:
        """Return the choices in a run that has just been reset: int32 (agents, concepts)."""
        choices, network = self.choices, core.starting_network
        if self.by_label is not None:
            choices, _ = _from_mapping(self.by_label, network.labels, core)
        elif choices is None and self.shares is None:
            choices, _ = _from_attribute(self.name, network.node_attributes, network.labels, core)
        elif choices is None:
            assert self.shares is not None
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


def read_start(start: Any, core: World) -> Start:
    """Check a user's `start` against a game. Text is an attribute's name, or "0.7,0.3"."""
    if isinstance(start, Start):
        return start
    labels, is_fixed = core.source.sample_labels(), core.source.given is not None
    if isinstance(start, str):
        attributes = core.source.sample_attributes()
        if start in attributes or (typed := _typed_numbers(start)) is None:
            choices, note = _from_attribute(start, attributes, labels, core)
            return _logged(Start(start, choices if is_fixed else None, note=note))
        start = typed
    elif (by_label := _by_label(start, core)) is not None:
        choices, note = _from_mapping(by_label, labels, core)
        found = Start(f"choices {fingerprint(choices)[:8]}", choices, note=note)
        may_differ = callable(core.settings.network)  # in the order of its nodes
        return _logged(found._replace(choices=None, by_label=by_label) if may_differ else found)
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
    choices = _checked_choices(values, labels, core)
    return Start(f"choices {fingerprint(choices)[:8]}", choices)


def fingerprint(choices: np.ndarray) -> str:
    """Return a checksum of these choices."""
    return hashlib.sha256(choices.astype("<i8").tobytes()).hexdigest()


def _typed_numbers(text: str) -> list[float] | None:
    try:
        return [int(part) if part.strip().isdecimal() else float(part) for part in text.split(",")]
    except ValueError:
        return None


def _logged(start: Start) -> Start:
    if start.note:
        logger.info("%s", start.note)
    return start


def _by_label(start: Any, core: World) -> dict[str, Any] | None:
    """Turn a mapping, or pandas' Series or frame, into a dict by the text of each label."""
    if isinstance(start, Mapping):
        labels, values = list(start), list(start.values())
    elif hasattr(start, "isna") and hasattr(start, "index"):
        labels, values = list(start.index), start.to_numpy(object, na_value=None).tolist()
        is_by_action = labels == list(range(min(len(labels), core.n_actions, core.n_agents - 1)))
        if is_by_action and all(isinstance(value, float) for value in values):  # shares
            return None
    else:
        return None
    by_label = dict(zip(map(str, labels), values, strict=True))
    if len(by_label) < len(labels):
        twice = Counter(map(str, labels)).most_common(1)[0][0]
        raise InputError(f"start has the label {twice!r:.40} more than once")
    return by_label


def _from_mapping(
    by_label: Mapping[str, Any], labels: Sequence[Hashable], core: World
) -> tuple[np.ndarray, str]:
    texts = list(map(str, labels))
    if strangers := by_label.keys() - set(texts):
        raise InputError(
            f"start is taken by label, and the network has no node {min(strangers)!r:.40}. "
            f"Its labels are like {labels[0]!r:.40}"
        )
    return _from_values("start", list(map(by_label.get, texts)), labels, core)


def _from_attribute(
    name: str, attributes: Attributes, labels: Sequence[Hashable], core: World
) -> tuple[np.ndarray, str]:
    if not attributes:
        raise InputError(f"start should be {_FORMS}, and the network has none (got {name!r:.60})")
    if name not in attributes:
        raise unknown("node attribute for start", name, attributes)
    return _from_values(f"the start attribute {name!r}", attributes[name], labels, core)


def _from_values(
    source: str, values: Sequence[Any], labels: Sequence[Hashable], core: World
) -> tuple[np.ndarray, str]:
    """Turn each node's value into its choice, with a note if the values had to be numbered.

    The game's actions and their names stand for themselves, and "2 0 1" is a lexicon, as an export
    has it. Other values, such as two clubs' names or the codes -1 and 1, are numbered in order.
    """
    for label, value in zip(labels, values, strict=True):
        if value is None or (isinstance(value, float) and math.isnan(value)):
            raise InputError(f"{source} has no value for the node {label!r:.40}")
    values = _by_number(values, core.settings.names_of_actions, source)
    if all(isinstance(value, str) and re.fullmatch(r" *\d+( +\d+)+ *", value) for value in values):
        values = [value.split() for value in values]
    for label, words in zip(labels, values, strict=True):
        if isinstance(words, list | tuple | np.ndarray) and len(words) != core.n_concepts:
            raise InputError(
                f"{source} has {counted(len(words), 'word')} for the node {label!r:.40}, "
                f"and the game has {counted(core.n_concepts, 'concept')}"
            )
    try:
        numbers = np.array(values, float)
    except (TypeError, ValueError):
        if any(isinstance(value, list | tuple | np.ndarray) for value in values):
            raise InputError(f"{source} should give every node a lexicon of numbers") from None
        kinds, choices = np.unique([str(value) for value in values], return_inverse=True)
        names = list(map(repr, kinds.tolist()))
        if _payoffs_tell_actions_apart(core):
            # Sorted, "hare" would get the payoffs of stag.
            raise InputError(
                f"{source} has names such as {names[0]:.40}, and nothing says which row of the "
                "payoffs is whose: list them in that order in action_names, or write numbers"
            ) from None
    else:
        are_whole = np.isfinite(numbers).all() and (numbers == numbers.round()).all()
        are_actions = numbers.min() >= 0 and numbers.max() < core.n_actions
        if are_actions or numbers.ndim > 1 or not are_whole:
            return _checked_choices(numbers, labels, core), ""
        kinds, choices = np.unique(numbers, return_inverse=True)
        names = [f"{code:.0f}" for code in kinds]
    if len(names) > core.n_actions:
        raise InputError(
            f"{source} has {len(names):,} different values, and the game has {core.n_actions} "
            f"actions (got {', '.join(names[:5]):.100}{', ...' * (len(names) > 5)})"
        )
    pairs = [f"{name:.40} is action {action}" for action, name in enumerate(names[:10])]
    return choices.astype(np.int32), f"in {source}, {', '.join(pairs)}{', ...' * (len(names) > 10)}"


def _payoffs_tell_actions_apart(core: World) -> bool:
    """Return whether a match or a miss pays by which actions it has, now or after an event."""
    for settings in (core.settings, *(later for _, later in payoff_changes(core.settings))):
        matrices = core.game.rules_type.payoff_matrices(settings)
        if matrices is not None and not all(map(treats_actions_alike, matrices)):
            return True
    return False


def _by_number(values: Sequence[Any], names: Sequence[str], source: str) -> Sequence[Any]:
    """Replace the names of actions by their numbers, if the values use any."""
    texts = {value for value in values if isinstance(value, str)}
    if not any(text in names or (text.split() and {*text.split()} <= {*names}) for text in texts):
        return values
    choices = {
        text: np.squeeze(numbered(text, names, f"action in {source}:")).tolist()
        for text in sorted(texts)
    }
    return [choices[value] if isinstance(value, str) else value for value in values]


def _checked_choices(values: np.ndarray, labels: Sequence[Hashable], core: World) -> np.ndarray:
    if values.shape[1:] not in [(), (core.n_concepts,)]:
        raise InputError(
            f"start should have shape (agents,) or (agents, concepts) = "
            f"{core.n_agents, core.n_concepts} (got {values.shape})"
        )
    fits = (values >= 0) & (values < core.n_actions) & (values == np.round(values + 0.0))
    if len(bad := np.argwhere(~fits)):
        raise InputError(
            f"the start of the node {labels[bad[0, 0]]!r:.40} should be a whole number from 0 to "
            f"{core.n_actions - 1} (got {values[tuple(bad[0])]:g})"
        )
    return values.astype(np.int32)
