"""The prompts of a table: one for each history, and each order in which the names are listed."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import jinja2
import jinja2.meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

from conv_envs.validation import InputError
from conv_experiments.terminal import printable

MAX_PROMPTS = 200_000
TEMPLATE = Path(__file__).with_name("prompt.jinja")
HISTORY_COLUMNS = ("said", "heard")
# Without ASCII's signs, a name can't be a chat's special token, a formula, or two names.
_NAME = re.compile(r"(?![-_'.])(?:[-A-Za-z0-9_'.]|[^\x00-\xa0\s\ud800-\udfff]){1,40}")


class PastPlay(NamedTuple):
    """What an agent and its partner said in one meeting."""

    said: str
    heard: str


Plays = tuple[PastPlay, ...]  # oldest first


class Question(NamedTuple):
    """What one prompt shows."""

    order: tuple[str, ...]
    plays: Plays


class Prompts:
    """All the prompts for some names and a memory.

    Args:
        names: the names to choose from, or one text with commas between them.
        memory: the number of plays in the longest history.
        template: the path of a Jinja template, which is given `names` and `plays`.
    """

    def __init__(
        self, names: str | Sequence[str], memory: int, template: str | PathLike[str] | None = None
    ) -> None:
        self.names, self.memory = _checked_names(names), memory
        if not isinstance(memory, int) or memory < 1:
            raise InputError(f"memory should be a whole number from 1 (got {memory!r:.40})")
        n_names = len(self.names)
        # Both are capped far past the limit, so that a huge request is refused at once.
        self.n_histories = sum(n_names ** (2 * length) for length in range(min(memory, 20) + 1))
        self.n_orders = math.factorial(min(n_names, 20))
        if self.n_histories * self.n_orders > MAX_PROMPTS:
            raise InputError(
                f"{n_names:,} names and a memory of {memory:,} need more than the limit of "
                f"{MAX_PROMPTS:,} prompts: use fewer names, or a shorter memory"
            )
        self._path = Path(template or TEMPLATE)
        self.template, self._template = _read_template(self._path)
        for question in self:  # so that a fault shows before anything is paid for
            self.text(question)

    def __len__(self) -> int:
        return self.n_histories * self.n_orders

    def __iter__(self) -> Iterator[Question]:
        """Each history follows the one that it extends, since models cache a prompt's beginning."""
        for order in self.orders():
            for plays in self.histories():
                yield Question(order, plays)

    def orders(self) -> list[tuple[str, ...]]:
        """Return every order of the names."""
        return list(itertools.permutations(self.names))

    def histories(self, earlier: Plays = ()) -> Iterator[Plays]:
        """Yield every history that begins with `earlier`, that one first."""
        yield earlier
        if len(earlier) < self.memory:
            for said, heard in itertools.product(self.names, repeat=2):
                yield from self.histories((*earlier, PastPlay(said, heard)))

    def text(self, question: Question) -> str:
        """Return a question's prompt."""
        try:
            return self._template.render(names=question.order, plays=question.plays).strip()
        except Exception as error:  # a template can raise any error that an expression can
            raise InputError(f"the template {self._path} can't be filled in: {error}") from None


def _checked_names(given: str | Sequence[str]) -> tuple[str, ...]:
    listed = given.split(",") if isinstance(given, str) else given
    names = tuple(normalize("NFC", str(name).strip()) for name in listed)
    if len(names) < 2 or len({*names}) < len(names):
        raise InputError(f"names should be two or more different ones, as Q,M (got {given!r:.80})")
    for name in names:
        if not _NAME.fullmatch(name) or printable(name) != name or name.lower() in HISTORY_COLUMNS:
            raise InputError(
                "a name should be one word or emoji of up to 40 characters, other than the "
                f"table's headings said and heard (got {name!r:.60})"
            )
    return names


def _read_template(path: Path) -> tuple[str, jinja2.Template]:
    jinja = ImmutableSandboxedEnvironment(undefined=jinja2.StrictUndefined, trim_blocks=True)
    try:
        text = path.read_text("utf-8-sig")
        used = jinja2.meta.find_undeclared_variables(jinja.parse(text))
    except OSError as error:
        raise InputError(f"can't read the template {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"the template {path} should be saved as UTF-8 text") from None
    except jinja2.TemplateSyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.message}") from None
    if not used >= {"names", "plays"}:
        raise InputError(f"the template {path} should use both of its variables, names and plays")
    return text, jinja.from_string(text)
