"""The file of a model's answers, from which an interrupted table is resumed.

Each line is a JSON object. The first says who was asked and how, and each other is an answer.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from conv_envs.validation import InputError
from conv_experiments.elicitation.prompts import PastPlay, Question

FORMAT_VERSION = 1


class ModelAnswer(NamedTuple):
    """What a model gave for one prompt."""

    log_probabilities: dict[str, float]  # by name, out of everything that it might have said
    served_by: str | None = None  # the model that a server said had answered
    fingerprint: str | None = None  # a server's own mark for its software and its settings


class AnswerFile:
    """The answers so far, by question. Each new one is on the disk before the next is asked for.

    Args:
        path: the file, which is made with the first answer.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.answers = path, dict[Question, ModelAnswer]()
        self.about: dict[str, Any] = {}
        data = path.read_bytes() if path.exists() else b""
        self._size = data.rfind(b"\n") + 1  # a crash may have cut the last line short
        for number, line in enumerate(data[: self._size].splitlines(), 1):
            try:
                if number == 1:
                    self.about = dict(json.loads(line))
                else:
                    self._take(**json.loads(line))
            except (ValueError, TypeError):
                raise InputError(
                    f"line {number} of {path} is damaged. Delete that line to ask its prompt again"
                    if number > 1
                    else f"{path} is no file of answers. Write the table under another name"
                ) from None
        if not self.answers:
            self.about, self._size = {}, 0

    def _take(self, order: list[str], said: list[str], heard: list[str], **answer: Any) -> None:
        plays = tuple(map(PastPlay._make, zip(said, heard, strict=True)))
        found = ModelAnswer(**answer)
        if dict(found.log_probabilities).keys() != {*order}:
            raise ValueError("it lacks a name")
        self.answers[Question(tuple(order), plays)] = found

    def require_same(self, **about: Any) -> None:
        """Note these facts about the asking, or raise if the answers so far had other ones."""
        for name, value in {"format": FORMAT_VERSION, **about}.items():
            if not self.answers:
                self.about[name] = value
            elif (before := self.about.get(name)) != value:
                change = "" if name == "template" else f" ({before!r:.80}, and now {value!r:.80})"
                raise InputError(
                    f"the answers in {self.path} were given with another {name.replace('_', ' ')}"
                    f"{change}. Ask as before, or write the table under another name"
                )

    def add(self, question: Question, answer: ModelAnswer) -> None:
        """Keep an answer."""
        said, heard = [x.said for x in question.plays], [x.heard for x in question.plays]
        row = {"order": question.order, "said": said, "heard": heard, **answer._asdict()}
        data = (b"" if self.answers else _line(self.about)) + _line(row)
        with self.path.open("ab") as file:
            file.truncate(self._size)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        self._size += len(data)
        self.answers[question] = answer


def _line(values: Mapping[str, Any]) -> bytes:
    given = {name: value for name, value in values.items() if value is not None}
    return json.dumps(given, ensure_ascii=False).encode() + b"\n"
