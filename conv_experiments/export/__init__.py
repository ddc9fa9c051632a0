"""Who adopted what and when, as a file for pandas, a spreadsheet or Gephi."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from conv_agents.training.result import Result
from conv_envs.validation import InputError
from conv_experiments.csv_files import write_csv
from conv_experiments.export.graph_xml import FORMATS, write_graph
from conv_experiments.files import draft_folder, write_error

SUFFIXES = (".csv", *FORMATS)


def export_agents(result: Result, path: str | os.PathLike[str]) -> None:
    """Write `result.agents()` as CSV, or with `result.network` as GEXF or GraphML, by suffix.

    A file that is already there is replaced only once the new one is whole, and never if the
    network came from it.

    Args:
        result: a run that has kept its agents.
        path: the file to write, which ends in .csv, .gexf or .graphml.
    """
    path = Path(path)
    require_exportable(path, result.network_name)
    agents = result.agents().with_columns(pl.col(pl.Float64).fill_nan(None))
    with _draft_of(path) as draft:
        if (suffix := path.suffix.lower()) in FORMATS:
            write_graph(FORMATS[suffix], agents, result.network, draft)
        else:
            write_csv(agents, draft)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path.resolve())


def require_exportable(path: Path, network_name: str) -> None:
    """Refuse a path now, not after the run. Its folder is made if need be."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"an export should end in {', '.join(SUFFIXES)} (got {str(path)!r})")
    with _draft_of(path):
        if path.exists() and not path.is_file():
            raise InputError(f"can't write {path}: it is not a plain file")
        if path.exists() and not os.access(path, os.W_OK):
            raise PermissionError("it is read-only")
    if _is_same_file(path, network_name):
        raise InputError(f"the export would replace the network's own file, {path}: name another")


def _is_same_file(path: Path, name: str) -> bool:
    try:
        return path.samefile(Path(name).expanduser())
    except (OSError, ValueError, RuntimeError):  # the export is new, or the name is no file's
        return False


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """A place on the same disk, so that the draft can take the file's name in one step."""
    try:
        folder = path.resolve().parent
        folder.mkdir(parents=True, exist_ok=True)
        with draft_folder(folder, "export") as draft:
            yield draft / path.name
    except OSError as error:
        raise write_error(f"write {path}", error) from None
