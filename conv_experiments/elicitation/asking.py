"""`elicit`: from a model's name to a table."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import metadata
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

import filelock
import numpy as np
import polars as pl
from scipy.special import softmax

from conv_envs.validation import InputError, counted
from conv_experiments.csv_files import write_csv
from conv_experiments.elicitation.answers import AnswerFile
from conv_experiments.elicitation.prompts import Prompts, Question
from conv_experiments.execution.progress import Progress, Status, clock
from conv_experiments.files import draft_folder, write_error


class ElicitedTable(NamedTuple):
    """What `elicit` wrote, and what the answers show.

    Attributes:
        table: the path of the table.
        answers: the path of every answer, whose first line has the model, revision and template.
        first_choice: each name's chance before any play.
        listed_first: the mean chance of whichever name was listed first.
        order_effect: the most that the order changes any name's chance, as a mean over histories.
        largest_order_effect: the same for the history in which it is largest.
        on_names: the mean probability that a reply begins with one of the names at all.
    """

    table: Path
    answers: Path
    first_choice: dict[str, float]
    listed_first: float
    order_effect: float
    largest_order_effect: float
    on_names: float


def elicit(
    model: str | PathLike[str],
    names: str | Sequence[str],
    memory: int,
    out: str | PathLike[str],
    *,
    server: str | None = None,
    template: str | PathLike[str] | None = None,
    prefill: str = "",
    revision: str | None = None,
    device: str = "cpu",
    dtype: Literal["float32", "bfloat16"] = "float32",
    quiet: bool = False,
) -> ElicitedTable:
    """Ask a language model for its chance of each name after every history, and write the table.

    Each history is asked once for each order of the names, and the chances are averaged. Answers
    are saved as they come, so the same call resumes after an interruption.

    Args:
        model: a name on the Hugging Face Hub, a folder, or the model's name on the `server`.
        names: the names that agents choose from.
        memory: how many of its last plays an agent is shown.
        out: the CSV file to write. The answers are kept beside it, as NAME.answers.jsonl.
        server: the base URL of an OpenAI-compatible server. It is sent any key in CONVZOO_API_KEY.
            Without that, OpenAI's own server or one on this machine is sent any in OPENAI_API_KEY.
        template: the path of a Jinja template for the prompt, in place of ours.
        prefill: words with which the model's reply is made to begin, such as "I pick".
        revision: a branch, a tag or a commit of a model on the Hub.
        device: where torch runs the model, such as "cuda".
        dtype: of its weights. bfloat16 halves the memory, and moves the chances a little.
        quiet: show neither the number of prompts nor progress.

    Returns:
        The files' paths, and how much the order of the names mattered.
    """
    prompts, table, progress = Prompts(names, memory, template), Path(out), Progress(quiet)
    model, prefill = str(model), prefill.rstrip()  # a space belongs to the token that follows it
    if server is not None:
        server = _checked_address(server)
        if (revision, device, dtype) != (None, "cpu", "float32"):
            raise InputError("a server chooses its own revision, device and dtype")
    with _answers_for(table) as file:
        file.require_same(model=model, server=server, names=[*prompts.names], memory=memory)
        file.require_same(template=prompts.template, prefill=prefill)
        file.about.setdefault("version", metadata.version("convention-zoo"))
        missing = [question for question in prompts if question not in file.answers]
        progress.note(f"{described(prompts)}: {len(missing):,} to ask.")
        try:
            if server is None:
                with _needing_extra("transformers"):
                    from conv_experiments.elicitation.local_model import LocalModel
                asked: Any = LocalModel(model, prompts.names, prefill, revision, device, dtype)
            else:
                with _needing_extra("openai"):
                    from conv_experiments.elicitation.server import ServedModel
                asked = ServedModel(model, server, prompts.names, prefill)
            file.require_same(**asked.about)
            _ask(asked, prompts, missing, file, progress)
        except (KeyboardInterrupt, OSError):
            if file.answers:
                progress.note(f"The answers in {file.path} are kept. The same command resumes.")
            raise
        return _write_table(prompts, file, table)


def described(prompts: Prompts) -> str:
    """Return how many prompts a table needs, in words."""
    return (
        f"{prompts.n_histories:,} histories in {prompts.n_orders} orders of the names make "
        f"{counted(len(prompts), 'prompt')}"
    )


def _checked_address(server: str) -> str:
    """The address is recorded and shown, so it must hold no secret."""
    try:
        parts = urlsplit(address := server.strip().rstrip("/"))
        is_plain = parts.hostname and parts.port != 0 and not {*address} & {*"@?# "}
    except ValueError:
        is_plain = False
    if not is_plain or parts.scheme not in ("http", "https") or not address.isprintable():
        raise InputError(
            "server should be an address such as http://127.0.0.1:8080/v1, without a password or "
            "a query. A key goes in the environment variable CONVZOO_API_KEY"
        )
    return address


@contextmanager
def _answers_for(table: Path) -> Iterator[AnswerFile]:
    """Open the answers that belong to a table, and keep other processes from adding to them."""
    if table.suffix.lower() != ".csv":
        raise InputError(f"the table's name should end in .csv (got {str(table)!r})")
    path = table.with_suffix(".answers.jsonl")
    try:
        table.parent.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(path.with_name(f".{path.name}.lock")).acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"another process is making {table}") from None
    except OSError as error:
        raise write_error(f"write {table}", error) from None
    with lock:
        file = AnswerFile(path)
        if table.exists() and not file.answers:
            raise InputError(f"{table} exists, and has no answers beside it: choose another name")
        yield file


@contextmanager
def _needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"this needs the [{extra}] extra of convention-zoo ({error})") from None


def _ask(
    model: Any, prompts: Prompts, missing: list[Question], file: AnswerFile, progress: Progress
) -> None:
    n_before, started = len(file.answers), time.monotonic()

    def status() -> Status:
        n_asked, details = len(file.answers) - n_before, []
        if n_asked:
            seconds = (time.monotonic() - started) * (len(missing) / n_asked - 1)
            details.append(f"about {clock(seconds)} left")
        return Status(len(file.answers), len(prompts), "prompts", details)

    with progress.showing(status):
        for question in missing:
            answer = model.answer(prompts.text(question))
            file.require_same(served_model=answer.served_by)
            file.add(question, answer)


def _write_table(prompts: Prompts, file: AnswerFile, table: Path) -> ElicitedTable:
    names, orders, histories = prompts.names, prompts.orders(), sorted(prompts.histories(), key=len)
    answers = (file.answers[Question(order, plays)] for order in orders for plays in histories)
    logs = np.array([[each.log_probabilities[name] for name in names] for each in answers], float)
    by_order = softmax(logs, axis=1).reshape(len(orders), len(histories), len(names))
    chances = by_order.mean(axis=0)
    columns = {
        "said": [" ".join(play.said for play in plays) or None for plays in histories],
        "heard": [" ".join(play.heard for play in plays) or None for plays in histories],
    }
    with draft_folder(table.parent, "export") as draft:
        frame = pl.DataFrame(columns | dict(zip(names, chances.T, strict=True)))
        write_csv(frame, draft / table.name)
        (draft / table.name).replace(table)
    listed_first = [by_order[n, :, names.index(order[0])] for n, order in enumerate(orders)]
    effects = np.ptp(by_order, axis=0).max(axis=1)
    return ElicitedTable(
        table,
        file.path,
        first_choice=dict(zip(names, chances[0].tolist(), strict=True)),
        listed_first=float(np.mean(listed_first)),
        order_effect=float(effects.mean()),
        largest_order_effect=float(effects.max()),
        on_names=float(np.exp(logs).sum(axis=1).mean()),
    )
