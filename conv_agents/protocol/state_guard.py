"""Asking a policy about an observation without advancing any state that it has."""

from collections import deque
from operator import is_not
from types import SimpleNamespace
from typing import Any

import numpy as np

from conv_agents.protocol.answers import checked_choices
from conv_agents.protocol.learner import Learner
from conv_agents.protocol.lifecycle import with_parts
from conv_envs.engine.observation import Observation
from conv_envs.jit.compiler import is_our_class
from conv_envs.origins import file_of_class, is_installed

WATCHED_ASKS = 32
LONGEST_SEARCHED = 100  # or one entry for each agent. A longer list is a store of experience


class StateGuard:
    """Asks `policy(observation)`, and undoes what that does to the learner.

    A recurrent policy may step its memory whenever it is called. Copying costs time, so a learner
    that has changed nothing in its first asks is trusted from then on.
    """

    def __init__(self, learner: Learner) -> None:
        self._learner, self._asks_left = learner, float(WATCHED_ASKS)

    def choices(self, observation: Observation) -> np.ndarray:
        """Return each agent's choice for the concept that it observes: int32 (agents,)."""
        if self._asks_left <= 0:
            return checked_choices(self._learner, observation)
        snapshots = [*map(_Snapshot, self._holders())]
        try:
            return checked_choices(self._learner, observation)
        finally:
            self._asks_left -= 1
            for snapshot in snapshots:
                if snapshot.restore():
                    self._asks_left = np.inf

    def _holders(self) -> list[Any]:
        """Return the users' objects whose policy is shown the observation."""
        observing = (each for each in with_parts(self._learner) if each.policy_observes)
        holders = (
            holder
            for each in observing
            for holder in (vars(each)["copies"] if hasattr(type(each), "agent_type") else [each])
        )
        return [each for each in holders if each is not None and not is_our_class(type(each))]


class _Snapshot:
    """What an object holds, down through its containers, torch modules and the user's objects."""

    def __init__(self, holder: Any) -> None:
        self._package = _package_of(holder)
        self._longest = max(getattr(holder, "n_agents", 0), LONGEST_SEARCHED)
        self._containers: list[tuple[Any, Any]] = []  # each with a shallow copy
        self._arrays: list[tuple[Any, Any]] = []
        self._seen = {id(holder)}
        self._add(vars(holder))

    def restore(self) -> bool:
        """Put the holder back as it was. Returns whether it had changed."""
        (attributes, before), changed = self._containers[0], False
        if "policy_rng" in attributes:  # which is made on first use
            before["policy_rng"] = attributes["policy_rng"]
        for container, copy in self._containers:
            now, then = _items(container), _items(copy)
            if len(now) != len(then) or any(map(is_not, now, then)):
                container.clear()
                _refill(container, copy)
                changed = True
        for array, copy in self._arrays:
            if not ((array == copy) | (copy != copy)).all():
                array[...], changed = copy, True
        return changed

    def _add(self, value: Any) -> None:
        if id(value) in self._seen:
            return
        self._seen.add(id(value))
        if (array := _writable(value)) is not None:
            copy = array.copy() if isinstance(array, np.ndarray) else array.clone()
            self._arrays.append((array, copy))
        elif isinstance(value, dict | list | deque | set | tuple):
            if not isinstance(value, tuple):
                self._containers.append((value, {**value} if isinstance(value, dict) else [*value]))
            for item in _items(value) if len(value) <= self._longest else ():
                self._add(item)
        elif self._may_hold_memory(value):
            self._add(vars(value))

    def _may_hold_memory(self, value: Any) -> bool:
        """Other libraries' objects, such as a writer of logs, are left alone."""
        if isinstance(value, SimpleNamespace) or hasattr(type(value), "named_parameters"):
            return True
        is_theirs = _package_of(value) == self._package or not _is_installed(type(value))
        return is_theirs and hasattr(value, "__dict__") and not is_our_class(type(value))


def _items(container: Any) -> list[Any]:
    return [*container, *container.values()] if isinstance(container, dict) else [*container]


def _refill(container: Any, copy: Any) -> None:
    (container.update if isinstance(container, dict | set) else container.extend)(copy)


def _package_of(value: Any) -> str:
    return type(value).__module__.partition(".")[0]


def _is_installed(kind: type) -> bool:
    """Return whether a class comes with Python or with an installed package."""
    return is_installed(kind.__module__, file_of_class(kind))


def _writable(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value if value.flags.writeable and value.dtype.kind in "biufc" else None
    return value.detach() if hasattr(type(value), "detach") and hasattr(value, "clone") else None
