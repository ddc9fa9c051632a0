"""Parameters that name a data file, which a study reads once and carries to its workers.

A learner's `file_readers` has a function for each. It takes the path, and returns a named tuple
that stands in for it, with a `name`, a `checksum`, and the game `settings` that it implies.
"""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from conv_experiments.planning.inputs import Inputs
from conv_experiments.planning.population import Member


def with_files_read(members: Sequence[Member], inputs: Inputs) -> tuple[Member, ...]:
    """Return the members with each file's content in place of its path."""

    def content(member: Member, name: str, value: Any) -> Any:
        read = _readers(member.learner.cls).get(name)
        return inputs.file(read, value) if read and isinstance(value, str | PurePath) else value

    return tuple(
        each._replace(parameters={x: content(each, x, y) for x, y in each.parameters.items()})
        for each in members
    )


def implied_settings(members: Sequence[Member]) -> dict[str, Any]:
    """Return the game settings that the members' files imply."""
    return {name: x for file in _files(members) for name, x in file.settings.items()}


def file_identity(members: Sequence[Member]) -> dict[str, str]:
    """Return the part of a cell's identity that changes with the content of those files."""
    checksums = [file.checksum for file in _files(members)]
    return {"files": "+".join(checksums)} if checksums else {}


def file_names(learner: Any) -> dict[str, str]:
    """Return the name of each file that a learner was given, by parameter."""
    return {name: learner.parameters[name].name for name in _readers(type(learner))}


def _readers(kind: type) -> dict[str, Any]:
    return getattr(kind, "file_readers", {})


def _files(members: Sequence[Member]) -> list[Any]:
    given = (each.parameters.get(name) for each in members for name in _readers(each.learner.cls))
    return [file for file in given if hasattr(file, "checksum")]
