"""Put a new report in place of the previous one, but only once all of its files are written."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from conv_envs.validation import InputError
from conv_experiments.report.drawing import one_font_note
from conv_experiments.store import StoreError

PAGE = "report.html"


@contextmanager
def new_report(folder: Path) -> Iterator[Path]:
    """An empty folder to write a report into. Its files then replace those in `folder`."""
    try:
        with TemporaryDirectory(prefix=".report-", dir=folder) as name, one_font_note():
            yield Path(name)
            _move_files(Path(name), folder)
    except StoreError:
        raise
    except OSError as error:
        raise InputError(f"can't write the report into {folder}: {error}") from None


def _move_files(draft: Path, folder: Path) -> None:
    outdated = _figures_on(folder / PAGE) - _figures_on(draft / PAGE)
    # Only a new name can need more room on the disk, so those go before anything is replaced.
    for file in sorted(draft.iterdir(), key=lambda file: (folder / file.name).exists()):
        file.replace(folder / file.name)
    for stem in outdated:
        for kind in ("png", "pdf"):
            (folder / f"{stem.decode()}.{kind}").unlink(missing_ok=True)


def _figures_on(page: Path) -> set[bytes]:
    text = page.read_bytes() if page.exists() else b""
    return set(re.findall(rb'<figure data-file="([\w-]+)">', text))
