"""The user's names for a game's actions. Games, learners and stores know only their numbers."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from conv_envs.validation import unknown

LONGEST_NAME = 60


def checked_names(names: tuple[str, ...]) -> tuple[str, ...]:
    """Return the names, or raise a `ValueError` unless a table or a legend can tell them apart."""
    for name in names:
        if not (name and name == name.strip() and name.isprintable() and len(name) <= LONGEST_NAME):
            raise ValueError(
                f"should each be 1 to {LONGEST_NAME} printable characters with no space at either "
                f"end, which {name!r:.80} is not"
            )
    if len({*names}) < len(names):
        raise ValueError(f"should all differ, and {Counter(names).most_common(1)[0][0]!r} repeats")
    return tuple(map(str, names))


def names_in(settings: Mapping[str, Any]) -> tuple[str, ...]:
    """Return the names among a result's or a cell's settings, or () if there are none."""
    names = settings.get("action_names")
    return tuple(names) if isinstance(names, list | tuple) else ()


def shared_action_names(owners: Iterable[Any]) -> tuple[str, ...]:
    """Return the `action_names` of these results or cells, or () unless all have the same."""
    names = {each.action_names for each in owners}
    return names.pop() if len(names) == 1 else ()


def named(choice: Iterable[Any] | str, names: Sequence[str]) -> str:
    """Return a choice, which has an action for each concept, as text such as "Q M".

    It may be given as text such as "0 1". An action without a name keeps its number.
    """
    actions = map(int, choice.split() if isinstance(choice, str) else choice)
    return " ".join(names[x] if 0 <= x < len(names) else str(x) for x in actions)


def numbered(choice: Any, names: Sequence[str], what: str) -> Any:
    """Return a choice that a user gave for `what`, with each name replaced by its action's number.

    Text is a name if there is such a name, or else a list of names or numbers, such as "Q,M".
    """
    if not names or not isinstance(choice, str | list | tuple):
        return choice
    if not isinstance(choice, str):
        return [_number(each, names, what) if isinstance(each, str) else each for each in choice]
    parts = (
        [choice]
        if choice in names
        else re.split(" *, *" if "," in choice else " +", choice.strip())
    )
    return [_number(part, names, what) for part in parts]


def _number(text: str, names: Sequence[str], what: str) -> int:
    if text in names:
        return names.index(text)
    if re.fullmatch(r"\d{1,18}", text):
        return int(text)
    raise unknown(what, text, map(str, names))
